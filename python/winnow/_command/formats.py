"""The formats in which the command writes rows, and the suffixes that name them."""

from __future__ import annotations

from pathlib import Path

COPY_OPTIONS = {
    "csv": "FORMAT csv, HEADER",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    "json": "FORMAT json, ARRAY",
    "jsonl": "FORMAT json",
    "parquet": "FORMAT parquet",
}
HOLD_MANY_RESULTS = ("table", "jsonl")
_BY_SUFFIX = {f".{name}": name for name in COPY_OPTIONS} | {".ndjson": "jsonl", ".pq": "parquet"}
_TEXT = ("", ".txt", ".log", ".out")
_COMPRESSIONS = (".gz", ".zst", ".bz2", ".xz")
_OTHER_PACKAGINGS = (".zip", ".tar", ".tgz", ".7z", ".lz4", ".br", ".snappy", ".zstd", ".gzip", ".xlsx")


def compression_of(path: Path) -> str:
    """Returns the path's compression suffix, such as `.gz`, or an empty string."""
    return path.suffix.lower() if path.suffix.lower() in _COMPRESSIONS else ""


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if compression_of(path) else path).suffix.lower()


def names_rows(path: Path) -> bool:
    """Returns whether the path's suffix names a format for rows, such as `.csv`."""
    return _suffix(path) in _BY_SUFFIX


def format_for(path: Path, asked: str | None) -> str:
    """Chooses the output's format. Raises ValueError rather than write a file that is not what its name says."""
    suffix = _suffix(path)
    named = _BY_SUFFIX.get(suffix)
    if named and asked and named != asked:
        raise ValueError(f"its suffix names {named}, and the format asked for is {asked}")
    if suffix in _OTHER_PACKAGINGS or not (named or asked or suffix in _TEXT):
        raise ValueError(
            f"{suffix} is no format that winnow writes. Use {', '.join(_BY_SUFFIX)} or .txt, "
            f"and to compress it add {', '.join(_COMPRESSIONS)}; or for a suffix of your own, give --format"
        )
    if (named or asked) == "parquet" and compression_of(path):
        raise ValueError("Parquet compresses its own pages, and no reader could open it")
    return named or asked or "table"
