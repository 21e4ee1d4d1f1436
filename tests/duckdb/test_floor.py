"""Where little can be skipped, Winnow reads no more than stock DuckDB, and more threads read little more than one."""

import random
from pathlib import Path

import duckdb
import numpy as np
import pytest

import winnow
from bench import floor_queries
from support import let_clock_tick, quote, write


def run(con, sql):
    """Returns the rows, and the bytes that the process has read for them."""
    before = int(Path("/proc/self/io").read_text().split()[1])
    rows = con.execute(sql).fetchall()
    return rows, int(Path("/proc/self/io").read_text().split()[1]) - before


def test_random_queries_read_no_more_than_on_stock(tmp_path):
    floor_queries.write_tables(tmp_path, rows=40_000)
    let_clock_tick()
    config = {"threads": 1, "enable_external_file_cache": False}
    with winnow.connect(config=config) as ours, duckdb.connect(config=config) as stock:
        for con in ours, stock:
            for table in floor_queries.TABLES:
                con.execute(f"CREATE VIEW {table} AS FROM {quote(tmp_path / f'{table}.parquet')}")
        rng = random.Random(0)
        for sql in (floor_queries.draw(rng) for _ in range(150)):
            (expected, floor), (rows, read) = run(stock, sql), run(ours, sql)
            assert rows == expected, sql
            assert read <= 1.5 * floor + 65_536, sql


@pytest.mark.parametrize(
    "sql",
    [
        "FROM t ORDER BY ts DESC LIMIT 10",
        "FROM t WHERE status = 500 ORDER BY ts DESC LIMIT 100",
        "FROM t WHERE hash(ts) % 500 = 0 ORDER BY ts DESC LIMIT 100",
        "FROM t ORDER BY score DESC LIMIT 10",
    ],
)
def test_a_top_n_on_sixteen_threads_reads_at_most_three_times_as_much(db, tmp_path, sql):
    rng = np.random.default_rng(0)
    for number in range(64):
        rows = {"ts": np.arange(10_000) + 10_000 * number, "status": rng.choice([200, 500], 10_000, p=[0.997, 0.003])}
        write(tmp_path / f"{number}.parquet", rows | {"score": rng.integers(0, 2**40, 10_000)})
    let_clock_tick()
    db.open(tmp_path / "*.parquet").check(sql)
    db.set(threads=1)
    alone = db.check(sql).bytes_read
    db.set(threads=16)
    assert db.check(sql).bytes_read <= 3 * alone


def test_a_file_that_is_left_to_duckdb_is_skipped_by_floats_that_have_no_nan(db, tmp_path):
    write(tmp_path / "a.parquet", {"x": [0], "y": [0.0]})
    y = np.arange(200_000.0)
    y[150_000] = np.nan
    write(tmp_path / "b.parquet", {"x": ["7"] * len(y), "y": y}, row_group_size=10_000)
    let_clock_tick()
    db.open(tmp_path / "*.parquet").set(enable_external_file_cache=False)
    sql = "SELECT count(*), sum(x) FROM t WHERE y > 199000"
    assert db.check(sql, handled=False).files_left_to_duckdb == 1
    rows, read = run(db.con, sql)
    db.set(winnow_disabled_rules="learned_nans")
    assert rows == [(1000, 7000)]
    assert read < run(db.con, sql)[1] / 2
