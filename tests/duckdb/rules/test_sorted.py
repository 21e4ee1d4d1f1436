"""Data that is in order, or falls into runs, needs no sort in the plan."""

import struct

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import NAN, let_clock_tick, quote, set_statistics, write

FILES = 6
ROWS_PER_FILE = 9000


def has_sort(db, sql):
    plan = db.plan(sql)
    return '"ORDER_BY"' in plan or '"TOP_N"' in plan


def write_lake(root, shuffle=False, overlap=0, **options):
    rng = np.random.default_rng(1)
    for number in range(FILES):
        ids = np.arange(number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE)
        ids = rng.permutation(ids) if shuffle else ids
        columns = {
            "k": ids * 2 - number % 2 * (2 * overlap + 1),
            "id": ids,
            "text": [f"a rather long row {i}" for i in ids],
            "nested": [[int(i), None] for i in ids],
        }
        write(
            root / f"part={number // 2}" / f"{number * 5 % FILES}.parquet", columns, max_rows_per_page=1000, **options
        )
    let_clock_tick()
    return root / "*" / "*.parquet"


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    order = [pq.SortingColumn(0), pq.SortingColumn(1)]
    return write_lake(tmp_path_factory.mktemp("declared"), sorting_columns=order, row_group_size=4500)


@pytest.mark.parametrize("order", ["k", "k DESC", "k NULLS FIRST", "k DESC NULLS FIRST, id DESC", "part, k"])
@pytest.mark.parametrize(("limit", "row_groups"), [("", 12), ("LIMIT 10", 1), ("LIMIT 10 OFFSET 9000", 3)])
def test_a_declared_order_is_streamed(db, declared, order, limit, row_groups):
    db.open(declared).set(preserve_insertion_order=False)
    sql = f"FROM t ORDER BY {order} {limit}"
    db.con.execute("CREATE TEMP TABLE expected AS FROM truth.t")
    assert db.rows(sql) == db.rows(f"FROM expected ORDER BY {order} {limit}")
    assert db.scan().row_groups_read == row_groups
    assert not has_sort(db, sql)


def test_a_limit_on_a_declared_order_reads_one_page_of_each_column(db, declared):
    assert db.open(declared).check("SELECT k, text FROM t ORDER BY k DESC LIMIT 3").pages_read == 4  # And dictionaries.


@pytest.mark.parametrize("layout", [{}, {"shuffle": True}, {"overlap": 100}, {"shuffle": True, "overlap": 100}])
@pytest.mark.parametrize("threads", [1, 4])
def test_any_other_data_is_sorted_run_by_run(db, tmp_path, layout, threads):
    db.open(write_lake(tmp_path, **layout)).set(threads=threads)
    for sql in (
        "FROM t ORDER BY k",
        "SELECT text FROM t WHERE id % 7 = 0 OR id > 50000 ORDER BY k DESC",
        "SELECT nested, part FROM t ORDER BY part DESC, text",
        "SELECT id FROM t ORDER BY -k",
        "SELECT id FROM t WHERE id % 9000 > 8000 ORDER BY k LIMIT 5500 OFFSET 3",
    ):
        db.check(sql)
        assert not has_sort(db, sql)


def test_a_false_declaration_changes_no_answer(db, tmp_path):
    db.open(write_lake(tmp_path, shuffle=True, sorting_columns=[pq.SortingColumn(0)]))
    db.check("FROM t ORDER BY k")
    db.check("FROM t ORDER BY k DESC LIMIT 3")


@pytest.mark.parametrize("order", ["x", "x NULLS FIRST", "x DESC", "x DESC NULLS FIRST"])
@pytest.mark.parametrize("odd", [None, NAN])
def test_a_null_or_nan_goes_where_the_query_wants_it(db, file, order, odd):
    groups = {"x": [1.0, 2.0, odd]}, {"x": [3.0, 4.0]}, {"x": [5.0, 6.0]}
    db.open(write(file, *groups, sorting_columns=[pq.SortingColumn(0)]))
    db.answer(f"FROM t ORDER BY {order}")
    db.answer(f"FROM t ORDER BY {order} LIMIT 2")


def test_row_groups_that_touch_on_the_first_key_may_overlap_on_the_next(db, file):
    db.open(write(file, {"a": [1, 2], "b": [0, 9]}, {"a": [2, 3], "b": [5, 0]}, {"a": [4], "b": [0]}))
    assert db.answer("SELECT b FROM t ORDER BY a, b") == [0, 5, 9, 0, 0]


def test_data_that_is_one_run_is_left_to_duckdbs_sort(db, tmp_path):
    assert has_sort(db.open(write_lake(tmp_path)), "FROM t ORDER BY id % 100, id")


def test_the_sort_stays_under_an_operator_that_does_not_keep_order(db, declared):
    db.open(declared).set(threads=4)
    db.check("SELECT list(id) FROM (FROM t ORDER BY k DESC)")
    assert has_sort(db, "COPY (FROM t ORDER BY k) TO 'unwritten' (FORMAT parquet, PARTITION_BY (part))")


def test_the_sort_stays_if_a_file_falls_back(db, tmp_path):
    write(tmp_path / "0.parquet", {"x": [1, 2]}, {"x": [8, 9]})
    write(tmp_path / "1.parquet", {"x": [5.0]})
    db.open(tmp_path / "*.parquet").check("FROM t ORDER BY x", handled=False)


def test_the_order_reaches_a_table_and_a_file(db, declared, tmp_path):
    db.open(declared).set(threads=4)
    copy = quote(tmp_path / "copy.parquet")
    db.con.execute(f"CREATE TABLE made AS FROM t ORDER BY k DESC; COPY (FROM t ORDER BY k DESC) TO {copy}")
    expected = [(i,) for i in reversed(range(FILES * ROWS_PER_FILE))]
    assert db.rows("SELECT id FROM made") == db.rows(f"SELECT id FROM {copy}") == expected


def test_memory_is_that_of_a_run(db, tmp_path):
    rng = np.random.default_rng(2)
    for number in range(60):
        keys = rng.permutation(50_000) + number * 50_000
        write(tmp_path / f"{number}.parquet", {"k": keys, "a": keys, "b": keys, "c": keys}, use_dictionary=False)
    db.set(threads=2, memory_limit="48MB", temp_directory="")
    sql = f"FROM {quote(tmp_path / '*.parquet')} ORDER BY k"
    keys = pa.Table.from_batches(db.con.sql(sql).to_arrow_reader(50_000))["k"]
    assert np.array_equal(keys, np.arange(3_000_000))
    db.set(winnow_disabled_rules="sorted_runs")
    with pytest.raises((duckdb.OutOfMemoryException, OSError), match="Out of Memory"):
        db.con.sql(sql).to_arrow_reader(50_000).read_all()


def test_verification_finds_a_row_outside_its_run(db, file):
    write(file, {"x": [1, 99]}, {"x": [10, 20]})
    set_statistics(file, 0, min_value=struct.pack("<q", 1), max_value=struct.pack("<q", 3), null_count=0)
    db.open(file).set(winnow_verify=True)
    with pytest.raises(duckdb.InvalidInputException, match=f"{file.name}.*lies outside its bounds"):
        db.rows("FROM t ORDER BY x")
