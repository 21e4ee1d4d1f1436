"""Primary-key tables show each key's winning row, and no filter brings back one that lost."""

import pytest

from support.java_paimon import array_of, change

COLUMNS = {"id": "INT", "v": "INT", "note": "STRING"}
UNCOMPACTED = {"bucket": 1, "write-only": True}
QUERIES = [
    "FROM t",
    "SELECT note FROM t",
    "SELECT count(*) FROM t",
    "SELECT min(v), max(v), min(id), max(id), count(v) FROM t",
    "FROM t WHERE v < 100",
    "FROM t WHERE note = 'first'",
    "FROM t WHERE id IN (0, 12, 25, 45)",
    "FROM t WHERE id = 12 OR v = 25",
    "FROM t ORDER BY v, id LIMIT 3",
    "FROM t ORDER BY v DESC, id LIMIT 3",
    "FROM t ORDER BY id DESC LIMIT 3",
    "FROM t SEMI JOIN (VALUES (12), (25), (125)) few(k) ON v = k",
    "SELECT count(*) FROM (FROM t LIMIT 35)",
]


def write_overlaps(table):
    """The first and the third file overlap only through the second. Both ends of the table are then deleted."""
    table.write([(i, i, "first") for i in range(20)])
    table.write([(i, 100 + i, "second") for i in range(10, 30)])
    table.write([(i, 200 + i, None) for i in range(25, 40)], [(i, 300 + i, "apart") for i in range(50, 55)])
    return table.write([change("-D", 0, 0, "first"), change("-U", 54, 354, "apart"), change("+U", 12, None, "third")])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bucket": 3},
        {"data-file.thin-mode": True},
        {"ignore-delete": True},
        {"metadata.stats-mode": "none"},
        {"write-only": False, "num-sorted-run.compaction-trigger": 2},
        {"write-only": False, "changelog-producer": "input"},
        {"write-only": False, "deletion-vectors.enabled": True},
        {"write-only": False, "deletion-vectors.enabled": True, "deletion-vectors.bitmap64": True},
        {"write-only": False, "deletion-vectors.enabled": True, "index-file-in-data-file-dir": True},
        {"deletion-vectors.enabled": True, "deletion-vectors.merge-on-read": True},
        {"write-only": False, "merge-engine": "first-row", "ignore-delete": True, "changelog-producer": "lookup"},
    ],
    ids=str,
)
def test_overlapping_files(paimon, warehouse, options):
    table = write_overlaps(warehouse.create(COLUMNS, key="id", options=UNCOMPACTED | options))
    assert paimon.open(table).same() == (45 if "ignore-delete" in options else 43)
    for sql in QUERIES:
        paimon.same(sql)
    table.compact()
    paimon.open(table).set(winnow_verify=True)
    for sql in QUERIES:
        paimon.same(sql)


@pytest.mark.parametrize(
    ("order", "winners"),
    [
        ("ascending", {1: "old", 2: "new", 3: "new", 4: "old", 5: "new", 6: "new", 7: "old"}),
        ("descending", {1: "new", 2: "old", 3: "new", 4: "old", 5: "new", 6: "new", 8: "old"}),
    ],
)
def test_a_sequence_field_decides_before_the_order_of_writing(paimon, warehouse, order, winners):
    options = UNCOMPACTED | {"sequence.field": "v", "sequence.field.sort-order": order}
    table = warehouse.create(COLUMNS, key="id", options=options)
    table.write([(i, v, "old") for i, v in enumerate([5, 5, 5, 5, None, None, 5, 5], 1)])
    table.write([(i, v, "new") for i, v in enumerate([4, 6, 5, None, 5, None], 1)])
    table.write([change("-D", 7, 4, None), change("-D", 8, 6, None)])
    paimon.open(table).same()
    assert dict(paimon.rows("SELECT id, note FROM t")) == winners
    paimon.same("FROM t WHERE note = 'new'")


@pytest.mark.parametrize("type_", ["FLOAT", "DOUBLE"])
def test_the_two_zeros_are_two_keys(paimon, warehouse, type_):
    table = warehouse.create({"x": type_} | COLUMNS, key="x id", options=UNCOMPACTED)
    table.write([("-0.0", 9, 1, "first"), ("0.0", 1, 1, "first"), ("0.0", 9, 1, "first"), ("NaN", 1, 1, "first")])
    table.write([("-1", 1, 2, "second"), ("-0.0", 9, 2, "second")], [("0.0", 1, 3, "third"), ("NaN", 1, 3, "third")])
    table.write([change("-D", "-0.0", 1, 4, "absent")])
    assert paimon.open(table).same() == 5
    assert paimon.same("FROM t WHERE x = 0") == 3


@pytest.mark.parametrize("type_", ["FLOAT", "DOUBLE"])
def test_negative_zero_is_the_lower_sequence(paimon, warehouse, type_):
    table = warehouse.create(COLUMNS | {"v": type_}, key="id", options=UNCOMPACTED | {"sequence.field": "v"})
    table.write([(1, "0.0", "old"), (2, "-0.0", "old"), (3, "NaN", "old"), (4, "-0.0", "old")])
    table.write([(1, "-0.0", "new"), (2, "0.0", "new"), (3, "Infinity", "new"), (4, "-1", "new")])
    paimon.open(table).same()
    assert dict(paimon.rows("SELECT id, note FROM t")) == {1: "old", 2: "new", 3: "old", 4: "old"}


def test_negative_zero_keeps_its_sign_as_a_partition_and_in_a_cast(paimon, warehouse):
    columns = {"p": "DOUBLE", "narrowed": "DOUBLE", "printed": "FLOAT"}
    table = warehouse.create(columns, partition="p").write([("-0.0",) * 3, ("0.0",) * 3])
    for name, type_ in ("narrowed", "FLOAT"), ("printed", "STRING"):
        table.alter({"action": "updateColumnType", "fieldNames": [name], "newDataType": type_, "keepNullability": True})
    assert paimon.open(table).same() == 2
    assert repr(paimon.rows("FROM t ORDER BY printed")) == "[(-0.0, -0.0, '-0.0'), (0.0, 0.0, '0.0')]"


def test_several_sequence_fields(paimon, warehouse):
    table = warehouse.create(COLUMNS, key="id", options=UNCOMPACTED | {"sequence.field": "note,v"})
    table.write([(1, 1, "é"), (2, 2, "a"), (3, 1, "a")], [(1, 2, "z"), (2, 1, "a"), (3, 2, "a")])
    paimon.open(table).same()
    assert paimon.rows("SELECT v FROM t ORDER BY id") == [(1,), (2,), (2,)]


@pytest.mark.parametrize("option", [{"deletion-vectors.enabled": True}, {"merge-engine": "first-row"}], ids=str)
def test_level_0_is_hidden_until_it_is_compacted(paimon, warehouse, option):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": 1} | option).write([(1, 1, "first")])
    table.write([(1, 2, "second"), (2, 2, "second")], options={"write-only": True})
    assert paimon.open(table).same() == 1
    paimon.same("SELECT count(*), max(v) FROM t")
    table.compact()
    assert paimon.open(table).same() == 2


def test_postponed_rows_are_hidden(paimon, warehouse):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": -2}).write([(1, 1, "first")])
    assert paimon.open(table).same() == 0
    assert [paimon.open(table[name]).same() for name in ("files", "partitions", "buckets")] == [0, 0, 1]


def test_dynamic_buckets_follow_no_hash(paimon, warehouse):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": -1, "write-only": True})
    for ids, note in (range(12), "first"), (range(0, 12, 2), "second"):
        table.write([{"row": (i, i, note), "bucket": i // 4} for i in ids])
    assert paimon.open(table).same() == 12
    paimon.same_for_each_value("id")


def test_keys_of_several_types_merge_within_their_partition(paimon, warehouse):
    keys = {"s": "STRING", "d": "DECIMAL(25, 2)", "ts": "TIMESTAMP(9)", "b": "BYTES"}
    columns = {"tags": array_of("INT"), "p": "INT"} | keys
    table = warehouse.create(columns, key="s p d ts b", partition="p", options=UNCOMPACTED)
    rows = [
        (p, s, d, f"1969-12-31 23:59:59.99999999{n}", b)
        for p in (1, 2)
        for s in ("", "z", "é", "x" * 200 + "a", "x" * 200 + "b")  # Longer than the statistics of a key.
        for d in (-1, 1)
        for n in (1, 2)
        for b in (b"\x7f", b"\x80")
    ]
    for step in 1, 3, 7:
        table.write([([step], *row) for row in rows[::step]])
    assert paimon.open(table).same() == len(rows)
    paimon.same_for_each_value("s")


@pytest.mark.parametrize("option", [{"write-only": True}, {"deletion-vectors.enabled": True}], ids=str)
def test_skipped_pages_shift_no_row(paimon, warehouse, option):
    small_pages = {"parquet.page.row.count.limit": 200, "parquet.block.size": 16384}
    table = warehouse.create(COLUMNS, key="id", options={"bucket": 1} | small_pages | option)
    table.write([(i, i, f"first {i}") for i in range(9000)])
    table.write([(i, -i, "second") for i in range(0, 9000, 97)] + [change("-D", i, 0, "") for i in range(4090, 4300)])
    assert paimon.open(table).same() == 8790
    for condition in "id BETWEEN 4000 AND 4400", "v BETWEEN 4000 AND 4400", "v = 8924", "id > 8800", "v < 0":
        paimon.same(f"FROM t WHERE {condition}")
    paimon.same("FROM t ORDER BY v DESC LIMIT 100")


def test_a_hint_on_another_column_skips_no_key_of_a_merge(paimon, warehouse):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": 1, "write-only": True})
    table.write([(i, 1000 + i, "first") for i in range(10)])
    table.write([(i, 0, "second") for i in range(5)])
    paimon.open(table)
    for condition in "v IN (1001, 1003, 1007)", "v = 1001 OR v = 1007", "v IN (SELECT 1001 + 6 * range FROM range(2))":
        assert paimon.same(f"SELECT v FROM t WHERE {condition}") == 1


@pytest.mark.parametrize("wide", [False, True])
def test_deletion_vectors_of_an_append_table(paimon, warehouse, wide):
    table = warehouse.create(COLUMNS, options={"deletion-vectors.enabled": True, "deletion-vectors.bitmap64": wide})
    table.write(*[[(i, i, "first") for i in range(start, start + 20)] for start in (0, 20)])
    table.delete_positions([0, 12, 19])
    assert paimon.open(table).same() == 34
    for sql in QUERIES:
        paimon.same(sql)
