"""The table of opcode translators, which `opcodes.py` and `exception_handlers.py` fill."""

from __future__ import annotations

import dis
from typing import Callable

from .call_lowering import CallLowering
from .frame import AbstractFrame

OpcodeTranslator = Callable[[AbstractFrame, dis.Instruction, CallLowering], None]
OPCODE_TRANSLATORS: dict[str, OpcodeTranslator] = {}


def register_opcodes(*opnames: str) -> Callable[[OpcodeTranslator], OpcodeTranslator]:
    """Return a decorator that registers a translator. Each of `opnames` has names separated by spaces."""

    def register_translator(translator: OpcodeTranslator) -> OpcodeTranslator:
        OPCODE_TRANSLATORS.update(dict.fromkeys(" ".join(opnames).split(), translator))
        return translator

    return register_translator


def get_stack_effect(instruction: dis.Instruction) -> int:
    """Return the change in stack depth. For a conditional jump, it is that of the jump being taken."""
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=True)
