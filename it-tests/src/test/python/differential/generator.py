"""Generates random well-typed expressions around the twelve higher-order functions.

The agent evaluates speculatively past the deciding element of `exists` and `forall`, and past a null operand
that reads an accumulator or a sorted element. An error there must not fail the query, unless a vectorized UDF
raises it. No such UDF error is generated there, so every difference is a bug.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from .expression import Expression
from .functions import DECIMAL_TYPE, FUNCTIONS, ROW_EVAL_TYPES, STRUCT_TYPE
from .operators import COMPARATORS, OPERATORS, SPECULATION_SAFE_EFFECTS, ObservableEffect, Operator
from .table import COLUMNS, generate_literal, get_element_type, get_value_type

EFFECT_WEIGHT = 3
ARRAY_TYPES = [data_type for data_type in COLUMNS if data_type.startswith("array")]
MAP_TYPES = [data_type for data_type in COLUMNS if data_type.startswith("map")]
ACCUMULATOR_TYPES = [data_type for data_type in COLUMNS if data_type not in ARRAY_TYPES + MAP_TYPES] + [
    "array<int>",
    "map<string,int>",
]

# Templates that derive a value of the first type from a variable of the second.
CONVERSIONS = {
    ("int", "bigint"): "int({} % 100)",
    ("int", "double"): "if({} > 1, 7, 2)",
    ("int", "boolean"): "if({}, 1, 0)",
    ("int", "string"): "length({})",
    ("int", "date"): "dayofmonth({})",
    ("int", "timestamp"): "hour({})",
    ("int", DECIMAL_TYPE): "int({} % 10)",
    ("int", STRUCT_TYPE): "{}.n",
    ("int", "array<int>"): "get({}, 0)",
    ("int", "map<string,int>"): "try_element_at({}, 'a')",
    ("bigint", "int"): "bigint({})",
    ("double", "int"): "double({})",
    ("boolean", "int"): "({} > 2)",
    ("boolean", "string"): "({} > 'a')",
    ("string", "int"): "string({})",
    ("string", STRUCT_TYPE): "{}.s",
}


@dataclass(frozen=True)
class Scope:
    """What an expression may contain. `loop_variables` are the visible accumulators and sorted elements."""

    depth: int
    effects: frozenset[ObservableEffect]
    variables: tuple[tuple[str, str], ...] = ()
    loop_variables: tuple[str, ...] = ()

    def descend(self) -> "Scope":
        return replace(self, depth=self.depth - 1)

    def bind(self, *variables: tuple[str, str], loop_variables: tuple[str, ...] = ()) -> "Scope":
        return replace(
            self, variables=self.variables + variables, loop_variables=self.loop_variables + loop_variables
        )

    def exclude_effect(self, effect: ObservableEffect) -> "Scope":
        return replace(self, effects=self.effects - {effect})

    def get_scope_after(self, operand: Expression) -> "Scope":
        """Return the scope of the operands that Spark skips if `operand` is null."""
        reads_loop_variable = any(re.search(rf"\b{name}\b", operand.to_sql()) for name in self.loop_variables)
        return replace(self, effects=self.effects & SPECULATION_SAFE_EFFECTS) if reads_loop_variable else self


class Generator:
    """Each `generate_` method returns a random expression of `data_type` that is valid in `scope`."""

    def __init__(
        self, random: Random, ansi: bool, default_eval_type: str, reads_columns: bool = True
    ) -> None:
        self.column_weight = float(reads_columns)
        self.random = random
        self.ansi = ansi
        self.default_eval_type = default_eval_type
        self.variable_ids = count()

    def generate_expression(self, data_type: str, scope: Scope) -> Expression:
        if scope.depth <= 0 or self.random.random() < 0.15:
            return self.generate_leaf(data_type, scope)
        if scope.depth >= 2 and self.random.random() < (
            0.6 if data_type in ARRAY_TYPES + MAP_TYPES else 0.15
        ):
            return self.generate_higher_order_function(data_type, scope)
        return self.generate_operation(data_type, scope)

    def generate_leaf(self, data_type: str, scope: Scope) -> Expression:
        candidates = [COLUMNS[data_type], generate_literal(self.random, data_type)]
        weights = [self.column_weight, 0.5]
        for index, (name, variable_type) in enumerate(scope.variables):
            if variable_type == data_type or (data_type, variable_type) in CONVERSIONS:
                candidates.append(CONVERSIONS.get((data_type, variable_type), "{}").format(name))
                weights.append((3 + index) * (1 if variable_type == data_type else 0.5))
        return Expression(data_type, self.random.choices(candidates, weights)[0])

    def generate_operation(self, data_type: str, scope: Scope) -> Expression:
        operator = self.choose_operator(
            [candidate for candidate in OPERATORS if candidate.return_type in (data_type, "T")], scope
        )
        types = [data_type if operand == "T" else operand for operand in operator.operands]
        operand_scope = (
            scope.exclude_effect(ObservableEffect.RANDOM) if operator.repeats_an_operand else scope
        )
        operands = self.generate_operands(types, operand_scope.descend(), operator.short_circuits_on_null)
        return Expression(
            data_type,
            self.assign_eval_types(operator, scope),
            operands,
            error_source=self.get_error_source(operator),
        )

    def get_error_source(self, operator: Operator) -> str:
        if operator.effect in (None, ObservableEffect.RANDOM) or (
            operator.effect is ObservableEffect.ANSI_ERROR and not self.ansi
        ):
            return ""
        return (
            "a UDF"
            if operator.effect is ObservableEffect.ROW_UDF_ERROR
            else f"{operator.return_type} {operator.template}"
        )

    def generate_operands(
        self, types: Sequence[str], scope: Scope, short_circuits_on_null: bool = True
    ) -> tuple[Expression, ...]:
        generated = []
        for data_type in types:
            generated.append(self.generate_expression(data_type, scope))
            scope = scope.get_scope_after(generated[-1]) if short_circuits_on_null else scope
        return tuple(generated)

    def choose_operator(self, operators: Sequence[Operator], scope: Scope) -> Operator:
        allowed_effects = {None, *scope.effects, *([] if self.ansi else [ObservableEffect.ANSI_ERROR])}
        allowed_operators = [operator for operator in operators if operator.effect in allowed_effects]
        weights = [
            candidate.weight * (EFFECT_WEIGHT if candidate.effect in scope.effects else 1)
            for candidate in allowed_operators
        ]
        return self.random.choices(allowed_operators, weights)[0]

    def assign_eval_types(self, operator: Operator, scope: Scope) -> str:
        """Return the template with an eval type for each UDF, usually `default_eval_type`."""
        needs_row_eval_type = (
            operator.effect is ObservableEffect.ROW_UDF_ERROR
            and ObservableEffect.VECTORIZED_UDF_ERROR not in scope.effects
        )

        def append_eval_type(call: re.Match[str]) -> str:
            eval_types = ROW_EVAL_TYPES if needs_row_eval_type else FUNCTIONS[call[1]].eval_types
            uses_default = self.default_eval_type in eval_types and self.random.random() < 0.9
            return f"{call[0]}_{self.default_eval_type if uses_default else self.random.choice(eval_types)}"

        return re.sub(r"@(\w+)", append_eval_type, operator.template)

    def generate_higher_order_function(self, data_type: str, scope: Scope) -> Expression:
        generators: list[Callable[[str, Scope], Expression]] = (
            [self.generate_fold] if data_type in ACCUMULATOR_TYPES else []
        )
        if data_type == "boolean":
            generators += [self.generate_exists_or_forall] * 4
        if data_type == "bigint":
            generators += [self.generate_sum]
        if data_type in ("int", "boolean", "string"):
            generators += [self.generate_non_null_fold]
        if data_type in ARRAY_TYPES:
            generators += [
                self.generate_transform,
                self.generate_transform,
                self.generate_filter,
                self.generate_zip_with,
                self.generate_sort,
            ]
        if data_type in MAP_TYPES:
            generators += [
                self.generate_transform_keys,
                self.generate_transform_values,
                self.generate_map_filter,
                self.generate_map_zip_with,
            ]
        return self.random.choice(generators)(data_type, scope.descend())

    def create_variable(self, prefix: str, data_type: str) -> tuple[str, str]:
        return f"{prefix}{next(self.variable_ids)}", data_type

    def generate_inputs(self, scope: Scope, *types: str) -> tuple[Expression, ...]:
        return self.generate_operands(types, replace(scope, depth=self.random.choice([0, 0, scope.depth])))

    def generate_body(self, data_type: str, scope: Scope) -> Expression:
        return (
            self.generate_expression(data_type, scope)
            if self.random.random() < 0.5
            else self.generate_operation(data_type, scope)
        )

    def generate_call(
        self,
        name: str,
        data_type: str,
        scope: Scope,
        inputs: Sequence[str],
        parameters: Sequence[tuple[str, str]],
        body_type: str,
        body_template: str = "{body}",
        body_effects: frozenset[ObservableEffect] = frozenset(ObservableEffect),
    ) -> Expression:
        arguments = self.generate_inputs(scope, *inputs)
        lambda_scope = replace(scope.bind(*parameters), effects=scope.effects & body_effects)
        placeholders = "".join(f"{{{index}}}, " for index in range(len(inputs)))
        names = ", ".join(variable for variable, _ in parameters)
        body = body_template.format(body=f"{{{len(inputs)}}}")
        names = f"({names})" if len(parameters) > 1 else names
        template = f"{name}({placeholders}{names} -> {body})"
        return Expression(
            data_type, template, (*arguments, self.generate_body(body_type, lambda_scope)), lambda_count=1
        )

    def create_element_variables(self, array: str) -> list[tuple[str, str]]:
        return [self.create_variable("x", get_element_type(array)), self.create_variable("i", "int")][
            : self.random.choice([1, 2])
        ]

    def create_entry_variables(self, *maps: str) -> list[tuple[str, str]]:
        return [
            self.create_variable("k", "string"),
            *(self.create_variable("v", get_value_type(map_type)) for map_type in maps),
        ]

    def choose_array_type(self) -> str:
        return self.random.choice(["array<int>", "array<int>", *ARRAY_TYPES])

    def generate_transform(self, data_type: str, scope: Scope) -> Expression:
        array = self.choose_array_type()
        return self.generate_call(
            "transform",
            data_type,
            scope,
            [array],
            self.create_element_variables(array),
            get_element_type(data_type),
        )

    def generate_filter(self, data_type: str, scope: Scope) -> Expression:
        return self.generate_call(
            "filter", data_type, scope, [data_type], self.create_element_variables(data_type), "boolean"
        )

    def generate_exists_or_forall(self, data_type: str, scope: Scope) -> Expression:
        name, array = self.random.choice(["exists", "forall"]), self.choose_array_type()
        element = self.create_variable("x", get_element_type(array))
        body = "({body} = (rand(4) < 0.5))" if ObservableEffect.RANDOM in scope.effects else "{body}"
        return self.generate_call(
            name, data_type, scope, [array], [element], data_type, body, SPECULATION_SAFE_EFFECTS
        )

    def generate_zip_with(self, data_type: str, scope: Scope) -> Expression:
        arrays = [self.choose_array_type(), self.choose_array_type()]
        elements = [self.create_variable("x", get_element_type(array)) for array in arrays]
        return self.generate_call("zip_with", data_type, scope, arrays, elements, get_element_type(data_type))

    def generate_transform_keys(self, data_type: str, scope: Scope) -> Expression:
        entry = self.create_entry_variables(data_type)
        may_duplicate_keys = ObservableEffect.SPARK_ERROR in scope.effects and self.random.random() < 0.3
        key = "{body}" if may_duplicate_keys else f"concat(xxhash64({entry[0][0]}), ':', nvl({{body}}, ''))"
        generated = self.generate_call("transform_keys", data_type, scope, [data_type], entry, "string", key)
        return replace(generated, error_source="duplicate key" if may_duplicate_keys else "")

    def generate_transform_values(self, data_type: str, scope: Scope) -> Expression:
        source = self.random.choice(MAP_TYPES)
        return self.generate_call(
            "transform_values",
            data_type,
            scope,
            [source],
            self.create_entry_variables(source),
            get_value_type(data_type),
        )

    def generate_map_filter(self, data_type: str, scope: Scope) -> Expression:
        return self.generate_call(
            "map_filter", data_type, scope, [data_type], self.create_entry_variables(data_type), "boolean"
        )

    def generate_map_zip_with(self, data_type: str, scope: Scope) -> Expression:
        maps = self.random.choices(MAP_TYPES, k=2)
        return self.generate_call(
            "map_zip_with",
            data_type,
            scope,
            maps,
            self.create_entry_variables(*maps),
            get_value_type(data_type),
        )

    def generate_sum(self, data_type: str, scope: Scope) -> Expression:
        """A fold whose accumulator is never null, so that its calls on the element may raise."""
        array = self.choose_array_type()
        total, _ = self.create_variable("sum", data_type)
        element = self.create_variable("x", get_element_type(array))
        template = f"aggregate({{0}}, 0L, ({total}, {element[0]}) -> {total} + nvl({{1}}, 0))"
        children = (*self.generate_inputs(scope, array), self.generate_body("int", scope.bind(element)))
        return Expression(data_type, template, children, lambda_count=1)

    def generate_non_null_fold(self, data_type: str, scope: Scope) -> Expression:
        """A fold whose accumulator type excludes null elements, although its merge function may add them."""
        array, accumulator_type = self.choose_array_type(), "array<int>"
        accumulator = self.create_variable("acc", accumulator_type)
        element = self.create_variable("x", get_element_type(array))
        result = self.create_variable("end", accumulator_type)
        [source] = self.generate_inputs(scope, array)
        merge = self.generate_operands(
            ["int"] * 2, scope.bind(element, accumulator, loop_variables=(accumulator[0],))
        )
        finish = self.generate_body(data_type, scope.get_scope_after(source).bind(result))
        template = f"aggregate({{0}}, array(1, 2), ({accumulator[0]}, {element[0]}) -> array({{1}}, {{2}})"
        return Expression(
            data_type, f"{template}, {result[0]} -> {{3}})", (source, *merge, finish), lambda_count=2
        )

    def generate_fold(self, data_type: str, scope: Scope) -> Expression:
        has_finish = self.random.random() < 0.3
        accumulator_type = self.random.choice(ACCUMULATOR_TYPES) if has_finish else data_type
        array = self.choose_array_type()
        accumulator = self.create_variable("acc", accumulator_type)
        element = self.create_variable("x", get_element_type(array))
        source, initial_value = self.generate_inputs(scope, array, accumulator_type)
        merge = self.generate_body(
            accumulator_type, scope.bind(element, accumulator, loop_variables=(accumulator[0],))
        )
        # The cast makes the accumulator's nested types nullable, as the merge function's result may be.
        call_prefix = f"({{0}}, CAST({{1}} AS {accumulator_type}), ({accumulator[0]}, {element[0]}) -> {{2}}"
        call_prefix = self.random.choice(["aggregate", "reduce"]) + call_prefix
        if not has_finish:
            return Expression(data_type, call_prefix + ")", (source, initial_value, merge), lambda_count=1)
        result = self.create_variable("end", accumulator_type)
        finish = self.generate_body(data_type, scope.get_scope_after(source).bind(result))
        return Expression(
            data_type,
            f"{call_prefix}, {result[0]} -> {{3}})",
            (source, initial_value, merge, finish),
            lambda_count=2,
        )

    def generate_sort(self, data_type: str, scope: Scope) -> Expression:
        left, (b, _) = (
            self.create_variable("a", get_element_type(data_type)),
            self.create_variable("b", get_element_type(data_type)),
        )
        a = left[0]
        comparator = self.choose_operator(COMPARATORS, scope)
        order = self.assign_eval_types(comparator, scope)
        if self.random.random() < 0.25:
            order = (
                f"CASE WHEN {a} IS NULL THEN if({b} IS NULL, 0, 1) WHEN {b} IS NULL THEN -1 ELSE {order} END"
            )
        lambda_scope = replace(
            scope.bind(left, loop_variables=(a,)), depth=min(scope.depth, 2)
        ).exclude_effect(ObservableEffect.RANDOM)
        children = (
            *self.generate_inputs(scope, data_type),
            self.generate_body(comparator.operands[0], lambda_scope),
        )
        template = f"array_sort({{0}}, ({a}, {b}) -> {order})"
        return Expression(
            data_type,
            template,
            children,
            lambda_count=1,
            comparator_variables=(a, b),
            error_source=self.get_error_source(comparator),
        )
