"""On Spark, files are read as its own reader reads them, or else are left to it."""

import os
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import winnow
from spark.session import as_text
from support import NAN, let_clock_tick, quote, shared, write

EVERY_TYPE = """
    SELECT id, id % 2 = 0 flag, CAST(id % 100 AS BYTE) tiny, CAST(id AS SHORT) small, CAST(id AS FLOAT) / 3 real,
           CAST(id % 99 AS DECIMAL(4, 1)) d4, CAST(-id AS DECIMAL(9, 2)) d9, CAST(id AS DECIMAL(18, 3)) d18,
           CAST((id - 9) * 1e25BD AS DECIMAL(38, 2)) d38, repeat('é', id % 20) text, encode(id, 'utf-8') bytes,
           date_add(DATE '1500-01-01', CAST(id * 99 AS INT)) day, timestamp_seconds(id * 1e6) instant,
           CAST(timestamp_seconds(-id) AS TIMESTAMP_NTZ) local, IF(id % 7 = 0, NULL, sequence(0, id % 4)) list,
           map(id, array('a', NULL), -id - 1, NULL) pairs,
           IF(id % 5 = 0, NULL, named_struct('a', id, 'b', array(named_struct('c', NULLIF(id % 3, 0))))) nest
    FROM range(0, 2500, 1, 1)"""


def save(spark, sql, path, settings=None):
    with spark.using(settings):
        spark.session.sql(sql).write.mode("append").parquet(str(path))
    return spark.open(path)


@pytest.mark.parametrize("is_legacy", [False, True])
def test_every_type(spark, tmp_path, is_legacy):
    save(spark, EVERY_TYPE, tmp_path, {"spark.sql.parquet.writeLegacyFormat": is_legacy})
    # The core takes a legacy list of structs of one field for a list of that field, and so leaves the file to Spark.
    assert spark.check("SELECT * FROM t").files_left_to_spark == is_legacy
    assert spark.check("SELECT * EXCEPT (nest) FROM t").files_read == 1
    assert spark.check("SELECT nest.b, pairs FROM t WHERE nest.a > 2400 AND d38 > 0").rows_out == 80
    assert spark.check("SELECT id FROM t ORDER BY nest.a DESC, d38 * 2, concat(text, 'x') LIMIT 3").rows_out == 3


def test_a_struct_is_read_only_as_far_as_it_is_used(spark, tmp_path):
    save(spark, "SELECT named_struct('a', id % 2, 'b', sha1(string(id))) s FROM range(0, 9000, 1, 1)", tmp_path)
    assert spark.check("SELECT s.a FROM t").bytes_read * 10 < spark.check("SELECT s FROM t").bytes_read


def test_public_files_give_sparks_rows(spark):
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    handled = 0
    for path in sorted(shared("data/parquet-testing/data").glob("*.parquet")):
        if "corrupt-checksum" in path.name or path.stat().st_size > 100_000 or "large_string_map" in path.name:
            continue
        try:
            spark.open(path)
            expected = spark.truth("SELECT CAST(struct(*) AS STRING) FROM t")
        except (PySparkException, Py4JJavaError):
            continue
        rows, scans = spark.run("SELECT CAST(struct(*) AS STRING) FROM t")
        assert rows == expected, path
        handled += any(scan.files_read for scan in scans)
    assert handled > 30


def test_julian_dates_are_left_to_spark_file_by_file(spark, tmp_path):
    old = "SELECT DATE '1001-01-01' day, TIMESTAMP '1001-01-01 01:02:03' instant, 1 n"
    save(spark, old, tmp_path)
    legacy = {f"spark.sql.parquet.{kind}RebaseModeInWrite": "LEGACY" for kind in ("datetime", "int96")}
    save(spark, old, tmp_path, legacy)
    sql = "SELECT string(day), string(instant) FROM t WHERE day = '1001-01-01'"
    assert spark.rows(sql) == [("1001-01-01", "1001-01-01 01:02:03")] * 2
    for footers in 0, 10:
        with spark.using(driverFooters=footers):
            scan = spark.check(sql)
            assert (scan.files_read, scan.files_left_to_spark) == (1, 1)
            spark.check("SELECT min(day), count(*) FROM t")
    assert spark.check("SELECT n FROM t").files_left_to_spark == 0


def test_int96_timestamps_from_the_first_year_to_the_last(spark, tmp_path):
    micros = [-(2**63), -3 * 10**17 - 1, -1, 2**63 - 1]
    for value in micros[1], ", ".join(map(str, micros)):
        save(spark, f"SELECT timestamp_micros(explode) t FROM explode(array({value})) AS u(explode)", tmp_path)
    assert spark.check("SELECT unix_micros(t) FROM t").files_left_to_spark == 0
    assert spark.rows("SELECT unix_micros(t) FROM t ORDER BY t LIMIT 5") == [(m,) for m in sorted([*micros, micros[1]])]


def test_other_writers_dates_follow_the_session(spark, file):
    spark.open(write(file, {"day": [date(1001, 1, 1)], "at": [datetime(2025, 1, 1)]}))
    assert spark.check("SELECT * FROM t").files_left_to_spark == 0
    with spark.using({"spark.sql.parquet.datetimeRebaseModeInRead": "LEGACY"}):
        assert spark.check("SELECT * FROM t").files_left_to_spark == 1
    with (
        spark.using({"spark.sql.parquet.datetimeRebaseModeInRead": "EXCEPTION"}),
        pytest.raises(Exception, match="ANCIENT"),
    ):
        spark.rows("SELECT * FROM t")


def test_names_match_in_either_case_unless_the_session_says_otherwise(spark, tmp_path):
    write(tmp_path / "a.parquet", {"ID": [1], "s": [{"X": 1, "y": 2}]})
    write(tmp_path / "b.parquet", {"id": pa.array([2], pa.int32()), "s": [{"y": 3}], "more": [True]})
    spark.open(tmp_path, schema="id LONG, s STRUCT<y LONG, x LONG>, more BOOLEAN")
    assert spark.check("SELECT * FROM t WHERE Id > 0").rows_out == 2
    with spark.using({"spark.sql.caseSensitive": True}):
        assert spark.check("SELECT * FROM t WHERE id > 0").rows_out == 1
    write(tmp_path / "c.parquet", {"id": [3], "Id": [4]})
    spark.open(tmp_path / "c.parquet", schema="Id LONG")
    with pytest.raises(Exception, match=r"c\.parquet"):
        spark.rows("SELECT * FROM t")
    with spark.using({"spark.sql.caseSensitive": True}):
        assert spark.rows("SELECT * FROM t") == [(4,)]


def test_nan_is_the_largest_and_nulls_come_first(spark, tmp_path):
    for number, values in enumerate([[8.0, NAN], [9.0, 10.0], [None, 20.0]]):
        write(tmp_path / f"{number}.parquet", {"x": values})
    spark.open(tmp_path)
    assert as_text(spark.rows("SELECT x FROM t ORDER BY x DESC LIMIT 1")) == [("nan",)]
    assert spark.rows("SELECT x FROM t ORDER BY x LIMIT 1") == [(None,)]
    assert as_text(spark.rows("SELECT count(*), max(x) FROM t WHERE x > 15")) == [("2", "nan")]
    assert spark.rows("SELECT count(*), max(x) FROM t WHERE x < 0") == [(0, None)]


def test_a_partition_key_keeps_the_sign_of_its_zero(spark, tmp_path):
    write(tmp_path / "p=-0.0/a.parquet", {"n": [1]})
    spark.open(tmp_path, source="winnow", schema="n LONG, p DOUBLE")
    rows, [scan] = spark.run("SELECT p, n FROM t WHERE p >= 0 ORDER BY p LIMIT 1")
    assert (rows, scan.files_read) == ([("-0.0", "1")], 1)


def test_collations_are_not_taken_for_bytes(spark, tmp_path):
    write(tmp_path / "a.parquet", {"s": ["Kiwi", "Plum"]})
    write(tmp_path / "b.parquet", {"s": ["apple"]})
    spark.open(tmp_path, schema="s STRING COLLATE UTF8_LCASE")
    assert spark.rows("SELECT s FROM t ORDER BY s LIMIT 1") == [("apple",)]
    assert spark.rows("SELECT min(s) FROM t WHERE s <> 'KIWI'") == [("apple",)]


def test_collated_strings_in_a_file_that_is_left_to_spark(spark, file):
    write(file, {"s": ["b", "A"], "list": [["x"], None], "u": pa.array([1, 2], pa.uint8())})
    spark.open(file, schema="s STRING COLLATE UTF8_LCASE, list ARRAY<STRING COLLATE UNICODE>, u SHORT")
    assert spark.check("SELECT * FROM t WHERE s = 'a'").files_left_to_spark == 1


@pytest.mark.parametrize("source", ["parquet", "winnow"])
def test_a_distinct_count_of_a_constant(spark, file, source):
    spark.open(write(file, {"n": range(5)}, {"n": range(3)}), source=source)
    assert spark.rows("SELECT count(DISTINCT 1), count(*) FROM t") == [(1, 8)]


def test_a_quotient_of_decimals_that_wraps_round(spark, file):
    spark.open(write(file, {"d": pa.array(map(Decimal, [0, 2**63, 2**64 + 5]), pa.decimal128(38, 0))}))
    assert spark.check("SELECT * FROM t WHERE d div 1 < 0").rows_out == 1


def test_a_join_filter_sees_the_rows_of_a_csv_file_as_the_join_does(spark, tmp_path):
    (tmp_path / "small.csv").write_text("1,abc\n2,3\n")
    spark.open(write(tmp_path / "large.parquet", {"id": range(9000)}))
    spark.open(tmp_path / "small.csv", "small", "csv", "id INT, v INT, _corrupt_record STRING")
    assert spark.check("SELECT * FROM t JOIN small USING (id) WHERE _corrupt_record IS NOT NULL").rows_out == 1


def test_a_streaming_sink_whose_files_were_touched(spark, tmp_path):
    write(tmp_path / "in/a.parquet", {"n": [1, 2]})
    stream = spark.session.readStream.schema("n LONG").parquet(str(tmp_path / "in")).writeStream.trigger(once=True)
    stream.start(str(tmp_path / "out"), "parquet", checkpointLocation=str(tmp_path / "state")).awaitTermination()
    for part in tmp_path.glob("out/*.parquet"):
        os.utime(part, (1, 1))
    assert spark.open(tmp_path / "out").check("SELECT * FROM t").files_read == 1


def test_strings_need_not_be_utf_8(spark, file):
    spark.open(write(file, {"s": pa.array([b"\xff\xfe", b"a"]).view(pa.string())}))
    assert spark.check("SELECT hex(s) FROM t WHERE s > 'a'").files_read == 1


def test_ansi_errors_keep_their_class_and_spare_guarded_rows(spark, file):
    from pyspark.errors import ArithmeticException

    spark.open(write(file, {"a": [0, 1, 2], "b": [5, 5, 5]}))
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        spark.rows("SELECT * FROM t WHERE b / a > 1")
    for guard in "a <> 0", "a % 9 > 0", "a > (SELECT min(a) FROM t)", "size(array_remove(array(a), 0L)) > 0":
        assert len(spark.rows(f"SELECT * FROM t WHERE {guard} AND b / a > 1")) == 2
    with spark.using({"spark.sql.ansi.enabled": False}):
        assert spark.check(f"SELECT * FROM t ORDER BY a + {2**63 - 2} LIMIT 1").files_read == 1


def test_odd_paths_and_stray_files(spark, tmp_path):
    root = tmp_path / "a b#c%20'd"
    write(root / "slot=08%3A30/x y.parquet", {"n": [Decimal("1.5")]})
    write(root / "slot=__HIVE_DEFAULT_PARTITION__/z.parquet", {"n": [Decimal("2.5")]})
    write(root / "slot=none/empty.parquet", {"n": pa.array([], pa.decimal128(2, 1))})
    for stray in "_SUCCESS", "slot=none/no bytes.parquet":
        (root / stray).touch()
    spark.open(root)
    assert spark.check("SELECT *, input_file_name() FROM t").files_read == 2
    assert spark.rows("SELECT slot, count(*) FROM t GROUP BY slot ORDER BY slot") == [(None, 1), ("08:30", 1)]
    assert len(spark.session.table("t").inputFiles()) == 4


@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        ("SELECT id FROM t", {"spark.winnow.enabled": False}),
        ("SELECT id FROM t", {"spark.sql.files.ignoreCorruptFiles": True}),
        ("SELECT id, _metadata.row_index FROM parquet.`{}`", {}),
        ("SELECT id, input_file_block_length() FROM t", {}),
        ("SELECT id, string(v), string(span) FROM t", {}),
    ],
)
def test_scans_that_stay_with_spark(spark, tmp_path, sql, settings):
    save(spark, "SELECT id, parse_json(string(id)) v, make_dt_interval(1) span FROM range(0, 3, 1, 1)", tmp_path)
    assert "WinnowScan" in spark.plan("SELECT id FROM t")
    with spark.using(settings):
        assert spark.check_scans(sql.format(tmp_path)) == []


def test_the_source_by_name_reads_what_the_core_cannot(spark, tmp_path):
    save(spark, "SELECT id, parse_json(string(id)) v FROM range(0, 3, 1, 1)", tmp_path).open(tmp_path, source="winnow")
    rows, [scan] = spark.run("SELECT string(v) FROM t WHERE id > 0 ORDER BY id DESC LIMIT 1")
    assert (rows, scan.files_left_to_spark) == ([("'2'",)], 1)
    with pytest.raises(Exception, match="doesn't ignore corrupt"):
        spark.open(tmp_path, source="winnow", ignoreCorruptFiles=True)


def test_tables_of_the_catalog_and_paths_in_sql(spark, tmp_path):
    rows = "SELECT id, id % 3 p FROM range(0, 9, 1, 1)"
    spark.rows(f"CREATE TABLE kept USING parquet PARTITIONED BY (p) LOCATION {quote(tmp_path)} AS {rows}")
    assert spark.check("SELECT * FROM kept WHERE p = 1").files_total == 1
    spark.rows("INSERT INTO kept SELECT id + 9, p FROM kept WHERE p = 1")
    assert spark.check("SELECT max(id) FROM kept").files_total == 4
    assert spark.check(f"SELECT * FROM parquet.`{tmp_path}` ORDER BY id DESC LIMIT 1").files_read == 1
    spark.rows("CACHE TABLE kept")
    assert spark.rows("SELECT count(*), max(id) FROM kept") == [(12, 16)]
    spark.rows("DROP TABLE kept")


def test_a_large_file_is_shared_among_tasks_by_row_groups(spark, file):
    spark.open(write(file, {"n": range(7000), "u": pa.array(range(7000), pa.uint32())}, row_group_size=1000))
    for footers in 0, 10:
        with spark.using({"spark.sql.files.maxPartitionBytes": 9000}, driverFooters=footers):
            scan = spark.check("SELECT sum(n), max(task) > 3 FROM (SELECT n, spark_partition_id() task FROM t)")
            assert (scan.row_groups_read, scan.rows_out) == (7, 7000)
            assert spark.check("SELECT sum(u) FROM t").files_left_to_spark == 1


def test_any_of_hadoops_file_systems(spark, tmp_path):
    for number in range(30):
        write(tmp_path / f"{number}.parquet", {"n": [number, number + 0.5]})
    let_clock_tick()
    mount = {"fs.viewfs.mounttable.depot.link./lake": tmp_path.as_uri()}
    spark.open("viewfs://depot/lake", **mount)
    assert spark.check("SELECT sum(n) FROM t").files_read == 30
    scan = spark.check("SELECT * FROM t ORDER BY n LIMIT 1")
    assert (scan.survey_tasks, scan.waves, scan.files_read) == (2, 1, 2)
    write(tmp_path / "0.parquet", {"n": [1.0, 2.0, 3.0]})
    with pytest.raises(Exception, match=r'viewfs://depot/lake/0\.parquet": it has changed'):
        spark.rows("SELECT sum(n) FROM t")


def test_settings_are_checked(spark, file):
    spark.open(write(file, {"n": [1]}))
    for setting, message in (
        ({"disabledRules": "nope"}, 'no rule named "nope"'),
        ({"enabled": "maybe"}, "enabled can't be"),
    ):
        with spark.using(**setting), pytest.raises(Exception, match=message):
            spark.rows("SELECT * FROM t")
    with spark.using(enabled="maybe"):
        spark.rows("SET spark.winnow.enabled = true")
        assert spark.rows("SELECT * FROM t") == [(1,)]


def test_configure_keeps_the_users_own_jars(spark):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config("spark.jars", "mine.jar")
    options = winnow.spark.configure(winnow.spark.configure(builder))._options
    assert options["spark.jars"] == f"{winnow.spark.jar().as_uri()},mine.jar"


def test_a_build_without_the_jar_says_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr(winnow.spark, "__file__", str(tmp_path / "spark.py"))
    with pytest.raises(winnow.LoadError, match=r"JDK .* and Maven"):
        winnow.spark.jar()
