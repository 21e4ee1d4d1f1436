"""Puts text into SQL where a parameter is not allowed, and runs Winnow's own statements."""

from __future__ import annotations

from typing import Any

import duckdb


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def run(con: duckdb.DuckDBPyConnection, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Fetches even where there is nothing to fetch, as an unfinished result would block the user's next query."""
    return con.execute(sql, parameters).fetchall()


def in_transaction(con: duckdb.DuckDBPyConnection) -> bool:
    """Outside of one, each statement has a transaction of its own."""
    return run(con, "SELECT current_transaction_id()") == run(con, "SELECT current_transaction_id()")
