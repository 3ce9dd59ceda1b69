"""The expressions that a generated lambda is made of. `T` stands for the requested type."""

from dataclasses import dataclass
from enum import Enum, auto

from .functions import DECIMAL_TYPE, FUNCTIONS, STRUCT_TYPE


class ObservableEffect(Enum):
    """What makes the evaluation of an expression observable: an error, or advancing a random generator."""

    ANSI_ERROR = auto()
    SPARK_ERROR = auto()
    ROW_UDF_ERROR = auto()
    VECTORIZED_UDF_ERROR = auto()
    RANDOM = auto()


ERROR_EFFECTS = frozenset(ObservableEffect) - {ObservableEffect.RANDOM}
SPECULATION_SAFE_EFFECTS = frozenset(ObservableEffect) - {ObservableEffect.VECTORIZED_UDF_ERROR}
"""The effects that the agent must suppress where it evaluates speculatively."""


@dataclass(frozen=True)
class Operator:
    """Placeholders are numbered in the order in which Spark evaluates them.

    `short_circuits_on_null` is True if a null operand keeps Spark from evaluating the later ones.
    """

    return_type: str
    template: str
    operands: tuple[str, ...]
    effect: ObservableEffect | None = None
    short_circuits_on_null: bool = False
    weight: float = 1

    @property
    def repeats_an_operand(self) -> bool:
        return self.template.count("{0}") > 1


def define_operator(return_type: str, template: str, *operands: str, weight: float = 1) -> Operator:
    return Operator(return_type, template, operands, weight=weight)


def define_null_skipping_operator(
    return_type: str, template: str, *operands: str, effect: ObservableEffect | None = None
) -> Operator:
    return Operator(return_type, template, operands, effect, short_circuits_on_null=True)


RAISING_FUNCTION_WEIGHTS = {
    "require_positive": 2,
    "reject_blank": 1.5,
    "reject_seven": 4,
    "compare_rejecting_seven": 0.5,
}


def define_udf_call(name: str) -> Operator:
    function = FUNCTIONS[name]
    placeholders = ", ".join(f"{{{index}}}" for index in range(len(function.parameters)))
    effect = ObservableEffect.ROW_UDF_ERROR if name in RAISING_FUNCTION_WEIGHTS else None
    weight = RAISING_FUNCTION_WEIGHTS.get(name, 3 if function.parameters else 0.5)
    return Operator(
        function.return_type, f"@{name}({placeholders})", function.parameters, effect, weight=weight
    )


CALLS = [define_udf_call(name) for name in FUNCTIONS]

# None of these can fail, unless a call is evaluated although its guard excludes it.
GUARDED_CALLS = [
    define_operator("int", "if({0} > 0, @require_positive({0}), {1})", "int", "int"),
    define_operator(
        "int",
        "CASE WHEN {0} IS NULL THEN {1} WHEN {0} <= 0 THEN 0 WHEN @require_positive({0}) > 9 THEN 1 END",
        "int",
        "int",
    ),
    define_operator("int", "CASE WHEN @is_even({0}) THEN @reject_seven({0}) ELSE {1} END", "int", "int"),
    define_operator("int", "coalesce(if({0} = 7, 0, NULL), @reject_seven({0}))", "int"),
    define_operator("int", "if({0} <> 0, @identity(100 % {0}), {1})", "int", "int"),
    define_operator("boolean", "({0} IS NOT NULL AND {0} > 0 AND @require_positive({0}) > 9)", "int"),
    define_operator("boolean", "({0} <=> 7 OR @reject_seven({0}) > 2)", "int"),
    define_operator("boolean", "(7 IN ({0}, @reject_seven({0})))", "int"),
    define_operator("double", "nanvl(if({0} > 0, double('NaN'), 1D), double(@require_positive({0})))", "int"),
    define_operator("string", "if({0} <> '', @reject_blank({0}), {1})", "string", "string"),
    define_operator("string", "nvl(if(length({0}) > 0, NULL, 'blank'), @reject_blank({0}))", "string"),
]

CONDITIONALS = [
    define_operator("T", "if({0}, {1}, {2})", "boolean", "T", "T", weight=2),
    define_operator("T", "CASE WHEN {0} THEN {1} END", "boolean", "T"),
    define_operator(
        "T", "CASE WHEN {0} THEN {1} WHEN {2} THEN {3} ELSE {4} END", "boolean", "T", "boolean", "T", "T"
    ),
    define_operator("T", "coalesce({0}, {1}, {2})", "T", "T", "T"),
    define_operator("T", "nvl({0}, {1})", "T", "T"),
    define_operator("boolean", "({0} AND {1})", "boolean", "boolean", weight=3),
    define_operator("boolean", "({0} OR {1})", "boolean", "boolean", weight=3),
    define_operator("boolean", "(NOT {0})", "boolean"),
    define_null_skipping_operator("boolean", "({0} IN ({1}, {2}))", "int", "int", "int"),
    define_null_skipping_operator("double", "nanvl({0}, {1})", "double", "double"),
]

ARITHMETIC = [
    *(
        define_null_skipping_operator(
            numeric_type, template, numeric_type, numeric_type, effect=ObservableEffect.ANSI_ERROR
        )
        for numeric_type in ("int", "bigint")
        for template in ("({0} + {1})", "({0} - {1})", "({0} * {1})", "({1} % {0})")
    ),
    *(
        define_null_skipping_operator(numeric_type, "({0} % 100 + {1} % 100)", numeric_type, numeric_type)
        for numeric_type in ("int", "bigint")
    ),
    *(
        define_null_skipping_operator("double", f"({{0}} {symbol} {{1}})", "double", "double")
        for symbol in "+-*"
    ),
    define_null_skipping_operator("int", "(- {0})", "int", effect=ObservableEffect.ANSI_ERROR),
    define_null_skipping_operator("int", "int({0})", "bigint", effect=ObservableEffect.ANSI_ERROR),
    define_null_skipping_operator(
        "bigint", "({1} DIV {0})", "bigint", "bigint", effect=ObservableEffect.ANSI_ERROR
    ),
    define_null_skipping_operator(
        "double", "({1} / {0})", "double", "double", effect=ObservableEffect.ANSI_ERROR
    ),
    define_operator("bigint", "bigint({0})", "int", weight=2),
    define_operator("double", "double({0})", "int"),
]

COMPARISONS = [
    *(
        define_null_skipping_operator("boolean", f"({{0}} {symbol} {{1}})", "int", "int")
        for symbol in ("=", "<", ">=")
    ),
    *(
        define_null_skipping_operator("boolean", "({0} > {1})", data_type, data_type)
        for data_type in ("bigint", "double", "string")
    ),
    define_operator("boolean", "({0} <=> {1})", "string", "string"),
    *(
        define_operator("boolean", "({0} IS NULL)", data_type, weight=0.5)
        for data_type in ("int", STRUCT_TYPE, "array<int>")
    ),
]

STRUCTURES = [
    define_null_skipping_operator("string", "concat({0}, string({1}))", "string", "int"),
    define_null_skipping_operator("string", "concat(left({0}, 2), {1})", "string", "string"),
    define_operator("string", "concat({0}, '-')", "string"),
    define_operator("string", "regexp_replace({0}, '[a1]', 'x')", "string"),
    define_operator("int", "length({0})", "string"),
    define_operator("int", "({0}).n", STRUCT_TYPE),
    define_operator("string", "({0}).s", STRUCT_TYPE),
    define_operator(STRUCT_TYPE, "named_struct('n', {0}, 's', {1})", "int", "string", weight=4),
    define_operator("int", "size({0})", "array<int>"),
    define_operator("int", "get({0}, 1)", "array<int>"),
    define_null_skipping_operator("int", "get({0}, {1})", "array<int>", "int"),
    define_operator("string", "format_string('%s/%s', {0}, {1})", "string", "int", weight=0.5),
    define_null_skipping_operator(
        "int", "element_at({0}, 1)", "array<int>", effect=ObservableEffect.ANSI_ERROR
    ),
    define_null_skipping_operator("int", "try_element_at({0}, {1})", "map<string,int>", "string"),
    define_operator("array<int>", "array({0}, {1})", "int", "int"),
    define_null_skipping_operator("array<int>", "array_repeat({1}, {0} % 4)", "int", "int"),
    define_null_skipping_operator("array<int>", "slice(concat({0}, {1}), 1, 6)", "array<int>", "array<int>"),
    define_null_skipping_operator("array<int>", "slice(array_append({0}, {1}), 1, 6)", "array<int>", "int"),
    define_null_skipping_operator("int", "locate({1}, {2}, {0} % 3)", "int", "string", "string"),
    define_operator("int", "greatest({0}, {1})", "int", "int"),
    define_operator("array<int>", "slice(flatten({0}), 1, 5)", "array<array<int>>"),
    define_operator("array<int>", "map_values({0})", "map<string,int>"),
    define_operator("array<string>", "map_keys({0})", "map<string,string>"),
    define_operator("array<string>", "array({0}, {1})", "string", "string"),
    Operator("map<string,int>", "map('a', {0}, {1}, 0)", ("int", "string"), ObservableEffect.SPARK_ERROR),
    define_operator("map<string,int>", "map('a', {0}, 'g', {1})", "int", "int"),
]

TEMPORAL_AND_DECIMAL = [
    define_null_skipping_operator("date", "date_add({0}, abs({1} % 2))", "date", "int"),
    define_operator("date", "date({0})", "timestamp"),
    define_operator("timestamp", "date_trunc('second', {0})", "timestamp"),
    define_operator(DECIMAL_TYPE, f"try_cast({{0}} * 1.5 AS {DECIMAL_TYPE})", DECIMAL_TYPE),
    define_null_skipping_operator(
        DECIMAL_TYPE,
        f"CAST({{0}} + {{1}} AS {DECIMAL_TYPE})",
        DECIMAL_TYPE,
        DECIMAL_TYPE,
        effect=ObservableEffect.ANSI_ERROR,
    ),
    define_operator("string", "string({0})", DECIMAL_TYPE, weight=0.5),
    *(
        Operator("boolean", "({0} < {1})", (data_type, data_type), None, True, 0.5)
        for data_type in ("date", "timestamp", DECIMAL_TYPE)
    ),
]

RANDOM_FUNCTIONS = [
    Operator("int", "int(rand(1) * 9)", (), ObservableEffect.RANDOM, weight=3),
    Operator("double", "randn(2)", (), ObservableEffect.RANDOM, weight=2),
    Operator("boolean", "(rand(3) < 0.5)", (), ObservableEffect.RANDOM, weight=2),
]

OPERATORS = [
    *CALLS,
    *GUARDED_CALLS,
    *CONDITIONALS,
    *ARITHMETIC,
    *COMPARISONS,
    *STRUCTURES,
    *TEMPORAL_AND_DECIMAL,
    *RANDOM_FUNCTIONS,
]

# Each orders by the key {1} of one element and {mirror} of the other, so each is consistent. All
# evaluate both keys or fail, so whether a sort fails does not depend on which pairs it compares.
COMPARATORS = [
    define_operator("int", "(nvl({1} % 100, 0) - nvl({mirror} % 100, 0))", "int", weight=2),
    define_operator(
        "int",
        "if(nvl({1}, '') < nvl({mirror}, ''), 1, if(nvl({1}, '') > nvl({mirror}, ''), -1, 0))",
        "string",
    ),
    Operator("int", "({1} % 100 - {mirror} % 100)", ("int",), ObservableEffect.SPARK_ERROR, weight=0.5),
    define_operator("int", "@compare({1}, {mirror})", "int"),
    define_operator("int", "(- @compare({1}, {mirror}))", "int"),
    define_operator("int", "int(signum(@compare({1}, {mirror})))", "int", weight=0.5),
    define_operator(
        "int", "if(@compare({1}, {mirror}) < 0, -1, if(@compare({mirror}, {1}) < 0, 1, 0))", "int", weight=0.5
    ),
    *(
        define_operator("int", template, "int", weight=0.3)
        for template in (
            "transform(array(2), d -> d * @compare({1}, {mirror}))[0]",
            "aggregate(array(1, 2), 0, (c, d) -> c + d * @compare({1}, {mirror}))",
            "aggregate(array(1, 2), 0, (c, d) -> @identity(c) + @compare({1}, {mirror}))",
            "if(exists(array(0), d -> @compare({1}, {mirror}) < d), -1, @compare({1}, {mirror}))",
        )
    ),
    Operator("int", "@compare_rejecting_seven({1}, {mirror})", ("int",), ObservableEffect.ROW_UDF_ERROR),
]
