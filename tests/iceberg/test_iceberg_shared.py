"""The public tables of other projects, against what their sources state and what Java reads."""

import pytest

from iceberg.public import PUBLIC_TABLES, java_reading
from support import quote, shared


@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_a_public_table(iceberg, hadoop, name):
    version, sql, stated = PUBLIC_TABLES[name]
    folder = shared("data/iceberg") / name
    source = f"read_iceberg({quote(folder)}, version := {quote(version) if version else 'NULL'})"
    iceberg.view(source, java_reading(hadoop.java, folder))
    assert iceberg.rows(sql) == stated
    assert iceberg.same()
    for column, _ in iceberg.columns("t"):
        iceberg.same_for_each_value(column)
    for system in "snapshots", "manifests", "files", "partitions":
        assert iceberg.rows(f"SELECT COLUMNS(*)::VARCHAR FROM {source.replace(name, f'{name}${system}')}")


def test_every_public_table_is_tried():
    assert {path.name for path in shared("data/iceberg").iterdir() if path.is_dir()} == set(PUBLIC_TABLES)
