"""Finds the characters with which a match can start, so that a search can skip all others.

CPython's engine does this too. Java's tries the pattern at each offset, which is ten times as slow.
"""

from __future__ import annotations

from typing import Any, Iterable

from .regex_classes import ASCII_SIZE, find_ascii_members, parse_class

LOWERCASE_LETTERS = frozenset(range(ord("a"), ord("z") + 1))
START_ANCHORS = ("AT_BEGINNING", "AT_BEGINNING_STRING")


def tabulate_first_characters(tree: Any) -> bytes:
    """Return a byte for each ASCII character, which is 0 if no match of the parsed pattern starts with it.

    The result is empty if a match can be empty, or if skipping would not pay: the pattern is anchored, or
    starts with any letter.
    """
    if tree.getwidth()[0] == 0 or str(tree[0][1]) in START_ANCHORS:
        return b""
    code_points = _find_first_characters(tree, tree.state.flags)
    if code_points >= LOWERCASE_LETTERS:
        return b""
    return bytes(code_point in code_points for code_point in range(ASCII_SIZE))


def _find_first_characters(nodes: Any, flags: int) -> set[int]:
    """Return a superset of the ASCII characters that the sequence `nodes` can consume first."""
    code_points: set[int] = set()
    for index, (kind, value) in enumerate(nodes):
        code_points.update(_find_in_node(str(kind), value, flags))
        if nodes[index : index + 1].getwidth()[0] > 0:
            break
    return code_points


def _find_in_node(kind: str, value: Any, flags: int) -> Iterable[int]:
    character_class = parse_class(kind, value, flags)
    if character_class:
        return find_ascii_members(*character_class)
    if kind in ("AT", "ASSERT", "ASSERT_NOT"):
        return ()
    if kind == "BRANCH":
        return [code_point for branch in value[1] for code_point in _find_first_characters(branch, flags)]
    if kind == "SUBPATTERN":
        _number, added_flags, removed_flags, body = value
        return _find_first_characters(body, (flags | added_flags) & ~removed_flags)
    if kind in ("MAX_REPEAT", "MIN_REPEAT"):
        return _find_first_characters(value[2], flags)
    return range(ASCII_SIZE)
