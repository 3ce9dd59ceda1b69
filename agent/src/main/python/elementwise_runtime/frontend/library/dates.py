"""Lowers the constructors and the methods of `datetime`."""

from __future__ import annotations

import importlib
import re
import sys
from functools import lru_cache
from typing import Any

from ..abstract_values import AbstractValue, Constant, ObjectConstant, UnsupportedUdfError
from ..regex_translation import translate_regex
from .registry import CallContext, call_intrinsic, load_pattern, register_lowering

DIRECTIVE_ALTERNATIVES = ("Yy", "mbB", "d", "HI", "M", "S", "f", "p", "z", "aA")
"""The directives that `strptime` supports. A format may have one from each string."""


def is_calendar_name_table(value: Any) -> bool:
    """Return True for `calendar.day_name` and its relatives, which format each name when it is read."""
    value_type = type(value)
    return value_type.__module__ == "calendar" and value_type.__name__ in (
        "_localized_day",
        "_localized_month",
    )


@register_lowering("datetime.date", "datetime.datetime", "datetime.timedelta", "datetime.timezone")
def _construct_object(
    context: CallContext, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    return _call_function(context._replace(name=context.name[len("datetime.") :]), *arguments, **keywords)


@register_lowering(
    "datetime.date.fromisoformat", "datetime.date.fromordinal", "datetime.datetime.utcfromtimestamp"
)
def _call_function(
    context: CallContext, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    context.builder.captures.require_default_time_locale()
    return call_intrinsic(context, *arguments, **keywords)


@register_lowering("datetime.datetime.fromtimestamp", ".timestamp", ".astimezone")
def _call_with_local_zone(
    context: CallContext, value: AbstractValue, /, *arguments: AbstractValue, **keywords: AbstractValue
) -> AbstractValue:
    if "local_zone" in keywords:
        raise UnsupportedUdfError(f"it calls {context.name} with unsupported arguments")
    local_zone = Constant(context.builder.captures.read_local_zone())
    return _call_function(context, value, *arguments, **keywords, local_zone=local_zone)


@register_lowering("datetime.datetime.fromisoformat")
def _parse_iso_datetime(context: CallContext, text: AbstractValue, /) -> AbstractValue:
    return _call_function(context, text, Constant(sys.version_info >= (3, 11)))


@register_lowering(".isocalendar")
def _get_iso_calendar(context: CallContext, date: AbstractValue, /) -> AbstractValue:
    return call_intrinsic(context, date, has_field_names=Constant(sys.version_info >= (3, 9)))


@register_lowering("datetime.datetime.strptime")
def _parse_with_format(
    context: CallContext, text: AbstractValue, date_format: AbstractValue, /
) -> AbstractValue:
    context.builder.captures.require_default_time_locale()
    context.builder.emit_intrinsic("require str", date_format)
    return call_intrinsic(context, load_pattern(context.builder, date_format, _translate_format), text)


def _translate_format(date_format: Any) -> ObjectConstant:
    """Return the pattern that CPython's `strptime` matches for `date_format`."""
    directives = re.findall("%(.?)", date_format.replace("%%", "")) if type(date_format) is str else []
    counts = [sum(map(directives.count, alternatives)) for alternatives in DIRECTIVE_ALTERNATIVES]
    has_year, _, has_day = counts[:3]
    # Newer Pythons warn about a day with no year, or reject it.
    if not directives or max(counts) > 1 or sum(counts) < len(directives) or has_day > has_year:
        raise UnsupportedUdfError("it calls strptime with an unsupported format")
    return translate_regex(_get_format_compiler().pattern(date_format), re.IGNORECASE)


@lru_cache(maxsize=1)
def _get_format_compiler() -> Any:
    return importlib.import_module("_strptime").TimeRE()
