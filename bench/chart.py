"""Draws the README's chart from the warm table of `docs/benchmarks.md`."""

from __future__ import annotations

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.engines import PEERS

_DOCS = Path(__file__).resolve().parent.parent / "docs"
_LABELS = {
    "latest": "The latest 10",
    "latest_errors": "The latest 100 errors",
    "join_topn": "The latest 10 of VIP users (a join)",
    "group_topn": "The 10 users seen last (GROUP BY)",
    "per_day_top": "The latest 3 per day",
    "join_sparse": "The events in a table of 200",
    "full_agg": "An aggregate that can skip nothing",
}
_COLOURS = {"Winnow": "#1f7ae0", "Stock DuckDB": "#e0590b", "Fastest of DataFusion, ClickHouse and Polars": "#9aa0a6"}
_BAR = 0.27


def warm_times() -> dict[str, list[float]]:
    """Returns each query's times in milliseconds, in the order of `_COLOURS`."""
    section = (_DOCS / "benchmarks.md").read_text().partition("## Warm")[2].partition("\n## ")[0]
    head, _, *rows = ([cell.strip(" `") for cell in line.split("|")] for line in section.splitlines() if "|" in line)
    times = {}
    for row in rows:
        own, stock, *others = (float(row[head.index(engine)].replace(",", "")) for engine in ["winnow", *PEERS])
        times[row[head.index("query")]] = [own, stock, min(others)]
    return times


def main() -> None:
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "winnow", "font.size": 9})
    figure = Figure(figsize=(8, 3.7), layout="constrained")
    axes = figure.subplots()
    times = warm_times()
    for number, (engine, colour) in enumerate(_COLOURS.items()):
        values = [times[query][number] for query in _LABELS]
        places = [row + (number - 1) * _BAR for row in range(len(values))]
        bars = axes.barh(places, values, _BAR, color=colour, label=engine)
        axes.bar_label(bars, [f"{value:,g}" for value in values], padding=3, fontsize=8)
    axes.set(xscale="log", xlim=(1, 40_000), xlabel="Milliseconds, on a log scale", ylim=(len(_LABELS) - 0.5, -0.5))
    axes.set_yticks(range(len(_LABELS)), list(_LABELS.values()))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(_COLOURS), frameon=False)
    figure.savefig(_DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
