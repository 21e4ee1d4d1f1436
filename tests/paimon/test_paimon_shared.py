"""Tables that other projects publish give the rows that those projects state."""

import pytest

from paimon.session import SYSTEM_TABLES, failure
from support import as_text, quote, shared

ORC_MANIFESTS = "append_with_empty_partition_with_empty_value"
N = None


def source(name, version=None):
    return f"read_paimon({quote(shared(f'data/paimon/{name}'))}{f', version := {version}' if version else ''})"


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("append_complex_data", [3, 7, 8, 8]),
        ("append_table_with_alter_table", [5, 10]),
        ("append_table_alter_table_with_cast", [5, 10]),
        ("append_with_multiple_ts_precision_and_timezone", [3]),
        ("paimon_primitive_alltypes", [1, 7]),
        ("pk_table_scan_and_read_mor", [9, 8, 8, 10, 11]),
        ("pk_table_scan_and_read_dv", [0, 9, 9, 8, 8, 8]),
    ],
)
def test_rows_at_each_snapshot(db, name, counts):
    for version, count in enumerate(counts, 1):
        assert len(as_text(db.con, f"FROM {source(name, version)}")) == count
        assert db.rows(f"SELECT count(*) FROM {source(name, version)}") == [(count,)]


@pytest.mark.parametrize(("version", "count"), [(1, 3), (2, 7), (3, 8), (4, 8)])
def test_dates_nanoseconds_and_wide_decimals(db, version, count):
    stated = [
        (10, 1, 1234, "2033-05-18 03:33:20", "123456789987654321.45678", b"add"),
        (20, 1, -1234, "1899-01-01 00:59:20.001001001", "-123456789987654321.45678", b"bad"),
        (10, 1, 19909, "2033-05-18 03:33:20.000001001", "12.30000", b"cat"),
        (10, 1, 0, "2008-12-28 00:00:00.000123456", N, b"dad"),
        (10, 1, 100, "2008-12-28 00:00:00.00012345", "-123.45000", b"eat"),
        (10, 1, N, "1899-01-01 00:59:20.001001001", "0.00000", b"fat"),
        (20, 0, -100, N, "0.00000", b"get"),
        (10, 1, 20006, "2024-10-10 10:10:10.1001001", "1728551410100.10010", N),
    ]
    columns = "f1, f2, f3 - DATE '1970-01-01', f4::VARCHAR, f5::VARCHAR, f6"
    assert db.rows(f"SELECT {columns} FROM {source('append_complex_data', version)} ORDER BY f6") == stated[:count]


def test_renames_that_reuse_names(db):
    old = [(int(k > 36), 1, k, k - 3, N, k - 1, N) for k in range(16, 57, 10)]
    new = [(int(k > 86), 1, k, k - 3, k + 451, k - 1, k + 552) for k in range(66, 107, 10)]
    sql = f"SELECT key0, key1, k, c, d, a, e FROM {source('append_table_with_alter_table')} ORDER BY k"
    assert db.rows(sql) == old + new


def test_changed_types(db):
    table = source("append_table_alter_table_with_cast")
    rows = db.rows(f"SELECT f3, key0, f2::DOUBLE, f0, f6, f4::VARCHAR FROM {table} ORDER BY f3")
    f3, key0, f2, f0, f6, f4 = zip(*rows, strict=True)
    assert f3 == tuple(range(100, 200, 10))
    assert key0 == (0, 0, 0, 1, 1, 0, 0, 0, 1, 1)
    assert f2 == (0.02, 11.12, 22.22, 333.32, 444.42, 55.002, 666.012, -77.022, 8.032, -999.42)
    assert f0 == (1, 1, 0, 0, 1, 1, 0, 1, 1, 0)
    assert f6 == (N, N, N, N, N, 56, 66, 76, -86, 96)
    days = ["1970-01-05", "1969-11-18", "1971-03-21", "1957-11-01", "2091-09-07"]
    assert f4[:5] == tuple(f"{day} 00:00:00" for day in days)


def test_timestamps_of_each_precision(db):
    table = source("append_with_multiple_ts_precision_and_timezone")
    nanos = {"sec": 10**9, "milli": 10**6, "micro": 10**3, "nano": 1}
    columns = [f"epoch_ns({kind}_{unit}) // {size}" for kind in ("ts", "ts_tz") for unit, size in nanos.items()]
    rows = db.rows(f"SELECT {', '.join(columns)} FROM {table} ORDER BY 1")
    assert rows == [(1, 1, 1, 1, 2, 2, 2, 2), (3, 3, N, 3, 4, 4, 4, 4), (5, 5, N, N, 6, N, 6, N)]


def test_primitive_types(db):
    table = source("paimon_primitive_alltypes")
    assert db.rows(f"SELECT list(int_value ORDER BY int_value) FROM {table} WHERE int_value > 12") == [
        ([13, 14, 20, 2**31 - 1],)
    ]
    assert len(as_text(db.con, f"FROM {table} WHERE float_value = 0 AND varchar_value IS NOT NULL")) == 1


UNCHANGED = {"Two": 11.0, "Bob": 12.1, "Emily": 13.1, "David": 17.1}
FIRST = UNCHANGED | {"Alice": 11.1, "Tony": 14.1, "Alex": 16.1, "Lucy": 14.1, "Paul": 18.1}
SECOND = UNCHANGED | {"Alice": 19.1, "Alex": 16.1, "Lucy": 14.1, "Paul": 18.1}
FOURTH = SECOND | {"Skye": 21.0, "Marco": 21.1, "Alex": 21.2}
FIFTH = {name: x for name, x in FOURTH.items() if name != "Alex"} | {"Skye2": 31.0, "Marco2": 31.1}


@pytest.mark.parametrize(
    ("name", "snapshots"),
    [
        ("pk_table_scan_and_read_mor", {1: FIRST, 2: SECOND, 3: SECOND, 4: FOURTH, 5: FIFTH}),
        ("pk_table_scan_and_read_dv", {1: {}, 2: FIRST, 3: FIRST, 4: SECOND, 5: SECOND, 6: SECOND}),
        ("pk_table_with_dv_cardinality", {4: UNCHANGED | {"Alice": 19.1, "Alex": 16.1, "Whether": 19.1}}),
    ],
)
def test_updates_and_deletes(db, name, snapshots):
    for version, stated in snapshots.items():
        rows = db.rows(f"SELECT split_part(f0, ' ', 1), f3 FROM {source(name, version)}")
        assert sorted(rows) == sorted(stated.items())


def test_a_renamed_key(db):
    columns = "key0, key1, split_part(k, ' ', 1), key_2, c, d, a, e"
    assert db.rows(f"SELECT {columns} FROM {source('pk_table_with_alter_table')} ORDER BY key0, key_2") == [
        (0, 1, "Two", 2, 4, N, 6, N),
        (0, 1, "Alice", 12, 94, N, 96, N),
        (0, 1, "Paul", 502, 504, 508, 506, 509),
        (1, 1, "Bob", 22, 24, N, 26, N),
        (1, 1, "Emily", 32, 34, N, 36, N),
        (1, 1, "Alex", 52, 514, 518, 516, 519),
        (1, 1, "David", 62, 64, N, 66, N),
        (1, 1, "Whether", 72, 74, N, 76, N),
    ]


def test_orc_manifests_are_refused(db):
    message = failure(db.rows, f"FROM {source(ORC_MANIFESTS)}")
    assert ORC_MANIFESTS in message
    assert "ORC" in message


def test_every_snapshot_and_system_table_reads_as_in_java(paimon, java, tmp_path):
    (tmp_path / "db.db").symlink_to(shared("data/paimon"))
    names = sorted({path.parent.name for path in tmp_path.glob("db.db/*/snapshot")} - {ORC_MANIFESTS})
    assert len(names) == 9
    for table in map(java.warehouse(tmp_path).table, names):
        for version in range(1, len(list(table.path.glob("snapshot/snapshot-*"))) + 1):
            paimon.open(table, version).same()
        for name in SYSTEM_TABLES:
            paimon.open(table[name]).same()
