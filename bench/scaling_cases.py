"""The cases of the scaling benchmark. Each is a query that grows along one dimension."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from .case_model import UdfSpec
from .environment import CORE_COUNT


@dataclass(frozen=True)
class ScalingCase:
    """A query whose size is a parameter. It is measured at `large_size`, and at a tenth of that."""

    name: str
    large_size: int
    udf: UdfSpec
    build_query: Callable[[SparkSession, int, Any], DataFrame]
    """Takes the session, the size and the UDF."""
    compute_expected: Callable[[int], int] | None = None
    """Returns the query's single value for a size. If it is None, the query is planned but not run."""


def generate_arrays(spark: SparkSession, row_count: int, length: int) -> DataFrame:
    """Return rows in which `a` is [id, ..., id + length - 1]. These inputs are too large to cache."""
    ids = spark.range(row_count, numPartitions=min(row_count, CORE_COUNT))
    return ids.select("id", F.sequence("id", F.col("id") + (length - 1)).alias("a"))


def select_max(input_df: DataFrame, result: Column) -> DataFrame:
    return input_df.select(result.alias("result")).select(F.max(F.array_max("result")))


def return_long_strings(spark: SparkSession, row_count: int, f: Any) -> DataFrame:
    results = generate_arrays(spark, row_count, 1000).select(F.transform("a", lambda x: f(x)).alias("result"))
    return results.select(F.max(F.array_max("result").cast("bigint")))


def read_outer_string(spark: SparkSession, length: int, f: Any) -> DataFrame:
    """The array and the string grow together, so copying the string per element would be quadratic."""
    input_df = generate_arrays(spark, 20, length).withColumn(
        "text", F.expr(f"repeat(string(id % 10), {10 * length})")
    )
    return select_max(input_df, F.transform("a", lambda x: f(x, F.col("text"))))


def sort_with_comparator(spark: SparkSession, length: int, f: Any) -> DataFrame:
    shuffled = generate_arrays(spark, 1, length).select(F.shuffle("a").alias("a"))
    ordered = shuffled.select(F.array_sort("a", lambda x, y: f(x, y)).alias("result"))
    return ordered.select(F.size(F.filter("result", lambda x, position: x == position)))


def chain_transforms(spark: SparkSession, step_count: int, f: Any) -> DataFrame:
    df = generate_arrays(spark, 2, 3)
    for _ in range(step_count):
        df = df.withColumn("a", F.transform("a", lambda x: f(x)))
    return df


def call_in_many_branches(spark: SparkSession, branch_count: int, f: Any) -> DataFrame:
    def build_case_when(x: Column) -> Column:
        first_branch = F.when(f(x) == 0, f(-x))
        return reduce(
            lambda chain, n: chain.when(f(x + n) == 0, f(x - n)), range(1, branch_count), first_branch
        )

    return generate_arrays(spark, 2, 3).select(F.transform("a", build_case_when))


def read_outer_struct(spark: SparkSession, length: int, f: Any) -> DataFrame:
    """The array and the struct grow together, so converting the struct per element would be quadratic."""
    input_df = generate_arrays(spark, 200, length).withColumn("s", F.struct("id", F.col("a").alias("items")))
    return select_max(input_df, F.transform("a", lambda x: f(x, F.col("s"))))


def read_outer_matrix(spark: SparkSession, length: int, f: Any) -> DataFrame:
    input_df = generate_arrays(spark, 200, length).withColumn("m", F.transform("a", lambda x: F.array(x)))
    return select_max(input_df, F.transform("a", lambda x: f(x, F.col("m"))))


def append_substrings(substring_count: int) -> int:
    text = ""
    for _ in range(substring_count):
        text += "0123456789"
    return len(text)


def call_on_large_count(spark: SparkSession, count: int, f: Any) -> DataFrame:
    return select_max(generate_arrays(spark, 20, 2), F.transform("a", lambda x: f(x + count)))


def combine_calls(combine: Callable[..., Column]) -> Callable[[SparkSession, int, Any], DataFrame]:
    def build_query(spark: SparkSession, call_count: int, f: Any) -> DataFrame:
        combined = F.transform("a", lambda x: combine(*[f(x + offset) for offset in range(call_count)]))
        return select_max(generate_arrays(spark, 2000, 10), combined)

    return build_query


def call_in_many_tasks(spark: SparkSession, task_count: int, f: Any) -> DataFrame:
    input_df = spark.range(task_count, numPartitions=task_count)
    return select_max(input_df, F.transform(F.array("id"), lambda x: f(x)))


LOOKUP_TABLE = {key: key for key in range(4000)}


def look_up_and_hash(key: int) -> int:
    """A UDF that is slow to reject: the compiler reads all of LOOKUP_TABLE before it fails on `hash`."""
    return hash(LOOKUP_TABLE[key])


increment = UdfSpec(lambda x: x + 1, "bigint")

CASES = [
    ScalingCase(
        "elements in one row",
        10_000_000,
        increment,
        lambda spark, length, f: select_max(
            generate_arrays(spark, 1, length), F.transform("a", lambda x: f(x))
        ),
        lambda length: length,
    ),
    ScalingCase(
        "rows of 10,000 elements",
        20_000,
        increment,
        lambda spark, row_count, f: select_max(
            generate_arrays(spark, row_count, 10_000), F.transform("a", lambda x: f(x))
        ),
        lambda row_count: row_count + 9_999,
    ),
    ScalingCase(
        "rows of 1,000 results of 1 kB",
        5_000,
        UdfSpec(lambda x: str(x).zfill(1000), "string"),
        return_long_strings,
        lambda row_count: row_count + 998,
    ),
    ScalingCase(
        "elements beside an outer string ten times as long",
        100_000,
        UdfSpec(lambda x, text: x + len(text), "bigint"),
        read_outer_string,
        lambda length: 11 * length + 18,
    ),
    ScalingCase(
        "elements beside an outer struct of as many",
        2_000,
        UdfSpec(lambda x, outer: x + outer.id, "bigint"),
        read_outer_struct,
        lambda length: length + 397,
    ),
    ScalingCase(
        "elements beside an outer array of as many arrays",
        2_000,
        UdfSpec(lambda x, matrix: x + len(matrix), "bigint"),
        read_outer_matrix,
        lambda length: 2 * length + 198,
    ),
    ScalingCase(
        "parts in one `text += part` loop",
        50_000,
        UdfSpec(append_substrings, "bigint"),
        call_on_large_count,
        lambda count: 10 * (count + 20),
    ),
    ScalingCase(
        "calls in one `greatest`", 100, increment, combine_calls(F.greatest), lambda count: count + 2008
    ),
    ScalingCase(
        "calls in one `concat_ws`",
        100,
        UdfSpec(lambda x: str(x % 10), "string"),
        combine_calls(lambda *substrings: F.length(F.concat_ws(",", *substrings))),
        lambda count: 2 * count - 1,
    ),
    ScalingCase(
        "tasks of a UDF that is not compiled",
        200,
        UdfSpec(look_up_and_hash, "bigint"),
        call_in_many_tasks,
        lambda task_count: task_count - 1,
    ),
    ScalingCase(
        "elements in one fold",
        5_000_000,
        UdfSpec(lambda acc, x: acc + x, "bigint"),
        lambda spark, length, f: generate_arrays(spark, 1, length).select(
            F.aggregate("a", "id", lambda s, x: f(s, x))
        ),
        lambda length: length * (length - 1) // 2,
    ),
    ScalingCase(
        "elements in one pairwise sort",
        50_000,
        UdfSpec(lambda x, y: x - y, "int"),
        sort_with_comparator,
        lambda n: n,
    ),
    ScalingCase("chained `withColumn` steps, planning", 40, increment, chain_transforms),
    ScalingCase("UDF branches of a `when`, planning", 30, increment, call_in_many_branches),
]
