"""Writes a query's rows in the format that was asked for."""

from __future__ import annotations

import io
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import IO

import duckdb

from winnow._sql import literal

COPY_OPTIONS = {"csv": "FORMAT csv, HEADER", "json": "FORMAT json, ARRAY", "parquet": "FORMAT parquet"}
_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')
_TABLE_ROWS = 1000


def _quote_nans(line: bytes) -> bytes:
    """DuckDB writes NaN and Infinity bare, which JSON doesn't allow."""
    if b"NaN" not in line and b"Infinity" not in line:
        return line
    return _STRING_OR_NAN.sub(lambda found: found[0] if found[0].startswith(b'"') else b'"%s"' % found[0], line)


def write_result(result: duckdb.DuckDBPyRelation, output_format: str, out: IO[bytes], *, fits_terminal: bool) -> None:
    if output_format == "table":
        with redirect_stdout(io.StringIO()) as table:
            result.show(max_rows=_TABLE_ROWS, max_width=None if fits_terminal else 1_000_000)
        out.write(table.getvalue().encode())
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        result.query("winnow_result", f"COPY winnow_result TO {literal(path)} ({COPY_OPTIONS[output_format]})")
        with path.open("rb") as lines:
            out.writelines(map(_quote_nans, lines) if output_format == "json" else lines)
