"""Encodes results with `marshal`, whose type tags let the JVM check each value against its declared type.

Values that `marshal` does not support, such as dates, are first converted a column at a time to ones that it
does. Nothing is coerced: a value of another class than its type requires is left to Spark's coercion rules.
"""

from __future__ import annotations

import marshal
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice, repeat
from operator import floordiv, sub
from typing import Any, Callable, Iterable, Sequence

from pyspark.sql.types import (
    ArrayType,
    BinaryType,
    DataType,
    DateType,
    DecimalType,
    MapType,
    Row,
    StructType,
    TimestampType,
)

from ..protocol import MARSHAL_VERSION
from .raw_decoder import EPOCH, EPOCH_ORDINAL, MICROSECOND, is_local_time_utc
from .scalar_types import SCALAR_LAYOUTS, TypeMismatchError

NoneType = type(None)


def marshal_results(values: list[Any], data_type: DataType) -> bytes:
    """Return `values` as one marshalled list.

    Raises TypeMismatchError for a value that does not match `data_type`, if the output would hide that. The
    JVM's decoder detects the other mismatches from the type tags.
    """
    try:
        return marshal.dumps(_convert_column(values, data_type), MARSHAL_VERSION)
    except (TypeError, ValueError):
        raise TypeMismatchError from None


def _convert_column(values: list[Any], data_type: DataType) -> list[Any]:
    """Return `values` in a form that `marshal` supports. They may include None."""
    if _is_marshallable(data_type):
        return values
    classes = set(map(type, values))
    if NoneType not in classes:
        return list(_convert_non_nulls(values, classes, data_type))
    non_nulls = [value for value in values if value is not None]
    converted_values = iter(_convert_non_nulls(non_nulls, classes - {NoneType}, data_type))
    return [None if value is None else next(converted_values) for value in values]


def _is_marshallable(data_type: DataType) -> bool:
    """Return True if values of `data_type` need no conversion."""
    if isinstance(data_type, ArrayType):
        return _is_marshallable(data_type.elementType)
    if isinstance(data_type, MapType):
        return _is_marshallable(data_type.valueType)
    return type(data_type) in SCALAR_LAYOUTS


def _convert_non_nulls(values: list[Any], classes: set[type], data_type: DataType) -> Iterable[Any]:
    """Convert `values`, the set of whose classes is `classes`."""
    if isinstance(data_type, StructType):
        field_types = [field.dataType for field in data_type]
        return zip(*map(_convert_column, _transpose_structs(values, classes, data_type), field_types))
    if isinstance(data_type, ArrayType):
        _require_match(classes <= {list})
        return _convert_collections(values, iter, data_type.elementType)
    if isinstance(data_type, MapType):
        _require_match(classes <= {dict})
        return map(dict, map(zip, values, _convert_collections(values, dict.values, data_type.valueType)))
    if isinstance(data_type, BinaryType):
        _require_match(classes <= {bytes, bytearray})  # `marshal` would write any buffer object as bytes.
        return values
    if isinstance(data_type, DecimalType):
        _require_match(classes <= {Decimal} and all(map(Decimal.is_finite, values)))
        return map(str, values)
    if isinstance(data_type, DateType):
        _require_match(classes <= {date})
        return map(sub, map(date.toordinal, values), repeat(EPOCH_ORDINAL))
    # Outside UTC, the eval types disagree on local times that a daylight saving change repeats or skips.
    _require_match(
        classes <= {datetime} and (is_local_time_utc() or not isinstance(data_type, TimestampType))
    )
    # For a timezone-aware datetime the subtraction raises TypeError, which counts as a mismatch.
    return map(floordiv, map(sub, values, repeat(EPOCH)), repeat(MICROSECOND))


def _convert_collections(
    collections: list[Any], get_items: Callable[[Any], Any], item_type: DataType
) -> Iterable[Any]:
    """Convert the items of all `collections` as one column, and return one list of them per collection."""
    items = iter(_convert_column(list(chain.from_iterable(map(get_items, collections))), item_type))
    return [list(islice(items, len(collection))) for collection in collections]


def _transpose_structs(structs: Sequence[Any], classes: set[type], data_type: StructType) -> list[list[Any]]:
    """Return one column per field. `structs` must be all dicts, or all tuples and Rows."""
    if classes <= {dict}:
        return [[struct.get(name) for struct in structs] for name in data_type.names]
    _require_match(all(struct_class is tuple or issubclass(struct_class, Row) for struct_class in classes))
    _require_match(set(map(len, structs)) == {len(data_type)})
    return list(map(list, zip(*structs)))


def _require_match(is_match: bool) -> None:
    if not is_match:
        raise TypeMismatchError
