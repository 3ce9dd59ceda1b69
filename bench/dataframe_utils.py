"""Runs a DataFrame, and inspects its result, its plan and its metrics."""

import io
from contextlib import redirect_stdout

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType


def write_to_noop_sink(df: DataFrame) -> None:
    """Compute every value of every row, and discard it."""
    df.write.format("noop").mode("overwrite").save()


def compute_checksum(df: DataFrame, has_nulls: bool) -> tuple[object, ...]:
    """Return the row count, and a hash of the columns `id` and `result` that ignores the row order."""
    result = F.col("result")
    result_type = df.schema["result"].dataType
    if isinstance(result_type, MapType):
        result = _sort_entries(result)
    elif isinstance(result_type, ArrayType) and isinstance(result_type.elementType, MapType):
        result = F.transform(result, _sort_entries)
    if has_nulls:
        result = result.cast("string")  # xxhash64 skips nulls, so it would ignore their positions.
    return tuple(df.select(F.count("*"), F.bit_xor(F.xxhash64("id", result))).collect()[0])


def _sort_entries(map_column: Column) -> Column:
    """Normalize the order of a map's entries, which a handwritten UDF does not preserve."""
    return F.sort_array(F.map_entries(map_column))


def explain_plan(df: DataFrame) -> str:
    with redirect_stdout(io.StringIO()) as output:
        df.explain()
    return output.getvalue()


def measure_compiled_fraction(df: DataFrame) -> float:
    """Run `df`, and return the fraction of UDF calls that its Elementwise operator ran as JVM code."""
    query_execution = df._jdf.queryExecution()
    query_execution.toRdd().count()
    operator = query_execution.executedPlan()
    while operator.nodeName() != "Elementwise":
        if operator.nodeName() == "AdaptiveSparkPlan":
            operator = operator.executedPlan()
        elif operator.children().isEmpty():  # A query stage is a leaf that wraps its plan.
            operator = operator.plan()
        else:
            operator = operator.children().head()
    compiled_call_count = operator.metrics().apply("compiledCalls").value()
    python_call_count = operator.metrics().apply("calls").value()
    return float(compiled_call_count / max(1, compiled_call_count + python_call_count))


def find_slowest_strategy(df: DataFrame) -> str:
    """Return the slowest of the agent's evaluation strategies in the plan of `df`, or "" if it has none."""
    plan = explain_plan(df)
    return next((strategy for strategy in ("callback", "replay", "lift") if f"{strategy}[" in plan), "")
