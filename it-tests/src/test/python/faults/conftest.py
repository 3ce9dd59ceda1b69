"""Separate executors with a temporary directory of their own. Every case is checked for resource leaks."""

import pytest
import resource_leaks

from waiting import wait_until


@pytest.fixture(scope="session")
def executor_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("executors")


@pytest.fixture(scope="session")
def extra_spark_conf(executor_directory):
    return {
        "spark.executor.extraJavaOptions": f"-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={executor_directory}",
        "spark.executorEnv.TMPDIR": str(executor_directory),
        "spark.log.level": "OFF",
        "spark.task.maxFailures": "3",
    }


@pytest.fixture(autouse=True)
def assert_no_leaks(spark, executor_directory):
    yield
    wait_until(lambda: len(resource_leaks.list_executors()) == 2, "both executors are up")
    try:
        wait_until(
            lambda: not resource_leaks.find_leaks(executor_directory),
            "no resource is leaked",
            timeout_seconds=30,
        )
    except AssertionError:
        assert resource_leaks.find_leaks(executor_directory) == []
