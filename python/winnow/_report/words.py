"""Formats numbers and users' text for the reports."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

_WIDTH = 100
_LIKE = re.compile(r"""('[^']*'|"[^"]*")| (!?)~~(\*?) """)


def size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if abs(count) < 999.95:
            return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Formats a share, and shows 0% or 100% only if it is exactly that."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{min(share, 0.999):.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def shortened(text: str, max_length: int) -> str:
    """Puts text on one line, and cuts out its middle if it is too long."""
    text = " ".join(text.split())
    return text if len(text) <= max_length else text[: max_length // 2] + "…" + text[-((max_length - 1) // 2) :]


def code(sql: str) -> str:
    """Quotes an expression that DuckDB has printed, with `LIKE` and `ILIKE` in place of `~~` and `~~*`."""
    spelled = _LIKE.sub(lambda found: found[1] or f" {'NOT ' * len(found[2])}{'I' * len(found[3])}LIKE ", sql)
    return f"`{shortened(spelled, 120)}`"


def printable(text: str) -> str:
    """Spells out the characters with which a path or a value could steer a terminal."""
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)


def bullet(text: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent="  - ", subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    """Lays out a table, with the first column aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join(("  " + "   ".join(cells)).rstrip() for cells in lines)
