"""Lowers list, tuple, set and dict literals, and folds those that contain only constants."""

from __future__ import annotations

from typing import Any

from .abstract_values import (
    SCALAR_TYPES,
    AbstractValue,
    CollectionLiteral,
    Constant,
    get_constant_of_type,
    is_generator,
)
from .frame import AbstractFrame
from .ir_builder import IrBuilder

INSERTION_METHODS = {
    "LIST_APPEND": "append",
    "LIST_EXTEND": "extend",
    "SET_ADD": "add",
    "SET_UPDATE": "update",
    "MAP_ADD": "__setitem__",
    "DICT_UPDATE": "update",
}
"""The equivalent method for each opcode that inserts into a literal or a comprehension's result."""


def build_collection(builder: IrBuilder, collection_type: Any, items: list[AbstractValue]) -> AbstractValue:
    """Return a `collection_type` with `items`. For a dict, `items` alternates between keys and values."""
    if collection_type is tuple:
        if all(isinstance(item, Constant) and not is_generator(item) for item in items):
            return Constant(tuple(_unwrap_constants(items)))
    elif all(map(_is_foldable, items)):
        keys = {set: items, dict: items[::2]}.get(collection_type, [])
        if all(map(_is_hashable, keys)):
            values = _unwrap_constants(items)
            return CollectionLiteral(
                dict(zip(values[::2], values[1::2])) if collection_type is dict else collection_type(values)
            )
    return builder.emit_intrinsic(f"{collection_type.__name__} literal", *items)


def insert_items(frame: AbstractFrame, opname: str, items: list[AbstractValue], depth: int) -> None:
    """Apply the insertion opcode `opname` to `items` and the collection at `frame.stack[-depth]`."""
    collection, method_name = frame.stack[-depth], INSERTION_METHODS[opname]
    if isinstance(collection, CollectionLiteral) and _can_fold_insertion(opname, items):
        getattr(collection.value, method_name)(*_unwrap_constants(items))
    else:
        intrinsic_name = "[]=" if opname == "MAP_ADD" else f".{method_name}"
        frame.builder.emit_intrinsic(intrinsic_name, frame.materialize_stack_value(depth), *items)


def _can_fold_insertion(opname: str, items: list[AbstractValue]) -> bool:
    """Return True for the constant insertions with which CPython builds a long literal."""
    first_item = items[0]
    if opname == "DICT_UPDATE":
        return isinstance(first_item, CollectionLiteral) and type(first_item.value) is dict
    if opname in ("LIST_EXTEND", "SET_UPDATE"):
        new_items = get_constant_of_type(first_item, tuple) or get_constant_of_type(first_item, frozenset)
        return bool(new_items) and _is_foldable(first_item)
    return all(map(_is_foldable, items)) and (opname == "LIST_APPEND" or _is_hashable(first_item))


def _is_foldable(item: AbstractValue) -> bool:
    """Return True if `item` is a nested literal or an immutable constant.

    A list from a global or a closure is excluded: compiled code evaluates a folded literal by deep-copying
    it, and would copy that list instead of aliasing it.
    """
    return isinstance(item, CollectionLiteral) or (isinstance(item, Constant) and _is_immutable(item.value))


def _is_hashable(foldable_item: AbstractValue) -> bool:
    return isinstance(foldable_item, Constant)


def _is_immutable(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(_is_immutable, value))
    return type(value) in SCALAR_TYPES


def _unwrap_constants(items: list[AbstractValue]) -> list[Any]:
    return [item.value for item in items if isinstance(item, (Constant, CollectionLiteral))]
