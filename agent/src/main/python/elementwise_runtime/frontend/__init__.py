"""The compiler's frontend: translates a UDF's CPython bytecode to the register IR that the JVM compiles.

The frontend interprets the bytecode abstractly and inlines the short Python functions that it calls. It knows
neither the argument types nor which intrinsics (Java implementations of Python operations) exist: it emits
intrinsic names, and the JVM resolves them.
"""

from .abstract_interpreter import translate_function
from .captures import CaptureSet, has_other_threads
from .pickle_check import is_self_contained

__all__ = ["CaptureSet", "has_other_threads", "is_self_contained", "translate_function"]
