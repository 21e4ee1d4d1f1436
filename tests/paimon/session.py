"""Compares Winnow's reading of a Paimon table with Java's."""

import re

import duckdb
import pytest

from support import quote
from support.java_paimon import TOKEN
from support.jvm import ZONE
from support.table_session import TableSession

SYSTEM_TABLES = ["partitions", "buckets", "files", "manifests", "snapshots", "consumers", "tags"]


def duckdb_type(paimon):
    """What a type of a schema file should be read as."""
    if isinstance(paimon, dict):
        match paimon["type"].split()[0]:
            case "ARRAY":
                return f"{duckdb_type(paimon['element'])}[]"
            case "MULTISET":
                return f"MAP({duckdb_type(paimon['element'])}, INTEGER)"
            case "MAP":
                return f"MAP({duckdb_type(paimon['key'])}, {duckdb_type(paimon['value'])})"
        fields = [f'"{field["name"]}" {duckdb_type(field["type"])}' for field in paimon["fields"]]
        return f"STRUCT({', '.join(fields)})"
    name, parameters = re.match(r"(\w+)(?:\((.*)\))?", paimon).groups()
    match name:
        case "TIMESTAMP":
            return "TIMESTAMP" + "TZ" * ("LOCAL" in paimon) + "_NS" * (int(parameters) > 6)
        case "DECIMAL":
            return f"DECIMAL({parameters})"
        case "BINARY" | "VARBINARY" | "BYTES":
            return "BLOB"
        case "CHAR" | "STRING":
            return "VARCHAR"
    return name


def one_of(column, texts):
    return f"{column} IN ({', '.join(map(quote, texts))})"


def failure(action, *arguments):
    """The error that a call must raise, without the line that only quotes the query."""
    with pytest.raises(duckdb.Error) as error:
        action(*arguments)
    assert not isinstance(error.value, duckdb.InternalException | duckdb.FatalException)
    assert TOKEN not in str(error.value)
    return str(error.value).split("\nLINE ")[0]


class PaimonSession(TableSession):
    """A connection in which `t` is a view of a Paimon table, and `truth.t` a plain table of the rows that Java read."""

    def __init__(self, con):
        super().__init__(con)
        self.catalog = None
        self.set(TimeZone=ZONE)

    def attach(self, catalog):
        if catalog != self.catalog:
            self.con.execute(f"DETACH DATABASE IF EXISTS w; {catalog.attach()}")
            self.catalog = catalog
        return self

    def open(self, table, version=None):
        at = "" if version is None else f"AT (VERSION => {version!r})"
        return self.attach(table.catalog).view(f"{table.sql} {at}", table.read(version))

    def view(self, source, java_reading):
        row_type, rows = java_reading
        return self.view_beside(source, duckdb_type(row_type), rows)
