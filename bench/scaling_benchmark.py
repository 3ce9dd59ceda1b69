"""Measures how time and memory grow when the size of each case is multiplied by ten."""

from argparse import Namespace
from collections.abc import Iterator
from statistics import median

from pyspark.sql import SparkSession

from .dataframe_utils import explain_plan
from .environment import start_spark
from .reporting import (
    Result,
    TargetCheck,
    format_problems,
    format_table,
    format_target_checks,
    join_sections,
    log_progress,
    summarize_error,
)
from .scaling_cases import CASES, ScalingCase
from .timing import measure_seconds
from .variants import AGENT, create_udf
from .worker_memory import WorkerMemoryMonitor

MAX_GROWTH_FACTOR = 15
MAX_WORKER_MEGABYTES = 512
BUDGET_SECONDS_PER_REPEAT = 2
"""The runs at one size stop early once their total time reaches this value times `--repeats`."""


def run_benchmark(options: Namespace) -> list[Result]:
    cases = [case for case in CASES if options.only.search(case.name)]
    if not cases:
        return []
    with start_spark(options.agent) as spark:
        return [_measure_case(spark, case, options) for case in cases]


def _measure_case(spark: SparkSession, case: ScalingCase, options: Namespace) -> Result:
    log_progress(case.name)
    small_size = max(1, round(case.large_size * options.scale / 10))
    result: Result = {
        "name": case.name,
        "sizes": [small_size, 10 * small_size],
        "seconds": [],
        "megabytes": [],
        "problems": {},
    }
    try:
        _run_case(spark, case, small_size)  # Warm-up.
        for size in result["sizes"]:
            with WorkerMemoryMonitor() as monitor:
                result["seconds"].append(_measure_median_seconds(spark, case, size, options.repeats))
            result["megabytes"].append(monitor.peak_megabytes if case.compute_expected else None)
    except Exception as error:
        result["problems"][AGENT] = summarize_error(error)
    return result


def _measure_median_seconds(spark: SparkSession, case: ScalingCase, size: int, repeat_count: int) -> float:
    durations: list[float] = []
    while len(durations) < repeat_count and sum(durations) < BUDGET_SECONDS_PER_REPEAT * repeat_count:
        durations.append(measure_seconds(lambda: _run_case(spark, case, size)))
    return median(durations)


def _run_case(spark: SparkSession, case: ScalingCase, size: int) -> None:
    df = case.build_query(spark, size, create_udf(case.udf))
    if case.compute_expected is None:
        explain_plan(df)
    elif (actual := df.collect()[0][0]) != (expected := case.compute_expected(size)):
        raise ValueError(f"wrong result at size {size}: expected {expected}, got {actual}")


def format_report(results: list[Result]) -> str:
    successful_results = [result for result in results if not result["problems"]]
    rows = [
        [
            result["name"],
            " → ".join(f"{size:,}" for size in result["sizes"]),
            " → ".join(f"{seconds:.2f}" for seconds in result["seconds"]),
            f"{_compute_growth_factor(result):.1f}x",
            " → ".join(f"{megabytes:.0f}" for megabytes in result["megabytes"] if megabytes),
        ]
        for result in successful_results
    ]
    return join_sections(
        format_table(["what grows", "size", "seconds", "growth", "largest worker, MB"], rows),
        format_target_checks(_check_targets(successful_results, len(results))),
        format_problems(results),
    )


def _compute_growth_factor(result: Result) -> float:
    small_seconds, large_seconds = result["seconds"]
    return float(large_seconds / small_seconds)


def _check_targets(successful_results: list[Result], case_count: int) -> Iterator[TargetCheck]:
    success_count = len(successful_results)
    yield TargetCheck(
        "every case gives the expected result",
        f"{success_count} of {case_count}",
        success_count == case_count,
    )
    if successful_results:
        worst_result = max(successful_results, key=_compute_growth_factor)
        growth_factor = _compute_growth_factor(worst_result)
        yield TargetCheck(
            f"time grows at most {MAX_GROWTH_FACTOR}x",
            f"worst: {worst_result['name']} {growth_factor:.1f}x",
            growth_factor <= MAX_GROWTH_FACTOR,
        )
    memory_peaks = [
        (megabytes, result["name"])
        for result in successful_results
        for megabytes in result["megabytes"]
        if megabytes
    ]
    if memory_peaks:
        megabytes, case_name = max(memory_peaks)
        yield TargetCheck(
            f"the worker stays under {MAX_WORKER_MEGABYTES} MB",
            f"worst: {case_name} {megabytes:.0f} MB",
            megabytes < MAX_WORKER_MEGABYTES,
        )
