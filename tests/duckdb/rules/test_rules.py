"""Each rule gives the true answer, saves work by the counters, and saves it no more when it is switched off."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest

from support import INDEX_RULES, TABLE_RULES, let_clock_tick, quote, write

FILES = 8
ROWS_PER_FILE = 4000


@pytest.fixture(scope="module")
def lakes(tmp_path_factory):
    """The same rows with a page index and Bloom filters, and with neither. Row groups have 4 pages of 250 rows."""
    root = tmp_path_factory.mktemp("lakes")
    for number in range(FILES):
        ids = np.arange(number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE)
        columns = {
            "id": ids,
            "even": ids * 7919 % 100_000 * 2,
            "colour": np.array(["blue", "red"])[ids % 2],
            "seen": np.where(ids < 20_000, ids % 2, 1),
            "score": ids / 2,
            "payload": [f"row {i}" for i in ids],
            "ts": np.datetime64("2025-01-01", "us") + ids * 60_000_000,
            "pair": [[i, -i] for i in ids],
        }
        layout = {"row_group_size": 1000, "max_rows_per_page": 250, "use_dictionary": ["colour"]}
        name = f"part={number}/data.parquet"
        write(root / "plain" / name, columns, **layout)
        write(
            root / "indexed" / name,
            columns,
            write_page_index=True,
            bloom_filter_options={"even": {"ndv": 1000, "fpp": 0.001}},
            **layout,
        )
    let_clock_tick()
    return root


class Case(NamedTuple):
    sql: str
    counter: str
    at_most: int
    also_off: str = ""  # Rules that would do the same work.
    lake: str = "indexed"


NEWEST = "FROM t QUALIFY rank() OVER (PARTITION BY seen // 9 ORDER BY id DESC) <= 2"
SPANS = "(VALUES (500::BIGINT, 600::BIGINT), (31500, 31600)) spans(a, b)"
CASES = {
    "partition_values": Case("FROM t WHERE part % 4 = 1 AND part > 2", "files_opened", 1, "partition_folders"),
    "file_bounds": Case("FROM t WHERE id = 5", "files_read", 1, "row_group_bounds,page_index,page_header_bounds"),
    "row_group_bounds": Case("FROM t WHERE id = 5", "row_groups_read", 1, "page_index,page_header_bounds"),
    "bloom_filter": Case("FROM t WHERE even IN (100001, 15838)", "row_groups_read", 2),
    "page_index": Case("SELECT id FROM t WHERE id = 5", "pages_read", 1),
    "page_header_bounds": Case("SELECT id FROM t WHERE id = 5", "pages_read", 1, lake="plain"),
    "dictionary": Case("FROM t WHERE colour = 'green'", "pages_read", 32),
    "proven_filter": Case("SELECT payload FROM t WHERE id >= 0", "pages_read", 128),
    "late_decoding": Case("SELECT payload FROM t WHERE hash(id) = hash(5::BIGINT)", "pages_read", 129),
    "filter_in_scan": Case("FROM t WHERE id = 5 OR score < 1", "row_groups_read", 1),
    "host_hints": Case(
        "SELECT payload FROM t JOIN (VALUES (5), (7)) v(id) USING (id)", "row_groups_read", 1, "join_filter"
    ),
    "min_max_columns": Case("SELECT sum(seen), min(id) FROM t", "pages_read", 128 + 4),
    "join_filter": Case(
        "SELECT payload FROM t JOIN range(0, 32000, 4000) v(id) USING (id) ORDER BY 1",
        "row_groups_read",
        8,
        "host_hints",
    ),
    "top_n_counted": Case("FROM t ORDER BY id DESC LIMIT 10", "row_groups_read", 1, "top_n_boundary,host_hints"),
    "top_n_boundary": Case("FROM t WHERE colour = 'red' ORDER BY id DESC LIMIT 10", "row_groups_read", 1),
    "limit": Case("SELECT payload FROM t LIMIT 3", "rows_out", 3),
    "expression_ranges": Case("FROM t WHERE abs(id) < 5", "files_read", 1),
    "top_n_further_keys": Case("FROM t ORDER BY colour, id DESC LIMIT 10", "row_groups_read", 1),
    "top_n_through_operators": Case(
        "SELECT id FROM t LEFT JOIN range(9) r(n) ON even = n ORDER BY id DESC LIMIT 3", "row_groups_read", 1
    ),
    "top_n_feedback": Case("SELECT even, max(id) m FROM t GROUP BY even ORDER BY m DESC LIMIT 3", "row_groups_read", 1),
    "group_limit": Case(NEWEST + " ORDER BY id", "row_groups_read", 1),
    "group_boundary": Case(
        "SELECT colour, arg_max(payload, id) FROM t GROUP BY colour ORDER BY colour", "rows_out", 250
    ),
    "window_limit": Case(
        "SELECT id, rank() OVER (PARTITION BY colour ORDER BY id) FROM t ORDER BY id LIMIT 5", "row_groups_read", 1
    ),
    "filter_below_groups": Case(
        "FROM (SELECT DISTINCT ON (even) * FROM t ORDER BY id DESC) WHERE id >= 31000 ORDER BY id", "row_groups_read", 1
    ),
    "metadata_aggregates": Case(
        "SELECT part, count(even), max(id) FROM t GROUP BY part ORDER BY part", "pages_read", 0
    ),
    "time_ranges": Case("SELECT id FROM t WHERE day(ts) = 2", "files_read", 1, "piecewise_ranges,host_ranges"),
    "piecewise_ranges": Case("SELECT id FROM t WHERE id % 20000 = 5", "files_read", 2),
    "host_ranges": Case("SELECT id FROM t WHERE second(ts) > 59", "files_read", 0, "time_ranges"),
    "element_bounds": Case("SELECT id FROM t WHERE list_contains(pair, 31500)", "files_read", 1),
    "offset": Case("SELECT id FROM t LIMIT 5 OFFSET 30000", "pages_read", 1),
    "window_neighbours": Case(
        "SELECT id, lag(even) OVER (ORDER BY id) FROM t ORDER BY id DESC LIMIT 5", "row_groups_read", 1
    ),
    "range_join_filter": Case(f"SELECT id FROM t JOIN {SPANS} ON id BETWEEN a AND b ORDER BY id", "files_read", 2),
    "exists_as_join": Case(
        f"SELECT sum(id) FROM t WHERE EXISTS (FROM {SPANS} WHERE id BETWEEN a AND b)", "files_read", 2
    ),
    "asof_boundary": Case(f"SELECT a, even FROM {SPANS} ASOF JOIN t ON a >= id ORDER BY a", "row_groups_read", 2),
    "join_filter_under_or": Case("SELECT sum(even) FROM t WHERE id IN (FROM range(5)) OR id = 31000", "files_read", 2),
    "conditional_aggregates": Case(
        "SELECT sum(even) FILTER (id < 9), avg(CASE WHEN id > 31990 THEN seen END) FROM t", "files_read", 2
    ),
    "aggregate_below_union": Case(
        "SELECT max(id), count(*) FROM (SELECT id FROM t UNION ALL SELECT 5)", "rows_out", 64
    ),
    "scan_aggregates": Case(
        "SELECT colour, count(*), sum(even) FROM t GROUP BY colour ORDER BY colour", "rows_out", 200
    ),
}
# These scan the table more than once. Each has the most row groups that all its scans read together.
PASSES = {
    "top_n_in_slices": (
        "SELECT id // 9 AS k, sum(even) FROM t GROUP BY k HAVING count(*) > 1 ORDER BY k DESC LIMIT 3",
        1,
    ),
    "top_n_keys_first": ("SELECT id // 9 AS k, count(*), max(ts) AS m FROM t GROUP BY k ORDER BY m DESC LIMIT 3", 2),
    "window_totals": ("SELECT payload, count(*) OVER () FROM t ORDER BY id DESC LIMIT 3", 1),
    "inline_cte": ("WITH c AS (FROM t) (FROM c ORDER BY id LIMIT 3) UNION ALL (FROM c ORDER BY id DESC LIMIT 3)", 2),
}
# These only make way for the rule that is named.
CREDITED = {
    "filter_in_scan": "file_bounds",
    "expression_ranges": "file_bounds",
    "top_n_further_keys": "top_n_boundary",
    "top_n_through_operators": "top_n_counted",
    "group_limit": "group_boundary",
    "window_limit": "top_n_counted",
    "filter_below_groups": "file_bounds",
    "time_ranges": "file_bounds",
    "piecewise_ranges": "file_bounds",
    "host_ranges": "file_bounds",
    "element_bounds": "file_bounds",
    "window_neighbours": "group_boundary",
    "range_join_filter": "join_filter",
    "exists_as_join": "join_filter",
    "aggregate_below_union": "metadata_aggregates",
}


def compare_on_and_off(db, rule, case):
    db.set(threads=1, winnow_disabled_rules=case.also_off)
    on = db.check(case.sql)
    db.set(winnow_disabled_rules=f"{rule},{case.also_off}")
    off = db.check(case.sql)
    assert getattr(on, case.counter) <= case.at_most < getattr(off, case.counter)
    assert rule not in off.skipped
    return on


@pytest.mark.parametrize("rule", CASES)
def test_rule_skips_and_has_a_switch(db, lakes, rule):
    db.open(lakes / CASES[rule].lake / "*/*.parquet")
    scan = compare_on_and_off(db, rule, CASES[rule])
    assert CREDITED.get(rule, rule) in scan.skipped


@pytest.mark.parametrize("rule", PASSES)
def test_rule_of_several_scans(db, lakes, rule):
    sql, at_most = PASSES[rule]
    db.open(lakes / "indexed/*/*.parquet").set(threads=1, winnow_multi_pass_threshold=1000)
    assert sum(scan.row_groups_read for scan in db.check_scans(sql)) <= at_most
    db.set(winnow_disabled_rules=rule)
    assert [scan.row_groups_read for scan in db.check_scans(sql)] == [4 * FILES]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT ON (even) * FROM t ORDER BY id DESC LIMIT 5",
        f"SELECT count(*) FROM t WHERE EXISTS (FROM {SPANS} WHERE id >= a AND id < a + 9)",
        "SELECT count(*) FROM t WHERE EXISTS (FROM (VALUES (5), (31000)) v(n) WHERE n = id)",
    ],
)
def test_other_spellings(db, lakes, sql):
    db.open(lakes / "indexed/*/*.parquet").set(threads=1, winnow_multi_pass_threshold=1000)
    assert sum(scan.row_groups_read for scan in db.check_scans(sql)) <= 2


def test_sample(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    for disabled, pages in ("", range(1, 4)), ("sample", [16 * FILES]):
        db.set(winnow_disabled_rules=disabled)
        picked = set(db.rows("SELECT payload FROM t USING SAMPLE 3 ROWS"))
        assert len(picked & set(db.truth("SELECT payload FROM t"))) == 3
        assert db.scan().pages_read in pages


def assert_spares_the_host(db, rule, sql, rows):
    assert db.check(sql).skipped[rule]["rows"] == rows
    db.set(winnow_disabled_rules=rule)
    assert rule not in db.check(sql).skipped


def test_text_search(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    assert_spares_the_host(
        db, "text_search", "SELECT id FROM t WHERE payload LIKE '%31999%'", FILES * ROWS_PER_FILE - 1
    )


def test_element_filter(db, lakes):
    db.open(lakes / "indexed/part=0/*.parquet")
    assert_spares_the_host(db, "element_filter", "SELECT id FROM t WHERE list_contains(pair, 3999) AND id >= 3000", 249)


def test_struct_fields(db, tmp_path):
    open_files_with(
        db, tmp_path, "CASE WHEN i % 7 > 0 THEN {a: CASE WHEN i % 5 > 0 THEN {b: i, t: i::VARCHAR} END} END"
    )
    sql = "SELECT c.a.b + 1, c.a.t, c.a.b FROM t WHERE c.a.b > 3"
    db.answer(sql)
    assert "struct_fields" in db.plan(sql)
    db.set(winnow_disabled_rules="struct_fields")
    assert "struct_fields" not in db.plan(sql)


def test_narrow_sort(db, lakes):
    db.open(lakes / "indexed/part=0/data.parquet")
    sql = "SELECT seen, even, id FROM t ORDER BY seen, even DESC"
    db.answer(sql)
    assert "TINYINT" in db.plan(sql)
    db.set(winnow_disabled_rules="narrow_sort")
    assert "TINYINT" not in db.plan(sql)


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_bloom_filter_is_learned_of_plain_pages_once_they_have_been_searched(db, tmp_path, use_dictionary):
    for number in range(FILES):
        values = [None if n == 7 else str(n * FILES + number) for n in range(6000)]
        layout = {"use_dictionary": use_dictionary, "dictionary_pagesize_limit": 4096, "max_rows_per_page": 3000}
        write(tmp_path / f"{number}.parquet", {"x": values}, **layout)
    let_clock_tick()
    db.open(tmp_path / "*.parquet").set(winnow_disabled_rules="page_header_bounds")
    reads = [db.check(f"FROM t WHERE x = '{value}'").files_read for value in (801, 1602, 12346)]
    assert reads[0] == reads[1] == FILES > 2 >= reads[2]
    db.check("FROM t WHERE x = '9' OR x IS NULL")


def open_files_with(db, folder, column):
    for number in range(FILES):
        rows = f"SELECT i, {column} AS c FROM range({100 * number}, {100 * number + 100}) r(i)"
        db.con.execute(f"COPY ({rows}) TO {quote(folder / f'{number}.parquet')}")
    db.open(folder / "*.parquet")


def test_shredded_bounds(db, tmp_path):
    open_files_with(db, tmp_path, "{n: i}::VARIANT")
    compare_on_and_off(db, "shredded_bounds", Case("SELECT i FROM t WHERE c.n::BIGINT = 150", "files_read", 1))


def test_shredded_values(db, tmp_path):
    open_files_with(db, tmp_path, "{n: i}::VARIANT")
    case = Case("SELECT sum(c.n::BIGINT) FROM t", "pages_read", FILES)
    compare_on_and_off(db, "shredded_values", case)


def test_geometry_boxes(db, tmp_path):
    open_files_with(db, tmp_path, "('POINT(' || i || ' 2)')::GEOMETRY")
    sql = "SELECT i FROM t WHERE c && 'POINT(150 2)'::GEOMETRY"
    compare_on_and_off(db, "geometry_boxes", Case(sql, "files_read", 1))


def test_cast_bounds(db, tmp_path):
    for number in range(FILES):
        seconds = pa.array(np.arange(100) + 100 * number, pa.timestamp("s"))
        write(tmp_path / f"{number}.parquet", {"ts": seconds.cast(pa.timestamp("us" if number else "ns"))})
    db.open(tmp_path / "*.parquet")
    compare_on_and_off(db, "cast_bounds", Case("FROM t ORDER BY ts DESC LIMIT 3", "files_read", 1))


def test_top_n_order(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    compare_on_and_off(db, "top_n_order", CASES["top_n_boundary"])


def test_sorted_runs(db, lakes):
    db.open(lakes / "indexed/*/*.parquet").set(threads=1, streaming_buffer_size="1KB")
    sql = "SELECT id FROM t ORDER BY id DESC"
    for disabled, is_early in ("", True), ("sorted_runs", False):
        db.set(winnow_disabled_rules=disabled)
        assert db.con.sql(sql).to_arrow_reader(1).read_next_batch()["id"].to_pylist() == [FILES * ROWS_PER_FILE - 1]
        assert (db.scan().files_read < FILES) == is_early
        db.check(sql)


def test_partition_folders(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    sql = "FROM t WHERE part = 5"
    scan = db.check(sql)
    assert (scan.files_total, scan.skipped["partition_folders"]["files"]) == (FILES, FILES - 3)  # The bind sees two.
    db.set(winnow_disabled_rules="partition_folders")
    assert "partition_folders" not in db.check(sql).skipped


def test_impossible_alternatives(db, lakes):
    db.open(lakes / "indexed/part=0/data.parquet")
    sql = "SELECT payload FROM t JOIN range(0, 4000, 1000) r(n) ON id = n WHERE n + 1 = 1 OR even < 0"
    compare_on_and_off(db, "impossible_alternatives", Case(sql, "row_groups_read", 1))


def test_dictionary_codes(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    assert db.check("FROM t WHERE colour = 'red'").skipped["dictionary_codes"]["rows"] == FILES * ROWS_PER_FILE
    db.set(winnow_disabled_rules="dictionary_codes")
    assert "dictionary_codes" not in db.check("FROM t WHERE colour = 'red'").skipped


def test_limit_full_match_first(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    sql = "SELECT id, seen FROM t WHERE seen = 1 LIMIT 900"
    db.set(preserve_insertion_order=False, threads=1)
    rows = db.rows(sql)
    assert len(set(rows)) == 900
    assert all(seen == 1 and row_id >= 20_000 for row_id, seen in rows)
    assert (db.scan().row_groups_read, db.scan().skipped["limit_full_match_first"]["row_groups"]) == (1, 20)
    db.set(winnow_disabled_rules="limit_full_match_first")
    assert len(db.rows(sql)) == 900
    assert db.scan().row_groups_read == 2


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_learned_nans(db, tmp_path, use_dictionary):
    for number in range(FILES):
        write(tmp_path / f"{number}.parquet", {"x": np.arange(100.0) + 100 * number}, use_dictionary=use_dictionary)
    let_clock_tick()
    sql = "FROM t ORDER BY x DESC LIMIT 3"
    db.open(tmp_path / "*.parquet")
    first = db.check(sql)  # Any of them might hold a NaN, which would come first.
    assert first.files_read == first.row_groups_with_possible_nans == FILES
    assert db.check(sql).row_groups_with_possible_nans == 0
    compare_on_and_off(db, "learned_nans", Case(sql, "files_read", 1))


def test_learned_bounds(db, tmp_path):
    for number in range(FILES):
        write(tmp_path / f"{number}.parquet", {"x": np.arange(100) + 100 * number}, write_statistics=False)
    let_clock_tick()
    sql = "FROM t ORDER BY x DESC LIMIT 3"
    assert db.open(tmp_path / "*.parquet").check(sql).files_read == FILES
    compare_on_and_off(db, "learned_bounds", Case(sql, "files_read", 1))


@pytest.mark.parametrize("as_type", [int, float, str])
def test_learned_bloom_filter(db, tmp_path, as_type):
    for number in range(FILES):
        write(tmp_path / f"{number}.parquet", {"x": [as_type(n * FILES + number) for n in range(3000)]})
    let_clock_tick()
    db.open(tmp_path / "*.parquet")
    assert db.check(f"FROM t WHERE x = {as_type(801)!r}").files_read == FILES
    other_values = f"FROM t WHERE x IN ({as_type(1602)!r}, {as_type(12346)!r})"
    assert (
        "learned_bloom_filter"
        in compare_on_and_off(db, "learned_bloom_filter", Case(other_values, "files_read", 2)).skipped
    )

    db.set(winnow_disabled_rules="")
    write(tmp_path / "0.parquet", {"x": [as_type(n + 100) for n in range(3000)]})
    assert len(db.rows(f"FROM t WHERE x = {as_type(801)!r}")) == 2


def test_every_rule_is_tested_here(db):
    tested = set(CASES) | set(PASSES) | TABLE_RULES | INDEX_RULES | {name.removeprefix("test_") for name in globals()}
    assert {name for (name,) in db.rows("SELECT name FROM winnow_rules()")} <= tested


@pytest.mark.parametrize(
    ("condition", "row_groups"),
    [
        ("id < 1000", 1),
        ("id <= 1000", 2),
        ("31000 < id", 1),
        ("id BETWEEN 999 AND 1000", 2),
        ("id NOT BETWEEN 1000 AND 30999", 2),
        ("id IN (1, 2, 3, 4, 5, 6, 7, 31000)", 2),
        (f"id IN ({', '.join(str(n * 3) for n in range(300))})", 1),
        ("id NOT IN (1, 2, 3, 4, 5, 6, 7, NULL) OR id = 9", 1),
        ("part <> 3 AND id BETWEEN 11000 AND 16999", 2),
        ("id IS NULL OR id = 5", 1),
        ("id IS NOT DISTINCT FROM 5", 1),
        ("seen IS DISTINCT FROM 1", 20),
        ("payload LIKE 'row 31999%'", 3),
        ("payload LIKE 'row 3199_' OR id = 31000", 3),
        ("NOT (id >= 1000 AND part < 7)", 5),
        ("(id < 10 AND colour = 'red') OR (id > 31990 AND seen = 1)", 2),
        ("id IN (1, 2, 3, 4, 5, 6, 7) OR score < 0", 1),
    ],
)
def test_the_judge_knows_each_kind_of_condition(db, lakes, condition, row_groups):
    db.open(lakes / "indexed/*/*.parquet")
    assert 0 < db.check(f"FROM t WHERE {condition}").row_groups_read <= row_groups


def test_explain_names_the_rules_in_force(db, lakes):
    db.open(lakes / "indexed/*/*.parquet")
    assert "top_n_counted" in db.plan("FROM t ORDER BY id LIMIT 1")
    assert "top_n_counted" not in db.plan("FROM t WHERE id = 1")
    db.set(winnow_disabled_rules="top_n_counted")
    assert "top_n_counted" not in db.plan("FROM t ORDER BY id LIMIT 1")
    assert "Pages Read" in db.rows("EXPLAIN (ANALYZE, FORMAT json) FROM t WHERE id = 1")[0][1]
