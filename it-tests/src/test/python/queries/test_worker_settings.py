"""Spark's settings for Python UDF workers apply on the lift, replay and callback paths."""

import ctypes
import logging
import os
import sys
import threading
import time

import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F

from plans import get_udf_paths

pytestmark = [pytest.mark.no_reference, pytest.mark.slow_path]

# Each column calls `function` once per element of a two-element array, and evaluates to the second result.
COLUMNS_BY_PATH = {
    "lift": lambda function: F.transform("v", lambda x: function(x))[1],
    "replay": lambda function: F.aggregate("v", F.lit("a"), lambda acc, _: function(acc)),
    "callback": lambda function: F.aggregate("v", F.lit("a"), lambda acc, _: function(F.soundex(acc))),
}


def create_string_pairs(spark, row_count):
    return spark.range(0, row_count, 1, 1).selectExpr("array(string(id), 'b') AS v")


@pytest.fixture(params=COLUMNS_BY_PATH)
def run_udf(request, spark, udf):
    """`run_udf(function)` calls a string UDF twice on the parameter's path, and returns the second result."""

    def run_query(function):
        column = COLUMNS_BY_PATH[request.param](udf(function, "string", useArrow=False))
        df = create_string_pairs(spark, 1).select(column)
        assert get_udf_paths(df) == {f"{request.param}[{function.__name__}]"}
        return df.collect()[0][0]

    return run_query


@pytest.mark.since(4, 0)
def test_worker_uses_the_configured_python_executable(run_udf, set_conf, tmp_path):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\nLAUNCHED=yes exec "{sys.executable}" "$@"\n')
    launcher.chmod(0o755)
    set_conf("spark.sql.execution.pyspark.python", str(launcher))
    assert run_udf(lambda _: os.environ.get("LAUNCHED")) == "yes"


@pytest.mark.since(4, 0)
def test_hide_traceback_omits_the_udf_frames(run_udf, set_conf):
    set_conf("spark.sql.execution.pyspark.udf.hideTraceback.enabled", "true")
    with pytest.raises(PythonException, match="ZeroDivisionError") as error:
        run_udf(lambda _: 1 // 0)
    assert "test_worker_settings.py" not in str(error.value).split("ZeroDivisionError")[0]


@pytest.mark.since(4, 0)
def test_faulthandler_reports_a_segmentation_fault(run_udf, set_conf):
    def read_null_pointer(_):
        return ctypes.string_at(0)

    set_conf("spark.sql.execution.pyspark.udf.faulthandler.enabled", "true")
    with pytest.raises(Exception, match=r"(?s)Segmentation fault.*in read_null_pointer"):
        run_udf(read_null_pointer)


@pytest.mark.since(4, 1)
def test_idle_timeout_kills_the_worker(run_udf, set_conf):
    set_conf("spark.sql.execution.pyspark.udf.idleTimeoutSeconds", "2s")
    set_conf("spark.sql.execution.pyspark.udf.killOnIdleTimeout", "true")
    with pytest.raises(Exception, match="idle timeout"):
        run_udf(lambda _: time.sleep(600))


@pytest.mark.since(4, 1)
def test_worker_log_records_have_the_udf_name(spark, run_udf, set_conf, tmp_path):
    def log_warning(string):
        logging.getLogger("orders").warning(str(tmp_path))  # The path identifies this test's records.
        return string

    set_conf("spark.sql.pyspark.worker.logging.enabled", "true")
    run_udf(log_warning)
    logs = spark.tvf.python_worker_logs().where(F.col("msg") == str(tmp_path))
    assert [row.context["func_name"] for row in logs.collect()] == ["log_warning"] * 2


@pytest.mark.since(4, 0)
@pytest.mark.parametrize("path", COLUMNS_BY_PATH)
def test_concurrency_level_runs_calls_on_several_threads(spark, udf, set_conf, path):
    def get_thread_name(_):
        time.sleep(0.01)
        return threading.current_thread().name

    set_conf("spark.sql.execution.pythonUDF.arrow.concurrency.level", "4")
    column = COLUMNS_BY_PATH[path](udf(get_thread_name, "string", useArrow=True))
    rows = create_string_pairs(spark, 40).select(column).collect()
    # A ThreadPoolExecutor's thread name ends with the thread's index in its pool.
    assert len({thread_name.rpartition("_")[2] for (thread_name,) in rows}) > 1


@pytest.mark.modes("classic", "cluster")
def test_each_udf_in_a_fold_keeps_its_environment_variables(spark, udf, monkeypatch):
    def create_append_udf(digit):
        monkeypatch.setitem(spark.sparkContext.environment, "DIGIT", digit)
        append_udf = udf(lambda string: string + os.environ["DIGIT"], "string")
        append_udf("unused")  # PySpark copies the environment when the UDF is first applied.
        return append_udf

    append_one, append_two = create_append_udf("1"), create_append_udf("2")
    fold = F.aggregate(F.array("id"), F.lit(""), lambda acc, _: append_two(append_one(acc)))
    assert spark.range(1).select(fold).first()[0] == "12"
