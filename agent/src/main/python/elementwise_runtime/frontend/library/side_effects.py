"""Lowers printing, logging and counting, which change no value that a UDF can read.

A row that reaches such a call falls back to Python. The UDF's other rows stay compiled.
"""

from __future__ import annotations

import logging
import sys

from ..abstract_values import (
    NONE,
    AbstractValue,
    Constant,
    UnsupportedUdfError,
    describe_object,
    require_constant,
)
from .registry import CallContext, register_lowering

LOG_METHODS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log")


@register_lowering(
    *("builtins.print", "_warnings.warn", "traceback.print_exc", "traceback.format_exc"),
    *[f"logging.{name}" for name in LOG_METHODS],
)
def _emit_side_effect(
    context: CallContext, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    for argument in map(context.builder.materialize_value, [*arguments, *keywords.values()]):
        if isinstance(argument, Constant) and not argument.is_supported_value():
            is_stream = argument.value is sys.stdout or argument.value is sys.stderr
            if not is_stream and type(argument.value) is not type:  # The call could run any of its methods.
                raise UnsupportedUdfError(f"it passes {describe_object(argument.value)} to {context.name}")
    context.builder.emit_instruction(
        "SIDE_EFFECT", intrinsic_name=context.name.replace("builtins.", "").lstrip("_")
    )
    return NONE


@register_lowering(
    "pyspark.accumulators.Accumulator.add", *[f"logging.Logger.{name}" for name in LOG_METHODS]
)
def _emit_method_side_effect(
    context: CallContext, _receiver: AbstractValue, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    return _emit_side_effect(context, *arguments, **keywords)


@register_lowering("logging.getLogger")
def _get_logger(context: CallContext, /, name: AbstractValue = NONE) -> AbstractValue:
    return Constant(logging.getLogger(require_constant(name, "the name of a logger")))
