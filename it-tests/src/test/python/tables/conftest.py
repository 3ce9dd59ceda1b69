from pathlib import Path

import pyspark
import pytest

from jvm_udfs import build_jar

SOURCE_DIRECTORY = Path(__file__).resolve().parent
JAR_DIRECTORY = (
    SOURCE_DIRECTORY.parents[3] / "target" / "tables" / ".".join(pyspark.__version__.split(".")[:2])
)


@pytest.fixture(scope="session")
def extra_spark_conf(tmp_path_factory):
    jars = sorted(JAR_DIRECTORY.glob("*.jar"))
    assert jars, (
        f"{JAR_DIRECTORY} is empty: `mvn -Pall verify` fetches Delta and Iceberg for Spark 3.5 and 4.1"
    )
    reference_jar = build_jar(
        SOURCE_DIRECTORY / "ReferenceUdfs.java", tmp_path_factory.mktemp("reference_udfs")
    )
    return {
        "spark.jars": ",".join(map(str, [*jars, reference_jar])),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": str(tmp_path_factory.mktemp("iceberg")),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.elementwise.onSlowPath": "fail",
    }


@pytest.fixture(scope="session")
def get_and_reset_call_counts(spark, tmp_path_factory):
    """Registers `py_multiply_by_ten` and `jvm_multiply_by_ten`, and counts the calls of each."""
    log = tmp_path_factory.mktemp("calls") / "log"

    def multiply_by_ten(n):
        with log.open("a") as out:
            out.write(".")
        if n < 0:
            raise ValueError("a guard should have excluded this argument")
        return 10 * n

    spark.udf.register("py_multiply_by_ten", multiply_by_ten, "long")
    spark.udf.registerJavaFunction("jvm_multiply_by_ten", "ReferenceUdfs$MultiplyByTen", "long")
    spark.udf.registerJavaFunction("get_and_reset_call_counts", "ReferenceUdfs$GetAndResetCallCount", "long")

    def get_and_reset():
        python_calls = log.stat().st_size if log.exists() else 0
        log.write_text("")
        return python_calls, spark.sql("SELECT get_and_reset_call_counts()").first()[0]

    return get_and_reset
