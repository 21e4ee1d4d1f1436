"""Times the building of an index, and then each query as a new process's first, beside warm peers that have none."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import winnow
from bench import logs
from bench.engines import Table
from bench.log_lake import logs_lake
from bench.queries import QUERIES, Query
from bench.report import compare, mb, ms, print_header, print_row, speed_up
from bench.rounds import best, keep_searches_new, started
from bench.s3 import DELAY_SECONDS
from bench.worker import Run, Worker
from tests.support import s3_server
from tests.support.proxy import Proxy

_OF_LOGS = {
    "keys": ["trace_id", "lower(email)", "labels", "attrs->>'order'"],
    "words": ["message"],
    "totals": ["service", "level"],
}
_OF_EVENTS = {"totals": ["country"]}
_READ_OF_LOGS = "trace_id, email, labels, attrs, message, service, level, ts, tenant, duration, size"
_NOT_SERVED = ("by_hour", "top_tenants")
_NEW_PROCESSES = 5
_WARM_RUNS = 3


def _queries_of_logs() -> dict[str, Query]:
    queries = {name: query for name, (query, _) in logs.queries().items() if name not in _NOT_SERVED}
    return {"absent": Query(f"SELECT ts, service FROM logs WHERE trace_id = '{'a5' * 16}'")} | queries


def _timed_index(glob: str, definition: dict[str, Any]) -> tuple[float, winnow.Indexed]:
    with winnow.connect() as con:
        start = time.perf_counter()
        done = winnow.index(con, glob, **definition)
        return time.perf_counter() - start, done


@contextmanager
def _indexed(table: Table, definition: dict[str, Any]) -> Iterator[float]:
    """Yields the seconds that the build took. The index goes again, as the other benchmarks are without one."""
    try:
        yield _timed_index(table.glob, definition)[0]
    finally:
        with winnow.connect() as con:
            winnow.drop_index(con, table.glob)


def _first_query(name: str, table: Table, sql: str) -> Run:
    """The time covers binding and listing, but not opening the connection."""
    with closing(Worker("winnow", {})) as worker:
        if table.endpoint:
            worker.connect_to_s3(table.endpoint)
        return worker.run(sql.replace(f"FROM {name}", f"FROM '{table.glob}'"))


def _against_peers(peers: list[str], name: str, table: Table, queries: dict[str, Query]) -> None:
    with started(peers, {name: table}) as workers:
        keep_searches_new(workers)
        for label, query in queries.items():
            runs = {"winnow": best([_first_query(name, table, query.sql) for _ in range(_NEW_PROCESSES)])}
            for peer, worker in workers.items():
                runs[peer] = best([worker.run(query.spellings.get(peer, query.sql)) for _ in range(_WARM_RUNS)])
            compare(label, runs)
            times = [ms(each.seconds) for each in runs.values()]
            print_row([f"`{label}`", *times, speed_up(runs), f"{(runs['winnow'].bytes_read or 0) / 1e6:.2f}"])


def _cost(table: Table, seconds: float) -> None:
    files = sorted(table.folder.glob(table.pattern))
    data = sum(path.stat().st_size for path in files)
    with winnow.connect() as con:
        parts = winnow.index_status(con, table.glob)
    print_header("The index of `logs`", ["part", "MB", "share of the data"])
    for label, size in [
        *((f"{p.part} {p.expression or ''}", p.bytes) for p in parts),
        ("all", sum(p.bytes for p in parts)),
    ]:
        print_row([label.strip(), f"{size / 1e6:.2f}", f"{size / data:.2%}"])
    with started(["duckdb"], {"logs": table}) as workers:
        read = best([workers["duckdb"].run(f"SELECT max(hash({_READ_OF_LOGS})) FROM logs") for _ in range(2)])
    added = Path(shutil.copy(files[0], files[0].with_name("added.parquet")))
    try:
        one_more = _timed_index(table.glob, {})[0]
    finally:
        added.unlink()
    print(f"\nBuilding: {ms(seconds)} ms. DuckDB's read: {ms(read.seconds)} ms. One more file: {ms(one_more)} ms.")


def _on_s3(tables: dict[str, tuple[Table, dict[str, Any], dict[str, Query]]]) -> None:
    print_header("With an index on S3 at 30 ms a request, a new process", ["query", "ms", "requests", "MB read"])
    with tempfile.TemporaryDirectory() as folder, closing(s3_server.S3Server(Path(folder))) as server:
        for prefix, (table, definition, queries) in tables.items():
            server.files.put(f"{table.folder}/", f"lake/{prefix}/", recursive=True, batch_size=4)
            with Proxy(server.url, keeps_alive=True) as proxy, winnow.connect() as con:
                remote = Table(Path("lake", prefix), table.pattern, endpoint=proxy.url)
                con.register_filesystem(server.files)
                winnow.index(con, remote.glob, **definition)
                proxy.intercept = lambda request: time.sleep(DELAY_SECONDS)
                for label, query in queries.items():
                    proxy.requests.clear()
                    run = best([_first_query(prefix.partition("-")[0], remote, query.sql) for _ in range(_WARM_RUNS)])
                    requests = f"{len(proxy.requests) / _WARM_RUNS:.0f}"
                    print_row([f"`{label}` on {prefix}", ms(run.seconds), requests, mb(run.bytes_read)])


def run(data: Path, scale: float, peers: list[str], events: Table) -> None:
    usual, large, tenth = (
        Table(logs_lake(data, share * scale, files_in_one), "*/*.parquet")
        for share, files_in_one in ((1, 1), (1, 10), (0.1, 1))
    )
    queries = _queries_of_logs()
    header = ["query", "winnow", *peers, "speed-up", "MB read"]
    with _indexed(usual, _OF_LOGS) as seconds, _indexed(events, _OF_EVENTS):
        print_header("With an index, a new process against warm peers, in ms", header)
        _against_peers(peers, "logs", usual, queries)
        _against_peers(peers, "events", events, {"full_agg": QUERIES["full_agg"]})
        _cost(usual, seconds)
    with _indexed(large, _OF_LOGS):
        print_header("The same in row groups of a million rows", header)
        _against_peers(peers, "logs", large, queries)
    with _indexed(tenth, _OF_LOGS):
        needle = best([_first_query("logs", tenth, queries["needle"].sql) for _ in range(_NEW_PROCESSES)])
        print(f"\n`needle` on a tenth of the rows: {ms(needle.seconds)} ms")


def run_on_s3(data: Path, scale: float, events: Table) -> None:
    needle = {"needle": _queries_of_logs()["needle"]}
    usual, large = (Table(logs_lake(data, scale, files_in_one), "*/*.parquet") for files_in_one in (1, 10))
    _on_s3(
        {
            "events": (events, {}, {"latest_errors": QUERIES["latest_errors"]}),
            "logs": (usual, {"keys": ["trace_id"]}, needle),
            "logs-large": (large, {"keys": ["trace_id"]}, needle),
        }
    )
