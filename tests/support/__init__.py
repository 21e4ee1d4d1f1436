"""What the tests share: writing small files, and comparing Winnow's rows with a plain table's."""

import os
import struct
import time
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fastparquet import cencoding

ROOT = Path(__file__).resolve().parents[2]
# These need a table format. The tests of those formats show what they save.
TABLE_RULES = {"manifest_bounds", "bucket_hash", "system_table_pushdown", "delete_bounds"}
# tests/index shows what these save.
INDEX_RULES = {"index_catalog", "index_keys", "index_words", "index_totals"}
NAN = float("nan")


def shared(relative):
    """A folder of the public test data that lies beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        assert not os.environ.get("CI"), f"{path} is missing"
        pytest.skip(f"needs {path}")
    return path


def quote(text):
    return "'" + str(text).replace("'", "''") + "'"


def write(path, *row_groups, **options):
    """Writes a file with pyarrow. Each row group is a table, or a dict of columns."""
    tables = [pa.table(row_group) for row_group in row_groups]
    schema = tables[0].schema
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = options.pop("row_group_size", None)
    with pq.ParquetWriter(path, schema, **options) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=rows)
    return path


def let_clock_tick():
    """Nothing is cached of a file written within the current tick of the file system's clock."""
    time.sleep(0.03)


def edit_footer(path, edit):
    """Calls `edit` with the file's FileMetaData, whose fields are also reachable by number, and writes it back."""
    data = path.read_bytes()
    start = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
    metadata = cencoding.from_buffer(data[start:-8], "FileMetaData")
    for element in metadata.schema:
        element.contents.pop(10, None)  # fastparquet can't write every logical type back; the converted type stays.
    edit(metadata)
    footer = bytes(metadata.to_bytes())
    path.write_bytes(data[:start] + footer + struct.pack("<I", len(footer)) + b"PAR1")


def set_statistics(path, row_group, column=0, **fields):
    """Replaces a chunk's statistics."""
    numbers = {"max": 1, "min": 2, "null_count": 3, "max_value": 5, "min_value": 6, "max_is_exact": 7}

    def edit(metadata):
        metadata.row_groups[row_group].columns[column].meta_data[12] = {numbers[k]: v for k, v in fields.items()}

    edit_footer(path, edit)


def as_text(con, sql):
    """The rows as DuckDB prints them, which keeps NaN, nanoseconds and infinite dates comparable."""
    return con.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({sql})").fetchall()


def last_scans(con):
    result = con.execute("FROM winnow_last_scans()")
    names = [column[0] for column in result.description]
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in result.fetchall()]


class Session:
    """A connection in which `t` is a view of Parquet files, and `truth.t` a plain table of the same rows."""

    def __init__(self, con):
        self.con = con
        con.execute("SET enable_progress_bar = false; CREATE SCHEMA truth")

    def open(self, source, options=""):
        files = [str(path) for path in source] if isinstance(source, list) else quote(source)
        self.con.execute(f"""
            CREATE OR REPLACE VIEW t AS FROM read_parquet({files}{options and ", " + options});
            SET winnow_enabled = false;
            CREATE OR REPLACE TABLE truth.t AS FROM main.t;
            RESET winnow_enabled""")
        return self

    def set(self, **settings):
        for name, value in settings.items():
            self.con.execute(f"SET {name} = {quote(value)}")

    def rows(self, sql):
        return self.con.execute(sql).fetchall()

    def truth(self, sql):
        """Winnow is off, as it also limits the groups of plain tables."""
        [(was_enabled,)] = self.rows("SELECT current_setting('winnow_enabled')")
        self.set(schema="truth", winnow_enabled=False)
        try:
            return as_text(self.con, sql)
        finally:
            self.set(schema="main", winnow_enabled=was_enabled)

    def scan(self):
        [scan] = last_scans(self.con)
        return scan

    def plan(self, sql):
        return self.rows(f"EXPLAIN (FORMAT json) {sql}")[0][1]

    def check_scans(self, sql):
        """Asserts that a query gives the plain table's rows, in its order, and returns the reports of its scans."""
        expected = self.truth(sql)
        assert as_text(self.con, sql) == expected
        return last_scans(self.con)

    def check(self, sql, handled=True):
        """The same, for a query with one scan."""
        [scan] = self.check_scans(sql)
        assert (scan.reason is None) == handled, scan.reason
        return scan

    def answer(self, sql):
        """The first column of a query's result, which is the same with the rules on and off, and when verified."""
        [(all_rules,)] = self.rows("SELECT string_agg(name) FROM winnow_rules()")
        for settings in ({"winnow_disabled_rules": all_rules}, {"winnow_disabled_rules": ""}, {"winnow_verify": True}):
            self.set(**settings)
            self.check(sql)
        self.set(winnow_verify=False)
        return [row[0] for row in self.rows(sql)]
