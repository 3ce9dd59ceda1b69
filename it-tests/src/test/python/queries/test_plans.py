"""A lifted call keeps column pruning and pushdown and adds no shuffle. Other plans are left unchanged."""

import re

import pytest
from pyspark.sql import functions as F

from plans import explain_plan, get_udf_paths


@pytest.fixture
def increment(udf):
    return udf(lambda x: x + 1, "long", reference=lambda x: x + 1)


@pytest.fixture
def parquet_df(spark, tmp_path):
    rows = [(1, [1, 2], [5], ("a", [7])), (2, [3], [6], ("b", [8]))]
    schema = "id int, v array<long>, unused array<long>, s struct<note: string, w: array<long>>"
    spark.createDataFrame(rows, schema).write.parquet(str(tmp_path / "table"))
    return spark.read.parquet(str(tmp_path / "table"))


def get_read_schema(df):
    """Returns the schema that the file scan of `df` reads."""
    return re.search(r"ReadSchema: (\S+)", explain_plan(df))[1]


def test_nested_functions_need_no_shuffle(spark, increment):
    df = spark.range(2).select(F.array("id", F.lit(5)).alias("v"))
    actual = df.select(F.transform("v", lambda x: F.filter("v", lambda y: increment(x) < increment(y))))
    assert actual.collect() == [([[5], []],), ([[5], []],)]
    assert "Exchange" not in explain_plan(actual)


def test_unused_columns_are_pruned(parquet_df, increment):
    df = parquet_df.withColumn("r", F.transform("v", lambda x: increment(x))).select("r")
    assert get_read_schema(df) == "struct<v:array<bigint>>"


def test_unused_nested_fields_are_pruned(parquet_df, increment):
    df = parquet_df.select(F.transform("s.w", lambda x: increment(x)))
    assert get_read_schema(df) == "struct<s:struct<w:array<bigint>>>"


def test_call_in_an_unused_column_is_pruned(parquet_df, increment):
    df = parquet_df.withColumn("r", F.transform("v", lambda x: increment(x))).select("id")
    assert get_read_schema(df) == "struct<id:int>"
    assert not get_udf_paths(df)


@pytest.mark.parametrize("call_position", ["same_filter", "earlier_projection"])
def test_native_predicate_is_pushed_down_to_the_scan(parquet_df, increment, call_position):
    if call_position == "same_filter":
        df = parquet_df.where(F.exists("v", lambda x: increment(x) > 2) & (F.col("id") > 1))
    else:
        df = parquet_df.withColumn("r", F.transform("v", lambda x: increment(x))).where("id > 1")
    assert re.search(r"PushedFilters: \[[^\]]*GreaterThan\(id,1\)", explain_plan(df))
    assert [row.id for row in df.collect()] == [2]


def test_plan_size_is_linear_in_the_number_of_when_branches(spark, increment):
    def count_variable_references(branch_count):
        def build_case_when(x):
            case_when = F.when(increment(x) == 0, increment(-x))
            for n in range(1, branch_count):
                case_when = case_when.when(increment(x + n) == 0, increment(x - n))
            return case_when

        plan = explain_plan(spark.range(1).select(F.transform(F.array("id"), build_case_when)))
        return len(re.findall(r"\blambda \w+#", plan))

    small, medium, large = map(count_variable_references, [4, 8, 16])
    # The second difference is twice the first if growth is linear, and four times if it is quadratic.
    assert 0 < large - medium <= 2.5 * (medium - small)


@pytest.mark.smoke
def test_plan_without_a_udf_in_a_lambda_is_unchanged(spark, set_conf, capsys):
    spark.udf.register("reverse_array", lambda values: values[::-1], "array<long>")
    query = """SELECT transform(reverse_array(array(id, 7L)), x -> x + 1) AS udf_as_input,
                      reverse_array(filter(array(id, 7L), x -> x > 0)) AS udf_as_consumer FROM range(1)"""

    def get_plans_without_ids(agent_enabled):
        set_conf("spark.elementwise.enabled", agent_enabled)
        df = spark.sql(query)
        df.explain(extended=True)
        assert df.collect() == [([8, 1], [7])]
        return re.sub(r"(#|plan_id=)\d+", "", capsys.readouterr().out)

    assert get_plans_without_ids("true") == get_plans_without_ids("false")


def test_loop_invariant_argument_is_computed_once_per_row(spark, udf):
    """Computing the 1 MB argument for each of the 10,000 elements would take 10 GB."""
    add_length = udf(lambda x, string: x + len(string), "long", reference=lambda x, s: x + F.length(s))
    df = spark.range(1).select(F.sequence("id", F.lit(9_999)).alias("v"), "id")
    large_string = F.expr("repeat(string(id), 1000000)")
    actual = df.select(F.array_max(F.transform("v", lambda x: add_length(x, large_string))))
    assert actual.collect() == [(1_009_999,)]
