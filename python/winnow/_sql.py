"""Puts text into SQL where a parameter is not allowed, and runs Winnow's own statements."""

from __future__ import annotations

from typing import Any

import duckdb


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def run(con: duckdb.DuckDBPyConnection, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Runs a statement and always fetches its rows, as an unfinished result would block the user's next query."""
    return con.execute(sql, parameters).fetchall()


def in_transaction(con: duckdb.DuckDBPyConnection) -> bool:
    """Returns whether a transaction is open. If none is, two statements get different transaction ids."""
    return run(con, "SELECT current_transaction_id()") == run(con, "SELECT current_transaction_id()")
