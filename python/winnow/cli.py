"""The `winnow` command."""

from __future__ import annotations

import os
import re
import stat
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO

import duckdb

import winnow
from winnow import demo
from winnow._command.arguments import parse
from winnow._command.formats import HOLD_MANY_RESULTS
from winnow._command.indexing import run_index
from winnow._command.output import held_back, sparing_inputs, streamed
from winnow._command.progress import follow_progress, watched
from winnow._command.results import write_rows, write_table
from winnow._command.sql_text import place_of, read_sql, with_parameters
from winnow._report.words import printable, shortened
from winnow._s3 import serve_s3

_INTERRUPTED = 130
_MAY_REACH_S3 = re.compile(r"(?i)s3a?://|\battach\b|\bread_iceberg\b")  # Importing s3fs takes longer than most queries.
_SETS_UP_HTTPFS = re.compile(r"(?i)\btype\s+'?(s3|aws)\b|\bset\s+(\w+\s+)?s3_|\b(install|load)\s+'?httpfs")


def _discard_output() -> None:
    """Is called once a pipe has been closed, as by `| head`. Python would otherwise complain again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_pipe(out: IO[bytes]) -> bool:
    with suppress(OSError):  # It may be no file at all.
        return stat.S_ISFIFO(os.fstat(out.fileno()).st_mode)
    return False


def _run_statement(
    con: duckdb.DuckDBPyConnection, statement: duckdb.Statement, arguments: Namespace, out: IO[bytes]
) -> bool:
    if arguments.format != "table":
        return write_rows(con, statement, out, arguments.format)
    to_file = bool(arguments.output)
    return write_table(con, statement, out, is_whole=to_file, fits_terminal=sys.stdout.isatty() and not to_file)


def _run_statements(con: duckdb.DuckDBPyConnection, sql: str, arguments: Namespace, out: IO[bytes]) -> None:
    statements = con.extract_statements(sql)
    if not statements:
        raise duckdb.InvalidInputException("there is no SQL to run")
    results = 0
    to_pipe = not arguments.output and _is_pipe(out)
    has_begun = False
    for number, statement in enumerate(statements):
        # A pipe that closes fails the statement, and would so roll its transaction back.
        may_stream = to_pipe and not has_begun and statement.type == duckdb.StatementType.SELECT
        has_begun |= statement.type == duckdb.StatementType.TRANSACTION
        try:
            with (streamed if may_stream else held_back)(out) as held:
                results += watched(con, partial(_run_statement, con, statement, arguments, held))
        except BrokenPipeError:  # The reader has had enough, but later statements may write files.
            if arguments.output:
                raise
            _discard_output()
        except duckdb.Error as error:
            if len(statements) > 1 or "\n" in sql.strip():
                error.add_note(f"In the statement at {shortened(printable(place_of(sql, statements, number)), 200)}")
            raise
    if arguments.output and not results:
        raise duckdb.InvalidInputException(f"{arguments.output} is not written, as the SQL has no result")
    if arguments.output and results > 1 and arguments.format not in HOLD_MANY_RESULTS:
        raise duckdb.InvalidInputException(f"a {arguments.format} file holds one result, and the SQL has {results}")


def _report(
    con: duckdb.DuckDBPyConnection, sql: str, arguments: Namespace, out: IO[bytes], page: IO[bytes] | None
) -> None:
    if arguments.command == "advise":
        text = str(watched(con, lambda: winnow.advise(con, sql)))
    else:
        explanation = watched(con, lambda: winnow.explain(con, sql, compare=arguments.compare))
        text = str(explanation)
        if page:
            page.write(explanation.to_html().encode())
    out.write(f"{text}\n".encode())


def _run(arguments: Namespace) -> None:
    sql = with_parameters(read_sql(arguments.sql, arguments.file), arguments.param)
    with winnow.connect(arguments.database or ":memory:", arguments.read_only) as con, ExitStack() as files:
        if (arguments.database or _MAY_REACH_S3.search(sql)) and not _SETS_UP_HTTPFS.search(sql):
            serve_s3(con)
        follow_progress(con)
        out = files.enter_context(held_back(arguments.output)) if arguments.output else sys.stdout.buffer
        page = files.enter_context(held_back(arguments.html)) if arguments.html else None
        with sparing_inputs(con, arguments.outputs):
            if arguments.command:
                _report(con, sql, arguments, out, page)
            else:
                _run_statements(con, sql, arguments, out)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        if arguments.command == "demo":
            demo.run(arguments.keep, arguments.iceberg, arguments.delta)
        elif arguments.command == "index":
            run_index(arguments)
        else:
            _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
    except (duckdb.Error, OSError) as error:
        print(f"winnow: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":  # DuckDB's form of Ctrl-C.
            raise
        return _INTERRUPTED
    return 0
