"""Lowers the calls of library functions that have intrinsics, with one module for each library.

A lowering is a function with the signature of the library's own, after a `CallContext`, so Python binds its
keywords. It receives abstract values, and may specialize on those that are constants.
"""

from . import dates, decimals, encodings, regex, side_effects, structures  # noqa: F401 (they register lowerings)
from .registry import FUNCTION_LOWERINGS, METHOD_LOWERINGS, CallContext, apply_lowering

__all__ = ["FUNCTION_LOWERINGS", "METHOD_LOWERINGS", "CallContext", "apply_lowering"]
