"""Defines the layouts that `advise` recommends, and builds the `COPY` that writes one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from winnow._sql import identifier, literal

# Smaller row groups and pages are skipped more precisely, but need more metadata. The rows are DuckDB's default.
ROW_GROUP_ROWS = 122_880
PAGE_BYTES = 65_536
FILE_BYTES = 512_000_000  # Large files mean few footers to fetch.

_QUOTED = re.compile(r"""("(?:[^"]|"")*"|'(?:[^']|'')*')""")


class Folders(NamedTuple):
    """A table's Hive partitions. A new layout keeps them, so that it can grow by a folder at a time."""

    keys: Sequence[str] = ()
    number: int = 1
    are_keys_stored: bool = False  # Whether the files have these columns too.
    columns: Sequence[str] = ()  # These are all of the table's.


class Layout(NamedTuple):
    folders: Folders
    order: Sequence[str]  # This holds within each folder.
    bloom_filters: Sequence[str]
    # DuckDB writes a Bloom filter only beside a dictionary, and has one limit for the dictionaries of all columns.
    needs_dictionaries: bool


def file_options(*, needs_dictionaries: bool) -> list[str]:
    return [
        "FORMAT parquet",
        "COMPRESSION zstd",
        f"ROW_GROUP_SIZE {ROW_GROUP_ROWS}",
        f"DATA_PAGE_SIZE_LIMIT {PAGE_BYTES}",
        "WRITE_PAGE_INDEX true",
        # A row group may come out a little larger than it was asked to be.
        *[f"DICTIONARY_SIZE_LIMIT {2 * ROW_GROUP_ROWS}"] * needs_dictionaries,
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


def _partition_options(layout: Layout) -> list[str]:
    """A name that needs escapes is given as a string for the folders, and by its place for the order."""
    keys, columns = layout.folders.keys, layout.folders.columns
    by = (
        f"({', '.join(map(identifier, keys))})"
        if "".join(keys).isprintable()
        else f"[{', '.join(map(_escaped, keys))}]"
    )
    order = [identifier(name) if name.isprintable() else f"#{columns.index(name) + 1}" for name in layout.order]
    return [
        f"PARTITION_BY {by}",
        *[f"ORDER_BY ({', '.join(order)})"] * bool(order),
        *["WRITE_PARTITION_COLUMNS true"] * layout.folders.are_keys_stored,
    ]


def copy_statement(call: str, layout: Layout, folder: str) -> str:
    """Returns the `COPY`. It has only printable characters, so it runs the same when it is pasted from a terminal."""
    rows = f"FROM {_QUOTED.sub(_respelled, call)}"
    target = literal(folder) if folder.isprintable() else f"({_escaped(folder)})"  # Bare, it would lose its escapes.
    options = [*file_options(needs_dictionaries=layout.needs_dictionaries), f"FILE_SIZE_BYTES {FILE_BYTES}"]
    if layout.folders.keys:
        options += _partition_options(layout)
    else:
        rows += order_by(layout.order)
        options.append("PRESERVE_ORDER true")
    return f"COPY ({rows})\nTO {target}\n({', '.join(options[:4])},\n {', '.join(options[4:])});"
