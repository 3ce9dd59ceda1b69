"""Generates an input, which all variants of a case then read from Spark's cache or from Parquet files."""

from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, Row, SparkSession

from .case_model import InputSpec
from .environment import CORE_COUNT

SAMPLE_ELEMENT_COUNT = 50_000


@dataclass(frozen=True)
class CachedInput:
    """A generated input, with the columns `id`, `a` and `b`."""

    df: DataFrame
    row_count: int
    sample_rows: list[Row]
    """The first rows, for timing the UDF calls in plain Python."""


def generate_input(spark: SparkSession, spec: InputSpec, scale: float) -> CachedInput:
    """Generate and cache about `spec.element_count * scale` elements in each of `a` and `b`."""
    elements_per_row = 1 if spec.is_scalar else spec.mean_length
    row_count = max(2, round(spec.element_count * scale / elements_per_row))
    build_sql = _build_scalar_sql if spec.is_scalar else _build_collection_sql
    columns = [f"{build_sql(spec, salt)} AS {name}" for salt, name in enumerate("ab")]
    columns += [f"hash(id, {index}) AS extra{index}" for index in range(spec.extra_column_count)]
    partition_count = min(row_count, spec.partition_count or CORE_COUNT)
    df = spark.range(row_count, numPartitions=partition_count).selectExpr("id", *columns).cache()
    df.count()  # Fills the cache.
    sample_row_count = max(1, SAMPLE_ELEMENT_COUNT // spec.mean_length)
    return CachedInput(df, row_count, df.select("a", "b").limit(sample_row_count).collect())


def repeat_input(cached_input: CachedInput, spec: InputSpec, copy_count: int) -> CachedInput:
    """Return at least `copy_count` copies of the rows, which are not stored yet."""
    if copy_count == 1:
        return cached_input
    partition_count = spec.partition_count or CORE_COUNT
    copy_count += -copy_count % partition_count  # Each partition gets the same number of copies.
    copies = cached_input.df.sparkSession.range(copy_count, numPartitions=partition_count).select()
    df = copies.crossJoin(cached_input.df.hint("broadcast"))
    return CachedInput(df, cached_input.row_count * copy_count, cached_input.sample_rows)


def store_input(df: DataFrame, parquet_directory: Path | None) -> DataFrame:
    """Return a scan of `df` from `parquet_directory`, or from the cache if that is None."""
    if parquet_directory is None:
        df.cache().count()
        return df
    df.write.mode("overwrite").parquet(str(parquet_directory))
    return df.sparkSession.read.parquet(str(parquet_directory))


def _build_scalar_sql(spec: InputSpec, salt: int) -> str:
    """Return SQL for one element per row. Different values of `salt` give independent data."""
    number = f"pmod(xxhash64({spec.seed}, {salt}, id), 1000000)"
    index = f"int(id % {spec.mean_length})"
    return (
        f"transform(array({number}), r -> transform(array({index}), i -> {_build_element_sql(spec)})[0])[0]"
    )


def _build_element_sql(spec: InputSpec) -> str:
    return f"if(r % 10 = 3, NULL, {spec.element_sql})" if spec.has_nulls else spec.element_sql


def _build_collection_sql(spec: InputSpec, salt: int) -> str:
    """Return SQL for one array or map per row. Different values of `salt` give independent data."""
    seeds = f"{spec.seed}, {salt}, id"
    max_deviation = spec.mean_length // 2
    length = f"{spec.mean_length - max_deviation} + pmod(hash({seeds}), {2 * max_deviation + 1})"
    numbers = f"transform(sequence(1, {length}), i -> pmod(xxhash64({seeds}, i), 1000000))"
    element = _build_element_sql(spec)
    if spec.is_map:
        collection = f"map_from_entries(transform({numbers}, (r, i) -> struct(concat('key', i), {element})))"
    else:
        collection = f"transform({numbers}, (r, i) -> {element})"
    return f"if(id % 50 = 49, NULL, {collection})" if spec.has_nulls else collection
