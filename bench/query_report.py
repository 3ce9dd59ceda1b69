"""Formats the results of the query benchmark, and compares them with the performance targets."""

from collections.abc import Iterator
from statistics import geometric_mean

from .reporting import (
    Result,
    TargetCheck,
    format_optional,
    format_problems,
    format_table,
    format_target_checks,
    join_sections,
)
from .variants import AGENT, AGENT_WITHOUT_COMPILER, COLUMN_TITLES, RIVAL_COLUMNS


def compute_speedup(result: Result, column: str) -> float | None:
    """Return the time of `column` divided by the agent's, or None if either was not measured."""
    seconds = result["seconds"]
    return seconds[column] / seconds[AGENT] if column in seconds and AGENT in seconds else None


def _compute_speedups(results: list[Result], column: str) -> dict[str, float]:
    """Return the agent's speedup over `column`, by case name."""
    return {result["name"]: speedup for result in results if (speedup := compute_speedup(result, column))}


def _compute_speedups_over_fastest(results: list[Result]) -> dict[str, float]:
    """Return the agent's speedup over its fastest rival, by case name."""
    min_speedups: dict[str, float] = {}
    for column in RIVAL_COLUMNS:
        for name, speedup in _compute_speedups(results, column).items():
            min_speedups[name] = min(speedup, min_speedups.get(name, speedup))
    return min_speedups


def format_report(results: list[Result]) -> str:
    header = ["shape", "path", "compiled", "calls", *COLUMN_TITLES.values()]
    rows = [
        [
            result["name"],
            result["path"],
            format_optional(result["compiled"], "{:.0%}"),
            f"{result['calls']:,}",
            *(_format_cell(result, column) for column in COLUMN_TITLES),
        ]
        for result in results
    ]
    speedups_by_column = [
        _compute_speedups(results, column).values() for column in COLUMN_TITLES if column != AGENT
    ]
    means = [f"{geometric_mean(speedups):.2f}x" if speedups else "" for speedups in speedups_by_column]
    return join_sections(
        "Median seconds and, in parentheses, that time divided by the agent's.",
        format_table(header, [*rows, ["**geometric mean**", "", "", "", "", *means]]),
        format_target_checks(_check_targets(results)),
        format_problems(results),
    )


def _format_cell(result: Result, column: str) -> str:
    speedup = None if column == AGENT else compute_speedup(result, column)
    return format_optional(result["seconds"].get(column), "{:.3f}") + format_optional(speedup, " ({:.2f}x)")


def _check_targets(results: list[Result]) -> Iterator[TargetCheck]:
    uncompiled_results = [
        result for result in results if result["compiled"] is not None and not _is_compiled(result)
    ]
    for layout, is_plain, min_speedup in [("on plain columns", True, 5), ("in lambdas", False, 4)]:
        compiled_results = [
            result for result in results if _is_compiled(result) and result["is_plain"] == is_plain
        ]
        yield from _check_mean_speedup(
            f"compiled UDFs {layout}: at least {min_speedup}x the fastest rival",
            _compute_speedups_over_fastest(compiled_results),
            min_speedup,
        )
    yield from _check_mean_speedup(
        "UDFs in Python: at least 1x the fastest rival", _compute_speedups_over_fastest(uncompiled_results), 1
    )
    yield from _check_every_speedup(
        "no case is slower than a rival", _compute_speedups_over_fastest(results), 1
    )
    yield from _check_mean_speedup(
        "the compiler slows uncompiled UDFs by under 5%",
        _compute_speedups(uncompiled_results, AGENT_WITHOUT_COMPILER),
        0.95,
    )


def _is_compiled(result: Result) -> bool:
    """Return whether over half of the case's UDF calls ran as JVM code."""
    return bool((result["compiled"] or 0) > 0.5)


def _check_mean_speedup(target: str, speedups: dict[str, float], min_speedup: float) -> Iterator[TargetCheck]:
    """Yield a check of the geometric mean of `speedups`, or nothing if it is empty."""
    if speedups:
        mean = geometric_mean(speedups.values())
        yield TargetCheck(target, f"{mean:.2f}x over {len(speedups)} cases", mean >= min_speedup)


def _check_every_speedup(
    target: str, speedups: dict[str, float], min_speedup: float
) -> Iterator[TargetCheck]:
    """Yield a check that lists the cases below `min_speedup`, or the worst case if there are none."""
    if speedups:
        slow_cases = [name for name in speedups if speedups[name] < min_speedup]
        worst_cases = slow_cases or [min(speedups, key=speedups.__getitem__)]
        measurement = "worst: " + "; ".join(f"{name} {speedups[name]:.2f}x" for name in worst_cases)
        yield TargetCheck(target, measurement, not slow_cases)
