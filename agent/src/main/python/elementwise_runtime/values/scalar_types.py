"""The Python class and the range of each Spark type that maps to a bool, an int, a float or a str."""

from __future__ import annotations

from typing import NamedTuple

from pyspark.sql.types import (
    BooleanType,
    ByteType,
    DoubleType,
    FloatType,
    IntegerType,
    LongType,
    ShortType,
    StringType,
)


class ScalarLayout(NamedTuple):
    python_class: type
    struct_format: str
    """The `struct` format with the same width and range, or an empty string if the width is variable."""


SCALAR_LAYOUTS: dict[type, ScalarLayout] = {
    BooleanType: ScalarLayout(bool, "b"),
    ByteType: ScalarLayout(int, "b"),
    ShortType: ScalarLayout(int, "h"),
    IntegerType: ScalarLayout(int, "i"),
    LongType: ScalarLayout(int, "q"),
    FloatType: ScalarLayout(float, "=f"),  # Unlike native "f", this rejects overflow in every Python.
    DoubleType: ScalarLayout(float, "d"),
    StringType: ScalarLayout(str, ""),
}
"""Keyed by the class of the DataType."""


class TypeMismatchError(Exception):
    """A value lacks the class or range of its declared type, so Spark's coercion rules must convert it."""
