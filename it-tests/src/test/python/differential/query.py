"""Turns a seed into a query and the settings that it runs under."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from .expression import Expression
from .functions import ALL_EVAL_TYPES
from .generator import ACCUMULATOR_TYPES, ARRAY_TYPES, MAP_TYPES, Generator, Scope
from .operators import CONDITIONALS, ERROR_EFFECTS, ObservableEffect
from .query_contexts import QUERY_CONTEXTS, SELECT, QueryContext
from .table import has_long_arrays

BLOCK_SIZE = 10
"""This many consecutive seeds share their settings, so they can run as the columns of one select."""

BLOCKS_PER_TABLE = 10
EFFECT_WEIGHTS = {
    frozenset(): 50,
    frozenset([ObservableEffect.RANDOM]): 10,
    frozenset([ObservableEffect.ROW_UDF_ERROR, ObservableEffect.VECTORIZED_UDF_ERROR]): 10,
    frozenset([ObservableEffect.ANSI_ERROR, ObservableEffect.SPARK_ERROR]): 10,
    ERROR_EFFECTS: 20,
}
MAX_SQL_LENGTH = 1000


@dataclass(frozen=True)
class Settings:
    table_seed: int
    ansi: bool
    codegen: bool
    force_callback: bool
    default_eval_type: str
    adaptive: bool
    batch_size: int
    max_retained_bytes: int

    def to_conf(self) -> dict[str, str]:
        return {
            "spark.sql.adaptive.enabled": str(self.adaptive).lower(),
            "spark.sql.execution.arrow.maxRecordsPerBatch": str(self.batch_size),
            "spark.elementwise.internal.maxRetainedBytes": str(self.max_retained_bytes),
            "spark.sql.ansi.enabled": str(self.ansi).lower(),
            "spark.sql.codegen.wholeStage": str(self.codegen).lower(),
            "spark.sql.codegen.factoryMode": "FALLBACK" if self.codegen else "NO_CODEGEN",
            "spark.elementwise.internal.forceCallback": str(self.force_callback).lower(),
        }


@dataclass(frozen=True)
class Query:
    seed: int
    context: QueryContext
    expression: Expression

    def format_column(self, prefix: str) -> str:
        """A map is compared as its entries, because their order is part of the result."""
        sql = self.expression.to_sql().replace("@", prefix)
        return f"map_entries({sql})" if self.expression.type in MAP_TYPES else sql

    @property
    def is_error_free_column(self) -> bool:
        return self.context == SELECT and not self.expression.collect_error_sources()

    @property
    def python_prefix(self) -> str:
        """Differs within a block, so that a plan shows which column took which path."""
        return f"py{self.seed % BLOCK_SIZE}_"


def format_sql(queries: Sequence[Query], use_jvm_udfs: bool) -> str:
    """Return the SQL of one query in its context, or of several as the columns of one select."""
    columns = (query.format_column("jvm_" if use_jvm_udfs else query.python_prefix) for query in queries)
    return queries[0].context.sql.format(", ".join(columns))


def generate_settings(seed: int) -> Settings:
    block = seed // BLOCK_SIZE
    random = Random(f"settings {block}")
    return Settings(
        table_seed=block // BLOCKS_PER_TABLE,
        ansi=random.random() < 0.6,
        codegen=random.random() < 0.5,
        force_callback=random.random() < 0.12,
        default_eval_type=random.choice(["pickled", "pickled", *ALL_EVAL_TYPES]),
        adaptive=random.random() < 0.25,
        batch_size=random.choice([7, 10_000, 10_000, 10_000]),
        max_retained_bytes=random.choice([0, 500, 2**25, 2**25]),
    )


def get_query_conf(queries: Sequence[Query]) -> dict[str, str]:
    """Disable whole-stage codegen if `queries` has a filter with both `rand` and a forced callback.

    Generated code evaluates `rand` for other rows than interpreted code does. A callback makes Spark
    interpret the filter, so the reference query must be interpreted too.
    """
    first_query = queries[0]
    has_random_filter = first_query.context.is_predicate and "rand" in format_sql(queries, use_jvm_udfs=True)
    is_forced = generate_settings(first_query.seed).force_callback
    return {"spark.sql.codegen.wholeStage": "false"} if is_forced and has_random_filter else {}


def generate_query(seed: int) -> Query:
    random, settings = Random(f"query {seed}"), generate_settings(seed)
    [context] = random.choices(QUERY_CONTEXTS, [candidate.weight for candidate in QUERY_CONTEXTS])
    [effects] = random.choices(list(EFFECT_WEIGHTS), list(EFFECT_WEIGHTS.values()))
    depths = [2, 3] if has_long_arrays(settings.table_seed) else [2, 3, 3, 4, 4, 5]
    while True:
        generator = Generator(random, settings.ansi, settings.default_eval_type, context.reads_columns)
        scope = Scope(random.choice(depths), effects & context.effects, context.variables)
        expression = (_generate_predicate if context.is_predicate else _generate_value)(generator, scope)
        lacks_requested_error = scope.effects & ERROR_EFFECTS and not expression.collect_error_sources()
        if (
            expression.calls_udf_in_lambda()
            and len(expression.to_sql()) <= MAX_SQL_LENGTH
            and not lacks_requested_error
        ):
            return Query(seed, context, expression)


def _generate_value(generator: Generator, scope: Scope) -> Expression:
    """Return a higher-order function, sometimes inside a conditional expression."""
    random = generator.random
    data_type = random.choice(
        [*ARRAY_TYPES * 2, *MAP_TYPES * 3, *ACCUMULATOR_TYPES, "boolean", "boolean", "int", "bigint"]
    )
    function = generator.generate_higher_order_function(data_type, scope)
    if random.random() < 0.85:
        return function
    conditional = random.choice([operator for operator in CONDITIONALS if operator.return_type == "T"])
    types = [data_type if operand == "T" else operand for operand in conditional.operands[:-1]]
    return Expression(
        data_type,
        conditional.template,
        (*generator.generate_operands(types, Scope(1, scope.effects)), function),
    )


def _generate_predicate(generator: Generator, scope: Scope) -> Expression:
    """Return a predicate that is not a conjunction, because Spark may reorder a filter's conjuncts."""
    data_type = generator.random.choice(["boolean", generator.choose_array_type()])
    template = "{0}" if data_type == "boolean" else "hash({0}) > 0"
    return Expression("boolean", template, (generator.generate_higher_order_function(data_type, scope),))
