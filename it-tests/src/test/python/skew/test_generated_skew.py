"""Deferring rows changes no result and repeats no call, wherever in an expression it happens.

SKEW_QUERIES       how many queries to run with a tiny memory limit; a tenth as many run with large values
SKEW_FIRST_SEED    the seed of the first
"""

import os
from random import Random

import pytest
from counted_udfs import register_udfs
from skew_generator import SkewGenerator

QUERY_COUNT = int(os.environ.get("SKEW_QUERIES", "40"))
FIRST_SEED = int(os.environ.get("SKEW_FIRST_SEED", "0"))


@pytest.fixture(scope="module", autouse=True)
def registered_udfs(spark):
    register_udfs(spark)


def assert_matches_native_query(spark, row_count, columns):
    rows = spark.range(0, row_count, 1, 1)
    expected = rows.selectExpr(*[column.native for column in columns]).collect()
    with_udfs = [column.with_udfs for column in columns]
    assert rows.selectExpr(*with_udfs).collect() == expected, with_udfs


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + QUERY_COUNT))
def test_tiny_memory_limit(spark, set_conf, seed):
    random = Random(f"settings {seed}")
    set_conf("spark.elementwise.internal.maxRetainedBytes", random.choice([0, 500, 5000, 50_000]))
    set_conf("spark.sql.execution.arrow.maxRecordsPerBatch", random.choice([5, 64, 10_000]))
    generator = SkewGenerator(seed, first_large_row=30, large_bytes=2000)
    assert_matches_native_query(
        spark, 60, [generator.generate_column(random.randint(2, 4)) for _ in range(2)]
    )


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + QUERY_COUNT // 10))
def test_large_values_after_small_ones(spark, seed):
    """The large values take about 1 GB for each call site."""
    generator = SkewGenerator(seed, first_large_row=4700, large_bytes=500_000)
    assert_matches_native_query(spark, 6000, [generator.generate_column(2)])
