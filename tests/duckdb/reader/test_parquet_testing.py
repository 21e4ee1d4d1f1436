"""The files of apache/parquet-testing, which come from many writers."""

import duckdb
import pytest

from support import as_text, quote, shared

# One of its column chunks decodes to over 2 GB.
TOO_LARGE = "large_string_map.brotli.parquet"


def readable_files():
    """Each file that stock DuckDB reads, with the types and rows that it gives."""
    with duckdb.connect() as stock:
        for path in sorted(shared("data/parquet-testing").rglob("*.parquet*")):
            try:
                if path.name != TOO_LARGE and "corrupt-checksum" not in path.name:
                    sql = f"FROM read_parquet({quote(path)})"
                    yield path, stock.execute(f"DESCRIBE {sql}").fetchall(), as_text(stock, sql)
            except duckdb.Error:
                continue


def test_files_give_stock_rows_and_only_geometry_falls_back(db):
    handled, left = [], []
    for path, types, rows in readable_files():
        sql = f"FROM read_parquet({quote(path)})"
        assert db.rows(f"DESCRIBE {sql}") == types, path
        assert as_text(db.con, sql) == rows, path
        scan = db.scan()
        (handled if scan.handled else left).append(scan)
    assert all("GEOMETRY" in scan.reason for scan in left)
    assert len(handled) >= 0.85 * (len(handled) + len(left)) > 50


def test_each_flat_column_filters_and_sorts_as_a_plain_table(db):
    checked = 0
    for path, types, rows in readable_files():
        if not rows or any("GEOMETRY" in column[1] for column in types):
            continue
        db.open(path)
        flat = [column[0] for column in types if not column[1].startswith(("STRUCT", "MAP")) and "[]" not in column[1]]
        for name in flat[:16]:
            column = '"' + name.replace('"', '""') + '"'
            [(value, kind)] = db.rows(
                f"SELECT {column}::VARCHAR, typeof({column}) FROM truth.t LIMIT 1 OFFSET {len(rows) // 2}"
            )
            for operator in ("=", "<", ">=") if value is not None else ():
                db.check(f"FROM t WHERE {column} {operator} {quote(value)}::{kind}")
            db.check(f"SELECT count(*) FROM t WHERE {column} IS NULL")
            for order in ("ASC NULLS FIRST", "DESC NULLS LAST"):
                shown = "k + 0" if kind in ("FLOAT", "DOUBLE") else "k"  # The two zeros tie.
                db.check(f"SELECT {shown} FROM (SELECT {column} k FROM t ORDER BY 1 {order} LIMIT 3)")
            checked += 1
    assert checked > 150


@pytest.mark.parametrize("name", ["datapage_v1", "rle-dict-uncompressed"])
def test_a_false_checksum_is_an_error(db, name):
    with pytest.raises(duckdb.Error, match=f"{name}-corrupt-checksum.*doesn't match its checksum"):
        db.rows(f"FROM {quote(shared(f'data/parquet-testing/data/{name}-corrupt-checksum.parquet'))}")
