"""The command `winnow index`."""

from __future__ import annotations

from argparse import Namespace

import duckdb

import winnow
from winnow._command.progress import follow_progress, watched
from winnow._report.words import counted, printable, size, table
from winnow._s3 import serve_s3
from winnow._sql import run


def _status(con: duckdb.DuckDBPyConnection, source: str | list[str]) -> str:
    parts = winnow.index_status(con, source)
    if not parts:
        return "There is no index."
    rows = [
        [f"{part.part} {part.expression or ''}", size(part.bytes), f"{part.files:,} of {part.files_total:,}"]
        for part in parts
    ]
    problem = [f"A part is left out. {parts[0].problem}"] * bool(parts[0].problem)
    return "\n".join([parts[0].folder, table([["", "size", "files"], *rows]), *problem])


def _build(con: duckdb.DuckDBPyConnection, source: str | list[str], arguments: Namespace) -> str:
    done = winnow.index(con, source, keys=arguments.keys, words=arguments.words, totals=arguments.totals)
    lines = [
        f"Indexed {done.files_added:,} new or changed of {counted(done.files, 'file')}, and forgot "
        f"{done.files_forgotten:,}. The index takes {size(done.bytes)} in {done.folder}"
    ]
    if done.files_not_indexed:
        lines.append(f"{counted(done.files_not_indexed, 'file')} can't be indexed.")
    if done.reason:
        lines.append(done.reason)
    return "\n".join(lines)


def _work(con: duckdb.DuckDBPyConnection, arguments: Namespace) -> str:
    source = arguments.source[0] if len(arguments.source) == 1 else arguments.source
    if arguments.drop:
        folder = winnow.drop_index(con, source)
        return f"Removed the index in {folder}" if folder else "There is no index."
    return _status(con, source) if arguments.status else _build(con, source, arguments)


def run_index(arguments: Namespace) -> None:
    with winnow.connect() as con:
        if any(path.lower().startswith("s3://") for path in (*arguments.source, arguments.directory)):
            serve_s3(con)
        follow_progress(con)
        run(con, "SET winnow_index_directory = ?", arguments.directory)
        if arguments.memory_limit:
            run(con, "SET memory_limit = ?", arguments.memory_limit)
        print(printable(watched(con, lambda: _work(con, arguments))))
