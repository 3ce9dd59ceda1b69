"""Wall-clock timing."""

from collections.abc import Callable
from time import perf_counter


def measure_seconds(action: Callable[[], object]) -> float:
    start_time = perf_counter()
    action()
    return perf_counter() - start_time
