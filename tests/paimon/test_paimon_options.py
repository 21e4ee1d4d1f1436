"""An option that is stored with a table, and changes the rows that Java reads, is followed or refused."""

import json
import shutil

import pytest

from paimon.session import failure
from support import quote
from support.java_paimon import TOKEN, WAREHOUSE, change, map_of
from support.proxy import Proxy, Reply

COLUMNS = {"id": "INT", "v": "INT"}
CHOOSING = [
    *[(name, mode) for name in ("scan.mode", "log.scan") for mode in ("compacted-full", "latest-delta", "incremental")],
    *[(f"scan.{name}", "1") for name in ("snapshot-id", "version", "watermark", "timestamp-millis", "bucket")],
    *[(f"scan.{name}", "1") for name in ("creation-time-millis", "file-creation-time-millis")],
    *[(f"scan.{name}", "false") for name in ("tag-name", "fallback-branch", "primary-branch")],  # It is a name here.
    ("scan.timestamp", "2025-01-01 00:00:00"),
    ("log.scan.timestamp-millis", "1"),
    ("incremental-between", "1,2"),
    ("incremental-between-timestamp", "1,2"),
    ("incremental-to-auto-tag", "2025-01-01"),
    ("branch", "b"),
    ("chain-table.enabled", "true"),
    ("query-auth.enabled", "TRUE"),
    ("type", "format-table"),
]
MERGING = [
    *[(name, "true") for name in ("sequence.snapshot-ordering", "pk-clustering-override", "postpone.merge-on-read")],
    *[(name, "true") for name in ("data-evolution.enabled", "key-value.sequence_number.enabled")],
    ("merge-engine", "aggregation"),
    ("ignore-delete", "yes"),
    ("deletion-vectors.enabled", "1"),
    ("sequence.field.sort-order", "desc"),
]


def store_options(path, options):
    """In a newer schema, as Java would refuse to set some of them on a table that has rows."""
    schema = json.loads((path / "schema/schema-0").read_text())
    (path / "schema/schema-1").write_text(json.dumps(schema | {"id": 1, "options": schema["options"] | options}))


@pytest.fixture(scope="module")
def original(warehouse):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": 1, "write-only": True})
    return table.write([(1, 1), (2, 2)]).write([(1, -1), change("-D", 2, 2), (3, 3)])


@pytest.fixture
def copy(original, java, tmp_path):
    shutil.copytree(original.path, tmp_path / "db.db/t")
    return java.warehouse(tmp_path).table("t")


def test_those_that_choose_the_files_are_refused(db, copy):
    for option, value in CHOOSING:
        store_options(copy.path, {option: value})
        for suffix in "", "$files", "$partitions", "$buckets", "$manifests":
            for version in "NULL", 1:
                sql = f"SELECT count(*) FROM read_paimon({quote(f'{copy.path}{suffix}')}, version := {version})"
                assert f"{option} = '{value}'" in failure(db.rows, sql)
        history = f"SELECT count(*) FROM read_paimon({quote(copy['snapshots'].path)})"
        assert "branch" in failure(db.rows, history) if option == "branch" else db.rows(history) == [(2,)]


def test_those_that_merge_otherwise_leave_the_system_tables(db, copy):
    for option, value in MERGING:
        store_options(copy.path, {option: value})
        assert f"{option} = '{value}'" in failure(db.rows, f"FROM read_paimon({quote(copy.path)})")
        assert db.rows(f"SELECT count(*) FROM read_paimon({quote(copy['files'].path)})") == [(2,)]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"scan.mode": "latest", "branch": "main", "query-auth.enabled": "False"}, [1, 3]),
        ({"log.scan": "full", "consumer-id": "c", "consumer.expiration-time": "1d"}, [1, 3]),
        ({"partial-update.ignore-delete": "true"}, [1, 2, 3]),
        ({"first-row.ignore-delete": "true", "deduplicate.ignore-delete": "false"}, [1, 2, 3]),
        ({"ignore-delete": "false", "deduplicate.ignore-delete": "true"}, [1, 3]),
        ({"deletion-vectors.enabled": "true"}, []),
        ({"deletion-vectors.enabled": "true", "batch-scan-mode": "compact"}, [1, 3]),
        ({"merge-engine": "first-row", "ignore-delete": "true", "batch-scan-mode": "compact"}, [1, 2, 3]),
    ],
    ids=str,
)
def test_those_that_are_followed(paimon, copy, options, ids):
    store_options(copy.path, options)
    paimon.open(copy).same()
    assert paimon.rows("SELECT id FROM t ORDER BY id") == [(i,) for i in ids]


def test_a_branch_that_is_named_takes_the_place_of_the_option(paimon, copy):
    copy.tag("first", 1)
    branch = copy.branch("b", "first")
    store_options(copy.path / "branch/branch-b", {"branch": "other"})
    assert paimon.open(branch).same() == 2


def test_a_shredded_map_is_refused_alone(db, warehouse):
    option = "fields.m.map.storage-layout"
    table = warehouse.create({"id": "INT", "m": map_of("STRING NOT NULL", "INT")}, options={option: "shared-shredding"})
    table.write([(1, None)])
    assert option in failure(db.rows, f"FROM read_paimon({quote(table.path)})")
    assert db.rows(f"SELECT id FROM read_paimon({quote(table.path)})") == [(1,)]


@pytest.mark.parametrize("lags", [False, True], ids=["current", "with an older schema than the snapshot"])
def test_those_that_a_catalog_adds_hold_for_every_way_to_the_table(db, rest, lags):
    def add_option(request):
        if request.route != table.name:
            return None
        reply = json.loads(proxy.forward(request).body)
        reply["schema"]["options"]["query-auth.enabled"] = "true"
        return Reply(200, reply | {"schemaId": reply["schemaId"] - lags})

    table = rest.create(COLUMNS)
    table.alter({"action": "setOption", "key": "owner", "value": "me"})
    table.write([(1, 1)]).tag("first", 1)
    with Proxy(rest.location) as proxy:
        proxy.intercept = add_option
        db.con.execute(f"ATTACH '{proxy.url}' AS w (TYPE paimon, WAREHOUSE '{WAREHOUSE}', TOKEN '{TOKEN}')")
        for source in [
            table.sql,
            *[f"{table.sql} AT ({at})" for at in ("VERSION => 1", "VERSION => 'first'", "TIMESTAMP => now()")],
            table["files"].sql,
            f"read_paimon({quote(table.path)}) a, {table.sql} b",
        ]:
            assert "query-auth.enabled" in failure(db.rows, f"FROM {source}")
