"""Spark uses an index that either host has built, and builds one in a job."""

import pyarrow as pa
import pytest
from deltalake import write_deltalake

import winnow
from index.lakes import DEFINITION, FILES, ROWS, logs, path_of, scattered, segments_of, trace_of, write_logs
from support import Session, let_clock_tick, write

ROW = 3 * ROWS + 401
NEEDLE = f"SELECT ts FROM t WHERE trace_id = '{trace_of(ROW)}'"
TOTALS = "SELECT service, count(*), sum(size), max(duration) FROM t WHERE level = 'INFO' GROUP BY 1"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    glob = write_logs(tmp_path_factory.mktemp("index") / "logs")
    with winnow.connect() as con:
        winnow.index(con, glob, **DEFINITION)
    return glob.parents[1]


@pytest.mark.parametrize(
    ("condition", "rule"),
    [
        (f"trace_id = '{trace_of(ROW)}'", "index_keys"),
        (f"request.user = {scattered(ROW) % 10**12}", "index_keys"),
        (f"lower(email) = 'user{scattered(ROW) % 10**9:09}@example.com'", "index_keys"),
        (f"get_json_object(attrs, '$.order') = 'o{scattered(ROW)}'", "index_keys"),
        ("message LIKE '%sum%mismatch%'", "index_words"),
        ("message ILIKE '%MISMATCH%'", "index_words"),
        ("message RLIKE 'sum (mismatch|error) in replic[a-z]'", "index_words"),
    ],
)
def test_a_search_opens_one_file(spark, root, condition, rule):
    sql = f"SELECT ts FROM t WHERE {condition} ORDER BY ts DESC LIMIT 100"
    assert spark.open(root).check(sql).files_opened == 1
    with spark.using(disabledRules=rule):
        assert spark.check(sql).files_opened == FILES


def test_javas_own_syntax_for_patterns_loses_no_row(spark, root):
    patterns = ["[x[C]]hecksum", "[a-z&&[^x]]smatch", r"\\QCheck\\Esum", "mis++match", "(?x) mis match"]
    for pattern in *patterns, "(?<!<b>ignored )mismatch", "(?<= )mismatch|(?<n>absent)", "(?!absent)mismatch":
        assert spark.open(root).check(f"SELECT ts FROM t WHERE message RLIKE '{pattern}'").rows_out == 1


def test_totals_and_the_catalog(spark, root):
    scan = spark.open(root).check(TOTALS)
    assert (scan.pages_read, scan.row_groups_from_totals) == (0, 2 * FILES)
    latest = "SELECT ts FROM t ORDER BY ts DESC LIMIT 1"
    with spark.using(driverFooters=2):
        assert spark.check(latest).survey_tasks == 0
        with spark.using(disabledRules="index_catalog"):
            assert spark.check(latest).survey_tasks > 0


def test_a_job_builds_an_index_that_duckdb_uses_too(spark, tmp_path):
    root = tmp_path / "logs"
    glob = write_logs(root)
    done = winnow.spark.index(spark.session, str(glob), keys=["trace_id", "labels"], totals=["service", "level"])
    assert (done["folder"], done["files_added"], len(segments_of(root))) == (f"{root}.winnow", FILES, 1)
    path_of(root, 0).unlink()
    write(path_of(root, 6), logs(3))
    let_clock_tick()
    assert spark.open(root).check(NEEDLE).files_not_indexed == 1
    done = winnow.spark.index(spark.session, str(root))
    assert (done["files_added"], done["files_forgotten"]) == (1, 1)
    assert (spark.check(NEEDLE).files_opened, spark.check(TOTALS).pages_read) == (2, 0)
    with winnow.connect() as con:
        assert (
            Session(con).open(root).check(f"FROM t WHERE list_contains(labels, 'l{scattered(1201)}')").files_opened == 1
        )
    with pytest.raises(Exception, match='has no column "nope"'):
        winnow.spark.index(spark.session, str(root), keys=["nope"])


def test_a_table_format_and_a_directory_behind_hadoop(spark, tmp_path):
    for number in range(FILES):
        write_deltalake(tmp_path / "table", pa.table(logs(number)).select(["trace_id", "size"]), mode="append")
    # Hadoop's viewfs shows a local folder under a scheme that the core doesn't read directly.
    mount = {"fs.viewfs.mounttable.indexes.link./all": f"file://{tmp_path}/indexes"}
    (tmp_path / "indexes").mkdir()
    with spark.using(mount, indexDirectory="viewfs://indexes/all"):
        assert winnow.spark.index(spark.session, f"{tmp_path}/table", keys=["trace_id"])["files_added"] == FILES
        rows, [scan] = spark.open(tmp_path / "table", source="winnow").run(NEEDLE.replace("ts", "size"))
    assert (len(rows), scan.files_opened, scan.index_problems) == (1, 1, 0)
    assert len(list(tmp_path.glob("indexes/table-*.winnow/*.segment"))) == 1


def test_a_join_on_a_grouped_field(spark, root):
    spark.open(root).session.range(1).selectExpr(f"{scattered(ROW) % 10**12}L AS k").write.saveAsTable("one_user")
    grouped = "SELECT request.user AS k, count(*) AS n FROM t GROUP BY request.user"
    assert spark.check(f"SELECT * FROM ({grouped}) JOIN one_user USING (k)").rows_out == 1
