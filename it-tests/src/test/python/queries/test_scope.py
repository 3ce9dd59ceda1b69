"""With `spark.elementwise.scope=all`, a UDF outside any lambda behaves as in stock Spark.

`differential/scope` compares values, coercion and plan positions on generated queries.
"""

import os
import pstats
import re

import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F

from plans import collect_with_metrics, explain_plan

SCOPE_KEY = "spark.elementwise.scope"

pytestmark = pytest.mark.no_reference
for_each_udf_kind = pytest.mark.parametrize("use_arrow", [False, True], ids=["pickled", "arrow"])


@pytest.fixture(autouse=True)
def use_scope_all(set_conf):
    set_conf(SCOPE_KEY, "all")


@pytest.fixture
def assert_matches_stock(set_conf):
    """Runs `create_df()` in both scopes, compares the rows in order, and returns them."""

    def compare(create_df, is_replaced=True):
        set_conf(SCOPE_KEY, "lambdas")
        stock_df = create_df()
        assert "Elementwise" not in explain_plan(stock_df)
        expected = stock_df.collect()
        set_conf(SCOPE_KEY, "all")
        df = create_df()
        plan = explain_plan(df)
        assert ("Elementwise" in plan, "EvalPython" in plan) == (is_replaced, not is_replaced)
        assert repr(df.collect()) == repr(expected)
        return expected

    return compare


@pytest.mark.smoke
@for_each_udf_kind
def test_filter_and_projection_are_fused_with_their_calls(spark, udf, assert_matches_stock, use_arrow):
    is_even = udf(lambda n: n % 2 == 0, "boolean", useArrow=use_arrow)
    format_id = udf(lambda n: f"#{n}", "string", useArrow=use_arrow)

    def create_df():
        return spark.range(20).where(is_even("id")).select(F.concat(format_id("id"), F.lit("!")))

    assert len(assert_matches_stock(create_df)) == 10
    assert not re.search("Project|Filter", explain_plan(create_df()))


@pytest.mark.smoke
@for_each_udf_kind
def test_chained_udf_receives_the_uncoerced_result(spark, udf, assert_matches_stock, use_arrow):
    increment = udf(lambda n: n + 1, "string", useArrow=use_arrow)
    describe = udf(lambda value: repr(value), "string", useArrow=use_arrow)
    assert assert_matches_stock(lambda: spark.range(1).select(describe(increment("id"))))[0][0] == "1"


@pytest.mark.modes("classic", "cluster")
def test_each_udf_of_a_chain_has_its_broadcast(spark, udf, assert_matches_stock):
    offset, factor = spark.sparkContext.broadcast(3), spark.sparkContext.broadcast(10)
    padding = os.urandom(2 << 20)  # PySpark broadcasts a function that is this large.
    add = udf(lambda n: n + offset.value + len(padding[:0]), "long")
    multiply = udf(lambda n: n * factor.value, "long")
    assert assert_matches_stock(lambda: spark.range(1).select(multiply(add("id"))))[0][0] == 30


def test_disabling_the_agent_overrides_the_scope(spark, identity_udf, set_conf):
    set_conf("spark.elementwise.enabled", "false")
    assert "Elementwise" not in explain_plan(spark.range(3).select(identity_udf("id")))


def test_vectorized_udf_stays_with_spark(spark, udf, assert_matches_stock):
    negate = udf(lambda values: -values, "long", factory="pandas_udf")
    assert_matches_stock(lambda: spark.range(5).select(negate("id")), is_replaced=False)


@for_each_udf_kind
def test_udfs_that_share_a_list_stay_with_spark(spark, udf, assert_matches_stock, use_arrow):
    pop_item = udf(lambda items: items.pop(), "long", useArrow=use_arrow)
    count_items = udf(len, "int", useArrow=use_arrow)
    arrays = spark.range(3).select(F.array("id", "id").alias("v"))
    assert_matches_stock(lambda: arrays.select(pop_item("v"), count_items("v")), is_replaced=False)


def test_call_sites_of_one_udf_share_no_closure_state(spark, udf, assert_matches_stock):
    seen_values = []

    def count_values(value):
        seen_values.append(value)
        return len(seen_values)

    count_udf = udf(count_values, "long")
    rows = assert_matches_stock(
        lambda: spark.range(0, 3, 1, 1).select(count_udf("id"), count_udf(F.col("id") + 1))
    )
    assert [tuple(row) for row in rows] == [(1, 1), (2, 2), (3, 3)]


def test_call_behind_a_guard_is_made_for_every_row(spark, udf):
    invert = udf(lambda n: 1 / n, "double")
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(3).select(F.when(F.col("id") > 0, invert("id"))).collect()


def test_random_argument_is_seeded_as_in_spark_below_a_union(spark, udf, assert_matches_stock):
    double = udf(lambda x: 2 * x, "double")
    random_values = spark.range(4).select(double(F.rand(7)))
    assert len(set(assert_matches_stock(lambda: random_values.union(random_values)))) == 8


def test_invalid_utf8_fails_an_arrow_optimized_udf_as_in_spark(spark, udf, set_conf):
    strings = spark.range(1).selectExpr("CAST(unhex(concat('FF', id, id)) AS string) AS text")
    for scope in ("lambdas", "all"):
        set_conf(SCOPE_KEY, scope)
        with pytest.raises(PythonException):
            strings.select(udf(lambda text: len(text), "int", useArrow=True)("text")).collect()


def test_pandas_conversion_sees_sparks_batches(spark, udf, set_conf, assert_matches_stock, tmp_path):
    """One null turns the integers of its batch into floats. The batches span two files."""
    set_conf("spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled", "true")
    set_conf("spark.sql.execution.pythonUDF.arrow.legacy.fallbackOnUDT", "false")
    set_conf("spark.sql.execution.arrow.maxRecordsPerBatch", "5000")
    set_conf("spark.sql.files.minPartitionNum", "1")
    spark.range(0, 12_000, 1, 2).selectExpr("nullif(id, 6001) AS n").write.parquet(str(tmp_path / "data"))
    get_type_name = udf(lambda n: type(n).__name__, "string", useArrow=True)
    numbers = spark.read.parquet(str(tmp_path / "data")).where("n IS NULL OR n >= 0").coalesce(1)
    rows = assert_matches_stock(lambda: numbers.select(get_type_name("n")))
    assert [row[0] for row in rows].count("float") == 5000


@pytest.mark.parametrize(("argument_length", "result_length"), [(3000, 0), (0, 3000)])
def test_pandas_conversion_sees_a_batch_of_large_values(
    spark, udf, set_conf, assert_matches_stock, argument_length, result_length
):
    """The batch has 24 MB of arguments or results, and its only null is in the first row."""
    set_conf("spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled", "true")
    set_conf("spark.sql.execution.pythonUDF.arrow.legacy.fallbackOnUDT", "false")
    describe = udf(lambda n, _: type(n).__name__.ljust(result_length), "string", useArrow=True)
    df = spark.range(0, 8000, 1, 1).selectExpr("nullif(id, 0) AS n", f"rpad(id, {argument_length}) AS text")
    rows = assert_matches_stock(lambda: df.select(F.rtrim(describe("n", "text"))))
    assert {row[0] for row in rows} == {"float"}


@pytest.mark.parametrize("other_column", ["v", "transform(v, x -> x + 1)"])
def test_columnar_input_spans_batches_and_files(spark, udf, assert_matches_stock, tmp_path, other_column):
    df = spark.range(0, 30_000, 1, 3).selectExpr("nullif(id % 7, 0) AS n", "array(id, NULL) AS v")
    df.write.parquet(str(tmp_path / "data"))
    files = spark.read.parquet(str(tmp_path / "data"))
    get_bit_count = udf(lambda n: n and bin(n).count("1"), "long")
    assert len(assert_matches_stock(lambda: files.select(F.expr(other_column), get_bit_count("n")))) == 30_000


def test_conjuncts_keep_the_order_of_sparks_filter(spark, udf, assert_matches_stock):
    """Spark tests the result for null first, and so never divides by zero."""
    result = udf(lambda n: n or None, "long")("id")
    assert (
        len(
            assert_matches_stock(
                lambda: spark.range(3).where((10 / F.col("id") > result) & result.isNotNull())
            )
        )
        == 2
    )


def test_input_file_name_as_an_argument(spark, udf, assert_matches_stock, tmp_path):
    spark.range(0, 9, 1, 3).write.parquet(str(tmp_path / "data"))
    get_suffix = udf(lambda path: path[-80:], "string", useArrow=False)
    files = spark.read.parquet(str(tmp_path / "data"))
    assert len(set(assert_matches_stock(lambda: files.select(get_suffix(F.input_file_name()))))) == 3


@pytest.mark.since(4, 0)
@pytest.mark.modes("classic", "cluster")
def test_profiler_reports_under_the_id_that_spark_gives_the_udf(spark, udf, set_conf, tmp_path):
    def return_argument(x):
        return x

    set_conf("spark.sql.pyspark.udf.profiler", "perf")
    spark.profile.clear()
    df = spark.range(30).select(udf(return_argument, "long")("id"))
    df.collect()
    spark.profile.dump(str(tmp_path), type="perf")
    spark.profile.clear()
    stock_plan = df._jdf.queryExecution().sparkPlan().toString()
    udf_id = re.search(r"return_argument\(id#\d+L\)#(\d+)L", stock_plan)[1]
    assert f")#{udf_id}L" in explain_plan(df)
    statistics = pstats.Stats(str(tmp_path / f"udf_{udf_id}_perf.pstats")).stats
    assert [entry[0] for (_, _, name), entry in statistics.items() if name == "return_argument"] == [30]


@pytest.mark.modes("classic", "cluster")
@pytest.mark.compile_enabled(True)
def test_chain_is_compiled(spark, udf, set_conf):
    chain = udf(lambda n: n * 2, "long")(udf(lambda n: n + 1, "string")("id"))
    rows, metrics = collect_with_metrics(spark.range(100).select(chain), set_conf)
    assert [row[0] for row in rows] == list(range(2, 202, 2))
    assert (metrics["compiledCalls"], metrics["calls"]) == (100, 0)


def test_streaming_query(spark, identity_udf, tmp_path):
    spark.range(5).write.parquet(str(tmp_path / "input"))
    stream = spark.readStream.schema("id long").parquet(str(tmp_path / "input"))
    writer = stream.select(identity_udf("id").alias("id")).writeStream.trigger(availableNow=True)
    query = writer.option("checkpointLocation", str(tmp_path / "checkpoint")).start(str(tmp_path / "output"))
    query.awaitTermination()
    assert sorted(row.id for row in spark.read.parquet(str(tmp_path / "output")).collect()) == list(range(5))
