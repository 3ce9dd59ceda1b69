"""`to_avro` derives its schema from its operand's type, and from whether that may be null."""

import pytest
from pyspark.sql import functions as F
from pyspark.sql.avro.functions import to_avro


def transform_with(udf_name):
    return F.transform("v", lambda x: F.call_udf(udf_name, x))


@pytest.mark.parametrize(
    "columns",
    [
        lambda udf_name: [to_avro(F.struct("id", "n")), to_avro("n"), transform_with(udf_name)],
        lambda udf_name: [to_avro(F.struct("id", transform_with(udf_name).alias("r")))],
        lambda udf_name: [
            F.transform("v", lambda x: to_avro(F.struct(x.alias("x"), F.call_udf(udf_name, x).alias("y"))))
        ],
    ],
    ids=["beside a call", "around a call", "in a lambda"],
)
def test_bytes_are_those_of_the_jvm_udf(spark, get_and_reset_call_counts, columns):
    rows = spark.range(9).selectExpr("id", "nullif(id, 3) AS n", "array(id) AS v").localCheckpoint()

    def collect_encoded(udf_name):
        return (
            rows.where((F.col("n") > 1) & (transform_with(udf_name)[0] > 0))
            .select(*columns(udf_name))
            .collect()
        )

    assert collect_encoded("py_multiply_by_ten") == collect_encoded("jvm_multiply_by_ten") != []
