"""Each expression that replay computes in Python returns what Spark returns, or fails as Spark does.

DIFFERENTIAL_FIRST_SEED picks the random operands; the boundary values are always included.
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product
from random import Random

import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from .query_result import UNEXPECTED, QueryError, QueryRows, override_conf, run_query

SEED = int(os.environ.get("DIFFERENTIAL_FIRST_SEED", "0"))
RANDOM_PAIR_COUNT = 150
ERROR_SAMPLE_COUNT = 2

INTEGER_BIT_WIDTHS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
TYPES = [*INTEGER_BIT_WIDTHS, "double", "boolean", "string"]
COMPARISONS = ["=", "<=>", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class OperationCase:
    """`sql` reads {a}, which has passed through a UDF, and {b}; both are of type `operand_type`.

    Under ANSI it fails where `non_ansi_sql` is null although no operand is.
    """

    name: str
    operand_type: str
    sql: str
    non_ansi_sql: str | None = None


def format_struct(*expressions: str) -> str:
    fields = ", ".join(f"'f{index}', {expression}" for index, expression in enumerate(expressions))
    return f"named_struct({fields})"


def generate_cases() -> Iterator[OperationCase]:
    for data_type in [*INTEGER_BIT_WIDTHS, "double"]:
        for name, symbol in {"add": "+", "subtract": "-", "multiply": "*"}.items():
            yield OperationCase(name, data_type, f"{{a}} {symbol} {{b}}", f"try_{name}(a, b)")
        yield OperationCase("negate", data_type, "- {a}", f"try_subtract(CAST(0 AS {data_type}), a)")
    for data_type in INTEGER_BIT_WIDTHS:
        yield OperationCase("remainder", data_type, "{a} % {b}", "nullif(b, 0)")
    yield OperationCase("divide", "double", "{a} / {b}", "try_divide(a, b)")
    for source, target in [*permutations(INTEGER_BIT_WIDTHS, 2), *product(INTEGER_BIT_WIDTHS, ["double"])]:
        yield OperationCase(
            f"cast to {target}", source, f"CAST({{a}} AS {target})", f"try_cast(a AS {target})"
        )
    for data_type in TYPES:
        yield OperationCase(
            "compare", data_type, format_struct(*(f"{{a}} {symbol} {{b}}" for symbol in COMPARISONS))
        )
    yield OperationCase(
        "logic", "boolean", format_struct("{a} AND {b}", "{b} AND {a}", "{a} OR {b}", "{b} OR {a}", "NOT {a}")
    )
    for data_type in ("bigint", "double", "string"):
        yield OperationCase("null tests", data_type, format_struct("{a} IS NULL", "{a} IS NOT NULL"))
        choices = (
            "if({a} < {b}, {a}, {b})",
            "CASE WHEN {a} < {b} THEN {a} WHEN {a} > {b} THEN {b} END",
            "CASE WHEN {a} = {b} THEN NULL ELSE {a} END",
            "coalesce({a}, {b})",
            "coalesce({b}, {a})",
        )
        yield OperationCase("choose", data_type, format_struct(*choices))
    yield OperationCase("untaken branch", "int", "if({b} = 0, {a}, {a} % {b})")
    yield OperationCase("nested struct", "double", format_struct(format_struct("{a}", "{b}"), "{b}"))
    yield OperationCase(
        "field of a null struct",
        "int",
        f"coalesce(if({{a}} > 0, {format_struct('{a}')}, NULL), "
        f"if({{b}} > 0, {format_struct('{b}')}, NULL)).f0",
    )
    yield OperationCase("concat", "string", format_struct("concat({a}, {b})", r"concat({b}, '\'\\', {a})"))


def list_boundary_values(data_type: str) -> list[object]:
    if data_type in INTEGER_BIT_WIDTHS:
        magnitude_limit = 2 ** (INTEGER_BIT_WIDTHS[data_type] - 1)
        boundaries = [
            2**bits + offset for bits in (7, 15, 31, 53) for offset in (-1, 1) if 2**bits < magnitude_limit
        ]
        return [
            0,
            1,
            -1,
            2,
            -7,
            magnitude_limit - 1,
            -magnitude_limit,
            1 - magnitude_limit,
            magnitude_limit // 2,
            *boundaries,
            *(-boundary for boundary in boundaries[1::2]),
        ]
    if data_type == "double":
        return [
            0.0,
            -0.0,
            1.0,
            -1.5,
            0.1,
            5e-324,
            1.7976931348623157e308,
            *map(float, ("inf", "-inf", "nan")),
        ]
    # UTF-16 orders the last two strings one way, and Spark's UTF-8 the other.
    return (
        [True, False]
        if data_type == "boolean"
        else ["", " ", "a", "a ", "A", "ab", "\0", "é", "\uffff", "😀"]
    )


def generate_value(random: Random, data_type: str) -> object:
    if data_type in INTEGER_BIT_WIDTHS:
        magnitude_limit = 2 ** random.randrange(INTEGER_BIT_WIDTHS[data_type])
        return random.randrange(-magnitude_limit, magnitude_limit)
    if data_type == "double":
        return random.choice([random.uniform(-9, 9), *struct.unpack("d", random.randbytes(8))])
    if data_type == "boolean":
        return random.random() < 0.5
    return "".join(random.choices("ab'\\é日😀", k=random.randrange(4)))


@pytest.fixture(scope="module")
def session_with_operands(session: SparkSession) -> SparkSession:
    """A session with an identity UDF and a view of operand pairs for each type."""
    for data_type in TYPES:
        random = Random(f"{data_type} {SEED}")
        pairs = list(product([None, *list_boundary_values(data_type)], repeat=2))
        pairs += [
            (generate_value(random, data_type), generate_value(random, data_type))
            for _ in range(RANDOM_PAIR_COUNT)
        ]
        rows = [(row_id, *pair) for row_id, pair in enumerate(pairs)]
        df = session.createDataFrame(rows, f"id int, a {data_type}, b {data_type}")
        df.coalesce(1).localCheckpoint().createOrReplaceTempView(f"pairs_{data_type}")
        session.udf.register(f"identity_{data_type}", F.udf(lambda value: value, data_type, useArrow=False))
    return session


def format_fold_query(case: OperationCase, result_type: str, function: str, condition: str) -> str:
    """Return a one-element fold that applies `case` to `function(accumulator)` and the element."""
    result_sql = case.sql.format(a=f"{function}(acc.operand)", b="x")
    initial_value = f"named_struct('operand', a, 'result', CAST(NULL AS {result_type}))"
    merge = f"(acc, x) -> named_struct('operand', acc.operand, 'result', {result_sql})"
    fold = f"aggregate(array(b), {initial_value}, {merge})"
    return f"SELECT id, a, b, {fold} FROM pairs_{case.operand_type} WHERE {condition}"


@pytest.mark.parametrize("ansi", [True, False], ids=["ansi", "legacy"])
@pytest.mark.parametrize("case", list(generate_cases()), ids=lambda case: f"{case.operand_type} {case.name}")
def test_replay_computes_what_spark_does(
    session_with_operands: SparkSession, case: OperationCase, ansi: bool
) -> None:
    spark, view = session_with_operands, f"pairs_{case.operand_type}"
    # With its call compiled, the fold would run in the JVM.
    with override_conf(
        spark, {"spark.sql.ansi.enabled": str(ansi).lower(), "spark.elementwise.compile": "false"}
    ):
        native_df = spark.sql(f"SELECT {case.sql.format(a='a', b='b')} FROM {view}")
        result_type = native_df.schema[0].dataType.simpleString()

        def compare_with_native(condition: str) -> QueryRows | QueryError:
            native, _ = run_query(spark, format_fold_query(case, result_type, "", condition))
            replayed, plan = run_query(
                spark,
                format_fold_query(case, result_type, f"identity_{case.operand_type}", condition),
                with_plan=True,
            )
            if isinstance(native, QueryRows) and isinstance(replayed, QueryRows):
                assert replayed.values == native.values
            else:
                assert replayed == native, f"where {condition}\nnative: {native}\nreplayed: {replayed}"
            assert "replay[" in plan and "callback[" not in plan
            return native

        failing_ids = []
        if ansi and case.non_ansi_sql:
            not_null_condition = "a IS NOT NULL" + (" AND b IS NOT NULL" if "{b}" in case.sql else "")
            failing_df = spark.sql(
                f"SELECT id FROM {view} WHERE {not_null_condition} AND {case.non_ansi_sql} IS NULL"
            )
            failing_ids = [row.id for row in failing_df.collect()]
        assert isinstance(
            compare_with_native(f"id NOT IN ({', '.join(map(str, [-1, *failing_ids]))})"), QueryRows
        )
        for row_id in Random(SEED).sample(failing_ids, min(ERROR_SAMPLE_COUNT, len(failing_ids))):
            error = compare_with_native(f"id = {row_id}")
            assert isinstance(error, QueryError) and error.cause != UNEXPECTED, str(error)
