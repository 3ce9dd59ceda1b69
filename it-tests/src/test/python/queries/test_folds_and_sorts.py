"""UDF calls in `aggregate`, `reduce` and `array_sort`, mostly those that need replay or callback."""

import pytest
from dataframes import evaluate_column, to_long_literal
from pyspark.errors import PythonException
from pyspark.sql import functions as F

pytestmark = pytest.mark.slow_path

NUMBER_ARRAYS = [[1, 2, 3], [4], [], None]
WORD_ARRAYS = [["ccc", "b", "aaa", "dd", "a"], ["x"], [], None]


@pytest.fixture
def double_udf(udf):
    return udf(lambda x: None if x is None else 2 * x, "long", reference=lambda x: 2 * x)


@pytest.fixture
def int_identity_udf(udf):
    return udf(lambda x: x, "int", reference=lambda x: x)


@pytest.fixture
def append_digit(udf):
    return udf(lambda acc, x: 10 * acc + x, "long", reference=lambda acc, x: 10 * acc + x)


@pytest.fixture
def reverse_string(udf):
    return udf(lambda string: string[::-1], "string", reference=F.reverse)


@pytest.fixture
def reverse_array(udf):
    return udf(lambda values: values[::-1], "array<long>", reference=F.reverse)


@pytest.fixture
def increment_count(udf):
    def increment_natively(counts, key):
        return F.map_zip_with(
            counts, F.create_map(key, F.lit(1)), lambda k, a, b: F.nvl(a, F.lit(0)) + F.nvl(b, F.lit(0))
        )

    return udf(
        lambda counts, key: {**counts, key: counts.get(key, 0) + 1},
        "map<long, int>",
        reference=increment_natively,
    )


@pytest.fixture
def length_udf(udf):
    return udf(lambda string: len(string), "int", reference=F.length)


@pytest.fixture
def compare_lengths(udf):
    return udf(lambda a, b: len(a) - len(b), "int", reference=lambda a, b: F.length(a) - F.length(b))


@pytest.fixture
def is_shorter(udf):
    return udf(lambda a, b: len(a) < len(b), "boolean", reference=lambda a, b: F.length(a) < F.length(b))


def evaluate_on_arrays(spark, element_type, arrays, column):
    """Returns the value of `column` for each of `arrays`, which it reads as `v`. The column `n` is 5."""
    df = spark.createDataFrame([(5, array) for array in arrays], f"n long, v array<{element_type}>")
    return evaluate_column(df, column)


# Case: (function from UDF fixtures to the column, expected value for each of NUMBER_ARRAYS).
FOLD_CASES = {
    "accumulator_and_element_in_one_call": (
        lambda append_digit: F.aggregate("v", F.col("n"), lambda acc, x: append_digit(acc, x)),
        [5123, 54, 5, None],
    ),
    "calls_on_element_accumulator_and_finish": (
        lambda double_udf: F.reduce(
            "v",
            to_long_literal(0),
            lambda acc, x: double_udf(acc) + double_udf(x) - F.col("n"),
            lambda acc: double_udf(acc) + 1,
        ),
        [-25, 7, 1, None],
    ),
    "call_in_a_when_condition": (
        lambda double_udf: F.aggregate(
            "v",
            to_long_literal(1),
            lambda acc, x: F.when(double_udf(acc) > 5, acc - x).otherwise(acc * 3 + x),
        ),
        [9, 7, 1, None],
    ),
    "when_guards_against_a_null_accumulator": (
        lambda append_digit: F.aggregate(
            "v", to_long_literal(None), lambda acc, x: F.when(acc.isNull(), x).otherwise(append_digit(acc, x))
        ),
        [123, 4, None, None],
    ),
    "coalesce": (
        lambda double_udf: F.aggregate(
            "v", to_long_literal(None), lambda acc, x: F.coalesce(double_udf(acc), F.col("n")) + x
        ),
        [31, 9, None, None],
    ),
    "null_propagates_through_arithmetic": (
        lambda double_udf: F.aggregate(
            "v", to_long_literal(1), lambda acc, x: double_udf(acc) + F.when(x != 2, x)
        ),
        [None, 6, 1, None],
    ),
    "remainder_has_the_sign_of_the_dividend": (
        lambda double_udf: F.aggregate("v", to_long_literal(-4), lambda acc, x: (double_udf(acc) - x) % 7),
        [-1, -5, -4, None],
    ),
    "struct_accumulator": (
        lambda double_udf: F.aggregate(
            "v",
            F.struct(to_long_literal(0).alias("total"), F.lit(0).alias("count")),
            lambda acc, x: F.struct(
                (double_udf(acc["total"]) + x).alias("total"), (acc["count"] + 1).alias("count")
            ),
        ),
        [(11, 3), (4, 1), (0, 0), None],
    ),
    "array_accumulator": (
        lambda reverse_array: F.aggregate(
            "v", F.array().cast("array<long>"), lambda acc, x: F.concat(reverse_array(acc), F.array(x))
        ),
        [[2, 1, 3], [4], [], None],
    ),
    "string_accumulator": (
        lambda reverse_string: F.aggregate(
            "v", F.lit("'\\"), lambda acc, x: F.concat(reverse_string(acc), x.cast("string"))
        ),
        ["2\\'13", "\\'4", "'\\", None],
    ),
    "map_accumulator": (
        lambda increment_count: F.aggregate(
            "v", F.create_map().cast("map<long, int>"), lambda acc, x: increment_count(acc, x % 2)
        ),
        [{1: 2, 0: 1}, {0: 1}, {}, None],
    ),
    "reads_the_variable_of_an_enclosing_transform": (
        lambda append_digit: F.transform(
            "v", lambda y: F.aggregate("v", y, lambda acc, x: append_digit(acc, x * y))
        ),
        [[1123, 2246, 3369], [56], [], None],
    ),
}


@pytest.mark.parametrize("case", FOLD_CASES)
def test_fold_returns_the_native_result(spark, call_with_fixtures, case):
    build_column, expected = FOLD_CASES[case]
    assert evaluate_on_arrays(spark, "long", NUMBER_ARRAYS, call_with_fixtures(build_column)) == expected


def test_merge_function_may_contain_expressions_that_replay_does_not_support(spark, reverse_string):
    column = F.aggregate(
        "v",
        F.lit("Robert"),
        lambda acc, x: F.concat(F.soundex(reverse_string(acc)), F.conv(x.cast("string"), 10, 2)),
    )
    assert evaluate_on_arrays(spark, "long", [[1, 2, 3]], column) == ["01T616111"]


def test_merge_function_may_call_a_udf_in_a_lambda_over_the_accumulator(spark, compare_lengths):
    def append_if_length_is_new(acc, word):
        has_same_length = F.exists(acc, lambda previous: compare_lengths(previous, word) == 0)
        return F.when(has_same_length, acc).otherwise(F.array_append(acc, word))

    column = F.aggregate("v", F.array().cast("array<string>"), append_if_length_is_new)
    assert evaluate_on_arrays(spark, "string", WORD_ARRAYS, column) == [["ccc", "b", "dd"], ["x"], [], None]


def evaluate_overflowing_fold(spark, identity):
    column = F.aggregate("v", F.lit(0), lambda acc, x: identity(acc) + x)
    return evaluate_on_arrays(spark, "int", [[2**31 - 1, 2]], column)


def test_overflow_raises_the_spark_error_in_ansi_mode(spark, int_identity_udf):
    with pytest.raises(Exception, match="ARITHMETIC_OVERFLOW") as error:
        evaluate_overflowing_fold(spark, int_identity_udf)
    assert not isinstance(error.value, PythonException)


def test_overflow_wraps_around_without_ansi_mode(spark, int_identity_udf, set_conf):
    set_conf("spark.sql.ansi.enabled", "false")
    assert evaluate_overflowing_fold(spark, int_identity_udf) == [-(2**31) + 1]


SHORTEST_FIRST = ["b", "a", "dd", "ccc", "aaa"]

# Case: (function from UDF fixtures to the comparator, expected order of WORD_ARRAYS[0]).
COMPARATOR_CASES = {
    "key_udf": (lambda length_udf: lambda a, b: length_udf(a) - length_udf(b), SHORTEST_FIRST),
    "pairwise_udf": (lambda compare_lengths: lambda a, b: compare_lengths(a, b), SHORTEST_FIRST),
    "negated_pairwise_udf": (
        lambda compare_lengths: lambda a, b: -compare_lengths(a, b),
        ["ccc", "aaa", "dd", "b", "a"],
    ),
    "pairwise_udf_with_a_native_tie_breaker": (
        lambda is_shorter: (
            lambda a, b: (
                F.when(is_shorter(a, b), -1)
                .when(is_shorter(b, a), 1)
                .when(a < b, -1)
                .when(a > b, 1)
                .otherwise(0)
            )
        ),
        ["a", "b", "dd", "aaa", "ccc"],
    ),
}


@pytest.mark.parametrize("case", COMPARATOR_CASES)
def test_sort_is_stable(spark, call_with_fixtures, case):
    build_comparator, expected = COMPARATOR_CASES[case]
    column = F.array_sort("v", call_with_fixtures(build_comparator))
    assert evaluate_on_arrays(spark, "string", WORD_ARRAYS, column) == [expected, ["x"], [], None]


@pytest.mark.parametrize("form", ["key_udf", "pairwise_udf"])
def test_comparator_may_guard_its_udf_against_nulls(spark, length_udf, compare_lengths, form):
    def compare_nulls_last(a, b):
        order = length_udf(a) - length_udf(b) if form == "key_udf" else compare_lengths(a, b)
        return F.when(a.isNull() & b.isNull(), 0).when(a.isNull(), 1).when(b.isNull(), -1).otherwise(order)

    arrays = [["bb", None, "a", None], [None, "a"]]
    actual = evaluate_on_arrays(spark, "string", arrays, F.array_sort("v", compare_nulls_last))
    assert actual == [["a", "bb", None, None], ["a", None]]


def test_null_comparator_result_raises_the_spark_error(spark, udf):
    null_udf = udf(lambda a, b: None, "int", reference=lambda a, b: F.when(a == b, 0))
    with pytest.raises(Exception, match="COMPARATOR_RETURNS_NULL") as error:
        evaluate_on_arrays(spark, "string", WORD_ARRAYS, F.array_sort("v", lambda a, b: null_udf(a, b)))
    assert not isinstance(error.value, PythonException)


@pytest.mark.no_reference
@pytest.mark.parametrize(
    "comparator",
    [
        "aggregate(c, 0, (acc, x) -> acc + subtract(x * l, x * r))",
        "aggregate(c, 0, (acc, x) -> subtract(acc + l, r))",
        "if(exists(c, x -> subtract(l, r) < 0), -1, 1)",
    ],
)
def test_lambda_inside_a_comparator_may_read_both_elements(spark, udf, comparator):
    df = spark.range(3).selectExpr("array(3, 1, int(id) + 4, 2) AS a", "array(1, 2) AS c")
    spark.udf.register("subtract", udf(lambda a, b: a - b, "int"))
    actual = evaluate_column(df, F.expr(f"array_sort(a, (l, r) -> {comparator})"))
    assert actual == [[1, 2, 3, 4 + row_id] for row_id in range(3)]


def test_accumulator_may_hold_nulls_although_its_initial_value_is_not_nullable(spark, udf):
    null_if_two = udf(lambda x: None if x == 2 else x, "long", reference=lambda x: F.when(x != 2, x))
    mean = F.aggregate(
        "v",
        F.expr("array(0L, 0L)"),
        lambda acc, x: F.array(acc[0] + null_if_two(x), acc[1] + 1),
        lambda acc: acc[0] / acc[1],
    )
    df = spark.createDataFrame([([1, 2, 3],), ([1, 3],)], "v array<long>")
    assert evaluate_column(df, mean) == [None, 2.0]
