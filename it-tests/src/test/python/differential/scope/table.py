"""The input table, which has a column of every type, and the relations that store it in different formats."""

from pathlib import Path
from random import Random

import pyspark
from pyspark.sql import SparkSession

ROW_COUNT = 12

# Maps a column to its type, and to SQL for the values that it may have besides null.
COLUMNS = {
    "flag": ("boolean", ["true", "false"]),
    "tiny": ("tinyint", ["-128Y", "127Y", "3Y"]),
    "small": ("smallint", ["-32768S", "5S"]),
    "n": ("int", ["0", "1", "7", "-3", "12", "2147483647"]),
    "big": ("bigint", ["9007199254740993L", "-9223372036854775808L", "4L", "-1L"]),
    "single": ("float", ["float('0.1')", "float('NaN')", "float('-0.0')"]),
    "real": ("double", ["1D", "2.5D", "double('NaN')", "double('-0.0')", "double('-Infinity')"]),
    "price": ("decimal(5,2)", ["1.50BD", "-0.01BD"]),
    "precise": ("decimal(38,18)", ["12345678901234567890.123456789012345678BD", "0BD"]),
    "text": ("string", ["''", "'Hello World'", "' a,B '", "'é😀'", "'a\\u0000b'", "'12'", "'Straße'"]),
    "data": ("binary", ["X''", "X'00FF'"]),
    "day": ("date", ["DATE'1969-12-31'", "DATE'2024-02-29'"]),
    "instant": ("timestamp", ["TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP'2024-07-01 12:00:00'"]),
    "local_time": ("timestamp_ntz", ["TIMESTAMP_NTZ'2024-03-10 02:30:00.000001'"]),
    "duration": ("interval day to second", ["INTERVAL '-1 02:03:04.000005' DAY TO SECOND"]),
    "numbers": ("array<bigint>", ["array(3L, 1L, 2L)", "array(1L, NULL)", "array()"]),
    "words": ("array<string>", ["array('b', 'a')", "array(NULL, '')"]),
    "counts": ("map<string,bigint>", ["map('b', 1L, 'a', 2L)", "map('b', NULL)", "map()"]),
    "item": ("struct<n:int,s:string>", ["struct(1, 'a')", "struct(NULL, NULL)"]),
    "events": (
        "array<struct<t:timestamp,m:map<int,array<double>>>>",
        ["array(struct(TIMESTAMP'2024-07-01 12:00:00', map(1, array(0.5D))))"],
    ),
}
if int(pyspark.__version__[0]) >= 4:
    COLUMNS["document"] = ("variant", ["""parse_json('{"a": [1, null]}')""", "parse_json('2.5')"])

PRIMITIVE_COLUMNS = ["flag", "tiny", "small", "n", "big", "single", "real"]

COLUMNS_BY_RELATION = {
    "row_data": list(COLUMNS),
    "parquet_data": list(COLUMNS),
    "cached_data": PRIMITIVE_COLUMNS,
}
"""Each also has the column `id`. Spark can read a cache in columnar format only if it is all primitive."""


def create_relations(spark: SparkSession, seed: int, directory: Path) -> None:
    """Creates the views of COLUMNS_BY_RELATION, with random rows in one or two partitions."""
    random = Random(seed)
    columns = ["id"]
    for name, (data_type, values) in COLUMNS.items():
        choices = values + ["NULL"] * random.choice([0, 1])
        cells = [f"CAST({random.choice(choices)} AS {data_type})" for _ in range(ROW_COUNT)]
        columns.append(f"array({', '.join(cells)})[int(id)] AS {name}")
    rows = spark.range(ROW_COUNT, numPartitions=random.choice([1, 1, 2])).selectExpr(*columns)
    rows.localCheckpoint().createOrReplaceTempView("row_data")
    # One file, because the order of two files in a partition depends on their random names.
    spark.table("row_data").coalesce(1).write.parquet(str(directory))
    spark.read.parquet(str(directory)).createOrReplaceTempView("parquet_data")
    spark.catalog.clearCache()
    primitives = spark.table("row_data").select("id", *PRIMITIVE_COLUMNS).localCheckpoint()
    primitives.cache().createOrReplaceTempView("cached_data")
