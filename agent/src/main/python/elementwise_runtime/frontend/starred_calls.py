"""Translates calls with `*` and `**` arguments, such as a decorator's `function(*args, **kwargs)`."""

from __future__ import annotations

from dis import Instruction
from types import BuiltinMethodType

from .abstract_values import (
    NULL,
    AbstractValue,
    AttributeAccess,
    CollectionLiteral,
    Constant,
    KeywordArguments,
    UnsupportedUdfError,
    get_constant_of_type,
)
from .call_lowering import CallLowering
from .frame import AbstractFrame
from .opcode_registry import get_stack_effect, register_opcodes


def _get_keyword_arguments(value: AbstractValue) -> dict[str, AbstractValue]:
    keywords: KeywordArguments | None = get_constant_of_type(value, KeywordArguments)
    if keywords is None:
        raise UnsupportedUdfError("it passes ** arguments other than its own **kwargs")
    return keywords.values


def _find_format_string(callee: AbstractValue) -> AbstractValue | None:
    """Return `text` if `callee` is `text.format`."""
    if isinstance(callee, AttributeAccess):
        return callee.receiver if callee.name == "format" else None
    method = get_constant_of_type(callee, BuiltinMethodType)
    return Constant(method.__self__) if method and method.__qualname__ == "str.format" else None


@register_opcodes("DICT_MERGE")
def _merge_keywords(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    """From Python 3.9, a call copies its `**` argument into a new dict."""
    target, source = frame.pop_values(2)
    if not isinstance(target, CollectionLiteral) or target.value:
        raise UnsupportedUdfError("it passes both keywords and ** arguments")
    frame.push(source)


@register_opcodes("CALL_FUNCTION_EX")
def _call_with_starred_arguments(
    frame: AbstractFrame, instruction: Instruction, lowering: CallLowering
) -> None:
    values = frame.pop_values(1 - get_stack_effect(instruction))
    callee, iterable, *mappings = [value for value in values if value is not NULL]
    keyword_arguments = _get_keyword_arguments(mappings[0]) if mappings else {}
    builder = frame.builder
    format_string = _find_format_string(callee)
    if iterable in builder.arguments_by_tuple:
        frame.push(lowering.lower_call(callee, builder.arguments_by_tuple[iterable], keyword_arguments))
    elif format_string and not keyword_arguments:
        frame.push(builder.emit_intrinsic("format with sequence", format_string, iterable))
    else:
        raise UnsupportedUdfError("it makes a call with * or **, other than f(*args, **kwargs)")
