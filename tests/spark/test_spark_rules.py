"""On Spark, each rule gives stock Spark's answer, saves work, and saves none once it is switched off."""

from decimal import Decimal

import pyarrow as pa
import pytest

from spark.events import DAYS, FILES, ROWS, open_events, write_events
from support import write

LATEST = "SELECT * FROM t ORDER BY id DESC LIMIT 10"
LATEST_ERRORS = "SELECT * FROM t WHERE status = 500 ORDER BY id DESC LIMIT 30"
JOIN = "SELECT t.*, note FROM t JOIN flagged f ON t.id = f.id"
BY_COST = "OVER (PARTITION BY country ORDER BY cost DESC, t.id)"
BOUNDS = "file_bounds,row_group_bounds,page_index,page_header_bounds,dictionary"
TOP_N = "top_n_counted,top_n_boundary"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_events(tmp_path_factory.mktemp("events"))


@pytest.fixture(scope="module", autouse=True)
def events(spark, root):
    open_events(spark, root)


@pytest.mark.parametrize(
    ("rules", "sql", "most_files"),
    [
        (BOUNDS, "SELECT * FROM t WHERE id BETWEEN 2499 AND 2500", 2),
        ("expression_ranges", "SELECT * FROM t WHERE id * 2 < 100", 1),
        (TOP_N, LATEST, 1),
        ("expression_ranges", "SELECT * FROM t ORDER BY floor(id / 100) DESC, cost LIMIT 5", 1),
        ("top_n_further_keys", "SELECT * FROM t ORDER BY day, id DESC LIMIT 5", 1),
        (TOP_N, "SELECT id FROM t UNION ALL SELECT id + 1 FROM flagged ORDER BY id DESC LIMIT 5", 1),
        ("metadata_aggregates", "SELECT count(*), count(cost), min(id), max(cost) FROM t", 0),
        ("metadata_aggregates", "SELECT day, count(*), max(id) FROM t GROUP BY day", 0),
        ("join_filter,host_hints", JOIN, 2),
        ("join_filter,host_hints", JOIN.replace("SELECT", "SELECT /*+ MERGE(f) */"), 2),
        ("join_filter,host_hints", "SELECT * FROM t WHERE id IN (SELECT id FROM flagged)", 2),
        ("host_hints", "SELECT * FROM t WHERE id = (SELECT max(id) FROM flagged)", 1),
        (
            "group_boundary",
            "SELECT * FROM (SELECT *, rank() OVER (PARTITION BY day ORDER BY id DESC) r FROM t) WHERE r <= 2",
            DAYS + 1,
        ),
    ],
)
def test_files_are_skipped(spark, rules, sql, most_files):
    scan = spark.check(sql)
    assert scan.files_total == FILES
    assert scan.files_read <= most_files
    with spark.using(disabledRules=rules):
        assert max(scan.files_read for scan in spark.run(sql)[1]) > 2 * most_files


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT country, count(*), sum(cost), avg(cost), max(id) FROM t GROUP BY country",
        "SELECT upper(country) c, day, sum(cost) / count(id) FROM t WHERE status > 0 GROUP BY c, day",
        "SELECT sum(cost) FILTER (WHERE country = 'de'), count(DISTINCT status) FROM t",
        "SELECT DISTINCT country FROM t",
    ],
)
def test_the_scan_aggregates(spark, sql):
    assert spark.check(sql).rows_out < ROWS / 4
    with spark.using(disabledRules="scan_aggregates"):
        assert spark.check(sql).rows_out == ROWS


def test_sums_keep_sparks_types_and_errors(spark, tmp_path):
    rows = {"k": [1, 2] * 2048, "small": pa.array([2**31 - 1] * 4096, pa.int32()), "large": [2**62] * 4096}
    rows |= {"none": pa.nulls(4096, pa.int64()), "price": pa.array([Decimal("9999.99")] * 4096, pa.decimal128(6, 2))}
    spark.open(write(tmp_path / "sums.parquet", rows), "sums")
    spark.check("SELECT k, sum(small), avg(small), avg(none), sum(price), avg(price) FROM sums GROUP BY k")
    spark.check("SELECT k, avg(large), try_sum(large) FROM sums GROUP BY k")
    spark.check("SELECT count(*), count(none), sum(small) FROM sums WHERE k > 2")
    with pytest.raises(Exception, match="ARITHMETIC_OVERFLOW"):
        spark.rows("SELECT sum(large) FROM sums")
    with spark.using({"spark.sql.ansi.enabled": False}):
        spark.check("SELECT k, sum(large) FROM sums GROUP BY k")


def test_spark_lists_only_the_partitions_that_match(spark):
    assert spark.check("SELECT * FROM t WHERE day % 100 = 3 AND status = 500").files_total == 4
    dynamic = "SELECT sum(cost) FROM t JOIN flagged f ON t.day = int(f.day) WHERE note = 'b'"
    with spark.using(disabledRules="join_filter"):
        assert spark.check(dynamic).files_total == 4


def test_a_limit_stops_early(spark):
    rows, [scan] = spark.run("SELECT * FROM t LIMIT 3")
    assert (len(rows), scan.files_opened, scan.rows_out) == (3, 1, 3)


def test_a_top_n_under_a_filter_runs_in_waves(spark):
    scan = spark.check(LATEST_ERRORS)
    assert (scan.waves, scan.files_opened) == (1, FILES)
    assert spark.check(LATEST).waves == 0
    many_tasks = {"spark.sql.files.minPartitionNum": 12}
    with spark.using(many_tasks):
        assert spark.check(LATEST_ERRORS).files_read <= 4
    with spark.using(many_tasks, disabledRules="top_n_waves"):
        scan = spark.check(LATEST_ERRORS)
    assert scan.waves == 0
    assert scan.files_read >= 12


def test_waves_give_up_where_bounds_say_nothing(spark):
    scan = spark.check("SELECT * FROM t ORDER BY hash(cost), id LIMIT 3")
    assert scan.files_read < 1.5 * FILES
    assert scan.rows_out < 100


def test_past_the_threshold_footers_are_read_by_tasks(spark):
    assert spark.check(LATEST).survey_tasks == 0
    with spark.using(driverFooters=FILES - 1):
        scan = spark.check(LATEST)
        assert (scan.survey_tasks, scan.files_opened, scan.files_read) == (2, FILES, 1)
        scan = spark.check("SELECT * FROM t WHERE id = 5")
        assert (scan.survey_tasks, scan.files_opened, scan.files_read) == (0, FILES, 1)


def test_a_join_filter_drops_rows_in_the_scan(spark):
    scan = spark.check(JOIN)
    assert scan.rows_out == 2
    assert scan.join_filter_rows_removed > 0
    assert spark.run("SELECT * FROM t JOIN flagged f ON t.id = f.id AND note = 'none'")[0] == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM t LEFT JOIN flagged USING (id)",
        "SELECT * FROM t ANTI JOIN flagged USING (id)",
        "SELECT * FROM t WHERE id NOT IN (SELECT id FROM flagged)",
        "SELECT * FROM t JOIN flagged f ON t.id <=> f.id",
        "SELECT * FROM (SELECT * FROM t ORDER BY id LIMIT 5) JOIN flagged USING (id)",
        "SELECT * FROM t JOIN (SELECT * FROM flagged LIMIT 1) USING (id)",
        "SELECT * FROM t JOIN (SELECT * FROM flagged WHERE rand() < 0.5) USING (id)",
        "SELECT * FROM (SELECT id, count(*) OVER (PARTITION BY day) n FROM t) JOIN flagged USING (id)",
    ],
)
def test_joins_that_get_no_filter(spark, sql):
    assert "JoinFilters" in spark.plan(JOIN)
    assert "JoinFilters" not in spark.plan(sql)


def test_a_filter_reaches_along_a_chain_of_joins(spark):
    early = "SELECT t.cost FROM t JOIN flagged f ON t.id = f.id WHERE t.day = 0 AND note = 'a'"
    scans = spark.check_scans(f"SELECT t.id FROM t JOIN ({early}) USING (cost)")
    assert max(scan.rows_out for scan in scans) < ROWS / 20


def test_a_small_side_is_run_once_more_however_often_it_is_joined(spark):
    def jobs(joins):
        group = f"{joins} joins"
        spark.session.sparkContext.setJobGroup(group, "")
        with spark.using({"spark.sql.adaptive.enabled": False}):
            _, scans = spark.run(" UNION ALL ".join(f"{JOIN} WHERE cost <> {n}" for n in range(joins)))
        assert sum(scan.rows_out for scan in scans if scan.files_total == FILES) == 2 * joins
        spark.session._jsc.sc().listenerBus().waitUntilEmpty()
        return len(spark.session.sparkContext.statusTracker().getJobIdsForGroup(group))

    assert jobs(3) == jobs(1) > 1


def test_a_limit_outside_a_window_is_a_group_limit_on_both_sides_of_the_shuffle(spark):
    sql = f"SELECT country, id, rank() {BY_COST} r FROM t ORDER BY country, r LIMIT 7 OFFSET 2"
    assert spark.check(sql).rows_out < ROWS / 10
    plan = spark.plan(sql)
    assert plan.index("9, Final") < plan.index("Exchange") < plan.index("9, Partial")
    for settings in {"disabledRules": "window_limit"}, {"groupLimitThreshold": 8}:
        with spark.using(**settings):
            assert spark.run(sql)[1][0].rows_out == ROWS


@pytest.mark.parametrize(
    ("function", "ending", "applies"),
    [
        (f"lag(id) {BY_COST}", "ORDER BY cost DESC, country", True),
        (f"sum(id) {BY_COST}", "", True),
        (f"lag(id, -1) {BY_COST}", "", False),
        (f"lead(id) {BY_COST}", "", False),
        (f"percent_rank() {BY_COST}", "", False),
        ("sum(id) OVER (PARTITION BY country)", "", False),
        (f"rank() {BY_COST}", "ORDER BY cost", False),
        (f"rank() {BY_COST}", "ORDER BY id", False),
        (f"rank() {BY_COST} r", "ORDER BY r DESC", False),
    ],
)
def test_which_windows_a_limit_passes(spark, function, ending, applies):
    assert ("WindowGroupLimit" in spark.plan(f"SELECT *, {function} FROM t {ending} LIMIT 5")) == applies


def test_the_group_limit_thins_a_join_before_it_is_sorted(spark):
    def rows_sorted():
        ranked = f"SELECT t.*, row_number() {BY_COST} r FROM t LEFT JOIN flagged f ON t.id = f.id"
        sql = f"SELECT * FROM ({ranked}) WHERE r <= 3"
        with spark.using({"spark.sql.adaptive.enabled": False}):
            spark.check(sql)
            frame = spark.session.sql(sql)
            frame.collect()
        node = frame._jdf.queryExecution().executedPlan()
        while "Partial" not in node.simpleString(100):
            node = node.children().head()
        node = node.children().head()
        while not node.metrics().contains("numOutputRows"):
            node = node.children().head()
        return node.metrics().apply("numOutputRows").value()

    assert rows_sorted() < ROWS / 100
    with spark.using(disabledRules="group_limit"):
        assert rows_sorted() == ROWS


def test_the_source_by_name_needs_no_rules(spark, root):
    """With the switch off, Spark's interfaces alone bring the demands."""
    spark.open(root / "events", "named", source="winnow")
    with spark.using(enabled=False):
        plan = spark.plan("SELECT * FROM named WHERE country RLIKE 'e$' ORDER BY id + cost DESC, id LIMIT 3")
    assert "Top 3 by (id + cost) DESC NULLS LAST, id ASC NULLS FIRST" in plan
    assert "Filter " not in plan
