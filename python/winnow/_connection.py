"""Opens DuckDB connections with the extension loaded."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

from winnow._carry_over import CannotCarryOver, carry_over
from winnow._sql import identifier, literal, run

DUCKDB_VERSION = "2.0.1"

_EXTENSION = Path(__file__).with_name("winnow.duckdb_extension")
_UNSIGNED = "allow_unsigned_extensions"
# These would forbid the loading itself, so they are set just after it, in this order.
_RESTRICTIONS = ("disabled_filesystems", "enable_external_access", "lock_configuration")


class LoadError(duckdb.Error):
    """Winnow can't be loaded into this DuckDB."""


def _require_matching_duckdb() -> None:
    if duckdb.__version__ != DUCKDB_VERSION:
        raise LoadError(
            f"Winnow is built for DuckDB {DUCKDB_VERSION}, but {duckdb.__version__} is installed. "
            f"Run: pip install duckdb=={DUCKDB_VERSION}"
        )


def _is_loaded(con: duckdb.DuckDBPyConnection) -> bool:
    return bool(run(con, "FROM duckdb_settings() WHERE name = 'winnow_enabled'"))


def _allows_unsigned(con: duckdb.DuckDBPyConnection) -> bool:
    return run(con, f"SELECT current_setting('{_UNSIGNED}')") == [(True,)]


def _wrap_in_adapter(con: duckdb.DuckDBPyConnection, filesystem: Any) -> Any:
    fsspec = sys.modules.get("fsspec")
    if not fsspec or not isinstance(filesystem, fsspec.AbstractFileSystem) or filesystem.protocol in (None, "abstract"):
        return filesystem  # DuckDB will refuse it with its own error.
    from winnow._fsspec import Adapter

    with con.cursor() as cursor:  # The connection itself may have rows to fetch.
        return Adapter(filesystem) if _is_loaded(cursor) else filesystem


@functools.cache
def _adapt_file_systems() -> None:
    """From now on, a database that has Winnow gets each fsspec file system behind an adapter: see `_fsspec`."""
    register = duckdb.DuckDBPyConnection.register_filesystem

    def register_filesystem(self: duckdb.DuckDBPyConnection, filesystem: Any) -> None:
        """Register a fsspec compliant filesystem"""
        register(self, _wrap_in_adapter(self, filesystem))

    def register_by_default(filesystem: Any, *, connection: duckdb.DuckDBPyConnection | None = None) -> None:
        """Register a fsspec compliant filesystem"""
        register_filesystem(connection or duckdb.default_connection(), filesystem)

    duckdb.DuckDBPyConnection.register_filesystem = register_filesystem  # type: ignore[method-assign]
    duckdb.register_filesystem = register_by_default


def _load_unchecked(con: duckdb.DuckDBPyConnection) -> None:
    # The extension isn't linked to DuckDB. It finds DuckDB's symbols in the Python module, once they are global.
    ctypes.CDLL(sys.modules["_duckdb"].__file__, mode=os.RTLD_GLOBAL | os.RTLD_NOLOAD)
    run(con, f"LOAD {literal(_EXTENSION)}")
    _adapt_file_systems()


def load(con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Loads Winnow into the database of a connection that was opened with `allow_unsigned_extensions`."""
    _require_matching_duckdb()
    if _is_loaded(con):
        return con
    if not _allows_unsigned(con):
        raise LoadError(
            "This database refuses unsigned extensions. Open it with winnow.connect(), "
            f"or with duckdb.connect(config={{'{_UNSIGNED}': True}})."
        )
    _load_unchecked(con)
    return con


def _connect_to_open_database(path: str, read_only: bool, config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    """Connects to a database that this process has open already. DuckDB then wants the settings that it has now."""
    try:
        return load(duckdb.connect(path, read_only, {_UNSIGNED: False} | config))
    except duckdb.ConnectionException as error:
        raise LoadError(
            f"{path} is already open in this process, with other settings or without {_UNSIGNED}. "
            "Close it first, or open it everywhere with winnow.connect() and the same arguments."
        ) from error


def split_config(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the settings with which to open a database, and those that must wait until Winnow is loaded."""
    _require_matching_duckdb()
    first = {name.lower(): value for name, value in config.items()}
    later = {name: first.pop(name) for name in list(first) if name.startswith("winnow_")}
    if str(first.get(_UNSIGNED)).lower() not in ("true", "t", "1", "yes", "y"):
        later[_UNSIGNED] = False
    later |= {name: first.pop(name) for name in _RESTRICTIONS if name in first}
    return first | {_UNSIGNED: True}, later


def finish_opening(con: duckdb.DuckDBPyConnection, later: Mapping[str, Any]) -> None:
    """Loads Winnow, and applies the settings that `split_config` held back."""
    _load_unchecked(con)  # The checks in `load` would take longer than the loading itself.
    for name, value in later.items():
        run(con, f"SET GLOBAL {identifier(name)} = ?", value)


def connect(
    database: str | os.PathLike[str] = ":memory:", read_only: bool = False, config: Mapping[str, Any] | None = None
) -> duckdb.DuckDBPyConnection:
    """Connects like `duckdb.connect`, and loads Winnow. Other unsigned extensions load only if `config` allows it."""
    path = os.fspath(database)
    first, later = split_config(config or {})
    try:
        con = duckdb.connect(path, read_only, first)
    except duckdb.ConnectionException:
        return _connect_to_open_database(path, read_only, dict(config or {}))
    try:
        finish_opening(con, later)
    except BaseException:
        con.close()
        raise
    return con


def install() -> duckdb.DuckDBPyConnection:
    """Makes the module-level `duckdb.sql(...)` use Winnow, and returns the connection that it then uses.

    A running database can't be made to accept the extension, so a new one takes its place, with a copy of all that it
    holds. If something can't be copied, such as a registered frame, it raises `LoadError` and changes nothing.
    """
    _require_matching_duckdb()
    old = duckdb.default_connection()
    in_memory = run(old, "FROM duckdb_databases() WHERE database_name = 'memory' AND path IS NULL")
    if _is_loaded(old) or _allows_unsigned(old) or not in_memory:
        return load(old)
    new = connect()
    try:
        carry_over(old, new)
    except (CannotCarryOver, duckdb.Error) as error:
        new.close()
        raise LoadError(
            f"winnow.install() has changed nothing, as it can't copy this to a new default connection: {error}\n"
            "Call it before any other use of duckdb, or use winnow.connect()."
        ) from error
    duckdb.set_default_connection(new)
    return new
