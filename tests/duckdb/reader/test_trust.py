"""How far a statistic is relied on, by who wrote it. test_writers.py has files from the real releases."""

import struct
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import NAN, edit_footer, let_clock_tick, quote, set_statistics, write

DOUBTFUL = ["some-new-writer version 3.1", "", "Polars", "parquet-mr", "parquet-cpp-arrow version 999.0.0"]


def sign(path, writer):
    def edit(metadata):
        metadata.contents[6] = writer.encode()

    edit_footer(path, edit)
    let_clock_tick()
    return path


def claim(path, row_group, least, most, nulls=0):
    set_statistics(
        path, row_group, min_value=struct.pack("<q", least), max_value=struct.pack("<q", most), null_count=nulls
    )


@pytest.mark.parametrize("writer", DOUBTFUL)
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT min(x), max(x) FROM t",
        "SELECT min(x), count(*), sum(g) FROM t",
        "SELECT count(x) FROM t",
        "SELECT count(*) FROM t WHERE x >= 50",
        "SELECT count(*) FROM t WHERE x IS NOT NULL",
        "SELECT count(*) FROM t WHERE x + 1 > 50",
        "SELECT DISTINCT x // 10 FROM t ORDER BY 1",
        "SELECT x FROM t ORDER BY x",
        "SELECT x FROM t ORDER BY x DESC LIMIT 4",
        "SELECT g, min(x) FROM t GROUP BY g ORDER BY g",
        "SELECT x FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY x) = 1",
        "SELECT x FROM t QUALIFY rank() OVER (ORDER BY x) = 1",
        "SELECT x, rank() OVER (ORDER BY x) AS r FROM t ORDER BY r LIMIT 1",
        "SELECT x FROM t ORDER BY x + 1 LIMIT 1",
        "SELECT x FROM t ORDER BY g, x LIMIT 1",
    ],
)
def test_a_doubtful_writer_proves_nothing(db, file, writer, sql):
    write(file, {"x": [20, 21, 22], "g": [1] * 3}, {"x": [50, 1, None, 51], "g": [1] * 4}, use_dictionary=False)
    claim(file, 1, 50, 51)
    db.open(sign(file, writer)).set(threads=1)
    db.check(sql)
    db.check(sql)


@pytest.mark.parametrize(
    "condition",
    [
        *("x < g + 1", "x < 5 OR g = 7", "x + 1 IN (FROM range(2, 3))", "(x, g) IN (SELECT 1, 1) OR x IS NULL"),
        *(
            "strftime(make_timestamp(x * 1000000), '%Y%m%d%H%M%S') = '19700101000001'",
            "year(to_timestamp(x * 4e7)) < 1980",
        ),
    ],
)
def test_doubtful_bounds_rule_out_no_more_than_they_do_on_stock(db, tmp_path, condition):
    write(tmp_path / "a.parquet", {"x": [30], "g": [1]})
    claim(file := write(tmp_path / "b.parquet", {"x": [50, 1, 51], "g": [1] * 3}, use_dictionary=False), 0, 50, 51)
    sign(file, "some-new-writer")
    for is_enabled in False, True:
        db.set(winnow_enabled=is_enabled, threads=1)
        assert db.rows(f"SELECT x FROM '{tmp_path}/*.parquet' WHERE {condition}") == [(1,)]


@pytest.mark.parametrize("writer", DOUBTFUL)
def test_a_doubtful_writer_skips_what_stock_skips(db, file, writer):
    write(file, {"x": range(4000)}, row_group_size=1000, max_rows_per_page=250, write_page_index=True)
    db.open(sign(file, writer)).set(threads=1)
    assert db.check("FROM t WHERE x = 1500").pages_read == 2  # With the dictionary.
    assert db.check("FROM t ORDER BY x DESC LIMIT 3").row_groups_read == 1


@pytest.mark.parametrize(
    "condition",
    [
        *("-x > -5", "floor(x / 2) < 1", "x * 2 < 5", "x // 10 = 0", "abs(x) < 5", "coalesce(x, 9999) < 5"),
        *("x::DOUBLE < 5", "x::INT < 5", "x IN (FROM range(3))"),
    ],
)
def test_expressions_and_joins_skip_by_doubtful_bounds_as_on_stock(db, file, condition):
    write(file, {"x": range(4000)}, row_group_size=1000)
    assert db.open(sign(file, "some-new-writer")).check(f"FROM t WHERE {condition}").row_groups_read == 1


@pytest.mark.parametrize(
    ("writer", "pages"),
    [("parquet-cpp-arrow version 20.0.0", 1), ("parquet-cpp-arrow version 11.0.0", 4), ("some-new-writer", 4)],
)
def test_page_headers_count_only_from_a_writer_that_gets_them_right(db, file, writer, pages):
    write(file, {"x": [f"{n:03}" for n in range(1000)]}, max_rows_per_page=250)
    assert db.open(sign(file, writer)).check("FROM t WHERE x = '005'").pages_read == 1 + pages


def test_a_statistic_that_is_known_to_be_false_does_not_even_skip(db, file, tmp_path):
    write(file, {"x": [1.0, 7.0, 8.0], "y": pa.array([1, 2, 3], pa.int64())}, use_dictionary=False)
    set_statistics(file, 0, min_value=struct.pack("<d", 7), max_value=struct.pack("<d", 8))
    assert db.open(sign(file, "Polars")).answer("SELECT x FROM t WHERE x < 2") == [1.0]

    # Nor is it put to DuckDB's reader, when that has the file for a column that needs a cast.
    first = write(tmp_path / "first.parquet", {"x": [9.0], "y": ["0"]})
    assert db.open([first, file]).rows("FROM t WHERE x < 2") == [(1.0, "1")]
    assert db.scan().files_left_to_duckdb == 1


LEARNED = {
    "integers": pa.array([5, None, -7, 3] * 50, pa.int16()),
    "unsigned": pa.array([2**64 - 1, 4, None, 9] * 50, pa.uint64()),
    "floats": pa.array([1.5, -float("inf"), None, 2.5] * 50, pa.float32()),
    "decimals": pa.array([Decimal("-500.25"), None, Decimal(70), Decimal(1)] * 50, pa.decimal128(30, 2)),
    "booleans": pa.array([True, None, True, True] * 50),
    "text": pa.array(["mü", "ma", None, "n"] * 50),
    "unused categories": pa.DictionaryArray.from_arrays([1, None, 2, 1] * 50, ["a", "m", "s", "z"]),
    "nulls": pa.array([None] * 200, pa.int32()),
}


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("kind", LEARNED)
def test_a_doubtful_file_is_read_only_once(db, file, kind, use_dictionary):
    write(file, {"x": LEARNED[kind]}, max_rows_per_page=30, write_batch_size=10, use_dictionary=use_dictionary)
    db.open(sign(file, "some-new-writer"))
    sql = "SELECT min(x), max(x), count(x) FROM t"
    assert db.check(sql).pages_read > 0
    assert db.check(sql).pages_read == 0


@pytest.mark.parametrize("values", [[NAN, 1.0, 3.0], [NAN, NAN], ["a" * 300 + "b", "a" * 300 + "c", "a" * 256]])
def test_what_is_learned_of_nan_and_of_long_text_holds(db, file, values):
    db.open(sign(write(file, {"x": values}, write_statistics=False), "some-new-writer"))
    for _ in range(2):
        db.check("SELECT min(x), max(x) FROM t")
        db.check("SELECT count(*) FROM t WHERE x >= (SELECT max(x) FROM truth.t)")


@pytest.mark.parametrize(
    ("setting", "sql"),
    [
        ("disabled_optimizers = 'filter_pushdown'", "FROM t WHERE x = 9999"),
        ("disabled_optimizers = 'filter_pushdown,statistics_propagation'", "FROM t ORDER BY x DESC LIMIT 1"),
        (
            "disabled_optimizers = 'filter_pushdown,statistics_propagation'",
            "FROM t JOIN range(9999, 10000) r(x) USING (x)",
        ),
        ("disabled_optimizers = 'statistics_propagation'", "SELECT max(x) FROM t"),
        ("disabled_optimizers = 'top_n'", "FROM t ORDER BY x DESC LIMIT 1"),
        ("enable_optimizer = false", "FROM t WHERE x = 9999"),
    ],
)
def test_duckdbs_ways_round_false_statistics_work(db, file, setting, sql):
    options = {"use_dictionary": False, "compression": "none", "write_page_index": True}
    write(file, {"x": [1111, 2222, 3333]}, {"x": [5000, 6000]}, **options, bloom_filter_options={"x": {"ndv": 10}})
    file.write_bytes(file.read_bytes().replace(struct.pack("<q", 2222), struct.pack("<q", 9999)))
    db.open(file).con.execute(f"SET threads = 1; SET {setting}")
    assert db.rows(sql) == [(9999,)]


@pytest.mark.parametrize(
    ("writer", "setting"),
    [
        (b"Nobody", "enable_optimizer = true"),
        (b"DuckDB", "disabled_optimizers = 'statistics_propagation'"),
        (b"DuckDB", "enable_optimizer = false"),
        (b"DuckDB", "winnow_verify = true"),
    ],
)
def test_a_false_null_count_hides_no_value_of_a_variant(db, file, writer, setting):
    db.con.execute(
        f"COPY (SELECT unnest([{{n: 1}}::VARIANT, {{n: 2}}::VARIANT, {{n: '7'}}::VARIANT]) v) TO {quote(file)}"
    )
    # `edit_footer` would drop the type VARIANT, so the odd value's statistics are replaced as bytes, by "3 NULLs".
    true, false = b"\x18\x02\x057\x18\x02\x057\x16\x04(\x02\x057\x18\x02\x057\x11\x11", b"\x36\x06"
    stored = file.read_bytes()
    assert stored.count(true) == 1
    size = struct.pack("<I", struct.unpack("<I", stored[-8:-4])[0] - len(true) + len(false))
    file.write_bytes(stored[:-8].replace(true, false).replace(b"DuckDB version", writer + b" version") + size + b"PAR1")
    db.open(file).con.execute(f"SET {setting}")
    assert db.rows("SELECT v.n::VARCHAR FROM t") == [("1",), ("2",), ("7",)]


def test_duckdbs_switch_for_the_page_index_works(db, file):
    write(file, {"x": range(1000)}, max_rows_per_page=250, use_dictionary=False, write_page_index=True)
    db.open(file).set(parquet_use_page_index=False)
    assert db.check("FROM t WHERE x = 5").pages_read == 4


def zigzag(number):
    """As Thrift writes a number from 64 to 8191."""
    return bytes([2 * number & 127 | 128, 2 * number >> 7])


@pytest.fixture
def indexed(file):
    """Four pages of 100 rows, and the bytes of the offset index."""
    options = {"compression": "none", "use_dictionary": False, "write_page_index": True, "write_batch_size": 100}
    write(file, {"x": np.arange(400)}, max_rows_per_page=100, **options)
    found = {}
    edit_footer(file, lambda metadata: found.update(metadata.row_groups[0].columns[0].contents))
    return file.read_bytes()[found[4] : found[4] + found[5]]


def falsify(file, index, old, new):
    assert old in index
    file.write_bytes(file.read_bytes().replace(index, index.replace(old, new)))


@pytest.mark.parametrize("change", [-20, 20])
def test_an_index_that_does_not_fit_its_chunk_is_dropped_whole(db, file, indexed, change):
    size = pq.read_metadata(file).row_group(0).column(0).total_compressed_size // 4
    falsify(file, indexed, zigzag(size), zigzag(size + change))
    # The column index is false too: its second page now seems to start at 150.
    data = file.read_bytes()
    file.write_bytes(data.replace(b"\x08" + struct.pack("<q", 100), b"\x08" + struct.pack("<q", 150)))
    db.open(file)
    db.check("FROM t")
    assert db.answer("FROM t WHERE x = 120") == [120]


def test_an_index_with_the_wrong_rows_gives_way_to_the_headers(db, file, indexed):
    falsify(file, indexed, b"\x16" + zigzag(200), b"\x16" + zigzag(190))
    let_clock_tick()
    db.open(file).check("FROM t")
    assert db.answer("FROM t WHERE x = 195") == [195]
