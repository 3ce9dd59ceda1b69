"""Rewrites a regular expression, as CPython parses it, in the syntax of `java.util.regex`.

Every character and class is written out as code points, so Java's flags and shorthands play no part. A
pattern is translated twice: for ASCII text, where Java tests a class with one bit mask, and for any text.
"""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from functools import lru_cache
from typing import Any, Iterable

from .abstract_values import ObjectConstant, UnsupportedUdfError
from .regex_classes import ClassItem, format_ascii_class, format_unicode_class, parse_class
from .regex_prefix import tabulate_first_characters

regex_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

SUPPORTED_FLAGS = re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE | re.ASCII | re.UNICODE

MAX_PATTERN_LENGTH = 10_000

MAX_EMPTY_CHOICES = 10
"""Limits the choices that can match no text, because backtracking over them reads no character.

The JVM bounds a search by counting the characters that it reads.
"""

SUPPLEMENTARY_MARKER = "\U00010000{0}"
"""Matches no text. Java steps over a surrogate pair as a whole only if the pattern contains one."""

WORD_CLASS = (("CATEGORY", "CATEGORY_WORD"),)


@lru_cache(maxsize=512)
def translate_regex(source: str | bytes, flags: int) -> ObjectConstant:
    """Return the constant for the JVM's `PyPattern`, or reject the UDF."""
    tree = _parse_regex(source, int(flags))
    ascii_translator, unicode_translator = _RegexTranslator(True), _RegexTranslator(False)
    ascii_regex = ascii_translator.format_sequence(tree, tree.state.flags, True)
    unicode_regex = unicode_translator.format_sequence(tree, tree.state.flags, True)
    return ObjectConstant(
        "pattern",
        (
            ascii_regex,
            unicode_regex + SUPPLEMENTARY_MARKER,
            tree.state.groups - 1,
            tuple(tree.state.groupdict.items()),
            tuple(unicode_translator.unreliable_groups),
            unicode_translator.uses_categories,
            unicode_translator.has_backreference,
            tabulate_first_characters(tree),
        ),
    )


def _parse_regex(source: str | bytes, flags: int) -> Any:
    if type(source) is not str or len(source) > MAX_PATTERN_LENGTH or flags & ~SUPPORTED_FLAGS:
        raise UnsupportedUdfError(
            "it uses a regular expression of bytes, or with an unsupported flag or length"
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            tree = regex_parser.parse(source, flags)
            re.compile(source, flags)  # Rejects a lookbehind of variable width, for example.
    except (re.error, Warning, ValueError, OverflowError):
        raise UnsupportedUdfError("it uses an invalid or deprecated regular expression") from None
    return tree


def _reject_construct(description: str) -> UnsupportedUdfError:
    return UnsupportedUdfError(f"it uses a regular expression with {description}")


class _RegexTranslator:
    """Translates one pattern.

    Attributes:
        unreliable_groups: The groups in a repeat or a lookaround, where the two engines undo a capture
            differently as they backtrack. Reading one falls back to Python.
        uses_categories: Whether a match depends on the JDK's Unicode tables.
    """

    def __init__(self, is_for_ascii: bool) -> None:
        self.is_for_ascii = is_for_ascii
        self.unreliable_groups: list[int] = []
        self.uses_categories = False
        self.has_backreference = False
        self._empty_choice_count = 0

    def format_sequence(self, nodes: Iterable[Any], flags: int, are_captures_reliable: bool) -> str:
        return "".join(
            self._format_node(str(kind), value, flags, are_captures_reliable) for kind, value in nodes
        )

    def _format_node(self, kind: str, value: Any, flags: int, are_captures_reliable: bool) -> str:
        """Return an atom, to which a quantifier may be appended, unless the node is itself a repeat."""
        character_class = parse_class(kind, value, flags)
        if character_class:
            return self._format_class(*character_class)
        if kind == "AT":
            return self._format_anchor(str(value), flags)
        if kind == "BRANCH":
            self._count_empty_choices(sum(branch.getwidth()[0] == 0 for branch in value[1]) - 1)
            branches = [self.format_sequence(branch, flags, are_captures_reliable) for branch in value[1]]
            return f"(?:{'|'.join(branches)})"
        if kind == "SUBPATTERN":
            return self._format_group(value, flags, are_captures_reliable)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            repeat = self._format_repeat(value, flags, are_captures_reliable)
            return repeat + ("?" if kind == "MIN_REPEAT" else "")
        if kind in ("ASSERT", "ASSERT_NOT"):
            direction, body = value
            operator = ("<" if direction < 0 else "") + ("=" if kind == "ASSERT" else "!")
            return f"(?{operator}{self.format_sequence(body, flags, False)})"
        if kind == "GROUPREF":
            if flags & re.IGNORECASE or value in self.unreliable_groups:
                raise _reject_construct("a backreference that ignores case, or to a repeated group")
            self.has_backreference = True
            return f"(?:\\{value:d})"
        raise _reject_construct(f"the construct {kind}")

    def _format_group(self, group: Any, flags: int, is_reliable: bool) -> str:
        number, added_flags, removed_flags, body = group
        if added_flags & (re.ASCII | re.UNICODE):
            raise _reject_construct("a group that changes the ASCII flag")
        if number and not is_reliable:
            self.unreliable_groups.append(number)
        inner_regex = self.format_sequence(body, (flags | added_flags) & ~removed_flags, is_reliable)
        return f"({inner_regex})" if number else f"(?:{inner_regex})"

    def _format_repeat(self, repeat: Any, flags: int, is_reliable: bool) -> str:
        min_count, max_count, body = repeat
        is_optional = (min_count, max_count) == (0, 1)
        if body.getwidth()[0] == 0:
            if not is_optional:
                raise _reject_construct("a repeat of something that can be empty")
            self._count_empty_choices(1)
        atom = self.format_sequence(body, flags, is_reliable and is_optional)
        if len(body) != 1 or str(body[0][0]) in ("MAX_REPEAT", "MIN_REPEAT"):
            atom = f"(?:{atom})"
        if max_count == regex_parser.MAXREPEAT:
            return atom + {0: "*", 1: "+"}.get(min_count, f"{{{min_count:d},}}")
        return atom + ("?" if is_optional else f"{{{min_count:d},{max_count:d}}}")

    def _format_anchor(self, name: str, flags: int) -> str:
        if name == "AT_BEGINNING" and flags & re.MULTILINE:
            return r"(?<![^\n])"
        if name in ("AT_BEGINNING", "AT_BEGINNING_STRING"):
            return r"\A"
        if name == "AT_END":
            return r"(?=\n|\z)" if flags & re.MULTILINE else r"(?=\n?\z)"
        if name == "AT_END_STRING":
            return r"\z"
        if name != "AT_BOUNDARY":
            raise _reject_construct(r"\B")
        if self.is_for_ascii:
            return r"\b"
        word = self._format_class(WORD_CLASS, False, flags & (re.IGNORECASE | re.ASCII))
        return f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"

    def _format_class(self, items: tuple[ClassItem, ...], is_negated: bool, flags: int) -> str:
        if self.is_for_ascii:
            return format_ascii_class(items, is_negated, flags)
        regex = format_unicode_class(items, is_negated, flags)
        self.uses_categories |= "\\p" in regex.lower()
        return regex

    def _count_empty_choices(self, choice_count: int) -> None:
        self._empty_choice_count += max(choice_count, 0)
        if self._empty_choice_count > MAX_EMPTY_CHOICES:
            raise _reject_construct(f"over {MAX_EMPTY_CHOICES} choices that can be empty")
