"""What the shims of each version of Spark serve, and what happens on any other version."""

import importlib.util

import pytest

import winnow
from spark.events import FILES, open_events, write_events

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("pyspark"), reason="needs a JDK and Maven")


@pytest.fixture(scope="module")
def events(spark, tmp_path_factory):
    return open_events(spark, write_events(tmp_path_factory.mktemp("events")))


def test_runtime_filters_reach_the_scan(events):
    with events.using(disabledRules="join_filter"):
        assert events.check("SELECT t.id FROM t JOIN flagged f ON t.day = int(f.day) WHERE note = 'a'").files_read == 4
    scans = events.check_scans("SELECT id FROM t WHERE id > (SELECT max(id) - 3 FROM t)")
    assert sum(scan.files_read for scan in scans) == 1


def test_a_seeded_sample_has_stock_sparks_rows(events):
    assert events.check("SELECT id FROM t TABLESAMPLE (1 PERCENT) REPEATABLE (7)").files_read == FILES


def test_another_version_gets_a_warning_and_no_jar(monkeypatch):
    import pyspark

    monkeypatch.setattr(pyspark, "__version__", "4.10.0")
    with pytest.warns(UserWarning, match="this is 4.10.0. Spark runs as it would without it") as warned:
        builder = winnow.spark.configure(pyspark.sql.SparkSession.Builder())
    assert (len(warned), builder._options) == (1, {})
    with pytest.raises(winnow.LoadError, match=r"this is 4\.10\.0"):
        winnow.spark.jar()


def test_the_jar_of_another_version_warns_once_and_changes_nothing(spark, tmp_path):
    from support.manual import run_python

    other = next(each for each in winnow.spark.SPARK_VERSIONS if not spark.session.version.startswith(each))
    program = f"""
import os
os.dup2(1, 2)
from winnow.spark_demo import local_builder
settings = {{"spark.jars": "{winnow.spark.jar(other)}", "spark.sql.extensions": "winnow.spark.Extensions"}}
spark = local_builder("local[1]").config(map=settings | {{"spark.log.level": "WARN"}}).getOrCreate()
spark.range(3).write.parquet("t")
spark.read.parquet("t").explain()
"""
    printed = run_python(program, tmp_path)
    assert (printed.count(f"This jar of Winnow is for Spark {other}"), "FileScan parquet" in printed) == (1, True)
