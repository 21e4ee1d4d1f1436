"""Random queries on random lakes give a plain table's rows: with the rules on, off, half off, and verified.

WINNOW_TEST_SEEDS=first:end runs other seeds than the usual ones.
"""

import os
import random
import shutil
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from generators.random_answers import assert_legal, fetch
from generators.random_events import ZONES, write_events
from generators.random_lake import write_lake
from generators.random_query import Queries
from generators.random_shapes import Shapes
from support import INDEX_RULES, TABLE_RULES, last_scans, let_clock_tick, quote, write

SEEDS = range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", "0:20").split(":")))
QUERIES_PER_LAKE = 36
SHAPES_PER_LAKE = 50
# These need the larger lakes and the shapes of `test_random_shapes`.
SHAPE_RULES = {
    "top_n_in_slices",
    "top_n_keys_first",
    "offset",
    "asof_boundary",
    "join_filter_under_or",
    "conditional_aggregates",
}
# test_text_search.py, test_scan_aggregates.py and test_floor.py draw their queries, and test_random_shapes
# has variants.
FULL_SCAN_RULES = {
    "text_search",
    "element_filter",
    "scan_aggregates",
    "struct_fields",
    "shredded_values",
    "narrow_sort",
}
# These skip nothing themselves, but let other rules do so; test_rules.py shows that they do.
ENABLING_RULES = {
    "filter_in_scan",
    "top_n_order",
    "expression_ranges",
    "top_n_further_keys",
    "top_n_through_operators",
    "sorted_runs",
    "group_limit",
    "window_limit",
    "filter_below_groups",
    "impossible_alternatives",
    "learned_bounds",
    "time_ranges",
    "piecewise_ranges",
    "host_ranges",
    "element_bounds",
    "shredded_bounds",
    "geometry_boxes",
    "cast_bounds",
    "window_totals",
    "window_neighbours",
    "inline_cte",
    "range_join_filter",
    "exists_as_join",
    "aggregate_below_union",
}


def test_random_queries(db, tmp_path):
    rules = [name for (name,) in db.rows("SELECT name FROM winnow_rules()")]
    fired = Counter()
    scans = 0
    # DuckDB runs no scan for a filter that it can see is false, and the report then stays that of this file.
    marker = write(tmp_path / "marker.parquet", {"x": [1]})
    db.set(TimeZone="Europe/Berlin")
    for seed in SEEDS:
        rng = random.Random(seed)
        columns = write_lake(rng, tmp_path / str(seed))
        let_clock_tick()
        db.set(schema="main", threads=rng.choice([1, 2, 5]), preserve_insertion_order=True)
        db.open(tmp_path / str(seed) / "*/*.parquet")
        queries = Queries(rng, columns, db.con)
        for query in queries.openers() + [queries.draw() for _ in range(QUERIES_PER_LAKE)]:
            db.set(preserve_insertion_order=True)
            expected = fetch(db, query, "truth")[1]
            unlimited = Counter(fetch(db, query.rows, "truth")[1])
            for disabled, verify in ([], False), (rules, False), (rng.sample(rules, 6), False), ([], True):
                in_file_order = rng.random() < 0.6
                db.set(
                    winnow_disabled_rules=",".join(disabled),
                    winnow_enabled=True,
                    winnow_verify=verify,
                    preserve_insertion_order=in_file_order,
                )
                db.rows(f"FROM {quote(marker)}")
                try:
                    result = fetch(db, query, "main")
                    reports = last_scans(db.con)
                    # A join keeps no order in DuckDB, and a long IN list may become one.
                    has_join = "JOIN" in db.plan(query)
                    assert_legal(query, result, expected, unlimited, in_file_order and not has_join)
                    assert all(scan.reason is None for scan in reports)
                except Exception as error:
                    error.add_note(f"seed {seed}, disabled {disabled}, verify {verify}: {query}")
                    raise
                fired.update(rule for scan in reports for rule in scan.skipped)
                scans += reports[0].source != str(marker)
    assert scans > 0.8 * 4 * len(SEEDS) * QUERIES_PER_LAKE
    assert set(rules) - set(fired) - SHAPE_RULES - FULL_SCAN_RULES - INDEX_RULES == ENABLING_RULES | TABLE_RULES | {
        "sample"
    }  # A sample has no truth.


@pytest.mark.parametrize("first", range(2))
def test_random_shapes(db, tmp_path, first):
    """Each query runs with all rules, and then verified or with some of them off."""
    rules = [name for (name,) in db.rows("SELECT name FROM winnow_rules()")]
    fired = set()
    db.set(winnow_multi_pass_threshold=0)
    for seed in SEEDS[first::2]:
        rng = random.Random(seed)
        db.set(schema="main", threads=rng.choice([1, 2, 5]), TimeZone=rng.choice(ZONES))
        columns = write_events(rng, tmp_path / str(seed), db.con)
        let_clock_tick()
        db.open(tmp_path / str(seed) / "*/*.parquet")
        shapes = Shapes(rng, columns, db.con)
        for query in (shapes.draw() for _ in range(SHAPES_PER_LAKE)):
            unlimited = fetch(db, query.rows, "truth")[1]
            expected = unlimited if str(query).strip() == query.rows else fetch(db, query, "truth")[1]
            for disabled, verify in ([], False), rng.choice([([], True), (rng.sample(rules, 10), False)]):
                db.set(winnow_disabled_rules=",".join(disabled), winnow_verify=verify)
                try:
                    result = fetch(db, query, "main")
                    reports = last_scans(db.con)
                    plan = db.plan(query)
                    in_file_order = query.keeps_file_order and "JOIN" not in plan
                    assert_legal(query, result, expected, Counter(unlimited), in_file_order)
                    assert not any(scan.files_left_to_duckdb for scan in reports)
                except Exception as error:
                    error.add_note(f"seed {seed}, disabled {disabled}, verify {verify}: {query}")
                    raise
                fired.update(rule for scan in reports for rule in scan.skipped or ())
                fired.update(
                    {"top_n_keys_first"} if "top_n_keys_first" in plan else ()
                )  # Few lakes have enough groups.
        shutil.rmtree(tmp_path / str(seed))
    assert fired >= SHAPE_RULES


def with_an_option(db, root):
    return db.open(root / "*/*.parquet", "int96_as = 'timestamp'")


def with_files_to_cast(db, root):
    """Every other file after the first holds `id` as a double."""
    for path in sorted(root.glob("*/*.parquet"))[1::2]:
        table = pq.ParquetFile(path).read()
        pq.write_table(table.set_column(0, "id", table["id"].cast(pa.float64())), path, row_group_size=30)
    db.open(root / "*/*.parquet")


@pytest.mark.parametrize("open_lake", [with_an_option, with_files_to_cast])
def test_random_queries_that_fall_back(db, tmp_path, open_lake):
    fallbacks = 0
    db.set(TimeZone="Europe/Berlin")
    for seed in SEEDS[::4]:
        rng = random.Random(seed)
        columns = write_lake(rng, tmp_path / str(seed))
        db.set(schema="main", threads=rng.choice([1, 2, 5]))
        open_lake(db, tmp_path / str(seed))
        queries = Queries(rng, columns, db.con)
        for query in queries.openers() + [queries.draw() for _ in range(QUERIES_PER_LAKE)]:
            expected = fetch(db, query, "truth")[1]
            unlimited = Counter(fetch(db, query.rows, "truth")[1])
            try:
                result = fetch(db, query, "main")
                fallbacks += any(scan.reason for scan in last_scans(db.con))
                assert_legal(query, result, expected, unlimited, "JOIN" not in db.plan(query))
            except Exception as error:
                error.add_note(f"seed {seed}: {query}")
                raise
    assert fallbacks > 0.2 * len(SEEDS[::4]) * QUERIES_PER_LAKE
