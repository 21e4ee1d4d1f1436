"""Renders an explanation as HTML. The page has no script, and `element` escapes all text that comes from users."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from winnow._report import funnel
from winnow._report.account import HEADINGS, QueryAccount, ScanAccount
from winnow._report.markup import Markup, element
from winnow._report.words import shortened
from winnow._report.zone_map import zone_maps

_STYLE = Markup(Path(__file__).with_name("page.css").read_text())
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta name="color-scheme" content="light dark">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    "<title>Winnow: what was skipped</title>"
)
_CAUSES = {
    funnel.UNUSED: "The other columns, and the footers",
    funnel.LEFT_TO_DUCKDB: "Files that Winnow can't read",
    funnel.NOT_REACHED: "The query ended first, or they have no rows",
    funnel.LOOKED_AT: "Footers, indexes and dictionaries that served to skip, and pages read twice",
}


def _funnel(scan: ScanAccount, meanings: dict[str, str]) -> Markup:
    """Draws the funnel. Each bar shows its line's share of the bytes, and starts where the one above ends."""
    lines = scan.lines()
    total = max(1, lines[0].amount.bytes, lines[-1].amount.bytes)
    left = lines[0].amount.bytes
    rows = []
    for line in lines:
        count = line.amount.bytes
        left -= count if line.sign == "-" else 0
        place = f"margin-left:{100 * left / total if line.sign else 0:.2f}%;width:{100 * count / total:.2f}%"
        bar = element("div", class_="bar" if line.sign == "-" or line.label == "total" else "bar read", style=place)
        sign = {"-": "\N{MINUS SIGN} ", "+": "+ "}.get(line.sign, "")
        label = element("th", sign + line.label, element("small", meanings.get(line.label, "")), scope="row")
        cells = [element("td", cell) for cell in line.cells()]
        rows.append(element("tr", label, *cells, element("td", bar if count else ""), class_="" if sign else "sum"))
    head = element("tr", element("td"), *(element("th", name, scope="col") for name in [*HEADINGS, ""]))
    return element("div", element("table", element("thead", head), element("tbody", *rows)), class_="funnel")


def _sentence(text: str) -> Iterator[Markup | str]:
    for number, part in enumerate(text.split("`")):
        yield element("code", part) if number % 2 else part


def _scan(scan: ScanAccount, meanings: dict[str, str]) -> Markup:
    parts = [
        element("h2", "Scan of ", element("code", shortened(scan.source, 200))),
        element("p", scan.headline(), class_="headline"),
        *(element("p", shortened(text, 600)) for text in (scan.demands(), scan.index_use()) if text),
    ]
    if scan.funnel:
        parts += [_funnel(scan, meanings), *zone_maps(scan.trace)]
    if scan.obstacles:
        items = (element("li", *_sentence(obstacle)) for obstacle in scan.obstacles)
        parts += [element("h3", "What stopped more skipping"), element("ul", *items)]
    return element("section", *parts)


def fragment(queries: list[QueryAccount], rules: dict[str, str]) -> Markup:
    """Returns HTML to embed, as in a notebook. It takes its colours from the text around it."""
    parts = []
    for query in queries:
        parts.append(element("pre", query.sql))
        parts += [element("p", str(remark)) for remark in [query.comparison, *query.remarks] if remark]
        parts += [_scan(scan, rules | _CAUSES) for scan in query.scans]
    return element("div", element("style", _STYLE), *parts, class_="winnow")


def document(queries: list[QueryAccount], rules: dict[str, str]) -> str:
    body = element("body", fragment(queries, rules), style="max-width:60rem;margin:1.5rem auto;padding:0 1rem")
    return "<!doctype html>\n" + element("html", element("head", _HEAD), body, lang="en") + "\n"
