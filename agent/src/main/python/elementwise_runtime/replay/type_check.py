"""Checks that a UDF's result needs no coercion to its declared type, in a fold or sort that Python runs.

That is called replay. There the result feeds the next step without passing through the JVM, so a check also
normalizes it to the value that Spark would store. Checks run after every call, so their code is generated for
the type, from this module's format strings and generated names only.

The JVM has the same rules in `MarshalResultDecoder` and `ResultConverter`. `ExactTypeRulesTest` runs all
three on one table of cases.
"""

from __future__ import annotations

import struct
from functools import partial
from typing import Any, Callable, NoReturn

from pyspark.sql.types import ArrayType, DataType, FloatType, Row, StructType

from ..values.scalar_types import SCALAR_LAYOUTS, TypeMismatchError

TypeCheck = Callable[[Any], Any]
"""Returns the normalized form of its argument."""

GENERATED_FILENAME = "<elementwise-agent replay>"

CHECK_FUNCTION_SOURCE = """
def check(value):
    try:
        {body}
    except TypeMismatchError:
        return on_mismatch(value)
"""
ARRAY_BODY_SOURCE = (
    "return [{element_check} for child0 in value] if type(value) is list else check_null(value)"
)
STRUCT_BODY_SOURCE = """if value is None:
            return check_null(value)
        {variables}, = value if type(value) is tuple and len(value) == {field_count:d} else get_fields(value)
        return ({field_checks},)"""


def raise_type_mismatch(_value: Any) -> NoReturn:
    raise TypeMismatchError


def build_type_check(
    data_type: DataType, on_mismatch: TypeCheck = raise_type_mismatch, nullable: bool = True
) -> TypeCheck:
    """Return a check for `data_type`: a type in SCALAR_LAYOUTS, or arrays and structs of such types.

    The check copies lists, turns structs into tuples, and rounds a FloatType value to 32 bits. For a value
    that would need coercion, it returns `on_mismatch(value)`.
    """
    namespace: dict[str, Any] = {
        "__name__": __name__,
        "TypeMismatchError": TypeMismatchError,
        "on_mismatch": on_mismatch,
        "check_null": lambda value: None if value is None and nullable else raise_type_mismatch(value),
    }

    def emit_child_check(index: int, child_type: DataType, is_child_nullable: bool) -> str:
        namespace[f"check{index}"] = build_type_check(child_type, raise_type_mismatch, is_child_nullable)
        return emit_inline_type_check(f"child{index}", f"child{index}", child_type, f"check{index}")

    if isinstance(data_type, ArrayType):
        element_check = emit_child_check(0, data_type.elementType, data_type.containsNull)
        body = ARRAY_BODY_SOURCE.format(element_check=element_check)
    elif isinstance(data_type, StructType):
        namespace["get_fields"] = partial(_get_field_values, data_type.names)
        body = STRUCT_BODY_SOURCE.format(
            variables=", ".join(f"child{index}" for index in range(len(data_type))),
            field_count=len(data_type),
            field_checks=", ".join(
                emit_child_check(index, field.dataType, field.nullable)
                for index, field in enumerate(data_type)
            ),
        )
    else:
        namespace["check_scalar"] = partial(_check_scalar, *SCALAR_LAYOUTS[type(data_type)])
        body = "return check_null(value) if value is None else check_scalar(value)"
    exec(compile(CHECK_FUNCTION_SOURCE.format(body=body), GENERATED_FILENAME, "exec"), namespace)
    check: TypeCheck = namespace["check"]
    return check


def emit_inline_type_check(value_source: str, variable: str, data_type: DataType, slow_check: str) -> str:
    """Return an expression that checks `value_source`, with no function call for common scalars.

    All other values go to the function named `slow_check`. Evaluating `value_source` must leave its value in
    `variable`.
    """
    layout = SCALAR_LAYOUTS.get(type(data_type))
    if layout is None or isinstance(data_type, FloatType):
        return f"{slow_check}({value_source})"
    condition = f"type({value_source}) is {layout.python_class.__name__}"
    if layout.python_class is int:
        condition += f" and {variable}.bit_length() < {8 * struct.calcsize(layout.struct_format):d}"
    elif layout.python_class is str:
        condition += f" and {variable}.isascii()"
    return f"{variable} if {condition} else {slow_check}({variable})"


def _get_field_values(field_names: list[str], value: Any) -> Any:
    """Return the fields of a struct that is given as a dict or a Row."""
    if type(value) is dict:
        return map(value.get, field_names)
    return value if isinstance(value, Row) and len(value) == len(field_names) else raise_type_mismatch(value)


def _check_scalar(python_class: type, struct_format: str, value: Any) -> Any:
    """Round-trip `value` through its binary form, which rejects overflow and lone surrogates."""
    if type(value) is not python_class:
        raise TypeMismatchError
    try:
        if python_class is str:
            return str(value).encode().decode()
        if python_class is bool:
            return value
        return struct.unpack(struct_format, struct.pack(struct_format, value))[0]
    except (struct.error, OverflowError, UnicodeEncodeError):
        raise TypeMismatchError from None
