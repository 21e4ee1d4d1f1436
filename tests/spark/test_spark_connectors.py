"""Winnow takes over the scans of Iceberg's and Delta's own connectors, whose rows are the truth."""

import itertools
import os
import threading

import pytest

import winnow
from spark.differential import compare
from spark.session import started
from support import ROOT, write

SEEDS = range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", "20:21").split(":")))
NUMBERS = itertools.count()
LATEST = "SELECT * FROM {} WHERE id % 7 = 1 ORDER BY id DESC LIMIT 3"
PROPERTIES = {
    "iceberg": ["'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'", "'format-version' = 3"],
    "delta": ["'delta.enableDeletionVectors' = true", "'delta.columnMapping.mode' = 'name'"],
}
both = pytest.mark.parametrize("kind", PROPERTIES)


def with_connectors(master, folder):
    settings = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",  # Compiling code for Delta's log would take much of the time.
        "spark.memory.offHeap.enabled": True,
        "spark.memory.offHeap.size": "256m",
    }
    # Only the second catalog is told where its scheme leads, as only a catalog may have a store's keys.
    for name, place in ("ice", f"{folder}/ice"), ("far", "viewfs://far/lake"):
        own = f"spark.sql.catalog.{name}"
        settings |= {own: "org.apache.iceberg.spark.SparkCatalog", f"{own}.type": "hadoop", f"{own}.warehouse": place}
    settings["spark.sql.catalog.far.hadoop.fs.viewfs.mounttable.far.link./lake"] = f"file://{folder}/far"
    settings["spark.sql.catalog.far.hadoop.fs.viewfs.impl.disable.cache"] = True
    (folder / "far").mkdir()
    return started(master, folder, settings, sorted(ROOT.glob("build/connectors/*/*.jar")))


def create(spark, kind, select=None, properties="'a' = 'b'", partition="p", catalog="ice"):
    name = f"{f'{catalog}.db' if kind == 'iceberg' else 'default'}.t{next(NUMBERS)}"
    select = select or "SELECT id, id DIV 100 AS p, id * 2 AS v FROM range(0, 800, 1, 1)"
    by = f"PARTITIONED BY ({partition})" * bool(partition)
    spark.rows(f"CREATE TABLE {name} USING {kind} {by} TBLPROPERTIES ({properties}) AS {select}")
    return name


def assert_random_queries(spark, folder, kind, seeds):
    def replace_table(rng):
        properties = ", ".join(PROPERTIES[kind][: rng.choice([1, 2])])
        table = create(spark, kind, "SELECT * FROM t", properties, rng.choice(["p", "p", ""]))
        spark.rows(f"DELETE FROM {table} WHERE id % 5 = {rng.randrange(5)}")
        spark.rows(f"UPDATE {table} SET id = id + 100000 WHERE id % 7 = 1")
        spark.rows(f"CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM {table}")

    totals = compare(spark, folder, seeds, replace_table)
    assert totals["queries"] > 5 * len(seeds)
    assert totals["files_read"] > 0


class TestInOneProcess:
    @pytest.fixture(scope="class")
    def spark(self, tmp_path_factory):
        with with_connectors("local[2]", tmp_path_factory.mktemp("connectors")) as spark:
            yield spark

    def reason(self, spark, sql):
        """Checks the rows of a query that Winnow leaves to the connector, and returns what its plan says."""
        assert spark.check_scans(sql) == []
        [reason] = set(winnow.explain(spark.session.sql(sql)).left_to_connectors)
        return reason

    @both
    def test_a_scan_is_taken_over_and_has_a_switch(self, spark, kind):
        table = create(spark, kind)
        assert spark.check(f"SELECT * FROM {table} ORDER BY id DESC LIMIT 3").files_read == 1
        assert spark.check(f"SELECT p, count(*) FROM {table} GROUP BY p").files_read == 0
        with spark.using(disabledRules="connector_scans"):
            assert spark.check_scans(LATEST.format(table)) == []

    @both
    def test_random_queries(self, spark, tmp_path, kind):
        assert_random_queries(spark, tmp_path, kind, SEEDS)

    def test_icebergs_snapshots_and_the_columns_of_each(self, spark):
        table = create(spark, "iceberg")
        for change in (
            "CREATE TAG old",
            "CREATE BRANCH b",
            *(f"RENAME COLUMN {x}" for x in ("id TO x", "v TO id", "x TO v")),
        ):
            spark.rows(f"ALTER TABLE {table} {change}")
        spark.rows(f"DELETE FROM {table}.branch_b WHERE p = 7")
        for version in "", " VERSION AS OF 'old'", ".tag_old", ".branch_b":
            assert spark.check(LATEST.format(table + version)).files_read > 0
        spark.rows(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.wap.enabled' = 'true')")
        with spark.using({"spark.wap.branch": "b"}):
            assert spark.check(f"SELECT count(*) FROM {table}").files_total > 0
        first, last = (id_ for (id_,) in spark.rows(f"SELECT snapshot_id FROM {table}.snapshots ORDER BY committed_at"))
        added = spark.session.read.options(**{"start-snapshot-id": first, "end-snapshot-id": last}).table(table)
        assert "snapshot-id" in winnow.explain(added).left_to_connectors[0]

    def test_deltas_versions_paths_and_change_feed(self, spark):
        table = create(spark, "delta", properties="'delta.enableChangeDataFeed' = true")
        [(folder,)] = spark.session.sql(f"DESCRIBE DETAIL {table}").select("location").collect()
        spark.open(folder, source="delta").rows(f"DELETE FROM {table} WHERE p = 7")
        for source in "t", f"{table} VERSION AS OF 0", f"delta.`{folder}`":
            assert spark.check(LATEST.format(source)).files_read > 0
        assert spark.check_scans(f"SELECT id, _change_type FROM table_changes('{table}', 1)") == []

    @both
    def test_what_stays_with_the_connector_says_why(self, spark, kind):
        table = create(spark, kind)
        hidden = "_file" if kind == "iceberg" else "_metadata"
        assert f"can't read {hidden}" in self.reason(spark, f"SELECT {hidden} FROM {table}")
        assert "asks for its files" in self.reason(spark, f"SELECT input_file_name() FROM {table}")
        assert "partitions" in self.reason(spark, f"SELECT id FROM {table} TABLESAMPLE (5 PERCENT) REPEATABLE (1)")
        assert "WinnowLeftToConnector the query asks" in spark.plan(f"SELECT input_file_name() FROM {table}")

    def test_what_winnow_refuses_stays_with_the_connector(self, spark):
        table = create(spark, "iceberg", properties="'write.format.default' = 'avro'")
        spark.rows(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.format.default' = 'parquet')")
        spark.rows(f"INSERT INTO {table} VALUES (900, 9, 0)")
        assert "avro" in self.reason(spark, LATEST.format(table)).lower()
        assert spark.check(f"SELECT * FROM {table} WHERE p = 9").files_read == 1
        assert "metadata" in self.reason(spark, f"SELECT count(*) FROM {table}.files")
        variants = create(spark, "delta", "SELECT 1 AS p, 2 AS id, parse_json('3') AS v")
        assert spark.check_scans(f"SELECT to_json(v) FROM {variants}") == []
        assert spark.check(f"SELECT id FROM {variants}").files_read == 1

    @both
    def test_writes_read_through_the_connector(self, spark, kind):
        table = create(spark, kind)
        spark.rows(f"INSERT INTO {table} SELECT id + 1000, p, v FROM {table} WHERE p = 1")
        if kind == "delta":  # It knows that the insert has read the table, and so may conflict with another.
            assert not spark.session.sql(f"DESCRIBE HISTORY {table}").first().isBlindAppend
        source = f"(SELECT * FROM {table} WHERE id >= 1000) s"
        spark.rows(f"MERGE INTO {table} t USING {source} ON t.id = s.id - 1000 WHEN MATCHED THEN DELETE")
        spark.rows(f"DELETE FROM {table} WHERE id = 1199")
        assert spark.rows(f"SELECT count(*), max(id) FROM {table}") == [(799, 1198)]

    def test_a_catalogs_own_way_to_its_store_is_used(self, spark):
        scan = spark.check(LATEST.format(create(spark, "iceberg", catalog="far")))
        assert 0 < scan.files_read <= 8

    @both
    def test_a_commit_in_mid_query_changes_no_row(self, spark, kind):
        table = create(spark, kind, partition="")
        writer = threading.Thread(
            target=lambda: [spark.rows(f"INSERT INTO {table} VALUES (1, 1, 1)") for _ in range(4)]
        )
        writer.start()
        while writer.is_alive():
            assert spark.rows(f"SELECT count(*) - (SELECT count(v) FROM {table}) FROM {table}") == [(0,)]
            file = {"iceberg": "_file", "delta": "_metadata.file_name"}[kind]  # This leaves one scan to the connector.
            assert spark.rows(f"SELECT count({file}) - (SELECT count(v) FROM {table}) FROM {table}") == [(0,)]

    @both
    def test_a_large_file_is_split_among_tasks(self, spark, kind):
        properties = PROPERTIES[kind][0] + ", 'write.parquet.row-group-size-bytes' = 20000"
        with spark.using({"parquet.block.size": 20000}):
            table = create(spark, kind, "SELECT id, hash(id) AS v FROM range(0, 50000, 1, 1)", properties, "")
        spark.rows(f"DELETE FROM {table} WHERE id % 1000 = 1")
        with spark.using({"spark.sql.files.maxPartitionBytes": 50000, "spark.sql.files.openCostInBytes": 0}):
            assert spark.check(f"SELECT * FROM {table}").files_opened > 3
            for sql in "SELECT count(*) FROM {}", "SELECT sum(v), min(id) FROM {}", LATEST:
                spark.check(sql.format(table))

    @both
    def test_a_small_part_of_a_table_is_broadcast(self, spark, kind):
        table = create(spark, kind, "SELECT id, id DIV 2000 AS p, hash(id) AS v FROM range(0, 20000, 1, 1)")
        join = f"SELECT a.v, b.v FROM {table} a JOIN {table} b ON a.v = b.id"
        with spark.using({"spark.sql.autoBroadcastJoinThreshold": 50000}):
            assert ["Broadcast" in spark.plan(join + where) for where in ("", " WHERE b.p = 1")] == [False, True]

    def test_native_memory_is_sparks_to_give(self, spark, tmp_path):
        write(tmp_path / "t/a.parquet", {"s": ["x" * 300_000_000]}, write_statistics=False, use_dictionary=False)
        with pytest.raises(Exception, match=r"Raise spark\.memory\.offHeap\.size"):
            spark.open(tmp_path / "t").rows("SELECT length(s) FROM t")
        assert spark.live_bytes() == 0


def test_random_queries_in_several_processes(tmp_path):
    with with_connectors("local-cluster[2,1,2048]", tmp_path) as spark:
        for kind in PROPERTIES:
            assert_random_queries(spark, tmp_path / kind, kind, [30])
        assert spark.check(LATEST.format(create(spark, "iceberg", catalog="far"))).files_read > 0
