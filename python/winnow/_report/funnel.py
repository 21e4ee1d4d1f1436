"""Accounts for the files, row groups, pages and bytes that a scan didn't read, by the rule that skipped them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import astuple, dataclass

from winnow._report.trace import RowGroup, Scan

UNUSED = "columns not used"
LEFT_TO_DUCKDB = "left to DuckDB"
NOT_REACHED = "not reached"
LOOKED_AT = "metadata and probes"


@dataclass
class Amount:
    files: int = 0
    row_groups: int = 0
    pages: int = 0  # It counts only the columns that the query uses.
    bytes: int = 0


@dataclass
class Funnel:
    """The amounts balance: `total`, minus all that is `removed`, plus `looked_at`, equals `read`."""

    total: Amount
    removed: dict[str, Amount]  # The key is a rule, or one of the causes above.
    looked_at: Amount
    read: Amount


def _credit_pages(row_group: RowGroup, rule_for_rest: str, removed: dict[str, Amount]) -> None:
    """Credits the unread pages of a partly read row group to rules, in proportion to the rows that each skipped."""
    pages = max(0, row_group.pages - row_group.pages_read)
    unread = max(0, row_group.bytes - row_group.bytes_read)
    for rule, rows in [*row_group.rows_in_skipped_pages, (rule_for_rest, row_group.rows)]:
        its_pages = min(pages, round(row_group.pages * rows / row_group.rows))
        its_bytes = min(unread, round(row_group.bytes * rows / row_group.rows))
        removed[rule].pages += its_pages
        removed[rule].bytes += its_bytes
        pages, unread = pages - its_pages, unread - its_bytes


def _credit_files(scan: Scan, removed: dict[str, Amount]) -> None:
    for file in scan.files:
        if file.skipped_by or not any(row_group.was_read for row_group in file.row_groups):
            cause = file.skipped_by or (LEFT_TO_DUCKDB if file.obstacle else NOT_REACHED)
            removed[cause].files += 1
            removed[cause].bytes += file.bytes if file.obstacle else 0
        if not file.obstacle:
            removed[UNUSED].bytes += file.bytes - sum(row_group.bytes for row_group in file.row_groups)
    # A table format rules out some files before they are listed. `manifest_bounds` is credited last, as its count
    # includes deleted files.
    unlisted = scan.counters["files_total"] - len(scan.files)
    for rule in sorted(scan.counters["skipped"], key="manifest_bounds".__eq__):
        files = min(unlisted, scan.counters["skipped"][rule]["files"] - removed[rule].files)
        removed[rule].files += files
        unlisted -= files


def funnel_of(scan: Scan, rules: list[str]) -> Funnel:
    """Builds a scan's funnel, which lists what was removed in the order of `rules`."""
    removed: dict[str, Amount] = defaultdict(Amount, {cause: Amount() for cause in [UNUSED, *rules]})
    _credit_files(scan, removed)
    for row_group in scan.row_groups:
        if row_group.was_read:
            _credit_pages(row_group, "limit" if scan.has_limit else "late_decoding", removed)
        else:
            amount = removed[row_group.skipped_by or NOT_REACHED]
            amount.row_groups += 1
            amount.pages += row_group.pages
            amount.bytes += row_group.bytes
    total = Amount(
        scan.counters["files_total"],
        len(scan.row_groups),
        sum(row_group.pages for row_group in scan.row_groups),
        sum(file.bytes for file in scan.files),
    )
    read = Amount(*(scan.counters[f"{name}_read"] for name in ("files", "row_groups", "pages", "bytes")))
    columns = zip(astuple(read), astuple(total), *map(astuple, removed.values()), strict=True)
    looked_at = Amount(*(was_read - (everything - sum(gone)) for was_read, everything, *gone in columns))
    return Funnel(total, {cause: amount for cause, amount in removed.items() if amount != Amount()}, looked_at, read)
