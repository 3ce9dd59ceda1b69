"""Calls on a LocalRelation run in ordinary tasks, where Spark's optimizer would evaluate a JVM UDF itself."""

import pytest
from pyspark import TaskContext
from pyspark.errors import PythonException
from pyspark.sql import functions as F

from plans import explain_plan, list_operators

ROW_COUNT = 60


@pytest.fixture
def local_df(spark):
    values = ", ".join(f"({row_id}L)" for row_id in range(ROW_COUNT))
    return spark.sql(f"SELECT id, array(id, id + 1) AS v FROM VALUES {values} AS t(id)")


@pytest.mark.no_reference
@pytest.mark.parametrize(
    "add_random_operator",
    [lambda df: df.withColumn("r", F.rand(1)), lambda df: df.where(F.rand(1) < 0.8).sample(0.9, 1)],
    ids=["rand", "sample"],
)
def test_calls_run_in_parallel_tasks_below_a_random_operator(local_df, udf, add_random_operator):
    get_partition_id = udf(lambda _: TaskContext.get().partitionId(), "int")
    df = add_random_operator(local_df.select(F.transform("v", lambda x: get_partition_id(x)).alias("ids")))
    assert {row.ids[0] for row in df.collect()} == {0, 1}
    assert set(list_operators(explain_plan(df))) <= {"LocalTableScan", "Sample"}


def test_earlier_filters_guard_a_call(local_df, udf):
    invert = udf(lambda x: 60 // x, "long", reference=lambda x: F.floor(60 / x))
    df = local_df.where("id > 0").where(F.exists("v", lambda x: invert(x) > 19)).where(F.rand(1) < 2)
    assert [row.id for row in df.collect()] == [1, 2, 3]


@pytest.mark.no_reference
def test_nondeterministic_argument_is_evaluated_once_per_element(local_df, udf):
    duplicate = udf(lambda x: [x, x], "array<double>")
    df = local_df.select(F.transform("v", lambda x: duplicate(F.rand(1))).alias("pairs"))
    pairs = [pair for row in df.where(F.size("pairs") > 0).collect() for pair in row.pairs]
    assert len({first for first, second in pairs if first == second}) == 2 * ROW_COUNT


@pytest.mark.no_reference
@pytest.mark.modes("classic", "cluster")  # Accumulators need a SparkContext.
def test_each_element_is_passed_to_the_udf_once(spark, local_df, udf):
    call_count = spark.sparkContext.accumulator(0)
    count_call = udf(lambda x: call_count.add(1) or x, "long")
    local_df.select(F.transform("v", lambda x: count_call(x)), F.rand(1)).collect()
    assert call_count.value == 2 * ROW_COUNT


@pytest.mark.no_reference
def test_seeded_sample_before_the_first_call_does_not_depend_on_it(local_df, identity_udf):
    sampled = local_df.withColumn("r", F.rand(1)).where(F.rand(2) < 0.8).sample(0.8, 3)
    actual = sampled.withColumn("v", F.transform("v", lambda x: identity_udf(x)))
    assert actual.collect() == sampled.collect()


@pytest.mark.no_reference
def test_explain_makes_no_call(local_df, udf):
    divide = udf(lambda x: 1 // (x - 30), "long")
    df = local_df.where(F.forall("v", lambda x: divide(x) < 9)).sample(0.8, 6).repartition(2)
    assert "lift[" in explain_plan(df)
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        df.collect()
