"""Times Winnow beside its peers on the same files, compares their rows, and prints Markdown tables."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench import lake
from bench.engines import PEERS, Rows, Table, literal
from bench.queries import DEFAULT, QUERIES, SORTED
from bench.worker import Run, Worker

_PARTS = ["warm", "cold", "writers", "sorted"]
_COLD_QUERY = "latest_errors"
_COLD_RUNS = 3
_MOST_RUNS = 15
_LEAST_RUNS = 2
_SECONDS_PER_ENGINE = 4  # An engine that has spent this long on a query runs it no more.

_disagreements: list[str] = []


def _plain(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None))
    if isinstance(value, float):
        return f"{value:.9g}"  # Sums differ in their last digits.
    return str(value) if isinstance(value, date | Decimal | int | str) else repr(value)


def _compare(query: str, runs: dict[str, Run]) -> None:
    def comparable(rows: Rows) -> Any:
        plain = [[_plain(value) for value in row] for row in rows]
        return len(rows) if QUERIES[query].only_counted else sorted(plain)

    for engine, run in runs.items():
        if comparable(run.rows) != comparable(runs["winnow"].rows):
            _disagreements.append(f"{query}: {engine} and winnow gave different rows")


def _print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _print_header(title: str, cells: list[str]) -> None:
    print(f"\n## {title}\n")
    _print_row(cells)
    _print_row(["---", *["---:"] * (len(cells) - 1)])


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f}"


def _mb(size: int | None) -> str:
    return f"{(size or 0) / 1e6:,.1f}"


def _speed_up(runs: dict[str, Run]) -> str:
    fastest_peer = min(run.seconds for engine, run in runs.items() if engine != "winnow")
    return f"{fastest_peer / runs['winnow'].seconds:.1f}x"


def _best(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def _interleaved(workers: dict[str, Worker], query: str) -> dict[str, Run]:
    runs: dict[str, list[Run]] = {engine: [] for engine in workers}
    for _ in range(_MOST_RUNS):
        for engine, done in runs.items():
            if len(done) < _LEAST_RUNS or sum(run.seconds for run in done) < _SECONDS_PER_ENGINE:
                done.append(workers[engine].run(QUERIES[query].sql))
    best = {engine: _best(done) for engine, done in runs.items()}
    _compare(query, best)
    return best


def _start(stack: ExitStack, engines: list[str], tables: dict[str, Table]) -> dict[str, Worker]:
    return {engine: stack.enter_context(closing(Worker(engine, tables))) for engine in engines}


def _warm(engines: list[str], queries: list[str], tables: dict[str, Table]) -> None:
    _print_header("Warm, in ms", ["query", *engines, "speed-up", "MB read", "rules off"])
    with ExitStack() as stack:
        workers = _start(stack, engines, tables)
        winnow = workers["winnow"]
        for name in queries:
            query = QUERIES[name]
            runs = _interleaved(workers, name)
            rules_off = _ms(winnow.run(query.sql, query.rules).seconds) if query.rules else ""
            times = [_ms(run.seconds) for run in runs.values()]
            _print_row([f"`{name}`", *times, _speed_up(runs), _mb(runs["winnow"].bytes_read), rules_off])
        pair = [name for name in ("latest", "latest_true_filter") if name in queries]
        rounds = [[winnow.run(QUERIES[name].sql).seconds for name in pair] for _ in range(2 * _MOST_RUNS + 1)]
        for name, seconds in zip(pair, zip(*rounds, strict=True), strict=True):
            print(f"\nMedian of `{name}`, interleaved: {_ms(statistics.median(seconds))} ms")


def _cold(engines: list[str], events: Table) -> None:
    _print_header(f"Cold `{_COLD_QUERY}`", ["", *engines, "speed-up"])
    runs: dict[str, list[Run]] = {engine: [] for engine in engines}
    for _ in range(_COLD_RUNS):
        for engine in engines:
            with closing(Worker(engine, {"events": events}, QUERIES[_COLD_QUERY].sql)) as worker:
                runs[engine].append(worker.cold)
    best = {engine: _best(done) for engine, done in runs.items()}
    _compare(_COLD_QUERY, best)
    _print_row(["ms", *(_ms(run.seconds) for run in best.values()), _speed_up(best)])
    _print_row(["MB above an idle connection", *(_mb(run.peak_growth) for run in best.values()), ""])


def _writers(data: Path, scale: float) -> None:
    folders = {writer: lake.writer_lake(data, writer, scale) for writer in lake.WRITERS}
    _print_header(f"`{_COLD_QUERY}` by writer, warm, in ms", ["writer", "winnow", "duckdb", "speed-up", "MB read"])
    for writer, folder in folders.items():
        with ExitStack() as stack:
            workers = _start(stack, ["winnow", "duckdb"], {"events": Table(folder, "*.parquet")})
            runs = _interleaved(workers, _COLD_QUERY)
        times = [_ms(run.seconds) for run in runs.values()]
        _print_row([writer, *times, _speed_up(runs), _mb(runs["winnow"].bytes_read)])


def _sorted(data: Path, events: Table) -> None:
    _print_header(f"`{SORTED}`, streamed", ["engine", "memory_limit", "first batch, ms", "all, ms", "peak MB"])
    checksums = set()
    # With nowhere to spill to, Winnow would fail if it had to.
    for engine, limit, spill in ("winnow", "1GB", ""), ("duckdb", "16GB", data / "spill"):
        with closing(Worker(engine, {"events": events})) as worker:
            stream = worker.stream(SORTED, f"SET memory_limit = '{limit}'; SET temp_directory = {literal(str(spill))}")
        checksums.add(stream.checksum)
        _print_row([engine, limit, _ms(stream.first_seconds), _ms(stream.seconds), _mb(stream.peak)])
    if len(checksums) > 1:
        _disagreements.append("sorted: duckdb and winnow gave different orders")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("--queries", nargs="+", choices=[*QUERIES, "all"], default=DEFAULT, metavar="QUERY")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--scale", type=float, default=1, help="1 is 100M rows")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="where the lakes are kept")
    arguments = parser.parse_args()

    data = arguments.data.resolve()
    root = lake.events_lake(data, arguments.scale)
    events = Table(root / "events", "*/*.parquet")
    engines = ["winnow", *arguments.peers]
    if "warm" in arguments.parts:
        tables = {"events": events} | {name: Table(root, f"{name}.parquet") for name in ("users", "flagged")}
        _warm(engines, list(QUERIES) if "all" in arguments.queries else arguments.queries, tables)
    if "cold" in arguments.parts:
        _cold(engines, events)
    if "writers" in arguments.parts:
        _writers(data, arguments.scale)
    if "sorted" in arguments.parts:
        _sorted(data, events)
    for disagreement in _disagreements:
        print(disagreement, file=sys.stderr)
    return int(bool(_disagreements))


if __name__ == "__main__":
    sys.exit(main())
