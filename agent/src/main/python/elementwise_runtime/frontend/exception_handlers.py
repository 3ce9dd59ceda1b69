"""Translates `try` statements to control flow.

Each IR instruction that may raise names a *landing pad*: a block that receives the exception, unwinds the
operand stack as CPython does, and jumps to the handler. The handler may belong to a function into which the
current one is inlined. An exception with no landing pad makes the row fall back to Python.
"""

from __future__ import annotations

import decimal
import json
import re
from dis import Instruction
from functools import partial
from typing import Any, Callable, Iterator

from .abstract_values import (
    CONSTRUCTIBLE_ERROR_CLASSES,
    NULL,
    TESTABLE_CLASSES,
    AbstractValue,
    AttributeAccess,
    Constant,
    FinallyExit,
    Register,
    UnboundMethod,
    UnsupportedUdfError,
    get_constant_of_type,
    require_constant,
)
from .call_lowering import CallLowering
from .frame import AbstractFrame, Handler
from .ir_builder import NO_HANDLER, IrBuilder
from .opcode_registry import get_stack_effect, register_opcodes

ERROR_CLASSES = (
    *CONSTRUCTIBLE_ERROR_CLASSES,
    *(UnicodeDecodeError, UnicodeEncodeError, json.JSONDecodeError, decimal.InvalidOperation),
)
"""The classes of the exceptions that compiled code raises. They include those of the JVM's `ErrorClass`."""

SAVED_EXCEPTION_SLOTS = 6
"""Up to Python 3.10, a handler starts with two exceptions on the stack, each as traceback, value and type."""


def find_landing_pad(builder: IrBuilder) -> int:
    """Return the landing pad for an exception at the current instruction, or NO_HANDLER."""
    pending_lookups: list[AttributeAccess] = []
    for frame in reversed(builder.frames):
        if frame is None:  # See IrBuilder.suspend_handlers.
            return NO_HANDLER
        pending_lookups += _find_pending_lookups(frame.stack)
        handler = frame.find_handler()
        if handler:
            key = handler, tuple(frame.stack[: handler.stack_depth]), tuple(pending_lookups)
            if key not in frame.landing_pads:
                frame.landing_pads[key] = _emit_landing_pad(
                    builder, pending_lookups, partial(frame.jump_to_handler, handler)
                )
            return int(frame.landing_pads[key])
    if not builder.is_called_in_try_block:
        return NO_HANDLER
    if tuple(pending_lookups) not in builder.rethrow_pads:
        builder.rethrow_pads[tuple(pending_lookups)] = _emit_landing_pad(
            builder, pending_lookups, lambda error: builder.emit_instruction("RETHROW", None, [error])
        )
    return builder.rethrow_pads[tuple(pending_lookups)]


def _find_pending_lookups(stack: list[AbstractValue]) -> Iterator[AttributeAccess]:
    """Yield the attributes that CPython has already looked up, but for which no IR has been emitted."""
    for value, next_value in zip(stack, [*stack[1:], NULL]):
        method = get_constant_of_type(value, UnboundMethod)
        if method and isinstance(next_value, Register):
            yield AttributeAccess(next_value, method.name)
        elif isinstance(value, AttributeAccess):
            yield value


def _emit_landing_pad(
    builder: IrBuilder, pending_lookups: list[AttributeAccess], emit_exit: Callable[[Register], None]
) -> int:
    interrupted_block, landing_pad = builder.current_block, builder.create_block()
    builder.current_block = landing_pad
    error = builder.allocate_register()
    builder.emit_instruction("CATCH", error)
    with builder.suspend_handlers():
        # If one of these lookups fails, Python raises AttributeError before it reaches the instruction.
        for lookup in pending_lookups:
            classes = [*TESTABLE_CLASSES, re.Pattern, re.Match]
            type_names = tuple(cls.__name__ for cls in classes if hasattr(cls, lookup.name))
            builder.emit_intrinsic(
                "require attribute", lookup.receiver, Constant(lookup.name), Constant(type_names)
            )
        emit_exit(error)
    builder.current_block = interrupted_block
    return landing_pad


def emit_raise(frame: AbstractFrame, error: AbstractValue | None) -> None:
    """End the current block by raising `error`. If that is None or no exception, fall back to Python."""
    if error is not None:
        frame.builder.emit_intrinsic("raise", error)
    frame.builder.emit_instruction("RAISE")
    frame.next_index = None


def emit_exception_match(builder: IrBuilder, error: AbstractValue, clause: AbstractValue) -> Register:
    class_or_tuple = require_constant(clause, "the class in an except clause")
    classes: tuple[Any, ...] = class_or_tuple if type(class_or_tuple) is tuple else (class_or_tuple,)
    if not all(type(cls) is type and issubclass(cls, BaseException) for cls in classes):
        raise UnsupportedUdfError("an except clause names something other than an exception class")
    class_names = tuple(cls.__name__ for cls in ERROR_CLASSES if issubclass(cls, classes))
    with builder.suspend_handlers():
        return builder.emit_predicate("except", error, Constant(class_names))


@register_opcodes("RAISE_VARARGS")
def _raise_exception(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    values = frame.pop_values(instruction.arg or 0)
    for index, value in enumerate(values):
        if (
            isinstance(value, Constant)
            and isinstance(value.value, type)
            and issubclass(value.value, BaseException)
        ):
            values[index] = lowering.lower_call(value, [], {})  # `raise E` calls E, which may run user code.
    emit_raise(frame, values[0] if len(values) == 1 else None)


@register_opcodes("RERAISE")
def _reraise_exception(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    emit_raise(frame, frame.pop())


@register_opcodes("PUSH_EXC_INFO")
def _save_previous_exception(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    frame.push(NULL, frame.pop())


@register_opcodes("POP_EXCEPT")
def _restore_previous_exception(
    frame: AbstractFrame, instruction: Instruction, lowering: CallLowering
) -> None:
    frame.pop_values(-get_stack_effect(instruction))


@register_opcodes("CHECK_EXC_MATCH")
def _check_exception_match(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    clause = frame.pop()
    frame.push(emit_exception_match(frame.builder, frame.stack[-1], clause))


# Python 3.8 to 3.10


@register_opcodes("SETUP_FINALLY")
def _enter_try_block(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    frame.try_blocks += (Handler(instruction.argval, len(frame.stack), SAVED_EXCEPTION_SLOTS - 2, 2),)


@register_opcodes("POP_BLOCK")
def _exit_try_block(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    frame.try_blocks = frame.try_blocks[:-1]


@register_opcodes("JUMP_IF_NOT_EXC_MATCH")
def _jump_unless_matched(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    is_match = emit_exception_match(frame.builder, *frame.pop_values(2))
    frame.spill_stack()
    frame.builder.emit_jump_if_false(is_match, frame.get_or_create_block(instruction.argval, frame.stack))


# Python 3.8, where a `finally` block is a subroutine. It is translated once for each `FinallyExit`.


@register_opcodes("BEGIN_FINALLY")
def _begin_finally(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    frame.push(Constant(FinallyExit(None)))


@register_opcodes("CALL_FINALLY")
def _call_finally(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    frame.push(Constant(FinallyExit(frame.get_next_offset())))
    frame.jump_to_offset(instruction.argval)


@register_opcodes("END_FINALLY")
def _end_finally(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    value = frame.pop()
    finally_exit: FinallyExit | None = get_constant_of_type(value, FinallyExit)
    if finally_exit is None:
        emit_raise(frame, value)
    elif finally_exit.return_offset is not None:
        frame.jump_to_offset(finally_exit.return_offset)


@register_opcodes("POP_FINALLY")
def _leave_finally(frame: AbstractFrame, instruction: Instruction, lowering: CallLowering) -> None:
    preserved_values = frame.pop_values(instruction.arg or 0)
    frame.pop_values(1 if get_constant_of_type(frame.stack[-1], FinallyExit) else SAVED_EXCEPTION_SLOTS)
    frame.push(*preserved_values)
