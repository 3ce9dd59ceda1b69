"""Nested higher-order functions, including inner lambdas that read the variables of outer lambdas."""

import pytest
from dataframes import evaluate_column, to_long_literal
from pyspark.sql import functions as F


@pytest.fixture
def increment(udf):
    return udf(lambda x: None if x is None else x + 1, "long", reference=lambda x: x + 1)


@pytest.fixture
def join_digits(udf):
    return udf(lambda a, b, c: 100 * a + 10 * b + c, "long", reference=lambda a, b, c: 100 * a + 10 * b + c)


@pytest.fixture
def is_less(udf):
    return udf(lambda a, b: a < b, "boolean", reference=lambda a, b: a < b)


@pytest.fixture
def size_udf(udf):
    return udf(lambda values: len(values), "int", reference=F.size)


def evaluate_on_rows(spark, schema, rows, column):
    return evaluate_column(spark.createDataFrame(rows, schema), column)


def test_null_and_empty_arrays_are_preserved_at_each_of_three_levels(spark, increment):
    column = F.transform("v", lambda a: F.transform(a, lambda b: F.transform(b, lambda x: increment(x))))
    rows = [([[[1, None], [], None, [2]], [], None, [[3]]],), ([],), (None,)]
    expected = [[[[2, None], [], None, [3]], [], None, [[4]]], [], None]
    assert evaluate_on_rows(spark, "v array<array<array<long>>>", rows, column) == expected


def test_call_reads_the_variable_of_each_of_three_levels(spark, join_digits):
    column = F.transform(
        "a", lambda x: F.transform("b", lambda y: F.transform("c", lambda z: join_digits(x, y, z)))
    )
    rows = [([1, 2], [3], [4, 5]), ([6], [7, 8], [9]), ([1], [2], None)]
    expected = [[[[134, 135]], [[234, 235]]], [[[679], [689]]], [[None]]]
    assert evaluate_on_rows(spark, "a array<long>, b array<long>, c array<long>", rows, column) == expected


def test_call_reads_both_indexes_and_an_outer_column(spark, join_digits):
    column = F.transform("v", lambda a, i: F.transform(a, lambda x, j: join_digits(F.col("n"), i, j) * x))
    rows = [(7, [[1, 1], [], [1, -1]])]
    expected = [[[700, 701], [], [720, -721]]]
    assert evaluate_on_rows(spark, "n long, v array<array<long>>", rows, column) == expected


def test_filter_exists_and_forall_may_be_nested(spark, is_less):
    column = F.filter("v", lambda a: F.exists(a, lambda x: F.forall("w", lambda y: is_less(y, x))))
    rows = [([[1, 2], [3, 9], [], [6]], [4, 5]), ([[1], []], [])]
    expected = [[[3, 9], [6]], [[1]]]
    assert evaluate_on_rows(spark, "v array<array<long>>, w array<long>", rows, column) == expected


@pytest.mark.smoke
def test_calls_that_differ_only_in_a_captured_variable_are_not_merged(spark, size_udf):
    column = F.zip_with(
        "a",
        "b",
        lambda a, b: size_udf(F.filter("c", lambda y: y < a)) * 10 + size_udf(F.filter("c", lambda y: y < b)),
    )
    rows = [([2, 9], [4, 0], [1, 2, 3])]
    assert evaluate_on_rows(spark, "a array<long>, b array<long>, c array<long>", rows, column) == [[13, 30]]


@pytest.mark.smoke
def test_nested_with_field_preserves_null_structs(spark, udf):
    to_upper = udf(lambda name: None if name is None else name.upper(), "string", reference=F.upper)

    def rename_item(item):
        return item.withField("name", to_upper(item["name"]))

    column = F.transform(
        "orders", lambda order: order.withField("items", F.transform(order["items"], rename_item))
    )
    schema = "orders array<struct<id: int, items: array<struct<name: string, quantity: int>>>>"
    rows = [([(1, [("tea", 2), None, (None, 3)]), None, (2, None)],)]
    expected = [[(1, [("TEA", 2), None, (None, 3)]), None, (2, None)]]
    assert evaluate_on_rows(spark, schema, rows, column) == expected


def test_map_function_may_be_nested_in_an_array_function(spark, increment):
    column = F.transform("v", lambda m, i: F.transform_values(m, lambda k, x: increment(x + i * 10)))
    rows = [([{"a": 1, "b": None}, {}, None, {"a": 2}],)]
    expected = [[{"a": 2, "b": None}, {}, None, {"a": 33}]]
    assert evaluate_on_rows(spark, "v array<map<string, long>>", rows, column) == expected


def test_array_function_may_be_nested_in_a_map_function(spark, is_less):
    column = F.transform_values("m", lambda k, a: F.filter(a, lambda x: is_less(k, x)))
    rows = [({1: [1, 2, 3], 2: [1, 2, 3], 3: None},)]
    expected = [{1: [2, 3], 2: [3], 3: None}]
    assert evaluate_on_rows(spark, "m map<long, array<long>>", rows, column) == expected


def test_native_aggregate_may_be_an_argument_and_a_sibling_of_the_call(spark, increment):
    def sum_elements(values):
        return F.aggregate(values, to_long_literal(0), lambda acc, x: acc + x)

    column = F.transform("v", lambda a: increment(sum_elements(a)) * 100 + sum_elements(a))
    rows = [([[1, 2], [], None],)]
    assert evaluate_on_rows(spark, "v array<array<long>>", rows, column) == [[403, 100, None]]


def test_udf_may_produce_the_inner_array(spark, udf, increment):
    sequence_udf = udf(
        lambda n: list(range(1, n + 1)), "array<long>", reference=lambda n: F.sequence(F.lit(1), n)
    )
    column = F.transform("v", lambda x: F.transform(sequence_udf(x), lambda y: increment(y) * x))
    assert evaluate_on_rows(spark, "v array<long>", [([1, 3],), ([],)], column) == [[[2], [6, 9, 12]], []]


def test_udf_may_read_the_result_of_an_inner_function_that_calls_a_udf(spark, size_udf, is_less):
    column = F.transform("v", lambda x: size_udf(F.filter("v", lambda y: is_less(y, x))))
    assert evaluate_on_rows(spark, "v array<long>", [([30, 10, 20],), (None,)], column) == [[2, 0, 1], None]


def test_index_variable_may_subscript_a_shorter_array(spark, increment):
    column = F.transform("v", lambda x, i: increment(F.coalesce(F.get("w", i), F.lit(-1))))
    rows = [([1, 2, 3], [7]), ([1], None)]
    assert evaluate_on_rows(spark, "v array<long>, w array<long>", rows, column) == [[8, 0, 0], [0]]
