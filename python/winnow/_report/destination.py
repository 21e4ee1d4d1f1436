"""Chooses where the `COPY` that `advise` prints will write: a new folder outside every table of the workload.

A query may read only a part of a table, and a copy inside the rest would make its rows count twice. So a table is
assumed to start at the highest folder that shows any sign of belonging to it.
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
_NUMBERED = re.compile(r"[\d_-]+")  # It matches folders such as those in `2025/01/06`.
_EARLIER_COPY = re.compile(r"_sorted\d*$")
# These mark the top folder of a table, in the common table formats and in the output of Spark.
_MARKERS = ("schema/schema-0", "_delta_log", "metadata/*.metadata.json", ".hoodie", "_SUCCESS", "_metadata")
_NEIGHBOURS = 8  # Comparing with more neighbours would find more parts of a table, but each costs a footer.


def _local(path: str) -> Path:
    local = Path(re.sub(r"^file:(//)?", "", path)).expanduser().absolute()
    return local.resolve() if ".." in local.parts else local


def _before_wildcard(pattern: str) -> str:
    """Returns a plain path whole, and for a glob the folder that holds all its matches."""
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
        """Returns a new folder for a copy of the scan's table. No two calls return the same one."""
        if not (parts := self._parts(scan)):
            scheme, _, rest = self._starts(scan)[0].partition("://")
            return self._choose_in_store(scheme, *rest.lstrip("/").partition("/")[::2])
        folder = self._choose_on_disk(self._root(*parts[0]))
        is_relative = not scan.files[0].path.startswith(("/", "file:")) and folder.is_relative_to(Path.cwd())
        return str(folder.relative_to(Path.cwd()) if is_relative else folder)

    def _starts(self, scan: Scan) -> list[str]:
        is_list = scan.source.startswith("[") and not scan.call.startswith("read_parquet('")
        patterns = run(self._con, "SELECT ?::VARCHAR[]", scan.source)[0][0] if is_list else [scan.source]
        return list(map(_before_wildcard, patterns))

    def _choose_in_store(self, scheme: str, bucket: str, key: str) -> str:
        """Chooses a folder at the top of the bucket, as finding how far the table reaches would take a full listing."""
        names = [name for name in key.split("/") if name and "=" not in name and not _NUMBERED.fullmatch(name)]
        top = f"{scheme}://{bucket}/"
        starts = (start for scan in self._scans for start in self._starts(scan))
        fills_bucket = not names or not key.startswith(f"{names[0]}/") or top in starts
        if fills_bucket or scheme in ("http", "https"):
            return str(self._choose_on_disk(Path.cwd() / (names or [bucket or scheme])[-1]))
        folder = next(
            name
            for name in _new_names(top + names[-1])
            if name not in self._given and not run(self._con, "FROM glob(?) LIMIT 1", f"{name}/**")
        )
        self._given.add(folder)
        return folder

    def _choose_on_disk(self, root: Path) -> Path:
        """Chooses a folder outside all tables: near this one, or else in the current or the temporary folder."""
        for wanted in (root.parent, Path.cwd(), Path(tempfile.gettempdir())):
            parent = wanted
            while parent != parent.parent and (table := self._find_enclosing_table(parent)):
                parent = table.parent
            if parent != parent.parent and os.access(parent, os.W_OK):
                names = map(Path, _new_names(str(parent / (root.name or "table"))))
                folder = next(name for name in names if name.resolve() not in self._given and not os.path.lexists(name))
                self._given.add(folder.resolve())
                return folder
        raise duckdb.IOException(f"there is no folder outside {root} for a copy of it; run this from another folder")

    def _find_enclosing_table(self, folder: Path) -> Path | None:
        return next((root for root in self._roots if folder.resolve().is_relative_to(root)), None)

    @cached_property
    def _roots(self) -> list[Path]:
        """Lists the top folder of each table. Paths count both as given and resolved, as a link may lead in or out."""
        parts = [part for scan in self._scans for part in self._parts(scan)]
        roots: list[Path] = []
        for start, file in [*parts, *((start.resolve(), file.resolve()) for start, file in parts)]:
            if not any(root in start.parents for root in roots):
                roots.append(self._root(start if file.is_relative_to(start) else file, file))
        return [root.resolve() for root in roots]

    def _parts(self, scan: Scan) -> list[tuple[Path, Path]]:
        """Returns each local folder or file that a scan names, paired with one of the scan's files in it."""
        files = [_local(file.path) for file in scan.files if not _URL.match(file.path)]
        inside = {part: file for file in reversed(files) for part in (file, *file.parents)}
        named = [(start, inside[start]) for start in map(_local, self._starts(scan)) if start in inside]
        return named or [(file, file) for file in files[:1]]

    def _root(self, start: Path, file: Path) -> Path:
        """Returns the top folder of the table that `start` is part of, or the file itself if it stands alone."""
        root = start
        for folder in takewhile(_may_be_table, (start, *start.parents)):
            if "=" in folder.name:
                root = folder.parent
            elif any(any(folder.glob(marker)) for marker in _MARKERS):
                root = folder.parent if folder.parent.suffix == ".db" else folder  # Each folder in a `.db` is a table.
        while _may_be_table(root.parent):
            if _NUMBERED.fullmatch(root.name) or self._has_twin(root, file):
                root = root.parent
            elif root == file and _may_be_table(root.parent.parent) and self._has_twin(root.parent, file):
                root = root.parent.parent
            else:
                break
        return root

    def _has_twin(self, part: Path, file: Path) -> bool:
        """Whether a sibling of `part` has a file as deep as `file`, with a subset or superset of its columns."""
        below = "*/" * (len(file.relative_to(part).parts) - 1) + f"*{file.suffix}"
        neighbours = (path for path in part.parent.glob("*") if path != part and not _EARLIER_COPY.search(path.name))
        firsts = (path if part == file else next(path.glob(below), None) for path in neighbours)
        others = (path for path in firsts if path and path.suffix == file.suffix and path.is_file())
        # A link into `part` is no evidence of another part.
        twins = (path for path in others if not path.resolve().is_relative_to(part.resolve()))
        own = self._columns(file)
        return any(each and (each <= own or own <= each) for each in map(self._columns, islice(twins, _NEIGHBOURS)))

    def _columns(self, file: Path) -> set[str]:
        try:
            described = run(self._con, "DESCRIBE FROM read_parquet(?, hive_partitioning = false)", escape(str(file)))
        except duckdb.Error:
            return set()
        return {name for name, *_ in described}
