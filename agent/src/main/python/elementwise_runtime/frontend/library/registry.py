"""The tables of lowerings, and the helpers that several libraries share."""

from __future__ import annotations

import inspect
from typing import Any, Callable, NamedTuple, TypeVar

from ..abstract_values import AbstractValue, Constant, ObjectConstant, UnsupportedUdfError
from ..generator_inlining import GeneratorInliner
from ..ir_builder import IrBuilder


class CallContext(NamedTuple):
    name: str
    """The key under which the lowering is registered."""
    builder: IrBuilder
    generator_inliner: GeneratorInliner


Lowering = Callable[..., AbstractValue]
LoweringT = TypeVar("LoweringT", bound=Lowering)

FUNCTION_LOWERINGS: dict[str, Lowering] = {}
"""By qualified name, such as "re.sub"."""

METHOD_LOWERINGS: dict[str, Lowering] = {}
"""By a name such as ".sub", for the methods of run-time values that need more than a call of an intrinsic."""


def register_lowering(*names: str) -> Callable[[LoweringT], LoweringT]:
    def add_lowering(lowering: LoweringT) -> LoweringT:
        for name in names:
            (METHOD_LOWERINGS if name.startswith(".") else FUNCTION_LOWERINGS)[name] = lowering
        return lowering

    return add_lowering


def apply_lowering(
    lowering: Lowering,
    context: CallContext,
    arguments: list[AbstractValue],
    keyword_arguments: dict[str, AbstractValue],
) -> AbstractValue:
    try:
        inspect.signature(lowering).bind(context, *arguments, **keyword_arguments)
    except TypeError:
        raise UnsupportedUdfError(f"it calls {context.name} with unsupported arguments") from None
    return lowering(context, *arguments, **keyword_arguments)


def call_intrinsic(
    context: CallContext, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    """The lowering of a function whose intrinsic has the same name and parameters."""
    return context.builder.emit_intrinsic_with_keywords(context.name, list(arguments), keywords)


def load_pattern(
    builder: IrBuilder, source: AbstractValue, translate_source: Callable[[Any], ObjectConstant]
) -> AbstractValue:
    """Return `translate_source(source)`, where `source` is a regular expression or a date format.

    If `source` is not a constant, it is looked up at run time among the strings of the constant pool. That
    covers a loop over a list of formats, for example.
    """
    if isinstance(source, Constant):
        return Constant(translate_source(source.value))
    patterns_by_source = builder.captures.create_pattern_table(translate_source)
    return builder.emit_intrinsic("computed pattern", Constant(patterns_by_source), source)
