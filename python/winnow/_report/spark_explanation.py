"""Says what the scans of a Spark DataFrame skipped."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from winnow._report.words import bullet, counted, printable, size
from winnow.spark import scans

_NOTES = {
    "row_groups_from_totals": "The index's totals answered for {:,} row groups.",
    "files_not_indexed": "The index doesn't know {:,} of the opened files.",
    "index_problems": "A part of the index had to be left out.",
    "join_filter_rows_removed": "Join filters removed {:,} rows.",
    "group_boundary_rows_removed": "The cut-offs of groups removed {:,} rows.",
    "files_left_to_spark": "Spark's own reader read {:,} files.",
}


@dataclass
class SparkScan:
    source: str
    description: str  # What reached the scan, as in EXPLAIN.
    counters: dict[str, int]

    def __str__(self) -> str:
        counts = self.counters
        headline = (
            f"{self.source}: read {size(counts['bytes_read'])} from {counts['files_read']:,} of "
            f"{counted(counts['files_total'], 'file')}, and passed on {counted(counts['rows_out'], 'row')}."
        )
        reached = self.description.removeprefix("WinnowScan").strip() or "No filter or limit reached the scan."
        notes = [note.format(counts[name]) for name, note in _NOTES.items() if counts[name]]
        return "\n".join([headline, *map(bullet, [reached, *notes])])


@dataclass
class SparkExplanation:
    rows: int
    scans: list[SparkScan]
    left_to_connectors: list[str]  # The reason for each such scan.

    def __str__(self) -> str:
        left = [f"A scan stays with its connector: {reason}." for reason in self.left_to_connectors]
        parts = [*map(str, self.scans), *left] or ["Winnow read none of this query's tables."]
        return printable("\n\n".join([f"The query gave {counted(self.rows, 'row')}.", *parts]))

    __repr__ = __str__


def explain_frame(frame: Any) -> SparkExplanation:
    fresh = frame.where("true")  # A frame's metrics add up over all its runs.
    report = frame.sparkSession._jvm.winnow.spark.Report
    rows = report.run(fresh._jdf)
    described = zip(report.descriptions(fresh._jdf), scans(fresh), strict=True)
    found = [SparkScan(source, description, counters) for (source, description), counters in described]
    return SparkExplanation(rows, found, list(report.reasons(fresh._jdf)))
