"""The abstract counterpart of a CPython frame: the operand stack, variables and control flow of one call."""

from __future__ import annotations

import dis
from collections import Counter
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from .abstract_values import (
    NULL,
    AbstractValue,
    Cell,
    Closure,
    Constant,
    FinallyExit,
    ItemConsumer,
    Register,
    TypeOf,
    UnsupportedUdfError,
    describe_object,
    get_constant_of_type,
    is_generator,
    is_object_value,
)
from .ir_builder import IrBuilder
from .source_locations import list_locations


class Handler(NamedTuple):
    """Where CPython continues after an exception.

    It truncates the stack to `stack_depth`, and pushes `null_count` slots that only it reads, and then the
    exception `error_count` times.
    """

    offset: int
    stack_depth: int
    null_count: int
    error_count: int


class DecodedCode(NamedTuple):
    instructions: list[dis.Instruction]
    locations: list[str]
    index_by_offset: dict[int, int]
    store_counts: Counter[str]
    """The number of instructions that assign to each variable."""
    handler_by_offset: dict[int, Handler]
    """The exception table of Python 3.11 and later. It is empty if the code has no `try` statement."""


class EntryState(NamedTuple):
    """A basic block, with the frame's state on entry to it."""

    block: int
    stack: list[AbstractValue]
    try_blocks: tuple[Handler, ...]


class AbstractFrame:
    """The state of one inlined call of `function` while its bytecode is translated.

    Each variable has a virtual register of the IR. A register holds only data, such as a number, a string or
    a collection. A variable that holds a function or a module is therefore a *static variable*: it must be
    assigned only once, and loads resolve to that object at translation time. So do the loads of a string or
    a pattern that is assigned only once, which lets a library function specialize on it, and of `*args`.

    Attributes:
        consume_item: Receives each yielded value if `function` is a generator expression, else None.
        next_index: The index of the next instruction in `instructions`, or None after a jump or return.
        offset: The offset of the instruction that is being translated.
        try_blocks: Up to Python 3.10, the handlers of the open `try` statements, outermost first.
        landing_pads: The blocks that `exception_handlers.py` has created for this frame's handlers.
        pending_keywords: The keyword names that CPython's KW_NAMES opcode has set for the next call.
        result: The register of the return value.
        exit_block: The basic block in which the caller continues.
    """

    def __init__(self, builder: IrBuilder, function: Closure, consume_item: ItemConsumer | None) -> None:
        # Every 32 bytes of bytecode count as one more instruction toward the builder's size limit. A huge
        # function is thus rejected before `dis` spends time on decoding it.
        builder.count_bytecode_and_check_limit(len(function.code.co_code) // 32)
        self.builder = builder
        self.function = function
        self.consume_item = consume_item
        (
            self.instructions,
            self.locations,
            self._index_by_offset,
            self._store_counts,
            self._handler_by_offset,
        ) = _decode_bytecode(function.code, function.code.co_filename)
        self.offset = -1
        self.try_blocks: tuple[Handler, ...] = ()
        self.landing_pads: dict[Any, int] = {}
        self.stack: list[AbstractValue] = []
        self.pending_keywords: tuple[str, ...] = ()
        self.next_index: int | None = 0
        self.result = builder.allocate_register()
        self.exit_block = builder.create_block()
        self._variables = {name: builder.allocate_register() for name in function.code.co_varnames}
        self._variables.update((name, builder.allocate_register()) for name in function.code.co_cellvars)
        self._static_values: dict[str, Constant] = {}
        self._constant_values: dict[str, AbstractValue] = {}
        self._parameter_names: set[str] = set()
        self._loaded_names: set[str] = set()
        self._has_comprehension_cell = False
        self._spill_registers: list[Register] = []
        # A key is an offset, followed by the FinallyExits on the stack.
        self._entry_states: dict[tuple[Any, ...], EntryState] = {}
        self._pending_keys: list[tuple[Any, ...]] = []

    def bind_arguments(self, arguments: dict[str, AbstractValue]) -> None:
        """Assign `arguments` to the parameters, and mark all other variables as unbound."""
        self._parameter_names.update(arguments)
        for name, register in self._variables.items():
            if name in arguments:
                self._assign_variable(name, arguments[name], self._store_counts[name] == 0)
            else:
                self.builder.emit_instruction("UNBIND", register)

    # The operand stack

    def push(self, *values: AbstractValue) -> None:
        self.stack += values

    def pop(self) -> AbstractValue:
        return self.stack.pop()

    def pop_values(self, count: int) -> list[AbstractValue]:
        """Pop `count` values, and return them in the order in which they were pushed."""
        return [self.stack.pop() for _ in range(count)][::-1]

    def materialize_stack_value(self, depth: int) -> AbstractValue:
        """Evaluate `stack[-depth]` in place and return it, so that it can be duplicated or mutated.

        An attribute access or a collection literal emits no IR until it is evaluated.
        """
        value = self.stack[-depth] = self.builder.materialize_value(self.stack[-depth])
        return value

    # Variables

    def load_local(self, name: str) -> AbstractValue:
        register = self._variables[name]
        self._loaded_names.add(name)
        self.builder.emit_instruction("CHECK_BOUND", register)
        return self._static_values.get(name) or self._constant_values.get(name) or register

    def store_local(self, name: str, value: AbstractValue) -> None:
        is_parameter = name in self._parameter_names
        self._assign_variable(name, value, self._store_counts[name] == 1 and not is_parameter)

    def delete_local(self, name: str) -> None:
        if name not in self._variables:
            raise UnsupportedUdfError(f"it deletes {name}, a variable of an enclosing function")
        self.load_local(name)
        self._preserve_stack_uses(self._variables[name])
        self.builder.emit_instruction("UNBIND", self._variables[name])

    def save_and_clear_local(self, name: str) -> AbstractValue:
        """Unbind the variable `name`, and return a register with its previous value, which may be unbound.

        From Python 3.12, a comprehension is inlined and shadows its loop variable in this way (PEP 709).
        """
        register = self._variables[name]
        self._has_comprehension_cell |= name in self.function.code.co_cellvars
        self._reject_escaping_closures()
        self._preserve_stack_uses(register)
        saved_value = self.builder.move_to_new_register(register)
        self.builder.emit_instruction("UNBIND", register)
        return saved_value

    def is_cell_variable(self, name: str) -> bool:
        return name in self.function.code.co_cellvars or name in self.function.code.co_freevars

    def get_cell(self, name: str) -> Any:
        """Return the `Cell` of the variable `name`, or CPython's cell object if it is outside the UDF."""
        code = self.function.code
        if name in code.co_cellvars:
            return Cell(self, name)
        return self.function.cells[code.co_freevars.index(name)]

    def load_cell_variable(self, name: str) -> AbstractValue:
        cell = self.get_cell(name)
        if type(cell) is not Cell:
            return Constant(self.builder.captures.read_cell(cell))
        value: AbstractValue = cell.frame.load_local(cell.name)
        return value

    def store_cell_variable(self, name: str, value: AbstractValue) -> None:
        if name not in self.function.code.co_cellvars:
            raise UnsupportedUdfError(f"it assigns to {name}, a variable of an enclosing function")
        self.store_local(name, value)

    def _assign_variable(self, name: str, value: AbstractValue, is_only_assignment: bool) -> None:
        register = self._variables[name]
        if isinstance(value, Constant) and not value.is_supported_value() and not is_generator(value):
            if get_constant_of_type(value, TypeOf):  # `type(x)` is known only at run time.
                raise UnsupportedUdfError(f"it stores the result of type() in the variable {name}")
            if not is_only_assignment or name in self._loaded_names:
                raise UnsupportedUdfError(
                    f"it stores {describe_object(value.value)} in the variable {name}, "
                    "which is reassigned or read earlier"
                )
            self._static_values[name] = value
            self._reject_escaping_closures()
            value = Constant(True)  # A placeholder, so that the variable is not unbound at run time.
        elif is_only_assignment and (
            value in self.builder.arguments_by_tuple
            or (isinstance(value, Constant) and (type(value.value) is str or is_object_value(value.value)))
        ):
            self._constant_values[name] = value
        self._preserve_stack_uses(register)
        self.builder.emit_move(register, value)

    def _reject_escaping_closures(self) -> None:
        """Reject a frame that has both a static variable and a comprehension variable in a cell.

        CPython creates a new cell for an inlined comprehension's variable, but here that variable has one
        register. A function that outlives or precedes the comprehension would read the wrong cell.
        """
        if self._has_comprehension_cell and self._static_values:
            raise UnsupportedUdfError(
                "it stores a function in a variable, and has a closure over a comprehension's variable"
            )

    def _preserve_stack_uses(self, register: Register) -> None:
        """Replace `register` on the stack by a copy of its value, before `register` is overwritten."""
        if register in self.stack:
            copy = self.builder.move_to_new_register(register)
            self.stack = [copy if value == register else value for value in self.stack]

    # Control flow

    def spill_stack(self) -> None:
        """Move each stack value to the register for its depth, so that all predecessors of a block agree.

        A constant that is not data, such as a function, cannot be moved and stays on the stack.
        """
        builder, registers = self.builder, self._spill_registers
        registers += [builder.allocate_register() for _ in self.stack[len(registers) :]]
        # A value in another depth's register is copied first, since one of the moves may overwrite it.
        moves = [
            (depth, builder.move_to_new_register(value) if value in registers else value)
            for depth, value in enumerate(self.stack)
            if value != registers[depth] and (not isinstance(value, Constant) or value.is_supported_value())
        ]
        for depth, value in moves:
            self.stack[depth] = builder.emit_move(registers[depth], value)

    def get_or_create_block(self, offset: int, spilled_stack: list[AbstractValue]) -> int:
        """Return the block for the bytecode at `offset`, to be entered with `spilled_stack`."""
        key = (offset, *[value for value in spilled_stack if get_constant_of_type(value, FinallyExit)])
        if key not in self._entry_states:
            self._entry_states[key] = EntryState(
                self.builder.create_block(), list(spilled_stack), self.try_blocks
            )
            self._pending_keys.append(key)
        if self._entry_states[key].stack != spilled_stack:
            raise UnsupportedUdfError("a conditional expression selects a function or module")
        return self._entry_states[key].block

    def get_next_offset(self) -> int:
        assert self.next_index is not None
        return self.instructions[self.next_index].offset

    def jump_to_offset(self, offset: int) -> None:
        """End the current block with a jump to the bytecode at `offset`."""
        self.spill_stack()
        self.builder.emit_jump(self.get_or_create_block(offset, self.stack))
        self.next_index = None

    def find_handler(self) -> Handler | None:
        """Return this frame's handler for an exception at the current instruction."""
        return self.try_blocks[-1] if self.try_blocks else self._handler_by_offset.get(self.offset)

    def jump_to_handler(self, handler: Handler, error: Register) -> None:
        """End the current block with a jump to `handler`. The frame's own state does not change."""
        saved_state = self.stack, self.try_blocks, self.next_index
        self.stack = [
            *self.stack[: handler.stack_depth],
            *[NULL] * handler.null_count,
            *[error] * handler.error_count,
        ]
        self.try_blocks = self.try_blocks[:-1]
        self.jump_to_offset(handler.offset)
        self.stack, self.try_blocks, self.next_index = saved_state

    def enter_pending_block(self) -> bool:
        """Continue at the untranslated block with the lowest offset. Return False if there is none."""
        if not self._pending_keys:
            return False
        key = min(self._pending_keys, key=lambda key: key[0])
        self._pending_keys.remove(key)
        self.builder.current_block, entry_stack, self.try_blocks = self._entry_states[key]
        self.stack, self.next_index = list(entry_stack), self._index_by_offset[key[0]]
        return True


def count_instructions(code: CodeType) -> int:
    """Return the number of instructions in `code`, without the inline caches of Python 3.11 and later."""
    return len(code.co_code[::2].replace(b"\0", b""))


@lru_cache(maxsize=256)
def _decode_bytecode(code: CodeType, _filename: str) -> DecodedCode:
    """`_filename` is part of the cache's key, because equal code objects may come from different files."""
    instructions = list(dis.get_instructions(code))
    store_counts: Counter[str] = Counter()
    for instruction in instructions:
        if instruction.opname in ("STORE_FAST", "STORE_DEREF"):
            store_counts[instruction.argval] += 1
        elif instruction.opname.startswith("STORE_FAST_"):  # A superinstruction, with a pair of names.
            store_counts.update(instruction.argval[: instruction.opname.count("STORE")])
    index_by_offset = {instruction.offset: index for index, instruction in enumerate(instructions)}
    has_try_statement = any(instruction.opname == "PUSH_EXC_INFO" for instruction in instructions)
    handler_by_offset = {
        offset: Handler(entry.target, entry.depth, int(entry.lasti), 1)
        for entry in (vars(dis.Bytecode(code))["exception_entries"] if has_try_statement else [])
        for offset in range(entry.start, entry.end)
    }
    return DecodedCode(
        instructions, list_locations(code, instructions), index_by_offset, store_counts, handler_by_offset
    )
