"""Results and errors are unchanged when Python evaluates a batch while the JVM processes its neighbors."""

import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F

ROW_COUNT = 60_000

pytestmark = [pytest.mark.no_reference, pytest.mark.compile_enabled(False)]


@pytest.fixture(params=["rows", "parquet"])
def numbers(request, spark, set_conf, tmp_path):
    """One partition of `id`, `text` and `file`. Hashing `text` gives the JVM about as much work as Python."""
    set_conf("spark.elementwise.scope", "all")
    set_conf("spark.sql.files.minPartitionNum", "1")
    df = spark.range(0, ROW_COUNT, 1, 3).selectExpr("id", "sha2(string(id), 256) AS text")
    if request.param == "rows":
        return df.coalesce(1)
    df.write.parquet(str(tmp_path / "data"))
    return spark.read.parquet(str(tmp_path / "data"))


def test_each_row_gets_its_own_result_and_one_call(numbers, udf):
    seen_texts = set()

    def reverse_once(text):
        assert text not in seen_texts
        seen_texts.add(text)
        return text[::-1]

    results = numbers.select("id", "text", udf(reverse_once, "string")("text").alias("r"))
    is_correct = (F.reverse("r") == F.col("text")) & (
        F.col("text") == F.sha2(F.col("id").cast("string"), 256)
    )
    assert tuple(results.select(F.count_if(is_correct), F.sum("id")).first()) == (
        ROW_COUNT,
        sum(range(ROW_COUNT)),
    )


def test_error_in_a_late_batch_has_the_udf_traceback(numbers, udf):
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        numbers.select(F.max(F.sha2(udf(lambda n: str(1 / (n - 29_000)), "string")("id"), 256))).collect()


def test_limit_ends_the_task_while_a_batch_is_pending(numbers, udf):
    is_selected = udf(lambda n: n % 20_000 == 19_000, "boolean")
    assert len(numbers.where(is_selected("id")).take(2)) == 2
    assert numbers.where(is_selected("id")).count() == 3


def test_lambda_that_both_threads_evaluate(numbers, udf):
    """Spark copies the `transform` into the filter, and both copies have the same lambda variable."""
    is_consecutive = udf(lambda items: items == list(range(items[0], items[0] + 8)), "boolean")
    shifted = F.transform(F.sequence("id", F.col("id") + 7), lambda x: x + 1)
    rows = numbers.select("id", shifted.alias("v")).where(is_consecutive("v")).select("id", "v")
    rows = rows.localCheckpoint()
    assert rows.where(F.col("v") == F.sequence(F.col("id") + 1, F.col("id") + 8)).count() == ROW_COUNT
