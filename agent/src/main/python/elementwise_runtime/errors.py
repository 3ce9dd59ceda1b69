"""Errors as values: an error replaces a row's result, and the JVM raises it only if that result is read."""

from __future__ import annotations

import os
import traceback
from types import TracebackType
from typing import Any, Callable, Sequence

from pyspark.util import fail_on_stopiteration, try_simplify_traceback


class CapturedError:
    """The placeholder for a value whose computation or conversion raised `error`."""

    def __init__(self, error: BaseException) -> None:
        self.traceback = format_traceback(error)


def format_traceback(error: BaseException) -> str:
    """Format `error` as PySpark's worker would, but starting at the frame of the user's function."""
    if isinstance(error, StopIteration):
        error = _convert_stop_iteration(error)
    if os.environ.get("SPARK_HIDE_TRACEBACK"):
        return "".join(traceback.format_exception_only(type(error), error))
    frames = _skip_pyspark_frames(error.__traceback__)
    if frames and os.environ.get("SPARK_SIMPLIFIED_TRACEBACK"):
        frames = try_simplify_traceback(frames) or frames
        error.__cause__ = None
    capture_locals = bool(os.environ.get("SPARK_TRACEBACK_WITH_LOCALS"))
    summary = traceback.TracebackException(type(error), error, frames, capture_locals=capture_locals)
    return "".join(summary.format())


def _convert_stop_iteration(error: StopIteration) -> BaseException:
    """Return the error that PySpark raises instead of `error`, with the traceback of `error`."""

    def raise_copy() -> None:
        raise StopIteration(*error.args)

    try:
        fail_on_stopiteration(raise_copy)()
    except Exception as converted_error:
        converted_error.__context__ = None
        return converted_error.with_traceback(error.__traceback__)
    return error


def _skip_pyspark_frames(frames: TracebackType | None) -> TracebackType | None:
    """Skip the leading frames of PySpark, and so of this runtime, which is imported as a subpackage of it."""
    while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith("pyspark."):
        frames = frames.tb_next
    return frames


def _bisect_failing_indexes(
    convert_range: Callable[[int, int], Any], start: int, stop: int
) -> dict[int, CapturedError]:
    """Return the error of each index in [start, stop) for which `convert_range(index, index + 1)` raises."""
    try:
        convert_range(start, stop)
    except Exception as error:
        if stop - start == 1:
            return {start: CapturedError(error)}
    else:
        return {}
    middle = (start + stop) // 2
    return {
        **_bisect_failing_indexes(convert_range, start, middle),
        **_bisect_failing_indexes(convert_range, middle, stop),
    }


def convert_skipping_errors(
    convert: Callable[[Sequence[int]], Any], value_count: int
) -> tuple[dict[int, CapturedError], Any]:
    """Return the errors by index, and `convert(indexes)` for the other indexes below `value_count`.

    The second item is None if no value converts. If the remaining values convert one by one but not as a
    batch, each of them gets the error of that batch.
    """
    all_indexes = range(value_count)
    try:
        return {}, convert(all_indexes)
    except Exception:
        pass
    errors = _bisect_failing_indexes(lambda start, stop: convert(all_indexes[start:stop]), 0, value_count)
    remaining_indexes = [index for index in all_indexes if index not in errors]
    try:
        return errors, convert(remaining_indexes) if remaining_indexes else None
    except Exception as error:
        return {**dict.fromkeys(remaining_indexes, CapturedError(error)), **errors}, None
