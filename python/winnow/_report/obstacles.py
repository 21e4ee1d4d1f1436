"""Says in plain words what kept a scan from skipping more."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from winnow._report.clustering import overlap, ranges_of
from winnow._report.trace import RowGroup, Scan
from winnow._report.words import code, counted, percent

_OPERATORS = {
    "AGGREGATE": "this aggregate",
    "ANY_JOIN": "this join",
    "ASOF_JOIN": "this ASOF join",
    "COMPARISON_JOIN": "this join",
    "DELIM_JOIN": "a correlated subquery",
    "PROJECTION": "a projection that is volatile or too large",
    "WINDOW": "a window function",
}
_LARGE_ROW_GROUP = 200_000  # Up to this many rows, a row group that is a single page isn't worth a remark.
_RARE = 1000  # An index narrows a search only if at most about one row in this many matches.


def _explain_fallback(scan: Scan) -> Iterator[str]:
    if left := scan.counters["files_left_to_duckdb"]:
        yield f"{counted(left, 'file')} fell back to DuckDB's reader. The first is {scan.counters['reason']}."
    elif scan.counters["reason"]:
        yield f"The whole scan fell back to DuckDB's reader: {scan.counters['reason']}."


def _explain_query(scan: Scan) -> Iterator[str]:
    is_looked_up = {"index_keys", "index_words"} & set(scan.counters["skipped"] or ())
    for condition in [] if is_looked_up else scan.filters_without_range:
        yield f"The filter {code(condition)} has no range, so no bounds can rule it out and it is tested row by row."
    for key in scan.keys:
        if key.role == "order" and not key.has_range:
            yield f"The sort key {code(key.sql)} has no range: it doesn't follow from its columns' bounds."


def _explain_rules(scan: Scan) -> Iterator[str]:
    """Says why plan rules stopped, but not for causes that most queries have, such as a sum that needs the rows."""
    for stop in scan.stops:
        if stop.rule == "filter_in_scan":
            yield f"The filter {code(stop.subject)} can't move into the scan, so it skips nothing: {stop.reason}."
        elif stop.rule == "join_filter":
            yield f"The join on {code(stop.subject)} sends no filter to the scan, because {stop.reason}."
        elif stop.rule in ("group_limit", "window_limit"):
            yield f"The window gets all rows, because {stop.reason}."
        elif stop.rule not in ("metadata_aggregates", "sorted_runs", "top_n_boundary"):
            yield f"The rule {stop.rule} stopped at {code(stop.subject)}, because {stop.reason}."
    operators = [stop.subject for stop in scan.stops if stop.rule == "top_n_boundary"]
    for operator in operators[-1:]:  # Only the top-N that is nearest to the scan is reported.
        if operator in ("GET", "TOP_N"):
            yield "The scan can't skip by the top-N's first key, as with one that is volatile, nested or an INTERVAL."
        else:
            yield f"The top-N can't pass {_OPERATORS.get(operator, f'a {operator}')} on its way to the scan."


def _explain_statistics(scan: Scan, read: list[RowGroup]) -> Iterator[str]:
    for number, key in enumerate(scan.keys):
        lacking = [row_group for row_group in read if not row_group.keys[number].has_statistics]
        if lacking and key.has_range and not key.is_partition:
            yield (
                f"{code(key.sql)} has no statistics that can be trusted in {len(lacking):,} of the "
                f"{counted(len(read), 'row group')} that were read, such as in {lacking[0].path}."
            )
    if doubted := scan.counters["row_groups_with_possible_nans"]:
        yield (
            f"NaN was possible in {counted(doubted, 'row group')}, so a float column's upper bound didn't count there. "
            "This connection remembers where it has found none. If there is none anywhere, say can_have_nan = false."
        )


def _explain_layout(scan: Scan, read: list[RowGroup]) -> Iterator[str]:
    rows = sum(row_group.rows for row_group in read)
    rows_in_pages = rows - sum(skipped for row_group in read for _, skipped in row_group.rows_in_skipped_pages)
    if scan.counters["rows_out"] * 2 > rows_in_pages and not scan.best_rows:
        return  # Most rows that were read were wanted, so no layout would save much.
    # The files in unread manifests are taken to be like those that were listed.
    scale = max(1, scan.counters["files_total"] / len(scan.files))
    is_much = len(read) > 1 and (len(read) > 10 or len(read) * 10 >= scale * len(scan.row_groups))
    for number, key in enumerate(scan.keys):
        chunks = [row_group.keys[number] for row_group in read]
        if key.role == "further order" or key.is_partition or not any(chunk.has_statistics for chunk in chunks):
            continue
        if is_much and (share := overlap(ranges_of(read, number))) >= 0.5:
            paths = list(dict.fromkeys(row_group.path for row_group in read))
            zones = "files" if len(paths) > 1 else "row groups"
            yield (
                f"These {zones} overlap in {code(key.sql)}: each row group that was read shares its range with "
                f"{percent(share)} of the others, as in {' and '.join(paths[:2])}."
            )
        elif all(0 < chunk.pages <= 2 for chunk in chunks):
            if rows > _LARGE_ROW_GROUP * len(read):
                yield f"{code(key.sql)} is one page a row group, so {rows // len(read):,} rows are read at a time."
        elif rows_in_pages * 2 > scale * sum(row_group.rows for row_group in scan.row_groups):
            yield f"The pages overlap in {code(key.sql)}, or have no bounds: few of them could be ruled out."


def _suggest_index(scan: Scan, read: list[RowGroup]) -> Iterator[str]:
    """Speaks only of a search that has read much and found little, and that the index didn't serve."""
    wishes = [(option, text) for option, text in scan.index_wishes if option != "totals"]
    is_served = {"index_keys", "index_words"} & set(scan.counters["skipped"] or ())
    is_rare = scan.counters["rows_out"] * _RARE < sum(row_group.rows for row_group in read)
    if wishes and scan.patterns and is_rare and not is_served and 2 * len(read) > len(scan.row_groups) > 1:
        command = shlex.join(["winnow", "index", *scan.patterns, f"--{wishes[0][0]}", wishes[0][1]])
        yield f"No index serves this search. `winnow advise` tells what this one would gain: {command}"


def obstacles_of(scan: Scan) -> list[str]:
    found = [*_explain_fallback(scan), *_explain_query(scan), *_explain_rules(scan)]
    if read := [row_group for row_group in scan.row_groups if row_group.pages_read]:
        found += [*_explain_statistics(scan, read), *_explain_layout(scan, read), *_suggest_index(scan, read)]
        if not found and not scan.keys and not scan.has_limit:
            found.append("The query uses every row: no filter, top-N or LIMIT reaches this scan.")
    return found
