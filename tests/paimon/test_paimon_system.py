"""The system tables give Java's rows, from a warehouse and from a REST catalog, and read only what can match."""

import duckdb
import pytest

from paimon.session import SYSTEM_TABLES, one_of
from support import as_text, quote
from support.java_paimon import change

DEFAULT = "__DEFAULT_PARTITION__"
BRACES = [
    "partition = '{1, eu}'",
    "partition = '{null, eu}'",
    "partition = '{2, null}'",
    "partition IN ('{1, us}', '{10, eu}', '{7, eu}', 'junk')",
    "partition LIKE '{1%'",
    "partition LIKE '{1, e%'",
    "partition LIKE '%eu}'",
    "partition > '{10, eu}'",
    "partition <> '{1, eu}'",
    "partition = '{1, eu}' OR record_count > 1",
    "partition = '{1, eu}' AND bucket = 0",
    "bucket IN (0, 5)",
]
# Each finds some rows of the table and not all.
FILTERS = {
    "partitions": [
        "partition = 'n=1/region=eu'",
        f"partition = 'n={DEFAULT}/region=eu'",
        f"partition = 'n=2/region={DEFAULT}'",
        "partition IN ('n=1/region=us', 'n=10/region=eu', 'n=7/region=eu', 'junk', NULL)",
        "partition LIKE 'n=1%'",
        "partition LIKE 'n=1/%'",
        "partition LIKE 'n=1/region=e%'",
        "partition LIKE 'n=_/%'",
        "partition LIKE 'n=__DEF%'",
        "partition LIKE '%=eu'",
        "partition ILIKE 'N=1/%'",
        "partition COLLATE nocase = 'N=1/REGION=EU'",
        "partition > 'n=10/region=eu'",
        "partition <> 'n=1/region=eu'",
        "partition NOT IN ('n=1/region=eu', 'junk')",
        "partition = 'n=1/region=us' OR record_count > 1",
        "partition LIKE 'n=1%' AND record_count > 1",
        "file_count > 1",
    ],
    "buckets": [*BRACES, "file_count > 1"],
    "files": [*BRACES, "level = 0 AND schema_id = 1", "file_source = 'COMPACT'"],
    "manifests": ["schema_id = 0", "schema_id > 0", "schema_id IN (1, 7)", "num_deleted_files > 0"],
    "snapshots": ["snapshot_id = 2", "snapshot_id IN (1, 3, 99)", "snapshot_id >= 3", "commit_kind = 'COMPACT'"],
    "consumers": ["consumer_id = 'audit'", "consumer_id IN ('mirror 2', 'absent')", "next_snapshot_id > 1"],
    "tags": ["tag_name = 'first'", "tag_name IN ('day 2', 'absent')", "tag_name LIKE 'f%'", "snapshot_id > 1"],
}
# Most would name a partition if the text were parsed and not compared.
NO_MATCH = {
    "partitions": ["n=7/region=eu", "n=1", "n=01/region=eu", "region=eu/n=1", "n=x/region=eu", "{1, eu}", ""],
    "buckets": ["{7, eu}", "{1}", "{01, eu}", "{1,eu}", "{1, eu, x}", "{99999999999, eu}", f"{{{DEFAULT}, eu}}", "{}"],
    "files": ["{7, eu}", "{1}", "{+1, eu}", "{x, eu}", "n=1/region=eu", ""],
    "manifests": ["absent"],
    "snapshots": [0, 99, -1],
    "consumers": ["absent", "", "audit/"],
    "tags": ["absent", "", "first/"],
}


@pytest.fixture(scope="module", params=["warehouse", "rest"])
def sales(request):
    """Two partition keys with NULLs, two buckets, a compaction, a second schema, tags and consumers."""
    options = {"bucket": 2, "write-only": True, "bucket-key": "id"}
    options |= {"metastore.partitioned-table": True} if request.param == "rest" else {}
    columns = {"n": "INT", "region": "STRING", "id": "INT", "day": "DATE"}
    table = request.getfixturevalue(request.param).create(columns, partition="n region", options=options)
    table.write([(1, "eu", i, "2025-01-01") for i in range(6)] + [(1, "us", 1, None), (None, "eu", 1, None)])
    table.write([(1, "eu", i, "2025-01-02") for i in range(6)], [(1, "eu", 0, None), (2, None, 1, None)])
    table.compact()
    table.alter({"action": "addColumn", "fieldNames": ["note"], "dataType": "STRING"})
    table.write([(10, "eu", 1, None, "late"), (1, "eu", 7, None, "late")])
    table.tag("first", 1)
    table.tag("day 2", 2, retain="PT36H0.5S")
    table.consume("audit", 1)
    table.consume("mirror 2", 3)
    return table


@pytest.mark.parametrize("name", SYSTEM_TABLES)
def test_rows_are_javas_with_and_without_filters(paimon, sales, name):
    total = paimon.open(sales[name]).same()
    first_column = paimon.columns("t")[0][0]
    for off in "", "system_table_pushdown":
        paimon.set(winnow_disabled_rules=off)
        for condition in FILTERS[name]:
            assert 0 < paimon.same(f"FROM t WHERE {condition}") < total, condition
        for value in NO_MATCH[name]:
            assert paimon.same(f"FROM t WHERE {first_column} = {quote(value)}") == 0
    paimon.same("SELECT count(*) FROM t")


@pytest.mark.parametrize("name", ["partitions", "buckets", "tags"])
def test_sorted_tables_come_in_javas_order(paimon, sales, name):
    assert as_text(paimon.open(sales[name]).con, "FROM t") == paimon.truth("FROM t")


@pytest.mark.parametrize(
    ("name", "texts"), [("partitions", ["n=1/region=eu", "n=10/region=eu"]), ("files", ["{1, eu}"])]
)
def test_a_filter_gives_what_javas_own_does(paimon, sales, name, texts):
    source = f"(FROM {sales[name].sql} WHERE {one_of('partition', texts)})"
    assert paimon.attach(sales.catalog).view(source, sales[name].read(partitions=texts)).same() >= 2


@pytest.mark.parametrize("version", [1, "day 2"])
def test_time_travel(paimon, sales, version):
    for name in "partitions", "files", "manifests":
        assert paimon.open(sales[name], version).same()


def test_time_travel_shows_what_java_leaves_out(paimon, warehouse):
    """Java's $buckets ignores time travel, and its $files omits partitions that were dropped later."""
    table = warehouse.create({"p": "INT", "id": "INT"}, partition="p").write([(1, 1), (2, 2)])
    then = {name: table[name].read() for name in ("buckets", "files")}
    table.drop_partition(p=2)
    for name, reading in then.items():
        assert paimon.open(table[name]).same() == 1
        assert paimon.view(f"{table[name].sql} AT (VERSION => 1)", reading).same() == 2


@pytest.mark.parametrize("option", [{"changelog-producer": "input"}, {"deletion-vectors.enabled": True}], ids=str)
def test_a_table_with_a_key(paimon, warehouse, option):
    columns = {"p": "INT", "id": "INT", "day": "DATE", "v": "STRING"}
    table = warehouse.create(columns, key="p id day", partition="p", options={"bucket": 1} | option)
    for name in SYSTEM_TABLES:
        assert paimon.open(table[name]).same() == 0
    table.write([(p, i, "2025-01-01", str(i**9)) for p in (1, 2) for i in range(500)])
    table.write([change("-D", 1, 3, "2025-01-01", None), (1, 4, "2025-01-01", "new")])
    table.write([(3, 1, "2025-01-01", "at level 0")], options={"write-only": True})
    for name in SYSTEM_TABLES:
        paimon.open(table[name]).same()
    deleted = paimon.open(table["partitions"]).same("FROM t WHERE partition = 'p=1' AND deleted_record_count = 2")
    assert deleted == ("deletion-vectors.enabled" in option)


def test_a_table_without_partitions(paimon, warehouse):
    table = warehouse.create({"id": "INT"}).write([(1,)], [(2,)])
    for name, text in ("partitions", ""), ("buckets", "{}"), ("files", "{}"):
        assert paimon.open(table[name]).same() == paimon.same(f"FROM t WHERE partition = '{text}'") > 0
        assert paimon.same("FROM t WHERE partition = '{1}'") == 0
    paimon.open(table["manifests"]).same()


def test_times_are_in_the_sessions_zone(paimon, sales):
    sql = f"SELECT epoch_ms(commit_time) FROM {sales['snapshots'].sql} WHERE snapshot_id = 1"
    [(in_india,)] = paimon.attach(sales.catalog).rows(sql)
    paimon.set(TimeZone="UTC")
    assert paimon.rows(sql) == [(in_india - 330 * 60_000,)]


@pytest.fixture(scope="module")
def by_manifest(warehouse):
    """Six manifests: one for each of five values of `n`, and one for NULL."""
    columns = {"n": "INT", "region": "STRING", "id": "INT"}
    table = warehouse.create(columns, partition="n region", options={"partition.default-name": "none"})
    for n in 1, 2, 3, 4, 5, None:
        table.write([(n, "eu", 0), (n, "us", 0)])
    return table


@pytest.mark.parametrize(
    ("name", "condition", "rows", "manifests"),
    [
        ("partitions", "partition = 'n=2/region=eu'", 1, 1),
        ("partitions", "partition = 'n=none/region=eu'", 1, 1),
        ("partitions", "partition IN ('n=1/region=eu', 'n=5/region=us')", 2, 2),
        ("partitions", "partition LIKE 'n=2/%'", 2, 1),
        ("partitions", "partition LIKE 'n=2/region=e%' AND file_count = 1", 1, 1),
        ("partitions", "partition = 'n=9/region=eu'", 0, 0),
        ("partitions", "record_count = 1", 12, 6),
        ("partitions", "partition LIKE '%eu'", 6, 6),
        ("buckets", "partition = '{2, eu}'", 1, 1),
        ("buckets", "partition = '{null, us}'", 1, 1),
        ("buckets", "partition LIKE '{2, %'", 2, 1),
        ("files", "partition IN ('{1, eu}', '{5, us}')", 2, 2),
        ("files", "partition LIKE '{3, u%'", 1, 1),
        ("files", "bucket = 1", 0, 0),
        ("files", "level = 3", 0, 0),
    ],
)
def test_only_manifests_that_can_match_are_read(paimon, by_manifest, name, condition, rows, manifests):
    sql = f"FROM t WHERE {condition}"
    assert paimon.open(by_manifest[name]).measure(sql).manifests_read == manifests
    assert paimon.same(sql) == rows
    assert paimon.measure(sql, off="system_table_pushdown").manifests_read == 6


@pytest.mark.parametrize(
    ("name", "unwanted", "condition"),
    [
        ("snapshots", "snapshot/snapshot-2", "snapshot_id IN (1, 3)"),
        ("snapshots", "snapshot/snapshot-1", "snapshot_id > 1"),
        ("tags", "tag/tag-b", "tag_name IN ('a', 'c')"),
        ("consumers", "consumer/consumer-b", "consumer_id IN ('a', 'c')"),
    ],
)
def test_only_the_files_that_a_filter_names_are_read(paimon, warehouse, name, unwanted, condition):
    table = warehouse.create({"id": "INT"})
    for snapshot, letter in enumerate("abc", 1):
        table.write([(snapshot,)]).tag(letter, snapshot)
        table.consume(letter, snapshot)
    reading = table[name].read()
    (table.path / unwanted).write_text("{")
    assert paimon.attach(warehouse).view(table[name].sql, reading).same(f"FROM t WHERE {condition}") == 2
    paimon.set(winnow_disabled_rules="system_table_pushdown")
    with pytest.raises(duckdb.Error, match=unwanted):
        paimon.rows(f"FROM t WHERE {condition}")
