"""The best rows of each group, and a LIMIT outside a window: the answers, and by counters the work saved."""

import json

import duckdb
import numpy as np
import pytest

from support import as_text, last_scans, let_clock_tick, write
from support.calendar_lake import FILES, ROWS_PER_FILE

NEWEST = "OVER (PARTITION BY who ORDER BY ts DESC)"
WHOLE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


def ranked(condition, function="rank()", over=NEWEST):
    return f"FROM (SELECT id, who, code, {function} {over} AS r FROM t) WHERE {condition}"


def rows_into_window(db, sql):
    """How many rows the group limit gave, or None if the plan has none."""
    nodes = [json.loads(db.rows(f"EXPLAIN (ANALYZE, FORMAT json) {sql}")[0][1])]
    while nodes:
        node = nodes.pop()
        if "Best" in node.get("extra_info", {}):
            return node["intermediate_rows"]
        nodes += node.get("children", []) + node.get("operator", [])
    return None


def check_on_plain_table(db, sql):
    """Winnow's plan gives stock DuckDB's rows where no Parquet is read."""
    expected = db.truth(f"FROM ({sql}) ORDER BY ALL")
    db.set(schema="truth")
    assert as_text(db.con, f"FROM ({sql}) ORDER BY ALL") == expected
    return rows_into_window(db, sql)


@pytest.mark.parametrize(
    "sql",
    [
        *[ranked("r <= 3", function) for function in ("row_number()", "rank()", "dense_rank()")],
        *[ranked(condition) for condition in ("r < 3", "r = 2", "r BETWEEN 2 AND 3", "3 >= r", "r IN (1, 3)")],
        ranked("r <= 2.5"),
        ranked("r <= 3 AND code[-1] IN ('1', '2', '3', '5', '7', '8')"),
        ranked("r <= 3 AND code LIKE '%1'", "row_number()"),
        ranked("r < 3", "row_number()", f"OVER (PARTITION BY who ORDER BY ts DESC {WHOLE}) - 1"),
        ranked("r <= 3", "row_number()", "OVER (PARTITION BY who ORDER BY ts DESC NULLS FIRST, id)"),
        ranked("r <= 3", "row_number()", "OVER (PARTITION BY who ORDER BY x + 1 DESC)"),
        ranked("r <= 3", "dense_rank()", "OVER (ORDER BY day DESC)"),
        ranked("r <= 3", "rank()", "OVER (ORDER BY day DESC)"),
        f"SELECT id, lag(id) {NEWEST}, sum(id) {NEWEST} FROM t QUALIFY rank() {NEWEST} <= 2",
        f"SELECT id, code FROM t QUALIFY row_number() {NEWEST} = 1",
        "SELECT DISTINCT ON (who) id, code FROM t ORDER BY who, ts DESC",
        "SELECT who, arg_max(code, ts), max_by(id, ts), max(ts) FROM t GROUP BY who",
        "SELECT who, arg_min(code, ts, 2) FROM t GROUP BY who",
        "SELECT who, arg_max(maybe, ts) FROM t GROUP BY who",
        "SELECT who, min(ts), max(ts) FROM t GROUP BY who",
        "SELECT who, first(code ORDER BY ts DESC), first(id ORDER BY ts DESC) FROM t GROUP BY who",
        "SELECT arg_max(code, ts) FROM t",
        "FROM range(9) r(n), LATERAL (SELECT id FROM t WHERE who = n ORDER BY ts DESC LIMIT 3)",
        "FROM range(9) r(n) LEFT JOIN LATERAL (SELECT id FROM t WHERE who = n ORDER BY ts LIMIT 1 OFFSET 1) ON true",
        "SELECT (SELECT code FROM t WHERE who = n ORDER BY ts DESC LIMIT 1) FROM range(9) r(n)",
        f"SELECT id FROM t WHERE who IN (3, 77) QUALIFY rank() {NEWEST} = 1",
        f"SELECT id, n FROM t JOIN range(500) r(n) ON who = n QUALIFY rank() {NEWEST} = 1",
        f"SELECT id FROM t LEFT JOIN range(9) r(n) ON small = n QUALIFY rank() {NEWEST} = 1",
    ],
)
def test_the_best_rows_of_each_group_are_found_in_few_files(calendar, sql):
    ordered = f"FROM ({sql}) ORDER BY ALL"
    assert calendar.check(ordered).files_read <= 4
    calendar.answer(ordered)


@pytest.mark.parametrize("groups", ["day", "ts::DATE", "region, day", "y, m, d"])
def test_each_group_reads_its_own_best_zone(calendar, groups):
    scan = calendar.check(ranked("r <= 3", over=f"OVER (PARTITION BY {groups} ORDER BY ts DESC)") + " ORDER BY id")
    assert (scan.row_groups_read, scan.rows_out) == (FILES, FILES * 120)


def test_a_dictionary_tells_which_groups_a_zone_holds(db, tmp_path):
    for number in range(10):
        ids = np.arange(1000) + 1000 * number
        names = np.array(["ann", "bo", "zed", "rare" if number == 2 else "bo"])[ids % 4]
        write(tmp_path / f"{number}.parquet", {"name": names, "id": ids, "note": ids.astype(str)})
    let_clock_tick()
    db.open(tmp_path / "*").set(threads=1)
    scan = db.check("SELECT DISTINCT ON (name) * FROM t ORDER BY name, id DESC")
    assert scan.skipped["group_boundary"]["row_groups"] == 8


def test_other_columns_are_decoded_only_for_rows_that_beat_their_group(db, file):
    rng = np.random.default_rng(1)
    rows = 100_000
    columns = {"g": rng.integers(0, 50, rows).astype(str), "x": rng.permutation(rows), "note": np.arange(rows)}
    db.open(write(file, columns, use_dictionary=False, write_statistics=False)).set(threads=1)
    scan = db.check("FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY x) <= 2 ORDER BY x")
    assert scan.rows_out < rows / 20


@pytest.mark.parametrize(
    "sql",
    [
        ranked("r >= 3"),
        ranked("r <= 3 OR who = 1"),
        ranked("3 - r < 2"),
        ranked("r <= 3", "ntile(9)"),
        ranked("r <= 3", "rank(ORDER BY id)", f"OVER (PARTITION BY who ORDER BY ts DESC {WHOLE})"),
        f"SELECT id, lead(id) {NEWEST} FROM t QUALIFY rank() {NEWEST} = 1",
        f"SELECT id, rank() OVER (ORDER BY id) FROM t QUALIFY rank() {NEWEST} = 1",
        "SELECT who, arg_max(code, ts), count(*) FROM t GROUP BY who",
        "SELECT who, max(ts) FILTER (id < 900) FROM t GROUP BY who",
        "SELECT who, max(ts) FROM t GROUP BY ROLLUP (who)",
    ],
)
def test_what_needs_every_row_gets_it(calendar, sql):
    assert calendar.check(f"FROM ({sql}) ORDER BY ALL").rows_out == FILES * ROWS_PER_FILE


@pytest.mark.parametrize(
    "view",
    [
        "FROM t QUALIFY row_number() OVER (PARTITION BY code, shard ORDER BY ts DESC) = 1",
        "FROM t QUALIFY rank() OVER (PARTITION BY code, shard ORDER BY ts DESC NULLS FIRST, id) = 1",
        "SELECT DISTINCT ON (code, shard) * FROM t ORDER BY code, ts DESC",
        "SELECT code, shard, max(ts) AS ts FROM t GROUP BY ALL",
    ],
)
@pytest.mark.parametrize(
    ("condition", "files"),
    [
        ("ts >= '2024-01-19'", 2),
        ("ts BETWEEN '2024-01-18' AND '2024-01-19'", 3),
        ("shard = 2", FILES // 5),
        ("ts < '2023-12-13'", FILES),
    ],
)
def test_some_filters_on_the_newest_rows_reach_the_scan(calendar, view, condition, files):
    assert calendar.check(f"SELECT code, ts FROM ({view}) WHERE {condition} ORDER BY ALL").files_read == files


def test_two_windows_over_one_hive_key(calendar):
    ranks = "rank() OVER (PARTITION BY day ORDER BY x), rank() OVER (PARTITION BY day ORDER BY who)"
    calendar.check(f"SELECT id, {ranks} FROM t ORDER BY id")


class TestLimitOutside:
    @pytest.mark.parametrize(
        "function",
        [
            f"rank() {NEWEST}",
            f"row_number() {NEWEST}, lag(id, 2) {NEWEST}",
            f"sum(id) {NEWEST}",
            "avg(id) OVER (PARTITION BY who ORDER BY ts DESC ROWS 2 PRECEDING)",
            "count(*) OVER (PARTITION BY who ORDER BY day DESC GROUPS 1 PRECEDING)",
            "sum(id) OVER (ORDER BY day)",
        ],
    )
    def test_gives_rows_of_the_whole_from_the_first(self, calendar, function):
        sql = f"SELECT id, {function} FROM t"
        whole = set(calendar.truth(sql))
        rows = as_text(calendar.con, f"{sql} LIMIT 700 OFFSET 5")
        assert len(set(rows)) == 700
        assert set(rows) <= whole
        assert calendar.scan().files_read == 1

    @pytest.mark.parametrize("order", ["who, ts DESC", "who DESC, ts DESC", "ts DESC", "who, r", "ts DESC, who"])
    @pytest.mark.parametrize("limit", [9, 6000])
    def test_an_outer_order_may_agree(self, calendar, order, limit):
        sql = f"SELECT id, rank() {NEWEST} AS r FROM t ORDER BY {order} LIMIT {limit}"
        calendar.check(sql)
        assert rows_into_window(calendar, sql) == limit

    @pytest.mark.parametrize("order", ["who, ts", "id", "r, id", "who, ts DESC NULLS FIRST", "who, r DESC"])
    def test_or_else_it_needs_every_row(self, calendar, order):
        scan = calendar.check(f"SELECT id, rank() {NEWEST} AS r FROM t ORDER BY {order} LIMIT 9")
        assert scan.rows_out == FILES * ROWS_PER_FILE

    def test_the_collation_must_agree_too(self, db, file):
        db.open(write(file, {"s": ["a", "B", "c", "D"]}))
        sql = "SELECT rank() OVER (ORDER BY s COLLATE NOCASE) FROM t ORDER BY s {} LIMIT 2"
        assert db.answer(sql.format("")) == [2, 4]
        assert db.answer(sql.format("COLLATE NOCASE")) == [1, 2]
        assert rows_into_window(db, sql.format("COLLATE NOCASE")) == 2


class TestOperator:
    ROWS = 300_000

    @pytest.fixture
    def table(self, db):
        db.con.execute(f"""
            CREATE TABLE truth.t AS
            SELECT i, hash(i) % 1000003 AS x, (i % 7)::INT AS g, repeat('é', i % 23) || (i * 7919 % 1000) AS s
            FROM range({self.ROWS}) r(i)""")
        return db

    @pytest.mark.parametrize("threads", [1, 3])
    @pytest.mark.parametrize("order", ["i", "i DESC", "x, i", "s DESC, i"])
    def test_keeps_few_rows_however_they_lie(self, table, threads, order):
        table.set(threads=threads)
        sql = f"FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY {order}) <= 5"
        assert 35 <= check_on_plain_table(table, sql) <= 35 * threads

    @pytest.mark.parametrize(
        ("groups", "order"),
        [
            ("[g, NULL]", "{'a': x % 5000, 'b': [i % 2, NULL]} DESC"),
            ("to_days(g * 30) + to_months(i % 2)", "to_days((x % 500 * 30)::INT) + to_months(i % 2)"),
            (
                "(CASE WHEN i % 2 = 0 THEN 'a' ELSE 'A' END) COLLATE NOCASE",
                "(chr(65 + (i % 2)::INT * 32) || x) COLLATE NOCASE",
            ),
            ("(['x', 'y'][i % 3])::ENUM('y', 'x')", "x::HUGEINT << 70 DESC NULLS FIRST"),
            ("[0.0::DOUBLE, -(0.0::DOUBLE), 'nan'::DOUBLE][i % 4]", "x::FLOAT - 500000"),
        ],
    )
    def test_takes_keys_of_any_type(self, table, groups, order):
        sql = f"SELECT i FROM t QUALIFY dense_rank() OVER (PARTITION BY {groups} ORDER BY {order}) <= 3"
        assert check_on_plain_table(table, sql) < self.ROWS / 20

    def test_drops_ties_once_they_are_passed(self, table):
        table.set(threads=1)
        sql = "SELECT i FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY i // 1000 DESC) = 1"
        assert check_on_plain_table(table, sql) == 1000

    def test_steps_aside_for_tiny_groups(self, table):
        table.set(threads=1)
        sql = "SELECT i FROM t QUALIFY rank() OVER (PARTITION BY i // {} ORDER BY i) <= 2"
        assert check_on_plain_table(table, sql.format(3)) > 0.95 * self.ROWS
        assert check_on_plain_table(table, sql.format(10)) == self.ROWS / 5

    def test_waits_for_many_groups_to_fill(self, table):
        table.set(threads=1)
        sql = "SELECT i FROM t QUALIFY rank() OVER (PARTITION BY x % 20000 ORDER BY i) = 1"
        assert check_on_plain_table(table, sql) == 20_000

    def test_has_a_largest_k_and_a_switch(self, table):
        sql = "FROM truth.t QUALIFY rank() OVER (PARTITION BY g ORDER BY i) <= 5"
        for settings, applies in [
            ({"winnow_group_limit_threshold": 4}, False),
            ({"winnow_group_limit_threshold": 5}, True),
            ({"winnow_disabled_rules": "group_limit"}, False),
            ({"winnow_disabled_rules": "", "winnow_enabled": False}, False),
        ]:
            table.set(**settings)
            assert ("WINNOW_GROUP_LIMIT" in table.plan(sql)) == applies
        with pytest.raises(duckdb.InvalidInputException, match="from 0 to 1000000"):
            table.set(winnow_group_limit_threshold=-1)

    def test_a_prepared_statement_keeps_no_boundary(self, table):
        table.con.execute("""
            PREPARE best AS SELECT sum(i) FROM (FROM truth.t QUALIFY rank() OVER (PARTITION BY g ORDER BY i) = 1)""")
        assert table.rows("EXECUTE best") == [(21,)]
        table.con.execute("DELETE FROM truth.t WHERE i < 7")
        assert table.rows("EXECUTE best") == [(70,)]

    def test_needs_little_memory_where_a_sort_would_need_much(self, db):
        db.set(memory_limit="40MB", temp_directory="", threads=2)
        sql = """SELECT sum(i) FROM (FROM range(3000000) r(i)
                 QUALIFY rank() OVER (PARTITION BY i % 1000 ORDER BY i DESC) = 1)"""
        assert db.rows(sql) == [(sum(range(2_999_000, 3_000_000)),)]
        db.set(winnow_enabled=False)
        with pytest.raises(duckdb.OutOfMemoryException):
            db.rows(sql)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("files", "columns", "scans"), [(1, "*", 2), (2, "*", 1), (1, "g, t, c7", 1)])
def test_very_wide_rows_are_not_packed_and_still_skip(db, tmp_path, files, columns, scans, count):
    for part in range(files):
        rows = {"g": [0, 1, None, 2] * 250, "t": range(1000 * part, 1000 * part + 1000), "z": [-0.0] * 1000}
        write(
            tmp_path / f"{part}.parquet", rows | {f"c{n}": range(n, n + 1000) for n in range(600)}, row_group_size=100
        )
    let_clock_tick()
    db.open(tmp_path / "*.parquet").set(threads=1)
    rank = "row_number() OVER (PARTITION BY g ORDER BY t DESC)"
    sql = f"SELECT {columns} FROM t WHERE g >= 0 AND c1 % 5 > 0 QUALIFY {rank} <= {count} ORDER BY t"
    assert as_text(db.con, sql) == db.truth(sql)
    assert len(last_scans(db.con)) == scans
    assert sum(scan.row_groups_read for scan in last_scans(db.con)) <= 3
    assert ("arg_max" in db.plan(sql)) == (files == 1)
    computed = f"FROM (SELECT *, c1 + 1 AS next FROM t) QUALIFY {rank} <= {count}"
    assert "arg_max" not in db.plan(computed)
