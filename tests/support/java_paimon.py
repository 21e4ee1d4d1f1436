"""Java Paimon, which writes the tables of the tests and the benchmark, and whose reading of them is the truth."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .jvm import Jvm

TOKEN = "sesame-7f3a"
WAREHOUSE = "depot"

_TABLE_NUMBERS = itertools.count()

Type = str | dict[str, Any]  # As in a schema file.
Options = dict[str, Any]


def row_of(**fields: Type) -> Type:
    return {"type": "ROW", "fields": [{"name": name, "type": type_} for name, type_ in fields.items()]}


def array_of(element: Type) -> Type:
    return {"type": "ARRAY", "element": element}


def multiset_of(element: Type) -> Type:
    return {"type": "MULTISET", "element": element}


def map_of(key: Type, value: Type) -> Type:
    return {"type": "MAP", "key": key, "value": value}


def change(kind: str, *row: Any) -> dict[str, Any]:
    """A row of kind +I, -U, +U or -D. A plain tuple is an insert."""
    return {"kind": kind, "row": row}


def _as_json(value: Any) -> str:
    return "".join(f"\\x{byte:02x}" for byte in value) if isinstance(value, bytes) else str(value)


class Java(Jvm):
    def __init__(self, quick_start: bool = True) -> None:
        super().__init__("paimon", quick_start, default=_as_json)

    def warehouse(self, folder: Path, cached: bool = False) -> Catalog:
        return Catalog(self, {"warehouse": str(folder), "cache-enabled": cached})

    def serve(self, folder: Path, cached: bool = False) -> Catalog:
        """Starts Paimon's own REST server on the loopback interface. It knows only the tables made through it."""
        url = self.call("serve", folder=folder, token=TOKEN, warehouse=WAREHOUSE)
        options = {"metastore": "rest", "uri": url, "warehouse": WAREHOUSE, "token.provider": "bear", "token": TOKEN}
        return Catalog(self, options | {"cache-enabled": cached})


@dataclass(frozen=True)
class Catalog:
    java: Java
    options: Options

    @property
    def location(self) -> str:
        return str(self.options.get("uri", self.options["warehouse"]))

    def attach(self, name: str = "w") -> str:
        """The statement that shows this catalog to Winnow."""
        login = f", WAREHOUSE '{WAREHOUSE}', TOKEN '{TOKEN}'" if "uri" in self.options else ""
        location = self.location.replace("'", "''")
        return f"ATTACH '{location}' AS {name} (TYPE paimon{login})"

    def requests(self) -> int:
        """How many the REST server has had."""
        return int(self.java.call("count_requests", url=self.location))

    def table(self, name: str, database: str = "db") -> Table:
        return Table(self, database, name, Path(self.location, f"{database}.db", name))

    def create(
        self,
        columns: dict[str, Type],
        *,
        key: str = "",
        partition: str = "",
        options: Options | None = None,
        name: str = "",
        database: str = "db",
    ) -> Table:
        """`key` and `partition` are names with spaces between them."""
        table = self.table(name or f"table_{next(_TABLE_NUMBERS):03}", database)
        keys = {"primary_keys": key.split(), "partition_keys": partition.split()}
        return replace(
            table, path=Path(table.call("create", type=row_of(**columns), table_options=options or {}, **keys))
        )


@dataclass(frozen=True)
class Table:
    catalog: Catalog
    database: str
    name: str
    path: Path

    def call(self, do: str, **arguments: Any) -> Any:
        return self.catalog.java.call(
            do, catalog=self.catalog.options, database=self.database, table=self.name, **arguments
        )

    @property
    def sql(self) -> str:
        """Its name in a catalog that is attached as `w`."""
        return f'w."{self.database}"."{self.name}"'

    def __getitem__(self, suffix: str) -> Table:
        """A system table or a branch, such as `table["files"]` or `table["branch_b"]`."""
        return replace(self, name=f"{self.name}${suffix}", path=Path(f"{self.path}${suffix}"))

    def write(self, *batches: Sequence[Any], overwrite: bool = False, options: Options | None = None) -> Table:
        """One commit, in which each batch of rows gets files of its own. An overwrite replaces their partitions."""
        self.call("write", batches=batches, overwrite=overwrite, options=options)
        return self

    def compact(self, full: bool = True) -> None:
        self.call("compact", full=full)

    def delete_positions(self, positions: Sequence[int]) -> None:
        """From each file of an append table, by deletion vectors."""
        self.call("delete_positions", positions=list(positions))

    def drop_partition(self, **spec: Any) -> None:
        self.call("drop_partition", spec=spec)

    def alter(self, *changes: dict[str, Any]) -> None:
        """The changes are spelled as in the REST API."""
        self.call("alter", changes=changes)

    def tag(self, name: str, snapshot: int, retain: str | None = None) -> None:
        self.call("tag", name=name, snapshot=snapshot, retain=retain)

    def branch(self, name: str, tag: str | None = None) -> Table:
        self.call("branch", name=name, tag=tag)
        return self[f"branch_{name}"]

    def consume(self, consumer: str, next_snapshot: int) -> None:
        self.call("consume", name=consumer, snapshot=next_snapshot)

    def roll_back(self, snapshot: int) -> None:
        self.call("roll_back", snapshot=snapshot)

    def expire(self) -> None:
        """All snapshots but the newest."""
        self.call("expire")

    def read(self, version: int | str | None = None, partitions: Sequence[str] = ()) -> tuple[Any, list[Any]]:
        """The ROW type, and each row as a dict of texts. `partitions` filters a system table."""
        travel = (
            {} if version is None else {"scan.tag-name" if isinstance(version, str) else "scan.snapshot-id": version}
        )
        reply = self.call("read", options=travel, partitions=partitions)
        return reply["type"], reply["rows"]

    def time(self, partitions: Sequence[str] = ()) -> float:
        """The seconds that a read takes within the JVM."""
        return float(self.call("time", partitions=partitions))
