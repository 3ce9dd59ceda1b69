import logging
import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from jvm_udfs import build_jar

from .query_result import override_conf
from .udf_registry import UdfRegistry

CONVERT_TO_LOCAL_RELATION = "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"

SMALL_QUERY_CONF = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.datetime.java8API.enabled": "true",  # JVM UDFs then use Python's calendar.
    "spark.sql.files.minPartitionNum": "1",
    "spark.sql.debug.maxToStringFields": "10000",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.shuffle.partitions": "1",
    # This rule would evaluate a JVM UDF before the optimizer simplifies it as it does the Python query.
    "spark.sql.optimizer.excludedRules": CONVERT_TO_LOCAL_RELATION,
    "spark.sql.adaptive.optimizer.excludedRules": CONVERT_TO_LOCAL_RELATION,
}


@pytest.fixture(scope="module")
def session(spark: SparkSession) -> Iterator[SparkSession]:
    """A session that is configured for many small queries, many of which fail."""
    with pytest.MonkeyPatch.context() as patch, override_conf(spark, SMALL_QUERY_CONF):
        patch.setattr(logging.getLogger("SQLQueryContextLogger"), "disabled", True)
        if is_remote():  # Over Connect, there is no SparkContext.
            yield spark
            return
        context = spark.sparkContext
        python_path = [str(Path(__file__).with_name("preload")), context.environment.get("PYTHONPATH")]
        patch.setitem(context.environment, "PYTHONPATH", os.pathsep.join(filter(None, python_path)))
        context.setLogLevel("OFF")
        yield spark
        context.setLogLevel("WARN")


@pytest.fixture(scope="module")
def udf_registry(session: SparkSession, tmp_path_factory: pytest.TempPathFactory) -> UdfRegistry:
    jar = build_jar(Path(__file__).with_name("ReferenceUdfs.java"), tmp_path_factory.mktemp("reference_udfs"))
    if is_remote():
        session.addArtifact(str(jar))
    else:
        session.sql(f"ADD JAR '{jar}'")
    return UdfRegistry(session)
