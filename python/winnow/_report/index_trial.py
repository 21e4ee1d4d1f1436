"""Finds what an index would gain, by building one for a few files in a temporary folder and running the queries."""

from __future__ import annotations

import math
import shlex
import tempfile
from dataclasses import dataclass

import duckdb

from winnow._index import index, index_status
from winnow._report.statements import switched
from winnow._report.trace import Scan, trace
from winnow._sql import run

_TRIED_BYTES = 256e6  # More files would predict better, but the trial reads their indexed columns whole.
_WORTH_AN_INDEX = 0.5  # A part must cut some query's bytes to this share.
_OPTIONS = ("keys", "words", "totals")

Parts = dict[str, list[str]]


@dataclass
class IndexProposal:
    command: str
    bytes: int
    costs: list[tuple[str, int, int]]  # Each is a query, and the bytes that it reads without the index and with it.


def _pages_read(scan: Scan, paths: set[str] | None = None) -> int:
    return sum(row_group.bytes_read for row_group in scan.row_groups if paths is None or row_group.path in paths)


def _parts(wishes: list[list[str]]) -> Parts:
    return {option: sorted({text for wished, text in wishes if wished == option}) for option in _OPTIONS}


def _some_files(scans: list[Scan]) -> list[str]:
    """Takes evenly spaced files of those that were read. The table's first and last give the index the table's root."""
    files = max(scans, key=lambda scan: len(scan.files)).files
    were_read = {row_group.path for scan in scans for row_group in scan.row_groups if row_group.bytes_read}
    read = [file for file in files if file.path in were_read]
    step = max(1, math.ceil(sum(file.bytes for file in read) / _TRIED_BYTES))
    return list(dict.fromkeys(file.path for file in (files[0], *read[::step], files[-1]) if not file.obstacle))


def _predict(before: Scan, after: Scan, tried: set[str]) -> int:
    """Scales what was read of the tried files. A query that finds rows reads some row group, if not in one of those."""
    in_tried = _pages_read(before, tried)
    if not in_tried:
        return _pages_read(before)
    predicted = _pages_read(before) * _pages_read(after, tried) // in_tried
    finds_rows = before.counters["rows_out"] and not before.has_aggregation and len(tried) < len(before.files)
    return max(predicted, max(row_group.bytes_read for row_group in before.row_groups) if finds_rows else 0)


def _command(con: duckdb.DuckDBPyConnection, scan: Scan, parts: Parts) -> str:
    """An option replaces what the index has of its kind, so the command repeats that."""
    words = ["winnow", "index", *scan.patterns]
    known = index_status(con, scan.patterns) if scan.counters["index_folder"] else []
    for option, texts in parts.items():
        kept = [part.expression or "" for part in known if part.part == option]
        kept = [key for keys in kept for key in keys.split(", ")] if option == "totals" else kept
        words += [f"--{option}", *dict.fromkeys(kept + texts)] if texts else []
    [(directory,)] = run(con, "SELECT current_setting('winnow_index_directory')")
    return shlex.join(words + ["--directory", directory] * bool(directory))


def propose_index(con: duckdb.DuckDBPyConnection, workload: list[tuple[str, Scan]]) -> IndexProposal | None:
    """Returns None unless the table is plain Parquet, and some query would read far less."""
    hopeful = [(sql, scan) for sql, scan in workload if scan.call and scan.index_wishes and _pages_read(scan)]
    if not hopeful:
        return None
    scans = [scan for _, scan in hopeful]
    tried = _some_files(scans)
    costs, useful = [], []
    with tempfile.TemporaryDirectory() as folder, con.cursor() as own:
        run(own, "SET winnow_index_directory = ?", folder)
        try:
            index(own, tried, **_parts([wish for scan in scans for wish in scan.index_wishes]))
        except duckdb.Error:  # The settings may forbid the folder, or a file may be damaged.
            return None
        sizes = index_status(own, tried)
        with switched(con, "winnow_index_directory", folder):
            again = {sql: trace(con, sql) for sql in dict(hopeful)}
    for sql, before in hopeful:
        after = next((scan for scan in again[sql] if scan.call == before.call), None)
        if after is None:
            continue
        again[sql].remove(after)
        if (predicted := _predict(before, after, set(tried))) <= _WORTH_AN_INDEX * _pages_read(before):
            wishes = [wish for wish in before.index_wishes if f"index_{wish[0]}" in after.counters["skipped"]]
            costs += [(sql, _pages_read(before), predicted)] * bool(wishes)
            useful += wishes
    if not useful:
        return None
    parts = _parts(useful)
    kept = [
        part.bytes
        for part in sizes
        if part.part == "catalog"
        or (part.expression in parts[part.part] or (part.part == "totals" and parts["totals"]))
    ]
    files = max(scans, key=lambda scan: len(scan.files)).files
    scale = sum(file.bytes for file in files) / sum(file.bytes for file in files if file.path in tried)
    return IndexProposal(_command(con, scans[0], parts), round(sum(kept) * scale), costs)
