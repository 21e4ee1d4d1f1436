"""Times stock Spark and Winnow in turn, in one `local[2]` session."""

from __future__ import annotations

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import winnow
from bench import delta, growth, iceberg, lake, tpc
from bench.queries import QUERIES, TPCDS_67_TABLES, TPCDS_67_VARIANT, Query
from bench.report import compare, disagreements, mb, ms, print_header, print_row, speed_up
from bench.rounds import best
from bench.worker import Run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_USUAL = [
    "latest",
    "latest_errors",
    "join_sparse",
    "join_topn",
    "group_topn",
    "per_day_top",
    "window_limit",
    "full_agg",
]
_BUILD = Path(__file__).resolve().parent.parent / "build"
_COLUMNS = ["winnow", "spark", "speed-up", "MB read", "MB shuffled", "Spark's MB shuffled"]
_MIN_RUNS = 2
_MAX_RUNS = 7
_SECONDS_PER_ENGINE = 30


def _shuffled_so_far(spark: SparkSession) -> int:
    context: Any = spark._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return int(context.statusStore().executorSummary("driver").totalShuffleWrite())


def _run(spark: SparkSession, engine: str, sql: str) -> tuple[Run, int]:
    spark.conf.set("spark.winnow.enabled", engine == "winnow")
    spark.conf.set("spark.comet.enabled", engine == "comet")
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


def _latest_errors_twice(spark: SparkSession, folder: Path) -> list[object]:
    idle, start = _heap_in_use(spark), time.perf_counter()
    spark.read.parquet(str(folder)).createOrReplaceTempView("events")
    times, listed = [ms(time.perf_counter() - start)], _heap_in_use(spark)
    for _ in range(2):
        start, frame = time.perf_counter(), spark.sql(QUERIES["latest_errors"].sql)
        frame.collect()
        times.append(ms(time.perf_counter() - start))
    [scan] = winnow.spark.scans(frame)
    spark.catalog.dropTempView("events")
    return [*times, scan["survey_tasks"], scan["waves"], mb(listed - idle)]


def _disagreements_of(part: Callable[..., None], *arguments: object) -> list[str]:
    part(*arguments)
    return disagreements


def apart(part: Callable[..., None], *arguments: object) -> None:
    """A process has only one JVM, whose class path is fixed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        disagreements.extend(process.submit(_disagreements_of, part, *arguments).result())


def _session(settings: dict[str, Any], jars: list[Path]) -> SparkSession:
    from winnow.spark_demo import local_builder

    own = {"spark.driver.memory": "6g", "spark.driver.extraClassPath": ":".join(map(str, jars))}
    return winnow.spark.configure(local_builder("local[2]").config(map=own | settings)).getOrCreate()


def run_on_connectors(data: Path) -> None:
    settings = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    }
    of_iceberg = iceberg.tables(data)[0]
    tables = {"iceberg": of_iceberg.folder / of_iceberg.pattern, "delta": delta.events_table(data)}
    with _session(settings, [*_BUILD.glob("connectors/*/*.jar")]) as spark:
        print_header("`latest_errors` against each connector, warm, in ms", ["connector", *_COLUMNS])
        for kind, path in tables.items():
            spark.read.format(kind).load(str(path)).createOrReplaceTempView("events")
            _report(spark, kind, QUERIES["latest_errors"])


def run_on_many_files(data: Path) -> None:
    """The index is built by DuckDB, so that Spark's first query finds none of it in a cache."""
    columns = ["Spark's listing", "first run", "second", "tasks that read footers", "waves", "MB of the listing"]
    with _session({}, []) as spark:
        print_header("`latest_errors` on Spark with small files, in ms", ["files", "index, MB", *columns])
        for count in 1_000, 100_000:
            folder = data / f"{count}-files"
            lake.once(folder, partial(growth.write_files, folder, count))
            with tempfile.TemporaryDirectory() as indexes:
                spark.conf.set("spark.winnow.indexDirectory", indexes)
                print_row([f"{count:,}", "none", *_latest_errors_twice(spark, folder)])
                with winnow.connect() as con:
                    con.execute("SET enable_progress_bar = false; SET winnow_index_directory = ?", [indexes])
                    size = winnow.index(con, f"{folder}/*/*.parquet").bytes
                print_row([f"{count:,}", mb(size), *_latest_errors_twice(spark, folder)])


def run_tpch(data: Path, scale: float) -> None:
    """Each engine runs each query once, after all have warmed up on a small scale. A seeming loss is run again."""
    settings = {
        "spark.plugins": "org.apache.spark.CometPlugin",
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": True,
        "spark.memory.offHeap.size": "6g",
        "spark.sql.shuffle.partitions": 16,
    }
    engines = ["winnow", "comet", "spark"]
    with _session(settings, [*_BUILD.glob("comet/*.jar")]) as spark:
        for own_scale in scale / 100, scale:
            for file in lake.tpc_tables(data, "tpch", own_scale).glob("*.parquet"):
                spark.read.parquet(str(file)).createOrReplaceTempView(file.stem)
            print_header(f"TPC-H at scale {own_scale:g} on Spark, in ms", ["query", *engines])
            times = {}
            for number, sql in tpc.queries("tpch").items():
                runs = {engine: _run(spark, engine, sql)[0] for engine in engines}
                if own_scale == scale and runs["winnow"].seconds > 1.1 * runs["spark"].seconds:
                    runs |= {engine: _run(spark, engine, sql)[0] for engine in ("spark", "winnow")}
                compare(f"TPC-H {number} on Spark", runs)
                times[number] = {engine: each.seconds for engine, each in runs.items()}
                print_row([number, *map(ms, times[number].values())])
            means = (
                statistics.geometric_mean(each["spark"] / each[name] for each in times.values()) for name in engines
            )
            print_row(["geometric mean against Spark", *(f"{mean:.2f}x" for mean in means)])


def run(data: Path, scale: float, queries: list[str]) -> None:
    root = lake.events_lake(data, scale)
    with _session({}, []) as spark:
        print_header("Spark, warm, in ms", ["query", *_COLUMNS])
        for path in root / "events", root / "users.parquet", root / "flagged.parquet":
            spark.read.parquet(str(path)).createTempView(path.stem)
        for name in _USUAL if "all" in queries else queries:
            _report(spark, f"`{name}`", QUERIES[name])
        if "all" in queries:
            folder = lake.tpc_tables(data, "tpcds", 10 * scale, TPCDS_67_TABLES)
            for table in TPCDS_67_TABLES:
                spark.read.parquet(str(folder / f"{table}.parquet")).createTempView(table)
            _report(spark, "The variant of query 67", Query(TPCDS_67_VARIANT, only_counted=True))
