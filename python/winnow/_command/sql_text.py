"""Finds the SQL that the command was given."""

from __future__ import annotations

import codecs
import os
import sys
from pathlib import Path


def _decode(data: bytes) -> str:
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


def read_sql(sql: str | None, file: Path | None) -> str:
    if sql is not None and sql.lower().endswith(".sql") and (len(sql.split()) == 1 or os.path.lexists(sql)):
        file = Path(sql)
    elif sql not in (None, "-"):
        return str(sql)
    try:
        return _decode(file.read_bytes() if file else sys.stdin.buffer.read())
    except UnicodeDecodeError as error:
        raise OSError(f"{file or 'standard input'} is not text: {error.reason}") from None
