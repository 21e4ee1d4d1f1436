"""Holds what `explain` has found out about a query, before it is rendered as text or HTML."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import NamedTuple

from winnow._report.funnel import LEFT_TO_DUCKDB, LOOKED_AT, Amount, Funnel
from winnow._report.trace import Scan
from winnow._report.words import counted, percent, size

HEADINGS = ["files", "row groups", "pages", "bytes"]


class Line(NamedTuple):
    sign: str
    label: str
    amount: Amount

    def cells(self) -> list[str]:
        *counts, count_of_bytes = astuple(self.amount)
        texts = [*(f"{count:,}" for count in counts), size(count_of_bytes)]
        return [text if count or not self.sign else "" for text, count in zip(texts, astuple(self.amount), strict=True)]


@dataclass
class ScanAccount:
    source: str
    funnel: Funnel | None  # It is None if the scan was left to DuckDB, or read a system table.
    obstacles: list[str]
    trace: Scan

    def headline(self) -> str:
        if not self.funnel:
            return "It was left to DuckDB." if self.trace.counters["reason"] else "It read no data file."
        read, total = self.funnel.read, self.funnel.total
        share = f" of {size(total.bytes)} ({percent(read.bytes / max(1, total.bytes))})"
        if total.files > len(self.trace.files):
            share = ""  # The sizes of the files in unread manifests are not known.
        own = f"Read {size(read.bytes)}{share}, from {read.files:,} of {counted(total.files, 'file')}."
        left = self.funnel.removed.get(LEFT_TO_DUCKDB)
        return f"{own} DuckDB read {counted(left.files, 'more file')}, of up to {size(left.bytes)}." if left else own

    def demands(self) -> str:
        """Returns a sentence on what the operators above the scan asked of it."""
        scan = self.trace
        keys = {role: ", ".join(key.sql for key in scan.keys if key.role == role) for role in ("group", "join")}
        parts = []
        for key in scan.keys:
            if key.role == "order":
                rows = f"the first {counted(scan.best_rows, 'row')}" if scan.best_rows else "all rows"
                each = f" for each {keys['group']}" if keys["group"] else ""
                boundary = f", whose boundary fell at {key.boundary.text}" if key.boundary else ""
                parts.append(f"{rows} by {key.sql}{' DESC' * key.descending}{each}{boundary}")
        if filtered := [
            key.sql for key in scan.keys if key.role == "filter" or (key.is_filtered and key.role != "join")
        ]:
            parts.append(f"a filter on {', '.join(filtered)}")
        parts += [f"a join's keys on {keys['join']}"] * bool(keys["join"]) + ["a LIMIT"] * scan.has_limit
        parts += ["counts or extremes"] * scan.has_aggregation
        return f"Asked for: {'; '.join(parts)}." if parts else ""

    def index_use(self) -> str:
        """Returns sentences on the table's index, if it has one."""
        counters, files = self.trace.counters, self.trace.files
        if not counters["index_folder"]:
            return ""
        unknown = sum(not file.is_indexed for file in files)
        knows = f"doesn't know {unknown:,} of the" if unknown else "knows all"
        sentences = [f"The index in {counters['index_folder']} {knows} {counted(len(files), 'file')}."]
        if footers := counters["footers_from_index"]:
            sentences.append(f"By index_catalog, it gave {counted(footers, 'footer')}.")
        if counters["index_problem"]:
            sentences.append(f"A part of it is left out. {counters['index_problem']}.")
        return " ".join(sentences)

    def lines(self) -> list[Line]:
        if not self.funnel:
            return []
        removed = [Line("-", *item) for item in self.funnel.removed.items()]
        looked_at = [Line("+", LOOKED_AT, self.funnel.looked_at)] * (self.funnel.looked_at != Amount())
        return [Line("", "total", self.funnel.total), *removed, *looked_at, Line("", "read", self.funnel.read)]


@dataclass
class Comparison:
    seconds: float
    stock_seconds: float
    bytes_read: int
    stock_bytes_read: int

    def __str__(self) -> str:
        ratio = self.stock_seconds / self.seconds
        return (
            f"Stock DuckDB took {self.stock_seconds * 1000:,.1f} ms and read {size(self.stock_bytes_read)}. "
            f"Winnow took {self.seconds * 1000:,.1f} ms and read {size(self.bytes_read)}: "
            f"{max(ratio, 1 / ratio):,.1f}x as {'fast' if ratio >= 1 else 'slow'}."
        )


@dataclass
class QueryAccount:
    sql: str
    scans: list[ScanAccount]
    remarks: list[str]
    comparison: Comparison | None
