"""Replay and callback support every scalar UDF eval type, and closures, broadcasts and accumulators."""

import pytest
from dataframes import to_long_literal
from eval_types import ALL_EVAL_TYPES
from pyspark.sql import functions as F

import sessions
from plans import get_udf_paths

pytestmark = [pytest.mark.no_reference, pytest.mark.slow_path]

# Identity expressions for the fold's accumulator. Replay does not support regexes, so one forces callback.
ACCUMULATOR_WRAPPER_BY_PATH = {
    "replay": lambda acc: acc,
    "callback": lambda acc: F.regexp_replace(acc.cast("string"), "x", "").cast("long"),
}
# The result of `run_fold` for a merge function that computes `acc - x`.
EXPECTED_DIFFERENCES = [97, 100, None, 96]


@pytest.fixture(params=ACCUMULATOR_WRAPPER_BY_PATH)
def run_fold(request, spark):
    """`run_fold(merge)` folds four arrays from 100, and asserts that the parameter's path is taken.

    A UDF that `is_vectorized` cannot be replayed, so it must always take the callback path.
    """

    def run_query(merge, session=spark, is_vectorized=False):
        wrap_accumulator = ACCUMULATOR_WRAPPER_BY_PATH[request.param]
        fold = F.aggregate("v", to_long_literal(100), lambda acc, x: merge(wrap_accumulator(acc), x))
        df = session.createDataFrame([([1, 2],), ([],), (None,), ([4],)], "v array<long>").select(fold)
        expected_path = "callback" if is_vectorized else request.param
        assert {label.split("[")[0] for label in get_udf_paths(df)} == {expected_path}
        return [row[0] for row in df.collect()]

    return run_query


@pytest.mark.parametrize("eval_type", ALL_EVAL_TYPES)
def test_every_eval_type_may_read_the_fold_accumulator(spark, run_fold, make_subtract_udf, eval_type):
    # Before Spark 4.1, an Arrow-optimized UDF converts whole batches through pandas.
    row_at_a_time_types = ("pickled", "arrow_optimized") if spark.version >= "4.1" else ("pickled",)
    actual = run_fold(make_subtract_udf(eval_type), is_vectorized=eval_type not in row_at_a_time_types)
    assert actual == EXPECTED_DIFFERENCES


@pytest.mark.since(4, 0)
@pytest.mark.parametrize("eval_type", ["pickled", "pandas"])
def test_arguments_may_be_passed_by_keyword(run_fold, make_subtract_udf, eval_type):
    subtract = make_subtract_udf(eval_type)
    actual = run_fold(lambda acc, x: subtract(b=x, a=acc), is_vectorized=eval_type == "pandas")
    assert actual == EXPECTED_DIFFERENCES


def test_udf_may_read_a_broadcast(run_fold, spark_context, udf):
    sign = spark_context.broadcast(-1)
    assert run_fold(udf(lambda acc, x: acc + sign.value * x, "long")) == EXPECTED_DIFFERENCES


def test_spark_accumulator_counts_one_call_per_element(run_fold, spark_context, udf):
    call_count = spark_context.accumulator(0)

    def count_and_subtract(acc, x):
        call_count.add(1)
        return acc - x

    assert run_fold(udf(count_and_subtract, "long", nondeterministic=True)) == EXPECTED_DIFFERENCES
    assert call_count.value == 3


def test_closure_may_be_several_megabytes(run_fold, udf):
    lookup_table = bytes(range(256)) * 12_000
    assert run_fold(udf(lambda acc, x: acc - lookup_table[256 * 11_000 + x], "long")) == EXPECTED_DIFFERENCES


def test_each_session_distributes_the_agent_jar_to_executors(run_fold, spark, make_subtract_udf):
    assert run_fold(make_subtract_udf("pickled")) == EXPECTED_DIFFERENCES
    second_session = sessions.create_second_session(spark)
    assert run_fold(make_subtract_udf("pickled"), second_session) == EXPECTED_DIFFERENCES
