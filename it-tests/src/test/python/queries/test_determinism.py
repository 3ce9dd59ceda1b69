"""How many times a UDF is called, and how many times its nondeterministic arguments are evaluated."""

import uuid

import pytest
from dataframes import evaluate_column
from pyspark.sql import functions as F


@pytest.fixture
def uuid_udf(udf):
    """A nondeterministic UDF that returns a distinct string on every call."""
    return udf(
        lambda *_: str(uuid.uuid4()), "string", reference=lambda *_: F.expr("uuid()"), nondeterministic=True
    )


def evaluate_on_arrays(spark, arrays, column):
    """Returns the value of `column` for each of `arrays`, which it reads as the column `v`."""
    return evaluate_column(spark.createDataFrame([(array,) for array in arrays], "v array<long>"), column)


def count_distinct_elements(arrays):
    return len({element for array in arrays for element in array})


def test_nondeterministic_udf_is_called_per_call_site_and_element(spark, uuid_udf):
    column = F.flatten(
        F.transform("v", lambda x: F.array(uuid_udf(x), uuid_udf(x), uuid_udf(F.lit(1)), uuid_udf()))
    )
    assert count_distinct_elements(evaluate_on_arrays(spark, [[7, 7, 7], [7]], column)) == 16


@pytest.mark.no_reference
def test_equal_elements_are_not_deduplicated_for_a_udf_declared_deterministic(spark, udf):
    unmarked_uuid_udf = udf(lambda x: str(uuid.uuid4()), "string")
    actual = evaluate_on_arrays(spark, [[7] * 5000, [7]], F.transform("v", lambda x: unmarked_uuid_udf(x)))
    assert count_distinct_elements(actual) == 5001


def test_deterministic_calls_with_nondeterministic_arguments_are_not_merged(spark, udf, uuid_udf):
    identity = udf(lambda x: x, "string", reference=lambda x: x)
    column = F.flatten(F.transform("v", lambda x: F.array(identity(uuid_udf(x)), identity(uuid_udf(x)))))
    assert count_distinct_elements(evaluate_on_arrays(spark, [[7, 7]], column)) == 4


def test_inner_call_that_reads_only_the_outer_variable_runs_per_inner_element(spark, uuid_udf):
    column = F.flatten(F.transform("v", lambda x: F.transform("v", lambda y: uuid_udf(x))))
    assert count_distinct_elements(evaluate_on_arrays(spark, [[7, 7, 7]], column)) == 9


def test_mutating_a_list_argument_does_not_affect_other_calls(spark, udf):
    def count_other_elements(x, values):
        values.remove(x)
        return len(values)

    count_udf = udf(
        count_other_elements, "int", reference=lambda x, values: F.size(values) - 1, useArrow=False
    )
    column = F.transform("v", lambda x: count_udf(x, F.col("v")))
    assert evaluate_on_arrays(spark, [[1, 2, 3]], column) == [[2, 2, 2]]


def test_shuffled_input_array_is_evaluated_once(spark, identity_udf):
    column = F.transform(F.shuffle("v"), lambda x: F.array(x, identity_udf(x)))
    [pairs] = evaluate_on_arrays(spark, [list(range(30))], column)
    assert sorted(pairs) == [[n, n] for n in range(30)]


def test_random_argument_is_evaluated_once_per_element(spark, udf):
    pair_udf = udf(lambda a, b: [a, b], "array<double>", reference=lambda a, b: F.array(a, b))
    column = F.flatten(F.transform("v", lambda x: pair_udf(F.rand(), F.rand())))
    assert count_distinct_elements(evaluate_on_arrays(spark, [[7, 7, 7]], column)) == 6


def test_random_condition_selects_the_same_branch_for_the_call_and_the_result(spark, identity_udf):
    column = F.transform("v", lambda x: F.when(F.rand() < 0.5, identity_udf(x)).otherwise(-identity_udf(x)))
    assert set(evaluate_on_arrays(spark, [[7] * 60], column)[0]) == {7, -7}


@pytest.mark.no_reference
def test_nondeterministic_udf_is_called_exactly_for_the_elements_that_pass_its_guard(spark, udf, tmp_path):
    call_log = tmp_path / "calls"

    def record_call(x):
        with call_log.open("a") as output:
            output.write(f"{x}\n")
        return x

    recording_udf = udf(record_call, "long", nondeterministic=True)
    column = F.filter("v", lambda x: (x > 0) & (recording_udf(x) < 3))
    assert evaluate_on_arrays(spark, [[1, 1, -1, 3], [], None, [2, 0]], column) == [[1, 1], [], None, [2]]
    assert sorted(call_log.read_text().split()) == ["1", "1", "2", "3"]


@pytest.mark.no_reference
@pytest.mark.modes("classic", "cluster")
@pytest.mark.parametrize("uses_intermediate_column", [False, True])
def test_exploded_array_is_computed_once(spark, udf, uses_intermediate_column):
    call_count = spark.sparkContext.accumulator(0)
    counting_udf = udf(lambda x: call_count.add(1) or x, "long")
    df = spark.range(10).select(F.array("id", "id").alias("v"))
    array = F.transform("v", lambda x: counting_udf(x))
    if uses_intermediate_column:
        exploded = df.withColumn("r", array).select(F.explode("r"))
    else:
        exploded = df.select(F.explode(array))
    assert (len(exploded.collect()), call_count.value) == (20, 20)


@pytest.mark.no_reference
def test_filter_and_projection_of_a_computed_column_share_one_call(spark, udf):
    """The UDF is random but declared deterministic, so a second call would return rows with r = 0."""
    random_bit_udf = udf(lambda _: uuid.uuid4().int % 2, "long")
    df = spark.range(200).selectExpr("if(id > 0, array(id), NULL) AS v").localCheckpoint()
    bits = df.where("v IS NOT NULL").select(F.transform("v", lambda x: random_bit_udf(x))[0].alias("r"))
    assert set(bits.where("r = 1").collect()) == {(1,)}
