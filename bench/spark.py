"""Times stock Spark and Winnow in turn, in one `local[2]` session."""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import winnow
from bench import growth, lake
from bench.queries import QUERIES, TPCDS_67_TABLES, TPCDS_67_VARIANT, Query
from bench.report import compare, mb, ms, print_header, print_row, speed_up
from bench.rounds import best
from bench.worker import Run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_USUAL = ["latest", "latest_errors", "join_sparse", "window_limit", "full_agg"]
_MIN_RUNS = 2
_MAX_RUNS = 7
_SECONDS_PER_ENGINE = 30


def _shuffled_so_far(spark: SparkSession) -> int:
    context: Any = spark._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return int(context.statusStore().executorSummary("driver").totalShuffleWrite())


def _run(spark: SparkSession, engine: str, sql: str) -> tuple[Run, int]:
    spark.conf.set("spark.winnow.enabled", engine == "winnow")
    shuffled, start = _shuffled_so_far(spark), time.perf_counter()
    frame = spark.sql(sql)
    rows = [tuple(row) for row in frame.collect()]
    seconds = time.perf_counter() - start
    bytes_read = sum(scan["bytes_read"] for scan in winnow.spark.scans(frame))
    return Run(seconds=seconds, rows=rows, bytes_read=bytes_read, peak_growth=0), _shuffled_so_far(spark) - shuffled


def _report(spark: SparkSession, name: str, query: Query) -> None:
    runs: dict[str, list[Run]] = {"winnow": [], "spark": []}
    shuffled = {}
    for _ in range(_MAX_RUNS):
        for engine, done in runs.items():
            if len(done) < _MIN_RUNS or sum(each.seconds for each in done) < _SECONDS_PER_ENGINE:
                latest, shuffled[engine] = _run(spark, engine, query.sql)
                done.append(latest)
    fastest = {engine: best(done) for engine, done in runs.items()}
    compare(f"{name} on Spark", fastest, query.only_counted)
    times = [ms(each.seconds) for each in fastest.values()]
    print_row([name, *times, speed_up(fastest), mb(fastest["winnow"].bytes_read), *map(mb, shuffled.values())])


def _heap_in_use(spark: SparkSession) -> int:
    jvm: Any = spark._jvm
    for _ in range(3):  # Spark drops a broadcast only some time after a collection has found it unused.
        jvm.System.gc()
        time.sleep(1)
    return int(jvm.Runtime.getRuntime().totalMemory() - jvm.Runtime.getRuntime().freeMemory())


def _many_files(spark: SparkSession, data: Path) -> None:
    columns = ["files", "first run, ms", "second", "tasks that read footers", "MB of Spark's listing", "MB of the plan"]
    print_header("`latest_errors` on Spark with small files", columns)
    spark.conf.set("spark.winnow.enabled", True)
    for count in 1_000, 100_000:
        folder = data / f"{count}-files"
        lake.once(folder, partial(growth.write_files, folder, count))
        idle = _heap_in_use(spark)
        spark.read.parquet(str(folder)).createOrReplaceTempView("events")
        listed, times = _heap_in_use(spark), []
        for _ in range(2):
            start, frame = time.perf_counter(), spark.sql(QUERIES["latest_errors"].sql)
            frame.collect()
            times.append(ms(time.perf_counter() - start))
        [scan], planned = winnow.spark.scans(frame), _heap_in_use(spark)
        print_row([f"{count:,}", *times, scan["survey_tasks"], mb(listed - idle), mb(planned - listed)])


def run(data: Path, scale: float, queries: list[str]) -> None:
    from winnow.spark_demo import local_builder

    root = lake.events_lake(data, scale)
    builder = local_builder("local[2]").config("spark.driver.memory", "6g")
    with winnow.spark.configure(builder).getOrCreate() as spark:
        columns = ["query", "winnow", "spark", "speed-up", "MB read", "MB shuffled", "Spark's MB shuffled"]
        print_header("Spark, warm, in ms", columns)
        for path in root / "events", root / "users.parquet", root / "flagged.parquet":
            spark.read.parquet(str(path)).createTempView(path.stem)
        for name in _USUAL if "all" in queries else queries:
            _report(spark, f"`{name}`", QUERIES[name])
        if "all" in queries:
            folder = lake.tpc_tables(data, "tpcds", 10 * scale, TPCDS_67_TABLES)
            for table in TPCDS_67_TABLES:
                spark.read.parquet(str(folder / f"{table}.parquet")).createTempView(table)
            _report(spark, "The variant of query 67", Query(TPCDS_67_VARIANT, only_counted=True))
            _many_files(spark, data)
