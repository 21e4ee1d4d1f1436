"""Reads the trace of what a query's scans read and skipped, which `src/duckdb/report/traced_scan.cpp` writes."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import duckdb

from winnow._report.statements import profile, switched


class Bound(NamedTuple):
    text: str
    place: float | None = None  # This is the value as a number, to sort and draw by. Strings have none.

    @property
    def order(self) -> Any:
        return self.text if self.place is None else self.place


class Range(NamedTuple):
    """A range that includes both ends. An absent end is unbounded or unknown."""

    lower: Bound | None
    upper: Bound | None


@dataclass
class Key:
    """A column or an expression whose bounds the scan judges."""

    role: str  # "order", "further order", "group", "filter" or "join".
    sql: str
    columns: list[str]
    type: str
    has_range: bool
    is_partition: bool
    wanted: list[Range]
    null_passes: bool
    descending: bool
    boundary: Bound | None

    @property
    def is_filtered(self) -> bool:
        return self.wanted != [Range(None, None)]

    @property
    def is_looked_up(self) -> bool:
        """Whether the filter passes only single values, as `=` and `IN` do."""
        return bool(self.wanted) and all(lower and lower == upper for lower, upper in self.wanted)


@dataclass(slots=True)
class Chunk:
    """Describes one key within one row group."""

    range: Range
    has_statistics: bool
    pages: int
    has_page_index: bool
    has_bloom_filter: bool


@dataclass(slots=True)
class RowGroup:
    path: str
    number: int
    rows: int
    bytes: int  # This and `pages` count only the columns that the scan uses.
    pages: int
    keys: list[Chunk]
    skipped_by: str | None
    bytes_read: int
    pages_read: int
    rows_in_skipped_pages: list[tuple[str, int]]

    @property
    def was_read(self) -> bool:
        return self.skipped_by is None and self.pages_read > 0


@dataclass(slots=True)
class File:
    path: str
    bytes: int
    footer_bytes: int
    is_indexed: bool
    obstacle: str  # This says why Winnow can't read the file, and is empty if it can.
    skipped_by: str | None
    row_groups: list[RowGroup]


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a plan rule did nothing for a query of the shape that it looks for."""

    rule: str
    subject: str  # The condition, key or operator that was in the way.
    reason: str  # A clause that can follow "because".


@dataclass
class Scan:
    counters: dict[str, Any]  # This is its row of winnow_last_scans(). A scan with no trace has only this.
    call: str = ""
    enclosing_tables: list[list[str]] = field(default_factory=list)  # Each is a format, and the SQL that reads it.
    columns: list[str] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    best_rows: int = 0
    has_limit: bool = False
    has_aggregation: bool = False
    filters_without_range: list[str] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    index_wishes: list[list[str]] = field(default_factory=list)  # Each is an option of `index`, and an expression.
    files: list[File] = field(default_factory=list)

    @property
    def source(self) -> str:
        return str(self.counters["source"])

    @cached_property
    def row_groups(self) -> list[RowGroup]:
        return [row_group for file in self.files for row_group in file.row_groups if row_group.rows]


def _bound(parts: list[Any] | None) -> Bound | None:
    return Bound(*parts) if parts else None


def _range(ends: list[Any]) -> Range:
    return Range(*map(_bound, ends))


def _replace_fields(fields: dict[str, Any], **parsed: Any) -> dict[str, Any]:
    return fields | parsed


def _key(fields: dict[str, Any]) -> Key:
    return Key(
        **_replace_fields(fields, wanted=list(map(_range, fields["wanted"])), boundary=_bound(fields["boundary"]))
    )


def _row_group(path: str, number: int, fields: dict[str, Any]) -> RowGroup:
    chunks = [Chunk(**_replace_fields(chunk, range=_range(chunk["range"]))) for chunk in fields["keys"]]
    return RowGroup(path, number, **_replace_fields(fields, keys=chunks))


def _file(fields: dict[str, Any]) -> File:
    row_groups = [_row_group(fields["path"], *numbered) for numbered in enumerate(fields["row_groups"])]
    return File(**_replace_fields(fields, row_groups=row_groups))


def _scan(counters: dict[str, Any]) -> Scan:
    if not (text := counters.pop("trace")):
        return Scan(counters)
    fields = json.loads(text)
    parsers: dict[str, Any] = {"keys": _key, "files": _file, "stops": lambda stop: Stop(**stop)}
    return Scan(counters, **fields | {name: list(map(parse, fields[name])) for name, parse in parsers.items()})


def _take(con: duckdb.DuckDBPyConnection) -> list[Scan]:
    result = con.execute("FROM winnow_take_traces()")
    names = [column[0] for column in result.description]
    return [_scan(dict(zip(names, row, strict=True))) for row in result.fetchall()]


def trace(con: duckdb.DuckDBPyConnection, query: str, parameters: object = None) -> list[Scan]:
    """Runs a query without returning its rows, and returns the trace of each of its scans."""
    _take(con)  # This discards any traces that a failed query has left.
    with switched(con, "winnow_trace", True):
        profile(con, query, parameters)
    return _take(con)
