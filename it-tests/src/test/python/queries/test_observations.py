"""UDF calls in `observe`. Calls inside an aggregate function run in tasks, and the others on the driver."""

import json
import time

import pytest
from dataframes import call_in_lambda
from pyspark.sql import Observation
from pyspark.sql import functions as F

pytestmark = pytest.mark.slow_path

ACTIONS = {
    "collect": lambda df: df.collect(),
    "write": lambda df: df.write.format("noop").mode("overwrite").save(),
    "shuffle": lambda df: df.groupBy("id").count().collect(),
}


def aggregate_sorted_ids():
    return F.sort_array(F.collect_list("id"))


def observe_metric(df, metric, action="collect"):
    """Runs `ACTIONS[action]` on `df`, and returns the observed value of the column `metric`.

    The value goes through JSON, because older Spark versions cannot return an observed array to Python.
    The action is retried, because under load the Connect server of Spark 4.0 and 4.1 drops some
    observations, even without a UDF.
    """
    for _ in range(4):
        observation = Observation()
        ACTIONS[action](df.observe(observation, F.to_json(metric).alias("metric")))
        if observation.get:
            return json.loads(observation.get["metric"])
    pytest.fail("the observation was empty in all 4 attempts")


@pytest.mark.smoke
def test_metric_may_call_udfs_inside_and_outside_an_aggregate_function(spark, negate_udf):
    negated_sum = F.sum(call_in_lambda(negate_udf, "id"))
    metric = F.transform(aggregate_sorted_ids(), lambda x: negate_udf(x) + negated_sum)
    assert observe_metric(spark.range(0, 4, 1, 2), metric) == [-6, -7, -8, -9]


@pytest.mark.smoke
def test_observed_rows_pass_through_unchanged(spark, negate_udf):
    negated_sum = F.sum(call_in_lambda(negate_udf, "id"))
    df = spark.range(0, 4, 1, 2).observe(Observation(), negated_sum.alias("metric"))
    assert df.collect() == [(0,), (1,), (2,), (3,)]


@pytest.mark.parametrize("action", ACTIONS)
def test_observation_is_delivered_although_the_udf_is_slow(spark, udf, action):
    def negate_slowly(x):
        time.sleep(0.05)
        return -x

    slow_udf = udf(negate_slowly, "long", reference=lambda x: -x)
    metric = F.transform(aggregate_sorted_ids(), lambda x: slow_udf(x) * 10 + x)
    assert observe_metric(spark.range(0, 4, 1, 2), metric, action) == [0, -9, -18, -27]


def test_overflowing_aggregate_in_an_untaken_branch_does_not_raise(spark, negate_udf, set_conf):
    set_conf("spark.sql.ansi.enabled", "true")
    overflowing_sum = F.sum(F.lit("9" * 38).cast("decimal(38,0)"))
    metric = F.transform(
        aggregate_sorted_ids(), lambda x: F.when(x >= 0, negate_udf(x)).otherwise(overflowing_sum)
    )
    assert observe_metric(spark.range(0, 2, 1, 1), metric) == [0, -1]


def test_error_on_a_partial_aggregate_does_not_affect_the_final_metric(spark, negate_udf):
    """The metric raises if it is evaluated after only one of the two tasks has reported."""

    def build_map_value(x):
        return F.when(F.count("id") > 1, negate_udf(x)).otherwise(F.raise_error("partial aggregate"))

    metric = F.transform(aggregate_sorted_ids(), lambda x: F.create_map(x, build_map_value(x)))
    assert observe_metric(spark.range(0, 2, 1, 2), metric) == [{"0": 0}, {"1": -1}]
