"""Spells the recommended layout as settings for the writer that made a table."""

from __future__ import annotations

from collections.abc import Callable
from glob import escape

import duckdb

from winnow._report.layout import PAGE_BYTES, ROW_GROUP_ROWS, Layout, file_options, order_by
from winnow._sql import identifier

_SPARK_BLOCK_BYTES = 16 << 20  # Spark sizes row groups in bytes, and this stands in for `ROW_GROUP_ROWS`.


def _arrow_options(layout: Layout) -> str:
    bloom = {column: {"ndv": ROW_GROUP_ROWS, "fpp": 0.01} for column in layout.bloom_filters}
    return (
        f'compression="zstd", write_page_index=True,\n    row_group_size={ROW_GROUP_ROWS}, data_page_size={PAGE_BYTES}'
        + (f",\n    bloom_filter_options={bloom!r}" if bloom else "")
    )


def _sorted(call: str, layout: Layout) -> str:
    return call.format(repr(list(layout.order))) if layout.order else ""


def _pandas(layout: Layout) -> str:
    sort = _sorted(".sort_values({}, ignore_index=True)", layout)
    return f'df{sort}.to_parquet(\n    path, engine="pyarrow", {_arrow_options(layout)})'


def _pyarrow(layout: Layout) -> str:
    sort = f".sort_by({[(column, 'ascending') for column in layout.order]!r})" if layout.order else ""
    return f"pyarrow.parquet.write_table(\n    table{sort},\n    path, {_arrow_options(layout)})"


def _fastparquet(layout: Layout) -> str:
    return (
        "# fastparquet writes one page for each row group, and no page index: pyarrow would do better.\n"
        f"df{_sorted('.sort_values({}, ignore_index=True)', layout)}.to_parquet(\n"
        f'    path, engine="fastparquet", compression="zstd", row_group_offsets={ROW_GROUP_ROWS}, stats=True)'
    )


def _polars(layout: Layout) -> str:
    return (
        f"df{_sorted('.sort({})', layout)}.write_parquet(\n"
        f'    path, compression="zstd", row_group_size={ROW_GROUP_ROWS}, data_page_size={PAGE_BYTES}, statistics=True)'
    )


def _duckdb(layout: Layout) -> str:
    options = ", ".join(file_options(needs_dictionaries=layout.needs_dictionaries))
    return f"COPY (FROM new_rows{order_by(layout.order)}) TO 'new.parquet'\n({options});"


def _spark(layout: Layout) -> str:
    columns = ", ".join(repr(f"`{column.replace('`', '``')}`") for column in layout.order)
    options = {"compression": "zstd", "parquet.block.size": _SPARK_BLOCK_BYTES, "parquet.page.size": PAGE_BYTES}
    options |= {f"parquet.bloom.filter.enabled#{column}": "true" for column in layout.bloom_filters}
    calls = "".join(f"\n    .option({name!r}, {value!r})" for name, value in options.items())
    return f"(df{f'.orderBy({columns})' if columns else ''}.write{calls}\n    .parquet(path))"


def _rust_string(text: str) -> str:
    plain = (char if char.isprintable() and char not in '"\\' else f"\\u{{{ord(char):x}}}" for char in text)
    return f'"{"".join(plain)}"'


def _parquet_rs(layout: Layout) -> str:
    bloom = (
        f"\n    .set_column_bloom_filter_enabled({_rust_string(name)}.into(), true)" for name in layout.bloom_filters
    )
    return (
        (f"// Sort the rows by {', '.join(map(_rust_string, layout.order))} first.\n" if layout.order else "")
        + "WriterProperties::builder()\n    .set_compression(Compression::ZSTD(ZstdLevel::default()))\n"
        f"    .set_max_row_group_size({ROW_GROUP_ROWS})\n    .set_data_page_size_limit({PAGE_BYTES})\n"
        f"    .set_statistics_enabled(EnabledStatistics::Page){''.join(bloom)}\n    .build()"
    )


def _any_writer(layout: Layout) -> str:
    return (
        (f"Sort by {', '.join(map(identifier, layout.order))}. " if layout.order else "")
        + f"Write row groups of {ROW_GROUP_ROWS:,} rows and pages of {PAGE_BYTES // 1024} KiB,\n"
        "with statistics and a page index."
        + f" Write Bloom filters on {', '.join(map(identifier, layout.bloom_filters))}."
        * bool(layout.bloom_filters)
    )


# A writer is recognized by the start of a file's `created_by`.
_WRITERS: dict[str, tuple[str, Callable[[Layout], str]]] = {
    "parquet-cpp": ("pyarrow", _pyarrow),
    "fastparquet": ("fastparquet", _fastparquet),
    "polars": ("Polars", _polars),
    "duckdb": ("DuckDB", _duckdb),
    "parquet-mr": ("Spark", _spark),
    "parquet-rs": ("parquet-rs", _parquet_rs),
    "datafusion": ("parquet-rs", _parquet_rs),
}


def settings_for(con: duckdb.DuckDBPyConnection, path: str, layout: Layout) -> tuple[str, str]:
    """Returns the name of the writer that made a file, and the settings to recommend for it."""
    file = [escape(path)]
    [(made_by,)] = con.execute("SELECT coalesce(created_by, '') FROM parquet_file_metadata(?)", file).fetchall()
    name, settings = next(
        (writer for start, writer in _WRITERS.items() if made_by.lower().startswith(start)),
        (made_by or "an unknown writer", _any_writer),
    )
    if name == "pyarrow" and con.execute("FROM parquet_kv_metadata(?) WHERE key = 'pandas'", file).fetchall():
        name, settings = "pandas", _pandas
    lacks_bloom_filters = bool(layout.bloom_filters) and settings in (_fastparquet, _polars)
    return name, f"# {name} writes no Bloom filters: pyarrow does.\n" * lacks_bloom_filters + settings(layout)
