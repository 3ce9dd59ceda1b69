"""The UDFs of the generated queries. Each is registered as a pickled and as an Arrow-optimized UDF."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from pyspark import cloudpickle
from pyspark.sql import Row

from .table import COLUMNS

# As in a notebook, the functions are pickled by value, so that each call site has its own closure.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

ANY_TYPE = "any"


@dataclass(frozen=True)
class UdfSpec:
    function: Callable
    parameter_types: tuple[str, ...]
    return_type: str
    weight: float = 1
    is_deterministic: bool = True


def describe_value(value):
    """Returns the class and `repr` of `value`, which distinguish 1 from 1.0 and a Row from a dict."""
    return f"{type(value).__name__} {value!r}"


def create_counter():
    """Returns a function whose results reveal the number and the order of its calls."""
    call_count = 0

    def count_calls(_):
        nonlocal call_count
        call_count += 1
        return call_count

    return count_calls


def create_selector(values):
    return lambda row_id: None if row_id is None else values[int(row_id) % len(values)]


def reject_seven(n):
    if n == 7:
        raise ValueError("seven is rejected")
    return n


def append_zero(numbers):
    if numbers is not None:
        numbers.append(0)
    return numbers


# Results that Spark converts, coerces, replaces with null or rejects, as (return type, values).
RESULT_CASES = [
    ("tinyint", [-128, 127, None]),
    ("tinyint", [1, 300]),
    ("bigint", [2**53 + 1, None, -(2**63)]),
    ("bigint", [1, 1.5]),
    ("bigint", [True]),
    ("bigint", ["12"]),
    ("bigint", [1, "12"]),
    ("bigint", [2**63]),
    ("boolean", [1, 0]),
    ("float", [0.1, float("nan"), -0.0]),
    ("double", [0.5, 1, None]),
    ("decimal(3,1)", [Decimal("1.26"), Decimal("-0.5")]),
    ("decimal(3,1)", [2]),
    ("string", [12, None, -(10**30)]),
    ("string", [1, "a", True, 2.5]),
    ("string", [[1, 2]]),
    ("binary", [b"\0\xff", bytearray(b"a")]),
    ("binary", ["ab"]),
    ("date", [date(1969, 12, 31), datetime(2024, 1, 2, 3)]),
    ("timestamp", [datetime(2024, 7, 1, 12, tzinfo=timezone(timedelta(hours=9)))]),
    ("array<double>", [(1, 2.5), [], None]),
    ("map<string,bigint>", [{"b": 1, "a": None}, {}]),
    ("struct<n:int,s:string>", [Row(n=1, s="a"), (2, None), {"s": "c", "n": 3}]),
    ("struct<n:int,s:string>", [(1,)]),
]

UDFS = {
    "describe": UdfSpec(describe_value, (ANY_TYPE,), "string", 12),
    "describe_pair": UdfSpec(lambda a, b: describe_value([a, b]), (ANY_TYPE, ANY_TYPE), "string", 4),
    "is_missing": UdfSpec(lambda a: a is None, (ANY_TYPE,), "boolean", 6),
    "count_calls": UdfSpec(create_counter(), (ANY_TYPE,), "bigint", 3),
    "count_volatile": UdfSpec(create_counter(), (ANY_TYPE,), "bigint", 2, is_deterministic=False),
    "get_constant": UdfSpec(lambda: 42, (), "int"),
    "reject_seven": UdfSpec(reject_seven, ("int",), "int", 0.5),
    "is_odd": UdfSpec(lambda a: a and a % 2 == 1, ("int",), "boolean", 0.5),
    "is_positive": UdfSpec(lambda a: None if a is None else a > 0, ("int",), "boolean", 3),
    "halve": UdfSpec(lambda a: a and a // 2, ("int",), "int", 3),
    "subtract": UdfSpec(lambda a, b: (a or 0) // 4 - (b or 0), ("bigint", "int"), "bigint", 3),
    "scale": UdfSpec(lambda a: None if a is None else a * 1.5, ("double",), "double", 3),
    "to_upper": UdfSpec(lambda a: a and a.upper(), ("string",), "string", 3),
    "to_lower": UdfSpec(lambda a: a and a.strip().lower(), ("string",), "string", 2),
    "measure_text": UdfSpec(lambda a: len(a or ""), ("string",), "string"),
    "split_words": UdfSpec(lambda a: a and a.split(" ") or [], ("string",), "array<string>", 2),
    "add_numbers": UdfSpec(lambda a: sum(x or 0 for x in a or ()), ("array<bigint>",), "bigint", 2),
    "append_zero": UdfSpec(append_zero, ("array<bigint>",), "array<bigint>", 2),
    "get_field": UdfSpec(lambda a: a and a[1], ("struct<n:int,s:string>",), "string", 2),
    "get_entry": UdfSpec(lambda a: (a or {}).get("a"), ("map<string,bigint>",), "bigint", 2),
    **{
        f"copy_{name}": UdfSpec(lambda a: a, (data_type,), data_type, 0.7)
        for name, (data_type, _) in COLUMNS.items()
    },
    **{
        f"select_{index}": UdfSpec(create_selector(values), ("id",), data_type, 0.3)
        for index, (data_type, values) in enumerate(RESULT_CASES)
    },
}
