"""winnow_scan_history()."""

import duckdb
import pytest

from support import quote, write


@pytest.fixture
def scan(file):
    return f"FROM {quote(write(file, {'n': range(100)}))}"


def kept(con):
    return [rows for (rows,) in con.execute("SELECT rows_out FROM winnow_scan_history()").fetchall()]


def test_it_has_the_scans_of_every_connection_in_order(db, scan):
    other = db.con.cursor()
    db.rows(f"{scan} WHERE n < 3")
    other.execute(f"{scan} WHERE n < 5").fetchall()
    other.close()
    first, second = db.rows("SELECT started, connection_id, query, rows_out FROM winnow_scan_history()")
    assert first[0] <= second[0]
    assert first[1] != second[1]
    assert (first[2:], second[2:]) == ((f"{scan} WHERE n < 3", 3), (f"{scan} WHERE n < 5", 5))


def test_it_keeps_only_the_latest(db, scan):
    db.set(winnow_history_size=3)
    for rows in range(1, 6):
        db.con.cursor().execute(f"{scan} WHERE n < {rows}").fetchall()
    assert kept(db.con) == [3, 4, 5]
    db.set(winnow_history_size=0)
    db.rows(scan)
    assert (kept(db.con), db.scan().rows_out) == ([], 100)


def test_a_long_query_is_cut_between_characters(db, scan):
    for shift in "", " ":
        db.rows(f"{scan}{shift} /* {'é' * 5000} */")
    assert all(3990 < len(query.encode()) <= 4003 for (query,) in db.rows("SELECT query FROM winnow_scan_history()"))
    assert kept(db.con) == [100, 100]


@pytest.mark.parametrize("size", [-1, 1_000_001])
def test_a_size_out_of_range_is_refused(db, size):
    with pytest.raises(duckdb.Error):
        db.set(winnow_history_size=size)
