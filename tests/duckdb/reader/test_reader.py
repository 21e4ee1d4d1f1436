"""Each encoding, codec and type, read whole and by scattered rows."""

import os
import random
import subprocess
import sys
from datetime import time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from support import ROOT, edit_footer, quote, write

ROWS = 5000
SMALL_PAGES = {"data_page_size": 512, "write_batch_size": 97}


def with_nulls(values, seed=0):
    rng = random.Random(seed)
    return [None if rng.random() < 0.2 or 1000 <= i < 1400 else value for i, value in enumerate(values)]


def check_all_ways(db, path):
    db.open(path)
    db.check("FROM t")
    db.check("FROM t WHERE id % 7 = 3")
    db.check("FROM t WHERE id IN (0, 1203, 2048, 4999) OR id BETWEEN 3000 AND 3100")
    db.check("FROM t ORDER BY id DESC LIMIT 300 OFFSET 5")


def mixed_table():
    rng = np.random.default_rng(1)
    words = [f"{'é' * (n % 3)}prefix-{n}" * (n % 4) for n in rng.integers(0, 300, ROWS)]
    return pa.table(
        {
            "id": np.arange(ROWS),
            "i32": pa.array(with_nulls(rng.integers(-(2**31), 2**31, ROWS).tolist()), pa.int32()),
            "i64": with_nulls(rng.integers(-(2**63), 2**63, ROWS).tolist(), 1),
            "f32": pa.array(with_nulls(rng.random(ROWS).tolist(), 2), pa.float32()),
            "f64": rng.normal(size=ROWS),
            "flag": with_nulls((rng.random(ROWS) < 0.3).tolist(), 3),
            "text": with_nulls(words, 4),
            "fixed": pa.array(with_nulls([rng.bytes(5) for _ in range(ROWS)], 5), pa.binary(5)),
        }
    )


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_codecs(db, file, codec, version):
    check_all_ways(db, write(file, mixed_table(), compression=codec, data_page_version=version, **SMALL_PAGES))


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(
    ("encoding", "columns"),
    [
        ("PLAIN", "id i32 i64 f32 f64 flag text fixed"),
        ("RLE", "flag"),
        ("DELTA_BINARY_PACKED", "id i32 i64"),
        ("DELTA_LENGTH_BYTE_ARRAY", "text"),
        ("DELTA_BYTE_ARRAY", "text fixed"),
        ("BYTE_STREAM_SPLIT", "i32 i64 f32 f64"),
    ],
)
def test_encodings(db, file, encoding, columns, version):
    encodings = dict.fromkeys(columns.split(), encoding)
    write(
        file, mixed_table(), use_dictionary=False, column_encoding=encodings, data_page_version=version, **SMALL_PAGES
    )
    used = db.rows(
        f"SELECT path_in_schema FROM parquet_metadata({quote(file)}) WHERE contains(encodings, '{encoding}')"
    )
    assert set(encodings) <= {name for (name,) in used}
    check_all_ways(db, file)


@pytest.mark.parametrize("values", [["a", "b", "a string too long to inline"], [1, 2, 3]], ids=["text", "number"])
def test_nulls_that_come_late_among_a_dictionarys_codes(db, file, values):
    whole = values * 3000
    db.open(write(file, {"x": [*whole, None, *whole]}, {"x": whole}, {"x": [None, *whole]}, max_rows_per_page=1000))
    db.check("FROM t")
    db.check("SELECT x, count(*), count(x), max(x || '!') FROM t GROUP BY x ORDER BY x")


def test_types_that_duckdb_writes(db, file):
    db.con.execute(f"""
        COPY (SELECT * EXCLUDE (hugeint, uhugeint, bignum, bit, "union", geometry, "tuple", empty_struct),
                     row_number() OVER () - 1 AS id
              FROM test_all_types(), range(900)) TO {quote(file)}""")
    check_all_ways(db, file)


ARROW_TYPES = {
    "int8": (pa.int8(), range(-128, 128)),
    "uint16": (pa.uint16(), range(65300, 65536)),
    "uint32": (pa.uint32(), range(2**31 - 100, 2**31 + 100)),
    "uint64": (pa.uint64(), range(2**63 - 100, 2**63 + 100)),
    "float16": (pa.float16(), [np.float16(x / 7) for x in range(-100, 100)] + [np.float16(6e-8)]),
    "decimal4": (pa.decimal128(4, 1), [Decimal(x) / 10 for x in range(-100, 100)]),
    "decimal18": (pa.decimal128(18, 2), [Decimal(x * 10**12) for x in range(-100, 100)]),
    "decimal38": (pa.decimal128(38, 0), [Decimal(x * 10**35) for x in range(-100, 100)]),
    "decimal50": (pa.decimal256(50, 3), [Decimal(x * 10**43 + 7) for x in range(-100, 100)]),
    "date": (pa.date32(), range(-100, 100)),
    "time_ms": (pa.time32("ms"), [time(x % 24, x % 60, 1, 2000) for x in range(200)]),
    "time_ns": (pa.time64("ns"), range(10**9, 10**9 + 200)),
    "timestamp_ms": (pa.timestamp("ms"), range(-100, 100)),
    "timestamp_ns": (pa.timestamp("ns"), range(-100, 100)),
    "timestamp_tz": (pa.timestamp("us", "UTC"), range(-100, 100)),
    "timestamp_tz_ns": (pa.timestamp("ns", "UTC"), range(-100, 100)),
    "uuid": (pa.uuid(), [bytes([x] * 16) for x in range(0, 256, 2)]),
    "binary": (pa.binary(), [bytes([x]) * (x % 20) for x in range(256)]),
    "json": (pa.json_(), [f'{{"n": {x}}}' for x in range(200)]),
}


@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False, "store_decimal_as_integer": True}], ids=["dict", "plain"]
)
@pytest.mark.parametrize("name", ARROW_TYPES)
def test_flat_types_are_read_and_judged(db, file, name, options):
    kind, values = ARROW_TYPES[name]
    column = pa.array([*values, None], kind)
    bloom = {"bloom_filter_options": {"x": {"ndv": 100}}}
    write(file, {"x": column, "id": range(len(column))}, row_group_size=50, write_page_index=True, **bloom, **options)
    db.open(file).check("FROM t")
    for value, sql_type in db.rows("SELECT x::VARCHAR, typeof(x) FROM truth.t WHERE id IN (0, 49, 100)"):
        for operator in ("=", "<>", "<", ">="):
            db.check(f"FROM t WHERE x {operator} {quote(value)}::{sql_type}")
    db.check("FROM t ORDER BY x DESC, id LIMIT 3")
    db.check("FROM t ORDER BY x NULLS FIRST, id LIMIT 3")


def test_int96_timestamps(db, file):
    moments = pa.array([-(10**15) - 1, None, 0, 10**15 + 1], pa.timestamp("us"))
    db.open(write(file, {"x": moments}, use_deprecated_int96_timestamps=True)).check("FROM t WHERE x < '1970-01-02'")


def nested_table():
    rng = random.Random(2)

    def maybe(make):
        return None if rng.random() < 0.15 else make()

    def several(make):
        return maybe(lambda: [make() for _ in range(rng.choice([0, 1, 2, 9]))])

    def point():
        return maybe(lambda: {"x": maybe(rng.random), "tags": several(lambda: maybe(lambda: "tag" * rng.randrange(9)))})

    def mapping():
        return maybe(lambda: [(f"k{i}", several(lambda: rng.randrange(9))) for i in range(rng.randrange(3))])

    return pa.table(
        {
            "id": range(ROWS),
            "numbers": [several(lambda: maybe(lambda: rng.randrange(99))) for _ in range(ROWS)],
            "grid": [several(lambda: several(rng.random)) for _ in range(ROWS)],
            "point": [point() for _ in range(ROWS)],
            "points": [several(point) for _ in range(ROWS)],
            "lookup": pa.array([mapping() for _ in range(ROWS)], pa.map_(pa.string(), pa.list_(pa.int64()))),
            "empties": [several(lambda: None) for _ in range(ROWS)],
            "long": [list(range(3000)) if i % 1000 == 203 else [] for i in range(ROWS)],
        }
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"write_page_index": True}, {"data_page_version": "2.0"}, {"use_compliant_nested_type": False}],
    ids=["v1", "indexed", "v2", "item"],
)
def test_structs_lists_and_maps(db, file, options):
    check_all_ways(db, write(file, nested_table(), row_group_size=3000, **SMALL_PAGES, **options))
    db.check("SELECT id, point.x, points[1].tags FROM t WHERE len(numbers) = 2 AND point.x > 0.5")
    db.check("SELECT id, point IS NULL FROM t WHERE point.tags IS NULL ORDER BY id DESC LIMIT 5")


def test_unused_fields_of_a_struct_are_not_read(db, file):
    db.open(write(file, {"s": [{"small": 1, "large": os.urandom(100)} for _ in range(ROWS)]}))
    assert db.check("SELECT s.small FROM t").bytes_read < db.check("SELECT s FROM t").bytes_read / 10


def test_a_corrupt_page_index_is_ignored(db, file):
    write(file, {"id": range(ROWS)}, write_page_index=True, **SMALL_PAGES)

    def point_at_data(metadata):
        metadata.row_groups[0].columns[0].offset_index_offset = 40

    edit_footer(file, point_at_data)
    check_all_ways(db, file)


@pytest.mark.parametrize("kernels", ["portable", "avx2"])
def test_the_slower_kernels_give_the_same_rows(kernels):
    tests = [f"{__file__}::test_encodings", f"{__file__}::test_codecs[snappy-1.0]"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests],
        env=os.environ | {"WINNOW_KERNELS": kernels},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize(
    "sql",
    [
        "FROM t",
        "FROM t WHERE id % 3 = 0",
        "FROM t ORDER BY pair, id",
        "FROM t ORDER BY id DESC LIMIT 3000",
        "SELECT pair, count(*), sum(hash(pair)) FROM t GROUP BY ALL ORDER BY ALL",
        "SELECT [pair], pair.inner, pair IS NULL, CASE WHEN id % 2 = 0 THEN pair END FROM t",
        "SELECT id FROM t WHERE pair = {'colour': 'colour 1', 'inner': {'size': 1}} OR pair.inner IS NULL",
    ],
)
def test_fields_of_a_struct_may_come_as_codes(db, file, sql):
    """The second row group has too many colours for that, so a vector holds first the one form and then the other."""

    def row_group(first, colours):
        ids = range(first, first + 5000)
        pairs = [
            {
                "colour": None if n % 7 == 0 else f"colour {n % colours}",
                "inner": None if n % 5 == 0 else {"size": n % 2},
            }
            for n in ids
        ]
        return {"id": ids, "pair": [None if n % 11 == 0 else pair for n, pair in zip(ids, pairs, strict=True)]}

    write(file, row_group(0, 3), row_group(5000, 5000), row_group(10_000, 4))
    db.open(file).set(threads=1)
    db.check(sql)
    assert db.con.sql("FROM t").to_arrow_table() == db.con.sql("FROM truth.t").to_arrow_table()
