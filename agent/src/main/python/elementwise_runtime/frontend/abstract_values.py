"""The abstract values on the model of CPython's operand stack, while a UDF's bytecode is translated to IR."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from types import CodeType
from typing import Any, Callable, NamedTuple, Union

from pyspark.sql.types import Row

from .enum_check import is_simple_enum

SCALAR_TYPES = frozenset({type(None), bool, int, float, str, bytes})
MUTABLE_TYPES = frozenset({list, dict, set})

SUPPORTED_VALUE_TYPES = SCALAR_TYPES | MUTABLE_TYPES | {tuple, frozenset}
"""The built-in types that an IR constant may have. Functions and modules exist only in the frontend."""

OBJECT_TYPES = frozenset({date, datetime, timedelta, timezone, Decimal, re.Pattern})
"""The library types that an IR constant may have, besides enums."""

TESTABLE_CLASSES = (
    *(type(None), bool, int, float, str, bytes, bytearray, list, tuple, dict, set, frozenset),
    *(Row, date, datetime, timedelta, Decimal),
)
"""The classes that `isinstance(x, ...)` and `type(x) is ...` may test for."""

CONSTRUCTIBLE_ERROR_CLASSES = (
    *(Exception, AssertionError, AttributeError, IndexError, KeyError),
    *(RuntimeError, TypeError, ValueError, ZeroDivisionError),
)
"""The exception classes that a UDF may raise and then catch in compiled code."""

UNIMPORTED_METHOD_NAMES = ("digest", "hexdigest", "toArray", "tolist")
"""The supported methods of hash objects, ML vectors and NumPy arrays."""


class UnsupportedUdfError(Exception):
    """Rejects the UDF: it cannot be translated, so it runs in the Python worker.

    The message is a clause that completes "Python UDF f is not compiled: udfs.py:12: ". It is logged, so it
    must not contain a value from the user's data.
    """


@dataclass(frozen=True)
class Register:
    """A virtual register of the IR, whose value is known only at run time."""

    index: int


@dataclass(frozen=True, eq=False)
class Constant:
    """An object that is known at translation time.

    `value` is a literal, a captured object (one that the UDF reads from a global or a closure), or an
    instance of one of the named tuples in this module.
    """

    value: Any

    def is_supported_value(self) -> bool:
        """Return True if `value`, and the direct items of a tuple, can be constants of the IR."""
        items = self.value if type(self.value) is tuple else [self.value]
        return all(type(item) in SUPPORTED_VALUE_TYPES or is_object_value(item) for item in items)


@dataclass(frozen=True, eq=False)
class CollectionLiteral:
    """A list, set or dict literal of constants. Each evaluation of it must produce a new collection."""

    value: Any


@dataclass(frozen=True)
class AttributeAccess:
    """A `receiver.name` with no IR yet. It is a method if it is then called, and otherwise a Row's field."""

    receiver: Register
    name: str


AbstractValue = Union[Register, Constant, CollectionLiteral, AttributeAccess]

ItemConsumer = Callable[[AbstractValue], object]
"""Emits the IR that processes one item of a loop or generator."""

NULL = Constant(object())
"""Fills a stack slot that only CPython uses, such as the NULL next to a callable."""

NONE = Constant(None)


class ObjectConstant(NamedTuple):
    """A constant that the JVM's `ObjectConstants` builds from `fields`, such as a translated pattern."""

    kind: str
    fields: tuple[Any, ...]


class PropertyGetter(NamedTuple):
    """A property of a captured object, whose value is the result of calling `method`."""

    method: Any


class FinallyExit(NamedTuple):
    """Where a `finally` block of Python 3.8 continues: at `return_offset`, or else after its end."""

    return_offset: int | None


class Cell(NamedTuple):
    """The cell of the variable `name`, which belongs to the `AbstractFrame` in `frame`.

    Inner functions are always inlined, so they read the variable's register directly.
    """

    frame: Any
    name: str


class Closure(NamedTuple):
    """A function to inline. `cells` has `Cell`s, or CPython's cell objects for variables outside the UDF."""

    code: CodeType
    global_namespace: dict[str, Any]
    cells: tuple[Any, ...] = ()
    defaults: tuple[Any, ...] = ()
    keyword_defaults: dict[str, Any] | None = None


class UnboundMethod(NamedTuple):
    """The method `name` of a run-time value, which is passed as the call's first argument."""

    name: str


class Generator(NamedTuple):
    """A generator expression, `map` or `filter` that has not been iterated yet.

    `emit_loop(consume_item)` emits its loop, and calls `consume_item` in place of each yield.
    """

    emit_loop: Callable[[ItemConsumer], object]


class Slice(NamedTuple):
    """A slice object, whose `bounds` are its start, stop and step."""

    bounds: list[AbstractValue]


class KeywordArguments(NamedTuple):
    """The dict of a `**kwargs` parameter, which can only be passed on to another call."""

    values: dict[str, AbstractValue]


class TypeOf(NamedTuple):
    """The result of `type(x)`, which can only be compared with classes. `type_name` holds its name."""

    type_name: Register


FRONTEND_TYPE_DESCRIPTIONS: dict[type, str] = {
    Cell: "a closure cell",
    Closure: "an inner function",
    UnboundMethod: "a method",
    Generator: "a generator",
    Slice: "a slice",
    KeywordArguments: "**kwargs",
    TypeOf: "the result of type()",
}


def get_constant_of_type(value: AbstractValue, expected_type: type) -> Any:
    """Return the object in `value` if it is a `Constant` of exactly `expected_type`, else None."""
    return value.value if isinstance(value, Constant) and type(value.value) is expected_type else None


def is_object_value(value: Any) -> bool:
    """Return True if `value` is not of a built-in type, but can be a constant of the IR."""
    return type(value) in OBJECT_TYPES or type(value) is ObjectConstant or is_simple_enum(type(value))


def is_static_receiver(value: AbstractValue) -> bool:
    """Return True if the attributes of `value` are read at translation time."""
    return isinstance(value, Constant) and (isinstance(value.value, Enum) or not is_object_value(value.value))


def is_generator(value: AbstractValue) -> bool:
    return get_constant_of_type(value, Generator) is not None


def require_constant(value: AbstractValue, description: str) -> Any:
    """Return the object in `value`, or reject the UDF if it is not a `Constant`.

    `description` names the role of `value` in the error message, such as "a class".
    """
    if not isinstance(value, Constant):
        raise UnsupportedUdfError(f"it computes {description} at run time")
    return value.value


def is_known_method(name: str) -> bool:
    """Return True if a type that compiled code supports has the method `name` in this version of Python."""
    classes = (*TESTABLE_CLASSES, re.Pattern, re.Match)
    return name in UNIMPORTED_METHOD_NAMES or any(hasattr(cls, name) for cls in classes)


def describe_object(value: Any) -> str:
    """Return the name or class of `value` for an error message, without calling any of its methods."""
    value_type = type(value)
    if value_type.__module__ == __name__:
        return FRONTEND_TYPE_DESCRIPTIONS.get(value_type, "an object")
    if isinstance(value, type) or value_type.__name__ in ("function", "builtin_function_or_method"):
        if value.__module__ in (None, "builtins", "__main__"):
            return str(value.__qualname__)
        return f"{value.__module__}.{value.__qualname__}"
    return f"an object of class {value_type.__name__}"
