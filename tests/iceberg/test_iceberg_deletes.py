"""Position deletes, deletion vectors and equality deletes."""

import pytest

from iceberg.values import VALUES

COLUMNS = {"id": "int", "p": "int", "v": "int"}
QUERIES = [
    "FROM t",
    "SELECT count(*), min(id), max(id) FROM t",
    "SELECT p, count(*) FROM t GROUP BY p",
    "FROM t ORDER BY id DESC, p, v LIMIT 3",
    "SELECT count(*) FROM (FROM t LIMIT 1000)",
    "SELECT v FROM t WHERE v IN (1, 3, 1001)",
    "FROM t JOIN (VALUES (1), (39)) k(id) USING (id)",
]


def rows(ids, p=0, plus=0):
    return [{"id": id_, "p": p, "v": id_ + plus} for id_ in ids]


@pytest.mark.parametrize(("version", "by_file"), [(2, False), (2, True), (3, True)])
def test_positions_that_are_deleted_again_and_in_their_own_commit(iceberg, hadoop, version, by_file):
    table = hadoop.create(COLUMNS, "p", version)
    table.append(rows(range(20)), rows(range(20, 40)), rows(range(40), p=1))
    table.delete_positions(2, by_file=by_file)
    table.delete_positions(3, rows(range(6), p=2), by_file=by_file)
    assert iceberg.open(table).same() == 7 + 7 + 13 + 4
    for sql in QUERIES:
        iceberg.same(sql)


def test_a_vector_takes_the_place_of_position_deletes(iceberg, hadoop):
    table = hadoop.create(COLUMNS)
    table.append(rows(range(70_000)), rows(range(4)))
    table.delete_positions(2)
    table.call("set", name="format-version", to=3)
    table.delete_positions(5)
    assert iceberg.rows(f"SELECT count(*), max(id) FROM {table.by_path()}") == [(28_002, 69_998)]


def test_an_upsert_deletes_only_what_came_before_it_in_its_partition(iceberg, hadoop):
    table = hadoop.create(COLUMNS, "p")
    table.append(rows(range(40)), rows(range(40), p=1))
    for plus in 1000, 2000:
        table.delete_keys("id", rows([1, 39]), rows([1, 39], plus=plus))
    table.delete_keys("id v", rows([39], p=1) + rows([3], p=1, plus=1))
    table.append(rows([39], p=1))
    assert iceberg.open(table).same() == 80
    for sql in QUERIES:
        iceberg.same(sql)


def test_deletes_of_an_unpartitioned_spec_reach_every_partition(iceberg, hadoop):
    table = hadoop.create(COLUMNS)
    table.append(rows(range(3)))
    table.partition_by("p")
    table.append(rows(range(3), p=1))
    table.delete_keys("id", rows([0]))
    table.delete_keys("id", rows([1]), globally=True)
    iceberg.open(table).same("FROM t WHERE p = 1")
    assert iceberg.rows("SELECT p, id FROM t ORDER BY ALL") == [(0, 0), (0, 2), (1, 0), (1, 2)]


@pytest.mark.parametrize("type_", [name for name in VALUES if name not in ("float", "double")])
def test_equality_deletes_by_each_type_and_null(iceberg, hadoop, type_):
    table = hadoop.create({"c": type_, "n": "int"}, version=3)
    every = [{"c": value, "n": n} for n, value in enumerate([None, *VALUES[type_]])]
    table.append(every, every[-1:])
    table.delete_keys("c", [every[0], every[-1]])
    assert iceberg.rows(f"SELECT n FROM {table.by_path()} ORDER BY n") == [(n,) for n in range(1, len(every) - 1)]


def test_an_equality_column_may_be_promoted_renamed_dropped_or_missing(iceberg, hadoop):
    """Java can't read such a table."""
    table = hadoop.create({"id": "int", "k": "int"}, version=3)
    table.append([{"id": n, "k": n} for n in range(4)])
    table.delete_keys("k", [{"k": 0}])
    table.call("promote", name="k", to="long")
    table.call("rename", name="k", to="key")
    table.delete_keys("key", [{"key": 1}, {"key": 2**40}])
    table.add_column("added", "int", 7)
    table.delete_keys("id added", [{"id": 2, "added": 7}, {"id": 3}])
    table.call("drop_column", name="key")
    table.call("drop_column", name="added")
    assert iceberg.rows(f"FROM {table.by_path()}") == [(3,)]


def test_a_field_of_a_null_struct_counts_as_null(iceberg, hadoop):
    """The specification says so. Java would keep one of the two rows."""
    table = hadoop.create({"r": {"x": "int"}})
    table.append([{"r": None}, {"r": {"x": None}}, {"r": {"x": 1}}, {"r": {"x": 2}}])
    table.delete_keys("r.x", [{"r": {"x": None}}, {"r": {"x": 2}}])
    assert iceberg.rows(f"SELECT r.x FROM {table.by_path()}") == [(1,)]


def test_many_keys_on_many_threads(iceberg, hadoop):
    table = hadoop.create(COLUMNS, properties={"write.parquet.page-row-limit": 500})
    table.append(*[rows(range(first, 24_000, 8)) for first in range(8)])
    for step in 3, 5:
        table.delete_keys("id v", rows(range(0, 24_000, step)))
    iceberg.set(threads=8)
    kept = [n for n in range(24_000) if n % 3 and n % 5]
    assert iceberg.rows(f"SELECT count(*), sum(id) FROM {table.by_path()}") == [(len(kept), sum(kept))]
