"""`explain` and `advise` take a query in the forms in which people have it."""

import duckdb
import pandas as pd
import pytest

import winnow
from support import write


@pytest.fixture
def con(db, tmp_path):
    for number in range(4):
        write(tmp_path / f"t/{number}.parquet", {"n": range(100 * number, 100 * number + 100)})
    return db.open(tmp_path / "t/*.parquet").con


def test_a_local_frame_and_a_relation(con):
    wanted = pd.DataFrame({"n": [5]})  # noqa: F841
    for query in "FROM t JOIN wanted USING (n)", con.sql("FROM t").filter("n = 5"):
        assert winnow.explain(con, query).scans[0].funnel.read.files == 1
    assert con.sql("SELECT current_setting('python_scan_all_frames')").fetchall() == [(False,)]


def test_the_headline_counts_files_that_duckdb_read(con, tmp_path):
    write(tmp_path / "t/9.parquet", {"n": ["7"]})
    assert "DuckDB read 1 more file" in winnow.explain(con, "FROM t").scans[0].headline()


def test_advise_takes_the_history(con):
    with pytest.raises(duckdb.InvalidInputException, match="has no query that can be run again"):
        winnow.advise(con)
    con.execute("CREATE TABLE copied AS FROM t; CREATE VIEW gone AS FROM t").fetchall()
    for sql, parameters in ("FROM t WHERE n = ?", [1]), ("FROM gone", None), ("FROM t ORDER BY n LIMIT 1", None):
        con.execute(sql, parameters).fetchall()
    con.execute("DROP VIEW gone")
    [table] = winnow.advise(con).tables
    assert [column.uses for column in table.columns] == [["sort"]]
