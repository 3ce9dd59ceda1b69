"""Writes a fold's step or a comparator as a Python expression.

The source is put together from this module's own templates and generated names; literals, functions
and types reach it as values.
"""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import Any, Callable, NamedTuple, NoReturn, Sequence, Tuple

from ..udf import Udf
from ..values import defensive_copy
from ..protocol import Cause
from . import type_check

Term = Tuple[str, Sequence[Any], Sequence[Any]]
"""A name, the operands, and the term's own details."""

UNSET = object()

# Surrounds the definition of `run`, which counts its calls in a variable that is quick to reach.
COUNTING = """
def define():
    calls = 0
    def take_calls():
        nonlocal calls
        made, calls = calls, 0
        return made
{run}
    return run, take_calls
"""

# Operators that give null for a null operand, over the operands {0} and {1}.
STRICT = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negate": "-{0}",
    "identity": "{0}",
    "to_double": "float({0})",
    "not": "not {0}",
    "equal": "{0} == {1}",
    "less": "{0} < {1}",
    "less_or_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_or_equal": "{0} >= {1}",
    # To Spark, NaN equals itself and is above every other number.
    "float_equal": "{0} == {1} or ({0} != {0} and {1} != {1})",
    "float_less": "{0} < {1} or ({1} != {1} and {0} == {0})",
    "float_less_or_equal": "{0} <= {1} or {1} != {1}",
    "float_greater": "{0} > {1} or ({0} != {0} and {1} == {1})",
    "float_greater_or_equal": "{0} >= {1} or {0} != {0}",
}

# Spark evaluates the divisor first. A remainder takes the sign of the dividend.
DIVISIONS = {"divide": "{0} / {1}", "remainder": "{0} % abs({1}) if {0} >= 0 else -(-{0} % abs({1}))"}


class Operation(NamedTuple):
    """`bits` is the width that the result must fit, or 0; `fault` is -1 if it cannot fail."""

    name: str
    bits: int
    fault: int

    def fail(self, *operands: str) -> str:
        return f"fault({Cause.OPERATION:d}, {', '.join([f'{self.fault:d}', *operands])})"


class Fault(Exception):
    """The JVM has an error of its own for this. Holds the cause, its number, and two integers."""


def _fault(cause: int, number: int, first: int = 0, second: int = 0) -> NoReturn:
    raise Fault(cause, number, first, second)


def _remember(element: list[Any], slot: int, key: Any) -> Any:
    element[slot] = key
    return key


class SourceWriter:
    """`read` is the form of the source for an input. Each settler turns a result into Spark's value."""

    def __init__(self, udfs: Sequence[Udf], settlers: Sequence[Callable[[Any], Any]], read: str) -> None:
        self.udfs = udfs
        self.settlers = settlers
        self.read = read
        self.serial = count()
        self.take_calls: Callable[[], int] = int
        self.names: dict[str, Any] = {
            "__name__": __name__,
            "fault": _fault,
            "remember": _remember,
            "UNSET": UNSET,
        }

    def define(self, source: str) -> Callable[..., Any]:
        """The function `run` that the source defines. `take_calls` then counts its calls since last asked."""
        exec(compile(COUNTING.format(run=source), "<elementwise-agent replay>", "exec"), self.names)
        defined: tuple[Callable[..., Any], Callable[[], int]] = self.names["define"]()
        run, self.take_calls = defined
        return run

    def source(self, term: Term, is_counted: bool = True) -> str:
        name, operands, details = term
        write = getattr(self, f"_{name}") if is_counted else partial(self._invoke, counting="")
        return f"({write(*details, *map(self.source, operands))})"

    def _operation(self, name: str, bits: int, fault: int, *operands: str) -> str:
        operation = Operation(name, bits, fault)
        if name in STRICT:
            return self._unless_null(operands, lambda names: self._in_range(operation, names))
        if name in DIVISIONS:
            return self._division(operation, *operands)
        written: str = getattr(self, f"_{name}")(*operands)
        return written

    def _value(self, value: Any) -> str:
        name = f"v{next(self.serial)}"
        self.names[name] = value
        return name

    def _temporaries(self, how_many: int) -> list[str]:
        return [f"t{next(self.serial)}" for _ in range(how_many)]

    def _unless_null(self, operands: Sequence[str], result: Callable[[list[str]], str]) -> str:
        names = self._temporaries(len(operands))
        any_null = " or ".join(f"({name} := {operand}) is None" for name, operand in zip(names, operands))
        return f"None if {any_null} else ({result(names)})"

    def _in_range(self, operation: Operation, names: list[str]) -> str:
        exact = STRICT[operation.name].format(*names)
        if not operation.bits:
            return exact
        [result], half = self._temporaries(1), 1 << (operation.bits - 1)
        wrapped = f"({result} + {half}) % {2 * half} - {half}"
        outside = operation.fail(*names) if operation.fault >= 0 else wrapped
        return f"{result} if {-half} <= ({result} := {exact}) < {half} else {outside}"

    def _division(self, operation: Operation, dividend: str, divisor: str) -> str:
        a, b = self._temporaries(2)
        exact = DIVISIONS[operation.name].format(a, b)
        if operation.fault < 0:
            return f"None if not ({b} := {divisor}) or ({a} := {dividend}) is None else ({exact})"
        any_null = f"({b} := {divisor}) is None or ({a} := {dividend}) is None"
        return f"None if {any_null} else ({exact}) if {b} else {operation.fail()}"

    def _null_safe_equal(self, left: str, right: str) -> str:
        a, b = self._temporaries(2)
        return f"({a} := {left}) == ({b} := {right}) or ({a} != {a} and {b} != {b})"

    def _and(self, left: str, right: str) -> str:
        return self._decided_by(False, left, right)

    def _or(self, left: str, right: str) -> str:
        return self._decided_by(True, left, right)

    def _decided_by(self, value: bool, left: str, right: str) -> str:
        a, b = self._temporaries(2)
        decided = f"({a} := {left}) is {value} or ({b} := {right}) is {value}"
        return f"{value} if {decided} else None if {a} is None else {b}"

    def _is_null(self, operand: str) -> str:
        return f"{operand} is None"

    def _is_not_null(self, operand: str) -> str:
        return f"{operand} is not None"

    def _when(self, *operands: str) -> str:
        branches = [
            f"{value} if {condition} else " for condition, value in zip(operands[::2], operands[1::2])
        ]
        return "".join(branches) + (operands[-1] if len(operands) % 2 else "None")

    def _coalesce(self, *operands: str) -> str:
        [name] = self._temporaries(1)
        return "".join(f"{name} if ({name} := {operand}) is not None else " for operand in operands) + "None"

    def _concat(self, *operands: str) -> str:
        [parts] = self._temporaries(1)
        return f"None if None in ({parts} := ({', '.join(operands)},)) else ''.join({parts})"

    def _concat_up_to_null(self, *operands: str) -> str:
        return self._unless_null(operands, " + ".join)

    def _struct(self, *operands: str) -> str:
        return f"{', '.join(operands)},"

    def _field(self, ordinal: int, struct: str) -> str:
        return self._unless_null([struct], lambda names: f"tuple.__getitem__({names[0]}, {ordinal:d})")

    def _constant(self, value: Any) -> str:
        return self._value(value)

    def _accumulator(self) -> str:
        return "accumulator"

    def _input(self, slot: int, side: int) -> str:
        return self.read.format(slot=slot, element="ab"[side])

    def _key(self, number: int, side: int, key: str) -> str:
        """A sort key, computed when an element first needs it. Keys lie before the element's position."""
        [known], element, slot = self._temporaries(1), "ab"[side], -2 - number
        computed = f"remember({element}, {slot:d}, {key})"
        return f"{known} if ({known} := {element}[{slot:d}]) is not UNSET else {computed}"

    def _invoke(self, number: int, *operands: str, counting: str = "(calls := calls + 1) and ") -> str:
        udf, settle = self.udfs[number], self._value(self.settlers[number])
        copiers = map(defensive_copy.copier, udf.argument_types)
        arguments = [f"{self._value(copy)}({own})" if copy else own for copy, own in zip(copiers, operands)]
        call = f"{counting}{self._value(udf.unkept)}({', '.join(arguments)})"
        [result] = self._temporaries(1)
        return type_check.usually_itself(f"{result} := {call}", result, udf.result_type, settle)
