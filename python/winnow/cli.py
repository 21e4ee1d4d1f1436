"""The `winnow` command."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import duckdb

import winnow
from winnow import demo
from winnow._command.arguments import parse
from winnow._command.progress import follow_progress, watched
from winnow._command.results import write_result
from winnow._command.sql_text import read_sql

_INTERRUPTED = 130


@contextmanager
def _held_back(to: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """Work that fails part of the way through prints nothing, and leaves a file as it was."""
    with tempfile.TemporaryFile() as held:
        yield held
        held.seek(0)
        if isinstance(to, Path):
            with to.open("wb") as file:
                shutil.copyfileobj(held, file)
        else:
            shutil.copyfileobj(held, to)
            to.flush()


def _run_statement(
    con: duckdb.DuckDBPyConnection, statement: duckdb.Statement, arguments: Namespace, out: IO[bytes]
) -> bool:
    result: duckdb.DuckDBPyRelation | None = con.sql(statement)
    if result is not None:
        write_result(result, arguments.format, out, fits_terminal=sys.stdout.isatty() and not arguments.output)
    return result is not None


def _run_statements(con: duckdb.DuckDBPyConnection, sql: str, arguments: Namespace, out: IO[bytes]) -> None:
    statements = con.extract_statements(sql)
    if not statements:
        raise duckdb.InvalidInputException("there is no SQL to run")
    results = 0
    for statement in statements:
        with _held_back(out) as held:
            results += watched(con, partial(_run_statement, con, statement, arguments, held))
    if arguments.format == "parquet" and results != 1:
        raise duckdb.InvalidInputException(f"a Parquet file holds one result, and the SQL has {results}")


def _report(con: duckdb.DuckDBPyConnection, sql: str, arguments: Namespace, out: IO[bytes]) -> None:
    if arguments.command == "advise":
        text = str(watched(con, lambda: winnow.advise(con, sql)))
    else:
        explanation = watched(con, lambda: winnow.explain(con, sql, compare=arguments.compare))
        text = str(explanation)
        if arguments.html:
            arguments.html.write_text(explanation.to_html(), encoding="utf-8")
    out.write(f"{text}\n".encode())


def _run(arguments: Namespace) -> None:
    sql = read_sql(arguments.sql, arguments.file)
    work = _report if arguments.command else _run_statements
    with winnow.connect() as con:
        follow_progress(con)
        if arguments.output:
            with _held_back(arguments.output) as held:
                work(con, sql, arguments, held)
        else:
            work(con, sql, arguments, sys.stdout.buffer)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        if arguments.sql == "demo" and not arguments.command:
            demo.run()
        else:
            _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (duckdb.Error, OSError) as error:
        print(f"winnow: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":  # DuckDB's form of Ctrl-C.
            raise
        return _INTERRUPTED
    return 0
