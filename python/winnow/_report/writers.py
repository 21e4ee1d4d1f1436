"""Spells the recommended layout as settings for the writer that made a table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import duckdb

from winnow._report.layout import PAGE_BYTES, ROW_GROUP_ROWS, copy_options, order_by
from winnow._sql import identifier

_SPARK_BLOCK_BYTES = 16 << 20  # Spark sizes row groups in bytes, and this stands in for `ROW_GROUP_ROWS`.


class Wishes(NamedTuple):
    order: Sequence[str]
    bloom_filters: Sequence[str]


def _arrow_options(wishes: Wishes) -> str:
    bloom = {column: {"ndv": ROW_GROUP_ROWS, "fpp": 0.01} for column in wishes.bloom_filters}
    return (
        f'compression="zstd", write_page_index=True,\n    row_group_size={ROW_GROUP_ROWS}, data_page_size={PAGE_BYTES}'
        + (f",\n    bloom_filter_options={bloom!r}" if bloom else "")
    )


def _sorted(call: str, wishes: Wishes) -> str:
    return call.format(repr(list(wishes.order))) if wishes.order else ""


def _pandas(wishes: Wishes) -> str:
    sort = _sorted(".sort_values({}, ignore_index=True)", wishes)
    return f'df{sort}.to_parquet(\n    path, engine="pyarrow", {_arrow_options(wishes)})'


def _pyarrow(wishes: Wishes) -> str:
    sort = f".sort_by({[(column, 'ascending') for column in wishes.order]!r})" if wishes.order else ""
    return f"pyarrow.parquet.write_table(\n    table{sort},\n    path, {_arrow_options(wishes)})"


def _fastparquet(wishes: Wishes) -> str:
    return (
        "# fastparquet writes one page for each row group, and no page index: pyarrow would do better.\n"
        f"df{_sorted('.sort_values({}, ignore_index=True)', wishes)}.to_parquet(\n"
        f'    path, engine="fastparquet", compression="zstd", row_group_offsets={ROW_GROUP_ROWS}, stats=True)'
    )


def _polars(wishes: Wishes) -> str:
    return (
        f"df{_sorted('.sort({})', wishes)}.write_parquet(\n"
        f'    path, compression="zstd", row_group_size={ROW_GROUP_ROWS}, data_page_size={PAGE_BYTES}, statistics=True)'
    )


def _duckdb(wishes: Wishes) -> str:
    return f"COPY (FROM new_rows{order_by(wishes.order)}) TO 'new.parquet'\n({', '.join(copy_options())});"


def _spark(wishes: Wishes) -> str:
    columns = ", ".join(repr(f"`{column.replace('`', '``')}`") for column in wishes.order)
    options = {"compression": "zstd", "parquet.block.size": _SPARK_BLOCK_BYTES, "parquet.page.size": PAGE_BYTES}
    options |= {f"parquet.bloom.filter.enabled#{column}": "true" for column in wishes.bloom_filters}
    calls = "".join(f"\n    .option({name!r}, {value!r})" for name, value in options.items())
    return f"(df{f'.orderBy({columns})' if columns else ''}.write{calls}\n    .parquet(path))"


def _rust_string(text: str) -> str:
    plain = (char if char.isprintable() and char not in '"\\' else f"\\u{{{ord(char):x}}}" for char in text)
    return f'"{"".join(plain)}"'


def _parquet_rs(wishes: Wishes) -> str:
    bloom = (
        f"\n    .set_column_bloom_filter_enabled({_rust_string(name)}.into(), true)" for name in wishes.bloom_filters
    )
    return (
        (f"// Sort the rows by {', '.join(map(_rust_string, wishes.order))} first.\n" if wishes.order else "")
        + "WriterProperties::builder()\n    .set_compression(Compression::ZSTD(ZstdLevel::default()))\n"
        f"    .set_max_row_group_size({ROW_GROUP_ROWS})\n    .set_data_page_size_limit({PAGE_BYTES})\n"
        f"    .set_statistics_enabled(EnabledStatistics::Page){''.join(bloom)}\n    .build()"
    )


def _any_writer(wishes: Wishes) -> str:
    return (
        (f"Sort by {', '.join(map(identifier, wishes.order))}. " if wishes.order else "")
        + f"Write row groups of {ROW_GROUP_ROWS:,} rows and pages of {PAGE_BYTES // 1024} KiB,\n"
        "with statistics and a page index."
    )


# A writer is recognized by the start of a file's `created_by`.
_WRITERS: dict[str, tuple[str, Callable[[Wishes], str]]] = {
    "parquet-cpp": ("pyarrow", _pyarrow),
    "fastparquet": ("fastparquet", _fastparquet),
    "polars": ("Polars", _polars),
    "duckdb": ("DuckDB", _duckdb),
    "parquet-mr": ("Spark", _spark),
    "parquet-rs": ("parquet-rs", _parquet_rs),
    "datafusion": ("parquet-rs", _parquet_rs),
}


def settings_for(con: duckdb.DuckDBPyConnection, path: str, wishes: Wishes) -> tuple[str, str]:
    """Returns the name of the writer that made a file, and the settings to recommend for it."""
    unwild = ["".join(f"[{char}]" if char in "*?[" else char for char in path)]
    [(made_by,)] = con.execute("SELECT coalesce(created_by, '') FROM parquet_file_metadata(?)", unwild).fetchall()
    name, settings = next(
        (writer for start, writer in _WRITERS.items() if made_by.lower().startswith(start)),
        (made_by or "an unknown writer", _any_writer),
    )
    if name == "pyarrow" and con.execute("FROM parquet_kv_metadata(?) WHERE key = 'pandas'", unwild).fetchall():
        name, settings = "pandas", _pandas
    return name, settings(wishes)
