"""Formats Markdown reports for standard output, and logs progress to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Result = dict[str, Any]
"""The measurements of one case, as they are stored in the JSON output."""


class TargetCheck(NamedTuple):
    """A performance target, compared with what was measured."""

    target: str
    measurement: str
    is_met: bool


def log_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def summarize_error(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def format_status(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def format_target_checks(checks: Iterable[TargetCheck]) -> str:
    rows = [(check.target, check.measurement, format_status(check.is_met)) for check in checks]
    return format_table(["target", "measured", "status"], rows) if rows else ""


def format_problems(results: Iterable[Result]) -> str:
    """Return a list of the errors and wrong results in `results`."""
    return "\n".join(
        f"- {result['name']}, {variant_name}: {problem}"
        for result in results
        for variant_name, problem in result["problems"].items()
    )


def format_optional(value: float | None, format_string: str) -> str:
    return "" if value is None else format_string.format(value)


def join_sections(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
