"""Java Iceberg, which writes the tables of the tests, and whose reading of them is the truth."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from support import quote
from support.jvm import Jvm

_TABLE_NUMBERS = itertools.count()


def schema_of(columns):
    """A type is its name, a dict for a struct, [element] for a list, or (key, value) for a map."""
    ids = itertools.count(1)

    def spell(type_):
        match type_:
            case dict():
                fields = [{"id": next(ids), "name": n, "required": False, "type": spell(t)} for n, t in type_.items()]
                return {"type": "struct", "fields": fields}
            case list([element]):
                return {"type": "list", "element-id": next(ids), "element": spell(element), "element-required": False}
            case tuple([key, value]):
                parts = {"key-id": next(ids), "key": spell(key), "value-id": next(ids), "value": spell(value)}
                return {"type": "map", "value-required": False} | parts
        return type_

    return spell(columns)


def _fields(partition):
    """From text such as `p day(ts) bucket(id,4)`."""
    return [re.findall(r"[\w.]+", field) if "(" in field else ["identity", field] for field in partition.split()]


class Java(Jvm):
    def __init__(self):
        super().__init__("iceberg", quick_start=True, default=lambda v: v.hex() if isinstance(v, bytes) else str(v))

    def warehouse(self, folder):
        return Catalog(self, {"type": "hadoop", "warehouse": str(folder)}, str(folder))

    def serve(self, folder, **options):
        """Starts Iceberg's own REST server on the loopback interface, with its list of tables in `folder`."""
        options = {"type": "jdbc", "uri": f"jdbc:sqlite:{folder}/tables.db", "warehouse": str(folder)} | options
        return Catalog(self, options, self.call("serve", catalog=options))

    def read_moved(self, metadata_file, folder):
        """As `Table.read`, for a table that Java has not written, and that may have moved to `folder`."""
        reply = self.call("read_moved", file=metadata_file, folder=folder)
        return reply["schema"], reply["rows"]


@dataclass(frozen=True)
class Catalog:
    java: Java
    options: dict
    location: str

    def attach(self, options=""):
        return f"ATTACH OR REPLACE {quote(self.location)} AS w (TYPE winnow_iceberg{options and ', ' + options})"

    def create(self, columns, partition="", version=2, properties=None, name=None):
        """`name` is a list of namespaces and the table's own name."""
        table = Table(self, name or ["db", f"table_{next(_TABLE_NUMBERS):03}"], "")
        # Each commit keeps its own manifest, unless a test asks for them to be merged.
        properties = {"format-version": version, "commit.manifest-merge.enabled": False} | (properties or {})
        location = table.call("create", schema=schema_of(columns), partition=_fields(partition), properties=properties)
        return replace(table, location=location)


@dataclass(frozen=True)
class Table:
    catalog: Catalog
    name: list
    location: str

    def call(self, do, **arguments):
        """See Driver.java and Changes.java for the requests."""
        return self.catalog.java.call(do, catalog=self.catalog.options, table=self.name, **arguments)

    @property
    def path(self):
        return Path(self.location.removeprefix("file:"))

    def sql(self, suffix=""):
        """Its name in a catalog that is attached as `w`."""
        return f'w."{".".join(self.name[:-1])}"."{self.name[-1]}{suffix}"'

    def by_path(self, suffix="", options=""):
        return f"read_iceberg({quote(self.location + suffix)}{options and ', ' + options})"

    def append(self, *batches, **more):
        """One commit, in which each batch of rows gets files of its own. Returns the snapshot's id."""
        return self.call("commit", append=batches, **more)

    def delete_keys(self, columns, keys, *batches, **more):
        """Equality deletes, and with `batches` an upsert. A key is a row, with what its partition needs."""
        return self.append(*batches, delete_by=columns.split(), keys=keys, **more)

    def delete_positions(self, every, *batches, **more):
        return self.append(*batches, delete_every=every, **more)

    def add_column(self, name, type_, default=None):
        parent, _, name = name.rpartition(".")
        self.call("add_column", parent=parent or None, name=name, type=type_, default=default)

    def partition_by(self, partition):
        self.call("partition_by", fields=_fields(partition))

    def read(self, version=None):
        """The schema, and each row as a dict of texts."""
        reply = self.call("read", version=version)
        return reply["schema"], reply["rows"]

    def describe(self, name):
        """The same of a metadata table."""
        reply = self.call("describe", name=name)
        return reply["schema"], reply["rows"]
