"""The `winnow` command."""

from __future__ import annotations

import argparse
import codecs
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import duckdb

import winnow
from winnow import demo
from winnow._sql import literal

_EXAMPLES = """examples:
  winnow "FROM 'events/*/*.parquet' ORDER BY ts DESC LIMIT 10"
  winnow --csv --file report.sql > report.csv
  winnow --json < report.sql
  winnow demo
"""
_COPY_OPTIONS = {"csv": "FORMAT csv, HEADER", "json": "FORMAT json, ARRAY"}
_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')
_TABLE_ROWS = 1000
_INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="winnow",
        description="Runs SQL on DuckDB, reading only the Parquet pages that can change the answer.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("sql", nargs="?", help="the SQL, a .sql file, or 'demo'; by default, standard input")
    source.add_argument("-f", "--file", type=Path, help="read the SQL from this file")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--format", choices=["table", *_COPY_OPTIONS], default="table", help="default: table")
    for name in _COPY_OPTIONS:
        output.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}")
    parser.add_argument("--version", action="version", version=f"winnow {winnow.__version__}")
    return parser


def decode_sql(data: bytes) -> str:
    """Reads UTF-8, and what Windows saves: a byte order mark, UTF-16, its Western code page, CRLF, a final Ctrl-Z."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16")
    elif b"\0" in data[:2]:
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252")
            print("winnow: the SQL is not UTF-8, so it is read as Windows-1252", file=sys.stderr)
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _read_sql(sql: str | None, file: Path | None) -> str:
    if sql is not None and sql.lower().endswith(".sql") and (len(sql.split()) == 1 or os.path.lexists(sql)):
        file = Path(sql)
    elif sql not in (None, "-"):
        return str(sql)
    try:
        return decode_sql(file.read_bytes() if file else sys.stdin.buffer.read())
    except UnicodeDecodeError as error:
        raise OSError(f"{file or 'standard input'} is not text: {error.reason}") from None


def _quote_nans(line: bytes) -> bytes:
    """DuckDB writes NaN and Infinity bare, which JSON doesn't allow."""
    if b"NaN" not in line and b"Infinity" not in line:
        return line
    return _STRING_OR_NAN.sub(lambda found: found[0] if found[0].startswith(b'"') else b'"%s"' % found[0], line)


def _print_result(result: duckdb.DuckDBPyRelation, output_format: str) -> None:
    if output_format == "table":
        result.show(max_rows=_TABLE_ROWS, max_width=None if sys.stdout.isatty() else 1_000_000)
        return
    # By way of a file, so that a query that fails part of the way through prints nothing.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        result.query("winnow_result", f"COPY winnow_result TO {literal(path)} ({_COPY_OPTIONS[output_format]})")
        with path.open("rb") as lines:
            sys.stdout.buffer.writelines(map(_quote_nans, lines) if output_format == "json" else lines)


def _run_statements(con: duckdb.DuckDBPyConnection, sql: str, output_format: str) -> None:
    con.sql("SET enable_progress_bar = false")  # It would be drawn into the output.
    statements = con.extract_statements(sql)
    if not statements:
        raise duckdb.InvalidInputException("there is no SQL to run")
    for statement in statements:
        result: duckdb.DuckDBPyRelation | None = con.sql(statement)
        if result is not None:
            _print_result(result, output_format)


def _run(sql: str, output_format: str) -> None:
    # On another thread, as the one that runs a query may not see a Ctrl-C before its end.
    with winnow.connect() as con, ThreadPoolExecutor(1) as thread:
        running = thread.submit(_run_statements, con, sql, output_format)
        try:
            running.result()
        except KeyboardInterrupt:
            while wait([running], timeout=0.05).not_done:
                con.interrupt()
            raise


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.sql is None and arguments.file is None and sys.stdin.isatty():
        parser.error("give the SQL as an argument, in a file or on standard input")
    try:
        if arguments.sql == "demo":
            demo.run()
        else:
            _run(_read_sql(arguments.sql, arguments.file), arguments.format)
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
