"""Finds how a table grows: by which Hive folders, and by which column one asks for its latest rows."""

from __future__ import annotations

from glob import escape
from urllib.parse import unquote

import duckdb

from winnow._report.layout import Folders
from winnow._report.prediction import bytes_read_now
from winnow._report.trace import Scan, trace
from winnow._sql import identifier, run

_MAX_TRIED = 3  # Each column that might be the time takes a query.


def folders_of(con: duckdb.DuckDBPyConnection, scan: Scan) -> Folders:
    columns = [name for name, *_ in run(con, f"DESCRIBE FROM {scan.call}")]
    paths = [[part for part in file.path.split("/")[:-1] if "=" in part] for file in scan.files]
    names = dict.fromkeys(unquote(part.partition("=")[0]) for part in paths[0])
    if not (keys := [name for name in names if name in columns]):
        return Folders()
    stored = run(con, "DESCRIBE FROM read_parquet(?, hive_partitioning = false)", escape(scan.files[0].path))
    return Folders(keys, len(set(map(tuple, paths))), any(name in keys for name, *_ in stored), columns)


def latest_rows(con: duckdb.DuckDBPyConnection, scans: list[Scan], folders: Folders) -> tuple[str, Scan] | None:
    """Runs "the latest ten" with the workload's columns, by the time that serves it best. Returns that time and scan.

    A table with no time may have an integer that ascends.
    """
    call, used = scans[0].call, [column for scan in scans for column in scan.columns]
    types = {name: kind for name, kind, *_ in run(con, f"DESCRIBE FROM {call}") if name not in folders.keys}
    times = [name for name, kind in types.items() if kind.startswith(("TIMESTAMP", "DATE")) and kind[-1] != "]"]
    integers = [name for name, kind in types.items() if kind in ("INTEGER", "BIGINT", "UBIGINT")]
    tried = []
    for name in (times or integers)[:_MAX_TRIED]:
        columns = ", ".join(map(identifier, dict.fromkeys([name, *used])))
        for scan in trace(con, f"SELECT {columns} FROM {call} ORDER BY 1 DESC LIMIT 10")[:1]:
            if scan.row_groups and (times or 2 * bytes_read_now(scan) < sum(each.bytes for each in scan.row_groups)):
                tried.append((name, scan))
    return min(tried, key=lambda each: bytes_read_now(each[1]), default=None)
