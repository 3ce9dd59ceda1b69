"""Generates nested higher-order functions over values of skewed size, each with a native equivalent."""

import re
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import NamedTuple
from uuid import uuid4

from counted_udfs import IMMEDIATE_EVAL_TYPES, READ_AHEAD_EVAL_TYPES, UNCOUNTED_SITE


class Sql(NamedTuple):
    """An expression of a non-null long, with Python UDFs and without."""

    with_udfs: str
    native: str


@dataclass(frozen=True)
class Scope:
    depth: int
    path: str
    """A string expression that differs for each element."""
    variables: tuple[str, ...]
    allows_read_ahead: bool = True
    allows_random: bool = True

    def enter_lambda(self, element, **changes):
        path = f"concat({self.path}, '.', {element})"
        return replace(self, depth=self.depth - 1, path=path, variables=(*self.variables, element), **changes)


def format_sql(template, *operands):
    return Sql(*(template.format(*[operand[side] for operand in operands]) for side in (0, 1)))


class SkewGenerator:
    """Strings have one byte, but those of the rows from `first_large_row` on may have `large_bytes`."""

    def __init__(self, seed, first_large_row, large_bytes):
        self.random = Random(seed)
        self.first_large_row = first_large_row
        self.large_bytes = large_bytes
        self.name_prefix = uuid4().hex[:8]  # A reused worker remembers the calls of earlier queries.
        self.unique_ids = count()

    def generate_column(self, depth):
        scope = Scope(depth, "string(id)", ("id",))
        return self.random.choice(self.get_function_generators())(scope)

    def get_function_generators(self):
        return [
            *(self.generate_transform, self.generate_transform, self.generate_filter, self.generate_exists),
            *(self.generate_sum, self.generate_fold, self.generate_string_fold),
            *(self.generate_key_sort, self.generate_pairwise_sort),
        ]

    def generate_value(self, scope):
        if scope.depth <= 0:
            return format_sql(self.random.choice(scope.variables))
        generators = [self.generate_call, self.generate_padded_call, self.generate_operator] * 3
        if scope.depth > 1:
            generators += self.get_function_generators()
        return self.random.choice(generators)(scope)

    def create_variable(self):
        return f"x{next(self.unique_ids)}"

    def generate_array(self, scope):
        """Has distinct elements, mostly up to 3 of them."""
        code = f"pmod(hash({scope.path}, {next(self.unique_ids)}), 40)"
        return f"slice(sequence(9L, 1L), 1, if({code} = 0, 9, {code} % 4))"

    def generate_length(self, scope):
        is_large = (
            f"id >= {self.first_large_row} AND pmod(hash({scope.path}), {self.random.choice([1, 3])}) = 0"
        )
        return f"if({is_large}, {self.large_bytes}L, 1L)"

    def choose_call_site(self, scope):
        """Returns an eval type and the name of a call site."""
        eval_types = (
            READ_AHEAD_EVAL_TYPES
            if scope.allows_read_ahead and self.random.random() < 0.3
            else IMMEDIATE_EVAL_TYPES
        )
        return self.random.choice(eval_types), f"{self.name_prefix}-{next(self.unique_ids)}"

    def format_mix(self, scope, value, call_site):
        eval_type, site = call_site
        return Sql(
            f"mix_{eval_type}('{site}', {scope.path}, {value.with_udfs})",
            f"pmod(3 * {value.native} + length({scope.path}), 97)",
        )

    def generate_call(self, scope):
        value = self.generate_value(replace(scope, depth=scope.depth - 1))
        if self.random.random() < 0.2:
            return Sql(f"compiled_mix({value.with_udfs})", f"pmod(3 * {value.native} + 1, 97)")
        return self.format_mix(scope, value, self.choose_call_site(scope))

    def generate_padded_call(self, scope):
        """A large result or a large computed value, which is held while another operand is evaluated."""
        eval_type, site = self.choose_call_site(replace(scope, allows_read_ahead=False))
        length, other = (
            self.generate_length(scope),
            self.generate_value(replace(scope, depth=scope.depth - 1)),
        )
        string = self.random.choice(
            [f"pad_{eval_type}('{site}', {scope.path}, {length})", f"repeat('x', int({length}))"]
        )
        return Sql(
            f"bigint(octet_length(concat({string}, string({other.with_udfs}))) % 89)",
            f"(({length} + length(string({other.native}))) % 89)",
        )

    def generate_operator(self, scope):
        templates = [
            "({0} + {1})",
            "if({0} % 2 = 0, {1}, 5L)",
            "coalesce(if({0} % 3 = 0, 1L, NULL), {1})",
            "greatest({0}, {1}, 3L)",
            "({0} div (abs({1}) + 1))",
        ]
        if scope.allows_random:
            templates += ["({0} + floor(rand(7) * 9) + {1})", "if({0} % 2 = 0, floor(rand(8) * 9), {1})"]
        operand_scope = replace(scope, depth=scope.depth - 1)
        operands = self.generate_value(operand_scope), self.generate_call(operand_scope)
        return format_sql(self.random.choice(templates), *operands[:: self.random.choice([1, -1])])

    def generate_body(self, scope):
        return self.random.choice([self.generate_call, self.generate_padded_call, self.generate_operator])(
            scope
        )

    def generate_transform(self, scope):
        element = self.create_variable()
        template = f"pmod(xxhash64(transform({self.generate_array(scope)}, {element} -> {{0}})), 97)"
        return format_sql(template, self.generate_body(scope.enter_lambda(element)))

    def generate_filter(self, scope):
        element = self.create_variable()
        template = f"pmod(xxhash64(filter({self.generate_array(scope)}, {element} -> {{0}} % 2 = 0)), 97)"
        return format_sql(template, self.generate_body(scope.enter_lambda(element)))

    def generate_exists(self, scope):
        element = self.create_variable()
        template = f"bigint(exists({self.generate_array(scope)}, {element} -> {{0}} % 3 = 0))"
        return format_sql(template, self.generate_body(scope.enter_lambda(element, allows_random=False)))

    def generate_sum(self, scope):
        """A fold with calls in its initial value, merge and finish function. None reads the accumulator."""
        accumulator, element, result = (self.create_variable() for _ in range(3))
        addend = " + floor(rand(9) * 9)" if scope.allows_random and self.random.random() < 0.3 else ""
        merge = f"({accumulator}, {element}) -> {accumulator} + {{1}}{addend}"
        return format_sql(
            f"aggregate({self.generate_array(scope)}, {{0}}, {merge}, {result} -> {{2}})",
            self.generate_value(replace(scope, depth=scope.depth - 1)),
            self.generate_body(scope.enter_lambda(element, allows_random=False)),
            self.generate_body(replace(scope, depth=1, variables=(result,))),
        )

    def generate_fold(self, scope):
        accumulator, element = self.create_variable(), self.create_variable()
        element_scope = scope.enter_lambda(element, allows_random=False)
        merge_scope = replace(element_scope, variables=(accumulator,), allows_read_ahead=False)
        template = f"aggregate({self.generate_array(scope)}, 1L, ({accumulator}, {element}) -> {{0}} + {{1}})"
        return format_sql(template, self.generate_body(merge_scope), self.generate_call(element_scope))

    def generate_string_fold(self, scope):
        """The accumulator is large. It is replayed if the UDF is called directly."""
        accumulator, element = self.create_variable(), self.create_variable()
        merge_scope = scope.enter_lambda(element, allows_read_ahead=False)
        eval_type, site = self.choose_call_site(merge_scope)
        array, length = self.generate_array(scope), self.generate_length(merge_scope)
        string = f"pad_{eval_type}('{site}', {merge_scope.path}, {{0}} % 5 + {length})"
        size = self.random.choice([f"{accumulator}.n", f"octet_length({accumulator}.s)"])
        merge = f"named_struct('s', {string.format(size)}, 'n', {accumulator}.n + 1)"
        start = "named_struct('s', '', 'n', 0L)"
        native_size = size.replace(f"octet_length({accumulator}.s)", f"{accumulator}.s")
        native_merge = f"named_struct('s', {native_size} % 5 + {length}, 'n', {accumulator}.n + 1)"
        call_prefix, parameters = f"aggregate({array}, ", f", ({accumulator}, {element}) -> "
        start = f"CAST({start} AS struct<s: string, n: long>)"
        native_start = "CAST(named_struct('s', 0L, 'n', 0L) AS struct<s: long, n: long>)"
        return Sql(
            f"bigint(octet_length({call_prefix}{start}{parameters}{merge}).s) % 89)",
            f"({call_prefix}{native_start}{parameters}{native_merge}).s % 89)",
        )

    def generate_key_sort(self, scope):
        left, right = self.create_variable(), self.create_variable()
        is_guarded = self.random.random() < 0.4
        key_scope = scope.enter_lambda(left, allows_read_ahead=scope.allows_read_ahead and not is_guarded)
        length = self.generate_length(key_scope)
        argument = Sql(
            f"octet_length(concat(repeat('x', int({length})), {left})) + {left}", f"({length} + 1 + {left})"
        )
        key = self.format_mix(key_scope, argument, self.choose_call_site(key_scope))
        mirrored = Sql(*(re.sub(rf"\b{left}\b", right, sql) for sql in key))
        order = f"if({left} = {right}, 0, int({{0}} - {{1}}))" if is_guarded else "int({0} - {1})"
        template = (
            f"pmod(xxhash64(array_sort({self.generate_array(scope)}, ({left}, {right}) -> {order})), 97)"
        )
        return format_sql(template, key, mirrored)

    def generate_pairwise_sort(self, scope):
        """A sort may compare a pair twice, so these calls are not counted."""
        left, right = self.create_variable(), self.create_variable()
        eval_type, _ = self.choose_call_site(replace(scope, allows_read_ahead=False))
        length = self.generate_length(scope)
        padded = f"octet_length(pad_{eval_type}('{UNCOUNTED_SITE}', '', {length} + 9 + {left} - {right}))"
        order = Sql(f"{padded} - {length} - 9", f"{left} - {right}")
        template = (
            f"pmod(xxhash64(array_sort({self.generate_array(scope)}, ({left}, {right}) -> int({{0}}))), 97)"
        )
        return format_sql(template, order)
