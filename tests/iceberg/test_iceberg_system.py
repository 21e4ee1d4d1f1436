"""The metadata tables have Java's rows, in the columns that they share."""

import random

import pytest

from iceberg.histories import History

NAMES = ["snapshots", "manifests", "files", "partitions"]
# Java has NULL for a map with no entries, and orders a summary as it likes.
MAPS = "list_sort(coalesce(map_entries({0}), []))"


def same_as_java(iceberg, table, name):
    source = table.by_path(f"${name}")
    ours = dict(iceberg.columns(source))
    schema, rows = table.describe(name)
    schema["fields"] = [field for field in schema["fields"] if field["name"] in ours]
    iceberg.view(source, (schema, [{column: row[column] for column in ours} for row in rows]))
    shown = [MAPS.format(column) if type_.startswith("MAP") else f'"{column}"' for column, type_ in ours.items()]
    return iceberg.same(f"SELECT {', '.join(shown)} FROM t")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("version", "partition"), [(1, "p"), (2, ""), (3, "p month(ts) bucket(id,2)")])
def test_javas_rows(iceberg, hadoop, version, partition, name):
    history = History(random.Random(version), hadoop, version, partition)
    history.drop_files()
    if version > 1:
        history.upsert()
        history.delete_positions()
    if version == 3:
        history.table.partition_by("p hour(ts)")
    history.append()
    assert same_as_java(iceberg, history.table, name)


@pytest.mark.parametrize("name", ["files", "partitions"])
@pytest.mark.parametrize("condition", ["partition.ts_day = '2025-01-03'", "partition.p IN (2, 9) AND record_count > 0"])
def test_a_filter_on_the_partition_reads_few_manifests(iceberg, hadoop, name, condition):
    table = hadoop.create({"ts": "timestamp", "p": "int"}, "day(ts) p")
    for day in range(5):
        table.append([{"ts": f"2025-01-0{day + 1}T00:00:00", "p": day}])
    iceberg.con.execute(hadoop.attach())
    for rule, manifests in ("", 1), ("system_table_pushdown", 5):
        iceberg.set(winnow_disabled_rules=rule)
        assert iceberg.rows(f"SELECT partition.p FROM {table.sql('$' + name)} WHERE {condition}") == [(2,)]
        assert iceberg.scan().manifests_read == manifests


@pytest.mark.parametrize("name", NAMES)
def test_a_table_with_no_commit(iceberg, hadoop, name):
    assert iceberg.rows(f"FROM {hadoop.create({'id': 'int'}).by_path('$' + name)}") == []
