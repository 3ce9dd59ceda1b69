"""UDF calls in a filter on partition columns run in tasks, so the driver needs no Python environment."""

import pytest
from dataframes import call_in_lambda
from pyspark import TaskContext
from pyspark.errors import PythonException
from pyspark.sql import functions as F

pytestmark = pytest.mark.no_reference

IDS_IN_PARTITION_4 = list(range(4, 100, 10))


@pytest.fixture
def identity(udf):
    """An identity UDF that raises if it is called on the driver."""

    def return_in_task(value):
        assert TaskContext.get().stageId() > 0, "the UDF was called on the driver"
        return value

    return udf(return_in_task, "long")


@pytest.fixture(scope="module")
def table_path(spark, tmp_path_factory):
    """100 rows, partitioned by `p` (`id % 10`, but null instead of 9) and by `q` (`id % 2`)."""
    path = str(tmp_path_factory.mktemp("partitions") / "table")
    df = spark.range(0, 100, 1, 1).selectExpr("id", "nullif(int(id % 10), 9) AS p", "string(id % 2) AS q")
    df.write.partitionBy("p", "q").option("path", path).saveAsTable("partitioned")
    yield path
    spark.sql("DROP TABLE partitioned")


@pytest.fixture(params=["v1", "v2", "catalog"])
def table(request, spark, table_path, set_conf):
    """The partitioned table, read as a V1 file source, as a V2 file source and through the catalog."""
    set_conf("spark.sql.sources.useV1SourceList", "" if request.param == "v2" else "parquet")
    return spark.table("partitioned") if request.param == "catalog" else spark.read.parquet(table_path)


def collect_ids(df):
    return sorted(row.id for row in df.select("id").collect())


@pytest.mark.smoke
def test_filter_may_call_a_udf_on_a_partition_column(table, identity):
    assert collect_ids(table.where(call_in_lambda(identity, "p") == 4)) == IDS_IN_PARTITION_4


def test_null_partition_can_match(table, identity):
    assert collect_ids(table.where(call_in_lambda(identity, "p").isNull())) == list(range(9, 100, 10))


def test_filter_may_read_a_call_from_an_earlier_projection(table, identity):
    assert (
        collect_ids(table.withColumn("r", call_in_lambda(identity, "p")).where("r = 4")) == IDS_IN_PARTITION_4
    )


def test_disjunction_may_mix_partition_and_data_columns(table, identity):
    p = call_in_lambda(identity, "p")
    assert collect_ids(table.where(((p == 4) & (table.id > 90)) | ((p == 5) & (table.id < 10)))) == [5, 94]


def test_filter_may_call_a_udf_on_a_literal(table, identity):
    assert len(collect_ids(table.where(call_in_lambda(identity, F.lit(1)) == 1))) == 100


def test_filter_may_call_a_udf_on_file_metadata(spark, table_path, identity):
    size = F.col("_metadata.file_size")
    assert len(collect_ids(spark.read.parquet(table_path).where(call_in_lambda(identity, size) > 0))) == 100


def test_join_key_may_call_a_udf_on_a_partition_column(spark, table, identity):
    dimension = spark.range(10).where("id % 7 = 4").toDF("key")
    assert (
        collect_ids(table.join(dimension, call_in_lambda(identity, "p") == dimension.key))
        == IDS_IN_PARTITION_4
    )


def test_earlier_filter_guards_the_call(table, udf):
    divide = udf(lambda p: 8 // p, "long")
    assert collect_ids(table.where("p > 3").where(call_in_lambda(divide, "p") == 2)) == IDS_IN_PARTITION_4


def test_udf_error_is_raised_as_a_python_exception(table, udf):
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        table.where(call_in_lambda(udf(lambda p: 1 // (p or 0), "long"), "p") > 0).collect()


@pytest.mark.parametrize("adaptive", ["true", "false"])
def test_partitions_from_a_file_listing_are_pruned(spark, identity, set_conf, tmp_path, adaptive):
    set_conf("spark.sql.adaptive.enabled", adaptive)
    spark.range(4, 5).write.parquet(str(tmp_path / "p=4"))
    (tmp_path / "p=5").mkdir()
    (tmp_path / "p=5" / "corrupt.parquet").write_text("Reading this file fails the query.")
    table = spark.read.schema("id long, p int").parquet(str(tmp_path))
    assert collect_ids(table.where(call_in_lambda(identity, "p") == 4)) == [4]


def test_partitions_from_the_catalog_are_pruned(spark, identity, tmp_path):
    df = spark.range(4, 7).selectExpr("id", "id AS p")
    df.write.partitionBy("p").saveAsTable("pruned", path=str(tmp_path))
    try:
        for corrupt_file in tmp_path.glob("p=5/*.parquet"):
            corrupt_file.write_text("Reading this file fails the query.")
        filtered = spark.table("pruned").where("P < 6").where(call_in_lambda(identity, "P") != 5)
        assert collect_ids(filtered) == [4]
    finally:
        spark.sql("DROP TABLE pruned")


def test_call_on_a_floating_point_partition_column(spark, table_path, identity):
    df = spark.read.schema("id long, p double, q string").parquet(table_path)
    assert collect_ids(df.where(call_in_lambda(identity, F.col("p").cast("long")) == 4)) == IDS_IN_PARTITION_4


def test_call_on_the_partition_column_of_a_stream(spark, table_path, identity, tmp_path):
    stream = spark.readStream.schema("id long, p int, q string").parquet(table_path)
    writer = stream.where(call_in_lambda(identity, "p") == 4).writeStream.trigger(availableNow=True)
    output_path = str(tmp_path / "output")
    writer.start(output_path, "parquet", checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination()
    assert collect_ids(spark.read.parquet(output_path)) == IDS_IN_PARTITION_4
