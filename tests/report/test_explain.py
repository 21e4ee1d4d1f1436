"""winnow.explain: the funnel, and what it says stopped more skipping."""

import json
from dataclasses import astuple

import duckdb
import numpy as np
import pytest

import winnow
from support import NAN, let_clock_tick, quote, shared, write

FILES, ROWS = 20, 10_000
LATEST = "FROM t ORDER BY ts DESC LIMIT 5"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("lake"), np.random.default_rng(0)
    for number in range(FILES):
        ts = np.arange(number * ROWS, (number + 1) * ROWS)
        columns = {"ts": ts, "user": rng.integers(0, 2**40, ROWS), "bare": ts, "cost": ts / 2, "text": ts.astype(str)}
        options = {"write_statistics": ["ts", "user", "cost"], "use_dictionary": False, "write_page_index": True}
        write(folder / f"day={number}/a.parquet", columns, row_group_size=ROWS // 2, max_rows_per_page=500, **options)
    let_clock_tick()
    return folder


@pytest.fixture
def t(db, lake):
    db.set(threads=1)
    db.con.execute(f"CREATE VIEW t AS FROM '{lake}/*/*.parquet'")
    return db


def only_scan(db, sql, *parameters):
    [scan] = winnow.explain(db.con, sql, *parameters).scans
    return scan


@pytest.mark.parametrize(
    ("sql", "rule", "files", "row_groups"),
    [
        ("FROM t WHERE day = 3", "partition_values", 19, 38),
        ("FROM t WHERE ts = 12345", "file_bounds", 19, 38),
        ("FROM t WHERE ts = 12345", "row_group_bounds", 0, 1),
        ("FROM t WHERE ts = 12345", "page_index", 0, 0),
        (LATEST, "top_n_counted", 19, 39),
        ("FROM t JOIN (VALUES (7), (199999)) AS v(ts) USING (ts)", "join_filter", 18, 38),
        ("SELECT day, count(*) FROM t GROUP BY day", "metadata_aggregates", 20, 40),
        ("SELECT sum(user) FROM t", "columns not used", 0, 0),
    ],
)
def test_each_share_goes_to_its_rule_and_they_add_up(t, lake, sql, rule, files, row_groups):
    funnel = only_scan(t, sql).funnel
    counters = t.scan()
    assert (funnel.removed[rule].files, funnel.removed[rule].row_groups) == (files, row_groups)
    assert (funnel.total.files, funnel.total.row_groups) == (FILES, 2 * FILES)
    assert funnel.total.bytes == sum(path.stat().st_size for path in lake.glob("*/*"))
    assert astuple(funnel.read) == (
        counters.files_read,
        counters.row_groups_read,
        counters.pages_read,
        counters.bytes_read,
    )
    # What the rules don't account for is the metadata.
    assert astuple(funnel.looked_at)[:3] == (0, 0, 0)
    assert 0 <= funnel.looked_at.bytes < funnel.total.bytes / 50


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("FROM t WHERE hash(ts) % 1000 = 7", "hash(ts) % 1000) = 7)` has no range"),
        ("FROM t WHERE text LIKE '%77%7'", "LIKE '%77%7')` has no range"),
        ("FROM t ORDER BY hash(ts) LIMIT 5", "The sort key `hash(ts)` has no range"),
        ("FROM t WHERE bare = 7", "`bare` has no statistics"),
        ("FROM t WHERE user BETWEEN 500000000000 AND 500100000000", "These files overlap in"),
        ("FROM t WHERE cost > 99990", "NaN was possible"),
        ("FROM read_parquet('{}/*/*.parquet', int96_as = 'timestamp')", "fell back to DuckDB's reader"),
        ("SELECT sum(ts) s FROM t GROUP BY text ORDER BY s LIMIT 3", "can't pass this aggregate"),
        (
            "FROM t WHERE ts > 5 OR random() < 0.5",
            "skips nothing: part of its WHERE clause is volatile",
        ),
        (
            "FROM t QUALIFY rank() OVER (PARTITION BY user ORDER BY ts) <= 1e9",
            "gets all rows, because the filter",
        ),
        (
            "SELECT ts, sum(cost) OVER (ORDER BY ts) FROM t ORDER BY user LIMIT 3",
            "order doesn't agree with the window's",
        ),
        ("FROM t", "The query uses every row"),
    ],
)
def test_what_stopped_more_skipping(t, lake, sql, words):
    assert words in "\n".join(only_scan(t, sql.format(lake)).obstacles)


def test_a_limit_that_reaches_the_scan_through_a_window_is_not_said_to_stop_there(t):
    obstacles = only_scan(t, "SELECT ts, rank() OVER (ORDER BY ts) AS r FROM t ORDER BY r LIMIT 3").obstacles
    assert not [each for each in obstacles if "window" in each]


@pytest.mark.parametrize(
    ("sql", "rule"),
    [("SELECT sum(ts) FROM t", "metadata_aggregates"), ("FROM t ORDER BY user", "sorted_runs")],
)
def test_a_rule_records_why_it_stopped_unless_it_is_off(t, sql, rule):
    for disabled, stops in ("", [rule]), (rule, []):
        t.set(winnow_trace=True, winnow_disabled_rules=disabled)
        t.rows(sql)
        [(trace,)] = t.rows("SELECT trace FROM winnow_take_traces()")
        assert [stop["rule"] for stop in json.loads(trace)["stops"] if stop["reason"]] == stops


def test_nothing_stops_a_query_that_skips_all_it_can(t):
    scan = only_scan(t, LATEST)
    assert scan.obstacles == []
    assert f"the first 5 rows by ts DESC, whose boundary fell at {FILES * ROWS - 5}" in scan.demands()


def test_compare(t):
    report = winnow.explain(t.con, "FROM t WHERE ts + 1 = 12345", compare=True)
    comparison = report.queries[0].comparison
    assert 0 < comparison.bytes_read < comparison.stock_bytes_read
    assert "Stock DuckDB took" in str(report)


def test_parameters_several_queries_and_no_scan(t):
    assert only_scan(t, "FROM t WHERE ts < ?", [15_000]).funnel.read.files == 2
    report = winnow.explain(t.con, "CREATE TEMP VIEW v AS FROM t; -- Why\nFROM v LIMIT 1; SELECT 1;")
    assert [len(query.scans) for query in report.queries] == [1, 0]
    assert "ran no scan of Parquet files" in str(report)


def test_it_leaves_the_settings_as_they_were_even_after_an_error(t):
    t.set(winnow_disabled_rules="dictionary")
    settings = "FROM duckdb_settings() ORDER BY name"
    before = t.rows(settings)
    assert "switched off: dictionary" in str(winnow.explain(t.con, LATEST, compare=True))
    with pytest.raises(duckdb.Error, match="late"):
        winnow.explain(t.con, "SELECT error('late') FROM t")
    assert t.rows(settings) == before
    assert only_scan(t, LATEST).funnel.read.files == 1


@pytest.mark.parametrize("sql", ["DELETE FROM kept", "FROM t; DROP TABLE kept", "COPY t TO '{}'", "-- Nothing"])
def test_it_runs_nothing_that_could_change_data(t, file, sql):
    t.rows("CREATE TABLE kept AS SELECT 7")
    with pytest.raises(duckdb.InvalidInputException, match=r"could change data|no query"):
        winnow.explain(t.con, sql.format(file))
    assert (t.rows("FROM kept"), file.exists()) == ([(7,)], False)


def test_odd_files_and_values(db, tmp_path):
    write(tmp_path / "a.parquet", {"x": [NAN, float("inf"), -1e308, None], "b": [b"\xff", b"", None, b"\x1b[2J"]})
    write(tmp_path / "b.parquet", {"x": np.array([], float), "b": np.array([], bytes)})
    write(tmp_path / "c\x1b[2J.parquet", {"x": np.array([1], np.int8), "b": [b"c"]})
    for rest in "ORDER BY x DESC LIMIT 1", "WHERE b > 'a' ORDER BY b LIMIT 2", "WHERE x IS NULL":
        report = winnow.explain(db.con, f"FROM '{tmp_path}/*.parquet' {rest}")
        assert report.scans[0].funnel.total.files == 3
        assert "\x1b" not in str(report) + report.to_html()


def test_paimon(db):
    table = shared("data/paimon/append_complex_data")
    assert only_scan(db, f"FROM read_paimon({quote(table)}) LIMIT 1").funnel.read.files == 1
    assert only_scan(db, f"FROM read_paimon({quote(f'{table}$snapshots')})").headline() == "It read no data file."


def test_the_index_that_is_suggested_serves_the_search(db, tmp_path):
    for part in range(4):
        write(tmp_path / f"t/{part}.parquet", {"id": [f"{n:x}-{part}" for n in range(5000)]}, use_dictionary=False)
    glob = str(tmp_path / "t/*.parquet")
    sql = f"FROM '{glob}' WHERE id = '77-2'"
    assert winnow.explain(db.con, sql).scans[0].obstacles[-1].endswith(f"winnow index '{glob}' --keys id")
    winnow.index(db.con, glob, keys=["id"])
    assert "No index" not in str(winnow.explain(db.con, sql))
