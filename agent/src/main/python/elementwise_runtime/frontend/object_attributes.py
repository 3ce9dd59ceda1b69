"""Reads an attribute of a captured object or class at translation time, without running any of its code."""

from __future__ import annotations

import inspect
from abc import ABCMeta
from collections import namedtuple
from enum import Enum, EnumMeta
from types import (
    ClassMethodDescriptorType,
    DynamicClassAttribute,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
)
from typing import Any, Callable

from .abstract_values import PropertyGetter, UnsupportedUdfError, describe_object

UNDEFINED = object()

FIELD_DESCRIPTOR_TYPES = (MemberDescriptorType, type(namedtuple("Sample", "field").field))  # type: ignore[attr-defined]
"""The descriptors of a slot and of a named tuple's field."""

DEFAULT_LOOKUPS: tuple[Any, ...] = tuple(base.__getattribute__ for base in (object, tuple, str, int))


def read_object_attribute(receiver: Any, name: str, record_lookup: Callable[[Callable[[], Any]], Any]) -> Any:
    """Return `receiver.name`, or a `PropertyGetter`. `record_lookup` runs each lookup that may change."""
    is_class = isinstance(receiver, type)
    if is_class:
        has_default_lookup = type(receiver) in (type, ABCMeta, EnumMeta)
    else:
        has_default_lookup = type(receiver).__getattribute__ in DEFAULT_LOOKUPS
    if type(receiver) is EnumMeta and name in receiver.__members__:
        return receiver.__members__[name]
    attribute = record_lookup(lambda: inspect.getattr_static(receiver, name, UNDEFINED))
    attribute_type = type(attribute)
    if has_default_lookup and attribute is not UNDEFINED:
        is_instance_field = (
            not is_class and getattr(receiver, "__dict__", {}).get(name, UNDEFINED) is attribute
        )
        if is_instance_field or not hasattr(attribute_type, "__get__"):
            return attribute
        if attribute_type is staticmethod:
            return attribute.__func__
        if attribute_type is classmethod:
            return MethodType(attribute.__func__, receiver if is_class else type(receiver))
        if attribute_type is FunctionType:
            return attribute if is_class else MethodType(attribute, receiver)
        if is_class and attribute_type in (ClassMethodDescriptorType, MethodDescriptorType):
            return getattr(receiver, name)
        if not is_class and attribute_type is property:
            return PropertyGetter(MethodType(attribute.fget, receiver))
        if not is_class and (attribute_type in FIELD_DESCRIPTOR_TYPES or _is_enum_field(attribute)):
            return record_lookup(lambda: getattr(receiver, name))
    raise UnsupportedUdfError(f"it reads the attribute {name} of {describe_object(receiver)}")


def _is_enum_field(attribute: Any) -> bool:
    return isinstance(attribute, DynamicClassAttribute) and attribute in (
        vars(Enum)["name"],
        vars(Enum)["value"],
    )
