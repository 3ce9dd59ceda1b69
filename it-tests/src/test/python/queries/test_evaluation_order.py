"""Batching UDF calls changes neither which rows can raise an error, nor the other results of those rows."""

from decimal import Decimal

import pytest
from dataframes import call_in_lambda
from pyspark.errors import PythonException
from pyspark.sql import functions as F

NOT_POSITIVE = "argument is not positive"


def require_positive(x):
    if x <= 0:
        raise ValueError("argument is not positive")
    return x


@pytest.fixture
def strict_udf(udf):
    """Returns a positive argument unchanged and raises for any other, which exposes an extra call."""
    return udf(
        require_positive, "long", reference=lambda x: F.when(x > 0, x).otherwise(F.raise_error(NOT_POSITIVE))
    )


@pytest.fixture
def df(spark):
    """Four rows whose arrays are [2], [1], [0] and [-1], so `strict_udf` accepts only the first two."""
    return spark.range(0, 4, 1, 1).select("id", F.array(2 - F.col("id")).alias("v"))


@pytest.mark.parametrize("is_ordered", [False, True])
def test_rows_beyond_a_limit_do_not_raise(df, strict_udf, is_ordered):
    limited = (df.repartition(2).orderBy("id") if is_ordered else df).limit(2)
    actual = limited.select(F.transform("v", lambda x: strict_udf(x)).alias("r")).select(F.concat("r", "r"))
    assert actual.collect() == [([2, 2],), ([1, 1],)]


def test_rows_excluded_by_an_aggregate_filter_do_not_raise(spark, df):
    spark.udf.register("require_positive", require_positive, "long")
    query = """SELECT sum(transform(v, x -> require_positive(x))[0]) FILTER (WHERE id < 2),
                      count(DISTINCT transform(array(id + 1), x -> require_positive(x))) FROM {df}"""
    assert spark.sql(query, df=df).collect() == [(3, 4)]


def test_distinct_aggregates_share_one_input(df, strict_udf):
    value = call_in_lambda(strict_udf, F.col("id") % 2 + 1)
    assert df.agg(F.count_distinct(value), F.sum_distinct(value)).collect() == [(2, 3)]


def test_conjunct_that_can_raise_is_evaluated_after_the_call_that_guards_it(df, udf):
    is_nonzero = udf(lambda x: x != 0, "boolean", reference=lambda x: x != 0)
    filtered = df.where(F.forall("v", lambda x: is_nonzero(x)) & (F.lit(2) / F.col("v")[0] > 0))
    assert [row.id for row in filtered.collect()] == [0, 1]


def test_guard_also_covers_a_lambda_in_the_argument_of_another_udf(df, udf, strict_udf):
    sum_udf = udf(lambda values: sum(values), "long", reference=lambda values: values[0])
    actual = df.select(F.when(F.col("id") < 2, sum_udf(F.transform("v", lambda x: strict_udf(x)))))
    assert actual.collect() == [(2,), (1,), (None,), (None,)]


def test_null_left_operand_skips_the_call_in_the_right_operand(spark, strict_udf):
    df = spark.sql("SELECT array(1L, NULL) AS v")
    assert df.select(F.transform("v", lambda x: x + strict_udf(x))).collect() == [([2, None],)]


@pytest.mark.parametrize("values, should_raise", [([5, 7, 0], False), ([5, 0, 7], True)])
def test_exists_raises_only_for_an_element_before_the_first_match(spark, strict_udf, values, should_raise):
    df = spark.createDataFrame([(values,)], "v array<long>").select(
        F.exists("v", lambda x: strict_udf(strict_udf(x) + (70 / x).cast("long")).cast("string").rlike("^17"))
    )
    if should_raise:
        with pytest.raises(Exception, match=NOT_POSITIVE):
            df.collect()
    else:
        assert df.collect() == [(True,)]


@pytest.mark.no_reference
@pytest.mark.smoke
def test_exception_from_speculative_evaluation_keeps_its_traceback(df, strict_udf):
    with pytest.raises(PythonException, match=r"line \d+, in require_positive"):
        df.select(F.exists("v", lambda x: strict_udf(x).cast("string").rlike("z"))).collect()


def test_input_file_name_matches_each_row(spark, strict_udf, set_conf, tmp_path):
    spark.range(1, 7).selectExpr("id", "array(id) AS v").write.partitionBy("id").parquet(str(tmp_path / "t"))
    set_conf("spark.sql.files.minPartitionNum", "1")
    df = spark.read.parquet(str(tmp_path / "t")).where(F.exists("v", lambda x: strict_udf(x) > 0))
    id_in_file_name = F.regexp_extract(F.input_file_name(), r"id=(\d)", 1).cast("long")
    actual = df.select(id_in_file_name, F.transform("v", lambda x: strict_udf(x))[0])
    assert sorted(actual.collect()) == [(n, n) for n in range(1, 7)]


def test_null_operand_does_not_skip_the_call_in_a_null_tolerant_function(spark, strict_udf):
    df = spark.sql("SELECT array(1L) AS v, CAST(NULL AS string) AS s").repartition(1)
    actual = df.select(F.transform("v", lambda x: F.format_string("%s %s", "s", strict_udf(x))))
    assert actual.collect() == [(["null 1"],)]


@pytest.mark.slow_path
@pytest.mark.parametrize(
    "build_column",
    [
        lambda function: F.transform("v", lambda x: F.concat("s", function(x))),
        lambda function: F.zip_with("v", "v", lambda x, _: F.concat("s", function(x))),
        lambda function: F.aggregate("v", F.col("s"), lambda acc, x: F.concat(acc, function(acc))),
        lambda function: F.transform("v", lambda x: F.array_repeat(function(x), F.length("s"))),
        lambda function: F.transform("v", lambda x: F.concat(F.lit(None).cast("string"), function(x))),
    ],
    ids=["transform", "zip_with", "aggregate", "array_repeat", "constant"],
)
def test_null_operand_skips_the_call_exactly_when_spark_skips_a_native_operand(spark, udf, build_column):
    """Whether Spark skips the operand depends on whether its version generates code for the function."""

    def raise_natively(x):
        return F.when(x.isNull() | (x == "0"), F.raise_error("operand_evaluated")).otherwise(x)

    def run_query(function):
        df = spark.sql("SELECT array('0') AS v, CAST(NULL AS string) AS s")
        try:
            return df.localCheckpoint().select(build_column(function)).collect()
        except Exception as error:
            assert "operand_evaluated" in str(error)
            return "operand_evaluated"

    raising_udf = udf(lambda x: {}["operand_evaluated"], "string", reference=raise_natively, useArrow=False)
    assert run_query(raising_udf) == run_query(raise_natively)


def test_try_function_catches_a_python_exception_like_a_jvm_exception(spark, strict_udf):
    df = spark.sql("SELECT array(41L, 0L) AS v")
    actual = df.select(F.transform("v", lambda x: F.try_to_binary(strict_udf(x).cast("string"))))
    assert actual.collect() == [([b"A", None],)]


@pytest.mark.parametrize("consumer", ["transform", "finish"])
def test_call_is_evaluated_even_if_the_enclosing_lambda_ignores_its_result(df, udf, strict_udf, consumer):
    seven_udf = udf(lambda: Decimal(7), "decimal(1,0)", reference=lambda: F.lit(7))
    ignored_array = F.transform("v", lambda x: strict_udf(x))
    if consumer == "transform":
        column = F.transform(ignored_array, lambda _: seven_udf())
    else:
        column = F.aggregate(ignored_array, F.lit(0), lambda acc, _: acc, lambda _: seven_udf())
    with pytest.raises(Exception, match=NOT_POSITIVE):
        df.select(column).collect()


def test_tail_is_not_treated_as_a_limit(spark, strict_udf):
    df = spark.range(1, 101, 1, 1).select(F.transform(F.array("id"), lambda x: strict_udf(x)))
    assert df.tail(2) == [([99],), ([100],)]


def test_streaming_limit_does_not_prevent_the_state_commit_below_it(spark, strict_udf, tmp_path):
    input_directory = str(tmp_path / "input")

    def append_rows(first_id):
        spark.range(first_id, first_id + 20, 1, 1).write.mode("append").parquet(input_directory)

    append_rows(1)
    distinct = spark.readStream.schema("id long").parquet(input_directory).dropDuplicates()
    limited = distinct.select(F.transform(F.array("id"), lambda x: strict_udf(x))).limit(2)
    stream = limited.writeStream.format("noop").option("checkpointLocation", str(tmp_path / "state")).start()
    try:
        stream.processAllAvailable()
        append_rows(11)
        stream.processAllAvailable()
        state_operators = stream.lastProgress["stateOperators"]
        assert sorted(operator["numRowsTotal"] for operator in state_operators) == [1, 30]
    finally:
        stream.stop()


def create_alternating_arrays(spark):
    """Returns one partition of 20 rows whose array `v` alternates between [5, 1] and [7]."""
    return spark.range(0, 20, 1, 1).selectExpr("if(id % 2 = 0, array(5, 1), array(7)) AS v")


@pytest.mark.smoke
@pytest.mark.parametrize(
    "predicate",
    [
        "size(map(x, 0, 1, 0)) = 2",
        "size(transform_keys(map(1, 0, 2, 0), (k, _) -> if(k = 2, x, k))) = 2",
        "size(CASE WHEN x > 0 THEN map(x, 0, 1, 0) END) = 2",
        pytest.param("size(shuffle(map_keys(map(x, 0, 1, 0)))) = 2", marks=pytest.mark.slow_path),
        "size(map_concat(map(1, 0), map(x, 0))) = 2",
    ],
)
def test_discarded_error_leaves_no_partial_state_in_a_catalyst_expression(spark, predicate):
    """For x = 1 the map has a duplicate key, but `exists` has already matched at x = 5.

    The error is discarded, and the keys of the half-built map must not leak into the next row's map.
    """
    spark.udf.register("require_positive", require_positive, "long")
    actual = create_alternating_arrays(spark).selectExpr(
        f"exists(v, x -> require_positive(int({predicate})) > 0)"
    )
    assert actual.collect() == [(True,)] * 20


@pytest.mark.smoke
def test_discarded_error_leaves_no_partial_state_below_a_nondeterministic_expression(spark):
    """For x = 1 the map has a duplicate key, but the null accumulator skips the operand that builds it."""
    spark.udf.register("require_positive", require_positive, "long")
    keys = "transform(map_keys(map(x, 0, 1, 0)), k -> require_positive(k))"
    actual = create_alternating_arrays(spark).selectExpr(
        f"aggregate(v, 0L, (acc, x) -> if(x = 5, NULL, acc) + size(shuffle({keys})))"
    )
    assert actual.collect() == [(None,), (2,)] * 10
