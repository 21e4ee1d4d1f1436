"""Times 500 random queries on awkward files against stock DuckDB, and prints the worst."""

from __future__ import annotations

import random
import statistics
from pathlib import Path

from bench import floor_queries, lake
from bench.engines import Table
from bench.report import mb, ms, print_header, print_row
from bench.rounds import median_of_rounds, started
from bench.worker import Worker

_ENGINES = ["winnow", "duckdb"]
_QUERIES = 500
_ROWS = 400_000
_SHOWN = 10


def _is_loss(ours: float, stock: float) -> bool:
    """A difference of under a tenth, or of under 5 ms, may be noise."""
    return ours > stock + max(stock / 10, 0.005)


def _times(workers: dict[str, Worker], sql: str) -> list[float]:
    times = [each.seconds for each in median_of_rounds(workers, sql, sql, rounds=1).values()]
    return (
        [each.seconds for each in median_of_rounds(workers, sql, sql, rounds=5).values()] if _is_loss(*times) else times
    )


def _is_larger(ours: int, stock: int) -> bool:
    return ours > 1.5 * stock


def _peaks_alone(tables: dict[str, Table], sql: str) -> list[int]:
    """Measures in new processes, where no earlier query has left memory with the allocator."""
    with started(_ENGINES, tables) as workers:
        median_of_rounds(workers, sql, sql, rounds=1)
        return [worker.peak() for worker in workers.values()]


def run(data: Path, scale: float, count: int = _QUERIES) -> None:
    folder = data / f"floor-{scale:g}"
    lake.once(folder, lambda: floor_queries.write_tables(folder, int(_ROWS * scale)))
    rng = random.Random(0)
    queries = list(dict.fromkeys(floor_queries.draw(rng) for _ in range(2 * count)))[:count]
    times, peaks = {}, {}
    tables = {name: Table(folder, f"{name}.parquet") for name in floor_queries.TABLES}
    with started(_ENGINES, tables) as workers:
        for sql in queries:
            for worker in workers.values():
                worker.reset_peak()
            times[sql] = _times(workers, sql)
            peaks[sql] = [worker.peak() for worker in workers.values()]
    peaks |= {sql: _peaks_alone(tables, sql) for sql in queries if _is_larger(*peaks[sql])}
    losses = sorted((sql for sql in times if _is_loss(*times[sql])), key=lambda sql: times[sql][1] / times[sql][0])
    larger = [sql for sql in queries if _is_larger(*peaks[sql])]
    print_header(f"{len(times)} random queries", ["geometric mean", "over 10% slower", "half as much memory again"])
    print_row(
        [f"{statistics.geometric_mean(stock / ours for ours, stock in times.values()):.2f}x", len(losses), len(larger)]
    )
    print_header("The worst of them", ["query", "winnow, ms", "duckdb, ms", "winnow, MB", "duckdb, MB"])
    for sql in losses[:_SHOWN] + larger[:_SHOWN]:
        print_row([f"`{sql}`", *map(ms, times[sql]), *map(mb, peaks[sql])])
