"""For every data type, the arguments and results of a UDF convert inside a lambda as they do outside one.

The oracle is the same UDF over `posexplode` in the same session. Values are compared by type and
repr, which distinguishes 1 from 1.0, 0.0 from -0.0, bytes from bytearray, and Row from dict.
"""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from dataframes import QUERY_FAILED
from pyspark.errors import AnalysisException
from pyspark.sql import Row
from pyspark.sql import functions as F

pytestmark = [
    pytest.mark.no_reference,
    pytest.mark.parametrize("use_arrow", [False, True], ids=["pickled", "arrow"]),
]

NAN, INF = float("nan"), float("inf")

# Each string is the SQL for the elements of one array. The tests append a null element.
ARGUMENT_CASES = {
    "booleans_and_integers": [
        "true, false",
        "-128Y, 127Y",
        "-32768S",
        "2147483647",
        "9007199254740993L, -9223372036854775808L",
    ],
    "floats": [
        "float('0.1'), float('NaN'), float('-0.0')",
        "1D, double('NaN'), double('0.0'), double('-0.0'), double('-Infinity')",
    ],
    "decimals": ["1.50BD, -0.01BD", "12345678901234567890.123456789012345678BD"],
    "strings_and_binary": ["'', 'é😀', 'a\\u0000b'", "CAST('ab' AS varchar(5))", "X'', X'00FF'"],
    "dates_and_times": [
        "DATE'1969-12-31', DATE'2024-02-29'",
        "TIMESTAMP'1969-12-31 23:59:59.999999', TIMESTAMP'2024-07-01 12:00:00'",
        "TIMESTAMP_NTZ'2024-03-10 02:30:00.000001'",
        "INTERVAL '-1 02:03:04.000005' DAY TO SECOND",
    ],
    "nested_types": [
        "array(1L, NULL), array()",
        "map('a', 1L), map('b', NULL), map()",
        "named_struct('n', 1L, 'b', X'01'), named_struct('n', NULL, 'b', NULL)",
        "array(named_struct('t', TIMESTAMP'2024-07-01 12:00:00', 'm', map(1, array(0.5D))))",
    ],
    "void": ["NULL"],
    "variant": ["""parse_json('{"a": [1, null]}'), parse_json('2.5')"""],
}

# Each entry is (return type, values that the UDF returns). The tests append None.
RESULT_CASES = {
    "booleans_and_integers": [
        ("boolean", [True, False]),
        ("tinyint", [-128, 127]),
        ("smallint", [-32768]),
        ("int", [2**31 - 1]),
        ("long", [2**53 + 1, -(2**63)]),
    ],
    "floats": [("float", [0.1, NAN, -0.0]), ("double", [0.1, NAN, 0.0, -0.0, -INF])],
    "decimals": [
        ("decimal(5,2)", [Decimal("1.5"), Decimal("-0.01")]),
        ("decimal(38,18)", [Decimal("12345678901234567890.123456789012345678")]),
    ],
    "strings_and_binary": [("string", ["", "é😀", "a\0b"]), ("binary", [b"", b"\0\xff", bytearray(b"a")])],
    "dates_and_times": [
        ("date", [date(1969, 12, 31), date(2024, 2, 29)]),
        ("timestamp", [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 7, 1, 12)]),
        ("timestamp", [datetime(2024, 7, 1, 12, tzinfo=timezone(timedelta(hours=9)))]),
        ("timestamp_ntz", [datetime(2024, 3, 10, 2, 30, 0, 1)]),
        ("interval day to second", [timedelta(days=-1, microseconds=5)]),
    ],
    "nested_types": [
        ("array<long>", [[1, None], []]),
        ("map<string, long>", [{"a": 1}, {"b": None}, {}]),
        ("struct<n: long, s: string>", [Row(n=1, s="a"), (2, None), {"s": "c", "n": 3}]),
        ("array<struct<d: date, m: map<int, array<double>>>>", [[(date(2024, 1, 1), {1: [0.5]})]]),
    ],
}

# Results that do not match the return type. Spark coerces each, replaces it with null, or fails the query.
MISMATCHED_RESULT_CASES = {
    "numbers": [("double", [1]), ("long", [1.5]), ("long", [True]), ("long", ["12"]), ("boolean", [1])],
    "out_of_range": [
        ("tinyint", [300]),
        ("long", [2**63]),
        ("decimal(3,1)", [Decimal("1.26")]),
        ("decimal(3,1)", [2]),
    ],
    "strings": [("string", [12]), ("string", [True]), ("string", [[1, 2]]), ("binary", ["ab"])],
    "other_types": [
        ("date", [datetime(2024, 1, 2, 3)]),
        ("array<double>", [(1, 2.5)]),
        ("struct<a: int, b: int>", [(1,)]),
        ("double", [0.5, 1, 2.5]),
    ],
}


@pytest.fixture(autouse=True)
def use_non_utc_time_zone(set_conf):
    set_conf("spark.sql.session.timeZone", "America/Los_Angeles")


def describe_value(value):
    """Returns the class name and repr of `value`, recursing into collections."""
    class_name = type(value).__name__
    if isinstance(value, dict):
        return f"{class_name}{sorted((describe_value(k), describe_value(v)) for k, v in value.items())}"
    if isinstance(value, (list, tuple)):
        return f"{class_name}{getattr(value, '__fields__', '')}[{', '.join(map(describe_value, value))}]"
    return f"{class_name} {value!r}"


def evaluate_outside_lambda(df, python_udf):
    """Applies `python_udf` to the exploded array `v`. Returns the result type and the described values."""
    results = df.select(F.posexplode("v")).select("pos", python_udf(F.col("col")))
    rows = sorted(results.collect(), key=lambda row: row[0])
    return results.schema[1].dataType, [describe_value(row[1]) for row in rows]


def evaluate_inside_lambda(df, python_udf):
    """Like `evaluate_outside_lambda`, but applies `python_udf` with `transform`."""
    results = df.select(F.transform("v", lambda x: python_udf(x)))
    values = results.collect()[0][0]
    return results.schema[0].dataType.elementType, [describe_value(value) for value in values]


def create_lookup_query(spark, udf, return_type, values, use_arrow):
    """Returns a DataFrame with one array of indexes, and a UDF that maps them to `values` and then None."""
    values = [*values, None]
    df = spark.sql(f"SELECT sequence(0, {len(values) - 1}) AS v")
    return df, udf(lambda index: values[index], return_type, useArrow=use_arrow)


@pytest.mark.parametrize(
    "group",
    [
        pytest.param(name, marks=pytest.mark.since(4, 0)) if name == "variant" else name
        for name in ARGUMENT_CASES
    ],
)
def test_argument_is_converted_as_outside_a_lambda(spark, udf, group, use_arrow):
    describe_udf = udf(lambda value: describe_value(value), "string", useArrow=use_arrow)
    for elements in ARGUMENT_CASES[group]:
        df = spark.sql(f"SELECT array({elements}, NULL) AS v")
        assert evaluate_inside_lambda(df, describe_udf) == evaluate_outside_lambda(df, describe_udf), elements


def test_mutating_row_field_names_does_not_affect_the_next_query(spark, udf, use_arrow):
    def rename_field(row):
        row.__fields__[0] = "other"

    df = spark.range(0, 16, 1, 16).selectExpr("array(named_struct('n', id)) AS v")
    evaluate_inside_lambda(df, udf(rename_field, "string", useArrow=use_arrow))
    join_field_names = udf(lambda row: ",".join(row.__fields__), "string", useArrow=use_arrow)
    assert df.select(F.transform("v", lambda x: join_field_names(x))).collect() == [(["n"],)] * 16


@pytest.mark.parametrize("group", RESULT_CASES)
def test_result_is_converted_as_outside_a_lambda(spark, udf, group, use_arrow):
    for return_type, values in RESULT_CASES[group]:
        df, lookup_udf = create_lookup_query(spark, udf, return_type, values, use_arrow)
        assert evaluate_inside_lambda(df, lookup_udf) == evaluate_outside_lambda(df, lookup_udf), return_type


@pytest.mark.since(4, 0)
def test_variant_round_trips_as_outside_a_lambda(spark, udf, use_arrow):
    df = spark.sql(f"SELECT array({ARGUMENT_CASES['variant'][0]}, NULL) AS v")
    identity = udf(lambda value: value, "variant", useArrow=use_arrow)
    assert evaluate_inside_lambda(df, identity) == evaluate_outside_lambda(df, identity)


@pytest.mark.parametrize("group", MISMATCHED_RESULT_CASES)
def test_mismatched_result_is_coerced_or_rejected_as_outside_a_lambda(spark, udf, group, use_arrow):
    def evaluate_or_report_failure(evaluate, df, python_udf):
        try:
            return evaluate(df, python_udf)
        except AnalysisException:
            raise
        except Exception:
            return QUERY_FAILED

    for return_type, values in MISMATCHED_RESULT_CASES[group]:
        df, lookup_udf = create_lookup_query(spark, udf, return_type, values, use_arrow)
        actual = evaluate_or_report_failure(evaluate_inside_lambda, df, lookup_udf)
        expected = evaluate_or_report_failure(evaluate_outside_lambda, df, lookup_udf)
        assert actual == expected, (return_type, values)
