"""Predicts the bytes that a scan would read if its table were in the order of the sorted sample.

Keys that the order clusters narrow the scan to runs of rows, found from the bounds of the sample's blocks. Within the
runs, the rows that pass the other keys are taken to lie at random, and a column costs the pages that hold any of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from winnow._report.clustering import CLUSTERED, overlap
from winnow._report.layout import FILE_BYTES
from winnow._report.sample import ColumnSize, Sample, Sizes
from winnow._report.trace import Bound, Key, Scan
from winnow._sql import identifier, literal

# A block stands for a page. Smaller blocks place a run more finely, but too few rows would give too narrow bounds.
_SAMPLE_ROWS_PER_BLOCK = 16
_MIN_ROWS_PER_BLOCK = 2048  # This counts rows of the table, not of the sample.
_MAX_TOP_ROWS = 100_000  # It bounds the list that `min(x, n)` builds to estimate a boundary.
_MAX_RANGES = 256  # A filter with more ranges is assumed to rule nothing out, which keeps the SQL small.
_BLOOM_FALSE_POSITIVES = 0.01
_INDEX_BYTES_PER_PAGE = 40  # This is roughly a page's min, max, NULL count and location in the page index.


def bytes_read_now(scan: Scan) -> int:
    """Returns the bytes that a new connection would read. Cached footers count too, except the one the bind reads."""
    footers = sum(file.footer_bytes for file in scan.files[1:]) * scan.counters["files_opened"] // len(scan.files)
    return int(max(scan.counters["bytes_read"], footers + sum(row_group.bytes_read for row_group in scan.row_groups)))


def _value(bound: Bound, key: Key) -> str:
    return f"TRY_CAST({literal(bound.text)} AS {key.type})"


def _may_pass(key: Key, minimum: str, maximum: str) -> str:
    """Returns SQL for whether the key's filter may pass some value from `minimum` to `maximum`, both included."""
    if not key.is_filtered or len(key.wanted) > _MAX_RANGES:
        return "true"
    ranges = [
        f"{f'{maximum} >= {_value(lower, key)}' if lower else 'true'} AND "
        f"{f'{minimum} <= {_value(upper, key)}' if upper else 'true'}"
        for lower, upper in key.wanted
    ]
    return f"coalesce({' OR '.join(ranges) or 'false'}, false) OR ({key.null_passes} AND {minimum} IS NULL)"


class _Run(NamedTuple):
    start: float
    rows: float


def _touched(pieces: float, rows: float) -> float:
    """Returns the expected share of `pieces` that hold at least one of `rows` randomly placed rows."""
    return rows / pieces if rows <= 1 else float(1 - (1 - 1 / pieces) ** rows)


def _widened(run: _Run, piece_rows: float, sample: Sample) -> float:
    """Returns a run's rows once it is widened to whole pages or row groups. No page spans two row groups."""
    table_rows, group_rows = sample.table_rows, sample.group_rows

    def snapped(place: float, rounding: Callable[[float], int]) -> float:
        within = place % group_rows
        return min(table_rows, place - within + min(group_rows, rounding(within / piece_rows) * piece_rows))

    start = max(0, min(run.start, table_rows - run.rows))
    return max(1, snapped(start + run.rows, math.ceil) - snapped(start, math.floor))


def _cost(size: ColumnSize, runs: list[_Run], rows: float, sample: Sample) -> float:
    """Returns the bytes that it takes to read `rows` rows of a column, if they lie at random in the runs."""
    density = rows / sum(run.rows for run in runs)

    def rows_in_touched(piece_rows: float) -> float:
        widths = ((_widened(run, piece_rows, sample), run.rows * density) for run in runs)
        return min(
            sample.table_rows, sum(width * _touched(math.ceil(width / piece_rows), hits) for width, hits in widths)
        )

    row_groups = rows_in_touched(sample.group_rows) / sample.group_rows
    per_row_group = size.dictionary_bytes + _INDEX_BYTES_PER_PAGE * sample.group_rows / size.page_rows
    return rows_in_touched(size.page_rows) * size.bytes_per_row + row_groups * per_row_group


@dataclass
class _Demand:
    key: Key
    passes: str  # This SQL tests whether a row passes.
    share: float  # This share of the rows passes.


class Prediction:
    """Predicts the reads of one scan. What doesn't depend on the sort order is worked out once."""

    def __init__(self, sample: Sample, scan: Scan) -> None:
        self._sample, self._scan = sample, scan
        keys = [key for key in scan.keys if key.has_range and sample.can_evaluate(key.sql)]
        self._groups = [key for key in keys if key.role == "group"]
        self._order = next((key for key in keys if key.role == "order" and scan.best_rows), None)
        self._boundary = ""
        filters = {key.sql: f"({_may_pass(key, key.sql, key.sql)})" for key in keys if key.is_filtered}
        passes = " AND ".join(filters.values()) or "true"
        if self._order and not self._order.boundary and not self._groups and scan.counters["rows_out"] < scan.best_rows:
            self._order = None  # The top-N never fills up, so it has no boundary to skip by.
        if self._order:
            self._boundary = self._estimate_boundary(self._order, passes)
            filters[self._order.sql] = f"{filters.get(self._order.sql, 'true')} AND {self._wins(self._order.sql)}"
        self._demands = [
            _Demand(key, filters[key.sql], self._count(filters[key.sql]) / sample.rows)
            for key in keys
            if key.sql in filters
        ]
        self._hits = self._count(" AND ".join(filters.values()) or "true")
        self._matches = self._count_matches()
        for demand in self._demands:
            # The estimated boundary may be looser than the real one.
            if demand.key is self._order and not self._groups:
                demand.share = min(demand.share, self._matches / max(self._matches, self._count(passes) * sample.scale))

    def _rows(self, table: str) -> str:
        boundary = f", {self._boundary} AS winnow_cutoff" if self._order else ""
        return f"(SELECT *{boundary} FROM {table})"

    def _count(self, condition: str) -> int:
        [(count,)] = self._sample.con.execute(
            f"SELECT count(*) FROM {self._rows('sample')} WHERE {condition}"
        ).fetchall()
        return int(count)

    def _wins(self, value: str) -> str:
        return f"{value} {'>=' if self._order and self._order.descending else '<='} winnow_cutoff"

    def _estimate_boundary(self, key: Key, passes: str) -> str:
        """Returns SQL for the boundary. The real one may beat all sampled rows, so the sample's best always pass."""
        best, worse = ("max", "least") if key.descending else ("min", "greatest")
        if self._groups:
            groups = ", ".join(group.sql for group in self._groups)
            return f"{best}({key.sql}) FILTER ({passes}) OVER (PARTITION BY {groups})"
        if key.boundary:
            return f"{worse}((SELECT {best}({key.sql}) FROM sample), {_value(key.boundary, key)})"
        few = math.ceil(self._scan.best_rows / self._sample.scale)
        return f"(SELECT {best}({key.sql}, {min(few, _MAX_TOP_ROWS)})[-1] FROM sample WHERE {passes})"

    def _count_matches(self) -> float:
        """Estimates the rows that the scan would deliver. Under a top-N or an aggregate, that depends on the order."""
        delivered = max(0.01, self._scan.counters["rows_out"])
        if self._order:
            return float(min(delivered, self._scan.best_rows * (max(1, self._hits) if self._groups else 1)))
        return float(max(delivered, self._hits * self._sample.scale) if self._scan.has_aggregation else delivered)

    def _is_clustered(self, key: Key) -> bool:
        """Returns whether the order clusters a key in a folder, or in the looked-up values of earlier sort columns."""
        order, looked_up = self._sample.order, [each.key.columns for each in self._demands if each.key.is_looked_up]
        if key.is_partition or any(
            key.columns == [name] and all([each] in looked_up for each in order[:n]) for n, name in enumerate(order)
        ):
            return True
        return overlap(self._sample.ranges(key.sql, "sorted WHERE winnow_folder = 1")) < CLUSTERED * 3

    def wanted_bloom_filters(self) -> list[str]:
        """Returns the columns in which the scan looks up values that the order scatters."""
        keys = (demand.key for demand in self._demands if demand.key.is_looked_up and not demand.key.is_partition)
        plain = (key for key in keys if key.sql in (key.columns[0], identifier(key.columns[0])))
        return [key.columns[0] for key in plain if not self._is_clustered(key)]

    def _may_match(self, demands: list[_Demand]) -> str:
        """Returns SQL for whether a group's bounds let it pass."""
        tests = [_may_pass(each.key, f"min({each.key.sql})", f"max({each.key.sql})") for each in demands]
        tests += [f"bool_or({self._wins(each.key.sql)})" for each in demands if each.key is self._order]
        return " AND ".join(f"({test})" for test in tests) or "true"

    def _runs(self, clustered: list[_Demand]) -> list[_Run]:
        """Finds the runs of blocks that can't be skipped. The rows that pass show where in a block a run ends."""
        sample, scale = self._sample, self._sample.scale
        if not self._demands:
            return [_Run(0, sample.table_rows)]
        block = max(_SAMPLE_ROWS_PER_BLOCK, round(_MIN_ROWS_PER_BLOCK / scale))
        passes = " AND ".join(each.passes for each in clustered) or "true"
        # A time is scattered by a sort within each folder, but still rules out whole folders.
        folders = f"SELECT winnow_folder FROM {self._rows('sorted')} GROUP BY 1 HAVING {self._may_match(self._demands)}"
        spans = sample.con.execute(f"""
            WITH blocks AS (
                SELECT winnow_place // {block} + winnow_folder AS block, avg(winnow_place) AS middle,
                       min(winnow_place) FILTER ({passes}) AS first, max(winnow_place) FILTER ({passes}) AS last
                FROM {self._rows("sorted")} WHERE winnow_folder IN ({folders if sample.folders.keys else 1})
                GROUP BY 1 HAVING {self._may_match(clustered)})
            SELECT least(min(first), min(middle) + {block / 2}),
                   greatest(max(last), max(middle) - {block / 2})
            FROM (SELECT *, block - row_number() OVER (ORDER BY block) AS run FROM blocks) GROUP BY run""").fetchall()
        spans = spans or [(sample.rows / 2, 0)]
        # A sort within folders leaves a run in each that is read now, even if the sample's bounds there are too narrow.
        read = {each.path.rpartition("/")[0] for each in self._scan.row_groups if each.pages_read}
        is_sorted = any(not each.key.is_partition for each in clustered) and not self._order
        copies = max(1, round(len(read) / len(spans))) if sample.folders.keys and is_sorted else 1
        min_rows = max(1, self._matches / len(spans) / copies)
        runs = [_Run(first * scale, max(min_rows, (last - first + 1) * scale / copies)) for first, last in spans]
        return runs * copies

    def _runs_that_are_read(self, clustered: list[_Demand], is_proven: bool) -> list[_Run]:
        runs = self._runs(clustered)
        if self._scan.has_limit and self._hits:
            share = min(1, self._matches / (self._hits * self._sample.scale))
            runs = [_Run(run.start, max(1, run.rows * share)) for run in runs[: math.ceil(self._matches)]]
        if self._scan.has_aggregation and is_proven:  # Footers answer for all but the ends of runs and groups.
            runs = [_Run(run.start, min(run.rows, self._sample.group_rows)) for run in runs] if clustered else []
            runs += [_Run(0, self._sample.group_rows)] * self._count_group_ends()
        return runs

    def bytes_read(self, sizes: Sizes) -> int:
        """Returns the predicted bytes for the order in which the sample was last sorted."""
        scan, table_rows, matches = self._scan, self._sample.table_rows, self._matches
        clustered = [demand for demand in self._demands if self._is_clustered(demand.key)]
        scattered = sorted((demand for demand in self._demands if demand not in clustered), key=lambda each: each.share)
        is_proven = not scattered and not scan.filters_without_range and all(map(self._is_clustered, self._groups))
        runs = self._runs_that_are_read(clustered, is_proven)

        rows_by_column: dict[str, float] = {}
        bloom_filters = [column for column in self.wanted_bloom_filters() if sizes.columns[column].has_bloom_filter]
        kept = 1.0  # This share of the row groups passes the Bloom filters.
        live = length = sum(run.rows for run in runs)
        for demand in scattered + clustered:
            share = demand.share if demand in scattered else 1
            # Bounds rule out a page with no row past a one-sided limit, however the rows lie.
            is_one_sided = all(None in wanted for wanted in demand.key.wanted) and not self._groups
            for column in demand.key.columns:
                if column in bloom_filters:
                    groups = math.ceil(length / self._sample.group_rows) or 1
                    kept = min(kept, _touched(groups, max(matches, length * share)) + _BLOOM_FALSE_POSITIVES)
                rows_by_column.setdefault(column, min(live, max(matches, length * share)) if is_one_sided else live)
            live = min(live, max(matches, live * share))
        for column in scan.columns:
            is_tested = any(column in condition for condition in scan.filters_without_range) or any(
                column in key.columns and (key.role == "group" or not key.has_range) for key in scan.keys
            )
            rows_by_column.setdefault(column, live if is_tested else min(live, matches))
        pages = sum(
            _cost(sizes.columns[column], runs, rows, self._sample) * (kept if column in bloom_filters else 1)
            for column, rows in rows_by_column.items()
            if column in sizes.columns and column not in self._sample.folders.keys and runs
        )
        files = max(self._sample.folders.number, sum(file.bytes for file in scan.files) / FILE_BYTES)
        opened = scan.counters["files_opened"] / len(scan.files) if self._sample.folders.keys else 1
        footers = (1 - 1 / files) * opened * sizes.footer_bytes * math.ceil(table_rows / self._sample.group_rows)
        return round(pages + footers)

    def _count_group_ends(self) -> int:
        groups = ", ".join(group.sql for group in self._groups) or "true"
        [(count,)] = self._sample.con.execute(f"SELECT count(*) FROM (SELECT DISTINCT {groups} FROM sample)").fetchall()
        return int(min(count - 1, math.ceil(self._sample.table_rows / self._sample.group_rows)))
