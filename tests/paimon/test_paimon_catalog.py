"""Finding a table, and the snapshot of it to read: attaching, time travel, branches and new commits."""

import json

import pytest

from paimon.session import failure
from support import quote
from support.java_paimon import array_of

ID = {"id": "INT"}


def ids(paimon, source):
    return sorted(id_ for (id_,) in paimon.rows(f"SELECT id FROM {source}"))


def read(table, arguments=""):
    return f"read_paimon({quote(table.path)}{arguments and ', ' + arguments})"


@pytest.fixture(scope="module")
def small(java, tmp_path_factory):
    catalog = java.warehouse(tmp_path_factory.mktemp("it's a [warehouse]"))
    columns = {"id": "INT", "tags": array_of("STRING")}
    catalog.create(columns, key="id", options={"bucket": 1}, name="orders").write([(1, ["a"])])
    catalog.create(ID, name="Empty table", database="other")
    return catalog


@pytest.mark.parametrize("kind", ["paimon", "winnow_paimon"])
def test_attach_show_and_describe(paimon, small, kind):
    paimon.con.execute(f"ATTACH {quote(small.location)} AS w (TYPE {kind})")
    assert [row[:5] for row in paimon.rows("SHOW ALL TABLES")] == [
        ("w", "db", "orders", ["id", "tags"], ["INTEGER", "VARCHAR[]"]),
        ("w", "other", "Empty table", ["id"], ["INTEGER"]),
    ]
    assert [row[:2] for row in paimon.rows("DESCRIBE w.db.orders")] == [("id", "INTEGER"), ("tags", "VARCHAR[]")]
    assert paimon.rows('FROM w.other."Empty table"') == []
    paimon.con.execute("USE w.db")
    assert paimon.rows("SHOW TABLES") == [("orders",)]
    assert paimon.rows("FROM orders") == paimon.rows(f"FROM {read(small.table('orders'))}") == [(1, ["a"])]


def test_writes_are_refused(paimon, small):
    paimon.attach(small)
    for sql in [
        "INSERT INTO w.db.orders VALUES (2, [])",
        "ALTER TABLE w.db.orders ADD COLUMN x INTEGER",
        "DROP TABLE w.db.orders",
        "CREATE TABLE w.db.more AS SELECT 1 AS id",
        "CREATE VIEW w.db.more AS SELECT 1 AS id",
        "CREATE SCHEMA w.more",
        "DROP SCHEMA w.db CASCADE",
        "UPDATE w.db.orders SET id = 2",
        "DELETE FROM w.db.orders",
    ]:
        assert "read-only" in failure(paimon.rows, sql), sql
    assert ids(paimon, "w.db.orders") == [1]


@pytest.mark.parametrize("name", ["db.absent", "absent.orders", 'db."orders$absent"', 'db."orders$branch_absent"'])
def test_an_unknown_name_is_an_error(paimon, small, name):
    assert "absent" in failure(paimon.attach(small).rows, f"FROM w.{name}")


@pytest.fixture(scope="module")
def history(warehouse):
    """Snapshot n holds the ids up to n. Branch b leaves after the first."""
    table = warehouse.create(ID)
    for id_ in 1, 2, 3:
        table.write([(id_,)])
    table.tag("first", 1)
    table.tag("3", 2)
    branch = table.branch("b", "first").write([(20,)]).write([(30,)])
    branch.tag("own", 2)
    branch.alter({"action": "addColumn", "fieldNames": ["more"], "dataType": "INT"})
    table.branch("empty")
    return table


@pytest.mark.parametrize(("version", "count"), [(1, 1), (2, 2), (3, 3), ("first", 1), ("3", 2)])
def test_travel_to_a_snapshot_or_a_tag(paimon, history, version, count):
    assert paimon.open(history, version).same() == count
    assert len(ids(paimon, read(history, f"version := {version!r}"))) == count


def test_travel_to_a_time(paimon, history):
    paimon.attach(history.catalog)
    millis = [json.loads((history.path / f"snapshot/snapshot-{n}").read_text())["timeMillis"] for n in (1, 2, 3)]
    for moment, expected in (millis[0], [1]), (millis[1] - 1, [1]), (millis[1], [1, 2]), (2 * millis[2], [1, 2, 3]):
        time = f"make_timestamptz({moment * 1000})"
        assert ids(paimon, f"{history.sql} AT (TIMESTAMP => {time})") == expected
        assert ids(paimon, f"{history.sql} AT (TIMESTAMP => {time}::TIMESTAMP)") == expected
        assert ids(paimon, read(history, f'"timestamp" := {time}')) == expected


@pytest.mark.parametrize(
    ("at", "cause"),
    [("VERSION => 7777", "7777"), ("VERSION => 'absent'", "absent"), ("TIMESTAMP => '2001-01-01'", "2001")],
)
def test_travel_to_nowhere_is_an_error(paimon, history, at, cause):
    message = failure(paimon.attach(history.catalog).rows, f"FROM {history.sql} AT ({at})")
    assert cause in message
    assert history.name in message


def test_a_version_and_a_time_exclude_each_other(paimon, history):
    assert "version" in failure(ids, paimon, read(history, 'version := 1, "timestamp" := now()'))


def test_two_versions_in_one_query(paimon, history):
    sql = f"(FROM {history.sql} EXCEPT FROM {history.sql} AT (VERSION => 1))"
    assert ids(paimon.attach(history.catalog), sql) == [2, 3]


def test_a_branch_has_its_own_snapshots_schema_and_tags(paimon, history):
    branch = history["branch_b"]
    assert paimon.open(branch).same("FROM t WHERE more IS NULL") == 3
    assert ids(paimon, "t") == ids(paimon, read(branch)) == ids(paimon, read(history, "branch := 'b'")) == [1, 20, 30]
    assert paimon.view(f"{branch.sql} AT (VERSION => 'own')", branch.read(2)).same() == 2  # Java looks in main's tags.
    assert ids(paimon, read(history, "branch := 'b', version := 2")) == [1, 20]
    assert ids(paimon, read(history, "branch := 'main'")) == [1, 2, 3]
    assert paimon.open(history["branch_empty"]).same() == 0
    for name in "files", "snapshots", "tags", "manifests":
        assert paimon.open(branch[name]).same()
        assert paimon.view(read(branch[name]), branch[name].read()).same()


def test_a_tag_outlives_its_snapshot(paimon, warehouse):
    table = warehouse.create(ID).write([(1,)])
    table.tag("kept", 1)
    table.write([(2,)], overwrite=True).expire()
    assert paimon.open(table, "kept").rows("FROM t") == [(1,)]
    assert paimon.open(table).rows("FROM t") == [(2,)]
    assert paimon.open(table["snapshots"]).same() == 1
    assert table.name in failure(paimon.rows, f"FROM {table.sql} AT (VERSION => 1)")


def test_the_next_query_sees_the_newest_snapshot(paimon, warehouse):
    paimon.attach(warehouse)
    table = warehouse.create(ID)
    paimon.con.execute(f"PREPARE attached AS SELECT sum(id) FROM {table.sql}")
    paimon.con.execute(f"PREPARE by_path AS SELECT sum(id) FROM {read(table)}")

    def sums():
        queries = f"SELECT sum(id) FROM {table.sql}", "EXECUTE attached", "EXECUTE by_path"
        return {paimon.rows(sql)[0][0] for sql in queries}

    assert sums() == {None}
    table.write([(1,)])
    assert sums() == {1}
    table.write([(2,)])
    assert sums() == {3}
    table.roll_back(1)
    table.write([(4,)])  # Another snapshot 2.
    assert sums() == {5}
    table.alter({"action": "addColumn", "fieldNames": ["more"], "dataType": "INT"})
    assert paimon.open(table).same("SELECT more FROM t") == 2


def test_a_commit_while_a_query_is_bound_or_run_is_not_seen(paimon, warehouse):
    table = warehouse.create(ID).write([(1,)])

    def after_a_commit(text: str) -> str:
        table.write([(1,)])
        return text

    paimon.attach(warehouse).con.create_function("after_a_commit", after_a_commit, side_effects=True)
    for middle in (
        f"read_paimon(after_a_commit({quote(table.path)}))",
        f"{table.sql} WHERE after_a_commit(id::TEXT) > ''",
    ):
        before = len(ids(paimon, table.sql))
        counts = ", ".join(f"(SELECT count(*) FROM {source})" for source in (read(table), middle, table.sql))
        assert paimon.rows(f"SELECT {counts}") == [(before,) * 3]
        assert len(ids(paimon, table.sql)) > before


@pytest.mark.parametrize("hint", ["1", "", "junk", None])
def test_the_hint_of_the_newest_snapshot_is_only_a_hint(paimon, warehouse, hint):
    table = warehouse.create(ID).write([(1,)]).write([(2,)]).write([(3,)])
    latest = table.path / "snapshot/LATEST"
    latest.unlink()
    if hint is not None:
        latest.write_text(hint)
    assert ids(paimon, read(table)) == [1, 2, 3]


@pytest.mark.parametrize(
    "options",
    [
        {"data-file.path-directory": "data"},
        {"data-file.external-paths": "file://{}", "data-file.external-paths.strategy": "round-robin"},
        {"manifest.compression": "null"},
        {"manifest.compression": "deflate"},
        {"manifest.compression": "snappy"},
        {"manifest.merge-min-count": 2, "manifest.delete-file-drop-stats": True},
    ],
    ids=str,
)
def test_other_layouts(paimon, warehouse, tmp_path, options):
    options = {name: str(value).format(tmp_path) for name, value in options.items()}
    table = warehouse.create({"p": "INT", "id": "INT"}, partition="p", options=options)
    table.write([(1, 1), (2, 2), (3, 3)]).write([(2, 4)], overwrite=True).drop_partition(p=3)
    assert paimon.open(table).same() == 2
    assert paimon.same("FROM t WHERE id IN (2, 3, 4)") == 1
    paimon.open(table["files"]).same()
