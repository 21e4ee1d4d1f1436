"""What only delta-spark writes, and the public tables beside the checkout. Its reading is the truth on both hosts."""

import random
from collections import Counter
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

import winnow
from delta.histories import RustHistory, SparkHistory
from delta.session import read_delta
from spark.session import as_text
from support import shared, write
from support.delta_spark import ZONE
from support.random_tables import draw_query, seeds

PUBLIC_TABLES = [
    "basic_partitioned",
    "data-reader-partition-values",
    "data-skipping-basic-stats-all-types-columnmapping-name",
    "dv-partitioned-with-checkpoint",
    "multi-part-checkpoint",
    "time-travel-schema-changes-b",
    "type-widening",
    "v2-checkpoint-parquet",
]


@pytest.fixture
def check(delta, spark, delta_spark):
    """Compares a whole table on both hosts, and leaves it open in both as `t`."""

    def check(path, values=(), truth=None):
        truth = truth or delta_spark.read(path)
        assert delta.open(path, truth).same()
        for column in values:
            delta.same_for_each_value(column)
        spark.open(truth, name="truth").open(path, source="winnow")
        assert spark.session.table("t").dtypes == spark.session.table("truth").dtypes
        as_json = "SELECT to_json(struct(*)) FROM {}"
        assert Counter(as_text(spark.rows(as_json.format("t")))) == Counter(spark.truth(as_json.format("truth")))

    with spark.using({"spark.sql.session.timeZone": ZONE}):
        yield check


def create(delta_spark, rows, clauses="", settings=None):
    path = delta_spark.new_path()
    delta_spark.sql(f"CREATE TABLE delta.`{path}` USING delta {clauses} AS {rows}", settings=settings)
    return path


def widened_by_arrow(table, folder):
    """delta-spark refuses one of this table's changes, from byte to decimal(4,1). Its newer file has the new types."""
    old, new = sorted(map(pq.read_table, table.glob("*.parquet")), key=lambda rows: rows["byte_long"].type.bit_width)
    write(folder / "rows.parquet", new, old.cast(new.schema))
    return folder


@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_a_public_table(check, delta, tmp_path, name):
    folder = shared("data/delta")
    assert sorted(each.name for each in folder.iterdir() if each.is_dir()) == PUBLIC_TABLES
    path = folder / name / "delta"
    check(path, truth=widened_by_arrow(path, tmp_path) if name == "type-widening" else None)
    for column, type_ in delta.columns("t"):
        if not type_.startswith(("STRUCT", "MAP")) and not type_.endswith("]"):
            delta.same_for_each_value(column)


@pytest.mark.parametrize("seed", seeds(2))
def test_random_queries_on_spark(check, spark, delta_spark, seed):
    rng = random.Random(seed)
    history = RustHistory(rng, delta_spark.new_path()) if seed % 3 == 1 else SparkHistory(rng, delta_spark, seed + 3)
    for step in [history.step] * 4 + [history.delete, history.append]:
        step()
    check(history.path)
    names = spark.session.table("t").columns
    with spark.using({"spark.sql.files.minPartitionNum": 3, "spark.sql.files.openCostInBytes": 1}):
        for sql in (draw_query(rng, names, "TIMESTAMP") for _ in range(12)):
            assert Counter(as_text(spark.rows(sql))) == Counter(spark.truth(sql.replace("FROM t", "FROM truth"))), sql


def test_every_widening_also_within_lists_maps_and_structs(check, delta_spark):
    changes = {
        "a": ("-128Y", "SMALLINT"),
        "b": ("32767S", "BIGINT"),
        "c": ("2147483647", "DOUBLE"),
        "d": ("-9223372036854775808L", "DECIMAL(22, 2)"),
        "e": ("-1.25BD", "DECIMAL(30, 10)"),
        "f": ("0.1F", "DOUBLE"),
        "g": ("DATE '1969-12-31'", "TIMESTAMP_NTZ"),
    }
    values = ", ".join(f"{value} AS {name}" for name, (value, _) in changes.items())
    nested = "array(7, NULL) AS l, map(1, DATE '2025-01-01') AS m, named_struct('x', array(1.5BD)) AS r"
    properties = "TBLPROPERTIES ('delta.enableTypeWidening' = 'true', 'delta.feature.timestampNtz' = 'supported')"
    path = create(delta_spark, f"SELECT {values}, {nested}, 5 AS p", f"PARTITIONED BY (p) {properties}")
    types = {name: type_ for name, (_, type_) in changes.items()}
    types |= {"l.element": "DECIMAL(12, 1)", "m.value": "TIMESTAMP_NTZ", "r.x.element": "DECIMAL(5, 3)", "p": "DOUBLE"}
    alter = ", ".join(f"{name} TYPE {type_}" for name, type_ in types.items())
    table = f"delta.`{path}`"
    delta_spark.sql(f"ALTER TABLE {table} ALTER COLUMN {alter}", f"INSERT INTO {table} SELECT * FROM {table}")
    check(path, [*changes, "p"])


@pytest.mark.parametrize("type_", ["FLOAT", "DOUBLE"])
def test_float_partitions_keep_the_sign_of_zero(check, delta, spark, delta_spark, type_):
    path = create(delta_spark, f"SELECT 0 AS id, CAST('-0.0' AS {type_}) AS p", "PARTITIONED BY (p)")
    # A write groups equal partition values, so each zero needs a write of its own.
    rest = ", ".join(f"(1, CAST('{text}' AS {type_}))" for text in ("0.0", "NaN", "-Infinity", "-1e-30"))
    delta_spark.sql(f"INSERT INTO delta.`{path}` VALUES {rest}")
    check(path, ["id"])
    signs = "SELECT id, CAST(p AS STRING) FROM t WHERE {} ORDER BY id"
    for condition in "p = 0", "p >= 0 AND p < 1", "p > -1e-35 AND p <= 0":
        assert delta.rows(signs.format(condition)) == spark.rows(signs.format(condition)) == [(0, "-0.0"), (1, "0.0")]
    for sql in "SELECT id FROM t WHERE p::VARCHAR = '-0.0'", "SELECT p FROM t ORDER BY p LIMIT 2":
        delta.same(sql)
    partitions = f"SELECT partition.p::VARCHAR FROM {read_delta(f'{path}$partitions')} WHERE partition.p = 0"
    assert sorted(delta.rows(partitions)) == [("-0.0",), ("0.0",)]


def test_binary_partitions(check, delta_spark):
    values = ["ab", "é/%", "\x01\x02", "\\u0001"]
    rows = " UNION ALL ".join(f"SELECT {n} AS id, X'{text.encode().hex()}' AS p" for n, text in enumerate(values))
    check(create(delta_spark, rows, "PARTITIONED BY (p)"), ["p"])
    by_rust = delta_spark.new_path()
    write_deltalake(by_rust, pa.table({"id": [0, 1], "p": [b"ab", b"\x01\xff"]}), partition_by=["p"])
    check(by_rust, ["p"])


def test_a_shallow_clone_and_a_table_that_maps_its_columns_later(check, delta_spark):
    vectors = "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
    source = create(delta_spark, "SELECT id AS a, -id AS b, array(named_struct('x', id)) AS l FROM range(9)", vectors)
    clone = delta_spark.new_path()
    delta_spark.sql(
        f"DELETE FROM delta.`{source}` WHERE a = 3",
        f"CREATE TABLE delta.`{clone}` SHALLOW CLONE delta.`{source}`",
        f"ALTER TABLE delta.`{clone}` SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        f"ALTER TABLE delta.`{clone}` RENAME COLUMN a TO c",
        f"ALTER TABLE delta.`{clone}` RENAME COLUMN b TO a",
        f"ALTER TABLE delta.`{clone}` RENAME COLUMN l.element.x TO y",
    )
    check(clone, ["a"])
    delta_spark.sql(f"DELETE FROM delta.`{clone}` WHERE c = 5")
    check(clone, ["c"])


@pytest.mark.parametrize("timestamps", ["INT96", "TIMESTAMP_MICROS"])
def test_sparks_legacy_calendar(check, delta, delta_spark, timestamps):
    days = [
        "0001-01-01",
        "0100-02-28",
        "0100-03-01",
        "1000-07-04",
        "1500-03-01",
        "1582-10-04",
        "1582-10-15",
        "1899-12-31",
    ]
    settings = {f"spark.sql.parquet.{kind}RebaseModeInWrite": "LEGACY" for kind in ("datetime", "int96")}
    settings["spark.sql.parquet.outputTimestampType"] = timestamps
    rows = "SELECT DATE(col) AS d, TIMESTAMP(col || ' 12:00:00') AS ts, array(DATE(col)) AS l FROM explode({})"
    old = rows.format(f"array{tuple(days)}")
    check(create(delta_spark, old, settings=settings | {"spark.sql.session.timeZone": "UTC"}), ["d", "ts"])
    elsewhere = create(delta_spark, old, settings=settings)
    assert "LEGACY calendar and not in UTC" in delta.error(f"FROM {read_delta(elsewhere)}")
    delta_spark.sql(f"INSERT OVERWRITE delta.`{elsewhere}` " + rows.format("array('1900-01-02')"), settings=settings)
    assert delta.open(elsewhere, delta_spark.read(elsewhere)).same()


@pytest.fixture(scope="module")
def events(delta_spark):
    """Ten files, and then a second commit. Only the log has bounds for their INT96."""
    rows = "SELECT id, timestamp_micros(1735689600000000 + id * 70) AS ts FROM range(0, 1000, 1, 10)"
    path = create(delta_spark, rows, "TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true')")
    delta_spark.sql(f"INSERT INTO delta.`{path}` VALUES (-1, TIMESTAMP '2020-01-01')")
    return path


def test_the_latest_rows_of_int96_files(check, delta, spark, events):
    check(events)
    sql = "SELECT id FROM t ORDER BY ts DESC LIMIT 10"
    assert delta.measure(sql).files_opened <= 2
    assert delta.measure(sql, off="file_bounds").files_opened == 11
    rows, [scan] = spark.run(sql)
    assert (rows[0], scan.files_total) == (("999",), 11)
    assert scan.files_opened <= 2


def test_history_and_time_travel_agree_with_delta_sparks(delta, spark, delta_spark, events):
    commits = delta_spark.sql(f"DESCRIBE HISTORY delta.`{events}`")
    expected = [
        (commit["version"], commit["operation"], round(datetime.fromisoformat(commit["timestamp"]).timestamp() * 1000))
        for commit in commits
    ]
    assert (
        delta.rows(f"SELECT version, operation, epoch_ms(timestamp) FROM {read_delta(f'{events}$history')}") == expected
    )
    spark.open(f"{events}$history", source="winnow")
    assert spark.rows("SELECT version, operation, unix_millis(timestamp) FROM t") == expected
    [(before_second,)] = spark.rows("SELECT CAST(max(timestamp) - INTERVAL 1 MILLISECOND AS STRING) FROM t")
    for options in {"versionAsOf": 0}, {"timestampAsOf": before_second}:
        assert spark.open(events, source="winnow", **options).rows("SELECT count(id) FROM t") == [(1000,)]


def test_system_tables_on_spark(spark):
    folder = shared("data/delta") / "basic_partitioned/delta"
    assert len(spark.open(f"{folder}$files", source="winnow").rows("SELECT * FROM t")) == 6
    spark.open(f"{folder}$partitions", source="winnow")
    frame = spark.session.sql("SELECT record_count, file_count FROM t WHERE partition.letter = 'a'")
    assert list(map(tuple, frame.collect())) == [(2, 2)]
    assert winnow.spark.scans(frame)[0]["manifests_read"] == 1
