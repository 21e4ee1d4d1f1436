"""Finds the SQL that the command was given."""

from __future__ import annotations

import codecs
import os
import sys
from pathlib import Path

# UTF-32's first, as one of its marks starts with one of UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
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
