"""The command's arguments, and its help."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import winnow
from winnow._command.results import COPY_OPTIONS

_EXIT_CODES = "exit codes: 0 done, 1 an error in the SQL or a file, 2 wrong arguments, 130 Ctrl-C"
# By command: what it does, and the rest of its help.
_HELP = {
    "": (
        "Runs SQL on DuckDB, reading only the Parquet pages that can change the answer.",
        """other commands:
  winnow explain SQL    what was skipped, by which rule, and what stopped more skipping
  winnow advise SQL     the layout in which these queries would read least
  winnow demo           stock DuckDB and Winnow side by side

examples:
  winnow "FROM 'events/*/*.parquet' ORDER BY ts DESC LIMIT 10"
  winnow --file report.sql --output report.csv
  winnow --json < report.sql""",
    ),
    "explain": (
        "Runs a query, and shows what each scan skipped, by which rule, and what stopped more skipping.",
        """examples:
  winnow explain "FROM 'events/*/*.parquet' WHERE status = 500 ORDER BY ts DESC LIMIT 100"
  winnow explain report.sql --compare --html report.html""",
    ),
    "advise": (
        "Runs each query once, and recommends the layout in which they would read least. It changes no table.",
        """examples:
  winnow advise "FROM 'events/*/*.parquet' WHERE user_id = 42"
  winnow advise workload.sql --output advice.txt""",
    ),
}


def _parser(command: str) -> argparse.ArgumentParser:
    description, rest = _HELP[command]
    parser = argparse.ArgumentParser(
        prog=f"winnow {command}".strip(),
        description=description,
        epilog=f"{rest}\n\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=command, format=None, html=None)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("sql", nargs="?", help="the SQL, or a .sql file; by default, standard input")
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
    parser.add_argument("--version", action="version", version=f"winnow {winnow.__version__}")
    return parser


def parse(words: Sequence[str]) -> argparse.Namespace:
    command = words[0] if words and words[0] in _HELP else ""
    parser = _parser(command)
    arguments = parser.parse_args(words[1:] if command else words)
    if arguments.sql is None and arguments.file is None and sys.stdin.isatty():
        parser.error("give the SQL as an argument, in a file or on standard input")
    for path in (arguments.output, arguments.html):
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"can't write {path}: {'it is a folder' if path.is_dir() else 'its folder is missing'}")
    suffix = arguments.output.suffix.lower().removeprefix(".") if arguments.output else ""
    arguments.format = arguments.format or (suffix if suffix in COPY_OPTIONS else "table")
    if arguments.format == "parquet" and not (arguments.output and not command):
        parser.error("only a query's rows can be Parquet, and they need --output")
    return arguments
