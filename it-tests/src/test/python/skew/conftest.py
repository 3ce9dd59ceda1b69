"""These cases run with Spark's default heap of 1 GB."""

import pytest


@pytest.fixture(scope="session")
def extra_spark_conf():
    # With a depth of 0, an OutOfMemoryError fails the task, and later cases still have a session.
    return {"spark.driver.memory": "1g", "spark.executor.killOnFatalError.depth": "0"}
