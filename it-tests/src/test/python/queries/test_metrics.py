"""The SQL metrics of the `Elementwise` operator."""

import pytest
from pyspark.sql import functions as F

from plans import collect_with_metrics

pytestmark = [
    pytest.mark.compile_enabled(False),
    pytest.mark.no_reference,
    pytest.mark.slow_path,
    pytest.mark.modes("classic", "cluster"),
]


def collect_metrics(spark, udf, set_conf, expression):
    """Evaluates the SQL `expression` on 1,000 arrays of ten elements, and returns the operator's metrics."""
    spark.udf.register("plus", udf(lambda a, b: a + b, "long"))
    spark.udf.register("compare", udf(lambda a, b: (a > b) - (a < b), "int"))
    df = spark.range(0, 1000, 1, 1).select(F.sequence("id", F.col("id") + 9).alias("v"))
    _, metrics = collect_with_metrics(df.selectExpr(expression), set_conf)
    return metrics


@pytest.mark.parametrize(
    "expression",
    [
        "transform(v, x -> plus(x, 1))",
        "aggregate(v, 0L, (acc, x) -> plus(acc, x))",
        "aggregate(v, 0L, (acc, x) -> plus(acc ^ x, x))",
    ],
    ids=["lift", "replay", "callback"],
)
def test_each_round_trip_batches_the_calls_of_many_rows(spark, udf, set_conf, expression):
    metrics = collect_metrics(spark, udf, set_conf, expression)
    assert (metrics["numOutputRows"], metrics["calls"]) == (1000, 10_000)
    assert 0 < metrics["roundTrips"] < 100
    assert metrics["pythonTime"] > 0


def test_replayed_sort_counts_each_comparison(spark, udf, set_conf):
    expression = "array_sort(array('b', string(v[0])), (a, b) -> compare(a, b))"
    assert collect_metrics(spark, udf, set_conf, expression)["calls"] == 1000
