"""A UDF's result is converted the same way whether Spark or another call reads it, on every path."""

import collections
import datetime
from decimal import Decimal

import numpy as np
import pytest
from dataframes import QUERY_FAILED, call_in_lambda, collect_or_report_failure
from pyspark.sql import Row
from pyspark.sql import functions as F

from plans import get_udf_paths

pytestmark = [pytest.mark.no_reference, pytest.mark.slow_path]
parametrize_use_arrow = pytest.mark.parametrize("use_arrow", [False, True], ids=["pickled", "arrow"])

LARGE_DICT = {f"key{n}": n for n in range(14)}

# The first value of each list matches the return type. Spark coerces the others for a pickled UDF.
RESULTS_BY_TYPE = {
    "long": [1, 1.5, True, "12", 2**63, -(2**63), [1]],
    "tinyint": [1, 300, -129],
    "float": [0.1, 1, 1e300],
    "string": ["é", 12, True, 1.5, 1e-5, 1.25e21, float("nan"), [1, None, "a"], {"b": 1, "a": 2}, LARGE_DICT],
    "array<int>": [[1, None], (2, 3), [1.5], b"\x01\xff", "ab"],
    "struct<a: int, b: string>": [(1, "x"), {"b": 2}, [3, 4.5], Row(b=5, a="y")],
}


def get_path_names(df):
    """Returns the evaluation paths that `df` uses, without the UDF names, such as {"lift"}."""
    return {label.split("[")[0] for label in get_udf_paths(df)}


def assert_lifted_call_matches_top_level_call(df, python_udf):
    actual = df.select(call_in_lambda(python_udf, "n"))
    assert get_path_names(actual) == {"lift"}
    assert collect_or_report_failure(actual) == collect_or_report_failure(df.select(python_udf("n")))


def create_indexes(spark, row_count):
    """Returns one partition whose int column `n` counts from 0."""
    return spark.range(0, row_count, 1, 1).select(F.col("id").cast("int").alias("n"))


@parametrize_use_arrow
@pytest.mark.parametrize("return_type", RESULTS_BY_TYPE)
def test_chained_call_receives_the_result_after_coercion(spark, udf, return_type, use_arrow):
    values = RESULTS_BY_TYPE[return_type][:1] if use_arrow else RESULTS_BY_TYPE[return_type]
    lookup_udf = udf(lambda n: values[n], return_type, useArrow=use_arrow)
    repr_udf = udf(lambda value, _: repr(value), "string", useArrow=use_arrow)
    df = create_indexes(spark, len(values))
    expected = collect_or_report_failure(df.select(repr_udf(lookup_udf("n"), "n")))
    lift_query = df.select(F.transform(F.array("n"), lambda n: repr_udf(lookup_udf(n), n))[0])
    callback_query = df.select(
        F.aggregate(F.array("n"), F.lit(""), lambda acc, n: repr_udf(lookup_udf(n + F.length(acc)), n))
    )
    replay_query = df.select(
        F.aggregate(
            F.array("n"),
            F.struct(F.col("n"), F.lit("").alias("string")),
            lambda acc, n: F.struct(acc.n.alias("n"), repr_udf(lookup_udf(acc.n), n).alias("string")),
        ).string
    )
    queries = [lift_query, callback_query, replay_query]
    # Conversion through pandas depends on the other values in the batch, so it cannot be replayed.
    converts_through_pandas = use_arrow and spark.version < "4.1"
    expected_paths = [{"lift"}, {"callback"}, {"callback" if converts_through_pandas else "replay"}]
    assert expected != QUERY_FAILED
    assert [get_path_names(query) for query in queries] == expected_paths
    assert [collect_or_report_failure(query) for query in queries] == [expected] * 3


class CustomObject:
    def __init__(self):
        self.size = 1


@pytest.mark.parametrize(
    "return_type, value",
    [
        ("string", datetime.date(2024, 1, 2)),
        ("string", 2e23),
        ("string", Decimal("1.50")),
        ("string", {1, 2}),
        ("string", "a\ud800"),
        ("string", np.float64(1)),
        ("long", np.int64(1)),
        ("long", CustomObject()),
        ("long", datetime.date(2024, 1, 2)),
        ("array<long>", collections.deque([1])),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else type(value).__name__,
)
def test_pickled_result_of_a_mismatched_class_is_handled_as_outside_a_lambda(spark, udf, return_type, value):
    nullable_udf = udf(lambda n: value if n else None, return_type, useArrow=False)
    assert_lifted_call_matches_top_level_call(create_indexes(spark, 2), nullable_udf)


@pytest.mark.parametrize("value", [datetime.date(2024, 1, 2), 2e23], ids=["date", "double"])
def test_chained_call_receives_the_jvm_string_form_of_a_non_string_result(spark, udf, value):
    constant_udf = udf(lambda _: value, "string", useArrow=False)
    identity = udf(lambda string: string, "string", useArrow=False)
    df = create_indexes(spark, 1)
    lift_column = F.transform(F.array("n"), lambda n: identity(constant_udf(n)))[0]
    replay_column = F.aggregate(F.array("n"), F.lit(""), lambda acc, _: identity(constant_udf(acc)))
    assert get_path_names(df.select(lift_column)) == {"lift"}
    assert get_path_names(df.select(replay_column)) == {"replay"}
    [expected] = df.select(constant_udf("n")).first()
    assert tuple(df.select(lift_column, replay_column).first()) == (expected, expected)


def test_replay_preserves_invalid_utf8_in_an_accumulator(spark, udf):
    increment = udf(lambda n: n + 1, "int", useArrow=False)
    initial_value = F.struct(F.expr("CAST(X'FF41' AS string)").alias("s"), F.col("n"))
    fold = F.aggregate(
        F.array("n", "n"),
        initial_value,
        lambda acc, _: F.struct(acc.s.alias("s"), increment(acc.n).alias("n")),
    )
    df = create_indexes(spark, 1).select(fold.alias("r"))
    assert get_udf_paths(df) == {"replay[<lambda>]"}
    assert df.select(F.hex("r.s"), "r.n").collect() == [("FF41", 2)]


SQL_VALUES = [
    "map('z', 1L, 'a', NULL, 'm', 3L)",
    "named_struct('m', map(3, array(1.5D), 1, NULL), 'd', DATE'2024-02-29')",
    "TIMESTAMP'2024-11-03 01:30:00.000001'",
    "TIMESTAMP_NTZ'2024-03-10 02:30:00'",
    "INTERVAL '-1 02:03:04.000005' DAY TO SECOND",
    "-12345678901234567890.123456789012345678BD",
    "X'007F'",
]


@parametrize_use_arrow
@pytest.mark.parametrize("path", ["lift", "callback"])
def test_non_primitive_values_round_trip_as_outside_a_lambda(spark, udf, set_conf, path, use_arrow):
    set_conf("spark.sql.session.timeZone", "America/Los_Angeles")
    set_conf("spark.elementwise.internal.forceCallback", str(path == "callback"))
    df = spark.sql(f"SELECT {', '.join(f'{value} AS c{n}' for n, value in enumerate(SQL_VALUES))}")
    lambda_calls, top_level_calls = [], []
    for field in df.schema:
        for python_udf in (
            udf(lambda value: value, field.dataType, useArrow=use_arrow),
            udf(repr, "string", useArrow=use_arrow),
        ):
            lambda_calls.append(call_in_lambda(python_udf, field.name).cast("string"))
            top_level_calls.append(python_udf(field.name).cast("string"))
    actual = df.select(*lambda_calls)
    assert get_path_names(actual) == {path}
    assert tuple(actual.first()) == tuple(df.select(*top_level_calls).first())


@pytest.mark.parametrize(
    "return_type, wrap_dict",
    [
        ("struct<a: long>", lambda fields: fields),
        ("array<struct<a: long>>", lambda fields: [fields]),
        ("struct<s: struct<a: long>>", lambda fields: (fields,)),
    ],
    ids=["struct", "array", "nested"],
)
def test_pickled_udf_may_mutate_and_return_the_same_object(spark, udf, return_type, wrap_dict):
    shared_dict = {}
    result = wrap_dict(shared_dict)

    def update_result(n):
        shared_dict["a"] = n
        return result

    mutating_udf = udf(update_result, return_type, useArrow=False)
    assert_lifted_call_matches_top_level_call(create_indexes(spark, 200), mutating_udf)
