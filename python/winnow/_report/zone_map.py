"""Draws a scan's row groups along its key: a line for each, from its least value to its greatest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from winnow._report.clustering import overlap, ranges_of
from winnow._report.markup import Markup, element
from winnow._report.trace import Bound, Key, RowGroup, Scan
from winnow._report.words import counted, shortened

_WIDTH, _HEIGHT = 1000, 200
_MAX_LANES = 100  # More lines would be too thin to see, so neighbouring row groups then share one.
_CLOSE_UP_MARGIN = 8


class _Zone(NamedTuple):
    lower: Bound
    upper: Bound
    row_group: RowGroup


def _choose_key(scan: Scan) -> int | None:
    """Chooses the key to draw: the top-N's, or else the one in which the row groups overlap least."""
    known = {number: ranges for number in range(len(scan.keys)) if (ranges := ranges_of(scan.row_groups, number))}
    return min(known, key=lambda number: (scan.keys[number].role != "order", overlap(known[number])), default=None)


def _scale(zones: list[_Zone], marks: list[Bound]) -> Callable[[Bound], float]:
    """Maps a bound to its x. Numbers and times keep their distances, and strings are evenly spaced."""
    ends = [bound for zone in zones for bound in (zone.lower, zone.upper)]
    ranks = {text: rank for rank, text in enumerate(sorted({b.text for b in ends + marks if b.place is None}))}

    def place(bound: Bound) -> float:
        # Halving keeps the difference of two floats from overflowing.
        return (ranks[bound.text] if bound.place is None else bound.place) / 2

    low, high = min(map(place, ends)), max(map(place, ends))
    return lambda bound: _WIDTH * ((place(bound) - low) / (high - low) if high > low else 0.5)


def _tooltip(zones: list[_Zone], upper: Bound) -> str:
    first = zones[0].row_group
    others = f", and {len(zones) - 1:,} more" if len(zones) > 1 else ""
    fate = "read" if first.was_read else f"skipped by {first.skipped_by}" if first.skipped_by else "not reached"
    span = f"{shortened(zones[0].lower.text, 60)} to {shortened(upper.text, 60)}"
    return f"{shortened(first.path, 200)}, row group {first.number}{others}\n{span}\n{fate}"


def _lines(zones: list[_Zone], x: Callable[[Bound], float]) -> Iterator[Markup]:
    lanes = min(len(zones), _MAX_LANES)
    pitch = _HEIGHT / lanes
    for was_read in (False, True):  # Those that were read lie on top, and never vanish.
        for lane in range(lanes):
            members = zones[lane * len(zones) // lanes : (lane + 1) * len(zones) // lanes]
            if members := [zone for zone in members if zone.row_group.was_read == was_read]:
                upper = max((zone.upper for zone in members), key=x)
                y = f"{_HEIGHT - (lane + 0.5) * pitch:.1f}"
                yield element(
                    "line",
                    element("title", _tooltip(members, upper)),
                    class_="zone read" if was_read else "zone",
                    x1=f"{x(members[0].lower):.1f}",
                    x2=f"{x(upper) + 0.1:.1f}",
                    y1=y,
                    y2=y,
                    stroke_width=f"{max(min(0.6 * pitch, 6), 5 if was_read else 1.5):.1f}",
                )


def _marks(key: Key, x: Callable[[Bound], float]) -> Iterator[Markup]:
    spans = {(round(x(lower)) if lower else 0, round(x(upper)) if upper else _WIDTH) for lower, upper in key.wanted}
    for start, end in sorted(spans) if key.is_filtered else []:
        start, end = max(start, 0), min(end, _WIDTH)
        if start <= end:
            yield element("rect", class_="wanted", x=start, y=0, width=max(1, end - start), height=_HEIGHT)
    if key.boundary and 0 <= x(key.boundary) <= _WIDTH:
        at = f"{x(key.boundary):.1f}"
        yield element("line", element("title", key.boundary.text), class_="boundary", x1=at, x2=at, y1=0, y2=_HEIGHT)


def _figure(caption: str, zones: list[_Zone], key: Key) -> Markup:
    x = _scale(zones, [bound for bounds in [*key.wanted, [key.boundary]] for bound in bounds if bound])
    if len(zones) > _MAX_LANES:
        caption += f", about {len(zones) / _MAX_LANES:,.0f} to a line"
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    drawing = element(
        "svg",
        *_marks(key, x),
        *_lines(zones, x),
        viewBox=box,
        preserveAspectRatio="none",
        role="img",
        aria_label=caption,
    )
    ends = zones[0].lower, max((zone.upper for zone in zones), key=x)
    labels = element("div", *(element("span", shortened(end.text, 40)) for end in ends), class_="ends")
    return element("figure", element("figcaption", caption), drawing, labels)


def _legend(key: Key) -> Markup:
    items = {"read": "read", "skipped": "skipped"}
    if key.boundary:
        items["boundary"] = f"boundary: {shortened(key.boundary.text, 60)}"
    if key.is_filtered:
        items["wanted"] = "what the filter passes"
    return element("p", *(element("span", text, class_=name) for name, text in items.items()), class_="legend")


def zone_maps(scan: Scan) -> list[Markup]:
    """Draws all the row groups, and adds a close-up if those that were read are a small part of them."""
    number = _choose_key(scan)
    if number is None:
        return []
    key = scan.keys[number]
    ranges = ((row_group.keys[number].range, row_group) for row_group in scan.row_groups)
    zones = [_Zone(lower, upper, row_group) for (lower, upper), row_group in ranges if lower and upper]
    zones.sort(key=lambda zone: (zone.lower.order, zone.upper.order))
    unbounded = len(scan.row_groups) - len(zones)
    caption = counted(len(zones), "row group") + (f" ({unbounded:,} more have no bounds)" if unbounded else "")
    figures = [_figure(caption, zones, key)]
    if read := [place for place, zone in enumerate(zones) if zone.row_group.was_read]:
        near = zones[max(0, read[0] - _CLOSE_UP_MARGIN) : read[-1] + _CLOSE_UP_MARGIN + 1]
        if len(near) * 4 <= len(zones):
            figures.append(_figure(f"Close-up of {counted(len(near), 'row group')}", near, key))
    heading = element("h3", "Row groups along ", element("code", shortened(key.sql, 120)))
    return [heading, _legend(key), element("div", *figures, class_="maps")]
