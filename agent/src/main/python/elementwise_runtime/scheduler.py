"""Lets `server.py` handle the JVM's requests while an iterator UDF waits for input on the main thread.

An iterator UDF may request its next batch before it has yielded the results of the last one. It then blocks
inside `next(batches)` until the JVM has evaluated later rows, which may call other UDFs. The UDF stays on the
main thread, which `signal` and some libraries require. The server (the loop that handles requests) is
therefore a coroutine: it yields a function that runs the UDF, and the UDF's input iterator resumes the loop.
"""

from __future__ import annotations

from threading import Lock
from typing import Callable, Generator, TypeVar

T = TypeVar("T")
Coroutine = Generator[Callable[[], None], None, T]
"""A generator that yields functions to call on the main thread, and may be resumed before they return."""


class Scheduler:
    """Alternates between the server coroutine and the functions that it yields."""

    def __init__(self) -> None:
        self.is_main_thread_reserved = False
        self._server: Coroutine[None] | None = None
        self._server_error: BaseException | None = None
        self._lock = Lock()  # A UDF may read its input on another thread.

    def run_server(self, server: Coroutine[None]) -> None:
        """Run `server` to completion, and raise its error if it has one."""
        self._server = server
        while function := self.resume_server(lambda: True):
            function()
        if self._server_error:
            raise self._server_error

    def resume_server(self, should_resume: Callable[[], bool]) -> Callable[[], None] | None:
        """Run the server until it yields, and return the yielded function, or None if the server has ended.

        Does nothing unless `should_resume()` is true. That is checked under the lock, because another thread
        may have run the server in the meantime.
        """
        assert self._server
        with self._lock:
            try:
                return next(self._server, None) if should_resume() else None
            except BaseException as error:
                # The caller may be a UDF's input iterator, whose errors are attributed to that UDF.
                self._server_error = error
                return None

    def has_server_failed(self) -> bool:
        return self._server_error is not None
