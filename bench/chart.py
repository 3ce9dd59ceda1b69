"""Plots the query benchmark: for each case, the time of each alternative divided by the agent's."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from .query_report import compute_speedup
from .variants import (
    AGENT,
    AGENT_WITHOUT_COMPILER,
    COLUMN_TITLES,
    ELEMENTWISE_UDF,
    EXPLODE,
    HANDWRITTEN,
    LOWER_BOUND,
    STOCK,
)

MARKERS_AND_COLORS = {
    AGENT_WITHOUT_COMPILER: ("x", "#CC79A7"),
    STOCK: ("D", "#E69F00"),
    ELEMENTWISE_UDF: ("o", "#D55E00"),
    HANDWRITTEN: ("s", "#0072B2"),
    EXPLODE: ("^", "#009E73"),
    LOWER_BOUND: ("|", "#444444"),
}


def draw_chart(measurements: dict[str, Any], output_file: Path) -> None:
    """Plot `measurements`, the content of the JSON file that the `shapes` command writes."""
    results = [result for result in measurements["rows"] if AGENT in result["seconds"]]
    if not results:
        raise SystemExit("These measurements have no agent column.")
    figure = Figure(figsize=(9, 1.6 + 0.26 * len(results)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", linewidth=1, label=COLUMN_TITLES[AGENT])
    for column, (marker, color) in MARKERS_AND_COLORS.items():
        points = [
            (speedup, case_index)
            for case_index, result in enumerate(results)
            if (speedup := compute_speedup(result, column))
        ]
        if points:
            axes.scatter(
                *zip(*points, strict=True), marker=marker, color=color, label=COLUMN_TITLES[column], zorder=3
            )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel(
        f"Time relative to the agent; further right is slower\n{measurements['machine']}", fontsize=9
    )
    axes.set_yticks(range(len(results)), [result["name"] for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.grid(color="#E5E5E5")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(COLUMN_TITLES), frameon=False)
    output_file.parent.mkdir(parents=True, exist_ok=True)
    # A fixed hash salt and no date make the file reproducible.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(output_file, metadata={"Date": None})
