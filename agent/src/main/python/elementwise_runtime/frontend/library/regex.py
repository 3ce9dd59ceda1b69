"""Lowers the functions of `re` to the methods of a compiled pattern."""

from __future__ import annotations

import re
from typing import Any

from ..abstract_values import AbstractValue, Constant, ObjectConstant, UnsupportedUdfError, require_constant
from ..regex_translation import translate_regex
from .registry import CallContext, load_pattern, register_lowering

ZERO = Constant(0)


@register_lowering("re.compile")
def _compile_pattern(
    context: CallContext, /, pattern: AbstractValue, flags: AbstractValue = ZERO
) -> AbstractValue:
    flag_bits = require_constant(flags, "the flags of a regular expression")
    if type(flag_bits) not in (int, re.RegexFlag):
        raise UnsupportedUdfError("the flags of a regular expression are not an int")
    if flag_bits:  # Python rejects flags for a pattern that is already compiled.
        context.builder.emit_intrinsic("require str", pattern)

    def translate_source(source: Any) -> ObjectConstant:
        if type(source) is re.Pattern:
            return translate_regex(source.pattern, source.flags)
        if type(source) is ObjectConstant and source.kind == "pattern":
            return source
        return translate_regex(source if type(source) is str else b"", int(flag_bits))

    return load_pattern(context.builder, pattern, translate_source)


@register_lowering("re.match", "re.prefixmatch", "re.fullmatch", "re.search", "re.findall", "re.finditer")
def _search_text(
    context: CallContext, /, pattern: AbstractValue, string: AbstractValue, flags: AbstractValue = ZERO
) -> AbstractValue:
    method_name = context.name[len("re") :].replace("prefix", "")  # From Python 3.15, `match` is an alias.
    return context.builder.emit_intrinsic(method_name, _compile_pattern(context, pattern, flags), string)


@register_lowering("re.split")
def _split_text(
    context: CallContext,
    /,
    pattern: AbstractValue,
    string: AbstractValue,
    maxsplit: AbstractValue = ZERO,
    flags: AbstractValue = ZERO,
) -> AbstractValue:
    return context.builder.emit_intrinsic(
        "Pattern.split", _compile_pattern(context, pattern, flags), string, maxsplit
    )


@register_lowering("re.sub")
def _substitute(
    context: CallContext,
    /,
    pattern: AbstractValue,
    repl: AbstractValue,
    string: AbstractValue,
    count: AbstractValue = ZERO,
    flags: AbstractValue = ZERO,
) -> AbstractValue:
    return _substitute_with_pattern(context, _compile_pattern(context, pattern, flags), repl, string, count)


@register_lowering(".sub")
def _substitute_with_pattern(
    context: CallContext,
    pattern: AbstractValue,
    /,
    repl: AbstractValue,
    string: AbstractValue,
    count: AbstractValue = ZERO,
) -> AbstractValue:
    builder = context.builder
    if not isinstance(repl, Constant) or repl.is_supported_value():
        return builder.emit_intrinsic(".sub", pattern, repl, string, count)
    text = builder.move_to_new_register(string)
    matches = builder.emit_intrinsic("list matches", pattern, text, count)
    replacements = context.generator_inliner.map_to_list(repl, matches)
    return builder.emit_intrinsic("replace matches", text, matches, replacements)


@register_lowering("re.escape")
def _escape_text(context: CallContext, /, pattern: AbstractValue) -> AbstractValue:
    text = require_constant(pattern, "the argument of re.escape")
    if type(text) is not str:
        raise UnsupportedUdfError("the argument of re.escape is not a str")
    return Constant(re.escape(text))
