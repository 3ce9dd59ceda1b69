"""Lowers the constructor of `decimal.Decimal`."""

from __future__ import annotations

import re
from decimal import Decimal

from ..abstract_values import AbstractValue, Constant, get_constant_of_type
from .registry import CallContext, register_lowering

UNSIGNED_LITERAL = re.compile(r"[0-9]{1,40}(\.[0-9]{1,40})?")


@register_lowering("decimal.Decimal")
def _create_decimal(context: CallContext, /, value: AbstractValue) -> AbstractValue:
    context.builder.captures.require_default_decimal_context()
    literal = get_constant_of_type(value, str)
    if literal and UNSIGNED_LITERAL.fullmatch(literal):
        return Constant(Decimal(literal))
    return context.builder.emit_intrinsic("Decimal", value)
