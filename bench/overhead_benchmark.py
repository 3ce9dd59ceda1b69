"""Measures the agent's overhead on jobs that do not use it, from pairs of runs without and with it."""

import subprocess
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from .environment import JAVA_EXECUTABLE, PROJECT_ROOT
from .reporting import Result, format_status, format_table, log_progress
from .timing import measure_seconds

JVM_STARTS_PER_REPEAT = 10
PLANNING_WARM_UP_ROUNDS = 30
PLANNING_TIMED_ROUNDS = 30

TimingPair = tuple[float, float]
"""The seconds without the agent, and the seconds with it."""


def run_benchmark(options: Namespace) -> list[Result]:
    log_progress("A JVM with no Spark")
    jvm_start_pairs = [
        (_time_jvm_start(), _time_jvm_start(f"-javaagent:{options.agent}"))
        for _ in range(JVM_STARTS_PER_REPEAT * options.repeats)
    ]
    driver_start_pairs, planning_pairs = [], []
    for repeat_index in range(options.repeats):
        log_progress(f"Drivers, pair {repeat_index + 1} of {options.repeats}")
        start_pair, planning_pair = _compare_drivers(options.agent, starts_agent_first=repeat_index % 2 == 1)
        driver_start_pairs.append(start_pair)
        planning_pairs.append(planning_pair)
    # "limit" is the target for the overhead, in the given unit.
    return [
        {"name": "a JVM with no Spark", "pairs": jvm_start_pairs, "limit": 100, "unit": "ms"},
        {
            "name": "a driver's start, to its first plan",
            "pairs": driver_start_pairs,
            "limit": 400,
            "unit": "ms",
        },
        {"name": "planning with no UDF in a lambda", "pairs": planning_pairs, "limit": 2, "unit": "%"},
    ]


def _time_jvm_start(*jvm_options: str) -> float:
    command = [JAVA_EXECUTABLE, *jvm_options, "-version"]
    return measure_seconds(lambda: subprocess.run(command, capture_output=True, check=True))


class DriverProcess:
    """A subprocess that runs overhead_driver.py, with the agent if `agent_jar` is given."""

    def __init__(self, exit_stack: ExitStack, agent_jar: Path | None) -> None:
        command = [sys.executable, "-m", "bench.overhead_driver"]
        if agent_jar:
            command.append(str(agent_jar.resolve()))
        self.process = exit_stack.enter_context(
            subprocess.Popen(
                command, cwd=PROJECT_ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        )
        self.start_seconds = self._read_seconds()

    def time_planning(self) -> float:
        print(file=self.process.stdin, flush=True)
        return self._read_seconds()

    def _read_seconds(self) -> float:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            sys.exit("A driver process exited unexpectedly; its error is above.")
        return float(line)


def _compare_drivers(agent_jar: Path, starts_agent_first: bool) -> tuple[TimingPair, TimingPair]:
    """Return the start times and the median planning times of two drivers.

    The drivers start one after the other, and then plan alternately, so that a change in the machine's
    load affects both equally.
    """
    with ExitStack() as exit_stack:
        start_order = (agent_jar, None) if starts_agent_first else (None, agent_jar)
        drivers = {jar: DriverProcess(exit_stack, jar) for jar in start_order}
        stock_driver, agent_driver = drivers[None], drivers[agent_jar]
        planning_pairs = [
            (stock_driver.time_planning(), agent_driver.time_planning())
            for _ in range(PLANNING_WARM_UP_ROUNDS + PLANNING_TIMED_ROUNDS)
        ]
    start_pair = (stock_driver.start_seconds, agent_driver.start_seconds)
    return start_pair, _compute_medians(planning_pairs[PLANNING_WARM_UP_ROUNDS:])


def _compute_medians(pairs: list[TimingPair]) -> TimingPair:
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def format_report(results: list[Result]) -> str:
    header = ["", "without, ms", "with, ms", "added", "range over pairs", "target", "status"]
    return format_table(header, map(_format_row, results))


def _format_row(result: Result) -> list[str]:
    unit, limit = result["unit"], result["limit"]
    overheads = [
        (agent_seconds - stock_seconds) * 1000 if unit == "ms" else (agent_seconds / stock_seconds - 1) * 100
        for stock_seconds, agent_seconds in result["pairs"]
    ]
    is_within_noise = min(overheads) < limit <= max(overheads)
    return [
        result["name"],
        *(f"{seconds * 1000:.0f}" for seconds in _compute_medians(result["pairs"])),
        f"{median(overheads):.1f} {unit}",
        f"{min(overheads):.1f} to {max(overheads):.1f}",
        f"under {limit} {unit}",
        format_status(median(overheads) < limit) + (", within the noise" if is_within_noise else ""),
    ]
