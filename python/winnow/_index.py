"""Builds, describes and drops a table's index."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import duckdb

from winnow._sql import run

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class Indexed(NamedTuple):
    """What one run of `index` has done. `reason` says why one of the files is not indexed."""

    folder: str
    bytes: int
    files: int
    files_added: int
    files_forgotten: int
    files_not_indexed: int
    reason: str | None


class IndexPart(NamedTuple):
    part: str
    expression: str | None
    bytes: int
    files: int
    files_total: int
    folder: str
    problem: str | None


def as_list(texts: Sequence[str] | None) -> list[str] | None:
    """A lone string is one name, and not a list of letters."""
    return None if texts is None else [texts] if isinstance(texts, str) else list(texts)


def _argument(source: Source) -> Any:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else [os.fspath(each) for each in source]


def index(
    con: duckdb.DuckDBPyConnection,
    source: Source,
    *,
    keys: Sequence[str] | None = None,
    words: Sequence[str] | None = None,
    totals: Sequence[str] | None = None,
) -> Indexed:
    """Indexes the new and changed files of a glob, a folder or a table, and forgets those that are gone.

    An option that is left out stays as it was, and an empty list removes that part.
    """
    sql = "CALL winnow_index(?, keys := ?, words := ?, totals := ?)"
    return Indexed(*run(con, sql, _argument(source), *map(as_list, (keys, words, totals)))[0])


def index_status(con: duckdb.DuckDBPyConnection, source: Source) -> list[IndexPart]:
    """Returns each part's size, and how many of the files it covers. With no index, the list is empty."""
    return [IndexPart(*row) for row in run(con, "FROM winnow_index_status(?)", _argument(source))]


def drop_index(con: duckdb.DuckDBPyConnection, source: Source) -> str | None:
    """Removes the index and nothing else. Returns the folder that it was in, or None if there was none."""
    [(folder, segments)] = run(con, "CALL winnow_drop_index(?)", _argument(source))
    return folder if segments else None
