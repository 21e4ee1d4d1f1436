"""Runs a statement, and writes its rows in the format that was asked for.

A query is bound only once, as each bind of a reader takes the start of a pipe for itself. So it is never given to
`con.sql` alone, which binds it to learn its columns, and again to run it.
"""

from __future__ import annotations

import io
import os
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from typing import IO

import duckdb
from duckdb import StatementType

from winnow._command.formats import COPY_OPTIONS
from winnow._sql import literal, run

_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')
_SHOWN_ROWS = 1000
_DRAWN_ROWS = 10_000  # DuckDB's table takes no more, and from there on says only that there are more.


def _quote_nans(line: bytes) -> bytes:
    """DuckDB writes NaN and Infinity bare, which JSON doesn't allow."""
    if b"NaN" not in line and b"Infinity" not in line:
        return line
    return _STRING_OR_NAN.sub(lambda found: found[0] if found[0].startswith(b'"') else b'"%s"' % found[0], line)


def _in_parentheses(statement: duckdb.Statement) -> str:
    sql = statement.query.encode()
    ends = (start for start, kind in duckdb.tokenize(statement.query) if kind == duckdb.token_type.operator)
    return f"({sql[: next((end for end in ends if sql[end : end + 1] == b';'), None)].decode().strip()}\n)"


def _held_rows(con: duckdb.DuckDBPyConnection, statement: duckdb.Statement) -> duckdb.DuckDBPyRelation | None:
    """Of any statement but a query. What SET, CREATE and their like return is a status, and no rows."""
    result = con.sql(statement)
    if result is None or result._return_type != "query_result":
        return None
    may_return_success = statement.type in (StatementType.CALL, StatementType.PRAGMA, StatementType.CREATE)
    return None if may_return_success and result.columns == ["Success"] else result


def _first_rows(con: duckdb.DuckDBPyConnection, query: duckdb.Statement) -> duckdb.DuckDBPyRelation:
    """Of a script, `con.sql` runs all but the last statement at once, and keeps the last rows that it saw."""
    no_rows = "\n;RESET VARIABLE winnow_unused"
    try:
        return con.sql(f"FROM {_in_parentheses(query)} LIMIT {_DRAWN_ROWS}{no_rows}")
    except duckdb.BinderException as error:
        if "must be at the top level" not in str(error):
            raise
        return con.sql(query.query + no_rows)  # It has a CTE that writes.


def write_table(
    con: duckdb.DuckDBPyConnection, statement: duckdb.Statement, out: IO[bytes], *, is_whole: bool, fits_terminal: bool
) -> bool:
    """Whether the statement has a result. With `is_whole`, no row is left out."""
    if statement.type == StatementType.EXPLAIN:
        out.writelines(f"{plan}\n".encode() for _, plan in con.execute(statement).fetchall())
        return True
    rows = _first_rows(con, statement) if statement.type == StatementType.SELECT else _held_rows(con, statement)
    if rows is None:
        return False
    if is_whole and len(rows) >= _DRAWN_ROWS:
        raise duckdb.InvalidInputException(
            f"a drawn table holds under {_DRAWN_ROWS:,} rows. Write to a .csv, .json or .parquet file, or give --format"
        )
    with redirect_stdout(io.StringIO()) as table:
        rows.show(max_rows=_DRAWN_ROWS if is_whole else _SHOWN_ROWS, max_width=None if fits_terminal else 1_000_000)
    out.write(table.getvalue().encode())
    return True


def _copy_through_pipe(copy: Callable[[str], object], forward: Callable[[IO[bytes]], None]) -> None:
    """Has `copy` write to a path, and `forward` read that meanwhile. If `forward` fails, the copy's next write does."""
    reading, writing = os.pipe()

    def read() -> None:
        with os.fdopen(reading, "rb") as lines:
            forward(lines)

    with ThreadPoolExecutor(1) as thread:
        forwarded = thread.submit(read)
        try:
            copy(f"/dev/fd/{writing}")
        finally:
            os.close(writing)
            forwarded.result()


def write_rows(con: duckdb.DuckDBPyConnection, statement: duckdb.Statement, out: IO[bytes], rows_format: str) -> bool:
    """Whether the statement has a result. It is written while the statement runs."""
    rows = None if statement.type == StatementType.SELECT else _held_rows(con, statement)
    if rows is None and statement.type != StatementType.SELECT:
        return False

    def copy(path: str) -> object:
        target = f"TO {literal(path)} ({COPY_OPTIONS[rows_format]}, USE_TMP_FILE false)"
        if rows is None:
            return run(con, f"COPY {_in_parentheses(statement)} {target}")
        return rows.query("winnow_result", f"COPY winnow_result {target}")

    def forward(lines: IO[bytes]) -> None:
        if rows_format in ("json", "jsonl"):
            out.writelines(map(_quote_nans, lines))
        else:
            shutil.copyfileobj(lines, out)

    _copy_through_pipe(copy, forward)
    return True
