"""Winnow on Apache Spark."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from winnow._connection import LoadError
from winnow._index import as_list

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

SPARK_VERSIONS = ("4.1", "4.2", "4.3")
_EXTENSIONS = "winnow.spark.Extensions"


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def _mismatch(version: str) -> str:
    return f"Winnow works with Spark {', '.join(SPARK_VERSIONS)}, and this is {version}."


def jar(version: str | None = None) -> Path:
    """Returns the path of Winnow's jar for a version of Spark, as for `spark-submit --jars`.

    The default is that of the installed PySpark, or without one the newest.
    """
    if version is None:
        version = importlib.import_module("pyspark").__version__ if find_spec("pyspark") else SPARK_VERSIONS[-1]
    if _minor(version) not in SPARK_VERSIONS:
        raise LoadError(_mismatch(version))
    path = Path(__file__).with_name(f"winnow-spark-{_minor(version)}.jar")
    if not path.exists():
        raise LoadError(
            "This Winnow was built without its jars for Spark, which need a JDK (17 or later) and Maven. "
            "Install them and then Winnow again, or in a clone run `make spark`."
        )
    return path


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds Winnow's jar and rules to those that the builder has so far, and returns it.

    On a version of Spark that Winnow lacks, it warns and adds nothing.
    """
    import pyspark

    if _minor(pyspark.__version__) not in SPARK_VERSIONS:
        warnings.warn(f"{_mismatch(pyspark.__version__)} Spark runs as it would without it.", stacklevel=2)
        return builder
    url = jar().as_uri()
    for setting, ours in ("spark.jars", url), ("spark.sql.extensions", _EXTENSIONS):
        theirs = [item for item in str(builder._options.get(setting, "")).split(",") if item and item != ours]
        builder = builder.config(setting, ",".join([ours, *theirs]))  # Winnow must see a scan before Delta plans it.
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
