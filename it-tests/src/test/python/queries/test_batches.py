"""Batch sizes, iterator cleanup and profiling work for a UDF inside a lambda as they do outside one."""

import pstats
from typing import Iterator

import pandas as pd
import pytest
from pyspark.sql import functions as F

from plans import get_udf_paths

pytestmark = pytest.mark.no_reference


def create_triples(spark, row_count):
    """Returns one partition of `row_count` rows, each with a three-element array `v`."""
    return spark.range(0, row_count, 1, 1).select(F.array("id", "id", "id").alias("v"))


def build_outer_join(function, df):
    other = df.select(F.col("v").alias("w"))
    return df.join(other, F.exists("v", lambda x: function(x + other.w[0]) > 0), "left")


# Each key starts with the evaluation path that its query takes.
QUERIES_BY_PATH = {
    "lift": lambda function, df: df.select(F.transform("v", lambda x: function(x))),
    "callback": lambda function, df: df.select(F.aggregate("v", F.col("v")[0], lambda acc, _: function(acc))),
    "callback_in_exists": lambda function, df: df.select(
        F.exists("v", lambda _: function(F.ceil(F.rand(1))) > 0)
    ),
    "callback_in_join": build_outer_join,
}


@pytest.mark.slow_path
@pytest.mark.parametrize("case", QUERIES_BY_PATH)
def test_iterator_udf_that_raises_after_its_last_batch_fails_the_query(spark, udf, case):
    def flush_output(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield from batches
        raise OSError("could not flush")

    df = QUERIES_BY_PATH[case](udf(flush_output, "long", factory="pandas_udf"), create_triples(spark, 3))
    expected_path = case.partition("_")[0]
    assert get_udf_paths(df) == {f"{expected_path}[flush_output]"}
    with pytest.raises(
        Exception, match="(?s)OSError: could not flush.*Raised by the Python UDF flush_output"
    ):
        df.collect()


@pytest.fixture
def batch_size_udf(udf):
    """A pandas UDF that returns the length of its input batch for each row."""
    return udf(lambda batch: pd.Series([len(batch)] * len(batch)), "long", factory="pandas_udf")


@pytest.mark.since(4, 0)
@pytest.mark.parametrize("value_sql, value_bytes", [("id", 8), ("repeat(string(id % 10), 1000)", 1000)])
def test_max_bytes_per_batch_limits_the_batch_size(spark, batch_size_udf, set_conf, value_sql, value_bytes):
    set_conf("spark.sql.execution.arrow.maxBytesPerBatch", "16k")
    df = spark.range(0, 20_000, 1, 1).selectExpr(f"{value_sql} AS value")
    batch_size = F.transform(F.array("value"), lambda x: batch_size_udf(x))[0]
    assert df.select(F.max(batch_size)).first()[0] == pytest.approx(16384 / value_bytes, rel=0.1)


def test_negative_max_records_per_batch_means_unlimited(spark, batch_size_udf, set_conf):
    set_conf("spark.sql.execution.arrow.maxRecordsPerBatch", "-1")
    batch_sizes = F.explode(F.transform("v", lambda x: batch_size_udf(x)))
    assert create_triples(spark, 20_000).select(batch_sizes).distinct().collect() == [(60_000,)]


@pytest.mark.parametrize("factory", ["pandas_udf", pytest.param("arrow_udf", marks=pytest.mark.since(4, 1))])
def test_vectorized_udf_receives_the_elements_of_many_rows_in_one_flat_batch(spark, udf, factory):
    def get_batch_size(values):
        import pyarrow as pa

        assert pa.array(values).type == pa.int64()
        sizes = [len(values)] * len(values)
        return pd.Series(sizes) if factory == "pandas_udf" else pa.array(sizes)

    vectorized_udf = udf(get_batch_size, "long", factory=factory)
    df = create_triples(spark, 1000).select(F.transform("v", lambda x: vectorized_udf(x)))
    batch_sizes = [size for row in df.collect() for size in row[0]]
    assert len(batch_sizes) == 3000
    assert max(batch_sizes) >= 300


@pytest.mark.since(4, 0)
def test_perf_profiler_counts_each_call(spark, udf, set_conf, tmp_path):
    def return_argument(x):
        return x

    set_conf("spark.sql.pyspark.udf.profiler", "perf")
    spark.profile.clear()
    profiled_udf = udf(return_argument, "long", useArrow=False)
    create_triples(spark, 10).select(F.transform("v", lambda x: profiled_udf(x))).collect()
    spark.profile.dump(str(tmp_path), type="perf")
    [report] = tmp_path.glob("*.pstats")
    call_counts = {name: stats[0] for (_, _, name), stats in pstats.Stats(str(report)).stats.items()}
    assert call_counts["return_argument"] == 30


@pytest.mark.since(4, 0)
def test_memory_profiler_reports_the_source_lines_of_the_udf(spark, udf, set_conf, tmp_path):
    def return_argument(x):
        return x

    set_conf("spark.sql.pyspark.udf.profiler", "memory")
    spark.profile.clear()
    profiled_udf = udf(return_argument, "long", useArrow=True)
    create_triples(spark, 2).select(F.transform("v", lambda x: profiled_udf(x))).collect()
    spark.profile.dump(str(tmp_path), type="memory")
    [report] = tmp_path.glob("*.txt")
    assert "def return_argument(x):" in report.read_text()
