"""What shows a table's keys, options, schemas and branches, and the errors that say what exists."""

import duckdb
import pytest

from support import quote


@pytest.fixture(scope="module")
def table(warehouse):
    columns = {"id": "INT", "v": "STRING NOT NULL", "note": "STRING"}
    table = warehouse.create(columns, key="id", options={"bucket": 1}).write([(1, "a", None)])
    table.tag("first", 1)
    return table


def test_describe_shows_keys_and_not_null(paimon, warehouse, table):
    paimon.attach(warehouse)
    for sql in "DESCRIBE {}", "/* A comment. */ FROM (DESCRIBE {})":
        shown = [(name, null, key) for name, _, null, key, *_ in paimon.con.sql(sql.format(table.sql)).fetchall()]
        assert shown == [("id", "NO", "PRI"), ("v", "NO", None), ("note", "YES", None)]


@pytest.mark.parametrize("name", ["schemas", "options"])
def test_schemas_and_options_are_javas(paimon, table, name):
    assert paimon.open(table[name]).same() > 0


def test_branches(paimon, table):
    table.branch("b", "first")
    assert paimon.open(table["branches"]).same("SELECT branch_name FROM t") == 1


def test_errors_say_what_exists(paimon, warehouse, table):
    for version in 7, "'none'":
        with pytest.raises(duckdb.Error, match='snapshots are 1 to 1, and its tags are "first"'):
            paimon.rows(f"FROM read_paimon({quote(table.path)}, version := {version})")
    for folder, kind in (table.path, "table"), (table.path.parent, "database"):
        with pytest.raises(duckdb.Error, match=f"it is a {kind} and no warehouse"):
            paimon.rows(f"ATTACH {quote(folder)} AS x (TYPE paimon)")
    with pytest.raises(duckdb.Error, match='it is no warehouse: it has "schema-0"'):
        paimon.rows(f"ATTACH {quote(table.path / 'schema')} AS x (TYPE paimon)")
    with pytest.raises(duckdb.Error, match='Its branches are "main"'):
        paimon.attach(warehouse).rows(f"FROM {table['branch_none'].sql}")
    with pytest.raises(duckdb.Error, match="Its first is of 20"):
        paimon.rows(f"FROM {table.sql} AT (TIMESTAMP => TIMESTAMPTZ '1999-01-01')")
