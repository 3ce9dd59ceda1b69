"""Lowers a Python call to a call of an intrinsic, or to the inlined body of the called function.

An intrinsic is a Java implementation of a Python operator, built-in or method, which the IR calls by name.
"""

from __future__ import annotations

import builtins
import inspect
import math
from datetime import date
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, WrapperDescriptorType
from typing import Any, Callable

from .abstract_values import (
    CONSTRUCTIBLE_ERROR_CLASSES,
    FRONTEND_TYPE_DESCRIPTIONS,
    NONE,
    SUPPORTED_VALUE_TYPES,
    TESTABLE_CLASSES,
    AbstractValue,
    AttributeAccess,
    Closure,
    Constant,
    ObjectConstant,
    PropertyGetter,
    TypeOf,
    UnboundMethod,
    UnsupportedUdfError,
    describe_object,
    get_constant_of_type,
    is_known_method,
    is_static_receiver,
    require_constant,
)
from .enum_check import is_simple_enum
from .generator_inlining import GeneratorInliner
from .ir_builder import IrBuilder
from .library import FUNCTION_LOWERINGS, METHOD_LOWERINGS, CallContext, apply_lowering
from .parameter_binding import bind_parameters
from .source_locations import find_library, get_qualified_name

CALLABLE_CLASSES = (
    *(bool, int, float, str, bytes, list, tuple, set, frozenset, dict),
    *(range, enumerate, zip, reversed, map, filter, type),
)
"""The built-in classes whose calls are lowered like those of built-in functions."""


SUBCLASS_NAMES = {int: ("int", "bool"), tuple: ("tuple", "Row"), date: ("date", "datetime")}
"""The type names that satisfy `isinstance`, for each class with a subclass that compiled code supports."""

SUM_INTRINSIC = "compensated sum" if sum([0.1] * 10) == 1 else "sum"
"""From Python 3.12, `sum` uses compensated summation for floats."""


class CallLowering:
    """Emits the IR for calls. `inline_call(function, arguments)` emits the body of a Python function.

    Attributes:
        is_in_library: Whether a library's function is being inlined. Its lines are not reported to the user.
    """

    def __init__(
        self,
        builder: IrBuilder,
        inline_call: Callable[[Closure, dict[str, AbstractValue]], AbstractValue],
        udf_library: str | None,
    ) -> None:
        self.is_in_library = False
        self._udf_library = udf_library
        self._builder = builder
        self._inline_call = inline_call
        self.generator_inliner = GeneratorInliner(builder, self.lower_call)

    def load_attribute(self, receiver: AbstractValue, name: str) -> AbstractValue:
        if get_constant_of_type(receiver, TypeOf):  # `type(error).__name__`, in a log message.
            self._builder.emit_fallback()
            return NONE
        if isinstance(receiver, Constant) and type(receiver.value) in FRONTEND_TYPE_DESCRIPTIONS:
            raise UnsupportedUdfError(f"it reads the attribute {name} of {describe_object(receiver.value)}")
        if not isinstance(receiver, Constant) or not is_static_receiver(receiver):
            return AttributeAccess(self._builder.move_to_new_register(receiver), name)
        value = self._builder.captures.read_attribute(receiver.value, name)
        return (
            self.lower_call(Constant(value.method), [], {})
            if type(value) is PropertyGetter
            else Constant(value)
        )

    def lower_call(
        self,
        callee: AbstractValue,
        arguments: list[AbstractValue],
        keyword_arguments: dict[str, AbstractValue],
    ) -> AbstractValue:
        """Emit `callee(*arguments, **keyword_arguments)`, and return its result."""
        if isinstance(callee, AttributeAccess):
            return self._lower_method_call(callee.name, [callee.receiver, *arguments], keyword_arguments)
        function = require_constant(callee, "the function to call")
        function_type = type(function)
        if function_type is UnboundMethod:
            return self._lower_method_call(function.name, arguments, keyword_arguments)
        if function_type is Closure:
            return self._inline_call(
                function, bind_parameters(self._builder, function, arguments, keyword_arguments)
            )
        if function_type is MethodType:
            return self.lower_call(
                Constant(function.__func__), [Constant(function.__self__), *arguments], keyword_arguments
            )
        qualified_name = get_qualified_name(function)
        if qualified_name in FUNCTION_LOWERINGS:
            context = CallContext(qualified_name, self._builder, self.generator_inliner)
            return apply_lowering(FUNCTION_LOWERINGS[qualified_name], context, arguments, keyword_arguments)
        if function_type is FunctionType:
            return self._inline_captured_function(function, arguments, keyword_arguments)
        if function_type is partial:
            preset_keywords = self._builder.captures.read_entries(function.keywords)
            return self.lower_call(
                Constant(function.func),
                [*map(Constant, function.args), *arguments],
                {**{name: Constant(value) for name, value in preset_keywords.items()}, **keyword_arguments},
            )
        if function_type is BuiltinFunctionType and type(function.__self__) in SUPPORTED_VALUE_TYPES - {
            type(None)
        }:
            receiver = Constant(function.__self__)
            return self._lower_method_call(function.__name__, [receiver, *arguments], keyword_arguments)
        if is_side_effect_free_exception_class(function):
            return self._construct_exception(
                function, [*arguments, *keyword_arguments.values()], bool(keyword_arguments)
            )
        if is_simple_enum(function) and len(arguments) == 1 and not keyword_arguments:
            return self._builder.emit_intrinsic("enum by value", Constant(tuple(function)), *arguments)
        if (
            not isinstance(function, type)
            and type(inspect.getattr_static(function_type, "__call__", None)) is FunctionType
        ):
            return self.lower_call(self.load_attribute(callee, "__call__"), arguments, keyword_arguments)
        builtin_name = find_builtin_name(function)
        if builtin_name is None:
            raise UnsupportedUdfError(f"it calls {describe_object(function)}")
        return self._lower_builtin_call(builtin_name, arguments, keyword_arguments)

    def _construct_exception(
        self, error_class: type, arguments: list[AbstractValue], has_keywords: bool
    ) -> AbstractValue:
        """Compiled code keeps only an exception's class. Reading anything else falls back to Python."""
        # In Python a handler can reach the arguments, so the JVM's purity check must see them.
        for argument in arguments:
            self._builder.move_to_new_register(argument)
        if error_class in CONSTRUCTIBLE_ERROR_CLASSES and not has_keywords:
            return Constant(ObjectConstant("error", (error_class.__name__,)))
        self._builder.emit_fallback()
        return NONE

    def _inline_captured_function(
        self,
        function: FunctionType,
        arguments: list[AbstractValue],
        keyword_arguments: dict[str, AbstractValue],
    ) -> AbstractValue:
        builder = self._builder
        closure = Constant(builder.captures.read_function(function))
        if self.is_in_library or find_library(function) in (None, self._udf_library):
            return self.lower_call(closure, arguments, keyword_arguments)
        call_location, self.is_in_library = builder.module.location, True
        builder.module.location += f" (in {describe_object(function)})"
        try:
            return self.lower_call(closure, arguments, keyword_arguments)
        except UnsupportedUdfError:
            raise UnsupportedUdfError(f"it calls {describe_object(function)}") from None
        finally:
            builder.module.location, self.is_in_library = call_location, False

    def _lower_method_call(
        self, name: str, arguments: list[AbstractValue], keyword_arguments: dict[str, AbstractValue]
    ) -> AbstractValue:
        """Emit a call of the method `name`, whose receiver is `arguments[0]`."""
        # The method must exist in this Python. The JVM would accept `removeprefix`, which 3.8 lacks.
        if not is_known_method(name):
            raise UnsupportedUdfError(f"it calls the method {name}")
        if f".{name}" in METHOD_LOWERINGS:
            context = CallContext(f".{name}", self._builder, self.generator_inliner)
            return apply_lowering(METHOD_LOWERINGS[context.name], context, arguments, keyword_arguments)
        return self._lower_builtin_call(f".{name}", arguments, keyword_arguments)

    def _lower_builtin_call(
        self, name: str, arguments: list[AbstractValue], keyword_arguments: dict[str, AbstractValue]
    ) -> AbstractValue:
        if name == "type" and len(arguments) == 1 and not keyword_arguments:
            return Constant(TypeOf(self._builder.emit_intrinsic("type", *arguments)))
        if name == "isinstance" and len(arguments) == 2 and not keyword_arguments:
            return self._lower_isinstance(*arguments)
        if name == "getattr" and len(arguments) == 2 and is_static_receiver(arguments[0]):
            return self.load_attribute(arguments[0], require_constant(arguments[1], "an attribute's name"))
        inlined_result = self.generator_inliner.try_inline_builtin(name, arguments, keyword_arguments)
        if inlined_result:
            return inlined_result
        if name in ("iter", "next"):  # The intrinsics with these names only implement `for` statements.
            raise UnsupportedUdfError(f"it calls {name}")
        return self._builder.emit_intrinsic_with_keywords(
            SUM_INTRINSIC if name == "sum" else name,
            self.generator_inliner.collect_generator_argument(name, arguments),
            keyword_arguments,
        )

    def _lower_isinstance(self, value: AbstractValue, class_argument: AbstractValue) -> AbstractValue:
        class_or_tuple = require_constant(class_argument, "the class in a type test")
        classes = class_or_tuple if type(class_or_tuple) is tuple else (class_or_tuple,)
        type_names = [
            name
            for tested_class in classes
            for name in SUBCLASS_NAMES.get(tested_class) or [get_testable_class_name(tested_class)]
        ]
        return self._builder.emit_predicate(
            "in", Constant(tuple(type_names)), self._builder.emit_intrinsic("type", value)
        )


def find_builtin_name(function: Any) -> str | None:
    """Return the intrinsic name of a built-in, `math` function or `str` method, or None for other objects.

    The result depends on the object, since the UDF's name for it may be an alias or shadow a built-in.
    """
    if type(function) is BuiltinFunctionType and function.__self__ is math:
        return f"math.{function.__name__}"
    if type(function) is BuiltinFunctionType and function.__self__ is builtins:
        return str(function.__name__)
    if type(function) is MethodDescriptorType and function.__objclass__ is str:
        return f"str.{function.__name__}"
    return str(function.__name__) if any(function is candidate for candidate in CALLABLE_CLASSES) else None


def is_side_effect_free_exception_class(value: Any) -> bool:
    """Return True if `value` is an exception class whose construction and finalization run no user code."""
    if type(value) is not type or not issubclass(value, BaseException):
        return False
    constructors: tuple[Any, ...] = value.__init__, value.__new__
    has_builtin_constructors = tuple(map(type, constructors)) == (WrapperDescriptorType, BuiltinFunctionType)
    return has_builtin_constructors and not hasattr(value, "__del__")


def get_testable_class_name(tested_class: Any) -> str:
    """Return the name of `tested_class`, or reject the UDF if it is not in `TESTABLE_CLASSES`."""
    if not any(tested_class is candidate for candidate in TESTABLE_CLASSES):
        raise UnsupportedUdfError(f"it compares a type with {describe_object(tested_class)}")
    return str(tested_class.__name__)
