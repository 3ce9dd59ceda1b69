"""Writes a character class of a regular expression in the syntax of `java.util.regex`.

CPython's own engine decides which ASCII characters match, and which others match if case is ignored.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Iterable, Tuple

ClassItem = Tuple[str, Any]
"""("LITERAL", code point), ("RANGE", (first, last)) or ("CATEGORY", a key of CATEGORY_SHORTHANDS)."""

CATEGORY_SHORTHANDS = {
    **{"CATEGORY_DIGIT": r"\d", "CATEGORY_SPACE": r"\s", "CATEGORY_WORD": r"\w"},
    **{"CATEGORY_NOT_DIGIT": r"\D", "CATEGORY_NOT_SPACE": r"\S", "CATEGORY_NOT_WORD": r"\W"},
}

# These have no nested class, because Java 8 and later versions negate one differently.
UNICODE_CATEGORIES = {
    "CATEGORY_DIGIT": r"\p{Nd}",
    "CATEGORY_NOT_DIGIT": r"\P{Nd}",
    "CATEGORY_WORD": r"\p{L}\p{N}_",
    "CATEGORY_NOT_WORD": (
        r"\p{Z}\p{Po}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{S}\p{M}\p{C}\p{Cn}"
        r"\x{203f}\x{2040}\x{2054}\x{fe33}\x{fe34}\x{fe4d}-\x{fe4f}\x{ff3f}"  # Category Pc without "_".
    ),
}

ASCII_SIZE = 0x80
MAX_CODE_POINT = 0x10FFFF
LAST_WHITESPACE = 0x3000
BEFORE_SURROGATES, AFTER_SURROGATES = 0xD7FF, 0xE000

CASED_BLOCKS = (
    (0, 0x2E00),
    (0xA640, 0xAC00),
    (0xFB00, 0xFF60),
    (0x10400, 0x11900),
    (0x16E40, 0x16F00),
    (0x1E900, 0x1E950),
)
"""The half-open ranges that contain every letter that has another case."""


def find_ascii_members(items: tuple[ClassItem, ...], is_negated: bool, flags: int) -> set[int]:
    code_points = _find_matches(items, flags, ((0, ASCII_SIZE),))
    return set(range(ASCII_SIZE)) - code_points if is_negated else code_points


@lru_cache(maxsize=1024)
def format_ascii_class(items: tuple[ClassItem, ...], is_negated: bool, flags: int) -> str:
    """Return a class that is exact for ASCII text. Java tests listed characters faster than ranges."""
    code_points = sorted(find_ascii_members(items, is_negated, flags))
    characters = "".join(map(_format_code_point, code_points or [ASCII_SIZE]))
    return f"[{characters}]" if len(code_points) > 1 else characters


@lru_cache(maxsize=1024)
def format_unicode_class(items: tuple[ClassItem, ...], is_negated: bool, flags: int) -> str:
    parts = [_format_item(kind, value, flags) for kind, value in items]
    if flags & re.IGNORECASE:
        characters = tuple(item for item in items if item[0] != "CATEGORY")
        other_cases = _find_matches(characters, flags, CASED_BLOCKS) - _find_matches(
            characters, 0, CASED_BLOCKS
        )
        parts.append(_format_ranges(_group_ranges(other_cases)))
    body = "".join(parts)
    if not body:
        return "(?s:.)" if is_negated else "(?!)"
    general_class = f"[^{body}]" if is_negated else f"[{body}]"
    if all(kind != "CATEGORY" for kind, _ in items):
        return general_class
    # Java tests the parts of a class one after another, so ASCII characters get a bit mask of their own.
    ascii_members = "".join(map(_format_code_point, sorted(find_ascii_members(items, is_negated, flags))))
    other_characters = f"{_format_code_point(ASCII_SIZE)}-{_format_code_point(MAX_CODE_POINT)}"
    return f"[{ascii_members}[{other_characters}&&{general_class}]]"


def parse_class(kind: str, value: Any, flags: int) -> tuple[tuple[ClassItem, ...], bool, int] | None:
    """Return the arguments of the functions above for a node of CPython's parse tree, if it is a class."""
    items: list[ClassItem]
    if kind in ("LITERAL", "NOT_LITERAL"):
        items, is_negated = [("LITERAL", value)], kind == "NOT_LITERAL"
    elif kind == "ANY":
        items, is_negated = [] if flags & re.DOTALL else [("LITERAL", ord("\n"))], True
    elif kind in ("IN", "CATEGORY"):
        items = [(str(name), operand) for name, operand in (value if kind == "IN" else [(kind, value)])]
        is_negated = items[0][0] == "NEGATE"
        items = items[is_negated:]
    else:
        return None
    named_items = tuple((name, str(operand) if name == "CATEGORY" else operand) for name, operand in items)
    return named_items, is_negated, flags & (re.IGNORECASE | re.ASCII)


def _format_item(kind: str, value: Any, flags: int) -> str:
    if kind != "CATEGORY":
        return _format_ranges([value if kind == "RANGE" else (value, value)])
    if value in UNICODE_CATEGORIES and not flags & re.ASCII:
        return UNICODE_CATEGORIES[value]
    # The other categories are whitespace, or are limited to ASCII, or are the complement of those.
    ranges = _group_ranges(_find_matches(((kind, value),), flags & re.ASCII, ((0, LAST_WHITESPACE + 1),)))
    return _format_ranges([*ranges, *[(LAST_WHITESPACE + 1, MAX_CODE_POINT)] * ("NOT" in value)])


def _find_matches(items: tuple[ClassItem, ...], flags: int, blocks: tuple[tuple[int, int], ...]) -> set[int]:
    """Return the code points in `blocks` that CPython matches with the class of `items`."""
    source = "".join(
        CATEGORY_SHORTHANDS[value]
        if kind == "CATEGORY"
        else "-".join(f"\\U{code_point:08x}" for code_point in (value if kind == "RANGE" else [value]))
        for kind, value in items
    )
    return set(map(ord, re.findall(f"[{source}]", _list_characters(blocks), flags))) if source else set()


@lru_cache(maxsize=None)
def _list_characters(blocks: tuple[tuple[int, int], ...]) -> str:
    return "".join("".join(map(chr, range(*block))) for block in blocks)


def _group_ranges(code_points: set[int]) -> list[tuple[int, int]]:
    first_code_points = sorted(code_point for code_point in code_points if code_point - 1 not in code_points)
    last_code_points = sorted(code_point for code_point in code_points if code_point + 1 not in code_points)
    return list(zip(first_code_points, last_code_points))


def _format_ranges(ranges: Iterable[tuple[int, int]]) -> str:
    """Omits the surrogates, which occur only in pairs here, but which Java might match one at a time."""
    return "".join(
        _format_code_point(first) + (f"-{_format_code_point(last)}" if first < last else "")
        for start, end in ranges
        for first, last in ((start, min(end, BEFORE_SURROGATES)), (max(start, AFTER_SURROGATES), end))
        if first <= last
    )


def _format_code_point(code_point: int) -> str:
    return f"\\x{{{code_point:x}}}"
