"""The types that describe a case of the query benchmark. All variants of a case are derived from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pyspark.sql import Column


@dataclass(frozen=True)
class UdfSpec:
    """A Python function, with what is needed to run it as a UDF."""

    function: Callable[..., Any]
    return_type: str
    native_equivalent: Callable[..., Column] = lambda first, *others: first
    """Replaces the UDF in the query that measures the lower bound. It is the cheapest Spark expression
    of the same type and, for a predicate or a comparator, with the same results."""
    pandas_function: Callable[..., Any] | None = None
    """The same function for pandas Series."""


@dataclass(frozen=True)
class InputSpec:
    """A table with two independent collections or elements per row, in the columns `a` and `b`."""

    element_sql: str
    """An expression over `r`, a pseudorandom number below a million, and `i`, the element's index."""
    element_count: int
    """The approximate total over all rows, in each column."""
    mean_length: int = 10
    has_nulls: bool = False
    """Whether 10% of the elements and 2% of the collections are null."""
    is_map: bool = False
    """Whether the elements are the values of a map with string keys, rather than an array."""
    seed: int = 0
    is_scalar: bool = False
    """Whether each row has a single element instead of a collection."""
    extra_column_count: int = 0
    """The number of further columns, which every query passes through to its output."""
    partition_count: int = 0
    """The number of tasks, or 0 for one per core."""


@dataclass(frozen=True)
class BenchmarkCase:
    """A query that calls UDFs in a higher-order function, or on plain columns. One row of the report."""

    name: str
    input_spec: InputSpec
    udfs: tuple[UdfSpec, ...]
    build_column: Callable[..., Column]
    """Takes a module like `pyspark.sql.functions` and the UDFs, and returns the result column.
    If `api` is "sql", it returns SQL text that calls the UDF registered as `f`."""
    build_handwritten: Callable[..., Callable[..., Any]]
    """Takes the Python functions, and returns one that computes the same result from `input_columns`."""
    input_columns: tuple[str, ...] = ("a",)
    udf_mode: Literal["default", "pickled", "arrow", "pandas"] = "default"
    api: Literal["dataframe", "sql", "connect"] = "dataframe"
    is_simple_transform: bool = False
    """Whether the query is `transform(a, x -> f(x))`, which posexplode can also express."""
    measures_latency: bool = False
    """Whether the input is so small that the fixed cost of a query dominates."""


def build_transform_case(name: str, input_spec: InputSpec, udf: UdfSpec, **options: Any) -> BenchmarkCase:
    """Return the case for `transform(a, x -> f(x))`. `options` are further fields of BenchmarkCase."""

    def build_column(F: Any, f: Any) -> Any:
        if options.get("api") == "sql":
            return F.expr("transform(a, x -> f(x))")
        return F.transform("a", lambda x: f(x))

    def build_handwritten(f: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda a: None if a is None else [f(x) for x in a]

    return BenchmarkCase(
        name, input_spec, (udf,), build_column, build_handwritten, is_simple_transform=True, **options
    )
