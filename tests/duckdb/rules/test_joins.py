"""The keys of a join's small side decide what its large side reads, wherever that changes no answer."""

from datetime import time
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from support import NAN, last_scans, let_clock_tick, write
from support.calendar_lake import FILES

# Three rows, each in a file of its own, that span the whole table. No range from the least to the greatest helps.
IDS = "(VALUES (5), (20000), (38395))"


@pytest.fixture
def db(db):
    """DuckDB's own filters are off, so that what is skipped is Winnow's doing."""
    db.set(winnow_disabled_rules="host_hints")
    db.con.execute(f"SET disabled_optimizers = 'join_filter_pushdown'; CREATE TEMP TABLE few AS FROM {IDS} v(k)")
    return db


def only_filter(scan):
    [join_filter] = scan.join_filters
    return join_filter


@pytest.mark.parametrize(
    "rows",
    [
        "FROM t JOIN few ON id = k",
        "FROM few LEFT JOIN t ON id = k",
        "FROM t RIGHT JOIN few ON id = k",
        "FROM t SEMI JOIN few ON id = k",
        "FROM few SEMI JOIN t ON id = k",
        "FROM few ANTI JOIN t ON id = k AND small > 0",
        "FROM t WHERE id IN (FROM few)",
        "FROM t JOIN few ON id = k AND (small + k) % 2 = 0",
        "FROM t JOIN few ON id IS NOT DISTINCT FROM k",
        "FROM t JOIN few ON id::DOUBLE = k",
        "FROM t JOIN few ON id * 2 = k::HUGEINT * 2",
        "FROM t JOIN few ON s.a = k",
        "FROM t JOIN few ON x = k / 4 + 0.25",
        "FROM t JOIN few ON ts = TIMESTAMP '2023-12-12' + INTERVAL (k * 90) SECOND",
        "FROM t JOIN few ON code = format('{:03}é-{:05}', k // 100, k)",
        "FROM t JOIN few ON id = k AND who = k * 7 % 500",
        "FROM t JOIN (FROM few WHERE k < 9 UNION ALL FROM few WHERE k > 9) ON id = k",
        "FROM (SELECT id + 1 AS n FROM t WHERE random() < 2) JOIN few ON n = k",
        "FROM (SELECT id, count(*) FROM t GROUP BY id) JOIN few ON id = k",
        "FROM (SELECT DISTINCT id FROM t) JOIN few ON id = k",
        "FROM (SELECT id, rank() OVER (PARTITION BY id, who ORDER BY x) FROM t) JOIN few ON id = k",
        "FROM (SELECT id, unnest([1, 2]) FROM t) JOIN few ON id = k",
        "FROM (FROM t LEFT JOIN range(500) r(who) USING (who)) JOIN few ON id = k",
        "SELECT id FROM t INTERSECT FROM few",
        "SELECT k, (SELECT max(x) FROM t WHERE id = k) FROM few",
    ],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_sparse_keys_read_their_row_groups_only(calendar, rows, threads):
    calendar.set(threads=threads)
    scan = calendar.check(f"FROM ({rows}) ORDER BY ALL")
    assert scan.row_groups_read == 3
    assert only_filter(scan)["zones_removed"] >= FILES - 3


def test_each_branch_of_a_union_is_filtered(calendar):
    scans = calendar.check_scans("FROM (SELECT id FROM t UNION ALL SELECT id - 1 FROM t) JOIN few ON id = k ORDER BY 1")
    assert [scan.row_groups_read for scan in scans] == [3, 3]


@pytest.mark.parametrize("threads", [1, 4])
def test_one_dimension_prunes_each_fact_of_a_chain(calendar, threads):
    calendar.con.execute(f"SET threads = {threads}; SET disabled_optimizers = 'join_filter_pushdown,join_order'")
    scans = calendar.check_scans("SELECT a.x, b.code FROM t a JOIN t b USING (id) JOIN few ON a.id = k ORDER BY 1")
    assert [scan.row_groups_read for scan in scans] == [3, 3]


def test_each_dimension_of_a_star_has_its_filter(calendar):
    scan = calendar.check(
        "SELECT id FROM t JOIN few ON id = k JOIN (VALUES (0), (1)) v(shard) USING (shard) ORDER BY 1"
    )
    assert {join_filter["key"] for join_filter in scan.join_filters} == {"id", "shard"}
    assert scan.row_groups_read == 2


def test_keys_of_one_day_read_that_day(calendar):
    assert calendar.check("SELECT sum(x) FROM t JOIN range(9600, 10560, 7) r(id) USING (id)").files_read == 1


def test_the_keys_of_a_partitioned_table(calendar):
    days = "(VALUES ('eu', DATE '2023-12-16'), ('us', DATE '2024-01-18'), ('us', DATE '2023-12-16')) v(region, day)"
    assert calendar.check(f"SELECT sum(id) FROM t JOIN {days} USING (region, day)").files_opened == 2


@pytest.mark.parametrize("on", ["id < k - 38000", "id >= k + 38000", "id BETWEEN k // 99 + 9600 AND k // 99 + 9609"])
def test_the_bounds_of_a_range_join(calendar, on):
    assert calendar.check(f"SELECT count(*), sum(id) FROM t JOIN few ON {on}").files_read == 1


@pytest.mark.parametrize("kind", ["ASOF", "ASOF LEFT"])
@pytest.mark.parametrize("probes", [3, 300])
def test_the_lookup_side_of_an_asof_join(calendar, kind, probes):
    left = f"(SELECT range % 2 * 2 AS shard, range * 9 AS k FROM range({probes})) l"
    scan = calendar.check(f"SELECT k, id FROM {left} {kind} JOIN t ON l.shard = t.shard AND k >= id ORDER BY k")
    assert scan.files_read <= 2  # Of the first three days, one is of another shard.


@pytest.mark.parametrize(
    "rows",
    [
        "SELECT id, k FROM t LEFT JOIN few ON id = k",
        "SELECT id, k FROM t FULL JOIN few ON id = k",
        "SELECT id FROM t ANTI JOIN few ON id = k",
        "SELECT id FROM t WHERE id NOT IN (FROM few)",
        "SELECT k FROM few WHERE k + 1 NOT IN (SELECT maybe FROM t)",
        "SELECT id, id IN (FROM few) FROM t",
        "SELECT id FROM t ASOF LEFT JOIN (SELECT k FROM few) ON id >= k",
        "SELECT id FROM (SELECT id FROM t ORDER BY id LIMIT 2) JOIN few ON id = k",
        "SELECT id FROM (SELECT id FROM t LIMIT 9) JOIN few ON id = k",
        "SELECT id, n FROM (SELECT id, row_number() OVER (PARTITION BY who ORDER BY id) n FROM t) JOIN few ON id = k",
        "SELECT k, n FROM (SELECT id, count(*) n FROM t GROUP BY ROLLUP (id)) JOIN (FROM few UNION SELECT NULL) "
        "ON id IS NOT DISTINCT FROM k",
        "WITH c AS MATERIALIZED (SELECT id FROM t) SELECT id, (SELECT count(*) FROM c) FROM c JOIN few ON id = k",
        "SELECT id FROM t JOIN (VALUES ('000É-00005')) v(k) ON code COLLATE NOCASE = k WHERE id < 0 OR id > 2",
    ],
)
def test_no_row_is_lost_where_unmatched_rows_count(calendar, rows):
    scan = calendar.check(f"FROM ({rows}) ORDER BY ALL")
    assert all(join_filter["zones_removed"] == 0 for join_filter in scan.join_filters)


def test_an_intersection_has_its_collation(db, file):
    db.open(write(file, {"s": ["a", "b"]}))
    assert db.answer("FROM t INTERSECT SELECT 'A' COLLATE NOCASE") == ["a"]
    db.set(default_collation="nocase")
    assert db.answer("FROM t SEMI JOIN (VALUES ('B')) v(s) USING (s)") == ["b"]


def test_a_sample_is_drawn_from_all_rows(calendar):
    assert calendar.rows("SELECT count(*) < 3 FROM (FROM t USING SAMPLE 3 ROWS (reservoir, 1)) JOIN few ON id = k") == [
        (True,)
    ]
    assert calendar.scan().join_filters == []


def test_a_recursive_cte_has_other_keys_in_each_round(calendar):
    calendar.check("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT id * 9 FROM t JOIN r ON id = n) FROM r")


def test_a_prepared_statement_keeps_no_keys(calendar):
    calendar.con.execute("PREPARE found AS SELECT count(*) FROM t JOIN few ON id = k")
    assert calendar.rows("EXECUTE found") == [(3,)]
    calendar.con.execute("INSERT INTO few VALUES (777)")
    assert calendar.rows("EXECUTE found") == [(4,)]


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_null_matches_only_where_the_join_says_so(db, file, use_dictionary):
    db.open(write(file, {"x": [10, None, 20]}, {"x": [None, 30]}, {"x": [40, 50]}, use_dictionary=use_dictionary))
    keys = "(FROM range(1, 20, 2) UNION ALL VALUES (20), (NULL)) v(k)"
    assert db.answer(f"SELECT x FROM t JOIN {keys} ON x = k") == [20]
    assert db.answer(f"SELECT x FROM t JOIN {keys} ON x IS NOT DISTINCT FROM k ORDER BY x") == [20, None, None]
    assert db.answer(f"FROM (FROM t INTERSECT FROM {keys}) ORDER BY 1") == [20, None]
    assert db.answer(f"FROM t WHERE x NOT IN (FROM {keys})") == []


def column_of(arrow_type, make):
    return pa.array([make(n) for n in range(120)], arrow_type)


COLUMNS = [
    *(column_of(t, lambda n: n - 60) for t in (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.date32())),
    *(column_of(t, lambda n: n * 2) for t in (pa.uint8(), pa.uint16(), pa.uint32())),
    column_of(pa.uint64(), lambda n: 2**63 - 60 + n),
    *(column_of(t, lambda n: [-0.0, NAN][n] if n < 2 else n / 4) for t in (pa.float32(), pa.float64())),
    *(column_of(pa.decimal128(p, 1), lambda n: Decimal(n - 60) / 2) for p in (4, 9, 18, 38)),
    *(column_of(pa.timestamp(*how), lambda n: n * 999) for how in (["ms"], ["us"], ["ns"], ["us", "UTC"])),
    column_of(pa.bool_(), lambda n: n % 7 == 0),
    column_of(pa.time64("us"), lambda n: time(n // 60, n % 60)),
    column_of(pa.uuid(), lambda n: UUID(int=n << 121).bytes),
    column_of(pa.string(), lambda n: "é" * n),
    column_of(pa.binary(), lambda n: b"\xff" * n),
]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.type))
@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_key_of_each_type(db, file, column, use_dictionary):
    db.open(write(file, {"id": range(120), "x": column}, use_dictionary=use_dictionary))
    db.con.execute("CREATE TEMP TABLE keys AS SELECT x FROM truth.t WHERE id % 7 = 0")
    scan = db.check("SELECT id FROM t SEMI JOIN keys USING (x) ORDER BY id")
    assert (scan.rows_out, only_filter(scan)["rows_removed"]) == (18, 102)


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_equality_is_the_joins_own(db, file, use_dictionary):
    odd_nans = np.array([0x7FF8_0000_0000_0001, 0xFFF0_0000_0000_0123], np.uint64).view(np.float64)
    db.open(
        write(
            file, {"x": [*odd_nans, -0.0, 2.0], "n": pa.array([1, 2, 3, 4], pa.int8())}, use_dictionary=use_dictionary
        )
    )
    keys = "(SELECT range::DOUBLE * 3 FROM range(9) UNION ALL SELECT 'NaN') v(k)"
    assert db.answer(f"SELECT n FROM t SEMI JOIN {keys} ON x = k ORDER BY n") == [1, 2, 3]
    assert db.answer("SELECT n FROM t SEMI JOIN (VALUES (257), (2), (-99999)) v(k) ON n = k") == [2]
    assert db.answer("SELECT n FROM t SEMI JOIN (VALUES (1.5), (4.0)) v(k) ON n = k") == [4]


def test_a_dictionary_spares_the_pages_if_no_entry_passes_or_all_do(db, file):
    evens = np.arange(6000) % 50 * 2
    no_values = pa.nulls(6000, pa.int64())
    db.open(write(file, {"x": evens}, {"x": evens + 1}, {"x": no_values}, max_rows_per_page=1000))
    sql = "SELECT count(*) FROM t SEMI JOIN range(0, 200, 2) r(x) USING (x)"
    by_dictionary = db.check(sql)
    assert (by_dictionary.pages_read, by_dictionary.rows_out) == (1 + 6 + 1, 6000)
    assert "dictionary_codes" not in by_dictionary.skipped
    for disabled in "dictionary", "dictionary,dictionary_codes", "file_bounds,row_group_bounds,page_header_bounds":
        db.set(winnow_disabled_rules=f"host_hints,{disabled}")
        assert db.check(sql).rows_out == 6000


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False}, {"data_page_version": "2.0", "data_page_size": 99}])
def test_a_list_passes_if_any_element_does(db, file, options):
    tags = [[None, [], [None], [n, None, n + 1], list(range(n, n + 40))][n % 5] for n in range(3000)]
    db.open(write(file, {"id": range(3000), "tags": tags}, row_group_size=500, **options))
    keys = [4, 5, 77, 2400, 2402, 2404, 2998]
    db.con.execute("CREATE TEMP TABLE keys AS SELECT unnest(?) AS k", [keys])
    for rows in "(SELECT id, unnest(tags) AS tag FROM t)", "(SELECT id, unnest(tags) tag, unnest([1, 2]) FROM t)":
        scan = db.check(f"SELECT id, tag FROM {rows} JOIN keys ON tag = k ORDER BY ALL")
        assert scan.rows_out == sum(bool(set(row or []) & set(keys)) for row in tags)
        assert scan.row_groups_read == 3
    db.check("SELECT id, tag FROM t, unnest(tags) u(tag) JOIN keys ON tag = k ORDER BY ALL")
    db.check(
        "SELECT count(*) FROM (SELECT unnest(tags) tag FROM t) JOIN (SELECT NULL) v(k) ON tag IS NOT DISTINCT FROM k"
    )


def test_a_key_that_can_fail_is_not_computed_for_rows_that_never_get_there(db, file):
    db.open(write(file, {"s": ["1", "x", "2"], "ok": [1, 0, 1]}))
    db.con.execute("SET disabled_optimizers = 'join_order,filter_pushdown'")
    assert db.rows("SELECT s FROM (FROM t WHERE ok > random()) JOIN (VALUES (2)) v(k) ON s::INTEGER = k") == [("2",)]


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    ids = np.random.default_rng(3).permutation(400_000)
    return write(tmp_path_factory.mktemp("shuffled") / "data.parquet", {"id": ids}, use_dictionary=False)


def test_a_filter_that_removes_few_rows_switches_itself_off(db, shuffled):
    scan = db.open(shuffled).check(
        "SELECT sum(id) FROM t SEMI JOIN range(0, 2000, 2) r(k) ON id::UINTEGER::DOUBLE * 0 = k"
    )
    assert only_filter(scan)["rows_tested"] < 40_000 < 300_000 < only_filter(scan)["rows_untested"]


@pytest.mark.parametrize(
    ("settings", "kind", "least", "most"),
    [
        ({}, "bloom", 0.005, 0.02),
        ({"winnow_join_filter_false_positive_rate": 0.001}, "bloom", 0.0005, 0.002),
        ({"winnow_join_filter_false_positive_rate": 0.2}, "bloom", 0.1, 0.4),
        ({"winnow_join_filter_memory": "40KB"}, "bloom", 0.02, 0.3),
        ({"winnow_join_filter_memory": "1KB"}, "range", 0.99, 1),
    ],
)
def test_the_settings_trade_memory_for_precision(db, shuffled, settings, kind, least, most):
    db.open(shuffled).set(**settings)
    scan = db.check("SELECT sum(id) FROM t SEMI JOIN range(0, 400000, 10) r(id) USING (id)")
    assert (only_filter(scan)["kind"], only_filter(scan)["keys"]) == (kind, 40_000)
    assert least <= (scan.rows_out - 40_000) / 360_000 <= most
    assert only_filter(scan)["bytes"] <= int(settings.get("winnow_join_filter_memory", "16000KB")[:-2]) * 1000


def test_too_many_keys_make_no_filter(db, shuffled):
    assert (
        db.open(shuffled).check("SELECT count(*) FROM t JOIN range(0, 400000, 2) r(id) USING (id)").join_filters == []
    )


@pytest.mark.parametrize(
    "setting", ["memory = '10 bytes'", "memory = '2GB'", "false_positive_rate = 0", "false_positive_rate = 'nan'"]
)
def test_a_setting_out_of_range_is_refused(db, setting):
    with pytest.raises(duckdb.InvalidInputException, match="must be from"):
        db.con.execute(f"SET winnow_join_filter_{setting}")


def test_every_thread_of_the_build_side_adds_its_keys(db, shuffled, tmp_path):
    for number in range(16):
        write(tmp_path / f"{number}.parquet", {"k": np.arange(number * 3, 400_000, 80)})
    keys = f"FROM '{tmp_path}/*.parquet'"
    db.open(shuffled).set(threads=8)
    for _ in range(5):
        assert db.rows(f"SELECT count(*) FROM t SEMI JOIN ({keys} UNION ALL SELECT 1) ON id = k") == [(80_001,)]
        assert only_filter(last_scans(db.con)[-1])["keys"] == 80_001


def test_the_bounds_of_a_build_key_are_those_of_the_file_that_is_read(db, file):
    sql = f"SELECT count(*), sum(k) FROM range(-5000, 100000) r(n) JOIN '{file}' ON n = k"
    for first in (10, -3000, 70_000):
        write(file, {"k": [first, None, first + 1]}, {"k": [first + 9]})
        let_clock_tick()
        if first == 10:
            db.con.execute(f"PREPARE joined AS {sql}")
        assert db.rows("EXECUTE joined") == db.rows(sql) == [(3, 3 * first + 10)]
