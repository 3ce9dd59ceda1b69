"""Estimates the serialized size of a UDF's result.

The Python worker stops adding results to its response to the JVM before that message exceeds its size limit.
"""

from __future__ import annotations

from typing import Any

from pyspark.sql.types import BooleanType, DataType, NumericType, StructType

FIXED_SIZE_CLASSES = frozenset({type(None), bool, int, float})
MAX_DEPTH = 6


def has_fixed_size(data_type: DataType) -> bool:
    if isinstance(data_type, StructType):
        return all(has_fixed_size(field.dataType) for field in data_type)
    return isinstance(data_type, (BooleanType, NumericType))


def estimate_bytes(value: Any, depth: int = 0) -> int:
    """Return the approximate encoded size of `value`, which may be of any class, or contain itself.

    Each value counts as 8 bytes, plus the length of a string or the sizes of a collection's items.
    """
    if isinstance(value, (str, bytes, bytearray)):
        return 8 + len(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if not isinstance(value, (list, tuple)):
        return 8
    classes = set(map(type, value))
    if classes <= FIXED_SIZE_CLASSES or depth == MAX_DEPTH:
        return 8 + 8 * len(value)
    if classes == {str}:
        return 8 + 8 * len(value) + sum(map(len, value))
    return 8 + sum([estimate_bytes(item, depth + 1) for item in value])
