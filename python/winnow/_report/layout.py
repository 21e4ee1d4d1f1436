"""The layout that `advise` recommends, but for its order, and the `COPY` that writes it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from winnow._sql import identifier, literal

ROW_GROUP_ROWS = 122_880
PAGE_BYTES = 65_536
FILE_BYTES = 512_000_000


def copy_options() -> list[str]:
    return [
        "FORMAT parquet",
        "COMPRESSION zstd",
        f"ROW_GROUP_SIZE {ROW_GROUP_ROWS}",
        f"DATA_PAGE_SIZE_LIMIT {PAGE_BYTES}",
        "WRITE_PAGE_INDEX true",
    ]


def folder_beside(source: str, paths: Sequence[str]) -> str:
    """A new folder that lies outside the table, and that its glob doesn't match."""
    if paths == [source]:
        root = source.removesuffix(".parquet")
    else:
        before_wildcard = [] if source.startswith("[") else [re.split(r"[*?\[]", source + "/")[0]]
        root = os.path.commonprefix([*paths, *before_wildcard]).rpartition("/")[0]  # noqa: RUF071, as they may be URLs
    if re.fullmatch(r"\w+:/+[^/]*", root):  # A whole bucket, which has nothing beside it.
        root = root.rpartition("/")[2]
    elif Path(root).name in ("", ".."):
        root = str(Path(root).resolve())
    names = (f"{root}_sorted{number or ''}" for number in range(1_000_000))
    return next(name for name in names if not os.path.lexists(name))


def copy_statement(call: str, order: Sequence[str], folder: str) -> str:
    order_by = f" ORDER BY {', '.join(map(identifier, order))}" if order else ""
    options = [*copy_options(), f"FILE_SIZE_BYTES {FILE_BYTES}", "PRESERVE_ORDER true"]
    return (
        f"COPY (FROM {call}{order_by})\nTO {literal(folder)}\n({', '.join(options[:4])},\n {', '.join(options[4:])});"
    )
