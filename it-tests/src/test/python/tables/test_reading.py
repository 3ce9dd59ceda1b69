"""Reads from Delta and Iceberg, whose readers reuse their buffers while the operator holds a batch."""

import pytest
from pyspark import TaskContext

NESTED = "array(struct(id AS a)) AS s, array(array(id)) AS n, map(id, struct(string(id) AS b)) AS m"


@pytest.mark.parametrize("table, source", [("ice.db.nested", "iceberg"), ("default.nested", "delta")])
def test_rows_keep_their_own_nested_values(spark, get_and_reset_call_counts, table, source):
    spark.sql(f"CREATE TABLE {table} USING {source} AS SELECT id, {NESTED} FROM range(0, 300, 1, 1)")
    python, jvm = (
        spark.sql(f"SELECT *, transform(s, x -> {prefix}_multiply_by_ten(x.a)) FROM {table}").collect()
        for prefix in ("py", "jvm")
    )
    assert python == jvm != []


@pytest.mark.parametrize("table, source", [("ice.db.split", "iceberg"), ("default.split", "delta")])
def test_filter_on_a_partition_column_makes_its_calls_in_tasks(spark, table, source):
    def return_in_task(value):
        assert TaskContext.get().stageId() > 0, "The driver made the call"
        return value

    spark.udf.register("return_in_task", return_in_task, "long")
    spark.sql(f"CREATE TABLE {table} USING {source} PARTITIONED BY (p) AS SELECT id, id % 3 p FROM range(5)")
    rows = spark.sql(f"SELECT id FROM {table} WHERE exists(array(p), x -> return_in_task(x) = 1) ORDER BY id")
    assert rows.collect() == [(1,), (4,)]


def test_filter_on_a_partition_column_prunes_delta_files(spark, tmp_path):
    spark.udf.register("identity", lambda value: value, "long")
    spark.range(4, 6).selectExpr("id", "id AS p").write.partitionBy("p").save(str(tmp_path), "delta")
    [pruned_file] = tmp_path.glob("p=5/*.parquet")
    pruned_file.write_text("Reading this file fails the query.")
    df = spark.read.load(str(tmp_path), "delta").where("exists(array(p), x -> identity(x) = 4)")
    assert df.collect() == [(4, 4)]
