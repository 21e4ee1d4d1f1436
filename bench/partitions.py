"""Times Paimon's `$partitions` against Java Paimon in a warm JVM, and a top-N on a Paimon table of many files."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from bench.engines import Winnow, literal
from bench.lake import once
from bench.report import disagreements, ms, print_header, print_row
from tests.support.java_paimon import Catalog, Java, Table
from tests.support.jvm import missing_tools

_PARTITIONS = [100, 1_000, 5_000, 10_000]
_FILES = 10_000
_ROWS_PER_FILE = 100
_FILES_PER_COMMIT = 100
_NAMES_IN_LIST = 5
_RULE = "system_table_pushdown"
_WARM_UP_SECONDS = 3  # This gives the JVM time to compile what it runs.
_SECONDS_PER_ENGINE = 1
_MIN_ROUNDS = 3
_MAX_ROUNDS = 101


class _Reader(Winnow):
    def __init__(self, catalog: Catalog, disabled_rules: str = "") -> None:
        super().__init__()
        self.configure(disabled_rules, "")
        self.con.execute(catalog.attach())

    def fetch(self, sql: str) -> Any:
        return self.con.sql(sql).to_arrow_table()

    def time(self, sql: str) -> float:
        start = time.perf_counter()
        self.fetch(sql)
        return time.perf_counter() - start

    def counter(self, name: str) -> int:
        return int(self.con.execute(f"SELECT {name} FROM winnow_last_scans()").fetchall()[0][0])


def _medians(*engines: Callable[[], float]) -> list[float]:
    """Returns each engine's median time. The engines take turns, and a turn starts with an untimed run to warm up."""
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(_MAX_ROUNDS):
        for engine, done in zip(engines, times, strict=True):
            if len(done) < _MIN_ROUNDS or sum(done) < _SECONDS_PER_ENGINE:
                engine()
                done.append(engine())
    return [statistics.median(done) for done in times]


def _commits(start: int, stop: int) -> list[range]:
    return [range(first, min(first + _FILES_PER_COMMIT, stop)) for first in range(start, stop, _FILES_PER_COMMIT)]


def _create_partitioned(catalog: Catalog, name: str, listed: bool) -> Table:
    options = {"metastore.partitioned-table": listed}
    return catalog.create({"p": "INT", "id": "INT"}, partition="p", options=options, name=name)


def _add_partitions(table: Table, start: int, stop: int) -> None:
    for commit in _commits(start, stop):
        table.write([(p, p) for p in commit])


def _open_or_write(java: Java, folder: Path, write: Callable[[Catalog], None]) -> Table:
    """Returns the table `t` of a warehouse, which it writes unless an earlier run has done so."""
    catalog = java.warehouse(folder, cached=True)
    once(folder, partial(write, catalog))
    return catalog.table("t")


def _write_partitioned(count: int, catalog: Catalog) -> None:
    _add_partitions(_create_partitioned(catalog, "t", listed=False), 0, count)


def _write_events(files: int, catalog: Catalog) -> None:
    table = catalog.create({"ts": "TIMESTAMP(3)", "id": "BIGINT"}, options={"write-only": True}, name="t")
    first = datetime(2025, 1, 1)
    for commit in _commits(0, files):
        ids = [range(file * _ROWS_PER_FILE, (file + 1) * _ROWS_PER_FILE) for file in commit]
        table.write(*([(first + timedelta(seconds=i), i) for i in file] for file in ids))


def _where(names: list[str]) -> str:
    values = ", ".join(map(literal, names))
    return {0: "", 1: f"WHERE partition = {values}"}.get(len(names), f"WHERE partition IN ({values})")


def _measure(table: Table, count: int, from_catalog: bool) -> None:
    """Prints a row for each filter."""
    partitions = table["partitions"]
    spread = [f"p={count * (2 * i + 1) // (2 * _NAMES_IN_LIST)}" for i in range(_NAMES_IN_LIST)]
    for label, names in ("none", []), ("=", [f"p={count // 2}"]), ("IN", spread):
        sql = f"FROM {partitions.sql} {_where(names)}"
        on, off = _Reader(table.catalog), _Reader(table.catalog, _RULE)
        cold = on.time(sql)
        work = [on.counter("manifests_read")]
        off.time(sql)
        work.append(off.counter("manifests_read"))
        engines = [partial(on.time, sql), partial(off.time, sql), partial(partitions.time, names)]
        if from_catalog:
            work = [_requests(table.catalog, engine) for engine in engines]
        _compare(f"$partitions of {count}, {label}", on.fetch(sql).to_pylist(), partitions.read(partitions=names)[1])
        winnow, rule_off, java = _medians(*engines)
        times = [_fine_ms(winnow), _fine_ms(rule_off), ms(java), f"{java / winnow:,.1f}x", ms(cold)]
        print_row([f"{count:,}", label, *times, " / ".join(map(str, work))])


def _requests(catalog: Catalog, run: Callable[[], float]) -> int:
    before = catalog.requests()
    run()
    return catalog.requests() - before


def _compare(name: str, winnow: list[Any], java: list[Any]) -> None:
    columns = "partition", "record_count", "file_size_in_bytes", "file_count", "created_by"
    ours, theirs = ([[str(row[column]) for column in columns] for row in rows] for rows in (winnow, java))
    if ours != theirs:
        disagreements.append(f"{name}: java and winnow gave different rows")


def _fine_ms(seconds: float) -> str:
    return f"{seconds * 1000:.2f}" if seconds < 0.01 else ms(seconds)


def _warm_up(table: Table) -> None:
    spent = 0.0
    while spent < _WARM_UP_SECONDS:
        spent += table["partitions"].time()


def _print_header(path: str, work: str) -> None:
    cells = ["partitions", "filter", "winnow", "rule off", "java", "speed-up", "winnow, cold", work]
    print_header(f"Paimon's `$partitions` from {path}, warm median, in ms", cells)


def _manifest_path(java: Java, data: Path, counts: list[int]) -> None:
    tables = [
        _open_or_write(java, data / f"paimon-partitions-{count}", partial(_write_partitioned, count))
        for count in counts
    ]
    _warm_up(tables[-1])
    _print_header("manifests", "manifests read, cold: rule on / off")
    for table, count in zip(tables, counts, strict=True):
        _measure(table, count, from_catalog=False)


def _catalog_path(java: Java, data: Path, counts: list[int]) -> None:
    """The server forgets its tables when it stops, so one table is written anew, and grows from count to count."""
    with tempfile.TemporaryDirectory(dir=data) as folder:
        table = _create_partitioned(java.serve(Path(folder), cached=True), "t", listed=True)
        _print_header("a REST catalog", "requests: rule on / off / java")
        for written, count in pairwise([0, *counts]):
            _add_partitions(table, written, count)
            _warm_up(table)
            _measure(table, count, from_catalog=True)


def _latest_rows(java: Java, data: Path, files: int) -> None:
    table = _open_or_write(java, data / f"paimon-files-{files}", partial(_write_events, files))
    sql = f"FROM {table.sql} ORDER BY ts DESC LIMIT 10"
    print_header("The latest 10 rows of a Paimon table, in ms", ["rules", "files", "opened", "cold", "warm median"])
    for label, disabled in ("on", ""), ("top-N off", "top_n_counted,top_n_order,top_n_boundary,host_hints"):
        reader = _Reader(table.catalog, disabled)
        cold = reader.time(sql)
        counters = [f"{reader.counter(name):,}" for name in ("files_total", "files_opened")]
        if reader.fetch(sql)["id"].to_pylist() != list(range(files * _ROWS_PER_FILE))[:-11:-1]:
            disagreements.append("latest rows of a Paimon table: winnow gave other rows than were written last")
        print_row([label, *counters, ms(cold), ms(*_medians(partial(reader.time, sql)))])


def run(data: Path, scale: float) -> None:
    if missing := missing_tools():
        print(f"\nPaimon is left out: it needs a JDK and Maven, and there is no {' or '.join(missing)}.")
        return
    counts = sorted({max(_NAMES_IN_LIST, round(count * scale)) for count in _PARTITIONS})
    with closing(Java(quick_start=False)) as java:
        _manifest_path(java, data, counts)
        _catalog_path(java, data, counts)
        _latest_rows(java, data, max(1, round(_FILES * scale)))
