"""The Python functions that generated queries call, and a factory for each eval type.

Every function has a JVM equivalent of the same name in ReferenceUdfs.java.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa
import pyspark
from pyspark import cloudpickle
from pyspark.sql import functions as F

cloudpickle.register_pickle_by_value(sys.modules[__name__])

STRUCT_TYPE = "struct<n:int,s:string>"
DECIMAL_TYPE = "decimal(12,2)"
UDF_ERROR_MESSAGE = "invalid argument for the UDF"

_SPARK_VERSION = tuple(int(part) for part in pyspark.__version__.split(".")[:2])
_ARROW_EVAL_TYPES = ("arrow", "arrowiter") if _SPARK_VERSION >= (4, 1) else ()
ROW_EVAL_TYPES = ("pickled", "optimized")
ALL_EVAL_TYPES = (*ROW_EVAL_TYPES, "pandas", "pandasiter", *_ARROW_EVAL_TYPES)
# Unlike a JVM UDF, pandas rounds the longs in a batch with a null, and treats NaN as null.
LOSSLESS_EVAL_TYPES = ("pickled", *(("optimized",) if _SPARK_VERSION >= (4, 2) else ()), *_ARROW_EVAL_TYPES)


@dataclass(frozen=True)
class Function:
    body: Callable[..., Any]
    parameters: tuple[str, ...]
    return_type: str
    eval_types: tuple[str, ...] = ALL_EVAL_TYPES


def raise_udf_error() -> None:
    raise ValueError(UDF_ERROR_MESSAGE)


def compare(a: int | None, b: int | None) -> int:
    return ((a or 0) > (b or 0)) - ((a or 0) < (b or 0))


def swap(item: Any) -> dict[str, Any]:
    n, s = item["n"], item["s"]
    return {"n": None if s is None else len(s), "s": None if n is None else str(n)}


def propagate_null(body: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else body(value)


FUNCTIONS = {
    "identity": Function(lambda n: n, ("int",), "int"),
    "mix": Function(lambda a, b: (31 * (a or 0) + (b or 0)) % 23 - 5, ("int", "int"), "int"),
    "require_positive": Function(
        lambda n: n % 10 * 3 if (n or 0) > 0 else raise_udf_error(), ("int",), "int"
    ),
    "reject_seven": Function(lambda n: raise_udf_error() if n == 7 else n, ("int",), "int"),
    "is_even": Function(propagate_null(lambda n: n % 2 == 0), ("int",), "boolean"),
    "to_bit": Function(lambda flag: -1 if flag is None else int(flag), ("boolean",), "int"),
    "get_length": Function(propagate_null(len), ("string",), "int"),
    "reverse": Function(propagate_null(lambda text: text[::-1]), ("string",), "string"),
    "reject_blank": Function(lambda text: text + "!" if text else raise_udf_error(), ("string",), "string"),
    "format_label": Function(
        lambda text, n: f"{'?' if text is None else text}{n or 0}", ("string", "int"), "string"
    ),
    "compare": Function(compare, ("int", "int"), "int"),
    "compare_rejecting_seven": Function(
        lambda a, b: raise_udf_error() if 7 in (a, b) else compare(a, b), ("int", "int"), "int"
    ),
    "get_five": Function(lambda: 5, (), "int", ("pickled",)),
    "invert": Function(propagate_null(lambda n: ~n), ("bigint",), "bigint", LOSSLESS_EVAL_TYPES),
    "halve": Function(propagate_null(lambda x: x / 2), ("double",), "double", LOSSLESS_EVAL_TYPES),
    "add_day": Function(
        propagate_null(lambda day: day + timedelta(1)), ("date",), "date", LOSSLESS_EVAL_TYPES
    ),
    "get_weekday": Function(
        propagate_null(lambda day: day.isoweekday()), ("date",), "int", LOSSLESS_EVAL_TYPES
    ),
    "add_microsecond": Function(
        propagate_null(lambda timestamp: timestamp + timedelta(microseconds=1)),
        ("timestamp",),
        "timestamp",
        LOSSLESS_EVAL_TYPES,
    ),
    "get_microsecond": Function(
        propagate_null(lambda timestamp: timestamp.microsecond), ("timestamp",), "int", LOSSLESS_EVAL_TYPES
    ),
    "negate_decimal": Function(
        propagate_null(lambda price: -price), (DECIMAL_TYPE,), DECIMAL_TYPE, LOSSLESS_EVAL_TYPES
    ),
    "to_decimal": Function(
        propagate_null(lambda n: Decimal(n).scaleb(-2)), ("int",), DECIMAL_TYPE, LOSSLESS_EVAL_TYPES
    ),
    "swap": Function(propagate_null(swap), (STRUCT_TYPE,), STRUCT_TYPE, LOSSLESS_EVAL_TYPES),
    "count_to": Function(
        propagate_null(lambda n: list(range(n % 4))), ("int",), "array<int>", LOSSLESS_EVAL_TYPES
    ),
    "sum_array": Function(
        propagate_null(lambda v: sum(n or 0 for n in v)), ("array<int>",), "bigint", LOSSLESS_EVAL_TYPES
    ),
    "get_key_a": Function(
        propagate_null(lambda m: dict(m).get("a")), ("map<string,int>",), "int", LOSSLESS_EVAL_TYPES
    ),
}

_ARROW_TYPES = {
    "int": pa.int32(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "string": pa.string(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    DECIMAL_TYPE: pa.decimal128(12, 2),
    "array<int>": pa.list_(pa.int32()),
    STRUCT_TYPE: pa.struct([("n", pa.int32()), ("s", pa.string())]),
}


def _convert_from_pandas(value: Any) -> Any:
    """Return an int or None for a value that pandas turned into a float because its batch has a null."""
    if isinstance(value, float):
        return None if value != value else int(value)
    return None if value is pd.NA else value


def make_udf(function: Function, eval_type: str) -> Any:
    body, return_type = function.body, function.return_type
    arrow_type = _ARROW_TYPES[return_type]

    def call_with_pandas_values(*values: Any) -> Any:
        return body(*map(_convert_from_pandas, values))

    def map_series(*columns: pd.Series) -> pd.Series:
        return pd.Series(
            list(map(call_with_pandas_values, *(column.tolist() for column in columns))), dtype=object
        )

    def map_arrays(*columns: pa.Array) -> pa.Array:
        return pa.array(list(map(body, *(column.to_pylist() for column in columns))), arrow_type)

    def map_series_batches(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (map_series(*batch) if isinstance(batch, tuple) else map_series(batch) for batch in batches)

    def map_array_batches(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return (map_arrays(*batch) if isinstance(batch, tuple) else map_arrays(batch) for batch in batches)

    factories: dict[str, Callable[[], Any]] = {
        "pickled": lambda: F.udf(body, return_type, useArrow=False),
        "optimized": lambda: F.udf(
            call_with_pandas_values if _SPARK_VERSION < (4, 2) else body, return_type, useArrow=True
        ),
        "pandas": lambda: F.pandas_udf(map_series, return_type),
        "pandasiter": lambda: F.pandas_udf(map_series_batches, return_type),
        "arrow": lambda: F.arrow_udf(map_arrays, return_type),
        "arrowiter": lambda: F.arrow_udf(map_array_batches, return_type),
    }
    return factories[eval_type]()
