"""Lowers the functions of `json`, `base64`, `hashlib`, `zlib` and `unicodedata`."""

from __future__ import annotations

import sys
import unicodedata
from functools import lru_cache

from ..abstract_values import AbstractValue, Constant, UnsupportedUdfError, get_constant_of_type
from .registry import CallContext, call_intrinsic, register_lowering

NO_DATA = Constant(b"")
HASH_ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")

TABULATED_CODE_POINTS = range(0x20000)
"""The characters whose properties are sent to the JVM: all up to the emoji. Others fall back to Python."""

register_lowering(
    *("json.loads", "zlib.crc32", "unicodedata.normalize"),
    *("base64.b64encode", "base64.b64decode", "base64.urlsafe_b64encode", "base64.urlsafe_b64decode"),
)(call_intrinsic)


@register_lowering("json.dumps")
def _dump_json(context: CallContext, /, obj: AbstractValue, **keywords: AbstractValue) -> AbstractValue:
    # `default=str` matters only for a value that the intrinsic leaves to Python.
    default = keywords.get("default")
    if isinstance(default, Constant) and default.value is str:
        del keywords["default"]
    return call_intrinsic(context, obj, **keywords)


@register_lowering(*[f"_hashlib.openssl_{algorithm}" for algorithm in HASH_ALGORITHMS])
def _create_hash(
    context: CallContext, data: AbstractValue = NO_DATA, /, *, usedforsecurity: AbstractValue | None = None
) -> AbstractValue:
    if usedforsecurity and (sys.version_info < (3, 9) or get_constant_of_type(usedforsecurity, bool) is None):
        raise UnsupportedUdfError("it passes usedforsecurity, which needs Python 3.9 and a constant bool")
    return _create_hash_by_name(context, Constant(context.name.rpartition("_")[2]), data)


@register_lowering("hashlib.__hash_new")
def _create_hash_by_name(
    context: CallContext, name: AbstractValue, data: AbstractValue = NO_DATA, /
) -> AbstractValue:
    return context.builder.emit_intrinsic("hashlib.new", name, data)


@register_lowering("unicodedata.combining")
def _get_combining_class(context: CallContext, character: AbstractValue, /) -> AbstractValue:
    return context.builder.emit_intrinsic(
        "character property", Constant(_tabulate_combining_classes()), character
    )


@register_lowering("unicodedata.category")
def _get_category(context: CallContext, character: AbstractValue, /) -> AbstractValue:
    names, name_indexes = _tabulate_categories()
    name_index = context.builder.emit_intrinsic("character property", Constant(name_indexes), character)
    return context.builder.emit_intrinsic("[]", Constant(names), name_index)


@lru_cache(maxsize=1)
def _tabulate_combining_classes() -> bytes:
    return bytes(map(unicodedata.combining, map(chr, TABULATED_CODE_POINTS)))


@lru_cache(maxsize=1)
def _tabulate_categories() -> tuple[tuple[str, ...], bytes]:
    """Return the categories' names, and for each code point an index into them."""
    categories = list(map(unicodedata.category, map(chr, TABULATED_CODE_POINTS)))
    index_by_name = {name: index for index, name in enumerate(sorted(set(categories)))}
    return tuple(index_by_name), bytes(map(index_by_name.__getitem__, categories))
