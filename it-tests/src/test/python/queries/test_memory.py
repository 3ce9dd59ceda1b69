"""Memory use and the number of workers stay bounded for large data and plans. The JVM heap is 2 GB."""

import os

import pytest
from dataframes import to_long_literal
from pyspark.errors import PythonException
from pyspark.sql import functions as F

pytestmark = pytest.mark.no_reference


def create_arrays(spark, row_count, array_length):
    """Returns one partition in which each array `v` counts up from the row's `id`."""
    array = F.sequence("id", F.col("id") + array_length - 1)
    return spark.range(0, row_count, 1, 1).select("id", array.alias("v"))


def sum_string_bytes(string_array):
    row_bytes = F.aggregate(string_array, to_long_literal(0), lambda acc, x: acc + F.octet_length(x))
    return F.sum(row_bytes)


@pytest.mark.smoke
def test_rows_with_12_mb_of_results_each_fit_in_the_heap(spark, udf):
    create_string = udf(lambda _: "x" * 12_000, "string")
    total_bytes = sum_string_bytes(F.transform("v", lambda x: create_string(x)))
    assert create_arrays(spark, 100, 1000).select(total_bytes).first()[0] == 1_200_000_000


def test_large_results_after_many_small_results_fit_in_the_heap(spark, udf):
    create_string = udf(lambda n: "x" * (1 if n < 5000 else 1_000_000), "string")
    total_bytes = sum_string_bytes(F.transform("v", lambda x: create_string(x)))
    assert create_arrays(spark, 8000, 1).select(total_bytes).first()[0] == 3_000_005_000


def test_cross_product_of_long_strings_fits_in_the_heap(spark, udf):
    count_equal = udf(lambda a, b: int(a == b), "int")
    strings = F.transform("v", lambda n: F.rpad(n.cast("string"), 1000, "x"))
    df = create_arrays(spark, 1, 1500).select(strings.alias("v")).repartition(1)
    counts = F.flatten(F.transform("v", lambda a: F.transform("v", lambda b: count_equal(a, b))))
    assert df.select(F.aggregate(counts, F.lit(0), lambda acc, x: acc + x)).first()[0] == 1500


@pytest.mark.smoke
def test_operators_in_one_task_share_one_worker(spark, udf, tmp_path):
    def record_process_id(x):
        (tmp_path / str(os.getpid())).touch()
        return x

    recording_udf, df = udf(record_process_id, "long"), create_arrays(spark, 10, 3)
    for _ in range(6):
        df = df.withColumn("v", F.transform("v", lambda x: recording_udf(x) + 1))
        df = df.withColumn("v", F.filter("v", lambda x: recording_udf(x) > 0))
        df = df.where(F.exists("v", lambda x: recording_udf(x) > 0))
    assert df.collect() == [(n, [n + 6, n + 7, n + 8]) for n in range(10)]
    assert len(list(tmp_path.iterdir())) == 1


def test_projection_may_have_500_pandas_udf_calls(spark, udf):
    increment = udf(lambda series: series + 1, "long", factory="pandas_udf")
    df = spark.range(1).select(*[F.array(F.col("id") + n).alias(f"c{n}") for n in range(500)]).repartition(1)
    actual = df.select(*[F.transform(name, lambda x: increment(x)) for name in df.columns])
    assert list(actual.first()) == [[n + 1] for n in range(500)]


@pytest.mark.smoke
def test_row_over_the_element_limit_fails_with_the_udf_name_before_any_call(spark, udf):
    def multiply_pair(x, y):
        raise AssertionError("the UDF must not be called")

    multiply_udf = udf(multiply_pair, "long")
    products = F.transform("v", lambda x: F.transform("v", lambda y: multiply_udf(x, y)))
    with pytest.raises(PythonException, match="multiply_pair than the limit of 250,000,000"):
        create_arrays(spark, 1, 20_000).select(products).collect()


@pytest.mark.slow_path
def test_replay_sends_an_outer_value_once(spark, udf):
    """Sending the 1 MB string with each of the 10,000 elements would take 10 GB."""
    add_length = udf(lambda acc, string: acc + len(string), "long", useArrow=False)
    df = create_arrays(spark, 1, 10_000).withColumn("s", F.expr("repeat(string(id), 1000000)")).repartition(1)
    fold = F.aggregate("v", F.col("id"), lambda acc, _: add_length(acc, F.col("s")))
    assert df.select(fold).first()[0] == 10**10


def test_long_array_with_a_large_outer_value_among_small_rows_fits_in_the_heap(spark, udf):
    length_udf = udf(lambda _, string: len(string), "long")
    columns = "sequence(1, if(id = 9000, 1500, 1)) AS v", "repeat('x', if(id = 9000, 2000000, 1)) AS s"
    df = spark.range(0, 12_000, 1, 1).selectExpr(*columns).repartition(1)
    lengths = F.transform("v", lambda x: length_udf(x, F.col("s")))
    assert df.select(F.sum(F.array_max(lengths))).first()[0] == 2_011_999
