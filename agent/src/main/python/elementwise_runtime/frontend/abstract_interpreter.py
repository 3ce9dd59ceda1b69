"""The frontend's main loop, which translates a UDF and the functions that it calls to IR."""

from __future__ import annotations

import inspect
import marshal
import sys
from typing import Any, NamedTuple, Sequence

from pyspark.sql.types import (
    ArrayType,
    DataType,
    DateType,
    DecimalType,
    MapType,
    StructType,
    TimestampNTZType,
    TimestampType,
)

from ..protocol import MARSHAL_VERSION
from . import opcodes, starred_calls  # noqa: F401 (they register the translators)
from .abstract_values import (
    FRONTEND_TYPE_DESCRIPTIONS,
    NONE,
    AbstractValue,
    Closure,
    Constant,
    Generator,
    ItemConsumer,
    UnsupportedUdfError,
)
from .call_lowering import CallLowering
from .captures import CaptureSet
from .exception_handlers import find_landing_pad
from .frame import AbstractFrame, count_instructions
from .ir_builder import IrBuilder, IrModule
from .opcode_registry import OPCODE_TRANSLATORS
from .source_locations import find_definition, find_library

SUPPORTED_MINOR_VERSIONS = range(8, 16)
"""Newer versions of Python 3 are rejected, because a release may change an opcode and keep its name."""

MAX_CALL_DEPTH = 12

MAX_INLINED_INSTRUCTIONS = 60
"""A longer helper becomes a JVM method of its own, since the JIT compiler skips a very long method."""


class TranslationResult(NamedTuple):
    """Either `unsupported_reason` is empty, or the other two fields are."""

    unsupported_reason: str
    serialized_ir: bytes = b""
    marshalled_constants: bytes = b""


def translate_function(
    function: Any,
    keywords: Sequence[str],
    captures: CaptureSet,
    outer_functions: Sequence[Any] = (),
    data_types: Sequence[DataType] = (),
) -> TranslationResult:
    """Translate a call of `function` to IR, and record the values that it captures in `captures`.

    `keywords` has one entry for each argument of the call: its keyword, or "" if it is positional. The
    captured values are the globals, closure cells and default values that `function` reads. The result
    is passed through each of `outer_functions` in turn. `data_types` has the types of the arguments and
    of the result.
    """
    builder = IrBuilder(IrModule(captures, find_definition(function)), find_landing_pad)
    try:
        for data_type in data_types:
            _read_settings(data_type, captures)
        _emit_calls(builder, function, keywords, outer_functions)
        return TranslationResult(
            "", marshal.dumps(builder.module.functions, MARSHAL_VERSION), captures.marshal_constants()
        )
    except UnsupportedUdfError as error:
        return TranslationResult(f"{builder.module.location}: {error}")
    except Exception as error:  # An empty cell, a broadcast that fails to load, or handwritten bytecode.
        reason = f"reading its bytecode or captured values raised {type(error).__name__}"
        return TranslationResult(f"{builder.module.location}: {reason}")


def _read_settings(data_type: DataType, captures: CaptureSet) -> None:
    """Record the worker's settings on which the values of `data_type` depend."""
    if isinstance(data_type, StructType):
        for field in data_type:
            _read_settings(field.dataType, captures)
    elif isinstance(data_type, (ArrayType, MapType)):
        _read_settings(
            data_type.elementType if isinstance(data_type, ArrayType) else data_type.valueType, captures
        )
    elif isinstance(data_type, DecimalType):
        captures.require_default_decimal_context()
    elif isinstance(data_type, (DateType, TimestampType, TimestampNTZType)):
        captures.require_default_time_locale()
        if isinstance(data_type, TimestampType):
            captures.read_local_zone()


def _emit_calls(
    builder: IrBuilder, function: Any, keywords: Sequence[str], outer_functions: Sequence[Any]
) -> None:
    if sys.implementation.name != "cpython" or sys.version_info.minor not in SUPPORTED_MINOR_VERSIONS:
        raise UnsupportedUdfError(
            f"the compiler does not support {sys.implementation.name} 3.{sys.version_info.minor}"
        )
    arguments = [(keyword, builder.allocate_register()) for keyword in keywords]
    call_lowering = AbstractInterpreter(builder, find_library(function), {}).call_lowering
    result = call_lowering.lower_call(
        Constant(function),
        [register for keyword, register in arguments if not keyword],
        {keyword: register for keyword, register in arguments if keyword},
    )
    for outer_function in outer_functions:
        builder.module.location = find_definition(outer_function)
        result = call_lowering.lower_call(Constant(outer_function), [result], {})
    builder.emit_instruction("RETURN", None, [result])


class AbstractInterpreter:
    """Executes bytecode on abstract values, visiting each reachable instruction once, and emits its IR.

    An instance emits one IR function. `helpers_by_key` has the index of each helper function so far, and the
    arguments that it was specialized on, which keeps the IDs in its key valid.
    """

    def __init__(
        self, builder: IrBuilder, udf_library: str | None, helpers_by_key: dict[Any, tuple[int, Any]]
    ) -> None:
        self._builder = builder
        self._udf_library = udf_library
        self._helpers_by_key = helpers_by_key
        self.call_lowering = CallLowering(builder, self._inline_call, udf_library)

    def _inline_call(self, function: Closure, arguments: dict[str, AbstractValue]) -> AbstractValue:
        """Emit the body of `function` and return its result. A generator's body is emitted when iterated."""
        code = function.code
        if not code.co_flags & inspect.CO_GENERATOR:
            if self._should_outline(function, arguments):
                return self._call_helper(function, arguments)
            return self._interpret_body(function, arguments, None)
        if code.co_name != "<genexpr>":
            raise UnsupportedUdfError("it uses yield")
        # The only argument is the outermost iterable. From Python 3.15, the generator's code calls `iter`
        # on it, but still as the generator is created.
        saved_arguments: dict[str, AbstractValue] = {
            name: self._builder.emit_iterator(value) for name, value in arguments.items()
        }
        return Constant(
            Generator(lambda consume_item: self._interpret_body(function, saved_arguments, consume_item))
        )

    def _should_outline(self, function: Closure, arguments: dict[str, AbstractValue]) -> bool:
        """An inner function, or a call that passes one, reads the registers of its caller."""
        constants = [value.value for value in arguments.values() if isinstance(value, Constant)]
        return (
            self._builder.module.call_depth > 0
            and not self.call_lowering.is_in_library
            and not function.code.co_flags & inspect.CO_VARARGS
            and not _refers_to_registers((*function.cells, *constants))
            and count_instructions(function.code) > MAX_INLINED_INSTRUCTIONS
        )

    def _call_helper(self, function: Closure, arguments: dict[str, AbstractValue]) -> AbstractValue:
        """Emit a call of an IR function for `function`, which is specialized on the constant arguments."""
        builder, is_in_try_block = self._builder, self._builder.is_in_try_block()
        operands = {name: value for name, value in arguments.items() if not isinstance(value, Constant)}
        constant_ids = [
            (name, id(value.value)) for name, value in arguments.items() if isinstance(value, Constant)
        ]
        function_ids = map(id, (function.code, function.global_namespace, *function.cells))
        key = (*function_ids, *constant_ids, *operands, is_in_try_block)
        if key not in self._helpers_by_key:
            helper_builder = IrBuilder(builder.module, find_landing_pad, is_in_try_block)
            parameters = {name: helper_builder.allocate_register() for name in operands}
            interpreter = AbstractInterpreter(helper_builder, self._udf_library, self._helpers_by_key)
            result = interpreter._interpret_body(function, {**arguments, **parameters}, None)
            helper_builder.emit_instruction("RETURN", None, [result])
            self._helpers_by_key[key] = helper_builder.function_index, (function, arguments)
        result = builder.allocate_register()
        builder.emit_instruction(
            "CALL_FUNCTION", result, list(operands.values()), callee=self._helpers_by_key[key][0]
        )
        return result

    def _interpret_body(
        self, function: Closure, arguments: dict[str, AbstractValue], consume_item: ItemConsumer | None
    ) -> AbstractValue:
        builder = self._builder
        if builder.module.call_depth >= MAX_CALL_DEPTH:
            raise UnsupportedUdfError(f"it uses recursion, or nests over {MAX_CALL_DEPTH} calls")
        frame = AbstractFrame(builder, function, consume_item)
        call_location = builder.module.location
        builder.frames.append(frame)
        builder.module.call_depth += 1
        frame.bind_arguments(arguments)
        while frame.next_index is not None or frame.enter_pending_block():
            assert frame.next_index is not None
            instruction = frame.instructions[frame.next_index]
            frame.offset = instruction.offset
            if not self.call_lowering.is_in_library:
                builder.module.location = frame.locations[frame.next_index]
            builder.count_bytecode_and_check_limit(1)
            frame.next_index += 1
            if instruction.opname not in OPCODE_TRANSLATORS:
                raise UnsupportedUdfError(f"it uses the opcode {instruction.opname}")
            OPCODE_TRANSLATORS[instruction.opname](frame, instruction, self.call_lowering)
            if frame.next_index is not None and frame.instructions[frame.next_index].is_jump_target:
                frame.jump_to_offset(frame.get_next_offset())
        builder.frames.pop()
        builder.module.call_depth -= 1
        builder.module.location = call_location
        builder.current_block = frame.exit_block
        return NONE if consume_item else frame.result


def _refers_to_registers(value: Any) -> bool:
    if type(value) is tuple:
        return any(map(_refers_to_registers, value))
    return type(value) in FRONTEND_TYPE_DESCRIPTIONS
