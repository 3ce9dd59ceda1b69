"""An iterator UDF starts once per partition and call site, receives no empty batch, and may read ahead."""

import os
import signal
from typing import Iterator
from uuid import uuid4

import pandas as pd
import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F

from iterator_udfs import READ_AHEAD_READERS, read_all_first, read_on_demand, read_one_ahead

pytestmark = pytest.mark.no_reference
parametrize_reader = pytest.mark.parametrize("reader", READ_AHEAD_READERS)


@pytest.fixture(autouse=True)
def use_small_batches(set_conf):
    set_conf("spark.sql.execution.arrow.maxRecordsPerBatch", "100")


@pytest.fixture
def create_iterator_udf(udf, tmp_path):
    """`create_iterator_udf(reader, function)` creates a UDF that maps `function` over `reader(batches)`.

    The UDF creates a file in `tmp_path` each time it starts; see `count_starts`.
    """

    def create_udf(reader, function=lambda batch: batch):
        def apply_model(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
            (tmp_path / uuid4().hex).touch()
            for batch in reader(batches):
                assert len(batch) > 0
                yield function(batch)

        return udf(apply_model, "long", factory="pandas_udf")

    return create_udf


def create_pairs(spark, row_count, partition_count=1):
    return spark.range(0, row_count, 1, partition_count).selectExpr("id", "array(2 * id, 2 * id + 1) AS v")


def count_starts(tmp_path):
    return len(list(tmp_path.iterdir()))


@pytest.mark.smoke
@pytest.mark.parametrize("reader", [read_on_demand, *READ_AHEAD_READERS])
def test_iterator_state_persists_for_the_whole_partition(spark, udf, reader):
    def number_elements(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        offset = 0
        for batch in reader(batches):
            assert len(batch) > 0
            yield pd.Series(range(offset, offset + len(batch)))
            offset += len(batch)

    numbering_udf = udf(number_elements, "long", factory="pandas_udf")
    df = create_pairs(spark, 600, partition_count=2).select(F.transform("v", lambda x: numbering_udf(x)))
    assert [n for row in df.collect() for n in row[0]] == [*range(600)] * 2


@parametrize_reader
def test_dependent_iterators_and_other_calls_share_one_worker(
    spark, udf, create_iterator_udf, tmp_path, reader
):
    add_process_id = create_iterator_udf(reader, lambda batch: batch + os.getpid())
    subtract_process_id = udf(lambda x: x - os.getpid(), "long")

    def chain_calls(x):
        for _ in range(3):
            x = subtract_process_id(add_process_id(x))
        return x

    rows = create_pairs(spark, 300).select("v", F.transform("v", chain_calls)).collect()
    assert [row[1] for row in rows] == [row.v for row in rows] != []
    assert count_starts(tmp_path) == 3


@parametrize_reader
def test_identical_call_sites_share_an_iterator(spark, create_iterator_udf, tmp_path, reader):
    identity = create_iterator_udf(reader)
    squares = F.transform(
        "v", lambda x: F.when(x % 3 == 0, identity(x)).otherwise(0) + identity(x) * identity(x)
    )
    actual = [n for row in create_pairs(spark, 300).select(squares).collect() for n in row[0]]
    assert actual == [n * n + (n if n % 3 == 0 else 0) for n in range(600)]
    assert count_starts(tmp_path) == 1


@parametrize_reader
def test_read_ahead_preserves_filter_results_and_file_names(
    spark, create_iterator_udf, tmp_path_factory, reader
):
    path = str(tmp_path_factory.mktemp("iterator") / "table")
    create_pairs(spark, 600, partition_count=6).write.parquet(path)

    def run_query(function):
        df = spark.read.parquet(path).where(F.exists("v", lambda x: function(x) % 3 == 0))
        return df.select(
            "id", F.input_file_name(), F.filter("v", lambda x: function(x + 1) % 2 == 0)
        ).collect()

    assert run_query(create_iterator_udf(reader)) == run_query(lambda x: x)


def test_limit_does_not_wait_for_the_whole_input(spark, create_iterator_udf):
    identity = create_iterator_udf(read_one_ahead)
    df = create_pairs(spark, 10**12).select(F.transform("v", lambda x: identity(x))).limit(2)
    assert df.collect() == [([0, 1],), ([2, 3],)]


def test_each_coalesced_partition_starts_the_iterator(spark, create_iterator_udf, tmp_path):
    identity = create_iterator_udf(read_all_first)
    df = create_pairs(spark, 300, partition_count=3).select(F.transform("v", lambda x: identity(x))[0])
    assert [row[0] for row in df.coalesce(1).collect()] == list(range(0, 600, 2))
    assert count_starts(tmp_path) == 3


def test_iterator_that_reads_ahead_and_other_udfs_run_on_the_main_thread(spark, udf, create_iterator_udf):
    def install_signal_handler(value):
        # Raises ValueError on any thread but the main thread.
        signal.signal(signal.SIGUSR1, signal.getsignal(signal.SIGUSR1))
        return value

    iterator_udf = create_iterator_udf(read_one_ahead, install_signal_handler)
    scalar_udf = udf(install_signal_handler, "long")
    column = F.transform("v", lambda x: scalar_udf(iterator_udf(scalar_udf(x))))[0]
    assert create_pairs(spark, 300).select(F.sum(column)).first()[0] == sum(range(0, 600, 2))


@parametrize_reader
def test_error_after_reading_ahead_has_its_traceback(spark, create_iterator_udf, reader):
    def reject_large_values(batch):
        if batch.max() > 400:
            raise ValueError("too large")
        return batch

    check_udf = create_iterator_udf(reader, reject_large_values)
    with pytest.raises(
        PythonException, match="(?s)in reject_large_values.*too large.*Python UDF apply_model"
    ):
        create_pairs(spark, 300).select(F.transform("v", lambda x: check_udf(x))).collect()


@pytest.mark.slow_path
@parametrize_reader
def test_read_ahead_is_an_error_if_the_input_is_an_accumulator(spark, create_iterator_udf, reader):
    identity = create_iterator_udf(reader)
    fold = F.aggregate("v", F.col("id"), lambda acc, x: identity(acc) + x)
    with pytest.raises(PythonException, match="(?s)requested its next batch.*Python UDF apply_model"):
        create_pairs(spark, 300).select(fold).collect()


@pytest.mark.since(4, 0)
def test_read_ahead_works_with_the_profiler_enabled(spark, udf, create_iterator_udf, set_conf):
    set_conf("spark.sql.pyspark.udf.profiler", "perf")
    identity, negate = create_iterator_udf(read_one_ahead), udf(lambda x: -x, "long")
    column = F.transform("v", lambda x: identity(negate(identity(x))))[0]
    rows = create_pairs(spark, 300).select(column).collect()
    spark.profile.clear()
    assert [row[0] for row in rows] == list(range(0, -600, -2))
