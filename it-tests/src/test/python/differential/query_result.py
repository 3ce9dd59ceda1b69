"""Runs SQL and returns its rows or its error in a comparable form."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession

from plans import explain_plan, list_operators

from .functions import UDF_ERROR_MESSAGE

UDF_ERROR = "the UDF's exception"
UNEXPECTED = "an unexpected error"

_SPARK_ERROR = re.compile(
    r"\[((?:BINARY_)?ARITHMETIC_OVERFLOW|(?:DIVIDE|REMAINDER)_BY_ZERO|CAST_OVERFLOW|INVALID_ARRAY_INDEX\w*"
    r"|DUPLICATED_MAP_KEY|NULL_MAP_KEY|COMPARATOR_RETURNS_NULL|NUMERIC_VALUE_OUT_OF_RANGE)[].]"
    r"|(?:caused|byte|short|integer|long) (overflow)"  # These have no error class in some versions.
)
# Spark wraps whatever fails while it builds a broadcast, with any Python UDF.
_BROADCAST_PYTHON_ERROR = re.compile(r"concurrent\.ExecutionException: .*api\.python\.PythonException")
# Spark throws a NullPointerException while it formats COMPARATOR_RETURNS_NULL for a null element.
# Serialization drops that exception's message, so its stack frame is matched too.
_NULL_COMPARATOR_RESULT = re.compile(
    r'because "o1" is null|NullPointerException\s+at \S+\.ArraySort\.\$anonfun\$comparator\$1\('
)
_INTERNAL_ERROR = re.compile(r"INTERNAL_ERROR|NullPointerException|ClassCastException")


@dataclass(frozen=True)
class QueryRows:
    """Values are kept as their `repr`, in which NaN equals NaN and -0.0 differs from 0.0."""

    schema: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]

    def __str__(self) -> str:
        return "\n".join([*self.schema, *(" | ".join(row) for row in self.values)])


@dataclass(frozen=True)
class QueryError:
    """`cause` is UDF_ERROR, UNEXPECTED, or the class of one of Spark's own errors."""

    cause: str
    message: str = field(compare=False)

    def __str__(self) -> str:
        return f"failed with {self.cause}: {self.message[:2500]}"


QueryResult = QueryRows | QueryError


class Execution(NamedTuple):
    """`plan` is empty if it was not requested, or if planning failed."""

    result: QueryResult
    plan: str

    def __str__(self) -> str:
        return f"{self.result}\n{list_operators(self.plan)}"


def run_query(spark: SparkSession, sql: str, with_plan: bool = False) -> Execution:
    """For a failed query, return the initial plan: the adaptive plan at that point is nondeterministic."""
    plan = ""
    try:
        df = spark.sql(sql)
        plan = explain_plan(df) if with_plan else ""
        values = sorted(tuple(map(repr, row)) for row in df.collect())
    except Exception as error:
        message = str(error)
        return Execution(
            QueryError(_classify_error(error, message), f"{type(error).__name__}: {message}"), plan
        )
    schema = tuple(f"{column.dataType!r}, nullable={column.nullable}" for column in df.schema)
    return Execution(
        QueryRows(schema, tuple(values)), explain_plan(df) if "AdaptiveSparkPlan" in plan else plan
    )


def _classify_error(error: Exception, message: str) -> str:
    if _NULL_COMPARATOR_RESULT.search(message):
        return "COMPARATOR_RETURNS_NULL"
    if isinstance(error, AnalysisException) or _INTERNAL_ERROR.search(message):
        return UNEXPECTED
    if isinstance(error, PythonException) or _BROADCAST_PYTHON_ERROR.search(message):
        return UDF_ERROR if f"ValueError: {UDF_ERROR_MESSAGE}" in message else UNEXPECTED
    if match := _SPARK_ERROR.search(message):
        return match[1] or match[2]
    return UDF_ERROR if "[FAILED_EXECUTE_UDF]" in message else UNEXPECTED


@contextmanager
def override_conf(spark: SparkSession, conf: Mapping[str, str]) -> Iterator[None]:
    previous_conf = {key: spark.conf.get(key, None) for key in conf}
    for key, value in conf.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, previous in previous_conf.items():
            if previous is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, previous)
