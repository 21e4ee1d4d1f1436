"""Spark with two executors in processes of their own, all on the loopback interface."""

import ast
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from spark.differential import compare
from spark.events import FILES, open_events, write_events
from spark.session import QUICK_START, started, wait_until
from support import manual

JOIN = "SELECT /*+ MERGE(f) */ t.*, note FROM t JOIN flagged f ON t.id = f.id"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started("local-cluster[2,1,2048]", tmp_path_factory.mktemp("spark")) as spark:
        wait_until(lambda: len(executors(spark)) == 2)
        yield spark


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_events(tmp_path_factory.mktemp("events"))


def executors(spark):
    """The process ids of those that this session's JVM has started."""
    threads = Path(f"/proc/{spark.session.sparkContext._gateway.proc.pid}/task")
    children = [int(child) for listed in threads.glob("*/children") for child in listed.read_text().split()]
    return [child for child in children if b"ExecutorBackend" in Path(f"/proc/{child}/cmdline").read_bytes()]


def test_filters_boundaries_and_footers_cross_processes(cluster, root):
    open_events(cluster, root)
    scan = cluster.check(JOIN)
    assert (scan.files_read, scan.rows_out) == (2, 2)
    with cluster.using(driverFooters=0):
        scan = cluster.check("SELECT * FROM t WHERE status + 0 * cost = 500 ORDER BY id DESC LIMIT 30")
    assert (scan.survey_tasks, scan.waves) == (2, 1)
    assert scan.files_read < FILES / 4


def test_random_queries(cluster, tmp_path):
    assert compare(cluster, tmp_path, range(1000, 1002))["queries"] > 8


def test_an_executor_is_killed_in_mid_query(cluster, root):
    open_events(cluster, root)
    sql = "SELECT t.*, note FROM t JOIN flagged f ON t.day = f.day WHERE status = 500"
    expected = sorted(cluster.truth(sql))
    slow = sql + " AND java_method('java.lang.Thread', 'sleep', 20L + 0 * t.id) IS NOT NULL"
    tracker = cluster.session.sparkContext.statusTracker()

    def scanning_stages():
        stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
        return [stage for stage in stages if 0 < stage.numCompletedTasks <= stage.numTasks - 4]

    with cluster.using({"spark.sql.files.maxPartitionBytes": "1m"}), ThreadPoolExecutor() as pool:
        result = pool.submit(cluster.run, slow)
        stage = wait_until(scanning_stages)[0]
        os.kill(executors(cluster)[0], signal.SIGKILL)
        rows, _ = result.result()
    assert sorted(rows) == expected
    wait_until(lambda: tracker.getStageInfo(stage.stageId).numFailedTasks > 0)


def test_the_manuals_example(cluster, tmp_path):
    """In a Spark of its own, which takes the cluster's loopback settings from the environment."""
    [code] = manual.examples("spark", "python")
    options = f"--conf spark.ui.enabled=false --driver-java-options '{QUICK_START}' pyspark-shell"
    output = manual.run_python(code, manual.write_events(tmp_path), env=os.environ | {"PYSPARK_SUBMIT_ARGS": options})
    [scan] = ast.literal_eval(output.splitlines()[-1])
    assert scan["files_read"] < scan["files_total"] == manual.DAYS
