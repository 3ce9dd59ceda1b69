"""A UDF receives the same Python objects inside a lambda as outside it."""

import pytest
from pyspark.sql import Row
from pyspark.sql import functions as F

pytestmark = pytest.mark.no_reference


def describe_value(value):
    """Returns the class name and repr of `value`, and for a `Row` its instance attributes."""
    return f"{type(value).__name__} {type(value) is Row and sorted(vars(value))} {value!r}"


def assert_argument_matches_top_level_call(df, describe_udf):
    """Passes the column `value` as an array element, as an outer reference, and outside any lambda."""
    as_element = F.transform(F.array("value"), lambda x: describe_udf(x))
    as_outer_column = F.transform(F.array_repeat(F.lit(0), 2), lambda _: describe_udf("value"))
    [expected] = df.select(describe_udf("value")).first()
    assert df.select(as_element, as_outer_column).first() == ([expected], [expected] * 2)


@pytest.mark.parametrize(
    "value_sql",
    ["struct(id, array(struct(id)))", "make_ym_interval(1, int(id))", "array(make_ym_interval(1, int(id)))"],
)
def test_pickled_udf_receives_the_same_structs_and_intervals(spark, udf, value_sql):
    describe_udf = udf(describe_value, "string", useArrow=False)
    assert_argument_matches_top_level_call(spark.range(1).selectExpr(f"{value_sql} AS value"), describe_udf)


@pytest.mark.since(4, 3)
@pytest.mark.parametrize("data_type", ["timestamp_ntz(9)", "timestamp_ltz(9)"])
def test_pandas_udf_receives_nanosecond_timestamps(spark, set_conf, data_type):
    set_conf("spark.sql.timestampNanosTypes.enabled", "true")
    describe_udf = F.pandas_udf(lambda values: values.map(repr), "string")
    df = spark.range(1).selectExpr(f"CAST('2026-01-02 03:04:05.123456789' AS {data_type}) value")
    assert "123456789" in df.select(describe_udf("value")).first()[0]
    assert_argument_matches_top_level_call(df, describe_udf)


@pytest.mark.slow_path
def test_struct_accumulator_is_a_row_and_not_a_subclass(spark, udf):
    count_rows = udf(lambda state: (state.n + (type(state) is Row),), "struct<n: long>", useArrow=False)
    initial_value = F.expr("CAST(struct(id) AS struct<n: long>)")
    fold = F.aggregate(F.array_repeat("id", 3), initial_value, lambda state, _: count_rows(state))
    assert spark.range(1).select(fold.n).first()[0] == 3
