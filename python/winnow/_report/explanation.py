"""Implements `winnow.explain`, which reports what a query's scans skipped."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import duckdb

from winnow._report import page
from winnow._report.account import HEADINGS, Comparison, QueryAccount, ScanAccount
from winnow._report.funnel import funnel_of
from winnow._report.obstacles import obstacles_of
from winnow._report.spark_explanation import SparkExplanation, explain_frame
from winnow._report.statements import profile, queries, switched
from winnow._report.trace import trace
from winnow._report.words import bullet, printable, shortened, table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_TIMED_RUNS = 2  # The first run may only warm the caches. More would be steadier, but keep the user waiting.


@dataclass(repr=False)
class Explanation:
    """Holds the report on some queries. It prints as text, and shows in a notebook with a map of each scan."""

    queries: list[QueryAccount]
    _rules: dict[str, str]

    @property
    def scans(self) -> list[ScanAccount]:
        return [scan for query in self.queries for scan in query.scans]

    def to_html(self) -> str:
        """Returns a whole HTML page, which needs no other file."""
        return page.document(self.queries, self._rules)

    def _repr_html_(self) -> str:
        return page.fragment(self.queries, self._rules)

    def __repr__(self) -> str:
        return printable("\n\n".join(part for query in self.queries for part in _paragraphs(query)))


def _paragraphs(query: QueryAccount) -> Iterator[str]:
    yield shortened(query.sql, 400)
    for scan in query.scans:
        sentences = [shortened(each, 600) for each in (scan.headline(), scan.demands(), scan.index_use()) if each]
        yield "\n  ".join([f"Scan of {shortened(scan.source, 200)}", *sentences])
        if lines := scan.lines():
            yield table([["", *HEADINGS], *([f"{line.sign:1} {line.label}", *line.cells()] for line in lines)])
        if scan.obstacles:
            yield "\n".join(["  What stopped more skipping:", *map(bullet, scan.obstacles)])
    yield from query.remarks
    if query.comparison:
        yield str(query.comparison)


def _time(con: duckdb.DuckDBPyConnection, query: str, parameters: object) -> tuple[float, int]:
    """Returns the best time of the runs, and the most bytes that one read through DuckDB's own file system."""
    runs = []
    for _ in range(_TIMED_RUNS):
        start = time.perf_counter()
        metrics = profile(con, query, parameters)
        runs.append((time.perf_counter() - start, metrics.get("io", {}).get("total_bytes_read", 0)))
    return min(seconds for seconds, _ in runs), max(bytes_read for _, bytes_read in runs)


def _compare(con: duckdb.DuckDBPyConnection, query: str, parameters: object, scans: list[ScanAccount]) -> Comparison:
    seconds, left_to_duckdb = _time(con, query, parameters)
    with switched(con, "winnow_enabled", False):
        stock_seconds, stock_bytes = _time(con, query, parameters)
    own = sum(scan.trace.counters["bytes_read"] or 0 for scan in scans)
    has_fallback = any(scan.trace.counters["reason"] for scan in scans)
    return Comparison(seconds, stock_seconds, own + left_to_duckdb * has_fallback, stock_bytes)


def _account(con: duckdb.DuckDBPyConnection, query: str, parameters: object, compare: bool) -> QueryAccount:
    traces = trace(con, query, parameters)
    rules = con.execute("SELECT name, enabled FROM winnow_rules()").fetchall()
    names = [name for name, _ in rules]
    scans = [
        ScanAccount(
            scan.source, funnel_of(scan, names) if scan.columns or scan.files else None, obstacles_of(scan), scan
        )
        for scan in traces
    ]
    remarks = [] if scans else ["The query ran no scan of Parquet files."]
    remarks += dict.fromkeys(
        f"These are not the table's rows: the files lie in the folder of a table in the {name} format, which may also "
        f"hold rows that were deleted, replaced or never committed. To read the table, write {call}."
        for scan in traces
        for name, call in scan.enclosing_tables
    )
    if disabled := [name for name, is_enabled in rules if not is_enabled]:
        remarks.append(f"These rules are switched off: {', '.join(disabled)}.")
    return QueryAccount(query, scans, remarks, _compare(con, query, parameters, scans) if compare else None)


@overload
def explain(con: DataFrame) -> SparkExplanation: ...
@overload
def explain(
    con: duckdb.DuckDBPyConnection,
    sql: str | duckdb.DuckDBPyRelation,
    parameters: object = None,
    *,
    compare: bool = False,
) -> Explanation: ...
def explain(
    con: Any, sql: str | duckdb.DuckDBPyRelation | None = None, parameters: object = None, *, compare: bool = False
) -> Explanation | SparkExplanation:
    """Runs a query, and says what each of its scans skipped, by which rule, and what stopped it from skipping more.

    With `compare`, it also times the query on Winnow and on stock DuckDB. On Spark, give it just a DataFrame.
    """
    if sql is None:
        if not hasattr(con, "sparkSession"):
            raise TypeError("explain takes a connection and a query, or a Spark DataFrame")
        return explain_frame(con)
    with queries(con, sql if isinstance(sql, str) else sql.sql_query()) as each_query:
        accounts = [_account(con, query, parameters, compare) for query in each_query]
    return Explanation(accounts, dict(con.execute("SELECT name, description FROM winnow_rules()").fetchall()))
