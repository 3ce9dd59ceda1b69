"""A UDF call in the condition of each join type. The reference is the same join with native subtraction."""

from collections import Counter
from operator import sub

import pytest
from pyspark.sql import functions as F

from plans import get_udf_paths

INNER_JOIN_TYPES = ["inner", "cross"]
NON_INNER_JOIN_TYPES = ["left", "right", "full", "left_semi", "left_anti"]

# Join conditions in which the UDF's arguments come from one side of the join.
ONE_SIDED_CONDITIONS = {
    "left": lambda subtract: (
        (F.col("id") == F.col("k")) & F.exists("v", lambda x: subtract(x, F.col("id")) == 1)
    ),
    "right": lambda subtract: (
        (F.col("id") == F.col("k")) & F.exists("w", lambda y: subtract(y, F.col("k")) == 1)
    ),
    "left_in_a_lambda_that_reads_both": lambda subtract: F.exists(
        "v", lambda x: subtract(x, F.lit(1)) == F.col("k")
    ),
}


def build_two_sided_condition(subtract):
    return F.exists("v", lambda x: subtract(x, F.col("k")) == 1)


@pytest.fixture
def join_tables(spark):
    """`join_tables(condition, join_type)` joins a table of (id, v) with a table of (k, w)."""
    left = spark.createDataFrame([(1, [1, 2]), (2, [5]), (3, []), (4, None)], "id long, v array<long>")
    right = spark.createDataFrame([(1, [7]), (2, [3]), (4, []), (9, None)], "k long, w array<long>")
    return lambda condition, join_type: left.join(right, condition, join_type).drop("v", "w")


def collect_multiset(df):
    return Counter(df.collect())


@pytest.mark.parametrize("join_type", INNER_JOIN_TYPES + NON_INNER_JOIN_TYPES)
@pytest.mark.parametrize("side", ONE_SIDED_CONDITIONS)
def test_call_that_reads_one_side_is_lifted(join_tables, make_subtract_udf, side, join_type):
    build_condition = ONE_SIDED_CONDITIONS[side]
    actual = join_tables(build_condition(make_subtract_udf("pickled")), join_type)
    expected = join_tables(build_condition(sub), join_type)
    assert collect_multiset(actual) == collect_multiset(expected)


@pytest.mark.parametrize("join_type", INNER_JOIN_TYPES)
def test_call_that_reads_both_sides_of_an_inner_join_is_lifted(join_tables, make_subtract_udf, join_type):
    actual = join_tables(build_two_sided_condition(make_subtract_udf("pickled")), join_type)
    assert collect_multiset(actual) == Counter([(1, 1), (2, 4)])


@pytest.mark.no_reference
@pytest.mark.slow_path
@pytest.mark.parametrize("join_type", NON_INNER_JOIN_TYPES)
def test_call_that_reads_both_sides_of_another_join_uses_callback(join_tables, make_subtract_udf, join_type):
    actual = join_tables(build_two_sided_condition(make_subtract_udf("pickled")), join_type)
    expected = join_tables(build_two_sided_condition(sub), join_type)
    assert get_udf_paths(actual) == {"callback[subtract_scalars]"}
    assert collect_multiset(actual) == collect_multiset(expected)


def test_constant_call_as_a_join_key_matches_positive_and_negative_zero(spark, udf):
    identity = udf(lambda x: x, "double", reference=lambda x: x)
    zero = F.transform(F.array(F.lit(0.0)), lambda x: identity(x))[0]
    df = spark.createDataFrame([(-0.0,), (0.0,), (1.0,)], "x double")
    actual = F.broadcast(spark.range(1)).join(df, F.col("x") == zero, "right")
    assert collect_multiset(actual) == {(0, 0.0): 2, (None, 1.0): 1}
