"""`array_sort` whose comparator applies a UDF to each element separately, to compute a sort key.

The keys are computed once, before the sort. The order, ties and errors must be those of the native sort.
"""

import random

import pytest
from pyspark.sql import functions as F

from plans import collect_with_metrics, get_udf_paths

pytestmark = pytest.mark.no_reference

COMPARATORS = {
    "difference": lambda a, b: (a - b).cast("int"),
    "reversed_difference": lambda a, b: (b - a).cast("int"),
    "comparisons": lambda a, b: F.when(a < b, -1).when(a > b, 1).otherwise(0),
    "reversed_comparisons": lambda a, b: F.when(a == b, 0).when(b < a, -5).otherwise(5),
    "nulls_first": lambda a, b: F.when(a.eqNullSafe(b), 0).when(a.isNull() | (a < b), -1).otherwise(1),
}

KEYS_BY_TYPE = {
    "long": [3, -1, 0, 7],
    "double": [0.0, -0.0, 1.5, float("nan"), float("-inf")],
    "string": ["", "b", "é", "\uffff", "😀"],
}


def build_sort_query(spark, key_type, keys, comparator, key_function):
    """Sorts arrays of random `keys` by `key_function`, and selects each element's original index."""
    generator = random.Random(1)
    rows = [([(generator.choice(keys), index) for index in range(size)],) for size in (0, 1, 5, 16, 100)]
    df = spark.createDataFrame(rows, f"v array<struct<key: {key_type}, index: int>>")
    compare_keys = COMPARATORS[comparator]
    sorted_array = F.array_sort("v", lambda a, b: compare_keys(key_function(a.key), key_function(b.key)))
    return df.select(sorted_array["index"])


@pytest.mark.parametrize(
    "key_type, keys, comparator",
    [
        *(("long", KEYS_BY_TYPE["long"], name) for name in COMPARATORS),
        ("double", KEYS_BY_TYPE["double"], "comparisons"),
        ("double", KEYS_BY_TYPE["double"][:3], "reversed_comparisons"),
        ("string", KEYS_BY_TYPE["string"], "comparisons"),
        ("long", [None, 1, 2], "nulls_first"),
    ],
)
def test_order_and_ties_match_the_native_sort(spark, udf, key_type, keys, comparator):
    identity = udf(lambda key: key, key_type, useArrow=False)
    actual = build_sort_query(spark, key_type, keys, comparator, identity)
    expected = build_sort_query(spark, key_type, keys, comparator, lambda key: key)
    assert get_udf_paths(actual) == {"lift[<lambda>]"}
    assert actual.collect() == expected.collect()


@pytest.mark.modes("classic", "cluster")
@pytest.mark.parametrize("comparator", COMPARATORS)
def test_key_udf_is_called_once_per_element(spark, udf, set_conf, comparator):
    df = build_sort_query(spark, "long", KEYS_BY_TYPE["long"], comparator, udf(lambda key: key, "long"))
    _, metrics = collect_with_metrics(df, set_conf)
    # The array of one element needs no comparison, and so no key.
    assert metrics["calls"] + metrics["compiledCalls"] == 5 + 16 + 100


@pytest.mark.parametrize(
    "keys, error_class", [([2**40, 0], "CAST_OVERFLOW"), ([None, 1], "COMPARATOR_RETURNS_NULL")]
)
def test_comparator_raises_the_spark_error(spark, udf, keys, error_class):
    identity = udf(lambda key: key, "long", useArrow=False)
    df = spark.createDataFrame([(keys * 20,)], "v array<long>")
    with pytest.raises(Exception, match=error_class):
        df.select(F.array_sort("v", lambda a, b: (identity(a) - identity(b)).cast("int"))).collect()
