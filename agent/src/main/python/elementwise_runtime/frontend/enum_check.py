"""Decides whether the members of an enum class can be values in compiled code."""

from __future__ import annotations

from enum import EnumMeta, Flag
from types import DynamicClassAttribute, FunctionType
from typing import Any

CONSTRUCTOR_NAMES = ("__init__", "__new__", "__new_member__", "_new_member_")


def is_simple_enum(cls: Any) -> bool:
    """Return True if `cls` is an enum class whose members behave as their names and values imply."""
    if type(cls) is not EnumMeta or issubclass(cls, Flag):
        return False
    namespace = vars(cls)
    mixin = namespace.get("_member_type_", object)
    user_bases = [base for base in cls.__mro__ if base.__module__ not in ("builtins", "enum")]
    return (
        mixin in (object, str, int)
        and not any(
            _overrides_behavior(name, value, cls) for base in user_bases for name, value in vars(base).items()
        )
        # A constructor may add aliases for a value, or give a member another value than its content.
        and all(
            value == member._value_ and (mixin is object or (type(value) is mixin and member == value))
            for value, member in namespace.get("_value2member_map_", {}).items()
        )
    )


def _overrides_behavior(name: str, attribute: Any, cls: Any) -> bool:
    """Return True for a property or a special method that is not the standard library's."""
    if isinstance(attribute, (property, DynamicClassAttribute)):
        return name not in cls.__members__
    is_special = name.startswith("_") and name.endswith("_") and name not in CONSTRUCTOR_NAMES
    function = attribute.__func__ if type(attribute) is classmethod else attribute
    return is_special and type(function) is FunctionType and function.__module__ != "enum"
