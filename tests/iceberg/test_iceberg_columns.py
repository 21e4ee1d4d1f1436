"""Types, partition transforms, and changes of schema, against Java's reading."""

import json
import struct
from decimal import Decimal

import pyarrow as pa
import pytest

from iceberg.edits import edit_avro, edit_files, edit_metadata, files, manifest_list
from iceberg.values import LONG, VALUES
from support import write

TIMES = ["timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"]
TRANSFORMS = {
    "c": list(VALUES),
    "bucket(c,7)": [name for name in VALUES if name not in ("boolean", "float", "double")],
    "truncate(c,10)": ["int", "long", "decimal(9,2)", "decimal(38,5)"],
    "truncate(c,3)": ["string", "binary"],
    "year(c)": ["date", *TIMES],
    "month(c)": ["date", *TIMES],
    "day(c)": ["date", *TIMES],
    "hour(c)": TIMES,
    "void(c)": ["int"],
}


@pytest.mark.parametrize(("partition", "type_"), [(p, type_) for p, types in TRANSFORMS.items() for type_ in types])
def test_each_transform_of_each_type(iceberg, hadoop, partition, type_):
    """Without metrics, all that the manifests skip is by partition values."""
    table = hadoop.create({"c": type_, "n": "int"}, partition, 3, {"write.metadata.metrics.default": "none"})
    rows = [{"c": value, "n": n} for n, value in enumerate([*VALUES[type_], None])]
    table.append(rows[:2])
    table.append(rows[1:])
    iceberg.open(table).same_for_each_value("c")


@pytest.mark.parametrize("metrics", ["truncate(16)", "truncate(2)", "full"])
def test_the_metrics_of_each_type(iceberg, hadoop, metrics):
    names = {f"c{n}": type_ for n, type_ in enumerate(VALUES)}
    table = hadoop.create(names, "", 3, {"write.metadata.metrics.default": metrics})
    rows = [{name: [*VALUES[type_], *[None] * 9][n] for name, type_ in names.items()} for n in range(8)]
    table.append(*[[row] for row in rows], rows[3:5])
    iceberg.open(table).same()
    for name in names if metrics == "truncate(16)" else ["c13", "c16"]:
        iceberg.same_for_each_value(name)


def test_defaults_of_each_type(iceberg, hadoop):
    table = hadoop.create({"id": "int", "r": {"x": "int"}}, version=3)
    table.append([{"id": 1, "r": {"x": 1}}, {"id": 2}])
    for n, (type_, values) in enumerate(VALUES.items()):
        table.add_column(f"c{n}", type_, "1.1" if type_ in ("float", "double") else values[1])
    table.add_column("r.y", "string", "new")
    table.add_column("nothing", "unknown")
    table.append([{"id": 3, "r": {"x": 3}}])
    iceberg.open(table).same()
    assert iceberg.rows("SELECT id, c1, r.y FROM t ORDER BY id") == [(1, -11, "new"), (2, -11, None), (3, None, None)]
    for sql in (
        "FROM t WHERE c1 = -11",
        "FROM t WHERE r.y IS NULL",
        "FROM t WHERE r.y = 'new'",
        "SELECT count(c13), count(r.y), min(r.y) FROM t",
    ):
        iceberg.same(sql)


def test_a_default_and_a_partition_keep_the_sign_of_zero(iceberg, hadoop):
    table = hadoop.create({"id": "int", "p": "double"}, "p", 3)
    table.append([{"id": 1, "p": "-0.0"}], [{"id": 2, "p": "0.0"}])
    table.add_column("d", "float", "-0.0")
    iceberg.open(table).same("FROM t WHERE p = 0 AND d >= 0")
    assert iceberg.rows("SELECT p::VARCHAR, d::VARCHAR FROM t ORDER BY id") == [("-0.0", "-0.0"), ("0.0", "-0.0")]
    partitions = f"SELECT partition.p::VARCHAR FROM {table.by_path('$partitions')} WHERE partition.p = 0"
    assert sorted(iceberg.rows(partitions)) == [("-0.0",), ("0.0",)]


def test_nested_columns_go_by_id_at_every_depth(iceberg, hadoop):
    table = hadoop.create(
        {"r": {"a": "int", "b": {"c": "float"}}, "l": [{"e": "int", "f": "int"}], "m": ("int", ["int"])}, version=3
    )
    table.append([{"r": {"a": 1, "b": {"c": "0.1"}}, "l": [{"e": 1, "f": 2}, None], "m": [[1, [2, None]]]}, {}])
    table.call("rename", name="r.a", to="z")
    table.add_column("r.a", "int")
    table.call("promote", name="r.b.c", to="double")
    table.call("drop_column", name="l.element.e")
    table.add_column("l.e", "string", "new")
    table.call("promote", name="m.value.element", to="long")
    table.append([{"r": {"a": 5, "z": 6}, "l": [{"e": "x"}], "m": []}])
    iceberg.open(table)
    for sql in (
        "FROM t",
        "SELECT r.a FROM t",
        "FROM t WHERE r.z = 1",
        "FROM t WHERE r.b.c IS NULL",
        "SELECT l[1].f, l[2].e FROM t",
    ):
        iceberg.same(sql)


def test_a_struct_of_which_every_field_was_replaced(iceberg, hadoop):
    table = hadoop.create({"n": "int", "r": {"x": "int"}, "l": [{"x": "int"}]}, version=3)
    table.append([{"n": 1, "r": {"x": 1}, "l": [{"x": 1}, None]}, {"n": 2}])
    for parent, element in ("r", "r"), ("l", "l.element"):
        table.add_column(f"{parent}.y", "int", 7)
        table.call("drop_column", name=f"{element}.x")
    rows = iceberg.rows(f"SELECT r, r.y, l FROM {table.by_path()} ORDER BY n")
    assert rows == [({"y": 7}, 7, [{"y": 7}, None]), (None, None, None)]


def test_defaults_that_java_has_no_call_for(iceberg, hadoop):
    table = hadoop.create({"n": "int", "r": {"x": "int"}}, version=3)
    table.append([{"n": 1, "r": {"x": 1}}, {"n": 2}])

    def add(metadata):
        def added(id_):
            field = {"id": id_ + 1, "name": "d", "type": "decimal(20,10)", "initial-default": "-1.5E-7"}
            return {"id": id_, "name": "s", "type": {"type": "struct", "fields": [field]}, "initial-default": {}}

        columns = metadata["schemas"][0]["fields"]
        columns[1]["type"]["fields"].append(added(10))
        columns.append(added(20))

    edit_metadata(table, add)
    small = {"d": Decimal("-1.5E-7")}
    assert iceberg.rows(f"SELECT s, r.s, r.s.d FROM {table.by_path()} ORDER BY n") == [
        (small, small, small["d"]),
        (small, None, None),
    ]
    assert iceberg.rows(f"SELECT n FROM {table.by_path()} WHERE s.d < 0 AND r.s.d IS NULL") == [(2,)]


@pytest.mark.parametrize("to", ["timestamp", "timestamp_ns"])
def test_a_date_is_promoted_to_a_timestamp(iceberg, hadoop, to):
    """The specification allows it, but Java has no call for it."""
    table = hadoop.create({"c": "date"}, "month(c)", 3)
    table.append([{"c": "2025-03-01"}, {"c": "2025-04-30"}, {}])
    edit_metadata(table, lambda metadata: metadata["schemas"][0]["fields"][0].update(type=to))
    sql = f"SELECT c::VARCHAR FROM {table.by_path()} WHERE c"
    assert iceberg.rows(f"{sql} > '2025-03-01'") == [("2025-04-30 00:00:00",)]
    assert iceberg.rows(f"{sql} = '2025-03-01'") == [("2025-03-01 00:00:00",)]


@pytest.fixture
def imported(hadoop):
    """As from Hive: the files have no field ids, and no column for their partition."""
    table = hadoop.create({"p": "string", "id": "long", "r": {"x": "int"}, "at": "timestamp"}, "p")
    table.append([{"p": "a"}], [{"p": "b"}])
    for path in files(table):
        columns = {"old": pa.array([7], pa.uint8()), "r": [{"x": pa.scalar(1, pa.int32())}]}
        write(path, columns | {"at": pa.array([1500], pa.timestamp("ns"))})
    edit_files(table, lower_bounds=None, upper_bounds=None, null_value_counts=None)
    table.partition_by("")
    return table


def test_a_name_mapping_and_the_partition_stand_in(iceberg, imported):
    assert "no field ids" in iceberg.error(f"SELECT id FROM {imported.by_path()}")
    mapping = [{"field-id": 2, "names": ["id", "old"]}, {"field-id": 4, "names": ["at"]}, {"names": ["unmapped"]}]
    mapping += [{"field-id": 3, "names": ["r"], "fields": [{"field-id": 5, "names": ["x"]}]}]
    imported.call("set", name="schema.name-mapping.default", to=json.dumps(mapping))
    imported.call("rename", name="r.x", to="y")
    rows = iceberg.rows(f'SELECT p, id, r, epoch_us("at") FROM {imported.by_path()} ORDER BY p')
    assert rows == [("a", 7, {"y": 1}, 1), ("b", 7, {"y": 1}, 1)]


def bounds(*values):
    return [{"key": 1, "value": value} for value in values]


@pytest.mark.parametrize(
    ("type_", "values", "metrics"),
    [
        ("double", ["1", "NaN"], {"nan_value_counts": []}),
        ("double", ["1", "2"], {"lower_bounds": bounds(struct.pack("<d", float("nan")))}),
        ("long", [1, 9], {"lower_bounds": bounds(struct.pack("<q", 9)), "upper_bounds": bounds(struct.pack("<q", 1))}),
        ("long", [1, 900], {"upper_bounds": bounds(b"\x01")}),
        ("long", [1, None], {"null_value_counts": None}),
        ("string", [LONG + "a", LONG + "b"], {"upper_bounds": bounds(LONG.encode())}),
    ],
    ids=["uncounted NaN", "NaN as a bound", "swapped", "wrong length", "no counts", "cut and not raised"],
)
def test_metrics_as_other_writers_leave_them(iceberg, hadoop, type_, values, metrics):
    table = hadoop.create({"c": type_})
    table.append([{"c": value} for value in values])
    truth = table.read()
    edit_files(table, **metrics)
    iceberg.view(table.by_path(), truth).same_for_each_value("c")


def test_a_cut_bound_in_a_manifest_list_is_a_prefix(iceberg, hadoop):
    table = hadoop.create({"c": "string"}, "c")
    table.append([{"c": LONG + "a"}])
    truth = table.read()
    cut = dict.fromkeys(["lower_bound", "upper_bound"], LONG.encode())
    edit_avro(manifest_list(table), lambda entry: entry["partitions"][0].update(cut))
    iceberg.view(table.by_path(), truth).same_for_each_value("c")


def test_a_transform_that_is_unknown_proves_nothing_but_tells_partitions_apart(iceberg, hadoop):
    table = hadoop.create({"id": "int", "p": "int"}, "p")
    table.append([{"id": 1, "p": 1}, {"id": 1, "p": 2}])
    table.delete_keys("id", [{"id": 1, "p": 1}])
    edit_metadata(table, lambda metadata: metadata["partition-specs"][0]["fields"][0].update(transform="zorder[3]"))
    assert iceberg.rows(f"FROM {table.by_path()} WHERE p > 0") == [(1, 2)]
