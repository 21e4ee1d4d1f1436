"""`python -m winnow.spark_demo`: makes a small lake, and runs the same SQL on stock Spark and on Winnow."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

from pyspark.sql import Row, SparkSession

import winnow
from winnow.demo import write_lake

_RUNS = 3
_QUERIES = (
    "SELECT * FROM events ORDER BY ts DESC LIMIT 10",
    "SELECT * FROM events WHERE status = 500 ORDER BY ts DESC LIMIT 100",
    "SELECT e.* FROM events e JOIN VALUES (42), (4242424) flagged(id) ON event_id = id ORDER BY ts",
    "SELECT ts, rank() OVER (PARTITION BY status ORDER BY ts DESC) FROM events ORDER BY ts DESC LIMIT 10",
)


def local_builder(master: str = "local[*]") -> SparkSession.Builder:
    """Returns a builder for a quiet Spark session that listens only on the loopback interface."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    return SparkSession.builder.master(master).config(
        map={
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "ERROR",
        }
    )


def _measure(spark: SparkSession, sql: str, is_enabled: bool) -> tuple[float, list[Row]]:
    spark.conf.set("spark.winnow.enabled", is_enabled)
    runs = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        rows = spark.sql(sql).collect()
        runs.append(time.perf_counter() - start)
    return min(runs), rows


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, winnow.spark.configure(local_builder()).getOrCreate() as spark:
        write_lake(Path(folder))
        spark.read.parquet(folder).createTempView("events")
        print(f"Each time is the best of {_RUNS} runs.")
        for sql in _QUERIES:
            (theirs, expected), (ours, rows) = _measure(spark, sql, False), _measure(spark, sql, True)
            if rows != expected:
                sys.exit(f"Winnow and stock Spark gave different rows for: {sql}")
            print(f"\n{sql}\n  stock Spark {theirs * 1000:8,.0f} ms")
            print(f"  Winnow      {ours * 1000:8,.0f} ms   {theirs / ours:.1f}x as fast, same rows", flush=True)


if __name__ == "__main__":
    main()
