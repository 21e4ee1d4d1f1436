"""Times Winnow and stock DuckDB on an S3 server on the loopback interface, behind a proxy that adds a delay."""

from __future__ import annotations

import tempfile
import time
from contextlib import closing
from pathlib import Path

from bench.engines import Table
from bench.queries import QUERIES
from bench.report import compare, ms, print_header, print_row, speed_up
from bench.rounds import best, started
from bench.worker import Run, Worker
from tests.support import s3_server
from tests.support.proxy import Proxy

DELAY_SECONDS = 0.03
_ENGINES = ["winnow", "duckdb"]
_REPEATS = 3
_ONE_DAY = "SELECT count(*), sum(bytes) FROM events WHERE day = '2025-01-09'"


def _report(label: str, workers: dict[str, Worker], proxy: Proxy, sql: str, repeats: int) -> None:
    runs: dict[str, Run] = {}
    requests = []
    for engine, worker in workers.items():
        proxy.requests.clear()
        runs[engine] = best([worker.run(sql) for _ in range(repeats)])
        requests.append(f"{len(proxy.requests) / repeats:,.0f}")
    compare(label, runs)
    print_row([label, *(ms(run.seconds) for run in runs.values()), speed_up(runs), *requests])


def run(events: Table) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(s3_server.S3Server(Path(folder))) as server:
        server.files.put(f"{events.folder}/", "lake/events/", recursive=True, batch_size=4)
        with Proxy(server.url, keeps_alive=True) as proxy:
            proxy.intercept = lambda request: time.sleep(DELAY_SECONDS)
            print_header(
                "On S3 at 30 ms a request, in ms", ["", *_ENGINES, "speed-up", "requests", "DuckDB's requests"]
            )
            tables = {"events": Table(Path("lake/events"), events.pattern, endpoint=proxy.url)}
            with started(_ENGINES, tables) as workers:
                _report("`latest_errors`, first run", workers, proxy, QUERIES["latest_errors"].sql, 1)
                _report("`latest_errors`, repeated", workers, proxy, QUERIES["latest_errors"].sql, _REPEATS)
            for label, sql in ("One day's sum", _ONE_DAY), ("`full_agg`", QUERIES["full_agg"].sql):
                with started(_ENGINES, tables) as workers:
                    _report(f"{label}, first run", workers, proxy, sql, 1)
                    _report(f"{label}, second run", workers, proxy, sql, 1)
