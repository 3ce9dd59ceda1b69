"""Compiled UDFs convert dates, decimals, bytes, vectors and maps as Spark does, and handle dirty data.

The compiler's unit tests compare each library operation with CPython.
"""

import hashlib
import json
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql import Row
from pyspark.sql import functions as F

pytestmark = [
    pytest.mark.no_reference,
    pytest.mark.compile_enabled(True),
    pytest.mark.modes("classic", "cluster"),
]

ROW_COUNT = 300
TIMESTAMP = "timestamp_micros(1615000000000000 + id * 7777777777)"
AMOUNT = "cast((id - 20.5) / 8 AS decimal(12, 4))"


@pytest.fixture(params=["pickled", pytest.param("arrow", marks=pytest.mark.since(4, 1))])
def count_calls(request, spark, udf, compare_compiled_to_python):
    """Applies a function to `argument_sql` in each row. Returns the compiled and the Python call counts."""

    def apply_function(function, return_type, argument_sql="id", convert_argument=lambda column: column):
        df = spark.range(0, ROW_COUNT, 1, 1).select(
            F.array(convert_argument(F.expr(argument_sql))).alias("v")
        )
        call = udf(function, return_type, useArrow=request.param == "arrow")
        return compare_compiled_to_python(df, F.transform("v", lambda x: call(x)))

    return apply_function


CONVERSIONS = {
    "date": (lambda day: day + timedelta(30), "date", "date_add(DATE'1582-09-01', int(id))"),
    "datetime_as_date": (lambda moment: moment, "date", TIMESTAMP),
    "timestamp": (lambda moment: moment.replace(minute=0), "timestamp", TIMESTAMP),
    "aware_timestamp": (
        lambda n: datetime(2020, 1, 1, tzinfo=timezone(timedelta(minutes=n))),
        "timestamp",
        "id",
    ),
    "timestamp_ntz": (lambda moment: moment, "timestamp_ntz", f"cast({TIMESTAMP} AS timestamp_ntz)"),
    "nested_dates": (
        lambda row: [Row(day=row.at.date())],
        "array<struct<day: date>>",
        f"struct({TIMESTAMP} AS at)",
    ),
    "decimal": (lambda amount: amount * 3, "decimal(14, 4)", AMOUNT),
    "rounded_decimal": (lambda amount: amount * 2, "decimal(10, 2)", AMOUNT),
    "tiny_decimal": (lambda amount: str(amount), "string", "cast(id * 1E-10BD AS decimal(20, 10))"),
    "binary": (lambda data: hashlib.md5(data).digest() + data, "binary", "encode(string(id), 'UTF-8')"),
    "int_as_string": (lambda n: [n, -n], "array<string>", "id"),
    "bool_as_string": (lambda n: n % 2 == 0, "string", "id"),
    "float_as_string": (lambda n: (n + 1) ** 5 / 7, "string", "id"),
    "int_as_double": (lambda n: n if n % 2 else n / 4, "double", "id"),
    "string_keys": (lambda n: {f"k{i * n}": i for i in range(n % 40)}, "map<string, int>", "id"),
    "int_keys": (lambda n: {(i - 9) * n**4: i for i in range(n % 40)}, "map<bigint, int>", "id"),
    "map_order": (
        lambda sizes: [key for key, size in sizes.items() if size],
        "array<string>",
        "map_from_entries(transform(sequence(0, id % 40), i -> (concat('k', i * id, '-', i), i)))",
    ),
    "emoji": (lambda text: re.sub(r"\W", "", text.title())[::-1] + text[1], "string", "concat('ж😀ω', id)"),
}


@pytest.mark.parametrize("name", CONVERSIONS)
def test_values_are_converted_as_for_python(count_calls, name):
    assert count_calls(*CONVERSIONS[name]) == (ROW_COUNT, 0)


def test_timestamps_are_in_the_workers_zone(spark, count_calls, monkeypatch):
    """The rows span the start of daylight saving time."""
    monkeypatch.setitem(spark.sparkContext.environment, "TZ", "America/New_York")
    assert count_calls(lambda moment: moment.isoformat(), "string", TIMESTAMP) == (ROW_COUNT, 0)
    assert count_calls(lambda moment: moment.replace(hour=12), "timestamp", TIMESTAMP) == (ROW_COUNT, 0)


def test_vectors_are_arguments_and_results(udf, count_calls):
    def create_vector(n):
        return Vectors.dense([n, 1.5, 0]) if n % 2 else Vectors.sparse(3, [1], [n / 2])

    def append_element(vector):
        return Vectors.dense([*vector.toArray().tolist(), float(vector[1])])

    assert count_calls(create_vector, VectorUDT()) == (ROW_COUNT, 0)
    two_udf_counts = count_calls(append_element, VectorUDT(), "id", udf(create_vector, VectorUDT()))
    assert two_udf_counts == (2 * ROW_COUNT, 0)


def test_except_clause_handles_dirty_data_in_compiled_code(count_calls):
    def parse_amount(document):
        try:
            return Decimal(json.loads(document)["amount"])
        except (ValueError, TypeError, KeyError, ArithmeticError):
            return None

    documents = (
        """element_at(array('{"amount": "1.5"}', '{"amount": "n/a"}', '{}', '{', NULL), int(id % 5) + 1)"""
    )
    assert count_calls(parse_amount, "decimal(5, 1)", documents) == (ROW_COUNT, 0)


def test_row_with_a_side_effect_runs_in_python_exactly_once(spark, count_calls):
    error_count = spark.sparkContext.accumulator(0)

    def invert_remainder(n):
        try:
            return 10 // (n % 10)
        except ZeroDivisionError:
            error_count.add(1)
            return -1

    assert count_calls(invert_remainder, "long") == (270, 30)
    assert error_count.value == 2 * 30  # The query runs with and without the compiler.


@pytest.mark.parametrize(
    "function, dirty_sql",
    [
        (lambda text: bool(re.search(r"\d+\d+x", text)), "repeat('1', 400)"),
        (lambda text: bool(re.fullmatch(r"(?:1|22)+", text)), "repeat('1', 200000)"),
        (lambda text: bool(json.loads(text)), "concat(repeat('[', 200), repeat(']', 200))"),
    ],
    ids=["backtracking", "deep_recursion_in_a_pattern", "deep_document"],
)
def test_costly_input_falls_back_to_python(count_calls, function, dirty_sql):
    assert count_calls(function, "boolean", f"if(id = 100, {dirty_sql}, string(id))") == (ROW_COUNT - 1, 1)
