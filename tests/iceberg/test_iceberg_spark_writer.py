"""Spark's own connector changes tables at random, and random queries then give the rows that Java reads of them."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.java_iceberg import Table
from support.random_tables import check_queries, seeds

pytestmark = pytest.mark.spark_writer


def test_random_changes_and_queries(iceberg, hadoop, tmp_path):
    [jar] = ROOT.glob("build/connectors/iceberg/iceberg-spark-runtime-*.jar")
    script = Path(__file__).with_name("write_with_spark.py")
    subprocess.run([sys.executable, script, jar, hadoop.location, *map(str, seeds(4))], check=True, cwd=tmp_path)
    for seed in seeds(4):
        table = Table(hadoop, ["db", f"t{seed}"], f"{hadoop.location}/db/t{seed}")
        assert check_queries(random.Random(seed), iceberg.open(table), 40)
        assert iceberg.rows(f"FROM {table.by_path('$files')} WHERE content = 1")
