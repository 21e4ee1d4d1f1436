"""Writes the command's output whole or not at all, and never over a file that the SQL reads."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import duckdb

from winnow._command.formats import compression_of
from winnow._sql import literal, run

_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HELD_FROM_PIPE = 1 << 20
_PIECE_BYTES = 1 << 18  # Larger pieces make fewer temporary files, but DuckDB holds many of them in memory at once.


def _write_zstd(source: IO[bytes], target: IO[bytes]) -> None:
    """Compresses with DuckDB, as Python has no zstd. The input is cut into pieces, as DuckDB reads a file whole."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as con:
        Path(folder, f"{0:012}.piece").touch()
        for number, piece in enumerate(iter(lambda: source.read(_PIECE_BYTES), b"")):
            Path(folder, f"{number:012}.piece").write_bytes(piece)
        pieces, packed = Path(folder, "*.piece"), Path(folder, "packed")
        query = f"SELECT content FROM read_blob({literal(pieces)})"
        run(con, f"COPY ({query}) TO {literal(packed)} (FORMAT blob, COMPRESSION zstd)")
        with packed.open("rb") as file:
            shutil.copyfileobj(file, target)


def _write(source: IO[bytes], target: IO[bytes], compression: str) -> None:
    if compression == ".zst":
        _write_zstd(source, target)
    elif compression:
        with _COMPRESSORS[compression](target, "wb") as packed:
            shutil.copyfileobj(source, packed)
    else:
        shutil.copyfileobj(source, target)


def _replace(source: IO[bytes], path: Path) -> None:
    """Replaces the file by a rename, so that a full disk or a Ctrl-C leaves the old one whole."""
    final = path.resolve()
    draft = final.with_name(f".winnow-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if final.exists():
                shutil.copymode(final, draft)
            _write(source, file, compression_of(path))
        draft.replace(final)
    except OSError as error:
        raise OSError(f"can't write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Returns whether to append to the path rather than replace it. `/dev/stdout` may be a file the shell opened."""
    return path.absolute().parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


@contextmanager
def held_back(to: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """Buffers output until the block ends, so that work which fails prints nothing and leaves a file as it was."""
    with tempfile.TemporaryFile() as held:
        yield held
        held.seek(0)
        if not isinstance(to, Path):
            shutil.copyfileobj(held, to)
            to.flush()
        elif _is_stream(to):
            with to.open("ab") as stream:
                _write(held, stream, compression_of(to))
        else:
            _replace(held, to)


class _Streamed(io.BufferedIOBase):
    """Holds the first bytes back, and passes on all once there are many."""

    def __init__(self, out: IO[bytes]) -> None:
        self._out = out
        self._held: bytearray | None = bytearray()

    def write(self, data: Any) -> int:
        if self._held is None:
            return self._out.write(data)
        self._held += data
        if len(self._held) > _HELD_FROM_PIPE:
            self.release()
        return len(data)

    def release(self) -> None:
        held, self._held = self._held, None
        self._out.write(held or b"")
        self._out.flush()


@contextmanager
def streamed(out: IO[bytes]) -> Iterator[IO[bytes]]:
    """Is like `held_back`, but only for a result that is small. A reader such as `head` gets a large one at once."""
    stream = _Streamed(out)
    yield cast(IO[bytes], stream)
    stream.release()


def is_same_file(path: Path, other: str | Path) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file() and path.samefile(other)
    return False


def _inputs(con: duckdb.DuckDBPyConnection) -> Iterator[str]:
    """Yields the files that DuckDB has opened, and those that Winnow's scans match, whether read or skipped."""
    opened = run(con, "SELECT DISTINCT path FROM duckdb_logs_parsed('FileSystem')")
    yield from (path for (path,) in opened)
    for (pattern,) in run(
        con, "SELECT DISTINCT unnest(coalesce(TRY_CAST(source AS VARCHAR[]), [source])) FROM winnow_scan_history()"
    ):
        local = pattern.removeprefix("file://")
        if "://" not in local:
            glob = f"{local}/**/*.parquet" if Path(local).expanduser().is_dir() else local
            yield from (path for (path,) in run(con, "FROM glob(?)", glob))


@contextmanager
def sparing_inputs(con: duckdb.DuckDBPyConnection, outputs: Sequence[Path]) -> Iterator[None]:
    """Raises an error at the end of the block if the SQL has read a file that is about to be replaced."""
    replaced = [path for path in outputs if path.exists() and not _is_stream(path)]
    if replaced:
        run(con, "CALL enable_logging('FileSystem'); SET winnow_history_size = 1_000_000")
    yield
    for name in _inputs(con) if replaced else ():
        for path in replaced:
            if is_same_file(path, Path(name.removeprefix("file://")).expanduser()):
                raise OSError(f"{path} is left as it was, as the SQL uses it. Write to another file")
