"""Draws the README's chart from the tables of `docs/benchmarks.md`."""

from __future__ import annotations

import math
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

_DOCS = Path(__file__).resolve().parent.parent / "docs"
# Each label has the start of a section's title, and the name of a row in it.
_ROWS = {
    "Events: the latest 100 errors": ("Warm", "latest_errors"),
    "Events: the latest 10 of VIP users (a join)": ("Warm", "join_topn"),
    "Events: the latest 3 per day": ("Warm", "per_day_top"),
    "Events: an aggregate that can skip nothing": ("Warm", "full_agg"),
    "Logs: a phrase": ("Logs", "substring"),
    "Logs: a phrase, with an index": ("With an index", "substring"),
    "Logs: one trace, with an index": ("With an index", "needle"),
    "Iceberg: the latest 100 errors": ("Iceberg", "latest_errors"),
    "Delta: the latest 100 errors": ("Delta", "latest_errors"),
    "S3: the latest 100 errors, repeated": ("On S3", "latest_errors, repeated"),
}
# Each bar has its colour, and shows the least of these columns.
_BARS = {
    "Winnow": ("#1f7ae0", ["winnow"]),
    "Stock DuckDB": ("#e0590b", ["duckdb", "duckdb 1.5"]),
    "The fastest other engine": ("#9aa0a6", ["datafusion", "clickhouse", "polars", "deltalake"]),
}
_BAR = 0.27


def times_of(section: str, name: str) -> list[float]:
    """Returns a row's times in milliseconds, in the order of `_BARS`. An engine that didn't run has NaN."""
    text = (_DOCS / "benchmarks.md").read_text().partition(f"\n## {section}")[2].replace("`", "")
    head, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines() if line.startswith("|"))
    cells = dict(zip(head, next(row for row in rows if row[1] == name), strict=True))
    return [
        min((float(cells[column].replace(",", "")) for column in columns if column in cells), default=math.nan)
        for _, columns in _BARS.values()
    ]


def main() -> None:
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "winnow", "font.size": 9})
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    times = [times_of(*row) for row in _ROWS.values()]
    for number, (engine, (colour, _)) in enumerate(_BARS.items()):
        values = [each[number] for each in times]
        places = [row + (number - 1) * _BAR for row in range(len(values))]
        bars = axes.barh(places, values, _BAR, color=colour, label=engine)
        axes.bar_label(bars, [f"{value:,g}" for value in values], padding=3, fontsize=8)
    axes.set(xscale="log", xlim=(1, 40_000), xlabel="Milliseconds, on a log scale", ylim=(len(_ROWS) - 0.5, -0.5))
    axes.set_yticks(range(len(_ROWS)), list(_ROWS))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(_BARS), frameon=False)
    figure.savefig(_DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
