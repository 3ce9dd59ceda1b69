"""Encodes the constants that `marshal` lacks, such as dates and patterns, for the JVM's `ObjectConstants`."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import Any

from ..values.raw_decoder import EPOCH, EPOCH_ORDINAL, MICROSECOND
from .abstract_values import (
    SCALAR_TYPES,
    ObjectConstant,
    UnsupportedUdfError,
    describe_object,
    is_object_value,
)
from .regex_translation import translate_regex


def encode_constant(value: Any) -> Any:
    """Return a copy of `value` in which each object is a tuple of Ellipsis, its kind and its fields."""
    value_type = type(value)
    if value_type in SCALAR_TYPES:
        return value
    if value_type is dict:
        return {encode_constant(key): encode_constant(item) for key, item in value.items()}
    if value_type in (list, tuple, set, frozenset):
        return value_type(map(encode_constant, value))
    kind, fields = _to_object_constant(value)
    return (..., kind, *map(encode_constant, fields))


def _to_object_constant(value: Any) -> ObjectConstant:
    if type(value) is ObjectConstant:
        return value
    if type(value) is re.Pattern:
        return translate_regex(value.pattern, value.flags)
    if type(value) is date:
        return ObjectConstant("date", (value.toordinal() - EPOCH_ORDINAL,))
    if type(value) is datetime and not value.fold and type(value.tzinfo) in (type(None), timezone):
        epoch = EPOCH.replace(tzinfo=value.tzinfo and timezone.utc)
        return ObjectConstant("datetime", ((value - epoch) // MICROSECOND, value.tzinfo))
    if type(value) is timedelta:
        return ObjectConstant("timedelta", (value // MICROSECOND,))
    if type(value) is timezone and not value.utcoffset(None) % timedelta(minutes=1):
        return ObjectConstant("timezone", (value.utcoffset(None) // timedelta(minutes=1),))
    if type(value) is Decimal and value.is_finite() and not (value.is_zero() and value.is_signed()):
        return ObjectConstant("decimal", (str(value),))
    if isinstance(value, Enum) and is_object_value(value):
        has_mixin = isinstance(value, (str, int))
        return ObjectConstant("enum member", (id(type(value)), value._name_, value._value_, has_mixin))
    raise UnsupportedUdfError(f"it uses {describe_object(value)} as a value")
