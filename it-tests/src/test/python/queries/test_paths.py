"""Which evaluation path a UDF call takes, and how `explain()` and the driver's log report it.

The paths are lift (calls are batched), replay (Python runs a whole fold or sort) and callback (the JVM runs
the loop and requests calls from Python as it goes). Replay and callback are the slow paths.
"""

import pytest
from pyspark.sql import functions as F

from plans import get_udf_paths

pytestmark = [pytest.mark.no_reference, pytest.mark.slow_path]


def subtract_values(a, b):
    return a - b


def double_value(a):
    return 2 * a


def replace_nines_with_ones(number):
    """Uses a regular expression, which replay does not support."""
    return F.regexp_replace(number.cast("string"), "9", "1").cast("int")


def fold_from_100(merge):
    return F.aggregate("v", F.lit(100), merge)


@pytest.fixture
def subtract(udf):
    return udf(subtract_values, "int")


@pytest.fixture
def double(udf):
    return udf(double_value, "int")


@pytest.fixture
def df(spark):
    return spark.createDataFrame([([1, 3, 2],)], "v array<int>")


@pytest.fixture
def get_driver_warnings(spark_context):
    """`get_driver_warnings()` returns the `RuntimeWarning:` lines that the driver logged during the test."""
    jvm = spark_context._jvm
    log4j = jvm.org.apache.logging.log4j
    writer = jvm.java.io.StringWriter()
    layout = log4j.core.layout.PatternLayout.newBuilder().withPattern("%p %m%n").build()
    appender = log4j.core.appender.WriterAppender.createAppender(layout, None, writer, "test", False, True)
    appender.start()
    root_logger = log4j.LogManager.getRootLogger()
    root_logger.addAppender(appender)
    yield lambda: [line for line in writer.toString().splitlines() if line.startswith("WARN RuntimeWarning:")]
    root_logger.removeAppender(appender)
    appender.stop()


# Case: (function from UDF fixtures to the column, expected paths, expected value).
PATH_CASES = {
    "element": (lambda double: F.transform("v", lambda x: double(x)), {"lift[double_value]"}, [2, 6, 4]),
    "nested_calls": (
        lambda subtract, double: F.transform("v", lambda x: double(subtract(x, F.lit(1)))),
        {"lift[subtract_values]", "lift[double_value]"},
        [0, 4, 2],
    ),
    "element_of_a_fold": (
        lambda double: fold_from_100(lambda acc, x: acc + double(x)),
        {"lift[double_value]"},
        112,
    ),
    "sort_key": (
        lambda double: F.array_sort("v", lambda a, b: double(b) - double(a)),
        {"lift[double_value]"},
        [3, 2, 1],
    ),
    "accumulator": (
        lambda subtract: fold_from_100(lambda acc, x: subtract(acc, x)),
        {"replay[subtract_values]"},
        94,
    ),
    "accumulator_through_two_udfs": (
        lambda subtract, double: fold_from_100(lambda acc, x: subtract(double(acc), x)),
        {"replay[subtract_values]", "replay[double_value]"},
        788,
    ),
    "both_elements_of_a_comparator": (
        lambda subtract: F.array_sort("v", lambda a, b: -subtract(a, b)),
        {"replay[subtract_values]"},
        [3, 2, 1],
    ),
    "regex_on_the_accumulator": (
        lambda subtract: fold_from_100(lambda acc, x: subtract(replace_nines_with_ones(acc), x)),
        {"callback[subtract_values]"},
        6,
    ),
}


@pytest.mark.smoke
@pytest.mark.parametrize("case", PATH_CASES)
def test_explain_shows_each_udf_and_its_path(df, call_with_fixtures, case):
    build_column, expected_paths, expected_value = PATH_CASES[case]
    actual = df.select(call_with_fixtures(build_column))
    assert get_udf_paths(actual) == expected_paths
    assert actual.collect() == [(expected_value,)]


def test_replayed_call_sites_warn_once_and_lifted_ones_do_not(df, subtract, double, get_driver_warnings):
    actual = df.select(
        fold_from_100(lambda acc, x: subtract(acc, x)),
        F.array_sort("v", lambda a, b: subtract(a, b)),
        F.reduce("v", F.lit(0), lambda acc, x: acc + double(x)),
        F.array_sort("v", lambda a, b: double(b) - double(a)),
    )
    assert actual.collect() == [(94, [1, 2, 3], 12, [3, 2, 1])]
    warnings = get_driver_warnings()
    assert len(warnings) == 2
    assert all("subtract_values" in line and "replay" in line for line in warnings)
    assert any("aggregate" in line for line in warnings)
    assert any("array_sort" in line for line in warnings)


def test_callback_warning_names_the_expression_that_replay_does_not_support(df, udf, get_driver_warnings):
    def reverse_string(string):
        return string[::-1]

    reverse_udf = udf(reverse_string, "string")
    df.select(F.aggregate("v", F.lit("Robert"), lambda acc, x: reverse_udf(F.soundex(acc)))).collect()
    [warning] = get_driver_warnings()
    for expected_word in ["aggregate", "reverse_string", "callback", "soundex"]:
        assert expected_word in warning.lower()


def test_call_site_warns_once_per_execution_and_not_per_analysis(df, subtract, get_driver_warnings):
    df = df.select(fold_from_100(lambda acc, x: subtract(acc, x)).alias("total"))
    for index in range(5):
        df = df.withColumn(f"c{index}", F.lit(index))
    assert get_driver_warnings() == []
    df.select("total").collect()
    assert len(get_driver_warnings()) == 1
    df.select("total", "c4").collect()
    assert len(get_driver_warnings()) == 2
