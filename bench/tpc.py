"""TPC-H and TPC-DS, where little can be skipped, against stock DuckDB."""

from __future__ import annotations

import statistics
import tarfile
from contextlib import closing
from pathlib import Path

from bench import lake
from bench.engines import Table
from bench.report import ms, print_header, print_row
from bench.rounds import median_of_rounds, started
from bench.worker import Worker

_ENGINES = ["winnow", "duckdb"]
_DOWNLOADS = Path(__file__).resolve().parent.parent / "build" / "downloads"
_MARGIN = 1.1
_MARGIN_SECONDS = 0.005
_COLD_ROUNDS = 3

Times = dict[str, list[float]]  # By query, for each engine.


def queries(benchmark: str) -> dict[str, str]:
    """DuckDB's own, by number, from the source package that the build has fetched."""
    found = {}
    with tarfile.open(next(_DOWNLOADS.glob("duckdb-*.tar.gz"))) as package:
        for member in package:
            path = Path(member.name)
            if path.match(f"extension/{benchmark}/*/queries/*.sql") and (file := package.extractfile(member)):
                found[path.stem.lstrip("q0")] = file.read().decode()
    return dict(sorted(found.items(), key=lambda query: int(query[0])))


def _cold(tables: dict[str, Table], sql: str) -> list[float]:
    def once(engine: str) -> float:
        with closing(Worker(engine, tables, sql)) as worker:
            return worker.cold.seconds

    rounds = [[once(engine) for engine in _ENGINES] for _ in range(_COLD_ROUNDS)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def _summarize(label: str, times: Times) -> None:
    mean = statistics.geometric_mean(stock / ours for ours, stock in times.values())
    losses = [
        f"{number} ({ms(ours)} against {ms(stock)})"
        for number, (ours, stock) in times.items()
        if ours > max(stock * _MARGIN, stock + _MARGIN_SECONDS)
    ]
    totals = [ms(sum(seconds)) for seconds in zip(*times.values(), strict=True)]
    print_row([label, *totals, f"{mean:.2f}x", ", ".join(losses) or "none"])


def run(data: Path, benchmark: str, scale: float, is_cold: bool) -> None:
    folder = lake.tpc_tables(data, benchmark, scale)
    tables = {file.stem: Table(folder, file.name) for file in folder.glob("*.parquet")}
    title = f"TPC-{benchmark.removeprefix('tpc').upper()} at scale {scale:g}, medians, in ms"
    print_header(title, ["", *_ENGINES, "geometric mean", "queries over 10% slower"])
    texts = queries(benchmark)
    warm: Times = {}
    with started(_ENGINES, tables) as workers:
        for number, sql in texts.items():
            runs = median_of_rounds(workers, f"{benchmark} {number}", sql, rounds=3 if scale > 1 else 5)
            warm[number] = [each.seconds for each in runs.values()]
    _summarize("warm", warm)
    if is_cold:
        _summarize("cold", {number: _cold(tables, sql) for number, sql in texts.items()})
