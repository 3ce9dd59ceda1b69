"""A UDF call raises only if native evaluation would have evaluated it.

A guard is a condition that decides whether an expression is evaluated, such as a `when` condition or the
left operand of `&`. `strict_udf` raises unless its argument is positive, so an ignored guard fails the query.
"""

import pytest
from dataframes import evaluate_column, to_long_literal
from pyspark.sql import functions as F

SCHEMA = "ok boolean, v array<long>"
MIXED_ELEMENTS = [(True, [2, 0, None, -1, 3])]
SECOND_ROW_INVALID = [(True, [1, 2]), (False, [0, -1])]
NOT_POSITIVE = "argument is not positive"


def multiply_by_ten(x):
    if x is None or x <= 0:
        raise ValueError("argument is not positive")
    return x * 10


def multiply_by_ten_natively(x):
    return F.when(x > 0, x * 10).otherwise(F.raise_error(NOT_POSITIVE))


@pytest.fixture
def strict_udf(udf):
    return udf(multiply_by_ten, "long", reference=multiply_by_ten_natively)


@pytest.fixture
def strict_pandas_udf(udf):
    return udf(
        lambda series: series.map(multiply_by_ten),
        "long",
        reference=multiply_by_ten_natively,
        factory="pandas_udf",
    )


@pytest.fixture
def is_positive(udf):
    return udf(lambda x: None if x is None else x > 0, "boolean", reference=lambda x: x > 0)


# Case: (input rows, function from UDF fixtures to the column, expected value for each row).
GUARD_CASES = {
    "when_branches_and_later_conditions": (
        MIXED_ELEMENTS,
        lambda strict_udf: F.transform(
            "v",
            lambda x: (
                F.when(x.isNull() | (x == 0), 0)
                .when(x < 0, strict_udf(-x))
                .when(strict_udf(x) > 20, 1)
                .otherwise(strict_udf(x))
            ),
        ),
        [[20, 0, 0, 10, 1]],
    ),
    "nullable_udf_as_the_condition": (
        MIXED_ELEMENTS,
        lambda is_positive, strict_udf: F.transform("v", lambda x: F.when(is_positive(x), strict_udf(x))),
        [[20, None, None, None, 30]],
    ),
    "if": (
        MIXED_ELEMENTS,
        lambda strict_udf: F.transform("v", lambda x: F.call_function("if", x > 0, strict_udf(x), x)),
        [[20, 0, None, -1, 30]],
    ),
    "right_operand_of_and_and_or": (
        MIXED_ELEMENTS,
        lambda strict_udf: F.array(
            F.filter("v", lambda x: x.isNotNull() & (x > 0) & (strict_udf(x) > 20)),
            F.filter("v", lambda x: x.isNull() | (x <= 0) | (strict_udf(x) > 20)),
        ),
        [[[3], [0, None, -1, 3]]],
    ),
    "null_left_operand_does_not_short_circuit": (
        [(None, [1, 3])],
        lambda strict_udf: F.transform(
            "v", lambda x: F.array(F.col("ok") & (strict_udf(x) > 20), F.col("ok") | (strict_udf(x) > 20))
        ),
        [[[False, None], [None, True]]],
    ),
    "later_arguments_of_coalesce_and_nvl": (
        [(True, [0, None, -1])],
        lambda strict_udf: F.transform(
            "v", lambda x, i: F.array(F.coalesce(x, strict_udf(i % 2)), F.nvl(x, strict_udf(i % 2 * 2)))
        ),
        [[[0, 0], [10, 20], [-1, -1]]],
    ),
    "arguments_that_would_raise_in_ansi_mode": (
        MIXED_ELEMENTS,
        lambda strict_udf: F.transform(
            "v",
            lambda x: F.when(
                x > 0, strict_udf(F.lit(7) % x) + strict_udf(F.element_at(F.lit([1, 2, 3]), x.cast("int")))
            ),
        ),
        [[30, None, None, None, 40]],
    ),
    "pandas_udf_in_a_branch": (
        MIXED_ELEMENTS,
        lambda strict_pandas_udf: F.transform("v", lambda x: F.when(x > 0, strict_pandas_udf(x))),
        [[20, None, None, None, 30]],
    ),
    "pandas_udf_in_a_branch_of_a_fold": (
        MIXED_ELEMENTS,
        lambda strict_pandas_udf: F.aggregate(
            "v", to_long_literal(0), lambda acc, x: F.when(x > 0, acc + strict_pandas_udf(x)).otherwise(acc)
        ),
        [50],
    ),
    "null_and_empty_arrays_with_constant_arguments": (
        [(True, []), (True, None)],
        lambda strict_udf: F.transform(
            "v", lambda x: strict_udf(F.lit(0)) + strict_udf(F.lit(1) % (F.col("ok").cast("int") - 1))
        ),
        [[], None],
    ),
    "zip_with_a_null_array": (
        [(False, [0])],
        lambda strict_udf: F.zip_with("v", F.when(F.col("ok"), F.col("v")), lambda x, y: strict_udf(x)),
        [None],
    ),
    "finish_function_of_a_null_array": (
        [(True, None), (True, [1, 2])],
        lambda strict_udf: F.aggregate(
            "v", to_long_literal(0), lambda acc, x: acc + x, lambda acc: strict_udf(acc)
        ),
        [None, 30],
    ),
    "sort_of_one_element": (
        [(True, [0]), (True, []), (True, [2, 1])],
        lambda strict_udf: F.array_sort("v", lambda a, b: (strict_udf(a) - strict_udf(b)).cast("int")),
        [[0], [], [1, 2]],
    ),
    "when_around_the_higher_order_function": (
        SECOND_ROW_INVALID,
        lambda strict_udf: F.when(F.col("ok"), F.transform("v", lambda x: strict_udf(x))),
        [[10, 20], None],
    ),
    "and_around_a_function_whose_array_would_raise": (
        SECOND_ROW_INVALID,
        lambda strict_udf: (
            F.col("ok") & F.forall(F.array(F.lit(7) % F.col("v")[0] + 1), lambda x: strict_udf(x) > 0)
        ),
        [True, False],
    ),
    "outer_lambda_guards_an_inner_lambda": (
        [(True, [2, 0])],
        lambda strict_udf: F.transform(
            "v", lambda x: F.when(x > 0, F.transform("v", lambda y: strict_udf(x + y)))
        ),
        [[[40, 20], None]],
    ),
    "exists_and_forall_short_circuit": (
        [(True, [1, 3, 0, None])],
        lambda strict_udf: F.array(
            F.exists("v", lambda x: strict_udf(x) > 20), F.forall("v", lambda x: strict_udf(x) < 20)
        ),
        [[True, False]],
    ),
}


@pytest.mark.parametrize("case", GUARD_CASES)
def test_guarded_call_does_not_raise(spark, call_with_fixtures, case):
    rows, build_column, expected = GUARD_CASES[case]
    assert evaluate_column(spark.createDataFrame(rows, SCHEMA), call_with_fixtures(build_column)) == expected


@pytest.mark.no_reference  # Spark would evaluate the repeated native expression before its guard.
def test_call_shared_by_two_conditions_stays_guarded(spark, strict_udf):
    first_result = F.transform("v", lambda x: strict_udf(x))[0]
    grade = F.when(~F.col("ok") | (first_result > 15), 1).when(first_result > 5, 2).otherwise(3)
    assert evaluate_column(spark.createDataFrame(SECOND_ROW_INVALID, SCHEMA), grade) == [2, 1]


def test_earlier_filter_guards_the_call(spark, strict_udf):
    df = spark.createDataFrame(SECOND_ROW_INVALID, SCHEMA).where("ok")
    assert df.where(F.exists("v", lambda x: strict_udf(x) > 10)).collect() == [(True, [1, 2])]


@pytest.mark.smoke
def test_exception_before_exists_short_circuits_fails_the_query(spark, strict_udf):
    df = spark.createDataFrame([(True, [1, 0, 3])], SCHEMA)
    with pytest.raises(Exception, match=NOT_POSITIVE):
        df.select(F.exists("v", lambda x: strict_udf(x) > 20)).collect()


@pytest.mark.no_reference
@pytest.mark.parametrize(
    "body_format",
    [
        "coalesce({})",
        "concat({})",
        "concat_ws(nullif(string(x), '3'), {})",
        "greatest({})",
        "hash({})",
        "string(x) IN ({})",
        "format_string('%s %s', {})",
    ],
)
def test_function_with_many_udf_operands_returns_the_native_result(spark, udf, body_format):
    spark.udf.register("format_bound", udf(lambda x, n: None if x > n else str(n), "string"))
    df = spark.range(1).selectExpr("sequence(id - 1, 14) AS v")

    def run_query(operand_format):
        operands = ", ".join(operand_format.format(n) for n in range(13))
        return df.selectExpr(f"transform(v, x -> {body_format.format(operands)})").first()

    assert run_query("format_bound(x, {0})") == run_query("if(x > {0}, NULL, '{0}')")


@pytest.mark.no_reference
@pytest.mark.parametrize("body_format", ["coalesce({}) = x", "x IN ({})"])
def test_function_with_many_udf_operands_short_circuits(spark, udf, body_format):
    """`match_once(x, n)` is null for n < x, matches for n = x, and raises for any later operand."""
    spark.udf.register("match_once", udf(lambda x, n: n if n == x else None if n < x else 1 // 0, "long"))
    operands = ", ".join(f"match_once(x, {n})" for n in range(13))
    df = spark.range(1).selectExpr("sequence(id, 12) AS v")
    assert df.selectExpr(f"transform(v, x -> {body_format.format(operands)})").first()[0] == [True] * 13
