"""Where the `COPY` that `advise` prints may write: a new folder outside every table of the workload.

A query may read only a part of a table, and a copy inside the rest would make its rows count twice. So a table is
taken to reach as far up as anything suggests.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from functools import cached_property
from glob import escape
from itertools import count, islice, takewhile
from pathlib import Path

import duckdb

from winnow._report.trace import Scan
from winnow._sql import run

_URL = re.compile(r"(?!file:)[\w+.-]+://")
_WILDCARD = re.compile(r"[*?\[]")
_NUMBERED = re.compile(r"[\d_-]+")  # As in `2025/01/06`.
_EARLIER_COPY = re.compile(r"_sorted\d*$")
# What lies at the top of a table of Paimon, Delta, Iceberg, Hudi and Spark.
_MARKERS = ("schema/schema-0", "_delta_log", "metadata/*.metadata.json", ".hoodie", "_SUCCESS", "_metadata")
_NEIGHBOURS = 8


def _local(path: str) -> Path:
    local = Path(re.sub(r"^file:(//)?", "", path)).expanduser().absolute()
    return local.resolve() if ".." in local.parts else local


def _before_wildcard(pattern: str) -> str:
    """The whole of a plain path, and of a glob the folder that holds all its matches."""
    start, *rest = _WILDCARD.split(pattern)
    return start[: start.rfind("/") + 1] if rest else start


def _may_be_table(folder: Path) -> bool:
    return not any(shared.is_relative_to(folder) for shared in (Path.home(), Path(tempfile.gettempdir())))


def _new_names(path: str) -> Iterator[str]:
    return (f"{path.removesuffix('.parquet')}_sorted{number or ''}" for number in count())


class Destinations:
    def __init__(self, con: duckdb.DuckDBPyConnection, scans: list[Scan]) -> None:
        self._con, self._scans = con, scans
        self._given: set[str | Path] = set()

    def folder_for(self, scan: Scan) -> str:
        """Each call gives another."""
        if not (parts := self._parts(scan)):
            scheme, _, rest = self._starts(scan)[0].partition("://")
            return self._in_store(scheme, *rest.lstrip("/").partition("/")[::2])
        folder = self._on_disk(self._root(*parts[0]))
        is_relative = not scan.files[0].path.startswith(("/", "file:")) and folder.is_relative_to(Path.cwd())
        return str(folder.relative_to(Path.cwd()) if is_relative else folder)

    def _starts(self, scan: Scan) -> list[str]:
        is_list = scan.source.startswith("[") and not scan.call.startswith("read_parquet('")
        patterns = run(self._con, "SELECT ?::VARCHAR[]", scan.source)[0][0] if is_list else [scan.source]
        return list(map(_before_wildcard, patterns))

    def _in_store(self, scheme: str, bucket: str, key: str) -> str:
        """At the top of the bucket, as it would take a listing of the lake to find how far the table reaches."""
        names = [name for name in key.split("/") if name and "=" not in name and not _NUMBERED.fullmatch(name)]
        top = f"{scheme}://{bucket}/"
        starts = (start for scan in self._scans for start in self._starts(scan))
        fills_bucket = not names or not key.startswith(f"{names[0]}/") or top in starts
        if fills_bucket or scheme in ("http", "https"):
            return str(self._on_disk(Path.cwd() / (names or [bucket or scheme])[-1]))
        folder = next(
            name
            for name in _new_names(top + names[-1])
            if name not in self._given and not run(self._con, "FROM glob(?) LIMIT 1", f"{name}/**")
        )
        self._given.add(folder)
        return folder

    def _on_disk(self, root: Path) -> Path:
        """Beside the table. If that is inside another or can't be written, it is here, or with the temporary files."""
        for wanted in (root.parent, Path.cwd(), Path(tempfile.gettempdir())):
            parent = wanted
            while parent != parent.parent and (table := self._table_around(parent)):
                parent = table.parent
            if parent != parent.parent and os.access(parent, os.W_OK):
                names = map(Path, _new_names(str(parent / (root.name or "table"))))
                folder = next(name for name in names if name.resolve() not in self._given and not os.path.lexists(name))
                self._given.add(folder.resolve())
                return folder
        raise duckdb.IOException(f"there is no folder outside {root} for a copy of it; run this from another folder")

    def _table_around(self, folder: Path) -> Path | None:
        return next((root for root in self._roots if folder.resolve().is_relative_to(root)), None)

    @cached_property
    def _roots(self) -> list[Path]:
        """A link may lead into a table, or out of one."""
        parts = [part for scan in self._scans for part in self._parts(scan)]
        roots: list[Path] = []
        for start, file in [*parts, *((start.resolve(), file.resolve()) for start, file in parts)]:
            if not any(root in start.parents for root in roots):
                roots.append(self._root(start if file.is_relative_to(start) else file, file))
        return [root.resolve() for root in roots]

    def _parts(self, scan: Scan) -> list[tuple[Path, Path]]:
        """Each folder or file on disk that a scan names, with one of its files."""
        files = [_local(file.path) for file in scan.files if not _URL.match(file.path)]
        inside = {part: file for file in reversed(files) for part in (file, *file.parents)}
        named = [(start, inside[start]) for start in map(_local, self._starts(scan)) if start in inside]
        return named or [(file, file) for file in files[:1]]

    def _root(self, start: Path, file: Path) -> Path:
        """The top of the table that `start` is a part of. A file that stands alone is its own."""
        root = start
        for folder in takewhile(_may_be_table, (start, *start.parents)):
            if "=" in folder.name:
                root = folder.parent
            elif any(any(folder.glob(marker)) for marker in _MARKERS):
                root = folder.parent if folder.parent.suffix == ".db" else folder  # Paimon lists a database's folders.
        while _may_be_table(root.parent):
            if _NUMBERED.fullmatch(root.name) or self._has_twin(root, file):
                root = root.parent
            elif root == file and _may_be_table(root.parent.parent) and self._has_twin(root.parent, file):
                root = root.parent.parent
            else:
                break
        return root

    def _has_twin(self, part: Path, file: Path) -> bool:
        """Whether a neighbour of `part` holds, as deep as `file` lies in it, a file with the same columns or more."""
        below = "*/" * (len(file.relative_to(part).parts) - 1) + f"*{file.suffix}"
        neighbours = (path for path in part.parent.glob("*") if path != part and not _EARLIER_COPY.search(path.name))
        firsts = (path if part == file else next(path.glob(below), None) for path in neighbours)
        others = (path for path in firsts if path and path.suffix == file.suffix and path.is_file())
        twins = (path for path in others if not path.resolve().is_relative_to(part.resolve()))  # No link into it.
        own = self._columns(file)
        return any(each and (each <= own or own <= each) for each in map(self._columns, islice(twins, _NEIGHBOURS)))

    def _columns(self, file: Path) -> set[str]:
        try:
            described = run(self._con, "DESCRIBE FROM read_parquet(?, hive_partitioning = false)", escape(str(file)))
        except duckdb.Error:
            return set()
        return {name for name, *_ in described}
