"""Times Winnow beside its peers on the same files, compares their rows, and prints Markdown tables."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from bench import dashboard, delta, floor, groups, growth, iceberg, index, lake, logs, partitions, s3, spark, tpc
from bench.engines import PEERS, Table, literal
from bench.queries import NESTED, QUERIES, SORTED
from bench.report import compare, disagreements, mb, ms, print_header, print_row, speed_up
from bench.rounds import MAX_RUNS, best, best_of_rounds, median_of_rounds, started
from bench.worker import Run, Worker

_PARTS = [
    "warm",
    "cold",
    "dashboard",
    "logs",
    "large-logs",
    "index",
    "index-s3",
    "floor",
    "writers",
    "sorted",
    "nested",
    "groups",
    "partitions",
    "iceberg",
    "delta",
    "s3",
    "growth",
    "spark",
    "spark-connectors",
    "spark-files",
    "spark-tpch",
    "tpch",
    "tpch10",
    "tpcds",
    "tpc-cold",
    "probe",
]
_COLD_QUERY = "latest_errors"
_COLD_RUNS = 3
_PROBE = Path(__file__).resolve().parent.parent / "build" / "release" / "probe_bench"


def _warm(engines: list[str], queries: list[str], tables: dict[str, Table]) -> None:
    print_header("Warm, in ms", ["query", *engines, "speed-up", "MB read", "first run", "rules off"])
    with started(engines, tables) as workers:
        winnow = workers["winnow"]
        for name in queries:
            query = QUERIES[name]
            first = ms(winnow.run(query.sql, memory_limit=query.memory_limit).seconds)
            runs = best_of_rounds(workers, name, query)
            rules_off = ms(winnow.run(query.sql, query.rules).seconds) if query.rules else ""
            times = [ms(run.seconds) for run in runs.values()]
            print_row([f"`{name}`", *times, speed_up(runs), mb(runs["winnow"].bytes_read), first, rules_off])
        pair = [name for name in ("latest", "latest_true_filter") if name in queries]
        rounds = [[winnow.run(QUERIES[name].sql).seconds for name in pair] for _ in range(2 * MAX_RUNS + 1)]
        for name, seconds in zip(pair, zip(*rounds, strict=True), strict=True):
            print(f"\nMedian of `{name}`, interleaved: {ms(statistics.median(seconds))} ms")


def _cold(engines: list[str], events: Table) -> None:
    print_header(f"Cold `{_COLD_QUERY}`", ["", *engines, "speed-up"])
    runs: dict[str, list[Run]] = {engine: [] for engine in engines}
    for _ in range(_COLD_RUNS):
        for engine in engines:
            with closing(Worker(engine, {"events": events}, QUERIES[_COLD_QUERY].sql)) as worker:
                runs[engine].append(worker.cold)
    fastest = {engine: best(done) for engine, done in runs.items()}
    compare(_COLD_QUERY, fastest)
    print_row(["ms", *(ms(run.seconds) for run in fastest.values()), speed_up(fastest)])
    print_row(["MB above an idle connection", *(mb(run.peak_growth) for run in fastest.values()), ""])


def _first_floats(events: Table) -> None:
    """Times the search for NaN, which the warm runs have already done by the time they get to this query."""
    ways = {
        "winnow": ("winnow", ""),
        "with `can_have_nan = false`": ("winnow", ", can_have_nan = false"),
        "duckdb": ("duckdb", ""),
    }
    print_header("`slowest` as a connection's first query, in ms", list(ways))
    runs: dict[str, list[Run]] = {way: [] for way in ways}
    for _ in range(_COLD_RUNS):
        for way, (engine, options) in ways.items():
            with closing(Worker(engine, {})) as worker:
                worker.run(f"CREATE VIEW events AS FROM read_parquet({literal(events.glob)}{options})")
                runs[way].append(worker.run(QUERIES["slowest"].sql))
    fastest = {way: best(done) for way, done in runs.items()}
    compare("slowest", fastest)
    print_row([ms(run.seconds) for run in fastest.values()])


def _writers(data: Path, scale: float) -> None:
    folders = {writer: lake.writer_lake(data, writer, scale) for writer in lake.WRITERS}
    print_header(
        f"`{_COLD_QUERY}` by writer, warm, in ms",
        ["writer", "winnow", "duckdb", "speed-up", "MB read", "first run", "DuckDB's first run"],
    )
    for writer, folder in folders.items():
        with started(["winnow", "duckdb"], {"events": Table(folder, "*.parquet")}) as workers:
            firsts = [ms(worker.run(QUERIES[_COLD_QUERY].sql).seconds) for worker in workers.values()]
            runs = best_of_rounds(workers, _COLD_QUERY, QUERIES[_COLD_QUERY])
        times = [ms(run.seconds) for run in runs.values()]
        print_row([writer, *times, speed_up(runs), mb(runs["winnow"].bytes_read), *firsts])


def _sorted(data: Path, events: Table) -> None:
    print_header(f"`{SORTED}`, streamed", ["engine", "memory_limit", "first batch, ms", "all, ms", "peak MB"])
    checksums = set()
    # With nowhere to spill to, Winnow would fail if it had to.
    for engine, limit, spill in ("winnow", "1GB", ""), ("duckdb", "16GB", data / "spill"):
        with closing(Worker(engine, {"events": events})) as worker:
            stream = worker.stream(SORTED, f"SET memory_limit = '{limit}'; SET temp_directory = {literal(str(spill))}")
        checksums.add(stream.checksum)
        print_row([engine, limit, ms(stream.first_seconds), ms(stream.seconds), mb(stream.peak)])
    if len(checksums) > 1:
        disagreements.append("sorted: duckdb and winnow gave different orders")


def _nested(data: Path, scale: float) -> None:
    table = Table(lake.nested_lake(data, scale), "nested.parquet")
    print_header("The whole of a nested column, median, in ms", ["column", "winnow", "duckdb", "speed-up"])
    with started(["winnow", "duckdb"], {"nested": table}) as workers:
        for name, sql in NESTED.items():
            runs = median_of_rounds(workers, name, sql, rounds=9)
            print_row([name, *(ms(run.seconds) for run in runs.values()), speed_up(runs)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("--queries", nargs="+", choices=[*QUERIES, "all"], default=["all"], metavar="QUERY")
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
        _first_floats(events)
    if "dashboard" in arguments.parts:
        dashboard.run(data, engines, events)
    for part, files_in_one in ("logs", 1), ("large-logs", 10):
        if part in arguments.parts:
            logs.run(data, arguments.scale, engines, files_in_one)
    if "index" in arguments.parts:
        index.run(data, arguments.scale, arguments.peers, events)
    if "index-s3" in arguments.parts:
        index.run_on_s3(data, arguments.scale, events)
    if "floor" in arguments.parts:
        floor.run(data, arguments.scale)
    if "writers" in arguments.parts:
        _writers(data, arguments.scale)
    if "sorted" in arguments.parts:
        _sorted(data, events)
    if "nested" in arguments.parts:
        _nested(data, arguments.scale)
    if "groups" in arguments.parts:
        groups.latest_per_device(events)
        groups.unique_keys(events)
        groups.tpcds_67_variant(data, arguments.scale)
    if "partitions" in arguments.parts:
        partitions.run(data, arguments.scale)
    if "iceberg" in arguments.parts:
        iceberg.run(data)
    if "delta" in arguments.parts:
        delta.run(data)
    if "s3" in arguments.parts:
        s3.run(events)
    if "growth" in arguments.parts:
        growth.run(data)
    if "spark" in arguments.parts:
        spark.apart(spark.run, data, arguments.scale, arguments.queries)
    if "spark-connectors" in arguments.parts:
        spark.apart(spark.run_on_connectors, data)
    if "spark-files" in arguments.parts:
        spark.apart(spark.run_on_many_files, data)
    if "spark-tpch" in arguments.parts:
        spark.apart(spark.run_tpch, data, 10 * arguments.scale)
    for part, benchmark, scale in ("tpch", "tpch", 1), ("tpch10", "tpch", 10), ("tpcds", "tpcds", 1):
        if part in arguments.parts:
            tpc.run(data, benchmark, scale * arguments.scale, is_cold="tpc-cold" in arguments.parts)
    if "probe" in arguments.parts:
        subprocess.run([_PROBE], check=True)
    for disagreement in disagreements:
        print(disagreement, file=sys.stderr)
    return int(bool(disagreements))


if __name__ == "__main__":
    sys.exit(main())
