"""Expands the built-ins that take a generator or a function into loops, since neither is an IR value.

The loops call intrinsics, which are Java implementations of Python operations. Their names follow Python's
syntax: ".append" is a method, "[]" a subscript, and "[]=" an item assignment.
"""

from __future__ import annotations

from contextlib import nullcontext
from typing import Callable

from .abstract_values import (
    NONE,
    AbstractValue,
    AttributeAccess,
    CollectionLiteral,
    Constant,
    Generator,
    ItemConsumer,
    Register,
    UnsupportedUdfError,
    get_constant_of_type,
    is_generator,
)
from .ir_builder import IrBuilder

EAGER_ITERABLE_INDEXES = {
    **dict.fromkeys("sum min max sorted list tuple set frozenset".split(), 0),
    ".join": 1,
}
"""The built-ins that exhaust an iterable immediately, each with the index of that argument."""


INTERLEAVING_BUILTINS = ("sum", "min", "max", "set", "frozenset")
"""These process each item as it is yielded, and so might raise another error before the generator does."""


class GeneratorInliner:
    """Emits the loops. `lower_call(callee, arguments, keyword_arguments)` emits a call in a loop's body."""

    def __init__(
        self,
        builder: IrBuilder,
        lower_call: Callable[[AbstractValue, list[AbstractValue], dict[str, AbstractValue]], AbstractValue],
    ) -> None:
        self._builder = builder
        self._lower_call = lower_call

    def try_inline_builtin(
        self, name: str, arguments: list[AbstractValue], keyword_arguments: dict[str, AbstractValue]
    ) -> AbstractValue | None:
        """Expand a call of the built-in `name` and return its result, or return None if it needs no loop."""
        if name in ("sorted", "min", "max") and len(arguments) == 1 and "key" in keyword_arguments:
            return self._inline_key_function(name, arguments[0], keyword_arguments)
        if name == ".sort" and len(arguments) == 1 and "key" in keyword_arguments:
            return self._inline_sort(arguments[0], keyword_arguments)
        if keyword_arguments or not arguments:
            return None
        if name in ("map", "filter") and len(arguments) == 2:
            return self._inline_map_or_filter(arguments[0], arguments[1], is_filter=name == "filter")
        if name == ".extend" and len(arguments) == 2 and is_generator(arguments[1]):
            return self._inline_extend(*arguments)
        if not is_generator(arguments[0]):
            return None
        if name in ("any", "all") and len(arguments) == 1:
            return self._inline_any_or_all(arguments[0], is_any=name == "any")
        if name == "dict" and len(arguments) == 1:
            return self._inline_dict(arguments[0])
        if name == "next" and len(arguments) == 2:
            default = self._builder.move_to_new_register(arguments[1])
            return self._emit_search_loop(arguments[0], lambda item: (Constant(False), item), default)
        return None

    def collect_generator_argument(self, name: str, arguments: list[AbstractValue]) -> list[AbstractValue]:
        """Return `arguments`, with a list in place of a generator that the built-in `name` would exhaust."""
        index = EAGER_ITERABLE_INDEXES.get(name, -1)
        if index >= 0 and len(arguments) == index + 1 and is_generator(arguments[index]):
            items = self._emit_empty_list()
            emit_loop = self._prepare_loop(arguments[index])
            if name == ".join":
                self._builder.emit_intrinsic("require str", arguments[0])
            with self._builder.suspend_handlers() if name in INTERLEAVING_BUILTINS else nullcontext():
                emit_loop(lambda item: self._builder.emit_intrinsic(".append", items, item))
            return [*arguments[:index], items]
        return arguments

    def collect_unpacked_items(self, iterable: AbstractValue, target_count: int) -> AbstractValue:
        """Return `iterable`, or for a generator the list of items that `target_count` targets receive."""
        if not is_generator(iterable):
            return iterable
        items, count = self._emit_empty_list(), Constant(target_count)
        self._prepare_loop(iterable)(
            lambda item: self._builder.emit_intrinsic("append unpacked item", items, item, count)
        )
        return items

    def map_to_list(self, function: AbstractValue, iterable: AbstractValue) -> AbstractValue:
        """Emit `list(map(function, iterable))`."""
        return self.collect_generator_argument(
            "list", [self._inline_map_or_filter(function, iterable, False)]
        )[0]

    def _prepare_loop(self, iterable: AbstractValue) -> Callable[[ItemConsumer], object]:
        """Emit `iter(iterable)` now, as Python would, and return a function that emits the loop over it."""
        generator: Generator | None = get_constant_of_type(iterable, Generator)
        if generator:
            return generator.emit_loop
        builder = self._builder
        iterator = builder.emit_iterator(iterable)

        def emit_loop(consume_item: ItemConsumer) -> None:
            header_block, exit_block = builder.create_block(), builder.create_block()
            builder.emit_jump(header_block)
            builder.current_block = header_block
            builder.emit_jump_if_false(builder.emit_predicate("has next", iterator), exit_block)
            consume_item(builder.emit_intrinsic("next", iterator))
            builder.emit_jump(header_block)
            builder.current_block = exit_block

        return emit_loop

    def _inline_map_or_filter(
        self, function: AbstractValue, iterable: AbstractValue, is_filter: bool
    ) -> AbstractValue:
        builder = self._builder
        self._emit_receiver_check(function)
        emit_loop = self._prepare_loop(iterable)

        def map_item(item: AbstractValue, consume_item: ItemConsumer) -> None:
            consume_item(self._lower_call(function, [item], {}))

        def filter_item(item: AbstractValue, consume_item: ItemConsumer) -> None:
            is_identity = isinstance(function, Constant) and function.value is None
            next_item_block = builder.create_block()
            condition = item if is_identity else self._lower_call(function, [item], {})
            builder.emit_jump_if_false(condition, next_item_block)
            consume_item(item)
            builder.emit_jump(next_item_block)
            builder.current_block = next_item_block

        process_item = filter_item if is_filter else map_item
        return Constant(
            Generator(lambda consume_item: emit_loop(lambda item: process_item(item, consume_item)))
        )

    def _inline_key_function(
        self, name: str, iterable: AbstractValue, keyword_arguments: dict[str, AbstractValue]
    ) -> AbstractValue:
        """Build parallel lists of items and keys, and pass them to the intrinsic `<name> by key`."""
        builder, key_function = self._builder, keyword_arguments["key"]
        self._emit_receiver_check(key_function)
        if name == "sorted":  # Unlike `min` and `max`, it reads all items before it computes the first key.
            iterable = builder.emit_intrinsic("list", *self.collect_generator_argument(name, [iterable]))
        items, keys = self._emit_empty_list(), self._emit_empty_list()

        def append_item_and_key(item: AbstractValue) -> None:
            builder.emit_intrinsic(".append", items, item)
            builder.emit_intrinsic(".append", keys, self._lower_call(key_function, [item], {}))

        emit_loop = self._prepare_loop(iterable)
        with builder.suspend_handlers() if name in INTERLEAVING_BUILTINS else nullcontext():
            emit_loop(append_item_and_key)
        other_keywords = {keyword: value for keyword, value in keyword_arguments.items() if keyword != "key"}
        return builder.emit_intrinsic_with_keywords(f"{name} by key", [items, keys], other_keywords)

    def _inline_sort(self, receiver: AbstractValue, keyword_arguments: dict[str, AbstractValue]) -> Register:
        builder = self._builder
        target = builder.materialize_value(receiver)
        with builder.suspend_handlers():  # A handler would find the list empty.
            items = builder.emit_intrinsic("sort with a key", target)
            modification_check = builder.emit_intrinsic("watch list", target)
            sorted_items = self._inline_key_function("sorted", items, keyword_arguments)
            return builder.emit_intrinsic("restore items", target, modification_check, sorted_items)

    def _inline_extend(self, receiver: AbstractValue, generator: AbstractValue) -> AbstractValue:
        """Append each item as soon as it is yielded, since the generator may read the list."""
        builder = self._builder
        target = builder.move_to_new_register(receiver)
        builder.emit_intrinsic("require list", target)
        self._prepare_loop(generator)(lambda item: builder.emit_intrinsic(".append", target, item))
        return NONE

    def _emit_receiver_check(self, function: AbstractValue) -> None:
        """If `function` is a bound method such as `table.get`, check that its receiver has that method.

        Python raises AttributeError on the lookup, even if the iterable is empty and no call follows.
        """
        if not isinstance(function, AttributeAccess):
            return
        for receiver_type in (str, dict):
            if hasattr(receiver_type, function.name):
                self._builder.emit_intrinsic(f"require {receiver_type.__name__}", function.receiver)
                return
        raise UnsupportedUdfError(f"it uses the method {function.name} as a value")

    def _inline_dict(self, generator: AbstractValue) -> AbstractValue:
        """Unpack each pair as soon as it is yielded, since the generator may mutate it afterwards."""
        builder = self._builder
        result = builder.materialize_value(CollectionLiteral({}))

        def insert_pair(item: AbstractValue) -> None:
            pair = builder.emit_intrinsic("unpack", item, Constant(2))
            key = builder.emit_intrinsic("[]", pair, Constant(0))
            value = builder.emit_intrinsic("[]", pair, Constant(1))
            builder.emit_intrinsic("[]=", result, key, value)

        self._prepare_loop(generator)(insert_pair)
        return result

    def _inline_any_or_all(self, generator: AbstractValue, is_any: bool) -> AbstractValue:
        def test_item(item: AbstractValue) -> tuple[AbstractValue, AbstractValue]:
            return self._builder.emit_not(item) if is_any else item, Constant(is_any)

        return self._emit_search_loop(generator, test_item, Constant(not is_any))

    def _emit_search_loop(
        self,
        generator: AbstractValue,
        test_item: Callable[[AbstractValue], tuple[AbstractValue, AbstractValue]],
        default: AbstractValue,
    ) -> Register:
        """Emit a loop that may exit early, and return its result, which is `default` if it does not.

        `test_item(item)` returns the condition for continuing past `item`, and the result if it is false.
        """
        builder = self._builder
        result, exit_block = builder.allocate_register(), builder.create_block()

        def consume_item(item: AbstractValue) -> None:
            should_continue, early_result = test_item(item)
            builder.emit_move(result, early_result)
            builder.emit_jump_if_false(should_continue, exit_block)

        self._prepare_loop(generator)(consume_item)
        builder.emit_move(result, default)
        builder.emit_jump(exit_block)
        builder.current_block = exit_block
        return result

    def _emit_empty_list(self) -> AbstractValue:
        return self._builder.materialize_value(CollectionLiteral([]))
