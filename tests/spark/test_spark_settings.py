"""On Spark, the settings and checks that guard its own reader against bad files hold under Winnow."""

import struct
import tarfile
import zlib
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from support import write

PUSHDOWN = "spark.sql.parquet.filterPushdown"


def replace_number(path, old, new):
    path.write_bytes(path.read_bytes().replace(struct.pack("<q", old), struct.pack("<q", new)))


@pytest.mark.parametrize(
    ("source", "settings", "options"),
    [
        ("parquet", {PUSHDOWN: False}, {}),
        ("winnow", {PUSHDOWN: False}, {}),
        ("parquet", {"parquet.filter.stats.enabled": False}, {}),
        ("winnow", {}, {"parquet.filter.stats.enabled": False}),
    ],
)
def test_the_ways_round_false_statistics(spark, file, source, settings, options):
    write(file, {"i": [1111, 2222, 7777]}, {"i": [8000, 8888]}, use_dictionary=False, compression="none")
    replace_number(file, 2222, 9999)
    spark.open(file, source=source, schema="i LONG", **options)
    with spark.using(settings):
        assert spark.rows("SELECT i FROM t WHERE i = 9999") == [(9999,)]
        assert spark.rows("SELECT i FROM t ORDER BY i DESC LIMIT 1") == [(9999,)]
        assert spark.rows("SELECT max(i) FROM t") == [(9999,)]
        assert spark.rows("SELECT i FROM t JOIN (VALUES (9999L), (5L)) AS s(i) USING (i)") == [(9999,)]


@pytest.mark.parametrize(
    ("name", "value", "columns"),
    [
        (f"{PUSHDOWN}.date", False, ["day"]),
        (f"{PUSHDOWN}.timestamp", False, ["instant"]),
        (f"{PUSHDOWN}.decimal", False, ["nest"]),
        (f"{PUSHDOWN}.stringPredicate", False, ["text"]),
        ("spark.sql.parquet.int96AsTimestamp", False, ["instant"]),
        ("spark.sql.parquet.int96TimestampConversion", True, ["instant"]),
        ("spark.sql.parquet.pushdown.inFilterThreshold", 0, ["day", "instant", "nest", "text"]),
        ("parquet.filter.columnindex.enabled", False, ["day", "instant", "nest", "text"]),
        ("parquet.filter.bloom.enabled", False, ["day", "instant", "nest", "text"]),
        ("parquet.filter.dictionary.enabled", False, ["day", "instant", "nest", "text"]),
    ],
)
def test_a_finer_switch_leaves_the_scans_that_it_bears_on_to_spark(spark, file, name, value, columns):
    row = {"day": date(2025, 1, 1), "instant": datetime(2025, 1, 1), "nest": {"d": Decimal(1)}, "text": "a"}
    write(file, pa.Table.from_pylist([row]))
    spark.open(file, schema="day DATE, instant TIMESTAMP, nest STRUCT<d DECIMAL(1)>, text STRING")
    with spark.using({name: value}):
        assert [column for column in row if "WinnowScan" not in spark.plan(f"SELECT {column} FROM t")] == columns


@pytest.mark.parametrize("source", ["parquet", "winnow"])
def test_parquet_files_in_an_archive(spark, tmp_path, source):
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        for n in 1, 2:
            archive.add(write(tmp_path / f"{n}.parquet", {"n": [n]}), f"{n}.parquet")
    with spark.using({"spark.sql.files.archive.reader.enabled": True, "spark.sql.files.maxPartitionBytes": 1000}):
        spark.open(tmp_path / "all.tar", source=source, schema="n LONG")
        if spark.session.version >= "4.3":  # Earlier versions read no archives.
            assert spark.rows("SELECT n FROM t ORDER BY n") == [(1,), (2,)]
        else:
            with pytest.raises(Exception, match=r"all\.tar"):
                spark.rows("SELECT n FROM t")


class TestHadoopsChecksums:
    ROWS = 50_000
    SUM = ROWS * (ROWS - 1) // 2

    @pytest.fixture
    def part(self, spark, tmp_path):
        options = {"compression": "none", "parquet.page.write-checksum.enabled": False}
        spark.session.range(self.ROWS, numPartitions=1).write.options(**options).parquet(str(tmp_path / "t"))
        return next(tmp_path.glob("t/part-*"))

    @staticmethod
    def checksums_of(part):
        return part.with_name(f".{part.name}.crc")

    @staticmethod
    def total(spark, part, where="true", **options):
        return spark.open(part, schema="id LONG", **options).rows(f"SELECT sum(id) FROM t WHERE {where}")[0][0]

    # These lie in the first block, within a large read, and at its end.
    @pytest.mark.parametrize("value", [3, 25_000, 49_998])
    def test_damage_is_an_error_where_it_is_read(self, spark, part, value):
        replace_number(part, value, 7)
        with pytest.raises(Exception, match=rf"{part.name}.* doesn't match the checksums"):
            self.total(spark, part)

    def test_only_what_is_read_is_checked(self, spark, part):
        assert self.total(spark, part) == self.SUM
        replace_number(part, 25_000, 7)
        assert self.total(spark, part, "id < 4") == 6

    @pytest.mark.parametrize("block", [1, 1000, 2**30])
    def test_blocks_of_any_size(self, spark, part, block):
        data = part.read_bytes()
        sums = b"".join(struct.pack(">I", zlib.crc32(data[at : at + block])) for at in range(0, len(data), block))
        self.checksums_of(part).write_bytes(b"crc\0" + struct.pack(">i", block) + sums)
        assert self.total(spark, part) == self.SUM

    @pytest.mark.parametrize("damaged", [b"crc\0\0\0\2\0", b"crc\0\0\0\0\0"])
    def test_checksums_that_are_cut_short_or_have_no_blocks(self, spark, part, damaged):
        self.checksums_of(part).write_bytes(damaged)
        with pytest.raises(Exception, match=rf"{part.name}.*Hadoop's \.crc file"):
            self.total(spark, part)

    def test_none_are_checked_where_hadoop_checks_none(self, spark, part):
        replace_number(part, 25_000, 25_001)
        unchecked = {"fs.file.checksum.verify": False, "fs.file.impl.disable.cache": True}
        assert self.total(spark, part, **unchecked) == self.SUM + 1
        self.checksums_of(part).write_text("of another format")
        assert self.total(spark, part) == self.SUM + 1
