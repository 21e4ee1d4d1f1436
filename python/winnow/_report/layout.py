"""Defines the sizes that `advise` recommends, and builds the `COPY` that writes a table with them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from winnow._sql import identifier, literal

# Smaller row groups and pages are skipped more precisely, but need more metadata. The rows are DuckDB's default.
ROW_GROUP_ROWS = 122_880
PAGE_BYTES = 65_536
FILE_BYTES = 512_000_000  # Large files mean few footers to fetch.

_QUOTED = re.compile(r"""("(?:[^"]|"")*"|'(?:[^']|'')*')""")


def copy_options() -> list[str]:
    return [
        "FORMAT parquet",
        "COMPRESSION zstd",
        f"ROW_GROUP_SIZE {ROW_GROUP_ROWS}",
        f"DATA_PAGE_SIZE_LIMIT {PAGE_BYTES}",
        "WRITE_PAGE_INDEX true",
    ]


def _escaped(text: str) -> str:
    """Returns a SQL string with escapes for the bytes that a terminal would obey, hide or change."""
    plain = (
        char if char.isprintable() else "".join(f"\\x{byte:02x}" for byte in char.encode())
        for char in text.replace("\\", "\\\\")
    )
    return "E" + literal("".join(plain))


def _respelled(quoted: re.Match[str]) -> str:
    token = quoted[0]
    return _escaped(token[1:-1].replace("''", "'")) if token[0] == "'" and not token.isprintable() else token


def order_by(order: Sequence[str]) -> str:
    """Returns an ORDER BY clause. A quoted name can't have escapes, so a name that needs them is given as a string."""
    keys = (identifier(name) if name.isprintable() else f"COLUMNS([{_escaped(name)}])" for name in order)
    return f" ORDER BY {', '.join(keys)}" if order else ""


def copy_statement(call: str, order: Sequence[str], folder: str) -> str:
    """Returns the `COPY`. It has only printable characters, so it runs the same when it is pasted from a terminal."""
    source = _QUOTED.sub(_respelled, call)
    target = literal(folder) if folder.isprintable() else f"({_escaped(folder)})"  # Bare, it would lose its escapes.
    options = [*copy_options(), f"FILE_SIZE_BYTES {FILE_BYTES}", "PRESERVE_ORDER true"]
    return (
        f"COPY (FROM {source}{order_by(order)})\nTO {target}\n({', '.join(options[:4])},\n {', '.join(options[4:])});"
    )
