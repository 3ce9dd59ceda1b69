"""Benchmarks the agent. Prints a Markdown report, and writes the measurements as JSON to target/bench."""

import argparse
import json
import re
import sys
from pathlib import Path

from . import overhead_benchmark, query_benchmark, query_report, scaling_benchmark
from .environment import OUTPUT_DIRECTORY, PROJECT_ROOT, SPARK_VERSION, describe_environment
from .variants import AGENT, AGENT_COLUMNS, COLUMN_TITLES

COMMANDS = ("shapes", "scale", "overhead", "chart")


def parse_positive_float(argument: str) -> float:
    if not float(argument) > 0:
        raise argparse.ArgumentTypeError("must be above zero")
    return float(argument)


def parse_positive_int(argument: str) -> int:
    if int(argument) <= 0:
        raise argparse.ArgumentTypeError("must be above zero")
    return int(argument)


def parse_pattern(argument: str) -> re.Pattern[str]:
    try:
        return re.compile(argument)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_columns(argument: str) -> list[str]:
    columns = argument.split(",")
    if not set(columns) <= set(COLUMN_TITLES):
        raise argparse.ArgumentTypeError(f"choose from {','.join(COLUMN_TITLES)}")
    return columns


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/bench [SPARK_VERSION]", description=__doc__)
    parser.add_argument(
        "command",
        nargs="?",
        choices=COMMANDS,
        default="shapes",
        help="shapes (the default) compares the agent with its alternatives on many query shapes; "
        "scale measures growth with the input's size; overhead measures jobs that do not use the agent; "
        "chart plots the measurements of shapes",
    )
    parser.add_argument(
        "--holdout",
        action="store_true",
        help="shapes, chart: use the held-out cases, which are not for tuning",
    )
    parser.add_argument(
        "--plain",
        action="store_true",
        help="shapes, chart: call the UDFs on plain columns, with spark.elementwise.scope=all",
    )
    parser.add_argument(
        "--parquet", action="store_true", help="shapes: read the input from Parquet files, not from the cache"
    )
    parser.add_argument(
        "--min-seconds",
        type=float,
        default=1.5,
        metavar="SECONDS",
        help="shapes: repeat each input until the fastest rival takes about this long or more; "
        "0 keeps the small inputs (default: 1.5)",
    )
    parser.add_argument(
        "--only",
        type=parse_pattern,
        default="",
        metavar="PATTERN",
        help="shapes, scale: run only the cases whose name matches this regular expression",
    )
    parser.add_argument(
        "--columns",
        type=parse_columns,
        default=list(COLUMN_TITLES),
        help=f"shapes: a comma-separated subset of {','.join(COLUMN_TITLES)}",
    )
    parser.add_argument(
        "--repeats",
        type=parse_positive_int,
        default=3,
        help="timed runs per measurement; slow alternatives get fewer (default: 3)",
    )
    parser.add_argument(
        "--scale",
        type=parse_positive_float,
        default=1.0,
        help="shapes, scale: multiplies the size of the inputs",
    )
    parser.add_argument(
        "--agent",
        type=Path,
        default=PROJECT_ROOT / "agent/target/elementwise-agent.jar",
        metavar="JAR",
        help="the agent jar to measure",
    )
    parser.add_argument(
        "--json",
        type=Path,
        metavar="FILE",
        help="the measurements file, which chart reads and the other commands write",
    )
    parser.add_argument(
        "--svg",
        type=Path,
        default=PROJECT_ROOT / "docs/performance.svg",
        metavar="FILE",
        help="chart: the output file",
    )
    return parser


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = build_parser()
    options = parser.parse_args(arguments)

    file_prefix = options.command
    if file_prefix in ("shapes", "chart"):
        file_prefix = "-".join(
            ["shapes", *(flag for flag in ("plain", "holdout", "parquet") if vars(options)[flag])]
        )
    major, minor = SPARK_VERSION
    options.json = options.json or OUTPUT_DIRECTORY / f"{file_prefix}-{major}.{minor}.json"
    if options.command == "chart":
        if not options.json.is_file():
            parser.error(f"{options.json} is missing: run the `shapes` command first")
    elif options.command == "shapes" and not set(AGENT_COLUMNS) & set(options.columns):
        options.agent = None
    elif not options.agent.is_file():
        parser.error(f"{options.agent} is missing: build it with `mvn package`")
    return options


def main() -> int:
    """Return 1 if the agent raised an error or gave a wrong result. A missed target is only reported."""
    options = parse_options(sys.argv[1:])
    if options.command == "chart":
        from . import chart  # Only this command needs matplotlib.

        chart.draw_chart(json.loads(options.json.read_text()), options.svg)
        print(options.svg)
        return 0

    run_benchmark, format_report = {
        "shapes": (query_benchmark.run_benchmark, query_report.format_report),
        "scale": (scaling_benchmark.run_benchmark, scaling_benchmark.format_report),
        "overhead": (overhead_benchmark.run_benchmark, overhead_benchmark.format_report),
    }[options.command]
    results = run_benchmark(options)
    if not results:
        sys.exit(f"No case matches {options.only.pattern}")
    environment = describe_environment()
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(
        json.dumps({"machine": environment, "arguments": sys.argv[1:], "rows": results}, indent=1)
    )
    print(f"{environment}\n\n{format_report(results)}")
    return int(any(AGENT in result.get("problems", {}) for result in results))


if __name__ == "__main__":
    sys.exit(main())
