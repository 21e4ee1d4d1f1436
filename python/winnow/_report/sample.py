"""A sample of a table's rows, in a temporary table, and what it shows of the table in another order."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from winnow._report.layout import PAGE_BYTES, ROW_GROUP_ROWS, Folders, file_options
from winnow._report.trace import Scan
from winnow._sql import identifier, literal

# A larger sample predicts better, but it is sorted once for each order that is tried.
_MAX_ROWS, _MAX_BYTES = 400_000, 64e6
# Row groups are left out to keep to this much reading, but enough of them stay to represent the whole table.
_MAX_BYTES_READ = 512e6
_MIN_ROW_GROUPS = 16
_BLOCKS = 64  # Overlap is measured on this many blocks. More would be finer, but leave fewer rows in each.
_PLACE = "row_number() OVER () - 1 AS winnow_place"  # It avoids `rowid`, which a column may be named.


class ColumnSize(NamedTuple):
    page_rows: float
    bytes_per_row: float  # This leaves out the dictionary.
    dictionary_bytes: float  # This is for one row group.
    has_bloom_filter: bool


class Sizes(NamedTuple):
    columns: dict[str, ColumnSize]
    footer_bytes: float  # This is for one row group.
    needs_dictionaries: bool


def _order_by(order: Sequence[str]) -> str:
    """Returns the sample's sort keys. A real sort keeps no order among ties, so a hash shuffles them here."""
    return ", ".join([*map(identifier, order), "hash(winnow_place)"]) if order else "winnow_place"


class Sample:
    """Takes evenly spaced row groups, and random rows of those. It has only the columns that the scans use."""

    def __init__(self, con: duckdb.DuckDBPyConnection, scans: list[Scan], folders: Folders) -> None:
        self.con, self.folders = con, folders
        self.order: Sequence[str] = ()
        self.table_rows = sum(row_group.rows for row_group in scans[0].row_groups)
        self.group_rows = min(ROW_GROUP_ROWS, math.ceil(self.table_rows / folders.number))  # Of a new row group.
        self.columns = list(dict.fromkeys([*(column for scan in scans for column in scan.columns), *folders.keys]))
        used = min(
            sum(file.bytes for file in scans[0].files),
            sum(row_group.bytes for scan in scans for row_group in scan.row_groups),
        )
        spacing = max(1, min(math.ceil(used / _MAX_BYTES_READ), len(scans[0].row_groups) // _MIN_ROW_GROUPS))
        thinning = math.ceil(max(self.table_rows / _MAX_ROWS, used / _MAX_BYTES) / spacing)
        con.execute(f"""
            CREATE OR REPLACE TEMP TABLE sample AS
            SELECT {_PLACE}, {", ".join(map(identifier, self.columns))} FROM {scans[0].call}
            WHERE (file_index + file_row_group_number) % {spacing} = 0
              AND hash(file_index, file_row_number) % {thinning} = 0""")
        [(self.rows,)] = con.execute("SELECT count(*) FROM sample").fetchall()
        self.scale: float = self.table_rows / max(1, self.rows)
        [(self._all_columns,)] = con.execute(f"SELECT count(*) FROM (DESCRIBE FROM {scans[0].call})").fetchall()

    def can_evaluate(self, sql: str) -> bool:
        """DuckDB prints a few expressions in a form that it can't parse, and some fail on rows that a scan spares."""
        try:
            self.con.execute(f"SELECT max({sql}) FROM sample").fetchall()
        except (duckdb.ProgrammingError, duckdb.DataError):
            return False
        return True

    def sort(self, order: Sequence[str]) -> None:
        """Makes the table `sorted`, whose `winnow_place` follows the folders and then the order."""
        self.order = order
        rows = f"FROM sample ORDER BY {_order_by([*self.folders.keys, *order] if order else ())}"
        keys = ", ".join(map(identifier, self.folders.keys))
        folder = f"dense_rank() OVER (ORDER BY {keys})" if order and keys else "1"
        placed = f"SELECT * REPLACE ({_PLACE}) FROM ({rows})"
        self.con.execute(f"CREATE OR REPLACE TEMP TABLE sorted AS SELECT *, {folder} AS winnow_folder FROM ({placed})")

    def ranges(self, sql: str, table: str = "sample") -> list[tuple[Any, Any]]:
        """Returns an expression's min and max in each block of rows, as their ranks among all those bounds."""
        return self.con.execute(f"""
            WITH blocks AS (
                SELECT winnow_block AS block, [min({sql}), max({sql})] AS ends
                FROM (SELECT *, ntile({_BLOCKS}) OVER (ORDER BY winnow_place) AS winnow_block FROM {table})
                GROUP BY 1 HAVING count({sql}) > 0)
            SELECT min(place), max(place)
            FROM (SELECT block, dense_rank() OVER (ORDER BY bound) AS place FROM blocks, unnest(ends) AS _(bound))
            GROUP BY block""").fetchall()

    def sizes(self, bloom_filters: Sequence[str]) -> Sizes:
        """Writes `sorted` to a temporary file as the table would be written, and measures that."""
        sizes = self._measure(needs_dictionaries=False)
        are_written = all(sizes.columns[column].has_bloom_filter for column in bloom_filters)
        return sizes if are_written else self._measure(needs_dictionaries=True)

    def _measure(self, *, needs_dictionaries: bool) -> Sizes:
        options = ", ".join(file_options(needs_dictionaries=needs_dictionaries))
        with tempfile.TemporaryDirectory() as folder:
            path = literal(Path(folder, "sample.parquet"))
            names = ", ".join(f"{identifier(column)} AS c{number}" for number, column in enumerate(self.columns))
            self.con.execute(f"COPY (SELECT {names or 'true'} FROM sorted) TO {path} ({options})")
            measured = self.con.execute(f"""
                SELECT split_part(path_in_schema, ',', 1), count(DISTINCT row_group_id), sum(total_uncompressed_size),
                       sum(total_compressed_size), sum(coalesce(data_page_offset - dictionary_page_offset, 0)),
                       bool_and(bloom_filter_offset IS NOT NULL)
                FROM parquet_metadata({path}) GROUP BY 1""").fetchall()
            [(footer,)] = self.con.execute(
                f"SELECT footer_size / num_row_groups FROM parquet_file_metadata({path})"
            ).fetchall()
        by_name = {name: self._size(*figures) for name, *figures in measured}
        columns = {column: by_name[f"c{number}"] for number, column in enumerate(self.columns)}
        return Sizes(columns, footer * self._all_columns / len(by_name), needs_dictionaries)

    def _size(self, row_groups: int, unpacked: int, packed: int, dictionaries: int, has_bloom: bool) -> ColumnSize:
        width = unpacked * (1 - dictionaries / packed) / self.rows
        if dictionaries:  # DuckDB fills a page as if each dictionary code took whole bytes, and three always suffice.
            width = min(3, math.ceil(width))
        page_rows = min(self.group_rows, PAGE_BYTES / width)
        dictionary = dictionaries / max(row_groups, self.rows / self.group_rows)
        return ColumnSize(page_rows, (packed - dictionaries) / self.rows, dictionary, has_bloom)
