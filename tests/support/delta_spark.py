"""Runs Delta's own connector for Spark behind a pipe. It has a JVM of its own, with no Winnow in it.

Run as a program, this file is the other end of the pipe.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ZONE = "Asia/Kolkata"  # It is not UTC, so that a wall clock can't pass for an instant.

_JARS = Path(__file__).resolve().parents[2] / "build/connectors/delta"
_QUICK_START = (
    " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=512m -Dspark.sql.codegen.factoryMode=NO_CODEGEN"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": ZONE,
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    # The rest only saves time on small tables.
    "spark.sql.shuffle.partitions": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
}


class SparkError(Exception):
    pass


class DeltaSpark:
    def __init__(self, folder: Path, quick_start: bool = True) -> None:
        """A quick start leaves out the optimising compiler and Spark's code generation, which a large table needs."""
        self._folder = folder
        self._numbers = itertools.count()
        flags = f"-Duser.timezone={ZONE}" + (_QUICK_START if quick_start else "")
        environment = {name: value for name, value in os.environ.items() if "SPARK" not in name}
        self._process = subprocess.Popen(
            [sys.executable, "-I", __file__, flags],
            cwd=folder,
            env=environment | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def sql(self, *statements: str, settings: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """Returns the rows of the last statement, with JSON's types."""
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps([statements, settings or {}]), file=self._process.stdin, flush=True)
        # Spark and Delta print some messages of their own.
        line = next((line for line in self._process.stdout if line.startswith("{")), '{"error": "Spark has ended"}')
        reply = json.loads(line)
        if "error" in reply:
            raise SparkError(reply["error"])
        return list(reply["rows"])

    def new_path(self) -> Path:
        return self._folder / str(next(self._numbers))

    def read(self, table: Path, at: str = "") -> Path:
        """Copies the whole table into a new folder of plain Parquet. No filter is used, as Spark's may lose rows."""
        copy = self.new_path()
        self.sql(
            f"INSERT OVERWRITE DIRECTORY '{copy}' USING parquet SELECT * FROM delta.`{table}` {at}",
            settings={"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"},
        )
        return copy

    def close(self) -> None:
        self._process.communicate()


def _serve(java_flags: str) -> None:
    from pyspark.sql import SparkSession

    jars = ":".join(map(str, _JARS.glob("*.jar")))
    driver = {"spark.driver.extraClassPath": jars, "spark.driver.extraJavaOptions": java_flags}
    spark = SparkSession.builder.master("local[1]").config(map=dict(_SETTINGS | driver)).getOrCreate()
    for line in sys.stdin:
        statements, settings = json.loads(line)
        before = {name: spark.conf.get(name, None) for name in settings}
        try:
            for name, value in settings.items():
                spark.conf.set(name, value)
            rows = [[row.asDict(recursive=True) for row in spark.sql(each).collect()] for each in statements][-1]
            print(json.dumps({"rows": rows}, default=str), flush=True)
        except Exception as error:
            print(json.dumps({"error": str(error)[:2000]}), flush=True)
        for name, value in before.items():
            spark.conf.unset(name) if value is None else spark.conf.set(name, value)


if __name__ == "__main__":
    _serve(sys.argv[1])
