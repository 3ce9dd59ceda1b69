"""A later task reuses a UDF's compiled code without a Python worker, unless the UDF may differ there."""

import os

import pytest
from dataframes import call_in_lambda, evaluate_column

pytestmark = [pytest.mark.no_reference, pytest.mark.compile_enabled(True)]


def read_text(path):
    with open(path) as file:
        return file.read()


@pytest.mark.since(4, 0)
@pytest.mark.modes("classic")
def test_compiled_udf_starts_a_worker_only_until_it_is_verified(spark, udf, set_conf):
    column = call_in_lambda(udf(lambda n: n + 4711, "long"), "id")
    df = spark.range(0, 20, 1, 1)
    assert evaluate_column(df, column) == list(range(4711, 4731))
    set_conf("spark.sql.execution.pyspark.python", os.devnull)  # No worker can start from here on.
    assert evaluate_column(df, column) == list(range(4711, 4731))


def test_row_that_falls_back_starts_the_worker(spark, udf):
    column = call_in_lambda(udf(lambda n: len(str(n**3)), "long"), "id")
    assert evaluate_column(spark.range(10, 20, 1, 1), column) == [4] * 10
    assert evaluate_column(spark.range(10**9, 10**9 + 1), column) == [28]


def test_value_that_is_computed_while_unpickling_is_read_again(spark, udf, tmp_path):
    class FileContent:
        def __reduce__(self):
            return (lambda path: read_text(path)), (str(tmp_path / "prefix"),)

    prefix = FileContent()
    column = call_in_lambda(udf(lambda _: prefix, "string"), "id")
    for content in ("first", "second"):
        (tmp_path / "prefix").write_text(content)
        assert set(evaluate_column(spark.range(0, 20, 1, 1), column)) == {content}
