"""DataFrame and Column helpers for the query tests."""

from pyspark.sql import functions as F

QUERY_FAILED = "the query failed"


def evaluate_column(df, column):
    """Returns the value of `column` for each row of `df`."""
    return [row[0] for row in df.select(column).collect()]


def collect_or_report_failure(df):
    """Returns the first column's values, or `QUERY_FAILED` if the query raises a non-internal error."""
    try:
        return [row[0] for row in df.collect()]
    except Exception as error:
        assert "INTERNAL_ERROR" not in str(error)
        return QUERY_FAILED


def call_in_lambda(function, column):
    """Returns `function(column)`, evaluated inside a `transform` over a one-element array."""
    return F.transform(F.array(column), lambda x: function(x))[0]


def to_long_literal(value):
    return F.lit(value).cast("long")
