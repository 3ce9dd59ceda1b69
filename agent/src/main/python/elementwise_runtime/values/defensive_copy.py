"""Copies mutable arguments and results, so that one UDF call cannot modify the values of another."""

from __future__ import annotations

import copy
from collections import deque
from itertools import repeat
from typing import Any, Callable, Iterable

from pyspark.sql.types import ArrayType, BinaryType, DataType, MapType, Row, StructType, UserDefinedType

Copier = Callable[[Any], Any]


def create_row(field_names: list[str], values: Iterable[Any]) -> Any:
    """Return a Row as PySpark builds it, without the cost of `Row.__new__` and `Row.__setattr__`."""
    row = tuple.__new__(Row, values)
    object.__setattr__(row, "__fields__", field_names.copy())
    return row


def create_rows(field_names: list[str], values: Iterable[Iterable[Any]]) -> list[Any]:
    """Return `create_row(field_names, item)` for each item of `values`, running no bytecode per Row."""
    rows = list(map(tuple.__new__, repeat(Row), values))
    deque(map(object.__setattr__, rows, repeat("__fields__"), map(list.copy, repeat(field_names))), 0)
    return rows


def build_argument_copier(data_type: DataType) -> Copier | None:
    """Return a function that deep-copies an argument of `data_type`, and converts struct tuples to Rows.

    Returns None if such values are immutable, so that calls can share them.
    """
    if isinstance(data_type, ArrayType):
        copy_element = build_argument_copier(data_type.elementType)
        if copy_element is None:
            return lambda value: None if value is None else value.copy()
        return lambda value: None if value is None else [copy_element(element) for element in value]
    if isinstance(data_type, MapType):
        copy_item = build_argument_copier(data_type.valueType) or _identity
        return lambda value: None if value is None else {key: copy_item(item) for key, item in value.items()}
    if isinstance(data_type, StructType):
        return _build_struct_argument_copier(data_type)
    if isinstance(data_type, UserDefinedType):
        return lambda value: data_type.fromInternal(copy.deepcopy(data_type.toInternal(value)))
    return copy.copy if isinstance(data_type, BinaryType) else None


def _build_struct_argument_copier(data_type: StructType) -> Copier:
    field_copiers = [build_argument_copier(field.dataType) for field in data_type]
    are_fields_immutable = not any(field_copiers)
    field_names = data_type.names

    def copy_struct(value: Any) -> Any:
        if value is None:
            return None
        if are_fields_immutable:
            return create_row(field_names, value)
        return create_row(
            field_names, [(copy_field or _identity)(field) for copy_field, field in zip(field_copiers, value)]
        )

    return copy_struct


def build_result_copier(data_type: DataType) -> Copier | None:
    """Return a function that copies the containers in a pickled UDF's result that `toInternal` would rebuild.

    PySpark applies `toInternal` right after each call, so a UDF may return the same mutable object every
    time. This runtime converts results after a batch of calls, and again if the JVM requests another
    encoding, so the copier also exhausts generators. Returns None if `data_type` needs no conversion.
    """
    if not data_type.needConversion():
        return None
    if isinstance(data_type, ArrayType):
        copy_element = build_result_copier(data_type.elementType) or _identity
        return lambda value: value and [copy_element(element) for element in value]
    if isinstance(data_type, MapType):
        copy_item = build_result_copier(data_type.valueType) or _identity
        return lambda value: value and {key: copy_item(item) for key, item in value.items()}
    if isinstance(data_type, StructType):
        return _build_struct_result_copier(data_type)
    if isinstance(data_type, UserDefinedType):
        return lambda value: data_type.fromInternal(data_type.toInternal(value))
    return None


def _build_struct_result_copier(data_type: StructType) -> Copier:
    """Accepts what `StructType.toInternal` does: a dict, a tuple, a list, or an object with `__dict__`."""
    field_copiers = [(field.name, build_result_copier(field.dataType) or _identity) for field in data_type]
    is_flat = all(copy_field is _identity for _, copy_field in field_copiers)
    field_names = data_type.names

    def copy_struct(value: Any) -> Any:
        if is_flat and type(value) is dict:
            return tuple(map(value.get, field_names))
        if isinstance(value, (tuple, list)):
            if is_flat or len(value) != len(field_copiers):
                return value if isinstance(value, tuple) else tuple(value)
            return tuple([copy_field(field) for (_, copy_field), field in zip(field_copiers, value)])
        fields_by_name = value if isinstance(value, dict) else getattr(value, "__dict__", None)
        if fields_by_name is None:
            return value
        return tuple([copy_field(fields_by_name.get(name)) for name, copy_field in field_copiers])

    return copy_struct


def _identity(value: Any) -> Any:
    return value
