"""Implements `winnow.advise`, which recommends a table layout for a workload."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import NamedTuple

import duckdb

from winnow._connection import load
from winnow._report.destination import Destinations
from winnow._report.findings import Column, columns_of, findings_of
from winnow._report.growth import folders_of, latest_rows
from winnow._report.index_trial import IndexProposal, propose_index
from winnow._report.layout import FILE_BYTES, PAGE_BYTES, ROW_GROUP_ROWS, Layout, copy_statement
from winnow._report.prediction import Prediction, bytes_read_now
from winnow._report.sample import Sample, Sizes
from winnow._report.statements import queries
from winnow._report.trace import Scan, trace
from winnow._report.words import bullet, counted, printable, shortened, size, table
from winnow._report.writers import settings_for
from winnow._sql import run

_MAX_RECENT = 20  # Each query is run again, twice.
_CUT_QUERY_BYTES = 3990  # The history cuts a query at a whole character, just before 4,000 bytes.
_MAX_CANDIDATES = 4  # The sample is sorted by each pair of these columns, so the time grows with their square.
_FINALISTS = 3  # Only this many orders have their compression measured, as each takes writing the sample to a file.
_WORTH_A_COLUMN = 0.9  # A further sort column complicates the advice, so it must cut the bytes read to this share.
_WORTH_A_REWRITE = 0.7  # A rewrite is costly and the prediction rough, so it must cut the bytes read to this share.
_WORSE = 1.5  # The prediction is too rough to warn of a smaller rise.


class QueryCost(NamedTuple):
    sql: str
    bytes_before: int
    bytes_after: int


@dataclass
class TableAdvice:
    source: str
    summary: str
    columns: list[Column] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    index: IndexProposal | None = None
    verdict: str = ""
    # The rest is empty unless a new layout is worth writing.
    order: list[str] = field(default_factory=list)
    partition_by: list[str] = field(default_factory=list)
    bloom_filters: list[str] = field(default_factory=list)
    costs: list[QueryCost] = field(default_factory=list)
    latest: QueryCost | None = None  # This is for the latest rows, whether or not the workload asks for them.
    folder: str = ""
    copy: str = ""
    writer: str = ""
    writer_settings: str = ""


@dataclass(repr=False)
class Advice:
    """Holds the advice for each table of a workload. It prints as text."""

    tables: list[TableAdvice]

    def __repr__(self) -> str:
        paragraphs = [paragraph for advice in self.tables for paragraph in _paragraphs(advice)]
        return printable("\n\n".join(paragraphs)) or "The queries ran no scan of Parquet files."


def _paragraphs(advice: TableAdvice) -> Iterator[str]:
    yield f"Table {shortened(advice.source, 200)}\n  {advice.summary}"
    if advice.columns:
        rows = [[shortened(each.key.sql, 50), ", ".join(each.uses), each.clustering()] for each in advice.columns]
        yield table([["column", "used to", "clustered"], *rows])
    if advice.findings:
        yield "\n".join(map(bullet, advice.findings))
    if advice.index:
        yield f"An index of about {size(advice.index.bytes)} needs no rewrite:\n\n{advice.index.command}"
        rows = [[shortened(sql, 70), size(before), size(after)] for sql, before, after in advice.index.costs]
        yield table([["bytes of pages read", "before", "predicted with it"], *rows])
    yield advice.verdict
    if advice.copy:
        _, all_before, all_after = zip(*advice.costs, strict=True)
        total = QueryCost("all", sum(all_before), sum(all_after))
        costs = advice.costs + [total] * (len(advice.costs) > 1) + ([advice.latest] if advice.latest else [])
        rows = [
            [shortened(sql, 70), size(before), size(after), "worse" * (after > _WORSE * before)]
            for sql, before, after in costs
        ]
        yield table([["bytes read", "before", "predicted after", ""], *rows])
        yield f"This writes the new layout to a new folder, and leaves the table as it is:\n\n{advice.copy}"
        written = "each folder's files" if advice.partition_by else "it"
        yield f"To write {written} so in the first place, with {advice.writer}:\n\n{advice.writer_settings}"


def _candidates(scans: list[Scan], folder_keys: Sequence[str]) -> list[str]:
    """Returns the columns that are worth sorting by, first those in the keys of the scans that read most."""
    weights: Counter[str] = Counter()
    for scan in scans:
        keys = [key for key in scan.keys if key.has_range and key.role != "further order"]
        weights.update({column: bytes_read_now(scan) for key in keys for column in key.columns if column})
    return [column for column, _ in weights.most_common() if column not in folder_keys][:_MAX_CANDIDATES]


class _Trial(NamedTuple):
    layout: Layout
    sizes: Sizes
    costs: list[int]  # These are the bytes that each scan would read.


def _best_layout(sample: Sample, scans: list[Scan]) -> _Trial:
    """Orders are first ranked as if sorting didn't change how columns compress. Only the finalists are measured."""
    predictions = [Prediction(sample, scan) for scan in scans]
    rough_sizes: dict[tuple[str, ...], Sizes] = {}
    trials: dict[tuple[str, ...], _Trial] = {}

    def predict(order: tuple[str, ...], *, is_measured: bool) -> None:
        sample.sort(order)
        wanted = tuple(dict.fromkeys(column for each in predictions for column in each.wanted_bloom_filters()))
        if is_measured or wanted not in rough_sizes:
            rough_sizes[wanted] = sample.sizes(wanted)
        sizes = rough_sizes[wanted]
        written = [column for column in wanted if sizes.columns[column].has_bloom_filter]
        layout = Layout(sample.folders, order, written, sizes.needs_dictionaries)
        trials[order] = _Trial(layout, sizes, [prediction.bytes_read(sizes) for prediction in predictions])

    def ranked() -> list[tuple[str, ...]]:
        return sorted(trials, key=lambda order: sum(trials[order].costs) / _WORTH_A_COLUMN ** len(order))

    columns = _candidates(scans, sample.folders.keys)
    for order in (order for length in range(3) for order in permutations(columns, length)):
        predict(order, is_measured=False)
    if len(best := ranked()[0]) == 2:
        for third in (column for column in columns if column not in best):
            predict((*best, third), is_measured=False)
    finalists = ranked()[:_FINALISTS]
    trials.clear()
    for order in finalists:
        predict(order, is_measured=True)
    return trials[ranked()[0]]


def _verdict(layout: Layout) -> str:
    ordering = f"sort by {', '.join(layout.order)}" if layout.order else "keep the order"
    if layout.folders.keys:
        ordering += f" within each Hive folder of {', '.join(layout.folders.keys)}"
    filters = f"\nWrite Bloom filters on {', '.join(layout.bloom_filters)}." * bool(layout.bloom_filters)
    return (
        f"Recommended: {ordering}, in files of up to {size(FILE_BYTES)},\nwith row groups of {ROW_GROUP_ROWS:,} rows, "
        f"pages of {PAGE_BYTES // 1024} KiB and a page index.{filters}"
    )


def _recommend(
    advice: TableAdvice,
    sample: Sample,
    workload: list[tuple[str, Scan]],
    latest: tuple[str, Scan] | None,
    destinations: Destinations,
) -> None:
    scans = [scan for _, scan in workload]
    layout, sizes, after = _best_layout(sample, scans)
    before = list(map(bytes_read_now, scans))
    if sum(after) >= _WORTH_A_REWRITE * sum(before):
        advice.verdict = (
            f"Keep this layout. The queries read {size(sum(before))}, "
            f"and in the best other one would read {size(sum(after))}."
        )
        return
    if layout.folders.keys and not layout.order and latest:  # A COPY into folders keeps no order by itself.
        layout = layout._replace(order=latest[:1])
    advice.verdict = _verdict(layout)
    advice.order, advice.partition_by = list(layout.order), list(layout.folders.keys)
    advice.bloom_filters = list(layout.bloom_filters)
    advice.costs = [QueryCost(sql, *costs) for (sql, _), *costs in zip(workload, before, after, strict=True)]
    if latest:
        time, scan = latest
        sample.sort(layout.order)
        predicted = Prediction(sample, scan).bytes_read(sizes)
        advice.latest = QueryCost(f"the latest rows, by {time}", bytes_read_now(scan), predicted)
    advice.folder = destinations.folder_for(scans[0])
    advice.copy = copy_statement(scans[0].call, layout, advice.folder)
    advice.writer, advice.writer_settings = settings_for(sample.con, scans[0].row_groups[-1].path, layout)


def _advise_table(
    con: duckdb.DuckDBPyConnection, workload: list[tuple[str, Scan]], destinations: Destinations
) -> TableAdvice:
    scans = [scan for _, scan in workload]
    scan = max(scans, key=lambda each: len(each.files))
    if not scan.row_groups:
        cause = scan.counters["reason"] or "no row of it could be read"
        return TableAdvice(scan.source, f"Nothing is known of it: {cause}.", verdict="There is no advice for it.")
    rows = sum(row_group.rows for row_group in scan.row_groups)
    parts = [counted(rows, "row"), counted(len(scan.row_groups), "row group"), counted(len(scan.files), "file")]
    advice = TableAdvice(scan.source, f"{', '.join(parts)}, {size(sum(file.bytes for file in scan.files))}.")
    with con.cursor() as own:  # The sample's temporary tables are dropped with this cursor.
        own.execute("SET enable_progress_bar = false; SET preserve_insertion_order = true")
        sample = latest = None
        if scan.call:
            folders = folders_of(own, scan)
            latest = latest_rows(own, scans, folders)
            sample = Sample(own, [*scans, latest[1]] if latest else scans, folders)
        advice.columns = columns_of(scans, sample)
        advice.findings = findings_of(scan, advice.columns)
        if sample and sample.rows:
            _recommend(advice, sample, workload, latest, destinations)
        else:
            advice.verdict = "A new layout is recommended only for plain Parquet files that can be sampled."
    return advice


def _recent_queries(con: duckdb.DuckDBPyConnection) -> list[str]:
    """Returns those queries of the history that read most and can be run again.

    The history cuts a long query and masks secrets, and has no parameters' values. A view may be gone since.
    """
    found = run(
        load(con), "SELECT query FROM winnow_scan_history() WHERE handled GROUP BY query ORDER BY sum(bytes_read) DESC"
    )
    usable: list[str] = []
    for (query,) in found:
        if len(usable) < _MAX_RECENT and "***" not in query and len(query.encode()) < _CUT_QUERY_BYTES:
            with suppress(duckdb.Error):
                kinds = [(each.type, len(each.named_parameters)) for each in con.extract_statements(query)]
                if kinds == [(duckdb.StatementType.SELECT, 0)]:
                    with queries(con, query):
                        run(con, f"EXPLAIN {query}")  # This only plans it, and is refused if it could change data.
                    usable.append(query)
    if not usable:
        raise duckdb.InvalidInputException("winnow_scan_history() has no query that can be run again: give the SQL")
    return usable


def advise(con: duckdb.DuckDBPyConnection, sql: str | Sequence[str] | None = None) -> Advice:
    """Runs the queries, samples the tables, and recommends the index and the layout with which they read least.

    With no SQL, it takes the queries from `winnow_scan_history()`.
    """
    sql = _recent_queries(con) if sql is None else sql
    workloads: dict[str, list[tuple[str, Scan]]] = {}
    with queries(con, sql if isinstance(sql, str) else "\n;".join(sql)) as each_query:
        for query in each_query:
            for scan in trace(con, query):
                workloads.setdefault(scan.call or scan.source, []).append((query, scan))
        indexes = [propose_index(con, workload) for workload in workloads.values()]
    with con.cursor() as own:
        destinations = Destinations(own, [workload[0][1] for workload in workloads.values()])
        tables = [_advise_table(con, workload, destinations) for workload in workloads.values()]
    return Advice([replace(advice, index=index) for advice, index in zip(tables, indexes, strict=True)])
