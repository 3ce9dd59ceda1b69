"""Memory stays bounded when large values follow small ones."""

from typing import Iterator

import pandas as pd
import pytest
from pyspark.sql import functions as F

from iterator_udfs import read_all_first

FIRST_LARGE_ROW = 4700
"""By this row, the operator's batches have their full size."""
LARGE_ROW_COUNT = 2500
LARGE_BYTES = 500_000
TOTAL_BYTES = FIRST_LARGE_ROW + LARGE_ROW_COUNT * LARGE_BYTES
LENGTH = f"if(id < {FIRST_LARGE_ROW}, 1, {LARGE_BYTES})"


@pytest.fixture
def rows(spark):
    return spark.range(0, FIRST_LARGE_ROW + LARGE_ROW_COUNT, 1, 1)


def evaluate_sum(rows, expression):
    return rows.selectExpr(f"{expression} AS value").agg(F.sum("value")).first()[0]


def pad_batches(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    for lengths in read_all_first(batches):
        for length in lengths:
            yield pd.Series(["x" * length])


PAD_UDFS = {
    "compiled": lambda: F.udf(lambda length: "x" * length, "string", useArrow=False),
    "nondeterministic": lambda: F.udf(lambda length: "x" * hash(length), "string").asNondeterministic(),
    "pandas": lambda: F.pandas_udf(lambda lengths: lengths.map("x".__mul__), "string"),
    "iterator": lambda: F.pandas_udf(pad_batches, "string"),
}


@pytest.mark.parametrize("eval_type", PAD_UDFS)
def test_results(spark, rows, eval_type):
    spark.udf.register("pad", PAD_UDFS[eval_type]())
    assert evaluate_sum(rows, f"octet_length(transform(array({LENGTH}), n -> pad(n))[0])") == TOTAL_BYTES


def test_results_of_many_megabytes(spark):
    """The worker has made many of these calls before it measures a result."""
    spark.udf.register("pad", F.udf(lambda length: "x" * hash(length), "string", useArrow=False))
    lengths = "if(id BETWEEN 5000 AND 5049, 12000000, 0)"
    total = evaluate_sum(
        spark.range(0, 6000, 1, 1), f"octet_length(transform(array({lengths}), n -> pad(n))[0])"
    )
    assert total == 600_000_000


@pytest.mark.parametrize(
    "expression",
    [
        f"transform(array(id), x -> get_length(repeat(string(x % 10), {LENGTH})))[0]",
        f"transform(array(1), x -> get_length(repeat('x', {LENGTH})) * x)[0]",
        f"if(exists(array(repeat('x', {LENGTH})), x -> get_length(x) > 0), {LENGTH}, 0)",
        f"aggregate(array(id), 0, (a, x) -> a + get_length(repeat(string(a), {LENGTH})))",
        f"octet_length(aggregate(array({LENGTH}), '', (a, n) -> append(a, n)))",
        f"octet_length(aggregate(array({LENGTH}), '', (a, n) -> append(upper(a), n)))",
        f"length(aggregate(array(id), 0, (a, x) -> a, a -> repeat('x', {LENGTH} + get_length(left('', a)))))",
    ],
    ids=["argument", "outer_value", "array", "merge_argument", "replay", "callback", "finish"],
)
@pytest.mark.usefixtures("compile_mode")
def test_computed_values(spark, rows, expression):
    spark.udf.register("get_length", F.udf(lambda text: len(text), "int", useArrow=False))
    spark.udf.register("append", F.udf(lambda text, length: text + "x" * length, "string", useArrow=False))
    assert evaluate_sum(rows, expression) == TOTAL_BYTES


@pytest.mark.parametrize(
    "expression",
    [
        "array_max(transform(v, x -> get_length(concat(x % 10, text))))",
        "array_sort(v, (a, b) -> get_length(a || text) - get_length(b || text))[0] + length(text)",
    ],
    ids=["transform", "sort_key"],
)
def test_computed_arguments_of_one_row(spark, expression):
    spark.udf.register("get_length", F.udf(lambda text: len(text), "int", useArrow=False))
    row = spark.range(1).selectExpr(f"repeat(string(id), {LARGE_BYTES}) AS text", "sequence(1, 2500) AS v")
    assert evaluate_sum(row.repartition(1), expression) == LARGE_BYTES + 1


def test_nested_array_is_not_converted_for_compiled_code(spark):
    """The array takes 100 MB, and would take 500 MB as lists of boxed numbers."""
    spark.udf.register("count_rows", F.udf(lambda matrix: len(matrix), "int", useArrow=False))
    matrix = "array_repeat(sequence(1000 + int(id), 200999), 125)"
    assert evaluate_sum(spark.range(1), f"transform(array({matrix}), x -> count_rows(x))[0]") == 125


def test_rows_behind_an_iterator_that_reads_all_its_input_spill(spark):
    def number_rows(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield pd.Series(range(sum(map(len, batches))))

    spark.udf.register("number_rows", F.pandas_udf(number_rows, "long"))
    wide_rows = spark.range(0, 12_000, 1, 1).selectExpr("id", "repeat(string(int(rand(1))), 100000) AS text")
    is_in_order = "transform(array(id), x -> number_rows(x))[0] = id"
    assert evaluate_sum(wide_rows, f"if({is_in_order}, octet_length(text), 0)") == 1_200_000_000
