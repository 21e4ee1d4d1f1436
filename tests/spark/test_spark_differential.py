"""Random queries on random lakes give stock Spark's rows.

WINNOW_TEST_SEEDS=first:end runs other seeds than the usual ones.
"""

import os

from spark.differential import compare

SEEDS = range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", "5:9").split(":")))


def test_random_queries(spark, tmp_path):
    totals = compare(spark, tmp_path, SEEDS)
    assert totals["queries"] > 5 * len(SEEDS)
    assert totals["files_left_to_spark"] < totals["files_read"] < totals["files_total"]
    assert totals["survey_tasks"] > 0
    assert spark.live_bytes() == 0
