"""Times Winnow and its peers on an Iceberg table that pyiceberg has written, on disk and on S3."""

from __future__ import annotations

import json
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import fastavro

from bench import lake
from bench.engines import Table
from bench.queries import QUERIES, Query
from bench.report import compare, mb, ms, print_header, print_row, speed_up
from bench.rounds import best, best_of_rounds, started
from bench.s3 import DELAY_SECONDS
from bench.worker import Run, Worker
from tests.support import s3_server
from tests.support.proxy import Proxy

_ENGINES = ["winnow", "polars", "clickhouse"]
_COLD_RUNS = 3
_BYTES_PER_FILE = 1_900_000  # As pyiceberg counts them, a little over half of a day's.
_LONG_MANIFESTS = 5_000
_LONG_FILES_PER_DAY = 21
_DAY = "CAST(ts AS DATE)"
_QUERIES = {
    "latest": QUERIES["latest"],
    "latest_errors": QUERIES["latest_errors"],
    "per_day_top": Query(
        f"SELECT * FROM (SELECT event_id, ts, url, row_number() OVER (PARTITION BY {_DAY} ORDER BY ts DESC) rn "
        "FROM events) r WHERE rn <= 3"
    ),
    "day_counts": Query(f"SELECT {_DAY} AS d, count(*) FROM events GROUP BY d"),
}
_ONE_DAY = "SELECT count(*), sum(bytes) FROM events WHERE ts >= '2025-01-09' AND ts < '2025-01-10'"


def _write_table(warehouse: Path) -> None:
    from pyiceberg.catalog.sql import SqlCatalog

    with SqlCatalog("bench", uri="sqlite://", warehouse=f"file://{warehouse}") as catalog:
        catalog.create_namespace("db")
        properties = {"write.target-file-size-bytes": _BYTES_PER_FILE}
        table = catalog.create_table("db.events", lake.day_of_events(0).schema, properties=properties)
        table.update_spec().add_field("ts", "day").commit()
        for day in range(lake.DAYS):
            table.append(lake.day_of_events(day))


def _read_avro(path: str) -> tuple[Any, list[Any]]:
    with Path(path.removeprefix("file://")).open("rb") as file:
        reader = fastavro.reader(file)
        return json.loads(reader.metadata["avro.schema"]), list(reader)


def _write_avro(path: Path, schema: Any, records: list[Any]) -> str:
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, codec="deflate")
    return f"file://{path}"


def _lengthen(current: Path, longer: Path) -> None:
    """Adds a manifest for each of many earlier days. The files that they name are never read, and don't exist."""
    metadata = json.loads(current.read_text())
    snapshot = metadata["snapshots"][-1]
    list_schema, manifests = _read_avro(snapshot["manifest-list"])
    schema, [entry, *_] = _read_avro(manifests[-1]["manifest_path"])
    first_day = int.from_bytes(manifests[-1]["partitions"][0]["lower_bound"], "little")
    for day in range(first_day - (_LONG_MANIFESTS - len(manifests)), first_day):
        like = entry["data_file"] | {"partition": {"ts_day": day}}
        files = [like | {"file_path": f"{like['file_path']}-{day}-{n}"} for n in range(_LONG_FILES_PER_DAY)]
        path = longer.with_name(f"{day}-m0.avro")
        summary = dict.fromkeys(["lower_bound", "upper_bound"], day.to_bytes(4, "little"))
        manifests.append(
            manifests[-1]
            | {
                "manifest_path": _write_avro(path, schema, [entry | {"data_file": file} for file in files]),
                "manifest_length": path.stat().st_size,
                "added_files_count": len(files),
                "partitions": [manifests[-1]["partitions"][0] | summary],
            }
        )
    snapshot["manifest-list"] = _write_avro(longer.with_name("list.avro"), list_schema, manifests)
    longer.write_text(json.dumps(metadata))


def tables(data: Path) -> tuple[Table, Table]:
    warehouse = data / "iceberg"
    lake.once(warehouse, lambda: _write_table(warehouse))
    folder = warehouse / "db" / "events"
    current, longer = max(folder.glob("metadata/*.metadata.json")), folder / "long" / "long.metadata.json"
    lake.once(longer.parent, lambda: _lengthen(current, longer))
    return Table(folder, f"metadata/{current.name}"), Table(folder, "long/long.metadata.json")


def _on_disk(events: Table) -> None:
    print_header("Iceberg, in ms", ["query", *_ENGINES, "speed-up"])
    with started(_ENGINES, {"events": events}) as workers:
        for name, query in _QUERIES.items():
            runs = best_of_rounds(workers, name, query)
            print_row([f"`{name}`", *(ms(run.seconds) for run in runs.values()), speed_up(runs)])
    cold = {engine: best([_first_run(engine, events) for _ in range(_COLD_RUNS)]) for engine in _ENGINES}
    compare("latest", cold)
    print_row(["`latest`, cold", *(ms(run.seconds) for run in cold.values()), speed_up(cold)])


def _first_run(engine: str, events: Table) -> Run:
    with closing(Worker(engine, {"events": events}, _QUERIES["latest"].sql)) as worker:
        return worker.cold


def _at_scale(tables: tuple[Table, Table]) -> None:
    columns = ["manifests", "`latest_errors` on S3, ms", "requests", "One day's sum on disk, ms", "peak MB"]
    print_header("Iceberg from a new process", columns)
    with tempfile.TemporaryDirectory() as folder, closing(s3_server.S3Server(Path(folder))) as server:
        local = [
            tables[0].folder / tables[0].pattern,
            *tables[0].folder.glob("*/*.avro"),
            *tables[0].folder.glob("data/*/*"),
        ]
        local.append(tables[1].folder / tables[1].pattern)
        remote = [f"lake/events/{path.relative_to(tables[0].folder)}" for path in local]
        server.files.put(list(map(str, local)), remote, batch_size=4)
        for manifests, table in zip((lake.DAYS, _LONG_MANIFESTS), tables, strict=True):
            with Proxy(server.url, keeps_alive=True) as proxy:
                proxy.intercept = lambda request: time.sleep(DELAY_SECONDS)
                on_s3 = {"events": Table(Path("lake/events"), table.pattern, endpoint=proxy.url)}
                with closing(Worker("winnow", on_s3)) as worker:
                    first = worker.run(_QUERIES["latest_errors"].sql)
                cells = [f"{manifests:,}", ms(first.seconds), str(len(proxy.requests))]
            with closing(Worker("winnow", {"events": table}, _ONE_DAY)) as worker:
                print_row([*cells, ms(worker.cold.seconds), mb(worker.peak())])


def run(data: Path) -> None:
    both = tables(data)
    _on_disk(both[0])
    _at_scale(both)
