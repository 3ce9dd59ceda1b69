"""A lambda with a UDF call works in every plan position that accepts a Python UDF, in DataFrames and SQL."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

SCHEMA = "id int, g string, v array<long>"
ROWS = [(1, "a", [1, 2]), (2, "a", [3]), (3, "b", [1, 2]), (4, "b", [])]
NEGATED_ROWS = [(1, [-1, -2]), (2, [-3]), (3, [-1, -2]), (4, [])]


@pytest.fixture
def df(spark):
    """`ROWS` as a DataFrame, which SQL queries can read as the view `t`."""
    df = spark.createDataFrame(ROWS, SCHEMA)
    df.createOrReplaceTempView("t")
    yield df
    spark.catalog.dropTempView("t")


@pytest.fixture
def negate_elements(negate_udf):
    return lambda array: F.transform(array, lambda x: negate_udf(x))


@pytest.fixture
def udf_name(request, spark):
    """The SQL name of a registered UDF that negates. Its reference is Spark's built-in `negative`."""
    if request.config.option.reference_only:
        return "negative"
    spark.udf.register("negate", lambda x: -x, "long")
    return "negate"


def collect_sorted(df):
    return sorted(tuple(row) for row in df.collect())


def test_call_in_a_filter_and_a_sort_order(df, negate_udf, negate_elements):
    actual = df.where(F.exists("v", lambda x: negate_udf(x) < -1)).orderBy(negate_elements("v"), F.desc("id"))
    assert actual.collect() == [ROWS[1], ROWS[2], ROWS[0]]


def test_call_in_an_inner_join_condition_that_reads_both_sides(spark, df, negate_udf):
    keys = spark.createDataFrame([(-2,), (-3,), (-9,)], "k long")
    actual = df.join(keys, F.exists("v", lambda x: negate_udf(x) == F.col("k")))
    assert collect_sorted(actual.select("id", "k")) == [(1, -2), (2, -3), (3, -2)]


def test_call_in_an_outer_join_condition_that_reads_one_side(spark, df, negate_udf):
    names = spark.createDataFrame([(1, "one"), (2, "two")], "k int, name string")
    condition = (F.col("id") == F.col("k")) & F.exists("v", lambda x: negate_udf(x) == -3)
    actual = df.join(names, condition, "left").select("id", "name")
    assert collect_sorted(actual) == [(1, None), (2, "two"), (3, None), (4, None)]


def test_call_in_a_grouping_key(df, negate_elements):
    actual = df.groupBy(negate_elements("v").alias("key")).count()
    assert collect_sorted(actual) == [([], 1), ([-3], 1), ([-1, -2], 2)]


def test_call_in_the_input_and_output_of_an_aggregate(df, negate_elements):
    sorted_ids = F.sort_array(F.collect_list("id"))
    actual = df.groupBy("g").agg(F.min(negate_elements("v")), negate_elements(sorted_ids))
    assert collect_sorted(actual) == [("a", [-3], [-1, -2]), ("b", [], [-3, -4])]


def test_call_in_an_aggregate_input_that_aliases_a_column_with_metadata(df, negate_udf):
    df_with_metadata = df.withMetadata("id", {"comment": "the key"}).where("id = 1")
    pairs = F.transform("v", lambda x: F.struct(F.col("id").alias("k"), negate_udf(x).alias("y")))
    assert df_with_metadata.agg(F.collect_list(pairs)).first()[0] == [[(1, -1), (1, -2)]]


@pytest.mark.skipif(not hasattr(F, "collate"), reason="collations require Spark 4.0")
def test_call_in_a_generator_whose_lambda_uses_a_collation(spark, udf):
    identity = udf(lambda x: x, "string", reference=lambda x: x)
    df = spark.createDataFrame([(["A", "b"],)], "v array<string>")
    matches = F.filter("v", lambda x: F.collate(identity(x), "UTF8_LCASE") == "a")
    assert collect_sorted(df.select(F.explode(matches))) == [("A",)]


def test_call_in_the_grouping_key_and_aggregate_of_a_pivot(df, negate_elements):
    pivot = df.groupBy(negate_elements("v").alias("key")).pivot("g", ["a", "b"])
    actual = pivot.agg(F.min(negate_elements(F.array("id"))))
    assert collect_sorted(actual) == [([], None, [-4]), ([-3], [-2], None), ([-1, -2], [-1], [-3])]


def test_call_in_the_input_and_order_of_a_window(df, negate_elements):
    window = Window.partitionBy("g").orderBy(negate_elements("v"))
    actual = df.select("id", F.lag(negate_elements("v")).over(window))
    assert collect_sorted(actual) == [(1, [-3]), (2, None), (3, []), (4, None)]


def test_call_in_a_generator(df, negate_elements):
    actual = df.select("id", F.explode(negate_elements("v")))
    assert collect_sorted(actual) == [(1, -2), (1, -1), (2, -3), (3, -2), (3, -1)]


def test_call_in_a_cached_query(df, negate_elements, capsys):
    cached = df.select("id", negate_elements("v").alias("r")).cache()
    try:
        assert collect_sorted(cached) == NEGATED_ROWS
        filtered = cached.where("id > 2")
        filtered.explain()
        assert "InMemoryTableScan" in capsys.readouterr().out
        assert collect_sorted(filtered) == NEGATED_ROWS[2:]
    finally:
        cached.unpersist()


def test_call_between_a_parquet_read_and_write(spark, df, negate_elements, tmp_path):
    input_directory, output_directory = str(tmp_path / "input"), str(tmp_path / "output")
    df.write.parquet(input_directory)
    spark.read.parquet(input_directory).withColumn("v", negate_elements("v")).write.parquet(output_directory)
    assert collect_sorted(spark.read.parquet(output_directory).select("id", "v")) == NEGATED_ROWS


def test_call_in_a_streaming_query(spark, df, negate_elements, tmp_path):
    input_directory, output_directory = str(tmp_path / "input"), str(tmp_path / "output")
    df.repartition(2).write.parquet(input_directory)
    stream = spark.readStream.schema(SCHEMA).option("maxFilesPerTrigger", 1).parquet(input_directory)
    writer = stream.select("id", negate_elements("v").alias("r")).writeStream.trigger(availableNow=True)
    writer = writer.option("checkpointLocation", str(tmp_path / "checkpoint"))
    query = writer.start(output_directory, "parquet")
    try:
        assert query.awaitTermination(180)
    finally:
        query.stop()
    assert collect_sorted(spark.read.parquet(output_directory)) == NEGATED_ROWS


# Case: (SQL in which {f} stands for the UDF's name, expected rows).
SQL_CASES = {
    "array_functions": (
        """SELECT transform(v, (x, i) -> {f}(x) + i), filter(v, x -> {f}(x) < -1),
                  exists(v, x -> {f}(x) = -2), forall(v, x -> {f}(x) = -2),
                  zip_with(v, v, (x, y) -> {f}(x) * y),
                  aggregate(v, 0L, (acc, x) -> acc + {f}(x)),
                  reduce(v, 0L, (acc, x) -> acc + x, acc -> {f}(acc)),
                  array_sort(v, (a, b) -> int({f}(a) - {f}(b)))
           FROM t WHERE id = 1""",
        [([-1, -1], [2], True, False, [-1, -4], -3, -3, [2, 1])],
    ),
    "map_functions": (
        """SELECT transform_keys(m, (k, x) -> {f}(k)), transform_values(m, (k, x) -> {f}(x)),
                  map_filter(m, (k, x) -> {f}(k) = -1), map_zip_with(m, m, (k, x, y) -> {f}(k) + x + y)
           FROM (SELECT map_from_arrays(v, reverse(v)) AS m FROM t WHERE id = 1)""",
        [({-1: 2, -2: 1}, {1: -2, 2: -1}, {1: 2}, {1: 3, 2: 0})],
    ),
    "same_expression_selected_grouped_and_ordered": (
        """SELECT transform(v, x -> {f}(x)), count(*) FROM t
           GROUP BY transform(v, x -> {f}(x)) ORDER BY transform(v, x -> {f}(x))""",
        [([], 1), ([-3], 1), ([-1, -2], 2)],
    ),
    "scalar_and_correlated_subqueries": (
        """SELECT id, (SELECT min(array_min(transform(v, x -> {f}(x)))) FROM t) FROM t
           WHERE EXISTS (SELECT 1 FROM t s WHERE s.id = t.id + 1 AND exists(s.v, x -> {f}(x) < -1))
           ORDER BY id""",
        [(1, -3), (2, -3)],
    ),
    "cte_used_twice": (
        """WITH c AS (SELECT id, transform(v, x -> {f}(x)) AS r FROM t)
           SELECT a.id, b.id, b.r FROM c a JOIN c b ON a.r = b.r AND a.id < b.id""",
        [(1, 3, [-1, -2])],
    ),
    "having_and_rollup": (
        """SELECT g, transform(sort_array(collect_list(id)), x -> {f}(x + max(id))) FROM t
           GROUP BY ROLLUP(g) HAVING exists(collect_list(id), x -> {f}(x) = -1) ORDER BY g""",
        [(None, [-5, -6, -7, -8]), ("a", [-3, -4])],
    ),
    "lambda_reads_a_joined_column": (
        "SELECT transform(v, x -> {f}(x + m)) FROM t, (SELECT max(id) AS m FROM t) WHERE id = 1",
        [([-5, -6],)],
    ),
    "in_subquery": (
        "SELECT id FROM t WHERE -id IN (SELECT transform(v, x -> {f}(x))[0] FROM t WHERE id < 4) ORDER BY id",
        [(1,), (3,)],
    ),
    "lateral_subquery": (
        "SELECT id, r FROM t, LATERAL (SELECT transform(v, x -> {f}(x + id)) AS r) WHERE id < 3 ORDER BY id",
        [(1, [-2, -3]), (2, [-5])],
    ),
    "join_key": (
        """SELECT l.id, r.id FROM t l JOIN t r ON transform(l.v, x -> {f}(x)) = transform(r.v, x -> -x)
           WHERE l.id < r.id""",
        [(1, 3)],
    ),
    "distribute_and_set_operation": (
        """SELECT transform(v, x -> {f}(x)) FROM (SELECT * FROM t DISTRIBUTE BY filter(v, x -> {f}(x) < -1))
           INTERSECT SELECT array(-3L)""",
        [([-3],)],
    ),
}


@pytest.mark.parametrize("case", SQL_CASES)
def test_sql_query_returns_the_native_result(spark, df, udf_name, case):
    query, expected = SQL_CASES[case]
    assert spark.sql(query.format(f=udf_name)).collect() == expected


@pytest.mark.since(4, 0)
def test_call_in_the_body_of_a_sql_function(spark, df, udf_name):
    spark.sql(f"CREATE TEMPORARY FUNCTION negate_all(a array<long>) RETURN transform(a, x -> {udf_name}(x))")
    try:
        assert collect_sorted(spark.sql("SELECT id, negate_all(v) FROM t")) == NEGATED_ROWS
    finally:
        spark.sql("DROP TEMPORARY FUNCTION negate_all")


def test_call_in_a_view(spark, df, udf_name):
    query = f"SELECT id, transform(v, x -> {udf_name}(x)) AS r FROM t"
    spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW negated AS {query}")
    try:
        assert collect_sorted(spark.table("negated")) == NEGATED_ROWS
    finally:
        spark.catalog.dropTempView("negated")


@pytest.mark.smoke
def test_unaliased_column_is_named_as_for_a_builtin_function(spark, df, udf_name):
    [native_name] = spark.sql("SELECT transform(v, x -> negative(x)) FROM t").columns
    actual = spark.sql(f"SELECT transform(v, x -> {udf_name}(x)) FROM t").columns
    assert actual == [native_name.replace("negative", udf_name)]


def test_unaliased_column_keeps_its_name_through_a_cte(spark, df, udf_name):
    query = f"SELECT transform(v, x -> {udf_name}(x)) FROM t"
    cte_query = f"WITH c AS ({query}) SELECT * FROM c UNION ALL SELECT * FROM c"
    assert spark.sql(cte_query).columns == spark.sql(query).columns


def test_unaliased_column_name_is_deterministic(df, negate_elements):
    assert df.select(negate_elements("v")).columns == df.select(negate_elements("v")).columns
