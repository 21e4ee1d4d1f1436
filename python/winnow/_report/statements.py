"""Runs the SQL that a report is about, without its rows and without changing any data."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from winnow._report.words import shortened

_SETTING_UP = re.compile(
    r"(SET|RESET|USE|LOAD|INSTALL|ATTACH) "
    r"|CREATE (OR REPLACE )?((TEMP|TEMPORARY) \w+|(RECURSIVE )?VIEW|MACRO|FUNCTION|TYPE|SCHEMA|SECRET) "
)


def _words(sql: str) -> str:
    """The start of each token that is no comment, in capitals."""
    data = sql.encode()
    starts = [start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    return "".join(re.split(rb"\W", data[start : start + 20])[0].decode().upper() + " " for start in starts)


def _is_query(statement: duckdb.Statement) -> bool:
    is_pivot = statement.type == duckdb.StatementType.MULTI and _words(statement.query).startswith("PIVOT ")
    return is_pivot or statement.type == duckdb.StatementType.SELECT


def queries(con: duckdb.DuckDBPyConnection, sql: str) -> Iterator[str]:
    """Yields the queries, and runs the statements between them that only set something up. Refuses any other."""
    statements = con.extract_statements(sql)
    for statement in statements:
        if not _is_query(statement) and not _SETTING_UP.match(_words(statement.query)):
            raise duckdb.InvalidInputException(
                f"this statement could change data, so it is not run: {shortened(statement.query, 80)}\n"
                "Give the query inside it. Views, macros, temporary tables, SET and ATTACH may come before."
            )
    if not any(map(_is_query, statements)):
        raise duckdb.InvalidInputException("there is no query in the SQL")
    for statement in statements:
        if _is_query(statement):
            yield statement.query.strip().removesuffix(";")
        else:
            con.execute(statement.query).fetchall()


def profile(con: duckdb.DuckDBPyConnection, query: str, parameters: object) -> dict[str, Any]:
    """Runs a query to its end, and returns DuckDB's profile in the place of its rows."""
    [(_, text)] = con.execute(f"EXPLAIN (ANALYZE, FORMAT json)\n{query}", parameters).fetchall()
    return dict(json.loads(text))


@contextmanager
def switched(con: duckdb.DuckDBPyConnection, setting: str, value: bool) -> Iterator[None]:
    """Changes one of Winnow's switches for a while."""
    current = f"SELECT current_setting('{setting}')"
    before = con.execute(current).fetchall()
    con.execute(f"SET SESSION {setting} = {value}").fetchall()
    try:
        yield
    finally:
        with suppress(duckdb.TransactionException):  # The error that ended the user's transaction is the one to show.
            con.execute(f"RESET SESSION {setting}").fetchall()
            if con.execute(current).fetchall() != before:
                con.execute(f"SET SESSION {setting} = ?", before[0]).fetchall()
