"""After an injected fault, the output has each row exactly once, and no resource is leaked."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import resource_leaks
from pyspark.errors import StreamingQueryException
from pyspark.sql import functions as F

from plans import get_udf_paths
from waiting import wait_until

pytestmark = pytest.mark.modes("cluster")

ROW_COUNT = 4000
TRIGGER_VALUE = 2700
"""The value at which a fault is injected. Its task has emitted several batches by then."""

EXPECTED = [(n, 3 * n + 3, [2 * n]) for n in range(ROW_COUNT)]

# For each evaluation path, the sum of the array `v`, computed with the addition UDF `f`.
SUM_BY_PATH = {
    "lift": lambda f: F.aggregate("v", F.lit(0).cast("long"), lambda acc, x: acc + f(F.lit(0), x)),
    "replay": lambda f: F.aggregate("v", F.lit(0).cast("long"), lambda acc, x: f(acc, x)),
    "callback": lambda f: F.aggregate("v", F.lit(0).cast("long"), lambda acc, x: f(F.abs(acc), x)),
}
EVERY_PATH = pytest.mark.parametrize("path", SUM_BY_PATH)


class FaultInjector:
    """Creates actions for a UDF to run. They signal through files, as they run in other processes."""

    def __init__(self, directory):
        self.triggered = directory / "triggered"
        self.released = directory / "released"

    def create_one_time_action(self, action):
        triggered = self.triggered

        def trigger():
            with suppress(FileExistsError):
                triggered.touch(exist_ok=False)
                action()

        return trigger

    def create_blocking_action(self):
        released = self.released

        def spin():
            while not released.exists():
                pass

        return self.create_one_time_action(spin)

    def wait_until_triggered(self):
        wait_until(self.triggered.exists, "the UDF reaches the trigger")


@pytest.fixture
def injector(tmp_path):
    fault_injector = FaultInjector(tmp_path)
    yield fault_injector
    assert fault_injector.triggered.exists()


def kill_worker():
    os.kill(os.getpid(), signal.SIGKILL)


def create_add_with_action(action):
    def add(acc, x):
        if x == TRIGGER_VALUE:
            action()
        return acc + x

    return add


def create_add_with_load_action(action):
    class RunsWhenUnpickled:
        def __reduce__(self):
            return action, ()

    def add(acc, x, _payload=RunsWhenUnpickled()):  # noqa: B008
        return acc + x

    return add


def select_sum(rows, add, path="lift"):
    """Select the sum of an array, computed with `add` on `path`, and a compiled call."""
    double_udf = F.udf(lambda x: 2 * x, "long", useArrow=False)
    result = rows.withColumn("v", F.sequence("id", F.col("id") + 2)).select(
        "id",
        SUM_BY_PATH[path](F.udf(add, "long", useArrow=False)).alias("total"),
        F.transform(F.array("id"), lambda x: double_udf(x)).alias("twice"),
    )
    assert result.isStreaming or f"{path}[add]" in get_udf_paths(result)
    return result


@pytest.fixture
def rows(spark):
    return spark.range(0, ROW_COUNT, 1, 4)


@pytest.fixture
def write_and_read(spark, tmp_path):
    """Goes through Parquet: a task writes rows incrementally, so a failed attempt could leave some."""

    def write(df):
        df.write.mode("overwrite").parquet(str(tmp_path / "out"))
        return sorted(spark.read.parquet(str(tmp_path / "out")).collect())

    return write


@pytest.fixture
def run_in_background():
    pool = ThreadPoolExecutor(1)
    yield pool.submit
    pool.shutdown(wait=False)


@EVERY_PATH
def test_killed_worker_is_replaced(rows, injector, write_and_read, path):
    add = create_add_with_action(injector.create_one_time_action(kill_worker))
    assert write_and_read(select_sum(rows, add, path)) == EXPECTED


def test_worker_that_dies_while_it_loads_the_udf_is_replaced(rows, injector, write_and_read):
    add = create_add_with_load_action(injector.create_one_time_action(kill_worker))
    assert write_and_read(select_sum(rows, add)) == EXPECTED


@pytest.mark.parametrize("create_function", [create_add_with_action, create_add_with_load_action])
def test_worker_that_always_dies_fails_the_job_with_a_clear_error(rows, create_function):
    with pytest.raises(Exception, match="Python worker") as error_info:
        select_sum(rows, create_function(kill_worker)).collect()
    assert "INTERNAL_ERROR" not in str(error_info.value)


def test_killed_executor_is_replaced(rows, injector, write_and_read, run_in_background, tmp_path):
    block = injector.create_blocking_action()

    def record_daemon_and_block():
        (tmp_path / f"daemon {os.getppid()}").touch()
        block()

    job = run_in_background(
        write_and_read, select_sum(rows, create_add_with_action(record_daemon_and_block), "replay")
    )
    injector.wait_until_triggered()
    [daemon_file] = tmp_path.glob("daemon *")
    psutil.Process(int(daemon_file.name.split()[1])).parent().kill()
    assert job.result() == EXPECTED


def test_stage_is_retried_when_its_input_is_lost(spark, rows, injector, write_and_read, run_in_background):
    shuffled = select_sum(rows, create_add_with_action(lambda: None)).repartition(2, "id")
    second_stage = select_sum(
        shuffled.select((F.col("total") / 3 - 1).cast("long").alias("id")),
        create_add_with_action(injector.create_blocking_action()),
    )
    job = run_in_background(write_and_read, second_stage)
    injector.wait_until_triggered()
    tracker = spark.sparkContext.statusTracker()
    [stage] = tracker.getActiveStageIds()
    for executor in resource_leaks.list_executors():
        executor.kill()
    assert job.result() == EXPECTED
    assert tracker.getStageInfo(stage).currentAttemptId > 0


@EVERY_PATH
def test_cancelled_job_stops_its_worker_and_can_run_again(
    spark, rows, injector, write_and_read, run_in_background, path
):
    result = select_sum(rows, create_add_with_action(injector.create_blocking_action()), path)
    job = run_in_background(write_and_read, result)
    injector.wait_until_triggered()
    spark.sparkContext.cancelAllJobs()
    with pytest.raises(Exception, match="cancel"):
        job.result()
    assert write_and_read(result) == EXPECTED


def test_limit_ends_its_task_early(spark):
    # The filter keeps the optimizer from moving the limit below the call.
    rows = spark.range(0, 10**12, 1, 1)
    filtered = select_sum(rows, create_add_with_action(lambda: None), "callback").where("total > 0")
    assert filtered.limit(2).collect() == EXPECTED[:2]


@pytest.mark.parametrize("termination", ["fails", "is stopped"])
def test_restarted_stream_resumes_from_its_checkpoint(spark, injector, tmp_path, termination):
    """Each file repeats half of the last one, which only the stream's state deduplicates."""
    for end in range(ROW_COUNT // 4, ROW_COUNT + 1, ROW_COUNT // 4):
        spark.range(max(0, end - 1500), end, 1, 1).write.mode("append").parquet(str(tmp_path / "in"))
    source = spark.readStream.schema("id long").option("maxFilesPerTrigger", 1).parquet(str(tmp_path / "in"))

    def start_stream(action):
        distinct = select_sum(source, create_add_with_action(action), "replay").dropDuplicates(["total"])
        writer = distinct.writeStream.option("checkpointLocation", str(tmp_path / "state"))
        return writer.trigger(availableNow=True).start(str(tmp_path / "out"), "parquet")

    def read_output():
        return sorted(spark.read.parquet(str(tmp_path / "out")).collect())

    mark_triggered = injector.create_one_time_action(lambda: None)
    if termination == "fails":
        with pytest.raises(StreamingQueryException, match="Python worker"):
            start_stream(lambda: mark_triggered() or kill_worker()).awaitTermination()
    else:
        stream = start_stream(injector.create_blocking_action())
        injector.wait_until_triggered()
        stream.stop()
    assert read_output() == EXPECTED[: ROW_COUNT // 2]
    start_stream(lambda: None).awaitTermination()
    assert read_output() == EXPECTED


def test_leak_check_detects_a_running_task(rows, injector, executor_directory, run_in_background):
    job = run_in_background(
        select_sum(rows, create_add_with_action(injector.create_blocking_action())).collect
    )
    injector.wait_until_triggered()
    (executor_directory / "stray").touch()
    leaks = " ".join(resource_leaks.find_leaks(executor_directory))
    (executor_directory / "stray").unlink()
    injector.released.touch()
    assert sorted(job.result()) == EXPECTED
    assert all(description in leaks for description in ("the file", "the process", "org.elementwise"))
