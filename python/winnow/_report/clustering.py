"""Measures how well a table is clustered by a key."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from winnow._report.trace import RowGroup

CLUSTERED = 0.1  # A key counts as clustered if its overlap is below this, which lets a lookup skip most row groups.


def ranges_of(row_groups: Iterable[RowGroup], key: int) -> list[tuple[Any, Any]]:
    """Returns a key's min and max in each row group that has both."""
    ranges = (row_group.keys[key].range for row_group in row_groups)
    return [(lower.order, upper.order) for lower, upper in ranges if lower and upper]


def overlap(ranges: Sequence[tuple[Any, Any]]) -> float:
    """Returns the share of the pairs of ranges that overlap: 0 for a sorted table, and 1 for a shuffled one.

    Ranges that only touch at an end don't count.
    """
    if len(ranges) < 2:
        return 0
    lowers, uppers = sorted(lower for lower, _ in ranges), sorted(upper for _, upper in ranges)
    points = Counter(lower for lower, upper in ranges if lower == upper)
    # A range overlaps those that start before its end, less those that end by its start, and less itself. A range of
    # one value, and each that equals it, is in the second set but not in the first, so those are added back.
    others = sum(
        bisect_left(lowers, upper) - bisect_right(uppers, lower) + (points[lower] if lower == upper else -1)
        for lower, upper in ranges
    )
    return others / (len(ranges) * (len(ranges) - 1))
