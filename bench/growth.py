"""Measures how time and memory grow with ten or a hundred times the files, bytes, columns and row groups."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench import lake
from bench.engines import Table, literal
from bench.report import mb, ms, print_header, print_row
from bench.worker import Worker

_FILES_PER_DAY = 10
_ROWS_PER_SMALL_FILE = 100
_SECONDS_PER_QUERY = 3
_MAX_RUNS = 25
_LATEST = "FROM t ORDER BY ts DESC LIMIT 10"
_EVERYTHING = "SELECT sum(COLUMNS(*)) FROM t"


def write_files(folder: Path, count: int) -> None:
    for number in range(count):
        day, part = divmod(number, _FILES_PER_DAY)
        path = folder / f"day={lake.FIRST_DAY + timedelta(days=day)}" / f"part-{part}.parquet"
        path.parent.mkdir(exist_ok=True)
        pq.write_table(lake.events(number, _ROWS_PER_SMALL_FILE), path, compression="zstd")


def _write_one(folder: Path, row_groups: int, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    noise = {f"c{column}": rng.integers(0, 2**40, rows) for column in range(1, columns)}
    schema = pa.schema(dict.fromkeys(["ts", *noise], pa.int64()))
    with pq.ParquetWriter(folder / "one.parquet", schema, compression="none", use_dictionary=False) as writer:
        for number in range(row_groups):
            writer.write_table(pa.table({"ts": np.arange(number * rows, (number + 1) * rows)} | noise))


# Each case has what grows, its two sizes, a function that writes that much, and the queries.
_CASES: list[tuple[str, tuple[int, int], Callable[[Path, int], None], dict[str, str]]] = [
    (
        "files",
        (1_000, 100_000),
        write_files,
        {"one partition": "SELECT sum(bytes) FROM t WHERE day = '2025-02-01'", "`latest`": _LATEST},
    ),
    (
        "MB in one file",
        (500, 5_000),
        lambda folder, size: _write_one(folder, size // 20, 250_000, 10),
        {"`latest`": _LATEST, "all columns": _EVERYTHING},
    ),
    (
        "columns",
        (200, 2_000),
        lambda folder, size: _write_one(folder, 10, 1_000, size),
        {"`latest`": _LATEST, "all columns": _EVERYTHING},
    ),
    (
        "row groups",
        (1_000, 10_000),
        lambda folder, size: _write_one(folder, size, 1_000, 10),
        {"`latest`": _LATEST, "all columns": _EVERYTHING},
    ),
]


def _measure(folder: Path, sql: str) -> tuple[float, int]:
    """Returns the best warm time, and the process's peak memory."""
    is_tree = not (folder / "one.parquet").exists()
    source = literal(Table(folder, "*/*.parquet" if is_tree else "one.parquet").glob)
    options = ", hive_types = {'day': DATE}" if is_tree else ""
    with closing(Worker("winnow", {})) as worker:
        worker.run(f"CREATE VIEW t AS FROM read_parquet({source}{options})")
        worker.run(sql)
        times: list[float] = []
        while len(times) < _MAX_RUNS and sum(times) < _SECONDS_PER_QUERY:
            times.append(worker.run(sql).seconds)
        return min(times), worker.peak()


def run(data: Path) -> None:
    print_header("Growth, warm", ["what grows", "query", "small, ms", "large, ms", "ratio", "peak MB, large"])
    for name, sizes, write, queries in _CASES:
        folders = [data / f"{size}-{name.replace(' ', '-')}" for size in sizes]
        for folder, size in zip(folders, sizes, strict=True):
            lake.once(folder, partial(write, folder, size))
        for label, sql in queries.items():
            (small, _), (large, peak) = (_measure(folder, sql) for folder in folders)
            grown = f"{sizes[0]:,} to {sizes[1]:,} {name}"
            print_row([grown, label, ms(small), ms(large), f"{large / small:.1f}x", mb(peak)])
