"""Lowers the constructors of PySpark's Row and ML vectors, and built-in methods with special arguments."""

from __future__ import annotations

from ..abstract_values import (
    AbstractValue,
    CollectionLiteral,
    Constant,
    UnsupportedUdfError,
    get_constant_of_type,
)
from .registry import CallContext, call_intrinsic, register_lowering

register_lowering(
    "builtins.dict.fromkeys",
    *[
        f"pyspark.ml.linalg.{name}"
        for name in ("Vectors.dense", "Vectors.sparse", "DenseVector", "SparseVector")
    ],
)(call_intrinsic)


@register_lowering("pyspark.sql.types.Row")
def _create_row(context: CallContext, /, **fields: AbstractValue) -> AbstractValue:
    if not fields:
        raise UnsupportedUdfError("it creates a Row with no fields")
    return context.builder.emit_intrinsic("Row", Constant(tuple(fields)), *fields.values())


@register_lowering(".format")
def _format_fields(
    context: CallContext, text: AbstractValue, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    if not keywords:
        return call_intrinsic(context, text, *arguments)
    items = [item for name, value in keywords.items() for item in (Constant(name), value)]
    keyword_dict = context.builder.emit_intrinsic("dict literal", *items)
    return context.builder.emit_intrinsic("format with keywords", text, keyword_dict, *arguments)


@register_lowering(".join")
def _join_strings(context: CallContext, separator: AbstractValue, items: AbstractValue, /) -> AbstractValue:
    """Folds a join of constants, with which a UDF may build a regular expression."""
    strings = items.value if isinstance(items, Constant) else None
    if isinstance(separator, Constant) and type(strings) in (list, tuple):
        # A later change to a captured list is then detected.
        context.builder.captures.intern_constant(strings)
        if {type(separator.value), *map(type, strings or ())} == {str}:
            return Constant(separator.value.join(strings))
    return call_intrinsic(
        context, *context.generator_inliner.collect_generator_argument(".join", [separator, items])
    )


@register_lowering("str.maketrans")
def _create_translation_table(context: CallContext, /, *arguments: AbstractValue) -> AbstractValue:
    values = [
        argument.value if isinstance(argument, CollectionLiteral) else get_constant_of_type(argument, str)
        for argument in arguments
    ]
    try:
        return CollectionLiteral(str.maketrans(*values))
    except (TypeError, ValueError):
        raise UnsupportedUdfError("it calls str.maketrans on something other than literals") from None
