"""Lets the command and the dbt plugin read `s3://` paths where DuckDB's own extension for them is missing."""

from __future__ import annotations

import importlib
from importlib.util import find_spec

import duckdb


def serve_s3(con: duckdb.DuckDBPyConnection) -> None:
    """Registers s3fs, which finds its keys and endpoint as AWS's own tools do. The user's own set-up comes first."""
    if con.filesystem_is_registered("s3") or not find_spec("s3fs"):
        return
    try:
        con.load_extension("httpfs")
    except duckdb.Error:
        con.register_filesystem(importlib.import_module("s3fs").S3FileSystem())
