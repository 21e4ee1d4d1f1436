"""Times queries for the best rows of each group, against stock DuckDB."""

from __future__ import annotations

from pathlib import Path

from bench import lake
from bench.engines import Table
from bench.queries import LATEST_PER_DEVICE, TPCDS_67_TABLES, TPCDS_67_VARIANT, UNIQUE_KEYS, Query
from bench.report import mb, ms, print_header, print_row, speed_up
from bench.rounds import best_of_rounds, median_of_rounds, started

_ENGINES = ["winnow", "duckdb"]


def latest_per_device(events: Table) -> None:
    print_header("The latest row per `device_id`, in ms", ["spelling", *_ENGINES, "against DuckDB's best", "MB read"])
    with started(_ENGINES, {"events": events}) as workers:
        results = {name: best_of_rounds(workers, name, Query(sql)) for name, sql in LATEST_PER_DEVICE.items()}
    stock = min((runs["duckdb"] for runs in results.values()), key=lambda run: run.seconds)
    for name, runs in results.items():
        times = [ms(run.seconds) for run in runs.values()]
        print_row([f"`{name}`", *times, speed_up(runs | {"duckdb": stock}), mb(runs["winnow"].bytes_read)])


def unique_keys(events: Table) -> None:
    print_header("A group for each row, median, in ms", ["query", *_ENGINES, "speed-up"])
    with started(_ENGINES, {"nine_days": Table(events.folder, "day=2025-01-0*/*.parquet")}) as workers:
        for worker in workers.values():
            worker.run("CREATE TABLE copied AS FROM nine_days")
        for name, sql in UNIQUE_KEYS.items():
            runs = median_of_rounds(workers, name, sql, rounds=9)
            print_row([name, *(ms(run.seconds) for run in runs.values()), speed_up(runs)])


def tpcds_67_variant(data: Path, scale: float) -> None:
    folder = lake.tpc_tables(data, "tpcds", 10 * scale, TPCDS_67_TABLES)
    print_header("A variant of TPC-DS query 67, in ms", ["scale", *_ENGINES, "speed-up", "MB read", "rules off"])
    with started(_ENGINES, {name: Table(folder, f"{name}.parquet") for name in TPCDS_67_TABLES}) as workers:
        runs = best_of_rounds(workers, "query 67", Query(TPCDS_67_VARIANT, only_counted=True))
        rules_off = workers["winnow"].run(TPCDS_67_VARIANT, "window_limit")
    times = [ms(run.seconds) for run in runs.values()]
    print_row([f"{10 * scale:g}", *times, speed_up(runs), mb(runs["winnow"].bytes_read), ms(rules_off.seconds)])
