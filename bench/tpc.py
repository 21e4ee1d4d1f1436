"""Times TPC-H and TPC-DS, where little can be skipped, against stock DuckDB."""

from __future__ import annotations

import statistics
import tarfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from bench import lake
from bench.engines import Table
from bench.report import ms, print_header, print_row
from bench.rounds import median_of_rounds, started
from bench.worker import Worker

_ENGINES = ["winnow", "duckdb"]
_DOWNLOADS = Path(__file__).resolve().parent.parent / "build" / "downloads"
_MARGIN = 1.1  # A query counts as a loss only above this ratio, as a smaller difference may be noise.
_FURTHER_ROUNDS = 30

Measure = Callable[[int], list[float]]  # It returns each engine's median time over that many rounds.


def queries(benchmark: str) -> dict[str, str]:
    """Returns DuckDB's copies of the queries by number, from the source package that the build has fetched."""
    found = {}
    with tarfile.open(next(_DOWNLOADS.glob("duckdb-*.tar.gz"))) as package:
        for member in package:
            path = Path(member.name)
            if path.match(f"extension/{benchmark}/*/queries/*.sql") and (file := package.extractfile(member)):
                found[path.stem.lstrip("q0")] = file.read().decode()
    return dict(sorted(found.items(), key=lambda query: int(query[0])))


def _cold(tables: dict[str, Table], sql: str, rounds: int) -> list[float]:
    def once(engine: str) -> float:
        with closing(Worker(engine, tables, sql)) as worker:
            return worker.cold.seconds

    runs = [[once(engine) for engine in _ENGINES] for _ in range(rounds)]
    return [statistics.median(seconds) for seconds in zip(*runs, strict=True)]


def _warm(workers: dict[str, Worker], name: str, sql: str, rounds: int) -> list[float]:
    return [each.seconds for each in median_of_rounds(workers, name, sql, rounds).values()]


def _losses(times: dict[str, list[float]]) -> dict[str, list[float]]:
    return {number: [ours, stock] for number, (ours, stock) in times.items() if ours > stock * _MARGIN}


def _report(label: str, measures: dict[str, Measure], rounds: int) -> None:
    times = {number: measure(rounds) for number, measure in measures.items()}
    # A few rounds can't tell a loss from noise. The second look stays out of the mean, which it would flatter.
    again = {number: measures[number](rounds + _FURTHER_ROUNDS) for number in _losses(times)}
    losses = [f"{number} ({ms(ours)} against {ms(stock)})" for number, (ours, stock) in _losses(again).items()]
    mean = statistics.geometric_mean(stock / ours for ours, stock in times.values())
    totals = [ms(sum(seconds)) for seconds in zip(*times.values(), strict=True)]
    print_row([label, *totals, f"{mean:.2f}x", ", ".join(losses) or "none"])


def run(data: Path, benchmark: str, scale: float, is_cold: bool) -> None:
    folder = lake.tpc_tables(data, benchmark, scale)
    tables = {file.stem: Table(folder, file.name) for file in folder.glob("*.parquet")}
    title = f"TPC-{benchmark.removeprefix('tpc').upper()} at scale {scale:g}, medians, in ms"
    print_header(title, ["", *_ENGINES, "geometric mean", "queries over 10% slower"])
    texts = queries(benchmark)
    with started(_ENGINES, tables) as workers:
        warm: dict[str, Measure] = {n: partial(_warm, workers, f"{benchmark} {n}", sql) for n, sql in texts.items()}
        _report("warm", warm, rounds=3 if scale > 1 else 5)
    if is_cold:
        _report(
            "cold", {number: partial(_cold, tables, sql) for number, sql in texts.items()}, rounds=1 if scale > 1 else 3
        )
