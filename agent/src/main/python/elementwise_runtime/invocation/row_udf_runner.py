"""Calls a row-at-a-time UDF, pickled or Arrow-optimized, for each row of a request.

A call site is one application of a UDF in a query, with its argument types.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat
from threading import Lock
from typing import Any, Callable, Iterable, Iterator, Sequence

from ..errors import CapturedError
from ..protocol import MAX_RESULT_BYTES, ColumnEncoding, ConversionMode, Request, Response
from ..udf import Udf
from ..values.scalar_types import SCALAR_LAYOUTS
from ..values.size_estimator import estimate_bytes
from .result_buffer import ResultBuffer, compute_fitting_count
from .row_codec import ArgumentColumn, RowCodec, contains_iterator

MAX_CHUNK_SIZE = 64
"""The maximum number of calls between two samples of a result's size."""


MAX_PANDAS_RESULT_BYTES = 64 << 20
"""Replaces MAX_RESULT_BYTES as the size at which calls stop, if the arguments convert through pandas.

The arguments of the remaining rows would be converted again, and might then have other types.
"""


class RowUdfRunner:
    """Serves one call site. Results that do not fit a response are buffered until the JVM fetches them."""

    def __init__(self, udf: Udf) -> None:
        self.udf = udf
        self.codec = RowCodec(udf)
        layout = SCALAR_LAYOUTS.get(type(udf.result_type))
        self.has_fixed_width_results = bool(layout and layout.struct_format)
        self.encoding = ColumnEncoding.MARSHAL if udf.can_marshal_results else ColumnEncoding.PICKLE
        is_pandas = udf.conversion_mode is ConversionMode.ARROW_LEGACY_PANDAS
        self.max_result_bytes = MAX_PANDAS_RESULT_BYTES if is_pandas else MAX_RESULT_BYTES
        self.results: list[Any] = []  # Those of the last response, kept for `reencode_results`.
        self.may_have_errors = False
        self.result_buffer = ResultBuffer()
        self.max_fetch_count = 1

    def call_udf(self, row_count: int, continue_on_error: bool, request: Request) -> Response:
        """Call the UDF for each row, and respond with the results that fit. The others are buffered.

        The calls stop once the results reach `max_result_bytes`. They stop at the first error unless
        `continue_on_error`.
        """
        arguments = [
            self.codec.read_argument(data_type, row_count, request) for data_type in self.udf.argument_types
        ]
        self.results, self.may_have_errors = [], False
        if self.udf.thread_count > 0 or any(argument.has_errors for argument in arguments):
            self._call_per_row(arguments, row_count, continue_on_error)
        else:
            columns = [
                map(copy_value, values) if copy_value else values for values, _, copy_value in arguments
            ]
            self._call_fast_path(columns, row_count, continue_on_error)
        all_results = self.results
        response = Response().write_int(len(all_results)).write_long(self.result_buffer.end_sequence_number)
        response.write_fields(self._encode_leading_results())
        self.result_buffer.append_block(all_results[len(self.results) :])
        return response

    def fetch_results(self, first_sequence_number: int, max_count: int) -> Response:
        blocks = self.result_buffer.peek_range(first_sequence_number, min(max_count, self.max_fetch_count))
        self.results = list(chain.from_iterable(blocks))
        self.may_have_errors = True
        response = self._encode_leading_results()
        self.result_buffer.remove_range(first_sequence_number, len(self.results))
        return response

    def reencode_results(self) -> Response:
        """Encode the last results in the next more general encoding, and use that for later results too.

        The order is MARSHAL, PICKLE, PICKLE_PER_ROW. The JVM requests this if a result needs coercion to its
        declared type, or if it cannot load a pickle.
        """
        self.encoding = ColumnEncoding(self.encoding + 1)
        return self.codec.write_results(self.results, self.may_have_errors, Response(), self.encoding)

    def _encode_leading_results(self) -> Response:
        """Truncate `self.results` to the results that fit a response, and encode them."""
        while True:
            response = self.codec.write_results(self.results, self.may_have_errors, Response(), self.encoding)
            fitting_count = compute_fitting_count(len(self.results), response.get_size_in_bytes())
            # Encoding exhausts a result that is an iterator, so such results cannot be encoded again.
            if fitting_count == len(self.results) or contains_iterator(self.results):
                self.max_fetch_count = 2 * len(self.results)
                return response
            self.results = self.results[:fitting_count]

    def _call_fast_path(
        self, columns: Sequence[Iterable[Any]], row_count: int, continue_on_error: bool
    ) -> None:
        """Call the UDF on chunks of consecutive rows, and estimate a chunk's size from its last result."""
        results, call_rows = self.results, _LOOPS_BY_ARITY.get(len(columns), _call_variadic)
        rows: Iterator[Any] = (
            iter(columns[0]) if len(columns) == 1 else zip(*columns) if columns else repeat((), row_count)
        )
        remaining_bytes, chunk_size = self.max_result_bytes, 1
        while len(results) < row_count and remaining_bytes > 0:
            try:
                chunk = rows if self.has_fixed_width_results else islice(rows, chunk_size)
                call_rows(self.udf.function, chunk, results)
            except BaseException as error:
                results.append(CapturedError(error))
                self.may_have_errors = True
                if not continue_on_error:
                    return
            result_bytes = estimate_bytes(results[-1])
            remaining_bytes -= result_bytes * chunk_size
            chunk_size = min(2 * chunk_size, MAX_CHUNK_SIZE, 1 + MAX_RESULT_BYTES // result_bytes)

    def _call_per_row(self, arguments: list[ArgumentColumn], row_count: int, continue_on_error: bool) -> None:
        """The slower loop, which supports a thread pool and arguments that failed to convert."""

        def call_row(row: int) -> Any:
            for argument in arguments:
                if type(argument.values[row]) is CapturedError:
                    return argument.values[row]
            try:
                return self.udf.function(
                    *[
                        copy_value(values[row]) if copy_value else values[row]
                        for values, _, copy_value in arguments
                    ]
                )
            except BaseException as error:
                return CapturedError(error)

        results, lock = self.results, Lock()
        end_row, remaining_bytes = row_count, self.max_result_bytes

        def call_remaining_rows() -> None:
            """Claim rows in order, so that the rows that are called form a prefix of the request."""
            nonlocal end_row, remaining_bytes
            while True:
                with lock:
                    row = len(results)
                    if row >= end_row or remaining_bytes <= 0:
                        return
                    results.append(None)
                result = results[row] = call_row(row)
                result_bytes = estimate_bytes(result)
                with lock:
                    remaining_bytes -= result_bytes
                    if type(result) is CapturedError and not continue_on_error:
                        end_row = min(end_row, row + 1)

        self.may_have_errors = True
        if self.udf.thread_count > 0:
            with ThreadPoolExecutor(self.udf.thread_count) as pool:
                futures = [
                    pool.submit(call_remaining_rows) for _ in range(min(self.udf.thread_count, row_count))
                ]
            for future in futures:
                future.result()
        else:
            call_remaining_rows()
        del results[end_row:]


# Unlike `list(map(...))`, these loops keep the results that precede an error, and do not mistake a
# StopIteration from the UDF for the end of the input.


def _call_unary(function: Callable[..., Any], rows: Iterator[Any], results: list[Any]) -> None:
    for argument in rows:
        results.append(function(argument))


def _call_binary(function: Callable[..., Any], rows: Iterator[Any], results: list[Any]) -> None:
    for first, second in rows:
        results.append(function(first, second))


def _call_variadic(function: Callable[..., Any], rows: Iterator[Any], results: list[Any]) -> None:
    for arguments in rows:
        results.append(function(*arguments))


_LOOPS_BY_ARITY = {1: _call_unary, 2: _call_binary}
