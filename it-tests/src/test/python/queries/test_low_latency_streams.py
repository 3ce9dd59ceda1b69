"""In real-time and continuous streaming, each row is processed without waiting for a batch to fill."""

import pytest
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from waiting import wait_until

pytestmark = [pytest.mark.no_reference, pytest.mark.slow_path, pytest.mark.modes("classic")]


@pytest.mark.parametrize("mode", [pytest.param("real_time", marks=pytest.mark.since(4, 1)), "continuous"])
def test_each_row_is_processed_when_it_arrives(spark, udf, tmp_path, mode):
    def record_word(word):
        (tmp_path / word).touch()
        return word

    streaming = spark._jvm.org.apache.spark.sql.execution.streaming
    encoder = spark._jvm.org.apache.spark.sql.Encoders.STRING()
    if mode == "real_time":
        source = streaming.sources.LowLatencyMemoryStream.apply(encoder, spark._jsparkSession.sqlContext())
        trigger = spark._jvm.org.apache.spark.sql.streaming.Trigger.RealTime("5 minutes")
    else:
        source = streaming.sources.ContinuousMemoryStream.apply(encoder, spark._jsparkSession.sqlContext())
        trigger = spark._jvm.org.apache.spark.sql.streaming.Trigger.Continuous("5 minutes")
    record_udf = udf(record_word, "string")
    df = DataFrame(source.toDF(), spark).select(F.transform(F.array("value"), lambda word: record_udf(word)))
    writer = df.writeStream.format("console").outputMode("update")
    writer._jwrite.trigger(trigger)
    query = writer.option("checkpointLocation", str(tmp_path / "checkpoint")).start()
    try:
        source.addData(spark._jvm.PythonUtils.toSeq(["a", "b", "c"]))
        wait_until(lambda: (tmp_path / "c").exists() or not query.isActive, "the last row is processed")
        assert query.exception() is None
    finally:
        query.stop()
