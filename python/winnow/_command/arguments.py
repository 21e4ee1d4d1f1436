"""The command's arguments, and its help."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import winnow
from winnow._command.formats import COPY_OPTIONS, format_for, names_rows
from winnow._command.output import is_same_file
from winnow._command.sql_text import file_of

_EXIT_CODES = "exit codes: 0 done, 1 an error in the SQL or a file, 2 wrong arguments, 130 Ctrl-C"
# For each command, this has its description and the text that ends its help.
_HELP = {
    "": (
        "Runs SQL on DuckDB, reading only the Parquet pages that can change the answer.",
        """other commands:
  winnow explain SQL    what was skipped, by which rule, and what stopped more skipping
  winnow advise SQL     the layout in which these queries would read least
  winnow index TABLE    build an index, for look-ups, searches and totals on any layout
  winnow demo           stock DuckDB and Winnow side by side

examples:
  winnow "FROM 'events/*/*.parquet' ORDER BY ts DESC LIMIT 10"
  winnow --file report.sql --output report.csv
  winnow --json < report.sql
  winnow my.duckdb -c "FROM events WHERE user_id = \\$user" --param user=42""",
    ),
    "explain": (
        "Runs a query, and shows what each scan skipped, by which rule, and what stopped more skipping.",
        """examples:
  winnow explain "FROM 'events/*/*.parquet' WHERE status = 500 ORDER BY ts DESC LIMIT 100"
  winnow explain report.sql --compare --html report.html""",
    ),
    "advise": (
        "Runs the queries, and recommends an index and a layout with which they would read least. It changes no table.",
        """examples:
  winnow advise "FROM 'events/*/*.parquet' WHERE user_id = 42"
  winnow advise workload.sql --output advice.txt""",
    ),
    "index": (
        "Builds or updates a table's index. An option that is left out stays as it was. It changes no table.",
        """examples:
  winnow index 'logs/*/*.parquet' --keys trace_id 'lower(email)' --words message --totals service level
  winnow index 'logs/*/*.parquet'            index new files as before, and forget those that are gone
  winnow index 'logs/*/*.parquet' --status""",
    ),
    "demo": (
        "Writes a small Parquet lake, and runs the same SQL on stock DuckDB and on Winnow.",
        """examples:
  winnow demo                  in a temporary folder
  winnow demo --keep events    in events/, for queries of your own""",
    ),
}


def _add_index_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", help="a glob in quotes, files, or the folder of Parquet files or a table")
    for name, meaning in (
        ("keys", "what is looked up by = or IN: a column, a field, a list, a JSON path, or lower() of one"),
        ("words", "the text that is searched by LIKE or a regular expression"),
        ("totals", "the columns that aggregates group and filter by"),
    ):
        parser.add_argument(f"--{name}", nargs="*", action="extend", metavar="COLUMN", help=meaning)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--status", action="store_true", help="show each part's size, and how many files it covers")
    action.add_argument("--drop", action="store_true", help="remove the index, and nothing else")
    parser.add_argument("--directory", default="", metavar="FOLDER", help="keep it there, and not beside the table")
    parser.add_argument("--memory-limit", metavar="SIZE", help="such as 2GB")


def _parser(command: str) -> argparse.ArgumentParser:
    description, rest = _HELP[command]
    parser = argparse.ArgumentParser(
        prog=f"winnow {command}".strip(),
        description=description,
        epilog=f"{rest}\n\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=command, format=None, html=None)
    parser.add_argument("--version", action="version", version=f"winnow {winnow.__version__}")
    if command == "demo":
        parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the lake in this new or empty folder")
        parser.add_argument("--iceberg", action="store_true", help="also read it as an Iceberg table (needs pyiceberg)")
        parser.add_argument("--delta", action="store_true", help="also read it as a Delta table (needs deltalake)")
        return parser
    if command == "index":
        _add_index_arguments(parser)
        return parser
    parser.add_argument(
        "words", nargs="*", metavar="[DATABASE] SQL", help="the SQL or a .sql file; by default, standard input"
    )
    parser.add_argument("-d", "--database", metavar="FILE", help="open this database; a .duckdb file needs no flag")
    parser.add_argument("--read-only", action="store_true", help="open the database for reading only")
    parser.add_argument("-p", "--param", action="append", default=[], metavar="NAME=VALUE", help="the value of $NAME")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("-c", dest="sql", metavar="SQL", help="run this SQL")
    source.add_argument("-f", "--file", type=Path, help="read the SQL from this file")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file, if all goes well")
    if command == "explain":
        parser.add_argument("--compare", action="store_true", help="also time it, and stock DuckDB")
        parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with a map of the row groups")
    if not command:
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument(
            "--format", choices=["table", *COPY_OPTIONS], help="default: the output's suffix, or table"
        )
        for name in ("csv", "json"):
            formats.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}")
    return parser


def _require_writable(path: Path, arguments: argparse.Namespace) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError("it is a folder" if path.is_dir() else "its folder is missing")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError("it is read-only")
    if is_same_file(path, arguments.file or "/dev/stdin") or is_same_file(path, arguments.database or ""):
        raise ValueError("it is the command's input")
    if len({each.resolve() for each in arguments.outputs}) < len(arguments.outputs):
        raise ValueError("--output and --html name the same file")
    if arguments.command and names_rows(path):
        raise ValueError("its suffix names a format for rows, and this is a report")


def _is_taken(folder: Path) -> bool:
    """Returns whether the path is a file, or a folder that isn't empty.

    A path that can't be inspected counts as free, so that writing there fails with the system's own reason.
    """
    try:
        return any(folder.iterdir())
    except OSError as error:
        return isinstance(error, NotADirectoryError)


def _assign_words(arguments: argparse.Namespace) -> None:
    """Tells a database's name from the SQL, as either may stand alone."""
    words = list(arguments.words)
    has_sql = arguments.sql is not None or arguments.file is not None
    names_database = bool(words) and words[0].lower().endswith((".duckdb", ".ddb", ".db"))
    if names_database and (len(words[0].split()) == 1 or Path(words[0]).exists()) and not arguments.database:
        arguments.database = words.pop(0)
    if len(words) + has_sql > 1:
        raise ValueError("give the SQL once, in quotes")
    if words:
        arguments.sql, arguments.file = words[0], file_of(words[0])
    # A report changes nothing, and a mistyped name must not leave an empty database behind.
    arguments.read_only = bool(arguments.database) and (arguments.read_only or bool(arguments.command))
    if bad := [each for each in arguments.param if "=" not in each]:
        raise ValueError(f"a parameter is written NAME=VALUE, and not {bad[0]}")
    arguments.param = dict(each.split("=", 1) for each in arguments.param)


def parse(words: Sequence[str]) -> argparse.Namespace:
    command = words[0] if words and words[0] in _HELP else ""
    parser = _parser(command)
    arguments = parser.parse_intermixed_args(words[1:] if command else words)
    if command == "index":
        if (arguments.status or arguments.drop) and (arguments.keys, arguments.words, arguments.totals) != (None,) * 3:
            parser.error("--status and --drop take no --keys, --words or --totals")
        return arguments
    if command == "demo":
        if arguments.keep and _is_taken(arguments.keep):
            parser.error(f"can't keep the lake in {arguments.keep}: it exists, and is not an empty folder")
        if arguments.iceberg and not find_spec("pyiceberg"):
            parser.error('--iceberg needs pyiceberg to write the table: pip install ".[demo]"')
        if arguments.delta and not find_spec("deltalake"):
            parser.error('--delta needs deltalake to write the table: pip install ".[demo]"')
        return arguments
    try:
        _assign_words(arguments)
    except ValueError as error:
        parser.error(str(error))
    if arguments.sql is None and arguments.file is None and sys.stdin.isatty():
        parser.error("give the SQL as an argument, in a file or on standard input")
    arguments.outputs = [path for path in (arguments.output, arguments.html) if path]
    for path in arguments.outputs:
        try:
            _require_writable(path, arguments)
            if not command:
                arguments.format = format_for(path, arguments.format)
        except ValueError as error:
            parser.error(f"can't write {path}: {error}")
    arguments.format = arguments.format or "table"
    if arguments.format == "parquet" and not arguments.output:
        parser.error("Parquet needs --output")
    return arguments
