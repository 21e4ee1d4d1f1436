"""Runs the SQL that a report is about, without its rows and without changing any data.

`src/duckdb/plan/write_guard.cpp` decides what a statement may do, as it sees the statement after binding.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import duckdb
from duckdb import StatementType

from winnow._connection import load
from winnow._report.words import shortened
from winnow._sql import in_transaction, literal, run

_GUARD = "winnow_guard_writes"
_SETTING_UP = (StatementType.SET, StatementType.LOAD, StatementType.ATTACH, StatementType.CREATE)


def _refusal(sql: str, cause: str) -> duckdb.Error:
    return duckdb.InvalidInputException(
        f"this statement could change data, so it is not run: {shortened(sql, 80)}\n{cause}\n"
        "Give only the query. Views, macros, temporary tables, SET and ATTACH may come before it."
    )


@contextmanager
def _guarded(con: duckdb.DuckDBPyConnection, sql: str) -> Iterator[None]:
    """Guards one statement against writing. The guard is set anew for each, so none can switch it off for the next."""
    run(con, f"SET SESSION {_GUARD} = true")
    try:
        yield
    except duckdb.PermissionException as error:
        _, is_refusal, cause = str(error).partition(f"{_GUARD}: ")
        if is_refusal:
            raise _refusal(sql, f"I{cause.splitlines()[0][1:]}.") from None
        raise
    finally:
        run(con, f"RESET SESSION {_GUARD}")


def _kind(statement: duckdb.Statement) -> StatementType:
    """A PIVOT turns any statement into several, and only its first word then tells what it was."""
    if statement.type != StatementType.MULTI:
        return statement.type
    first = next(start for start, kind in duckdb.tokenize(statement.query) if kind != duckdb.token_type.comment)
    text = statement.query.encode()[first:].upper()
    if text.startswith((b"PIVOT", b"SELECT", b"FROM", b"WITH", b"(")):
        return StatementType.SELECT
    return StatementType.CREATE if text.startswith(b"CREATE") else StatementType.MULTI


def _set_up_and_yield(con: duckdb.DuckDBPyConnection, statements: list[duckdb.Statement]) -> Iterator[str]:
    for statement in statements:
        if _kind(statement) == StatementType.SELECT:
            yield statement.query.strip().removesuffix(";")
        else:
            with _guarded(con, statement.query):
                con.execute(statement).fetchall()


@contextmanager
def _seeing_callers_frames(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """DuckDB looks for a data frame only among the variables of the function that runs a query, which here is ours."""
    [(is_locked, sees_all)] = run(
        con, "SELECT current_setting('lock_configuration'), current_setting('python_scan_all_frames')"
    )
    with nullcontext() if is_locked or sees_all else switched(con, "python_scan_all_frames", True):
        yield


@contextmanager
def queries(con: duckdb.DuckDBPyConnection, sql: str) -> Iterator[Iterator[str]]:
    """Gives the queries, and runs the statements between them that only set something up. Refuses any other.

    At the end, it undoes those that replaced something or would be stored in a file.
    """
    statements = load(con).extract_statements(sql)
    for statement in statements:
        if _kind(statement) not in (StatementType.SELECT, *_SETTING_UP):
            raise _refusal(statement.query, "It is no query, and sets up none.")
    if StatementType.SELECT not in map(_kind, statements):
        raise duckdb.InvalidInputException("there is no query in the SQL, and nothing that could change data is run")
    was_in_transaction = in_transaction(con)
    [(search_path,)] = run(con, "SELECT current_setting('search_path')")
    # That setting can't be restored in a transaction that has failed, so it is left alone in the user's.
    with nullcontext() if was_in_transaction else _seeing_callers_frames(con):
        try:
            yield _set_up_and_yield(con, statements)
        finally:
            if not was_in_transaction and _roll_back(con):
                run(con, f"SET search_path = {literal(search_path)}")  # It may name a schema that is gone.


def _roll_back(con: duckdb.DuckDBPyConnection) -> bool:
    """Rolls back, and returns whether there was a transaction."""
    try:
        con.rollback()
    except duckdb.TransactionException:
        return False
    return True


def profile(con: duckdb.DuckDBPyConnection, query: str, parameters: object) -> dict[str, Any]:
    """Runs a query to its end, and returns DuckDB's profile in the place of its rows."""
    with _guarded(con, query):
        [(_, text)] = con.execute(f"EXPLAIN (ANALYZE, FORMAT json)\n{query}", parameters).fetchall()
    return dict(json.loads(text))


@contextmanager
def switched(con: duckdb.DuckDBPyConnection, setting: str, value: bool | str) -> Iterator[None]:
    """Changes a setting for the block.

    It works out beforehand how to restore the setting, as a transaction that has failed would answer no query.
    """
    current = f"SELECT current_setting('{setting}')"
    [(before,)] = run(con, current)
    run(con, f"RESET SESSION {setting}")
    old = f"{before:d}" if isinstance(before, bool) else literal(before)  # Casting a string takes a transaction.
    restore = f"RESET SESSION {setting}" if run(con, current) == [(before,)] else f"SET SESSION {setting} = {old}"
    run(con, f"SET SESSION {setting} = {literal(value)}")
    try:
        yield
    finally:
        run(con, restore)
