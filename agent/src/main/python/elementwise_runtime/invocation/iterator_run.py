"""Runs a vectorized UDF once over an iterator of input batches, which arrive in separate requests.

A vectorized UDF is a pandas or Arrow UDF. A method that returns a `Coroutine` is a generator, which yields
functions for the `Scheduler` to call on the main thread. The server, which the `Scheduler` resumes, is the
loop that handles the JVM's requests.
"""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from threading import Condition
from typing import TYPE_CHECKING, Callable, Iterator

from ..errors import CapturedError
from ..scheduler import Coroutine, Scheduler

if TYPE_CHECKING:
    import pyarrow as pa

    ApplyUdf = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.Array]]

READ_AHEAD_MESSAGE = (
    "The iterator UDF requested its next batch before it had yielded all results of the last one. "
    "At this call site, as in a fold's merge function or a comparator, the next batch depends on those "
    "results. Yield each batch's results before requesting the next, or use a UDF that takes one batch."
)


class IteratorRun:
    """Runs a UDF for which the JVM needs each batch's results before it can send the next batch.

    It raises an error if the UDF reads ahead, that is, requests a batch before it has yielded all results of
    the previous one. The subclasses allow that.
    """

    def __init__(self, apply_udf: ApplyUdf) -> None:
        self.outputs: deque[pa.Array] = deque()
        self.error: CapturedError | None = None
        self.is_done = False
        self._inputs: deque[pa.RecordBatch] = deque()
        self._is_input_ended = False
        self._is_blocked_on_input = False
        self._result_iterator = apply_udf(self._read_inputs())

    def add_input(self, batch: pa.RecordBatch) -> None:
        if not self.is_done and not self._is_input_ended:
            self._inputs.append(batch)

    def end_input(self) -> None:
        self._is_input_ended = True

    def is_waiting_for_input(self) -> bool:
        return self._is_blocked_on_input and not self._has_input()

    def run_step(self) -> Coroutine[None]:
        """Run the UDF until it yields, ends, or waits for input."""
        self._produce_output()
        yield from ()

    def close(self) -> Coroutine[None]:
        """Drop the unread input, and run the UDF to its end, so that it cleans up."""
        self._inputs.clear()
        self.end_input()
        while not self.is_done:
            yield from self.run_step()
            self.outputs.clear()

    def _has_input(self) -> bool:
        return bool(self._inputs) or self._is_input_ended

    def _produce_output(self) -> None:
        try:
            self.outputs.append(next(self._result_iterator))
        except StopIteration:
            self.is_done = True
        except BaseException as error:
            self.error, self.is_done = CapturedError(error), True

    def _read_inputs(self) -> Iterator[pa.RecordBatch]:
        while True:
            if not self._has_input():
                self._wait_for_input()
            if not self._inputs:
                return
            yield self._inputs.popleft()

    def _wait_for_input(self) -> None:
        raise RuntimeError(READ_AHEAD_MESSAGE)


class MainThreadRun(IteratorRun):
    """Lets the UDF read ahead: the JVM's next requests are handled from inside the UDF's input iterator."""

    def __init__(self, apply_udf: ApplyUdf, scheduler: Scheduler) -> None:
        super().__init__(apply_udf)
        self._scheduler = scheduler
        scheduler.is_main_thread_reserved = True

    def run_step(self) -> Coroutine[None]:
        yield self._produce_output

    def close(self) -> Coroutine[None]:
        yield from super().close()
        self._scheduler.is_main_thread_reserved = False

    def _wait_for_input(self) -> None:
        def check_blocked_on_input() -> bool:
            self._is_blocked_on_input = not self._has_input()
            return self._is_blocked_on_input

        while not self._has_input() and not self.is_done and not self._scheduler.has_server_failed():
            self._scheduler.resume_server(check_blocked_on_input)
        self._is_blocked_on_input = False


class BackgroundThreadRun(IteratorRun):
    """Lets the UDF read ahead on a separate thread, because another iterator UDF occupies the main thread."""

    def __init__(self, apply_udf: ApplyUdf) -> None:
        super().__init__(apply_udf)
        self._executor = ThreadPoolExecutor(1)
        self._condition = Condition()
        self._is_running = False

    def run_step(self) -> Coroutine[None]:
        with self._condition:
            self._condition.notify_all()
            if not self._is_running and not self.is_done:
                self._is_running = True
                self._executor.submit(self._produce_output)
            self._condition.wait_for(lambda: not self._is_running or self.is_waiting_for_input())
        yield from ()

    def close(self) -> Coroutine[None]:
        yield from super().close()
        with self._condition:
            self._condition.notify_all()
        self._executor.shutdown()

    def _produce_output(self) -> None:
        super()._produce_output()
        with self._condition:
            self._is_running = False
            self._condition.notify_all()

    def _wait_for_input(self) -> None:
        with self._condition:
            self._is_blocked_on_input = True
            self._condition.notify_all()
            self._condition.wait_for(self._has_input)
            self._is_blocked_on_input = False
