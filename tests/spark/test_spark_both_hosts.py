"""One table of SQL runs on DuckDB and on Spark, with the most files that each may read. It names each exception."""

import numpy as np
import pyarrow as pa
import pytest

import winnow
from support import Session, last_scans, let_clock_tick, write

FILES = 64  # Each has an hour.
ROWS = 900
LATEST = "ORDER BY ts DESC LIMIT 3"
HOURS = "(VALUES (100, 120), (30000, 30010)) r(a, b)"
DEDUPED = "SELECT * FROM (SELECT id, ts, row_number() OVER (PARTITION BY who ORDER BY ts DESC) r FROM t) WHERE r = 1"

# Each has the SQL, the most files, and the rule without which Spark reads them all.
CASES = [
    (f"SELECT id FROM t WHERE status = 500 {LATEST}", 8, "top_n_boundary,top_n_counted"),
    (f"SELECT id FROM t JOIN vips USING (who) {LATEST}", 4, "top_n_waves"),
    (f"SELECT id FROM t WHERE who IN (SELECT who FROM vips) {LATEST} OFFSET 2", 4, "top_n_waves"),
    ("SELECT who, max(ts) m, max_by(id, ts) FROM t GROUP BY who ORDER BY m DESC LIMIT 3", 4, "top_n_waves"),
    ("SELECT who, min(id) m FROM t GROUP BY who ORDER BY m LIMIT 3", 4, "top_n_waves"),
    ("SELECT DISTINCT id, status FROM t ORDER BY id DESC LIMIT 3", 4, "top_n_waves"),
    ("SELECT date_trunc('minute', ts) m, sum(who) FROM t GROUP BY 1 ORDER BY 1 DESC LIMIT 3", 4, "top_n_waves"),
    (f"SELECT id FROM ({DEDUPED}) {LATEST}", 4, "top_n_waves,group_boundary"),
    ("SELECT id FROM t WHERE hour(ts) = 5", 3, "time_ranges"),
    ("SELECT id FROM t WHERE hour(instant) = 5", 3, "time_ranges"),
    ("SELECT id FROM t WHERE day(ts) = 3 AND month(ts) = 3", 16, None),
    ("SELECT id FROM t WHERE CAST(instant AS DATE) = DATE '2026-03-03'", 17, None),
    ("SELECT id FROM t WHERE id % 20000 = 7", 5, "piecewise_ranges"),
    ("SELECT id FROM t WHERE CASE WHEN id < 50 THEN id + 1 ELSE -id END > 0", 1, None),
    (f"SELECT id FROM t JOIN {HOURS} ON id BETWEEN a AND b", 2, "range_join_filter"),
    (f"SELECT id FROM t WHERE EXISTS (SELECT 1 FROM {HOURS} WHERE id >= a AND id < b)", 2, "range_join_filter"),
    (
        "SELECT sum(who) FILTER (WHERE id < 9), max(CASE WHEN id > 57000 THEN who END) FROM t",
        2,
        "conditional_aggregates",
    ),
    ("SELECT id FROM t JOIN (VALUES (7), (50000)) k(id) USING (id)", 2, "join_filter,host_hints"),
    ("SELECT count(*), min(id), max(ts) FROM t", 0, "metadata_aggregates"),
    ("SELECT id FROM t WHERE note LIKE '%needle%'", 1, "index_words"),
    ("SELECT id FROM t WHERE lower(note) = 'a needle'", 1, "index_keys,index_words"),
    ("SELECT status, sum(who) FROM t GROUP BY status", 0, "index_totals"),
]
ONLY_ON_DUCKDB = {
    "SELECT id FROM t WHERE array_contains(ids, 7)": "Spark applies a filter on a whole list itself",
    "SELECT id FROM t ORDER BY id LIMIT 3 OFFSET 50000": "Spark's top-N must deliver the rows of its offset",
    "SELECT who, max(ts) m, count(*) FROM t GROUP BY who ORDER BY m DESC LIMIT 3": "it would take a second pass",
    "SELECT day, sum(who) FILTER (WHERE id < 9) FROM t GROUP BY day": "the other rows show which groups exist",
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    root = tmp_path_factory.mktemp("hosts")
    for file in range(FILES):
        ids = np.arange(file * ROWS, (file + 1) * ROWS)
        times = np.datetime64("2026-03-01", "us") + ids * 4 * 10**6
        columns = {
            "id": ids,
            "ts": times,
            "instant": pa.array(times, pa.timestamp("us", "UTC")),
            "who": ids // 200 * 200 + ids * 7 % 100,
            "status": np.where(ids % 97 == 0, 500, 200),
            "note": ["A needle" if n == 12345 else f"Hay {n % 10}" for n in ids],
            "ids": [[n] for n in ids],
        }
        write(root / f"t/day={file // 24}/{file:02}.parquet", columns, use_dictionary=False)
    write(root / "vips.parquet", {"who": np.arange(0, FILES * ROWS, 150)})
    let_clock_tick()
    with winnow.connect() as con:
        winnow.index(con, root / "t", keys=["lower(note)"], words=["note"], totals=["status"])
    return root


def files_read_by_duckdb(lake, sql):
    with winnow.connect(config={"threads": 1}) as con:
        db = Session(con).open(lake / "t/*/*.parquet")
        db.set(TimeZone="Europe/Berlin", winnow_multi_pass_threshold=0)
        db.rows(f"CREATE VIEW vips AS FROM '{lake}/vips.parquet'")
        db.rows(sql)
        return sum(scan.files_read for scan in last_scans(con) if scan.files_total == FILES)


def files_read_by_spark(spark, lake, sql):
    scans = spark.open(lake / "t").open(lake / "vips.parquet", "vips").check_scans(sql)
    return sum(scan.files_read for scan in scans if scan.files_total > 1)


@pytest.mark.parametrize(("sql", "most", "rules"), CASES, ids=range(len(CASES)))
def test_both_hosts_skip(spark, lake, sql, most, rules):
    assert files_read_by_spark(spark, lake, sql) <= most
    assert files_read_by_duckdb(lake, sql) <= most
    if rules:
        with spark.using(disabledRules=rules):
            assert files_read_by_spark(spark, lake, sql) == FILES


@pytest.mark.parametrize("sql", ONLY_ON_DUCKDB, ids=ONLY_ON_DUCKDB.values())
def test_the_exceptions_are_still_exceptions(spark, lake, sql):
    assert files_read_by_duckdb(lake, sql) < FILES / 4 < files_read_by_spark(spark, lake, sql)


def test_explain_takes_a_frame(spark, lake):
    frame = spark.open(lake / "t").session.sql(f"SELECT id FROM t {LATEST}")
    for _ in range(2):
        explanation = winnow.explain(frame)
        assert (explanation.rows, [scan.counters["files_read"] for scan in explanation.scans]) == (3, [1])
    assert f"from 1 of {FILES} files" in str(explanation)
    assert "Top 3 by ts DESC" in str(explanation)
