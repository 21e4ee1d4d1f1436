"""Winnow reads VARIANT and GEOMETRY columns itself, and skips by their parts only where those have all the values."""

import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import quote, write


def open_variants(db, folder, *files):
    for number, values in enumerate(files):
        rows = " UNION ALL ".join(f"SELECT {number} AS file, ({value})::VARIANT AS v" for value in values)
        db.con.execute(f"COPY ({rows}) TO {quote(folder / f'{number}.parquet')}")
    return db.open(folder / "*.parquet")


def test_variants_of_every_shape(db, tmp_path):
    mixed = ["NULL", "1.5", "'text'", "[1, 2]", "{n: 1, sub: {deep: [{x: NULL}]}}", "DATE '2025-01-01'"]
    open_variants(db, tmp_path, mixed, ["{n: 1}", "{n: 2, extra: 'x'}", "NULL"], ["[[1], []]", "[NULL]"], ["7"])
    assert db.check("SELECT v, variant_typeof(v), v.n FROM t").files_left_to_duckdb == 0


def test_paths_through_objects_that_some_rows_lack(db, tmp_path):
    whole = ["{a: {b: {c: 1}, d: 2}, e: 3}", "{a: {b: {c: 4}, d: 5}, e: 6}"]
    open_variants(db, tmp_path, whole, [*whole, "{a: {d: 7}}"], [*whole, "{a: 8}", "{e: 9}", "NULL"], ["{a: {b: [1]}}"])
    for path in "v.a.b.c", "v.a.b", "v.a.d", "v.a.missing", "v.A.b.c":
        db.check(f"SELECT {path} FROM t")
        db.check(f"SELECT file FROM t WHERE TRY_CAST({path} AS INT) > 1")


def test_a_value_that_was_not_shredded_keeps_its_file(db, tmp_path):
    numbers = ["{n: 1}", "{n: 2}", "{n: 3}"]
    open_variants(db, tmp_path, numbers, [*numbers, "{n: '77'}"], [*numbers, "{n: 77.0}"], ["{n: 77}"])
    sql = "SELECT file FROM t WHERE v.n::INT = 77"
    assert db.answer(sql) == [1, 2, 3]
    assert db.check(sql).files_read == 3


def test_variants_without_binary_values_beside_those_with_one(db, tmp_path):
    fields = ["value: i", "typed_value: {n: -i}", "metadata: {text: 'no. ' || i}"]
    shape = f"""CASE WHEN i = 7000 THEN {{value: 'odd'}}::VARIANT WHEN i % 5 = 0 THEN {{value: i}}::VARIANT
                WHEN i < 4096 OR i % 7 > 0 THEN {{{", ".join(fields)}}}::VARIANT END"""
    rows = f"SELECT i, {shape} AS v FROM range(13000) r(i)"
    db.con.execute(f"COPY ({rows}) TO {quote(tmp_path / 'v.parquet')} (ROW_GROUP_SIZE 6000)")
    db.open(tmp_path / "v.parquet")
    for path in "v", "v.value", "v.typed_value", "v.typed_value.n", "v.metadata.text", "v.missing":
        db.check(f"SELECT i, {path}, {path} IS NULL FROM t")
        db.check(f"SELECT {path} FROM t WHERE i % 3 = 1 ORDER BY i DESC")


def write_points(path, xs, column, row_group_size=None):
    """Writes GeoParquet 1.1 as geopandas does, with each row's box in a struct of floats."""
    box = pa.struct([(side, pa.float32()) for side in ("xmin", "ymin", "xmax", "ymax")])
    rows = {
        "x": xs,
        "g": [struct.pack("<BIdd", 1, 1, x, 2) for x in xs],
        "bbox": pa.array([(x, 2, x, 2) for x in xs], box),
    }
    geo = {
        "version": "1.1.0",
        "primary_column": "g",
        "columns": {"g": {"encoding": "WKB", "geometry_types": []} | column},
    }
    write(path, pa.table(rows, metadata={"geo": json.dumps(geo)}), row_group_size=row_group_size)


COVERING = {"covering": {"bbox": {side: ["bbox", side] for side in ("xmin", "ymin", "xmax", "ymax")}}}


@pytest.mark.parametrize("x", [10.1, 19.1, 20.1])  # As a float, each is rounded up.
def test_a_covering_column_skips_row_groups(db, file, x):
    write_points(file, [n + 0.1 for n in range(40)], COVERING, row_group_size=10)
    sql = f"SELECT x FROM t WHERE g && 'POINT({x} 2)'::GEOMETRY"
    assert db.open(file).answer(sql) == [x]
    assert db.check(sql).row_groups_read == 1


def test_a_covering_box_may_cross_the_antimeridian(db, file):
    fiji = struct.pack("<BII", 1, 4, 2) + b"".join(struct.pack("<BIdd", 1, 1, x, 2) for x in (178, -179))
    write_points(file, [0.0], COVERING)
    table = pq.read_table(file)
    rows = {"x": [1.0], "g": [fiji], "bbox": [(178, 2, -179, 2)]}
    write(file, pa.table(rows, schema=table.schema))
    assert db.open(file).answer("SELECT x FROM t WHERE g && 'POINT(178 2)'::GEOMETRY") == [1]


def test_a_box_that_arrow_copied_from_another_file_is_not_believed(db, file):
    write_points(file, [50.0], {"bbox": [0, 0, 9, 9]})
    assert db.open(file).rows("SELECT x FROM t WHERE g && 'POINT(50 2)'::GEOMETRY") == [(50,)]
