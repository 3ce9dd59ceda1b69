"""An error in a UDF or in its worker fails the query with a message that identifies the cause."""

import os
import re

import pytest
from dataframes import to_long_literal
from pyspark.errors import PythonException
from pyspark.sql import functions as F

pytestmark = pytest.mark.no_reference


@pytest.fixture
def df(spark):
    return spark.createDataFrame([([1, 2, 3],)], "v array<long>")


COLUMNS_BY_PATH = {
    "lift": lambda function: F.transform("v", lambda x: function(x)),
    "replay": lambda function: F.aggregate("v", to_long_literal(1), lambda acc, x: function(acc) + x),
    "callback": lambda function: F.aggregate(
        "v",
        to_long_literal(1),
        lambda acc, x: function(F.regexp_replace(acc.cast("string"), "9", "1").cast("long")) + x,
    ),
}


@pytest.mark.smoke
@pytest.mark.slow_path
@pytest.mark.parametrize("path", COLUMNS_BY_PATH)
def test_exception_has_a_traceback_that_starts_in_the_udf(df, udf, path):
    def look_up_price(x):
        if x == 2:
            raise LookupError(f"no price for item {x}")
        return x

    def compute_total(x):
        return look_up_price(x)

    with pytest.raises(PythonException) as error:
        df.select(COLUMNS_BY_PATH[path](udf(compute_total, "long"))).collect()
    message = str(error.value)
    assert "LookupError: no price for item 2" in message
    assert re.search(r'test_errors\.py", line \d+, in compute_total', message)
    assert re.search(r'test_errors\.py", line \d+, in look_up_price', message)
    assert re.search(r'most recent call last\):\s+File "[^"]*", line \d+, in compute_total', message)
    assert "Raised by the Python UDF compute_total at element [1]." in message


def test_error_reports_the_index_in_each_array_but_not_the_value(spark, udf):
    def check_card(number):
        if number:
            raise ValueError("not a card number")

    check_udf = udf(check_card, "string")
    df = spark.createDataFrame([([[], ["", "", "4111-1111"]],)], "v array<array<string>>")
    with pytest.raises(PythonException, match=r"check_card at element \[1\]\[2\]") as error:
        df.select(F.transform("v", lambda cards: F.transform(cards, lambda x: check_udf(x)))).collect()
    assert "4111-1111" not in str(error.value)


@pytest.mark.parametrize("use_arrow", [False, True], ids=["pickled", "arrow"])
def test_stop_iteration_fails_the_query_instead_of_truncating_the_array(df, udf, use_arrow):
    raising_udf = udf(lambda x: next(iter([])) if x == 2 else x, "long", useArrow=use_arrow)
    with pytest.raises(PythonException, match=r"STOP_ITERATION_OCCURRED.*StopIteration"):
        df.select(F.transform("v", lambda x: raising_udf(x))).collect()


def test_pandas_result_of_the_wrong_length_is_an_error(df, udf):
    drop_first_row = udf(lambda series: series.iloc[1:], "long", factory="pandas_udf")
    with pytest.raises(PythonException):
        df.select(F.transform("v", lambda x: drop_first_row(x))).collect()


@pytest.mark.parametrize(
    "build_column, expected",
    [
        pytest.param(lambda function: F.transform("v", lambda x: function(x, x)), [1, 2, 3], id="lift"),
        pytest.param(
            lambda function: F.aggregate("v", to_long_literal(0), lambda acc, x: function(acc, x)),
            3,
            id="replay",
            marks=pytest.mark.slow_path,
        ),
    ],
)
def test_worker_crash_fails_its_query_but_not_the_next(df, udf, build_column, expected):
    with pytest.raises(Exception, match="Python worker exited unexpectedly"):
        df.select(build_column(udf(lambda _, __: os._exit(3), "long"))).collect()
    assert df.select(build_column(udf(lambda _, x: hash(x), "long"))).first()[0] == expected
