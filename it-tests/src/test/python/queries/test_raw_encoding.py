"""Values that are sent to the worker as raw column buffers convert as they do outside a lambda.

The reference is the same UDF called outside a lambda, where stock Spark converts arguments and results.
"""

import datetime
from decimal import Decimal

import numpy as np
import pytest
from dataframes import call_in_lambda, collect_or_report_failure
from pyspark.sql import Row
from pyspark.sql import functions as F

pytestmark = [
    pytest.mark.no_reference,
    pytest.mark.parametrize("use_arrow", [False, True], ids=["pickled", "arrow"]),
]

# The first two are both 01:30 in Los Angeles, before and after the end of daylight saving time.
UTC_TIMESTAMPS = [
    "2024-11-03 08:30:00.000001",
    "2024-11-03 09:30:00",
    "1969-12-31 23:59:59.999999",
    "2105-01-01 00:00:00.5",
]
LARGE_MAP_SQL = "map_from_entries(transform(sequence(1, 30), n -> struct(concat('k', 31 - n), n)))"
ARGUMENT_SQL_BY_TYPE = {
    "long": ["-9223372036854775808L", "9223372036854775807L", "2147483648L", "-1L"],
    "float": ["0.1F", "float('nan')", "-0.0F"],
    "binary": ["X''", "X'00FF'"],
    "date": ["DATE'0001-01-01'", "DATE'9999-12-31'", "DATE'1969-12-31'"],
    "timestamp": [f"TIMESTAMP'{timestamp}'" for timestamp in UTC_TIMESTAMPS],
    "timestamp_ntz": [f"TIMESTAMP_NTZ'{timestamp}'" for timestamp in UTC_TIMESTAMPS],
    "decimal(38,10)": ["0", "0.0000001", "-1234567890123456789012345678.0123456789"],
    "map<string,int>": ["map()", "map('b', NULL, 'a', 1)", LARGE_MAP_SQL],
    "map<long,array<date>>": ["map(7, array(DATE'2024-02-29', NULL), -40, NULL)"],
    "array<struct<d: decimal(5,2), b: binary>>": [
        "array()",
        "array(struct(1.5, X'01'), NULL, struct(NULL, NULL))",
    ],
}

# Results at or beyond the boundary of the UDF's return type, which Spark may coerce or reject.
EDGE_CASE_RESULTS_BY_TYPE = {
    "long": [2**63, -(2**63) - 1, True, 2**200],
    "string": ["\ud7ff", "a\ud800"],
    "binary": [bytearray(b"a"), np.float64(1), "a"],
    "date": [datetime.datetime(2024, 1, 2, 3)],
    "timestamp": [datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))],
    "decimal(4,2)": [Decimal("1.005"), Decimal("100"), Decimal("1E+1"), Decimal("NaN"), Decimal("-0"), 1],
    "map<string,int>": [{None: 1}, {1: 1}, [("a", 1)]],
    "struct<a: date, b: int>": [Row(a=datetime.date(2024, 1, 2), b=1), {"b": 2}, (None,)],
}


def collect_as_hex(df, column):
    """Casts `column` to a string in the JVM, which preserves map order and avoids the client's time zone."""
    return collect_or_report_failure(df.select(F.hex(column.cast("string"))))


@pytest.mark.parametrize("worker_time_zone", ["UTC", "America/Los_Angeles"])
def test_values_round_trip_as_outside_a_lambda(
    spark, spark_context, udf, monkeypatch, use_arrow, worker_time_zone
):
    monkeypatch.setitem(spark_context.environment, "TZ", worker_time_zone)
    columns = [
        f"get(array({', '.join(f'CAST({value} AS {data_type})' for value in values)}), int(id))"
        for data_type, values in ARGUMENT_SQL_BY_TYPE.items()
    ]
    df = spark.range(0, 5, 1, 1).selectExpr(*columns).toDF(*(f"c{n}" for n in range(len(columns))))
    lambda_calls, top_level_calls = [], []
    for field in df.schema:
        for python_udf in (
            udf(lambda value: value, field.dataType, useArrow=use_arrow),
            udf(repr, "string", useArrow=use_arrow),
        ):
            lambda_calls.append(call_in_lambda(python_udf, field.name).cast("string"))
            top_level_calls.append(python_udf(field.name).cast("string"))
    actual = [tuple(row) for row in df.select(*lambda_calls).collect()]
    expected = [tuple(row) for row in df.select(*top_level_calls).collect()]
    assert actual == expected


@pytest.mark.parametrize("return_type", EDGE_CASE_RESULTS_BY_TYPE)
def test_edge_case_result_is_coerced_as_outside_a_lambda(spark, udf, use_arrow, return_type):
    df = spark.range(0, 1, 1, 1)
    for value in EDGE_CASE_RESULTS_BY_TYPE[return_type]:
        constant_udf = udf(lambda _, value=value: value, return_type, useArrow=use_arrow)
        actual = collect_as_hex(df, call_in_lambda(constant_udf, "id"))
        assert actual == collect_as_hex(df, constant_udf("id")), value


@pytest.mark.parametrize(
    "return_type, value",
    [
        ("long", 2**53 - 1),
        ("long", 2**53 + 1),
        ("int", 2**31),
        ("double", 0.5),
        ("boolean", True),
        ("string", "a"),
    ],
)
def test_result_in_a_batch_with_none_is_coerced_as_outside_a_lambda(
    spark, udf, use_arrow, return_type, value
):
    df = spark.range(0, 2, 1, 1)
    nullable_udf = udf(lambda n: value if n else None, return_type, useArrow=use_arrow)
    assert collect_as_hex(df, call_in_lambda(nullable_udf, "id")) == collect_as_hex(df, nullable_udf("id"))
