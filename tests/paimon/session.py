"""Compares Winnow's reading of a Paimon table with Java's."""

import json
import re
from collections import Counter

import duckdb
import pytest

from support import Session, as_text, last_scans, quote
from support.java_paimon import TOKEN, ZONE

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


class PaimonSession(Session):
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
        self.con.execute(
            f"CREATE OR REPLACE TABLE truth.t AS SELECT unnest(?::JSON::{duckdb_type(row_type)}[], max_depth := 2)",
            [json.dumps(rows)],
        )
        self.con.execute(f"CREATE OR REPLACE VIEW t AS FROM {source}")
        assert self.columns("t") == self.columns("truth.t")
        return self

    def columns(self, source):
        return [row[:2] for row in self.rows(f"DESCRIBE FROM {source}")]

    def same(self, sql="FROM t"):
        """Asserts that a query gives Java's rows, in any order, and returns how many those are."""
        expected = self.truth(sql)
        assert Counter(as_text(self.con, sql)) == Counter(expected), sql
        return len(expected)

    def measure(self, sql, off=""):
        """The same with some rules off. Returns the report of the query's one scan."""
        self.set(winnow_disabled_rules=off)
        self.same(sql)
        [scan] = last_scans(self.con)
        self.set(winnow_disabled_rules="")
        return scan

    def same_for_each_value(self, column):
        """Each value is looked for by every comparison, which wrong bounds would not survive."""
        [type_] = [type_ for name, type_ in self.columns("t") if name == column]
        values = self.truth(f'SELECT DISTINCT "{column}" FROM t WHERE "{column}" IS NOT NULL')
        conditions = [f"{op} {quote(value)}::{type_}" for (value,) in values for op in ("=", "<", ">=")]
        for condition in [*conditions, "IS NULL", "IS NOT NULL"]:
            self.same(f'FROM t WHERE "{column}" {condition}')
        self.same(f'SELECT min("{column}"), max("{column}"), count("{column}") FROM t')
        for direction in "ASC", "DESC":
            self.same(f'SELECT "{column}" FROM t ORDER BY 1 {direction} LIMIT 1')
