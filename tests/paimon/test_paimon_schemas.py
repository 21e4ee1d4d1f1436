"""Columns of every type, and old files under a newer schema."""

import pytest

from support.java_paimon import array_of, change, map_of, multiset_of, row_of

LOCAL = "WITH LOCAL TIME ZONE"
SCALARS = {
    "BOOLEAN": [False, True],
    "TINYINT": [-128, 127],
    "SMALLINT": [-32768, 32767],
    "INT": [-(2**31), 2**31 - 1],
    "BIGINT": [-(2**63), 2**63 - 1],
    "FLOAT": ["-Infinity", 1.1, "NaN"],
    "DOUBLE": [-1e300, 0.1, "NaN"],
    "DECIMAL(4, 2)": ["-99.99", "0.01"],
    "DECIMAL(18, 0)": [1 - 10**18, 10**18 - 1],
    "DECIMAL(38, 10)": ["-123.45", "9" * 28 + ".5"],
    "CHAR(3)": ["a", "abc"],
    "VARCHAR(8)": ["7 bytes", "8 bytes."],
    "STRING": ["", "a string that its statistics cut short", "\U0010ffff" * 17],
    "BINARY(2)": [b"\0\1", b"\xff\xfe"],
    "BYTES": [b"", b"\x80" * 20],
    "DATE": ["0001-01-01", "9999-12-31"],
    "TIME(3)": ["00:00:00", "23:59:59.999"],
    "TIMESTAMP(0)": ["1969-12-31 23:59:59", "2025-01-01 00:00:00"],
    "TIMESTAMP(3)": ["1969-12-31 23:59:59.999", "9999-12-31 00:00:00.001"],
    "TIMESTAMP(6)": ["1969-12-31 23:59:59.999999", "2025-01-01 00:00:00.000001"],
    "TIMESTAMP(9)": ["1969-12-31 23:59:59.999999999", "2025-01-01 00:00:00.000000001"],
    f"TIMESTAMP(3) {LOCAL}": ["1969-12-31 23:59:59.999", "2025-01-01 00:00:00.001"],
    f"TIMESTAMP(6) {LOCAL}": ["1969-12-31 23:59:59.999999", "2025-01-01 00:00:00.000001"],
    f"TIMESTAMP(9) {LOCAL}": ["1969-12-31 23:59:59.999999999", "2025-01-01 00:00:00.000000001"],
}
NESTED = [
    (array_of("INT"), [[], [1, None]]),
    (array_of(array_of("STRING")), [[[], None, ["a"]]]),
    (array_of(f"TIMESTAMP(9) {LOCAL}"), [["2025-01-01 00:00:00.000000001"]]),
    (map_of("STRING", "DECIMAL(20, 2)"), [{}, {"a": "1.50", "b": None}]),
    (map_of("INT", row_of(day="DATE", at="TIME(3)")), [{1: ("2025-01-01", "12:00:00.5"), 2: None}]),
    (multiset_of("STRING"), [{"a": 2, "b": 1}]),
    (row_of(x="TINYINT", inner=row_of(ts="TIMESTAMP(3)", tags=array_of("BYTES"))), [(1, None), (None, (None, [b"a"]))]),
]


def numbered(columns):
    """The schema and rows of some (type, values): an id, then c0, c1 and so on. The last row is all NULL."""
    columns = list(columns)
    schema = {"id": "INT"} | {f"c{i}": type_ for i, (type_, _) in enumerate(columns)}
    count = 1 + max(len(values) for _, values in columns)
    return schema, [(i, *(values[i] if i < len(values) else None for _, values in columns)) for i in range(count)]


def open_column(paimon, table, reading, column):
    """Opens `id` and one more column of a table that Java has read."""
    row_type, rows = reading
    fields = [field for field in row_type["fields"] if field["name"] in ("id", column)]
    reading = row_type | {"fields": fields}, [{"id": row["id"], column: row[column]} for row in rows]
    return paimon.attach(table.catalog).view(f"(SELECT id, {column} FROM {table.sql})", reading)


def test_scalars_and_their_statistics(paimon, warehouse):
    schema, rows = numbered(SCALARS.items())
    table = warehouse.create(schema).write(*([row] for row in rows))  # Each value is a bound in the manifest.
    reading = table.read()
    for i in range(len(SCALARS)):
        open_column(paimon, table, reading, f"c{i}").same_for_each_value(f"c{i}")


def test_statistics_print_as_in_java(paimon, warehouse):
    # Java prints a byte array as its address.
    schema, rows = numbered(item for item in SCALARS.items() if not isinstance(item[1][0], bytes))
    table = warehouse.create(schema).write(*([row] for row in rows))
    assert paimon.open(table["files"]).same() == 4


def test_nan_hides_behind_no_bounds(paimon, warehouse):
    table = warehouse.create({"x": "DOUBLE"}).write([(1,), ("NaN",), (2,)], [(5,), (6,)], [("NaN",), (0,)])
    paimon.open(table).same_for_each_value("x")


@pytest.mark.parametrize("key", ["", "id"])
def test_every_type_in_one_table(paimon, warehouse, key):
    schema, rows = numbered([*NESTED, *SCALARS.items()])
    table = warehouse.create(schema, key=key, options={"bucket": 1 if key else -1, "write-only": True})
    table.write(rows, rows[1:3])
    assert paimon.open(table).same() == (4 if key else 6)
    paimon.same("SELECT c6.inner.tags, c3['a'] FROM t WHERE c6.x IS NULL AND len(c0) > 0")


def add(path, type_, **more):
    return {"action": "addColumn", "fieldNames": path.split("."), "dataType": type_, **more}


def drop(path):
    return {"action": "dropColumn", "fieldNames": path.split(".")}


def rename(path, name):
    return {"action": "renameColumn", "fieldNames": path.split("."), "newName": name}


def retype(path, type_):
    return {"action": "updateColumnType", "fieldNames": path.split("."), "newDataType": type_, "keepNullability": True}


@pytest.mark.parametrize("key", ["", "id"])
def test_columns_go_by_id_and_not_by_name(paimon, warehouse, key):
    columns = {"id": "INT", "a": "INT", "b": "INT", "c": "INT"}
    table = warehouse.create(columns, key=key, options={"bucket": 1 if key else -1, "write-only": True})
    table.write([(1, 10, 20, 30), (2, 11, 21, 31), (3, 12, 22, 32)])
    table.alter(rename("a", "x"), rename("b", "a"), rename("x", "b"), drop("c"))
    table.alter(add("c", "INT", move={"fieldName": "c", "type": "FIRST"}), retype("a", "BIGINT"))
    assert paimon.open(table).same("FROM t WHERE c IS NULL") == 3  # The schema is newer than any snapshot.
    table.write([(40, 2, 50, 2**40), change("-D" if key else "+I", 41, 3, 51, 61)])
    paimon.open(table)
    for column in "abc":
        paimon.same_for_each_value(column)
    paimon.open(table["files"]).same()
    assert paimon.open(table, 1).same("FROM t WHERE a = 10 AND c = 30") == 1


def test_nested_fields_go_by_id_too(paimon, warehouse):
    point = row_of(x="INT", y="INT", z="STRING")
    table = warehouse.create({"s": row_of(p=point), "list": array_of(point), "map": map_of("STRING", point)})
    table.write([(((1, 2, "a"),), [(3, 4, "b"), None], {"k": (5, 6, "c")}), ((None,), [], {"k": None}), (None,) * 3])
    for at in "s.p", "list.element", "map.value":
        table.alter(rename(f"{at}.x", "was_x"), drop(f"{at}.z"))
        table.alter(rename(f"{at}.y", "x"))
        table.alter(add(f"{at}.z", "STRING"), retype(f"{at}.x", "BIGINT"))
    table.write([(((7, 2**40, "d"),), [(8, 9, "e")], {"k": (10, 11, "f")})])
    assert paimon.open(table).same() == 4
    for condition in "s.p.x = 2", "s.p.z IS NULL", "s.p IS NULL", "list[1].was_x = 3", "map['k'].x = 6":
        assert paimon.same(f"FROM t WHERE {condition}")


MOMENTS = ["1969-12-31 23:59:58.987654", "2025-03-04 20:06:07.5", "2025-01-01 00:00:00"]
CHANGES = [
    ("TINYINT", "BIGINT", [-128, 127]),
    ("BIGINT", "INT", [-1, 2**31, 2**32 + 5]),
    ("INT", "DOUBLE", [-1, 2**31 - 1]),
    ("BIGINT", "FLOAT", [2**24 + 1, -3]),
    ("FLOAT", "DOUBLE", [1.1, "NaN"]),
    ("DOUBLE", "FLOAT", [1.1, 1e300]),
    ("DOUBLE", "INT", [-1.9, 2.5, 1e20]),
    ("INT", "DECIMAL(12, 2)", [-7, 2**31 - 1]),
    ("DOUBLE", "DECIMAL(10, 2)", [0.125, -2.5]),
    ("DECIMAL(5, 2)", "DECIMAL(25, 4)", ["-999.99", "0.01"]),
    ("DECIMAL(6, 3)", "DECIMAL(3, 1)", ["1.250", "-1.250", "999.999"]),
    ("DECIMAL(5, 2)", "INT", ["-1.99", "2.50"]),
    ("DECIMAL(5, 2)", "DOUBLE", ["-1.99", "0.10"]),
    ("BOOLEAN", "INT", [True, False]),
    ("INT", "BOOLEAN", [-1, 0, 2]),
    ("INT", "STRING", [9, 10, -1]),
    ("DOUBLE", "STRING", [1, 1e7, 1e-4]),
    ("FLOAT", "STRING", [1.1, 1e10]),
    ("DECIMAL(5, 2)", "STRING", ["0.50", "-10.00"]),
    ("BOOLEAN", "STRING", [True, False]),
    ("DATE", "STRING", ["1969-12-31", "2025-01-01"]),
    ("TIME(3)", "STRING", ["01:02:03", "23:59:59.5"]),
    ("TIMESTAMP(6)", "STRING", MOMENTS),
    (f"TIMESTAMP(6) {LOCAL}", "STRING", MOMENTS),
    ("STRING", "VARCHAR(2)", ["a", "éèê"]),
    ("STRING", "CHAR(3)", ["a", "abcd"]),
    ("VARCHAR(3)", "STRING", ["a", "abc"]),
    ("STRING", "INT", ["9", "10", "-1"]),
    ("STRING", "DOUBLE", ["9.5", "1e3"]),
    ("STRING", "DECIMAL(5, 2)", ["9.555", "10"]),
    ("STRING", "BOOLEAN", ["true", "FALSE", "y", "0"]),
    ("STRING", "DATE", ["2025-01-02", "1969-12-31"]),
    ("STRING", "TIMESTAMP(3)", ["2025-01-02 03:04:05.678", "2025-01-02"]),
    ("STRING", "BYTES", ["é", "a\\x41"]),
    ("BYTES", "STRING", ["é".encode(), b"a"]),
    ("BYTES", "VARBINARY(2)", [b"a", b"abc"]),
    ("DATE", "TIMESTAMP(9)", ["1969-12-31", "2025-01-01"]),
    ("DATE", f"TIMESTAMP(3) {LOCAL}", ["1969-12-31", "2025-01-01"]),
    ("TIMESTAMP(6)", "DATE", MOMENTS),
    ("TIMESTAMP(6)", "TIME(3)", MOMENTS[1:]),
    ("TIMESTAMP(6)", "TIMESTAMP(9)", MOMENTS),
    ("TIMESTAMP(6)", "TIMESTAMP(0)", MOMENTS),
    ("TIMESTAMP(6)", f"TIMESTAMP(6) {LOCAL}", MOMENTS[1:]),
    (f"TIMESTAMP(6) {LOCAL}", "TIMESTAMP(6)", MOMENTS[1:]),
]


@pytest.fixture(scope="module")
def changed(warehouse):
    """Java's reading too. A file's bounds are in the order of the old type."""
    schema, rows = numbered((old, values) for old, _, values in CHANGES)
    table = warehouse.create(schema).write(rows[:2], rows[2:])
    table.alter(*(retype(f"c{i}", new) for i, (_, new, _) in enumerate(CHANGES)))
    return table, table.read()


@pytest.mark.parametrize("i", range(len(CHANGES)), ids=[f"{old} to {new}" for old, new, _ in CHANGES])
def test_a_changed_type_is_cast_as_in_java(paimon, changed, i):
    open_column(paimon, *changed, f"c{i}").same()
    paimon.same_for_each_value(f"c{i}")
