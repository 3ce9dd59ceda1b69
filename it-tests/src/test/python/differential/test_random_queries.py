"""A Python UDF in a random lambda returns what a JVM UDF returns at the same call site.

DIFFERENTIAL_QUERIES       how many queries to run
DIFFERENTIAL_FIRST_SEED    the seed of the first; a query depends on its seed and Spark's version alone
DIFFERENTIAL_MAX_REPORTS   stop after this many differences
"""

import os
from itertools import groupby
from pathlib import Path

import pytest

from . import table
from .comparison import Comparison, results_match
from .functions import ALL_EVAL_TYPES, FUNCTIONS
from .query import BLOCK_SIZE, generate_query
from .query_contexts import QUERY_CONTEXTS
from .query_result import UDF_ERROR, UNEXPECTED, QueryError, QueryRows, run_query
from .udf_registry import UdfRegistry

QUERY_COUNT = int(os.environ.get("DIFFERENTIAL_QUERIES", "200"))
FIRST_SEED = int(os.environ.get("DIFFERENTIAL_FIRST_SEED", "0"))
MAX_REPORTS = int(os.environ.get("DIFFERENTIAL_MAX_REPORTS", "5"))

HIGHER_ORDER_FUNCTIONS = (
    *("transform", "filter", "exists", "forall", "zip_with", "aggregate", "reduce", "array_sort"),
    *("transform_keys", "transform_values", "map_filter", "map_zip_with"),
)
ACCEPTED_ARGUMENTS = {
    "require_positive": "greatest(n, 1)",
    "reject_seven": "nullif(n, 7)",
    "compare_rejecting_seven": "nullif(n, 7), 3",
    "reject_blank": "concat_ws('', text, 'x')",
    "mix": "n, item.n",
    "compare": "n, item.n",
}


@pytest.mark.usefixtures("compile_mode")
@pytest.mark.timeout(300 + 2 * QUERY_COUNT)
def test_random_queries_match_jvm_udfs(
    udf_registry: UdfRegistry, capsys: pytest.CaptureFixture[str], tmp_path: Path
) -> None:
    comparison = Comparison(udf_registry, tmp_path)
    reports: list[str] = []
    for _, seeds in groupby(range(FIRST_SEED, FIRST_SEED + QUERY_COUNT), lambda seed: seed // BLOCK_SIZE):
        block_reports = comparison.check_block(list(seeds))
        with capsys.disabled():  # A long run shows each difference as it is found.
            print(*block_reports, sep="\n", end="", flush=True)
        reports += block_reports
        if len(reports) >= MAX_REPORTS:
            break
    with capsys.disabled():
        print(f"\n{comparison.format_summary()}")
    if reports:
        pytest.fail(f"{len(reports)} differences; the first:\n{reports[0]}", pytrace=False)


@pytest.mark.parametrize("eval_type", ALL_EVAL_TYPES)
def test_each_udf_matches_its_jvm_equivalent_outside_a_lambda(
    udf_registry: UdfRegistry, eval_type: str
) -> None:
    udf_registry.spark.sql(
        table.format_values_query(table.generate_rows(0) + table.generate_rows(1))
    ).createOrReplaceTempView("sample")
    calls = []
    for name, function in FUNCTIONS.items():
        if eval_type in function.eval_types:
            columns = ", ".join(table.COLUMNS[data_type] for data_type in function.parameters)
            calls.append(f"@{name}_{eval_type}({ACCEPTED_ARGUMENTS.get(name, columns)})")
    python_sql, jvm_sql = (
        f"SELECT {', '.join(calls)} FROM sample".replace("@", prefix) for prefix in ("py_", "jvm_")
    )
    udf_registry.register_udfs_in(python_sql + jvm_sql)
    expected, _ = run_query(udf_registry.spark, jvm_sql)
    assert isinstance(expected, QueryRows), str(expected)
    assert str(run_query(udf_registry.spark, python_sql)[0]) == str(expected)


def test_generator_covers_every_function_and_eval_type() -> None:
    sql = " ".join(generate_query(seed).expression.to_sql() for seed in range(500))
    expected = [
        *(f" {name}(" for name in HIGHER_ORDER_FUNCTIONS),
        *(f"_{eval_type}(" for eval_type in ALL_EVAL_TYPES),
    ]
    assert [
        substring for substring in expected + [f"@{name}_" for name in FUNCTIONS] if substring not in sql
    ] == []


def test_generator_covers_every_query_context() -> None:
    assert {generate_query(seed).context for seed in range(3000)} == set(QUERY_CONTEXTS)


def test_seed_determines_the_query() -> None:
    assert generate_query(1) == generate_query(1) != generate_query(2)


def test_errors_may_differ_only_with_several_error_sources() -> None:
    udf_error, division_error = QueryError(UDF_ERROR, ""), QueryError("DIVIDE_BY_ZERO", "")
    assert results_match(udf_error, division_error, error_source_count=2)
    assert not results_match(udf_error, division_error, error_source_count=1)
    assert not results_match(udf_error, QueryError(UNEXPECTED, ""), error_source_count=2)
    assert not results_match(udf_error, QueryRows((), ()), error_source_count=2)
