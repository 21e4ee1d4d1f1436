"""`count`, `min`, `max` and DISTINCT come from statistics where those prove them, and from rows elsewhere."""

import struct

import duckdb
import pyarrow as pa
import pytest

from support import NAN, set_statistics, write
from support.calendar_lake import FILES


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM t",
        "SELECT count(maybe), count(code), count(1), count(*) FROM t",
        "SELECT min(ts), max(ts), min(code), max(code), min(x), max(x), max(day) FROM t",
        "SELECT count(*), min(maybe), max(maybe), count(maybe), min(small) FROM t",
        "SELECT count(*), max(id) FROM t WHERE region = 'us' AND id >= 0",
        "SELECT count(*), max(id) FROM t WHERE id < 0",
        "SELECT day, count(*) FROM t GROUP BY day ORDER BY day",
        "SELECT shard, upper(region), count(maybe), max(ts) FROM t GROUP BY ALL ORDER BY ALL",
        "SELECT date_trunc('month', ts), count(*), min(ts) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT tstz::DATE, count(*) FROM t GROUP BY 1 HAVING count(*) > 1 ORDER BY 1",
        "SELECT parse_filename(filename), max(id) FROM t GROUP BY 1",
        "SELECT DISTINCT day FROM t ORDER BY 1",
        "SELECT DISTINCT y, m, lower(region) FROM t ORDER BY ALL",
        "SELECT count(DISTINCT shard) FROM t",
        "SELECT max(n), count(*) FROM (SELECT id AS n FROM t)",
    ],
)
def test_no_page_is_read(calendar, calendar_files, sql):
    calendar.open(calendar_files, "can_have_nan = false, filename = true")
    assert calendar.check(sql).pages_read == 0
    calendar.set(winnow_verify=True)
    calendar.check(sql)


@pytest.mark.parametrize(
    ("sql", "row_groups"),
    [
        ("SELECT count(*), min(id), max(small) FROM t WHERE id BETWEEN 100 AND 30000", 2),
        ("SELECT id // 9700, count(*) FROM t GROUP BY 1 ORDER BY 1", 3),
        ("SELECT DISTINCT id // 9700 FROM t ORDER BY 1", 3),
    ],
)
def test_rows_are_read_only_where_statistics_fall_short(calendar, sql, row_groups):
    scan = calendar.check(sql)
    assert scan.row_groups_read == row_groups
    assert scan.skipped["metadata_aggregates"]["row_groups"] > 50


@pytest.mark.parametrize(
    ("sql", "row_groups"),
    [
        ("SELECT max(ts) FROM t WHERE small = 3", 1),
        ("SELECT min(ts), max(ts) FROM t WHERE small = 3", 2),
        ("SELECT max(id + small), min(-x) FROM t", 1),
        ("SELECT max(s.a) FROM t", 1),
        ("SELECT max(ts) FROM t SEMI JOIN (VALUES (7), (14)) v(who) USING (who)", 2),
    ],
)
def test_min_and_max_otherwise_run_as_a_top_1(calendar, sql, row_groups):
    assert calendar.check(sql).row_groups_read <= row_groups


@pytest.mark.parametrize(
    ("sql", "is_spared"),
    [
        ("SELECT sum(who), min(small), max(small), min(code), min(maybe) FROM t", True),
        ("SELECT count(*), min(code) FROM t JOIN range(0, 500, 2) r(who) USING (who)", True),
        ("SELECT count(*), min(id) FROM t WHERE id % 3 = 1", True),
        ("SELECT min(id), sum(id) FROM t", False),
        ("SELECT min(n), sum(m) FROM (SELECT id AS n, id + 1 AS m FROM t)", False),
        ("SELECT min(id), count(*) FROM t JOIN range(0, 38000, 9) r(id) USING (id)", False),
        ("SELECT min(id), sum(who) FILTER (id > 9) FROM t", False),
    ],
)
def test_a_column_that_only_min_and_max_use_is_read_only_where_it_could_change_them(calendar, sql, is_spared):
    assert ("min_max_columns" in calendar.check(sql).skipped) == is_spared


def test_the_rows_at_the_maximum_cost_one_file(calendar):
    scans = calendar.check_scans("FROM t WHERE ts = (SELECT max(ts) FROM t)")
    assert sorted(scan.files_read for scan in scans) == [0, 1]


def test_string_bounds_that_may_have_been_cut_are_no_answer(db, file):
    write(file, *({"s": [f"{letter}-first", f"{letter}-last"]} for letter in "abcd"))
    for row_group, letter in enumerate("abcd"):
        set_statistics(file, row_group, min_value=letter.encode(), max_value=letter.encode(), null_count=0)
    db.open(file).set(threads=1)
    assert db.check("SELECT min(s), max(s) FROM t").row_groups_read == 2
    assert db.answer("SELECT count(DISTINCT s) FROM t") == [8]


def test_a_bound_that_is_marked_inexact_is_no_answer(db, file):
    write(file, {"x": [1, 2]})
    set_statistics(file, 0, min_value=struct.pack("<q", 1), max_value=struct.pack("<q", 9), max_is_exact=False)
    assert db.open(file).answer("SELECT max(x) FROM t") == [2]


def test_an_absent_null_count_is_not_zero(db, file):
    write(file, {"x": [1, None, 2]})
    set_statistics(file, 0, min_value=struct.pack("<q", 1), max_value=struct.pack("<q", 2))
    assert db.open(file).answer("SELECT count(x) FROM t") == [2]


def test_a_maximum_may_be_nan_and_a_zero_has_a_sign(db, file):
    db.open(write(file, {"x": [0.0, NAN, 3.0]}, {"x": [5.0, 6.0]}))
    assert db.answer("SELECT max(x)::VARCHAR FROM t") == ["nan"]
    assert db.answer("SELECT min(x)::VARCHAR FROM t") == ["0.0"]


def test_a_partition_with_no_rows_is_no_group(db, tmp_path):
    write(tmp_path / "p=1" / "a.parquet", {"x": [1, 2]})
    write(tmp_path / "p=2" / "a.parquet", {"x": pa.array([], pa.int64())})
    db.open(tmp_path / "*" / "*.parquet")
    assert db.answer("SELECT max(p) FROM t") == db.answer("SELECT DISTINCT p FROM t") == [1]


def test_a_file_that_falls_back_counts_its_rows(db, tmp_path):
    write(tmp_path / "0.parquet", {"x": [1, None, 2]})
    write(tmp_path / "1.parquet", {"x": [7.6, None]})
    db.open(tmp_path / "*.parquet")
    assert db.check("SELECT count(*), count(x), max(x) FROM t", handled=False).files_read == 0


def test_other_aggregates_see_every_row(calendar):
    assert calendar.check("SELECT count(*), sum(shard) FROM t").files_read == FILES
    assert calendar.check("SELECT count(*) FILTER (small > 0) FROM t").files_read == FILES
    calendar.check("SELECT shard, count(*) FROM t GROUP BY ROLLUP (shard) ORDER BY ALL")
    calendar.check("SELECT count(*) FROM t USING SAMPLE 7 ROWS")


def test_verification_finds_a_false_bound(db, file):
    write(file, {"x": [1, 99]})
    set_statistics(file, 0, min_value=struct.pack("<q", 1), max_value=struct.pack("<q", 3), null_count=0)
    db.open(file).set(winnow_verify=True)
    with pytest.raises(duckdb.InvalidInputException, match=f"{file.name}.*bounds or counts of row group 0"):
        db.rows("SELECT count(x), max(x) FROM t")


@pytest.mark.parametrize(
    "sql", ["SELECT max(x), sum(y) FROM t", "SELECT y, max(x) m FROM t GROUP BY y ORDER BY m DESC LIMIT 1"]
)
def test_verification_finds_a_false_bound_that_feedback_skipped_by(db, file, sql):
    write(file, {"x": [10, 20], "y": [1, 2]}, {"x": [1, 99], "y": [3, 4]})
    set_statistics(file, 1, min_value=struct.pack("<q", 1), max_value=struct.pack("<q", 3), null_count=0)
    db.open(file).set(winnow_verify=True)
    with pytest.raises(duckdb.InvalidInputException, match="row 3 was skipped"):
        db.rows(sql)
