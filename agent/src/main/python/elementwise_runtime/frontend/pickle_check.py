"""Decides whether a UDF's pickle gives the same function in every worker, so that its IR can be reused.

A pickle can run any code as it loads. A captured object may, for example, define `__reduce__` so that each
worker reads its value from a local file.
"""

from __future__ import annotations

import io
import pickle
from types import BuiltinFunctionType, FunctionType
from typing import Any, ClassVar

MAX_COMMAND_BYTES = 1 << 15
"""A larger pickle is not checked, because the pure-Python unpickler is slow."""

CLOUDPICKLE_HELPERS = frozenset(
    ["_builtin_type", "_function_setstate", "_make_cell", "_make_empty_cell", "_make_function", "subimport"]
)
"""The functions with which cloudpickle rebuilds a function that was pickled by value."""

TRUSTED_MODULES = frozenset(["builtins", "functools", "math", "pyspark.sql.types"])


class _RestrictedUnpickler(pickle._Unpickler):
    """Raises UnpicklingError before it would run a function other than one of CLOUDPICKLE_HELPERS."""

    stack: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        is_helper = module.startswith("pyspark.cloudpickle") and name in CLOUDPICKLE_HELPERS
        if not is_helper and module not in TRUSTED_MODULES:
            raise pickle.UnpicklingError(f"The pickle refers to the module {module}")
        return super().find_class(module, name)

    def load_reduce(self) -> None:
        function = self.stack[-2]
        is_function = isinstance(function, (FunctionType, BuiltinFunctionType))
        if is_function and not str(function.__module__).startswith("pyspark.cloudpickle"):
            raise pickle.UnpicklingError(f"The pickle calls the function {function.__name__}")
        super().load_reduce()  # type: ignore[misc]

    dispatch: ClassVar[dict[int, Any]] = {**pickle._Unpickler.dispatch, pickle.REDUCE[0]: load_reduce}


def is_self_contained(command: bytes) -> bool:
    """Return True if the concatenated pickles of `command` run no user code as they load, except imports."""
    if len(command) > MAX_COMMAND_BYTES:
        return False
    stream = io.BytesIO(command)
    try:
        while stream.tell() < len(command):
            _RestrictedUnpickler(stream, encoding="bytes").load()
    except Exception:
        return False
    return True
