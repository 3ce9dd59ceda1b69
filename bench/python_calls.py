"""Times a case's UDF calls in plain Python, without Spark. The lower bound includes this time."""

from collections.abc import Callable
from functools import partial
from timeit import repeat
from typing import Any

import pandas as pd

from .case_model import BenchmarkCase, UdfSpec
from .inputs import CachedInput

RecordedCalls = list[tuple[Any, ...]]
"""The arguments of each call of one UDF."""


def estimate_calls(case: BenchmarkCase, cached_input: CachedInput) -> tuple[int, float]:
    """Return the number of UDF calls for the whole input, and their duration in seconds on one core.

    Both are extrapolated from the input's sample.
    """
    calls_by_udf: list[RecordedCalls] = [[] for _ in case.udfs]
    handwritten = case.build_handwritten(*map(_wrap_with_recorder, case.udfs, calls_by_udf))
    for row in cached_input.sample_rows:
        handwritten(*(row[name] for name in case.input_columns))
    seconds = sum(map(partial(_time_calls, case.udf_mode == "pandas"), case.udfs, calls_by_udf))
    scale_factor = cached_input.row_count / len(cached_input.sample_rows)
    return round(sum(map(len, calls_by_udf)) * scale_factor), seconds * scale_factor


def _wrap_with_recorder(udf: UdfSpec, calls: RecordedCalls) -> Callable[..., Any]:
    def record_and_call(*arguments: Any) -> Any:
        calls.append(arguments)
        return udf.function(*arguments)

    return record_and_call


def _time_calls(is_vectorized: bool, udf: UdfSpec, calls: RecordedCalls) -> float:
    """Return the seconds that `calls` take, as the fastest of three runs."""
    columns = list(zip(*calls, strict=True))
    if is_vectorized and udf.pandas_function:
        return min(repeat(partial(udf.pandas_function, *map(pd.Series, columns)), number=1, repeat=3))
    return min(repeat(lambda: list(map(udf.function, *columns)), number=1, repeat=3))
