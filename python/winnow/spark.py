"""Winnow on Apache Spark."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from winnow._connection import LoadError
from winnow._index import as_list

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

SPARK_VERSION = "4.3"
_JAR = Path(__file__).with_name("winnow-spark.jar")
_EXTENSIONS = "winnow.spark.Extensions"


def jar() -> Path:
    """Returns the path of Winnow's jar, as for `spark-submit --jars`."""
    if not _JAR.exists():
        raise LoadError(
            "This Winnow was built without its jar for Spark, which needs a JDK (17 or later) and Maven. "
            "Install them and then Winnow again, or in a clone run `make spark`."
        )
    return _JAR


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds Winnow's jar and rules to those that the builder has so far, and returns it."""
    import pyspark

    if not pyspark.__version__.startswith(f"{SPARK_VERSION}."):
        raise LoadError(f"Winnow works with Spark {SPARK_VERSION}, and this is {pyspark.__version__}.")
    url = jar().as_uri()
    for setting, ours in ("spark.jars", url), ("spark.sql.extensions", _EXTENSIONS):
        theirs = [item for item in str(builder._options.get(setting, "")).split(",") if item and item != ours]
        builder = builder.config(setting, ",".join([*theirs, ours]))
    # A JVM that an earlier session has left running doesn't look at `spark.jars` again.
    if jvm := pyspark.SparkContext._jvm:
        jvm.Thread.currentThread().getContextClassLoader().addURL(jvm.java.net.URI(url).toURL())
    return builder


def index(
    spark: SparkSession,
    path: str,
    *,
    keys: Sequence[str] | None = None,
    words: Sequence[str] | None = None,
    totals: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Builds or updates the index of Parquet files or of a table, in a Spark job. The options are `winnow.index`'s."""
    jvm: Any = spark._jvm
    frame = spark.read.format("winnow").load(path)
    return dict(jvm.winnow.spark.Index.build(frame._jdf, *map(as_list, (keys, words, totals))))


def scans(frame: DataFrame) -> list[dict[str, int]]:
    """Returns the counters of each of Winnow's scans in a DataFrame on which `collect()` has been called."""
    jvm: Any = frame.sparkSession._jvm
    return [dict(scan) for scan in jvm.winnow.spark.Report.scans(frame._jdf)]
