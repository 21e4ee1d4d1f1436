"""A Spark session in which a query is run on Winnow, and on stock Spark for the truth."""

import os
import time
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

import winnow
from support.jvm import missing_tools

# Stock Spark's own skipping trusts float bounds that leave NaN out.
STOCK = {"spark.winnow.enabled": False, "spark.sql.parquet.filterPushdown": False}
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.driver.extraJavaOptions": QUICK_START,
    "spark.executor.extraJavaOptions": QUICK_START,
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.session.timeZone": "Europe/Berlin",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": 1000,
    "spark.winnow.joinFilter.minScanSize": 0,
}


@contextmanager
def started(master, folder, settings=None, jars=()):
    if missing := missing_tools():
        assert not os.environ.get("CI"), f"{missing} are missing"
        pytest.skip(f"needs a JDK and Maven, and found no {' or '.join(missing)}")
    import pyspark

    from winnow.spark_demo import local_builder

    builder = local_builder(master).config(map=SETTINGS | {"spark.sql.warehouse.dir": str(folder)} | (settings or {}))
    builder = builder.config("spark.jars", ",".join(jar.as_uri() for jar in jars))
    if jvm := pyspark.SparkContext._jvm:  # An earlier module has left it running.
        for jar in jars:
            jvm.Thread.currentThread().getContextClassLoader().addURL(jvm.java.net.URI(jar.as_uri()).toURL())
    with winnow.spark.configure(builder).getOrCreate() as spark:
        yield Spark(spark)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def as_text(rows):
    """So that NaN equals itself."""
    return [tuple(map(repr, row)) for row in rows]


class Spark:
    def __init__(self, session):
        self.session = session

    @contextmanager
    def using(self, settings=None, **ours):
        """Spark's settings by their whole names, and Winnow's by their last."""
        settings = (settings or {}) | {f"spark.winnow.{name}": value for name, value in ours.items()}
        before = {name: self.session.conf.get(name, None) for name in settings}
        for name, value in settings.items():
            self.session.conf.set(name, value)
        try:
            yield
        finally:
            for name, value in before.items():
                self.session.conf.unset(name) if value is None else self.session.conf.set(name, value)

    def open(self, path, name="t", source="parquet", schema=None, **options):
        self.session.read.load(str(path), source, schema, **options).createOrReplaceTempView(name)
        return self

    def rows(self, sql):
        return [tuple(row) for row in self.session.sql(sql).collect()]

    def truth(self, sql):
        with self.using(STOCK):
            return as_text(self.rows(sql))

    def run(self, sql):
        """The rows as text, and the counters of each scan."""
        frame = self.session.sql(sql)
        rows = as_text(frame.collect())
        return rows, [SimpleNamespace(**scan) for scan in winnow.spark.scans(frame)]

    def plan(self, sql):
        return self.rows(f"EXPLAIN {sql}")[0][0]

    def check_scans(self, sql):
        """Asserts stock Spark's rows, and under an ORDER BY at the end its order."""
        expected, (rows, scans) = self.truth(sql), self.run(sql)
        assert rows == expected if "ORDER BY" in sql.rpartition(")")[2] else Counter(rows) == Counter(expected)
        return scans

    def check(self, sql):
        """The same, and gives the counters of the scan with the most files."""
        return max(self.check_scans(sql), key=lambda scan: scan.files_total)

    def live_bytes(self):
        return self.session._jvm.winnow.spark.Report.liveBytes()
