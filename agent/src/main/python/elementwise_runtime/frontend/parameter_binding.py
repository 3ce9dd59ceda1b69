"""Binds the arguments of a call to the parameters of a Python function that is inlined."""

from __future__ import annotations

import inspect

from .abstract_values import AbstractValue, Closure, Constant, KeywordArguments, UnsupportedUdfError
from .ir_builder import IrBuilder


def bind_parameters(
    builder: IrBuilder,
    function: Closure,
    arguments: list[AbstractValue],
    keyword_arguments: dict[str, AbstractValue],
) -> dict[str, AbstractValue]:
    """Return the argument or default value of each parameter of `function`, by name."""
    code = function.code
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise UnsupportedUdfError("it uses async")
    parameter_names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional_names = parameter_names[: code.co_argcount]
    keyword_names = parameter_names[code.co_posonlyargcount :]
    named_arguments = {name: value for name, value in keyword_arguments.items() if name in keyword_names}
    extra_arguments = arguments[len(positional_names) :]
    extra_keywords = {name: value for name, value in keyword_arguments.items() if name not in keyword_names}

    defaults = dict(zip(positional_names[::-1], function.defaults[::-1]))
    defaults.update(function.keyword_defaults or {})
    bindings: dict[str, AbstractValue] = {name: Constant(value) for name, value in defaults.items()}
    bindings.update(zip(positional_names, arguments), **named_arguments)
    if (
        (extra_arguments and not code.co_flags & inspect.CO_VARARGS)
        or (extra_keywords and not code.co_flags & inspect.CO_VARKEYWORDS)
        or not named_arguments.keys().isdisjoint(positional_names[: len(arguments)])
        or set(bindings) != set(parameter_names)
    ):
        raise UnsupportedUdfError(f"the arguments do not match the parameters of {code.co_name}")

    starred_names = iter(code.co_varnames[len(parameter_names) :])
    if code.co_flags & inspect.CO_VARARGS:
        bindings[next(starred_names)] = builder.emit_argument_tuple(extra_arguments)
    if code.co_flags & inspect.CO_VARKEYWORDS:
        values = {name: builder.materialize_value(value) for name, value in extra_keywords.items()}
        bindings[next(starred_names)] = Constant(KeywordArguments(dict(values)))
    return bindings
