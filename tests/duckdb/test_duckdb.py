"""Winnow as a part of DuckDB: threads, order, limits, settings and the scan report."""

import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pytest

import winnow
from support import last_scans, let_clock_tick, quote, write

ROWS = 600_000


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    root = tmp_path_factory.mktemp("lake")
    for number, ids in enumerate(np.split(np.arange(ROWS), [10, 300_000, 300_001, 400_000])):
        write(root / f"{number}.parquet", {"id": ids, "text": (ids % 1000).astype(str)}, row_group_size=7000)
    let_clock_tick()
    return root / "*.parquet"


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_rows_keep_file_order(db, lake, tmp_path, threads):
    db.open(lake).set(threads=threads)
    expected = np.arange(ROWS)[np.arange(ROWS) % 20_000 < 9000]
    query = "SELECT id FROM t WHERE id % 20000 < 9000"
    db.con.execute(f"CREATE TABLE copied AS {query}; COPY ({query}) TO {quote(tmp_path / 'out.parquet')}")
    for sql in (query, "FROM copied", f"FROM {quote(tmp_path / 'out.parquet')}"):
        assert np.array_equal(db.con.execute(sql).fetchnumpy()["id"], expected)
    assert np.array_equal(db.con.sql(query).to_arrow_reader(1000).read_all()["id"], expected)


@pytest.mark.parametrize("tail", ["", "LIMIT 1000"])
def test_a_scan_runs_on_several_threads(db, lake, tail):
    seen = set()
    both = threading.Barrier(2)

    def meet(_):
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            both.wait(timeout=60)
        return True

    db.open(lake).set(threads=2)
    db.con.create_function("meet", meet, ["BIGINT"], "BOOLEAN")
    assert len(db.rows(f"FROM t WHERE CASE WHEN text = '7' THEN meet(id) END {tail}")) == ROWS // 1000
    assert len(seen) == 2


@pytest.mark.parametrize("tail", ["", "ORDER BY id DESC LIMIT 1"])
def test_an_interrupt_stops_a_scan_that_finds_nothing(db, lake, tail):
    calls = []

    def interrupt(_):
        calls.append(1)
        db.con.interrupt()
        return False

    db.open(lake).con.create_function("stop", interrupt, ["BIGINT"], "BOOLEAN")
    with pytest.raises(duckdb.InterruptException):
        db.rows(f"FROM t WHERE text = '7' AND stop(id) {tail}")
    assert len(calls) < ROWS // 1000 / 4
    db.check("SELECT count(*) FROM t")


def test_progress_rises(db, lake):
    db.open(lake).set(threads=1, enable_progress_bar=True, enable_progress_bar_print=False, progress_bar_time=0)
    progress = []

    def note(_):
        progress.append(db.con.query_progress())
        return False

    db.con.create_function("note", note, ["BIGINT"], "BOOLEAN")
    db.rows("SELECT count(*) FROM t WHERE text = '7' AND note(id)")
    assert progress == sorted(progress)
    assert 20 < progress[-1] <= 100


def test_pages_count_against_the_memory_limit(db, file):
    write(
        file,
        {"x": np.arange(4_000_000)},
        use_dictionary=False,
        data_page_size=2**26,
        max_rows_per_page=2**23,
        row_group_size=2**23,
    )
    db.set(memory_limit="16MB")
    with pytest.raises(duckdb.OutOfMemoryException):
        db.rows(f"SELECT sum(x) FROM {quote(file)}")
    db.set(memory_limit="100MB")
    assert db.rows(f"SELECT max(x) FROM {quote(file)}") == [(3_999_999,)]


def test_a_scan_holds_pages_and_not_chunks(db, file):
    write(file, {"x": np.random.default_rng(0).permutation(4_000_000)}, use_dictionary=False, row_group_size=2**23)
    db.set(memory_limit="16MB")
    assert db.rows(f"SELECT max(x) FROM {quote(file)} WHERE x % 5000 = 0") == [(3_995_000,)]
    assert db.rows(f"FROM {quote(file)} ORDER BY x LIMIT 1 OFFSET 3000") == [(3000,)]


@pytest.mark.parametrize("restriction", ["enable_external_access = false", "disabled_filesystems = 'LocalFileSystem'"])
def test_access_settings_hold_for_cached_files_too(db, lake, restriction):
    queries = [f"SELECT count(*) FROM {quote(path)}" for path in (lake, lake.with_name("1.parquet"))]
    for sql in queries:
        db.rows(sql)
    db.con.execute(f"PREPARE early AS {queries[0]}; SET {restriction}")
    for sql in [*queries, "EXECUTE early"]:
        with pytest.raises(duckdb.PermissionException):
            db.rows(sql)


def test_allowed_directories(db, lake, file):
    write(file, {"x": [1]})
    db.con.execute(f"SET allowed_directories = [{quote(lake.parent)}]; SET enable_external_access = false")
    assert db.open(lake).check("FROM t ORDER BY id DESC LIMIT 1").files_read == 1
    with pytest.raises(duckdb.PermissionException):
        db.rows(f"FROM read_parquet([{quote(lake)}, {quote(file)}])")


@pytest.mark.parametrize(
    "setting",
    [
        "enable_optimizer = false",
        "disabled_optimizers = 'extension'",
        "debug_physical_table_scan_execution_strategy = 'SYNCHRONOUS'",
    ],
)
def test_the_scan_is_right_without_the_plan_walk_or_yielding(db, lake, setting):
    db.open(lake).con.execute(f"SET {setting}")
    db.check("FROM t WHERE text IN ('1', '2', '3', '4', '5', '6', '7') AND id > 9 ORDER BY id DESC LIMIT 3")


def test_duckdbs_own_top_n_bound_skips_under_a_join(db, lake):
    db.open(lake.with_name("1.parquet")).set(threads=1, winnow_disabled_rules="top_n_feedback")
    scan = db.check("SELECT id FROM t JOIN range(1000) r(n) ON text = n::VARCHAR ORDER BY id LIMIT 3")
    assert scan.skipped["host_hints"]["row_groups"] > 40


def test_connections_of_one_database_query_at_once(db, lake):
    db.open(lake).set(threads=4)

    def newest_below(bound):
        with db.con.cursor() as cursor:
            rows = cursor.execute(
                "SELECT id FROM t WHERE id < ? AND text = '5' ORDER BY id DESC LIMIT 1", [bound]
            ).fetchall()
            return rows, last_scans(cursor)[0].rows_out

    bounds = range(1000, ROWS, 9000)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(newest_below, bounds)) == [([(bound - 995,)], 1) for bound in bounds]


class TestSettings:
    def test_winnow_enabled(self, db, lake):
        db.open(lake).set(winnow_enabled=False)
        assert "Winnow" not in db.rows("EXPLAIN FROM t")[0][1]
        assert db.check("FROM t WHERE id = 5", handled=False).reason == "winnow_enabled is false"

    def test_an_unknown_rule_is_refused(self, db):
        with pytest.raises(duckdb.InvalidInputException, match='no rule named "pages"'):
            db.set(winnow_disabled_rules="limit, pages")

    def test_rules_show_their_switches_per_connection(self, db):
        db.set(winnow_disabled_rules=" Limit,page_index ")
        disabled = "SELECT name FROM winnow_rules() WHERE NOT enabled"
        assert db.rows(disabled) == [("page_index",), ("limit",)]
        assert db.con.cursor().execute(disabled).fetchall() == []


class TestReport:
    def test_it_starts_empty(self):
        assert last_scans(winnow.connect()) == []

    def test_it_has_a_row_per_scan_and_outlives_queries_without_one(self, db, lake):
        one = lake.with_name("0.parquet")
        db.rows(f"SELECT sum(id) FROM (FROM {quote(lake)} WHERE id < 3 UNION ALL FROM {quote(one)})")
        db.rows("SET threads = 1; SELECT 42; FROM winnow_last_scans()")
        scans = {scan.source: (scan.files_total, scan.rows_out, scan.manifests_read) for scan in last_scans(db.con)}
        assert scans == {str(lake): (5, 3, 0), str(one): (1, 10, 0)}

    def test_a_relation_reports_once_it_is_fetched(self, db, lake):
        relation = db.con.sql(f"FROM {quote(lake)}").order("id DESC").limit(2)
        assert last_scans(db.con) == []
        assert len(relation.fetchall()) == 2
        assert db.scan().row_groups_read == 1

    @pytest.mark.parametrize(
        "setting",
        [
            "winnow_enabled = true",
            "winnow_enabled = false",
            "enable_optimizer = false",
            "disabled_optimizers = 'extension'",
        ],
    )
    def test_a_secure_view_stays_out_of_it(self, db, lake, setting):
        db.con.execute(f"CREATE SECURE VIEW hidden AS FROM {quote(lake)}; SET {setting}")
        assert db.rows("SELECT id FROM hidden ORDER BY id DESC LIMIT 1") == [(ROWS - 1,)]
        assert last_scans(db.con) == []


def test_a_file_url(db, file):
    write(file, {"x": list(range(5000))})
    assert db.rows(f"SELECT sum(x % 7) FROM read_parquet('file://{file}')") == [(14995,)]
    assert db.scan().handled
