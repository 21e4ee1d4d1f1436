"""A plugin for dbt-duckdb. In a profile: `plugins: [{module: winnow.dbt}]`."""

from __future__ import annotations

from typing import Any

import duckdb
from dbt.adapters.duckdb.credentials import DuckDBCredentials, Extension
from dbt.adapters.duckdb.extension_repositories import install_and_load_extension
from dbt.adapters.duckdb.plugins import BasePlugin

from winnow._connection import finish_opening, split_config
from winnow._s3 import serve_s3

_HISTORY_SIZE = 10_000  # A dbt run has many queries, so it trades some memory for a longer history of scans.
# dbt sets these up before it calls a plugin, while unsigned extensions are still allowed. Extensions, including those
# that a secret needs, would then load unchecked, and file systems would lack Winnow's adapter. So the plugin hides
# these fields from dbt, and sets them up itself once Winnow is loaded.
_PUT_OFF = ("extensions", "_secrets", "filesystems")


class Plugin(BasePlugin):  # type: ignore[misc]
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._later: dict[str, Any] = {}
        self._put_off: dict[str, Any] = {}

    def update_connection_config(self, creds: DuckDBCredentials, config: dict[str, Any]) -> None:
        first, later = split_config(config)
        self._later = {"winnow_history_size": _HISTORY_SIZE} | later
        config.clear()
        config.update(first)
        self._profile = creds
        self._put_off = self._put_off or {name: getattr(creds, name) for name in _PUT_OFF}
        vars(creds).update({name: [] for name in _PUT_OFF})

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        vars(self._profile).update(self._put_off)
        finish_opening(conn, self._later)
        for extension in self._profile.extensions or []:
            if isinstance(extension, str):
                conn.install_extension(extension)
                conn.load_extension(extension)
            else:
                install_and_load_extension(conn, Extension(**extension))
        for sql in self._profile.secrets_sql():
            conn.execute(sql).fetchall()
        for spec in self._profile.filesystems or []:
            import fsspec

            options = {name: value for name, value in spec.items() if name != "fs"}
            conn.register_filesystem(fsspec.filesystem(spec["fs"], **options))
        if not any(name.lower().startswith("s3_") for name in self._profile.settings or {}):  # Those are for httpfs.
            serve_s3(conn)
