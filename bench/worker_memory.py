"""Measures the peak resident memory of the Python workers that descend from this process."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Self

POLL_INTERVAL_SECONDS = 0.2
RESET_PEAK_RSS = "5"
"""Writing this to /proc/PID/clear_refs resets the peak resident set size, VmHWM."""


class WorkerMemoryMonitor:
    """A context manager that records the peak resident memory of the largest worker.

    It polls, because a worker may exit before the block ends. Without Linux's /proc, `peak_megabytes`
    stays None.
    """

    def __init__(self) -> None:
        self.peak_megabytes: float | None = None
        self._stop_event = Event()
        self._thread = Thread(target=self._poll_workers)

    def __enter__(self) -> Self:
        for worker_directory in _find_workers(Path("/proc/self")):
            with suppress(OSError):
                (worker_directory / "clear_refs").write_text(RESET_PEAK_RSS)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._thread.join()

    def _poll_workers(self) -> None:
        is_stopped = False
        while not is_stopped:
            is_stopped = self._stop_event.wait(POLL_INTERVAL_SECONDS)
            for worker_directory in _find_workers(Path("/proc/self")):
                if match := re.search(r"VmHWM:\s*(\d+) kB", _read_or_empty(worker_directory / "status")):
                    self.peak_megabytes = max(self.peak_megabytes or 0, int(match[1]) / 1024)


def _find_workers(process_directory: Path) -> Iterator[Path]:
    """Yield the /proc directory of each PySpark daemon or worker among a process's descendants."""
    for pid in _list_child_pids(process_directory):
        child_directory = Path("/proc", pid)
        if re.search(r"pyspark\.(daemon|worker)", _read_or_empty(child_directory / "cmdline")):
            yield child_directory
        yield from _find_workers(child_directory)


def _list_child_pids(process_directory: Path) -> list[str]:
    try:
        thread_directories = list((process_directory / "task").iterdir())
    except OSError:
        return []
    return [pid for thread in thread_directories for pid in _read_or_empty(thread / "children").split()]


def _read_or_empty(file: Path) -> str:
    """Return the content of a file in /proc, or "" if its process has exited."""
    try:
        return file.read_text()
    except OSError:
        return ""
