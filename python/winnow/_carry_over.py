"""Copies all that an in-memory database and its connection hold into a new one, for `winnow.install()`."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from winnow._sql import identifier, in_transaction, literal, run

_ROUNDED_SIZE = re.compile(r"^(\d+\.\d)( [KMGTP]iB)$")
_SETTINGS = "SELECT name, value FROM duckdb_settings(include_all := true)"
_USERS = "NOT internal AND database_name IN ('memory', 'temp')"

# This query gives the kind, the name and the definition of everything that DuckDB lists.
_INVENTORY = f"""
    SELECT 'attached database', database_name, path FROM duckdb_databases() WHERE database_name <> 'memory'
    UNION ALL SELECT 'schema', schema_name, comment FROM duckdb_schemas() WHERE {_USERS}
    UNION ALL SELECT 'table', table_name, concat(sql, comment) FROM duckdb_tables() WHERE {_USERS}
    UNION ALL SELECT 'view', view_name, concat(sql, comment) FROM duckdb_views() WHERE {_USERS}
    UNION ALL SELECT 'index', index_name, concat(sql, comment) FROM duckdb_indexes()
    UNION ALL SELECT 'sequence', sequence_name, concat(sql, comment, last_value) FROM duckdb_sequences()
    UNION ALL SELECT 'trigger', trigger_name, concat(sql, comment) FROM duckdb_triggers()
    UNION ALL SELECT 'type', type_name, concat(database_name, labels::VARCHAR, comment) FROM duckdb_types()
              WHERE {_USERS}
    UNION ALL SELECT 'comment on', column_name, table_name || comment FROM duckdb_columns()
              WHERE comment <> ''
    UNION ALL SELECT if(database_name = 'temp', 'temporary macro', 'function'), function_name,
                     concat(macro_definition, comment) FROM duckdb_functions()
    UNION ALL SELECT 'variable', name, concat(type, value) FROM duckdb_variables()
    UNION ALL SELECT 'prepared statement', name, statement FROM duckdb_prepared_statements()"""


class CannotCarryOver(Exception):
    """Something can't be copied. The message names it."""


def _inventory(con: duckdb.DuckDBPyConnection) -> set[tuple[str, str, str | None]]:
    return {*run(con, _INVENTORY), *(("file system", name, None) for name in con.list_filesystems())}


def _require_no_hidden_state(old: duckdb.DuckDBPyConnection) -> None:
    if in_transaction(old):
        raise CannotCarryOver("an open transaction")
    if run(old, "FROM duckdb_connection_count()") != [(1,)]:
        raise CannotCarryOver("other connections or cursors")
    if run(old, "SELECT current_setting('enable_external_access')") == [(False,)]:
        raise CannotCarryOver("enable_external_access = false")
    # DuckDB never shows this setting. Emptying it does nothing if it is empty, and is an error if it isn't.
    try:
        run(old, "SET disabled_filesystems = ''")
    except duckdb.InvalidInputException:
        raise CannotCarryOver("disabled_filesystems or lock_configuration") from None


def _copy_data(old: duckdb.DuckDBPyConnection, new: duckdb.DuckDBPyConnection) -> None:
    """Copies the data through DuckDB's own file format, the only one that holds every type.

    `COPY FROM DATABASE` leaves out temporary tables and variables, so those go through a second file.
    """
    temporary = run(old, "SELECT table_name, sql FROM duckdb_tables() WHERE temporary ORDER BY table_oid")
    variables = [name for (name,) in run(old, "SELECT name FROM duckdb_variables()")]
    stored = [
        (f"temp.main.{identifier(table)}", f"winnow_session.t{number}") for number, (table, _) in enumerate(temporary)
    ]
    [(keeps_order,)] = run(old, "SELECT current_setting('preserve_insertion_order')")
    with tempfile.TemporaryDirectory() as folder:
        attach = [
            f"ATTACH {literal(Path(folder, name))} AS {name} (STORAGE_VERSION 'latest')"
            for name in ("winnow_copy", "winnow_session")
        ]
        try:
            run(old, "SET preserve_insertion_order = true")
            run(old, ";".join([*attach, "COPY FROM DATABASE memory TO winnow_copy"]))
            for table, copy in stored:
                run(old, f"CREATE TABLE {copy} AS FROM {table}")
            for number, name in enumerate(variables):
                run(old, f"CREATE TABLE winnow_session.v{number} AS SELECT getvariable({literal(name)})")
        finally:
            run(old, f"SET preserve_insertion_order = {keeps_order}")
            _detach(old)
        try:
            run(new, ";".join([*attach, "COPY FROM DATABASE winnow_copy TO memory"]))
            for (sql,) in run(old, "SELECT sql FROM duckdb_sequences() WHERE temporary"):
                run(new, sql.replace("CREATE", "CREATE TEMP", 1))
            for (_, create), (table, copy) in zip(temporary, stored, strict=True):
                run(new, f"{create} INSERT INTO {table} FROM {copy}")
            for number, name in enumerate(variables):
                run(new, f"SET VARIABLE {identifier(name)} = (FROM winnow_session.v{number})")
        finally:
            _detach(new)


def _detach(con: duckdb.DuckDBPyConnection) -> None:
    run(con, "DETACH DATABASE IF EXISTS winnow_copy; DETACH DATABASE IF EXISTS winnow_session")


def _definitions(old: duckdb.DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    """Yields a description of each object that a copy of the database lacks, and the statement that creates it."""
    yield from run(
        old,
        """SELECT 'index ' || index_name, sql FROM duckdb_indexes() WHERE database_name = 'temp'
           UNION ALL (SELECT 'view or registered object ' || view_name, sql FROM duckdb_views()
                      WHERE temporary AND NOT internal ORDER BY view_oid)
           UNION ALL SELECT 'trigger ' || trigger_name, sql FROM duckdb_triggers()""",
    )
    for name, statement in run(old, "SELECT name, statement FROM duckdb_prepared_statements()"):
        yield f"prepared statement {name}", f"PREPARE {identifier(name)} AS {statement}"


def _copy_settings(old: duckdb.DuckDBPyConnection, new: duckdb.DuckDBPyConnection, scope: str) -> None:
    """Copies the settings that differ, one at a time in the order of their names, as setting one may change others."""
    wanted = dict(run(old, _SETTINGS))
    names = sorted(wanted)
    current = dict(run(new, _SETTINGS))
    for name in names:
        if current.get(name) != wanted[name]:
            # DuckDB shows a size rounded down to a tenth. Set to exactly that, it would show a tenth less, so add a 1.
            value = wanted[name] and _ROUNDED_SIZE.sub(r"\g<1>1\2", wanted[name])
            run(new, f"SET {scope} {identifier(name)} = ?", value)
            current = dict(run(new, _SETTINGS))
    if changed := [name for name in names if current.get(name) != wanted[name]]:
        raise CannotCarryOver(f"the settings {', '.join(changed)}")


def carry_over(old: duckdb.DuckDBPyConnection, new: duckdb.DuckDBPyConnection) -> None:
    """Copies `old` into `new`, and leaves `old` as it is. Raises `CannotCarryOver` or DuckDB's error if it can't."""
    _require_no_hidden_state(old)
    for (extension,) in run(old, "SELECT extension_name FROM duckdb_extensions() WHERE loaded"):
        run(new, f"LOAD {identifier(extension)}")
    inventory = _inventory(old)
    if inventory - _inventory(new):
        _copy_data(old, new)
    with old.cursor() as old_database, new.cursor() as new_database:
        _copy_settings(old_database, new_database, "GLOBAL")
    _copy_settings(old, new, "SESSION")
    for what, create in list(_definitions(old)):
        try:
            run(new, create)
        except duckdb.Error as error:
            raise CannotCarryOver(what) from error
    missing = {f"{kind} {name}" for kind, name, _ in inventory - _inventory(new)}
    # Only `old` is asked for its secrets, as listing them freezes a database's settings for secrets.
    missing |= {f"secret {name}" for (name,) in run(old, "SELECT name FROM duckdb_secrets() WHERE NOT persistent")}
    if missing:
        raise CannotCarryOver(", ".join(sorted(missing)))
