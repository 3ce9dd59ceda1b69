"""The lift path supports every scalar UDF eval type, and closures, broadcasts, accumulators and UDTs."""

import pandas as pd
import pyarrow as pa
import pytest
from dataframes import evaluate_column
from eval_types import ALL_EVAL_TYPES, subtract_scalars
from pyspark.errors import PythonException
from pyspark.sql import functions as F

ROWS = [(10, [1, None, 2]), (20, []), (30, None), (40, [3])]


def evaluate_on_rows(spark, column, rows=ROWS):
    return evaluate_column(spark.createDataFrame(rows, "n long, v array<long>"), column)


@pytest.mark.smoke
@pytest.mark.parametrize("eval_type", ALL_EVAL_TYPES)
def test_udf_reads_the_element_and_an_outer_column(spark, make_subtract_udf, eval_type):
    subtract = make_subtract_udf(eval_type)
    actual = evaluate_on_rows(spark, F.transform("v", lambda x: subtract(x, F.col("n"))))
    assert actual == [[-9, None, -8], [], None, [-37]]


@pytest.mark.parametrize(
    "rows, expected",
    [(ROWS, [[0, None, 1], [], None, [2]]), (ROWS[1:3], [[], None])],
    ids=["some_elements", "no_elements"],
)
def test_iterator_udf_may_yield_batches_of_a_different_size(spark, make_subtract_udf, rows, expected):
    subtract = make_subtract_udf("pandas_iterator_row_by_row")
    assert evaluate_on_rows(spark, F.transform("v", lambda x: subtract(x, F.lit(1))), rows) == expected


def test_one_lambda_may_mix_eval_types(spark, make_subtract_udf):
    pickled, pandas, iterator = map(make_subtract_udf, ["pickled", "pandas", "pandas_iterator"])
    column = F.transform("v", lambda x, i: pickled(pandas(iterator(x, F.col("n")), i), F.lit(100)))
    assert evaluate_on_rows(spark, column) == [[-109, None, -110], [], None, [-137]]


def test_pandas_udf_takes_and_returns_structs_as_dataframes(spark, udf):
    def swap_fields(pairs: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"a": pairs["b"], "b": pairs["a"]})

    swap_udf = udf(
        swap_fields,
        "struct<a: long, b: long>",
        reference=lambda pair: F.struct(pair["b"], pair["a"]),
        factory="pandas_udf",
    )
    column = F.transform("v", lambda x: swap_udf(F.struct(x.alias("a"), F.col("n").alias("b"))))
    assert evaluate_on_rows(spark, column) == [[(10, 1), (10, None), (10, 2)], [], None, [(40, 3)]]


@pytest.mark.no_reference
@pytest.mark.since(4, 1)
@pytest.mark.parametrize(
    "build_value",
    [
        lambda n: F.struct(n.alias("a"), F.array(n).alias("b")),
        lambda n: F.create_map(n, F.array(n)),
        lambda n: F.struct(n.alias("a", metadata={"unit": "m"})),
    ],
    ids=["struct", "map", "metadata"],
)
def test_arrow_udf_receives_the_same_arrow_type_as_outside_a_lambda(spark, udf, build_value):
    def describe_type(values):
        schema = pa.schema([("values", values.type)])
        return pa.array([schema.to_string(truncate_metadata=False)] * len(values))

    describe_udf, id_column = udf(describe_type, "string", factory="arrow_udf"), F.col("id")
    [expected] = spark.range(1).select(describe_udf(build_value(id_column))).first()
    df = spark.range(1).select(
        F.transform(F.array(build_value(id_column)), lambda x: describe_udf(x)),
        F.transform(F.array(id_column), lambda x: describe_udf(build_value(x))),
    )
    assert df.first() == ([expected], [expected])


@pytest.mark.no_reference
def test_function_returned_by_register_can_be_called(spark):
    subtract = spark.udf.register("registered_subtract", subtract_scalars, "long")
    actual = evaluate_on_rows(spark, F.transform("v", lambda x: subtract(x, F.lit(1))))
    assert actual == [[0, None, 1], [], None, [2]]


def test_udf_may_have_no_arguments_or_only_literal_arguments(spark, udf, make_subtract_udf):
    seven_udf, subtract = udf(lambda: 7, "long", reference=lambda: F.lit(7)), make_subtract_udf("pickled")
    column = F.transform("v", lambda x: seven_udf() * subtract(F.lit(5), F.lit(3)))
    assert evaluate_on_rows(spark, column) == [[14, 14, 14], [], None, [14]]


@pytest.mark.since(4, 0)
@pytest.mark.parametrize("eval_type", ["pickled", "pandas"])
def test_arguments_may_be_passed_by_keyword(spark, make_subtract_udf, eval_type):
    subtract = make_subtract_udf(eval_type)
    column = F.transform("v", lambda x: subtract(b=F.col("n"), a=x) + subtract(x, b=F.lit(1)) * 100)
    assert evaluate_on_rows(spark, column) == [[-9, None, 92], [], None, [163]]


def test_udf_may_read_a_broadcast(spark, spark_context, udf):
    names = spark_context.broadcast({1: "one", 3: "three"})
    look_up_name = udf(
        lambda x: names.value.get(x),
        "string",
        reference=lambda x: F.when(x == 1, "one").when(x == 3, "three"),
    )
    actual = evaluate_on_rows(spark, F.transform("v", lambda x: look_up_name(x)))
    assert actual == [["one", None, None], [], None, ["three"]]


@pytest.mark.no_reference
def test_udf_may_update_a_spark_accumulator(spark, spark_context, udf):
    total = spark_context.accumulator(0)

    def add_to_total(x):
        total.add(x or 0)
        return x

    add_udf = udf(add_to_total, "long", nondeterministic=True, useArrow=False)
    assert evaluate_on_rows(spark, F.transform("v", lambda x: add_udf(x))) == [[1, None, 2], [], None, [3]]
    assert total.value == 6


def test_closure_may_be_several_megabytes(spark, udf):
    lookup_table = bytes(range(256)) * 12_000
    look_up_byte = udf(lambda index: lookup_table[index], "long", reference=lambda index: index % 256)
    column = F.transform("v", lambda x: look_up_byte(F.coalesce(x, F.lit(0)) + 256 * 11_000))
    assert evaluate_on_rows(spark, column) == [[1, 0, 2], [], None, [3]]


@pytest.mark.no_reference
def test_pickled_udf_returns_and_receives_a_user_defined_type(spark, udf):
    from pyspark.ml.linalg import DenseVector, VectorUDT

    to_vector = udf(lambda x: None if x is None else DenseVector([x, 0.5]), VectorUDT(), useArrow=False)
    repr_udf = udf(lambda vector: repr(vector), "string", useArrow=False)
    df = spark.createDataFrame([([1, None],)], "v array<long>")
    vectors = df.select(F.transform("v", lambda x: to_vector(x)).alias("vectors"))
    actual = vectors.select("vectors", F.transform("vectors", lambda x: repr_udf(x))).first()
    assert actual == ([DenseVector([1, 0.5]), None], [repr(DenseVector([1, 0.5])), "None"])


@pytest.mark.no_reference
def test_arrow_optimized_udf_receives_a_user_defined_type(spark, udf):
    from pyspark.ml.linalg import DenseVector, VectorUDT

    to_vector = udf(lambda _: DenseVector([1.5]), VectorUDT(), useArrow=False)
    df = spark.range(1).select(to_vector("id").alias("x"))
    repr_udf = udf(lambda vector: repr(vector), "string", useArrow=True)
    actual, expected = df.select(F.transform(F.array("x"), lambda x: repr_udf(x)), repr_udf("x")).first()
    assert actual == [expected]


@pytest.mark.no_reference
@pytest.mark.parametrize("use_arrow", [False, True])
def test_returned_generator_that_raises_fails_the_query(spark, udf, use_arrow):
    generator_udf = udf(lambda x: ((1 // n,) for n in (1, x)), "array<struct<q: long>>", useArrow=use_arrow)
    with pytest.raises(PythonException):
        evaluate_on_rows(spark, F.transform("v", lambda x: generator_udf(x)), [(0, [1, 0, 1])] * 40)


@pytest.mark.no_reference
def test_returned_generator_may_raise_after_exists_short_circuits(spark, udf):
    """A generator can be consumed only once, so the error must not corrupt other results in the batch."""
    generator_udf = udf(lambda x: ((1 // n,) for n in (1, x)), "array<struct<q: long>>", useArrow=False)
    column = F.exists("v", lambda x: F.size(generator_udf(x)) == 2)
    assert evaluate_on_rows(spark, column, [(0, [1, 0])] * 40) == [True] * 40
