"""A query with a UDF call gets the same physical operators and rows as the equivalent native query."""

import re

import pytest
from dataframes import call_in_lambda, to_long_literal
from pyspark.sql import Window
from pyspark.sql import functions as F

from plans import explain_plan, list_operators


def compute_score(function, array="v"):
    """Returns the maximum of `function(x * 2)` over the elements of `array`."""
    return F.array_max(F.transform(array, lambda x: function(x * 2)))


def build_top_k(df, function):
    return df.orderBy(compute_score(function).desc()).limit(3).select("id", F.upper("name").alias("name"))


def build_offset_and_limit(df, function):
    return df.orderBy("id").select(compute_score(function).alias("r")).offset(2).limit(3)


def build_not_in_subquery(df, function):
    query = "SELECT id FROM {scores} WHERE r NOT IN (SELECT id FROM range(150))"
    return df.sparkSession.sql(query, scores=df.withColumn("r", compute_score(function)))


def build_pruning_by_scalar_subquery(df, function):
    query = "SELECT id FROM {scores} WHERE p = (SELECT int(min(r)) FROM {scores})"
    return df.sparkSession.sql(query, scores=df.withColumn("r", compute_score(function)))


def build_pruning_by_dimension_filter(df, function):
    dimension = df.sparkSession.range(10).select(F.col("id").cast("int").alias("p"), F.array("id").alias("w"))
    return df.join(dimension.where(compute_score(function, "w") == 7).select("p"), "p").select("id")


def build_pruning_by_join_key(df, function):
    dimension = df.sparkSession.range(10).where("id = 1").select(F.array("id").alias("w"))
    return df.join(dimension, F.col("p") == compute_score(function, "w").cast("int")).select("id")


def build_reused_exchange(df, function):
    fold = F.aggregate("v", to_long_literal(0), lambda acc, x: function(acc.bitwiseXOR(x)))
    sums = df.groupBy("p").agg(F.sum(fold).alias("total"))
    return sums.union(sums)


def build_outer_join_on_computed_key(df, function):
    right = df.select(F.col("id").alias("other")).hint("merge")
    return df.join(right, compute_score(function) == F.col("other"), "left").select("id", "other")


def build_window_rank_filter(df, function):
    rank = F.row_number().over(Window.partitionBy("p").orderBy(compute_score(function).desc()))
    return df.select("id", rank.alias("rank")).where("rank = 1")


def build_offset_below_aggregate(df, function):
    """Since Spark 4.0, the plan sorts the rows again after it shuffles them into a single partition."""
    return df.orderBy("id").select("id", compute_score(function).alias("r")).offset(95).select(F.sum("r"))


@pytest.fixture(scope="module")
def table_path(spark, tmp_path_factory):
    """A Parquet table of 100 rows, partitioned by `p`."""
    path = str(tmp_path_factory.mktemp("plan_preservation") / "table")
    df = spark.range(100).selectExpr("id", "id % 10 AS p", "array(id) AS v", "concat('n', id) AS name")
    df.write.partitionBy("p").parquet(path)
    return path


@pytest.fixture
def increment(udf):
    return udf(lambda x: x + 1, "long", reference=lambda x: x + 1)


def list_runtime_partition_filters(plan):
    """Returns the dynamic pruning or subquery marker of each scan in the text `plan` that has one."""
    return re.findall(r"PartitionFilters: \[[^\]]*?(IN dynamicpruning|[Ss]ubquery)", plan)


@pytest.mark.parametrize("adaptive", ["true", "false"], ids=["adaptive", "static"])
@pytest.mark.parametrize(
    "build_query",
    [
        build_top_k,
        build_offset_and_limit,
        build_not_in_subquery,
        build_pruning_by_scalar_subquery,
        build_pruning_by_dimension_filter,
        build_pruning_by_join_key,
        build_outer_join_on_computed_key,
        build_window_rank_filter,
        build_offset_below_aggregate,
        pytest.param(build_reused_exchange, marks=pytest.mark.slow_path),
    ],
)
def test_operators_and_rows_match_the_native_query(
    spark, table_path, increment, set_conf, build_query, adaptive
):
    set_conf("spark.sql.adaptive.enabled", adaptive)
    actual = build_query(spark.read.parquet(table_path), increment)
    expected = build_query(spark.read.parquet(table_path), lambda x: x + 1)
    assert sorted(actual.collect()) == sorted(expected.collect()) != []
    actual_plan, expected_plan = explain_plan(actual), explain_plan(expected)
    assert list_operators(actual_plan) == list_operators(expected_plan)
    assert list_runtime_partition_filters(actual_plan) == list_runtime_partition_filters(expected_plan)


@pytest.mark.smoke
@pytest.mark.parametrize(
    "build_query, expected",
    [(build_top_k, [(97, "N97"), (98, "N98"), (99, "N99")]), (build_offset_and_limit, [(5,), (7,), (9,)])],
)
def test_ordered_limit_writes_the_first_rows(spark, table_path, increment, tmp_path, build_query, expected):
    """Repeats the write because, on a cluster, a plan that lost the order is wrong only in some runs."""
    for run_index in range(4):
        output_directory = str(tmp_path / str(run_index))
        build_query(spark.read.parquet(table_path), increment).write.parquet(output_directory)
        assert sorted(spark.read.parquet(output_directory).collect()) == expected


@pytest.mark.parametrize("adaptive", ["true", "false"], ids=["adaptive", "static"])
def test_small_limit_does_not_truncate_an_exchange_reused_by_a_larger_limit(
    spark, increment, set_conf, adaptive
):
    set_conf("spark.sql.adaptive.enabled", adaptive)
    df = spark.range(0, 100, 1, 2).select(compute_score(increment, F.array("id")))
    query = "(SELECT * FROM {df} LIMIT 1 OFFSET 1) UNION ALL (SELECT * FROM {df} LIMIT 70 OFFSET 1)"
    assert len(spark.sql(query, df=df).collect()) == 71


def test_computed_join_key_does_not_count_towards_the_broadcast_threshold(spark, increment, set_conf):
    set_conf("spark.sql.autoBroadcastJoinThreshold", "1000")
    key = call_in_lambda(increment, "id")
    df = spark.range(100).join(spark.range(10_000).toDF("other"), key == F.col("other"))
    assert "BroadcastHashJoin" in explain_plan(df)


def test_repartition_is_kept_when_adaptive_execution_switches_to_a_broadcast_join(spark, increment, set_conf):
    set_conf("spark.sql.autoBroadcastJoinThreshold", "-1")
    set_conf("spark.sql.adaptive.autoBroadcastJoinThreshold", "10MB")
    set_conf("spark.sql.adaptive.coalescePartitions.enabled", "false")
    left = spark.range(0, 4000, 1, 4).select((F.col("id") % 20).alias("k"), F.array("id").alias("v"))
    df = left.join(spark.range(0, 2000, 1, 3).selectExpr("id % 2000 AS k"), "k", "left").repartition("k")
    rows = df.select("k", F.spark_partition_id(), compute_score(increment)).collect()
    # Each of the 20 keys is in exactly one partition.
    assert len({(key, partition_id) for key, partition_id, _ in rows}) == 20


def test_runtime_bloom_filter_works_on_a_computed_join_key(spark, table_path, increment, set_conf):
    set_conf("spark.sql.autoBroadcastJoinThreshold", "-1")
    set_conf("spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold", "1")
    df = spark.read.parquet(table_path)
    keys = df.where("name = 'n7'").select(F.col("id").alias("k"))
    actual = df.withColumn("k", compute_score(increment)).join(keys, "k")
    assert actual.select("id").collect() == [(3,)]


def test_planning_runs_no_job(spark, spark_context, table_path, increment):
    df = spark.read.parquet(table_path)
    initial_job_ids = spark_context.statusTracker().getJobIdsForGroup()
    assert "lift[" in explain_plan(build_top_k(df, increment))
    assert spark_context.statusTracker().getJobIdsForGroup() == initial_job_ids
