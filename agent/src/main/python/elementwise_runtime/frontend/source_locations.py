"""Names functions and source lines in the reasons that the compiler reports."""

from __future__ import annotations

import dis
import os
from functools import partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Sequence

STANDARD_LIBRARY_DIRECTORY = os.path.dirname(dis.__file__)


def format_location(code: CodeType, line: int) -> str:
    return f"{os.path.basename(code.co_filename)}:{line}"


def find_definition(function: Any) -> str:
    """Return the location of `function`, which need not be written in Python."""
    while type(function) in (partial, MethodType):
        function = function.func if type(function) is partial else function.__func__
    code = function.__code__ if type(function) is FunctionType else None
    return format_location(code, code.co_firstlineno) if code else "<callable>"


def list_locations(code: CodeType, instructions: Sequence[dis.Instruction]) -> list[str]:
    """Return the location of each of `instructions`, which are those of `code`."""
    line_by_offset, line, locations = dict(dis.findlinestarts(code)), code.co_firstlineno, []
    for instruction in instructions:
        line = line_by_offset.get(instruction.offset) or line
        locations.append(format_location(code, line))
    return locations


def find_library(function: Any) -> str | None:
    """Return the top-level package of `function` if that is an installed or a standard library."""
    if type(function) is not FunctionType or "__spec__" not in function.__globals__:
        return None
    path = function.__code__.co_filename
    is_library = (
        path.startswith((STANDARD_LIBRARY_DIRECTORY, "<frozen")) or "-packages" in path or ".zip" in path
    )
    return str(function.__globals__.get("__name__")).partition(".")[0] if is_library else None


def get_qualified_name(value: Any) -> str:
    """Return a name such as "re.sub" for a class or a module's function, and "" for any other `value`.

    A function's module is that of its globals, so a wrapper cannot pass for the function that it wraps.
    """
    if type(value) is FunctionType and "__spec__" in value.__globals__:
        return f"{value.__globals__.get('__name__')}.{value.__qualname__}"
    if type(value) is BuiltinFunctionType:
        owner = value.__self__
        if type(owner) is ModuleType:
            return f"{owner.__name__}.{value.__name__}"
        # A static method, such as `str.maketrans`, has no `__self__`.
        return f"{get_qualified_name(owner)}.{value.__name__}" if owner else value.__qualname__
    return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else ""
