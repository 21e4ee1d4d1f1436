"""Finds the SQL that the command was given."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import duckdb

from winnow._sql import literal

# UTF-32's first, as one of its marks starts with one of UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_PARAMETER = re.compile(rb"\$((?:\w|[\x80-\xff])+)")
_ADVICE = "Save it as UTF-8, or convert it: iconv -f ITS_ENCODING -t UTF-8"


def _decode(data: bytes, name: object) -> str:
    """Guesses nothing, as a literal that is read in another encoding changes the answer."""
    encoding = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), "UTF-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        place = f"byte 0x{data[error.start]:02x} at offset {error.start}, on line {line}"
        raise OSError(f"{name} is not {encoding}: it has the {place}. {_ADVICE}") from None
    if "\0" in text:
        raise OSError(f"{name} has the byte 0x00, as UTF-16 without a byte order mark does. {_ADVICE}")
    return text.removeprefix("\ufeff")


def file_of(sql: str | None) -> Path | None:
    """The file that the argument names, if it isn't the SQL itself."""
    is_file = sql and sql.lower().endswith(".sql") and (len(sql.split()) == 1 or os.path.lexists(sql))
    return Path(sql) if sql and is_file else None


def read_sql(sql: str | None, file: Path | None) -> str:
    if not file and sql is not None and sql != "-":
        return _decode(os.fsencode(sql), "the SQL argument")
    text = _decode(file.read_bytes() if file else sys.stdin.buffer.read(), file or "standard input")
    # Windows and old Macs end lines and files in their own ways. In any other file, a lone CR is a literal's.
    return text.replace("\r\n" if "\n" in text else "\r", "\n").removesuffix("\x1a")


def with_parameters(sql: str, values: Mapping[str, str]) -> str:
    """Puts a string in the place of each `$name`. DuckDB casts a string to whatever it is compared with.

    DuckDB's own parameters are not allowed in a view or a COPY's path, nor in the scripts that draw a table.
    """
    by_name = {name.lower(): _decode(os.fsencode(value), f"the parameter {name}") for name, value in values.items()}
    text, unused = sql.encode(), set(by_name)
    for start, kind in reversed(duckdb.tokenize(sql) if values else []):
        found = _PARAMETER.match(text, start) if kind == duckdb.token_type.operator else None
        if found and (name := found[1].decode().lower()) in by_name:
            text = text[:start] + f"({literal(by_name[name])})".encode() + text[found.end() :]
            unused.discard(name)
    if unused:
        raise duckdb.InvalidInputException(f"the SQL has no parameter ${min(unused)}")
    return text.decode()


def place_of(sql: str, statements: list[duckdb.Statement], number: int) -> str:
    """Returns the line on which a statement starts, with its number."""
    start = 0
    for earlier in statements[:number]:
        start = max(start, sql.find(earlier.query, start)) + len(earlier.query)
    query = statements[number].query
    first = next((at for at, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment), 0)
    before = sql[: max(start, sql.find(query, start))] + query.encode()[:first].decode()
    line = before.count("\n")
    return f"line {line + 1}: {sql.split(chr(10))[line].strip()}"
