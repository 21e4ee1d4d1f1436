"""Times Winnow and its peers on a Delta table that deltalake has written, on disk and on S3."""

from __future__ import annotations

import json
import tempfile
import time
import uuid
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import lake
from bench.engines import Table
from bench.queries import QUERIES, Query
from bench.report import mb, ms, print_header, print_row, speed_up
from bench.rounds import best, best_of_rounds, started
from bench.s3 import DELAY_SECONDS
from bench.worker import Worker
from tests.support import s3_server
from tests.support.delta_spark import DeltaSpark
from tests.support.proxy import Proxy

_ENGINES = ["winnow", "deltalake", "polars", "duckdb 1.5"]
_COLD_RUNS = 3
_FILES_PER_DAY = 2
_LONG_FILES = 1_000_000
_LONG_FILES_PER_DAY = 200
_QUERIES = {
    "latest": QUERIES["latest"],
    "latest_errors": QUERIES["latest_errors"],
    "per_day_top": Query(
        "SELECT * FROM (SELECT event_id, ts, url, row_number() OVER (PARTITION BY day ORDER BY ts DESC) rn "
        "FROM events) r WHERE rn <= 3"
    ),
    "day_counts": Query("SELECT day, count(*) FROM events GROUP BY day"),
}
_ONE_DAY = "SELECT count(*), sum(bytes) FROM events WHERE "
_LONG_QUERIES = {
    "One day, by `day`": _ONE_DAY + "day = '2025-01-09'",
    "One day, by `ts`": _ONE_DAY + "ts >= '2025-01-09' AND ts < '2025-01-10'",
    "`latest`": QUERIES["latest"].sql,
}


def _write_table(folder: Path) -> None:
    """deltalake makes a checkpoint every 100 commits, which leaves 50 after the last."""
    from deltalake import DeltaTable, write_deltalake
    from deltalake.transaction import AddAction, RemoveAction

    with tempfile.TemporaryDirectory() as scratch:
        # It writes one file for a day, so each half is written apart, and the two are then committed together.
        for day in range(lake.DAYS):
            rows = lake.day_of_events(day)
            rows = rows.append_column("day", pc.cast(rows["ts"], pa.date32()))
            adds: list[AddAction | RemoveAction] = []
            for part, size in enumerate([len(rows) // _FILES_PER_DAY] * _FILES_PER_DAY):
                apart = Path(scratch, f"{day}-{part}")
                write_deltalake(apart, rows.slice(part * size, size), partition_by=["day"])
                *_, line = (apart / "_delta_log" / f"{0:020}.json").read_text().splitlines()
                add = json.loads(line)["add"]
                (folder / add["path"]).parent.mkdir(exist_ok=True)
                (folder / add["path"]).write_bytes((apart / add["path"]).read_bytes())
                adds.append(AddAction(add["path"], add["size"], add["partitionValues"], 0, True, add["stats"]))
            table = DeltaTable(folder) if day else DeltaTable.create(folder, rows.schema, partition_by=["day"])
            table.create_write_transaction(adds, "append", table.schema(), partition_by=["day"])


def _write_long_table(source: Path, folder: Path) -> None:
    """Has deltalake make a checkpoint with files for many earlier days. Those are never read, and don't exist.

    They are in no order, which is the worst case, as the files of one day then lie in all parts of the checkpoint.
    """
    from deltalake import DeltaTable

    lines = [json.loads(line) for path in sorted(source.glob("_delta_log/*.json")) for line in path.open()]
    real = [line["add"] | {"path": f"{source}/{line['add']['path']}"} for line in lines if "add" in line]
    stats = real[0]["stats"]
    (log := folder / "_delta_log").mkdir()
    with (log / f"{0:020}.json").open("w") as commit:
        commit.writelines(json.dumps(line) + "\n" for line in lines if "protocol" in line or "metaData" in line)
        for number in np.random.default_rng(0).permutation(_LONG_FILES).tolist():
            if number < len(real):
                add = real[number]
            else:
                day = str(lake.FIRST_DAY - timedelta(days=number // _LONG_FILES_PER_DAY))
                path = f"day={day}/part-00000-{uuid.uuid4()}-c000.snappy.parquet"
                own = stats.replace(str(lake.FIRST_DAY), day).replace('"event_id":', f'"event_id":{number}', 1)
                add = real[0] | {"path": path, "partitionValues": {"day": day}, "stats": own}
            commit.write(json.dumps({"add": add}) + "\n")
    DeltaTable(folder).create_checkpoint()
    (log / f"{0:020}.json").unlink()


def _write_with_spark(source: Path, folder: Path) -> None:
    """Each file has half a day. Spark stores its instants as INT96."""
    with tempfile.TemporaryDirectory() as scratch, closing(DeltaSpark(Path(scratch), quick_start=False)) as spark:
        spark.sql(
            f"CREATE TABLE delta.`{folder}/events` USING delta PARTITIONED BY (day) AS "
            f"SELECT CAST(ts AS TIMESTAMP) AS ts, * EXCEPT (ts) FROM delta.`{source}` SORT BY day, ts",
            settings={"spark.sql.files.maxRecordsPerFile": 20_000, "spark.sql.files.maxPartitionBytes": "4g"},
        )


def _on_disk(events: Table) -> None:
    print_header("Delta, in ms", ["query", *_ENGINES, "speed-up"])
    with started(_ENGINES, {"events": events}) as workers:
        for name, query in _QUERIES.items():
            runs = best_of_rounds(workers, name, query)
            print_row([f"`{name}`", *(ms(run.seconds) for run in runs.values()), speed_up(runs)])


def _with_int96(folder: Path) -> None:
    assert pq.read_metadata(next(folder.glob("day=*/*.parquet"))).schema[0].physical_type == "INT96"
    with closing(Worker("winnow", {"events": Table(folder, "")})) as worker:
        run = best([worker.run(QUERIES["latest"].sql) for _ in range(_COLD_RUNS)])
        [(opened, total)] = worker.run("SELECT files_opened, files_total FROM winnow_last_scans()").rows
    print(f"\nOn Spark's INT96 files, `latest` opens {opened} of {total} in {ms(run.seconds)} ms.")


def _on_s3(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, closing(s3_server.S3Server(Path(scratch))) as server:
        local = list(folder.glob("*/*"))
        server.files.put(
            list(map(str, local)), [f"lake/events/{path.relative_to(folder)}" for path in local], batch_size=4
        )
        print_header("`latest_errors` on Delta on S3", ["", "ms", "requests"])
        with Proxy(server.url, keeps_alive=True) as proxy:
            proxy.intercept = lambda request: time.sleep(DELAY_SECONDS)
            with closing(Worker("winnow", {})) as worker:
                worker.connect_to_s3(proxy.url)
                for name in "A new process", "Again":
                    proxy.requests.clear()
                    run = worker.run(
                        f"WITH events AS (FROM read_delta('s3://lake/events')) {QUERIES['latest_errors'].sql}"
                    )
                    print_row([name, ms(run.seconds), str(len(proxy.requests))])


def _at_scale(events: Table) -> None:
    print_header("Delta with a checkpoint of a million files", ["query", "a new process, ms", "again, ms", "peak MB"])
    for name, sql in _LONG_QUERIES.items():
        with closing(Worker("winnow", {"events": events}, sql)) as worker:
            print_row([name, ms(worker.cold.seconds), ms(worker.run(sql).seconds), mb(worker.peak())])


def events_table(data: Path) -> Path:
    lake.once(data / "delta", lambda: _write_table(data / "delta"))
    return data / "delta"


def run(data: Path) -> None:
    events, long, by_spark = events_table(data), data / "delta-long", data / "delta-spark"
    lake.once(long, lambda: _write_long_table(events, long))
    lake.once(by_spark, lambda: _write_with_spark(events, by_spark))
    _on_disk(Table(events, ""))
    _with_int96(by_spark / "events")
    _on_s3(events)
    _at_scale(Table(long, ""))
