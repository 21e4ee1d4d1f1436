"""A plugin for dbt-duckdb. In a profile: `plugins: [{module: winnow.dbt}]`."""

from __future__ import annotations

from typing import Any

import duckdb
from dbt.adapters.duckdb.credentials import DuckDBCredentials
from dbt.adapters.duckdb.plugins import BasePlugin

from winnow._connection import finish_opening, split_config

_HISTORY_SIZE = 10_000


class Plugin(BasePlugin):  # type: ignore[misc]
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._later: dict[str, Any] = {}

    def update_connection_config(self, creds: DuckDBCredentials, config: dict[str, Any]) -> None:
        first, later = split_config(config)
        self._later = {"winnow_history_size": _HISTORY_SIZE} | later
        config.clear()
        config.update(first)

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        finish_opening(conn, self._later)
        # dbt has registered these already, and so without Winnow's adapter.
        for spec in (self.creds.filesystems if self.creds else None) or []:
            import fsspec

            filesystem = fsspec.filesystem(spec["fs"], **{name: value for name, value in spec.items() if name != "fs"})
            protocol = filesystem.protocol
            conn.unregister_filesystem(protocol if isinstance(protocol, str) else protocol[0])
            conn.register_filesystem(filesystem)
