"""The function `a - b`, implemented once for each eval type of scalar Python UDF."""

from typing import Iterator, Tuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest


def subtract_scalars(a, b):
    return None if pd.isna(a) else int(a - b)


def subtract_series(a: pd.Series, b: pd.Series) -> pd.Series:
    return a - b


def subtract_series_batches(batches: Iterator[Tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
    for a, b in batches:
        yield a - b


def subtract_series_row_by_row(batches: Iterator[Tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
    """Yields one row at a time, so its output batches do not line up with its input batches."""
    for a, b in batches:
        for index in range(len(a)):
            yield (a - b).iloc[index : index + 1]


def subtract_arrays(a: pa.Array, b: pa.Array) -> pa.Array:
    return pc.subtract(a, b)


def subtract_array_batches(batches: Iterator[Tuple[pa.Array, pa.Array]]) -> Iterator[pa.Array]:
    for a, b in batches:
        yield pc.subtract(a, b)


# Eval type: (function, keyword arguments for the `udf` fixture).
SUBTRACT_BY_EVAL_TYPE = {
    "pickled": (subtract_scalars, {"useArrow": False}),
    "arrow_optimized": (subtract_scalars, {"useArrow": True}),
    "pandas": (subtract_series, {"factory": "pandas_udf"}),
    "pandas_iterator": (subtract_series_batches, {"factory": "pandas_udf"}),
    "pandas_iterator_row_by_row": (subtract_series_row_by_row, {"factory": "pandas_udf"}),
    "arrow": (subtract_arrays, {"factory": "arrow_udf"}),
    "arrow_iterator": (subtract_array_batches, {"factory": "arrow_udf"}),
}

ALL_EVAL_TYPES = [
    pytest.param(eval_type, marks=pytest.mark.since(4, 1) if options.get("factory") == "arrow_udf" else ())
    for eval_type, (_, options) in SUBTRACT_BY_EVAL_TYPE.items()
]
