"""Finds what helps and what hinders a workload's scans in a table's files."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from winnow._report.clustering import CLUSTERED, overlap, ranges_of
from winnow._report.sample import Sample
from winnow._report.trace import Chunk, Key, Scan
from winnow._report.words import code, counted, percent, size

# Below this size a file's footer and request weigh much beside its data, but that matters only if there are many.
_SMALL_FILE_BYTES = 1_000_000
_MANY_FILES = 10
# The limit on rows is just above pyarrow's default of 1,048,576, so that a default layout draws no complaint.
_OVERSIZED_ROWS = 1_100_000
_OVERSIZED_BYTES = 256_000_000
_MIN_RANGES = 8  # Fewer row groups say too little about clustering, so the sample is used instead.


class Column(NamedTuple):
    """A column or an expression that the workload filters, joins or sorts by."""

    key: Key
    uses: list[str]
    overlap: float | None  # None if nothing is known.
    chunks: list[Chunk]
    is_looked_up: bool

    @property
    def is_clustered(self) -> bool:
        return self.overlap is not None and self.overlap < CLUSTERED

    def clustering(self) -> str:
        if self.overlap is None:
            return "unknown"
        verdict = "well" if self.is_clustered else "partly" if self.overlap < 0.6 else "not at all"
        return f"{verdict} ({percent(self.overlap)} overlap)"


def _uses(key: Key) -> list[str]:
    by_role = {"order": "sort", "further order": "sort"}.get(key.role, key.role)
    return [by_role] + ["filter"] * (key.is_filtered and key.role != "join")


def _overlap(scan: Scan, number: int, sample: Sample | None) -> float | None:
    """Measures a key's overlap from the row groups' bounds, or if those are few, from blocks of the sample."""
    ranges, sql = ranges_of(scan.row_groups, number), scan.keys[number].sql
    if len(ranges) < _MIN_RANGES and sample and sample.can_evaluate(sql):
        ranges = sample.ranges(sql)
    return overlap(ranges) if len(ranges) > 1 else None


def columns_of(scans: list[Scan], sample: Sample | None) -> list[Column]:
    places: dict[str, list[tuple[Scan, int]]] = {}
    for scan in scans:
        for number, key in enumerate(scan.keys):
            places.setdefault(key.sql, []).append((scan, number))
    columns = []
    for found in places.values():
        (scan, number), keys = found[0], [scan.keys[number] for scan, number in found]
        uses = list(dict.fromkeys(use for key in keys for use in _uses(key)))
        chunks = [row_group.keys[number] for row_group in scan.row_groups]
        is_looked_up = any(key.is_looked_up for key in keys)
        columns.append(Column(keys[0], uses, _overlap(scan, number, sample), chunks, is_looked_up))
    return columns


def _describe_files(scan: Scan) -> Iterator[str]:
    small = [file.bytes for file in scan.files if file.bytes < _SMALL_FILE_BYTES]
    if len(small) >= _MANY_FILES and len(small) * 2 > len(scan.files):
        yield (
            f"Small files: {len(small):,} of the {len(scan.files):,} are under {size(_SMALL_FILE_BYTES)}, and "
            f"typically {size(median(small))}. Each costs a footer, and on an object store a request."
        )
    oversized = [
        row_group.rows
        for file in scan.files
        for row_group in file.row_groups
        if row_group.rows > _OVERSIZED_ROWS or file.bytes > _OVERSIZED_BYTES * len(file.row_groups)
    ]
    if oversized:
        yield (
            f"Oversized row groups: {len(oversized):,} of the {len(scan.row_groups):,}, with up to {max(oversized):,} "
            "rows. Their bounds are wide, and each is read by one thread."
        )
    if unread := [file for file in scan.files if file.obstacle]:
        yield f"Winnow can't read {counted(len(unread), 'file')}, such as {unread[0].path}: {unread[0].obstacle}."


def _missing(what: str, cost: str, lacking: dict[str, list[bool]]) -> Iterator[str]:
    columns = [
        code(sql) + f" (in {percent(sum(flags) / len(flags))} of the row groups)" * (not all(flags))
        for sql, flags in lacking.items()
        if any(flags)
    ]
    if columns:
        yield f"No {what} on {', '.join(columns)}. {cost}"


def findings_of(scan: Scan, columns: list[Column]) -> list[str]:
    stored = [column for column in columns if any(chunk.pages for chunk in column.chunks)]
    scattered = [column for column in stored if column.is_looked_up and not column.is_clustered]
    return [
        *_describe_files(scan),
        *_missing(
            "statistics",
            "No row group can be skipped by such a column.",
            {column.key.sql: [not chunk.has_statistics for chunk in column.chunks] for column in stored},
        ),
        *_missing(
            "page index",
            "Pages are then skipped only by bounds in their headers, which not every writer puts there.",
            {column.key.sql: [not chunk.has_page_index for chunk in column.chunks] for column in stored},
        ),
        *_missing(
            "Bloom filter",
            "A search for a value then reads a dictionary or the whole column.",
            {column.key.sql: [not chunk.has_bloom_filter for chunk in column.chunks] for column in scattered},
        ),
    ]
