"""A seeded `rand` returns the same numbers in a query with a UDF call as in the equivalent native query.

Each evaluation of `rand` advances its generator, so any extra, missing or reordered one changes the result.
"""

import pytest
from dataframes import to_long_literal
from pyspark.sql import functions as F


def build_random_long(bound):
    """Returns a seeded random integer column in [0, bound)."""
    return (F.rand(1) * bound).cast("long")


def create_arrays(spark):
    """Returns one partition of 50 rows, in which `v` holds the ten integers from `id`."""
    return spark.range(0, 50, 1, 1).select("id", F.sequence("id", F.col("id") + 9).alias("v"))


def assert_matches_native_query(df, build_column, identity_udf):
    """Asserts that `build_column(identity)` is the same with `identity_udf` as with a native identity."""
    assert df.select(build_column(identity_udf)).collect() == df.select(build_column(lambda x: x)).collect()


@pytest.mark.slow_path
def test_fold_evaluates_rand_in_native_order(spark, udf):
    def build_column(identity):
        return F.aggregate("v", F.lit(0.0), lambda acc, _: identity(acc) + F.rand(1))

    identity_udf = udf(lambda x: x, "double", reference=lambda x: x)
    assert_matches_native_query(create_arrays(spark), build_column, identity_udf)


@pytest.mark.parametrize("quantifier", [F.exists, F.forall])
@pytest.mark.parametrize("nondeterministic", [False, True])
def test_exists_and_forall_evaluate_no_rand_after_they_short_circuit(
    spark, udf, quantifier, nondeterministic
):
    def build_column(identity):
        offset = 0.9 if quantifier is F.forall else 0.0
        return quantifier("v", lambda x: F.rand(1) < (identity(x) % 10) / 40 + offset)

    identity_udf = udf(lambda x: x, "long", reference=lambda x: x, nondeterministic=nondeterministic)
    assert_matches_native_query(create_arrays(spark), build_column, identity_udf)


@pytest.mark.parametrize(
    "build_column",
    [
        pytest.param(
            lambda identity: F.aggregate(
                "v", identity(F.col("id")), lambda acc, x: acc + x, lambda acc: acc + F.rand(1)
            ),
            id="after_a_call",
        ),
        pytest.param(
            lambda identity: F.transform(
                "v", lambda x: ((x % 2 == 0) & (identity(x) % 4 == 0)) | (F.rand(1) < 0.5)
            ),
            id="after_a_guarded_call",
        ),
        pytest.param(
            lambda identity: F.forall(
                "v", lambda x: (x < F.col("id") + 9) | (identity(build_random_long(2)) > 0)
            ),
            id="in_an_argument",
            marks=pytest.mark.slow_path,
        ),
        pytest.param(
            lambda identity: F.exists("v", lambda x: (F.rand(1) < 0.1) & (identity(x) > 0)),
            id="in_a_guard",
            marks=pytest.mark.slow_path,
        ),
        pytest.param(
            lambda identity: F.exists(
                "v", lambda x: F.zip_with("v", "v", lambda a, _: identity(a) / 400 > F.rand(1))[0]
            ),
            id="in_zip_with",
            marks=pytest.mark.slow_path,
        ),
        pytest.param(
            lambda identity: F.transform(
                F.transform("v", lambda x: F.array(identity(x), x)), lambda y: F.sort_array(F.shuffle(y))
            ),
            id="shuffle_of_a_lambda_variable",
        ),
    ],
)
def test_nondeterministic_expression_is_evaluated_in_native_order(spark, identity_udf, build_column):
    assert_matches_native_query(create_arrays(spark), build_column, identity_udf)


def to_fold_builder(merge):
    """Returns a `build_column` function for a fold from 0 with `merge(identity, acc, x)`."""
    return lambda identity: F.aggregate("v", to_long_literal(0), lambda acc, x: merge(identity, acc, x))


def build_column_with_caught_error(identity):
    """`try_to_binary` catches the error at x = 25, which skips the remaining elements of that array."""
    array = F.transform(
        "v", lambda x: F.when(x == 25, F.raise_error("caught")).otherwise(identity(x) + build_random_long(99))
    )
    return F.try_to_binary(array.cast("string"), F.lit("utf-8"))


@pytest.mark.parametrize(
    "build_column",
    [
        pytest.param(
            to_fold_builder(lambda identity, acc, x: acc + identity(x) * build_random_long(99)),
            id="sibling_of_a_call",
        ),
        pytest.param(
            to_fold_builder(lambda identity, acc, x: identity(x + build_random_long(99)) + acc),
            id="in_an_argument_that_is_always_evaluated",
        ),
        pytest.param(
            to_fold_builder(
                lambda identity, acc, x: F.when(build_random_long(2) == 0, acc + identity(x)).otherwise(acc)
            ),
            id="in_a_guard_that_is_always_evaluated",
        ),
        pytest.param(
            to_fold_builder(lambda identity, acc, x: acc + identity(x + build_random_long(99))),
            id="in_an_argument",
            marks=pytest.mark.slow_path,
        ),
        pytest.param(
            to_fold_builder(
                lambda identity, acc, x: acc + F.when(build_random_long(2) == 0, identity(x)).otherwise(0)
            ),
            id="in_a_guard",
            marks=pytest.mark.slow_path,
        ),
        pytest.param(build_column_with_caught_error, id="after_a_caught_error", marks=pytest.mark.slow_path),
    ],
)
def test_skipped_elements_do_not_advance_the_generator(spark, identity_udf, build_column):
    """The null element makes the accumulator null, after which `acc + ...` skips its right operand."""
    array = F.transform(F.sequence("id", F.col("id") + 9), lambda x: F.when(x != 12, x))
    assert_matches_native_query(spark.range(0, 50, 1, 1).select(array.alias("v")), build_column, identity_udf)


@pytest.mark.parametrize("whole_stage", ["true", "false"])
def test_rand_in_a_filter_is_evaluated_for_the_same_rows_as_natively(
    spark, identity_udf, set_conf, whole_stage
):
    def run_query(identity):
        df = spark.range(0, 200, 1, 1).selectExpr("id", "nullif(id % 7, 3) n", "array(nullif(id % 5, 0)) v")
        has_match = F.exists("v", lambda x: identity(x) > 1)
        condition = (F.rand(1) < 0.8) & (F.col("n") > 0) & has_match & (F.rand(2) < 0.8)
        return df.localCheckpoint().where(condition).collect()

    set_conf("spark.sql.codegen.wholeStage", whole_stage)
    assert run_query(identity_udf) == run_query(lambda x: x)


@pytest.mark.no_reference
def test_rand_is_evaluated_once_for_a_deferred_row(spark, udf):
    """The 1 MB results exceed the batch's memory limit, so later rows are deferred to another batch."""

    def run_query(create_string):
        column = F.transform(F.array("id"), lambda x: F.rand(1) + F.length(create_string(x)))
        return spark.range(0, 5300, 1, 1).select(column).collect()

    actual = run_query(udf(lambda n: "x" * (1 if n < 5000 else 1_000_000), "string"))
    expected = run_query(lambda n: F.when(n < 5000, "x").otherwise("x" * 1_000_000))
    assert actual == expected
