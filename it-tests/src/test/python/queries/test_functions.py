"""Each of Spark's twelve higher-order functions returns the same result with a UDF as with native code."""

import pytest
from dataframes import evaluate_column, to_long_literal
from pyspark.errors import PythonException
from pyspark.sql import functions as F


@pytest.fixture
def df(spark):
    """Arrays `v` and `w`, and maps `m` and `o`. By row, `v` and `m` are ordinary, hold nulls, empty, null."""
    return spark.sql(
        """SELECT * FROM VALUES
        (10L,  array(3L, 1L, 2L), array(10L, 20L),     map('b', 2L, 'a', 1L), map('c', 30L, 'b', 20L)),
        (100L, array(NULL, 4L),   array(1L, NULL, 3L), map('c', NULL),        map()),
        (7L,   array(),           array(5L),           map(),                 map('d', 4L)),
        (NULL, NULL,              array(6L),           NULL,                  map('e', 5L))
        AS t(n, v, w, m, o)"""
    )


@pytest.fixture
def increment(udf):
    return udf(lambda x: None if x is None else x + 1, "long", reference=lambda x: x + 1)


@pytest.fixture
def is_odd(udf):
    return udf(lambda x: None if x is None else x % 2 == 1, "boolean", reference=lambda x: x % 2 == 1)


@pytest.fixture
def null_to_nine(udf):
    return udf(lambda x: 9 if x is None else x, "long", reference=lambda x: F.coalesce(x, F.lit(9)))


@pytest.fixture
def join_values(udf):
    def join_natively(*values):
        return F.concat_ws("|", *(F.coalesce(value.cast("string"), F.lit("None")) for value in values))

    return udf(lambda *values: "|".join(map(str, values)), "string", reference=join_natively)


@pytest.fixture
def to_upper(udf):
    return udf(lambda string: string.upper(), "string", reference=F.upper)


# Case: (function from UDF fixtures to the column, expected value for each row of `df`).
FUNCTION_CASES = {
    "transform": (
        lambda increment: F.transform("v", lambda x: increment(x)),
        [[4, 2, 3], [None, 5], [], None],
    ),
    "transform_with_null_element_index_and_outer_column": (
        lambda join_values: F.transform("v", lambda x, i: join_values(x, i, F.col("n"))),
        [["3|0|10", "1|1|10", "2|2|10"], ["None|0|100", "4|1|100"], [], None],
    ),
    "expressions_around_and_inside_the_call": (
        lambda increment: F.transform("v", lambda x, i: increment(x * 10 + F.col("n")) * x - i),
        [[123, 20, 60], [None, 563], [], None],
    ),
    "nested_calls": (
        lambda join_values, increment, null_to_nine: F.transform(
            "v", lambda x: join_values(increment(increment(null_to_nine(x)) * 2), increment(x))
        ),
        [["9|4", "5|2", "7|3"], ["21|None", "11|5"], [], None],
    ),
    "filter_drops_false_and_null": (
        lambda is_odd: F.filter("v", lambda x: is_odd(x)),
        [[3, 1], [], [], None],
    ),
    "filter_with_index_keeps_null_elements": (
        lambda null_to_nine: F.filter("v", lambda x, i: null_to_nine(x) + i > 3),
        [[2], [None, 4], [], None],
    ),
    "exists_uses_three_valued_logic": (
        lambda is_odd: F.exists("v", lambda x: is_odd(x)),
        [True, None, False, None],
    ),
    "forall_uses_three_valued_logic": (
        lambda is_odd: F.forall("v", lambda x: ~is_odd(x)),
        [False, None, True, None],
    ),
    "zip_with_pads_the_shorter_array": (
        lambda join_values: F.zip_with("v", "w", lambda x, y: join_values(x, y)),
        [["3|10", "1|20", "2|None"], ["None|1", "4|None", "None|3"], ["None|5"], None],
    ),
    "zip_with_passes_padding_to_a_udf_that_reads_one_array": (
        lambda null_to_nine: F.zip_with("v", "w", lambda x, y: null_to_nine(x) * 100 + null_to_nine(y)),
        [[310, 120, 209], [901, 409, 903], [905], None],
    ),
    "aggregate": (
        lambda null_to_nine: F.aggregate("v", to_long_literal(0), lambda acc, x: acc * 10 + null_to_nine(x)),
        [312, 94, 0, None],
    ),
    "reduce": (
        lambda join_values: F.reduce("v", F.lit(">"), lambda acc, x: F.concat(acc, join_values(x))),
        [">312", ">None4", ">", None],
    ),
    "array_sort": (
        lambda null_to_nine: F.array_sort("v", lambda a, b: (null_to_nine(a) - null_to_nine(b)).cast("int")),
        [[1, 2, 3], [4, None], [], None],
    ),
    "transform_keys": (
        lambda join_values: F.map_entries(F.transform_keys("m", lambda k, v: join_values(k, v))),
        [[("b|2", 2), ("a|1", 1)], [("c|None", None)], [], None],
    ),
    "transform_values": (
        lambda join_values: F.map_entries(
            F.transform_values("m", lambda k, v: join_values(k, v, F.col("n")))
        ),
        [[("b", "b|2|10"), ("a", "a|1|10")], [("c", "c|None|100")], [], None],
    ),
    "transform_values_where_keys_and_values_share_a_type": (
        lambda to_upper: F.transform_values(F.create_map(F.lit("k"), F.lit("v")), lambda k, v: to_upper(v)),
        [{"k": "V"}] * 4,
    ),
    "map_filter": (
        lambda is_odd: F.map_entries(F.map_filter("m", lambda k, v: is_odd(v))),
        [[("a", 1)], [], [], None],
    ),
    "map_zip_with_keys_missing_on_either_side": (
        lambda join_values: F.map_entries(F.map_zip_with("m", "o", lambda k, x, y: join_values(x, y))),
        [[("b", "2|20"), ("a", "1|None"), ("c", "None|30")], [("c", "None|None")], [("d", "None|4")], None],
    ),
    "arrays_of_different_lengths_in_one_projection": (
        lambda increment: F.struct(
            F.transform("v", lambda x: increment(x)), F.transform("w", lambda x: increment(x))
        ),
        [([4, 2, 3], [11, 21]), ([None, 5], [2, None, 4]), ([], [6]), (None, [7])],
    ),
}


@pytest.mark.smoke
@pytest.mark.parametrize("case", FUNCTION_CASES)
def test_function_returns_the_native_result(df, call_with_fixtures, case):
    build_column, expected = FUNCTION_CASES[case]
    assert evaluate_column(df, call_with_fixtures(build_column)) == expected


@pytest.mark.no_reference
def test_udf_may_be_passed_directly_instead_of_a_lambda(df, increment):
    assert evaluate_column(df, F.transform("v", increment)) == [[4, 2, 3], [None, 5], [], None]


def test_schema_keeps_nullability_and_field_names(spark, is_odd, increment, to_upper):
    df = spark.sql("SELECT array(2L, 1L) AS v, map('a', 1L) AS m")
    actual = df.select(
        F.filter("v", lambda x: is_odd(x)).alias("filtered"),
        F.array_sort("v", lambda a, b: (increment(a) - increment(b)).cast("int")).alias("sorted"),
        F.map_filter("m", lambda k, v: is_odd(v)).alias("entries"),
        F.transform_keys("m", lambda k, v: to_upper(k)).alias("keys"),
    )
    expected_schema = df.selectExpr("v AS filtered", "v AS sorted", "m AS entries", "m AS keys").schema
    assert actual.schema == expected_schema
    assert actual.collect() == [([1], [1, 2], {"a": 1}, {"A": 1})]


COLUMNS_BY_ERROR_CLASS = {
    "DUPLICATED_MAP_KEY": lambda is_odd, null_to_nine: F.transform_keys(
        "m", lambda k, v: is_odd(null_to_nine(v) * 2)
    ),
    "NULL_MAP_KEY": lambda increment: F.transform_keys("m", lambda k, v: increment(v)),
    "ARITHMETIC_OVERFLOW": lambda increment: F.transform("v", lambda x: increment(x + (2**63 - 1))),
}


@pytest.mark.parametrize("error_class", COLUMNS_BY_ERROR_CLASS)
def test_spark_error_is_not_wrapped_in_a_python_exception(df, call_with_fixtures, error_class):
    with pytest.raises(Exception, match=error_class) as error:
        df.select(call_with_fixtures(COLUMNS_BY_ERROR_CLASS[error_class])).collect()
    assert not isinstance(error.value, PythonException)


@pytest.mark.parametrize("key_type", ["boolean", "int", "string", "double", "binary", "date"])
def test_map_zip_with_matches_keys_as_spark_does(spark, udf, key_type):
    def build_map(*numbers):
        key_format = {"boolean": "{} % 2 = 0", "date": "'2020-01-0{}'"}.get(key_type, "'{}'")
        entries = ", ".join(f"{key_type}({key_format.format(n)}), id + {n}" for n in numbers)
        return F.expr(f"map({entries})")

    def zip_maps(combine):
        column = F.map_zip_with(build_map(2, 1), build_map(3, 2), lambda k, x, y: combine(x, y))
        return spark.range(3).select(F.map_entries(column)).collect()

    def combine_natively(x, y):
        return F.coalesce(x, F.lit(0)) * 100 + F.coalesce(y, F.lit(0))

    combine_udf = udf(lambda x, y: (x or 0) * 100 + (y or 0), "long", reference=combine_natively)
    assert zip_maps(combine_udf) == zip_maps(combine_natively)
