"""How well the zones of a table keep the values of a key apart."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from winnow._report.trace import RowGroup

CLUSTERED = 0.1  # An overlap below this.


def ranges_of(row_groups: Iterable[RowGroup], key: int) -> list[tuple[Any, Any]]:
    """Those that are known."""
    ranges = (row_group.keys[key].range for row_group in row_groups)
    return [(lower.order, upper.order) for lower, upper in ranges if lower and upper]


def overlap(ranges: Sequence[tuple[Any, Any]]) -> float:
    """The share of the pairs of ranges that do more than touch: 0 if the table is sorted, and 1 if it is shuffled."""
    if len(ranges) < 2:
        return 0
    lowers, uppers = sorted(lower for lower, _ in ranges), sorted(upper for _, upper in ranges)
    points = Counter(lower for lower, upper in ranges if lower == upper)
    # Those that start before its end, but for those that end by its start. A point's twins are among the latter only.
    others = sum(
        bisect_left(lowers, upper) - bisect_right(uppers, lower) + (points[lower] if lower == upper else -1)
        for lower, upper in ranges
    )
    return others / (len(ranges) * (len(ranges) - 1))
