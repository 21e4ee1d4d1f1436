"""On Spark, whatever depends on its partitions, such as a seeded sample, gives the same rows as without Winnow."""

import pyarrow as pa
import pytest

import winnow
from support import write

SPLITS = {"spark.sql.files.maxPartitionBytes": 5000, "spark.sql.files.openCostInBytes": 300}
JOIN = "t JOIN small USING (id)"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Files of many sizes, some split and some packed together, with row groups of many sizes."""
    root = tmp_path_factory.mktemp("uneven")
    for number, sizes in enumerate([[30], [700, 20, 90, 400, 10], [60], [200, 200], [10], [45]]):
        starts = [1000 * number + 2000 * (number > 1) + sum(sizes[:i]) for i in range(len(sizes))]
        # The core leaves a file with this type to Spark's reader.
        kind = pa.uint8() if number == 4 else pa.int16()
        groups = [{"id": range(at, at + n), "u": pa.array([1] * n, kind)} for at, n in zip(starts, sizes, strict=True)]
        write(root / f"t/p={number % 3}/{number}.parquet", *groups)
    write(root / "small.parquet", {"id": range(0, 8000, 7)})
    return root


@pytest.fixture(autouse=True)
def tables(spark, root):
    spark.open(root / "t", schema="id LONG, u SHORT, p INT").open(root / "small.parquet", "small", schema="id LONG")
    with spark.using(SPLITS):
        yield


def assert_as_without_winnow(spark, compute):
    with spark.using(enabled=False):
        expected = compute()
    assert expected
    assert compute() == expected


@pytest.mark.parametrize(
    ("sql", "is_taken_over"),
    [
        ("SELECT * FROM t TABLESAMPLE (20 PERCENT) REPEATABLE (7) WHERE id > 1500", True),
        ("SELECT *, rand(1), randn(2), uuid(3), shuffle(array(1, 2, 3), 4) FROM t WHERE id > 1750", True),
        ("SELECT *, spark_partition_id() FROM t WHERE (p = 0 AND id > 5) OR (p = 2 AND id > 4010)", True),
        ("SELECT id, monotonically_increasing_id() FROM t ORDER BY id DESC LIMIT 5", True),
        ("SELECT id, rand(1) FROM t WHERE id > 5000 LIMIT 5", True),
        ("SELECT count(*), sum(id) FROM t TABLESAMPLE (20 PERCENT) REPEATABLE (7)", True),
        ("SELECT first(id), last(id), collect_list(id) FROM t WHERE id % 50 = 0", True),
        ("SELECT * FROM t WHERE id > 1750 LIMIT 70", True),
        ("SELECT * FROM t WHERE rand(1) < 0.2 AND id > 1750", False),
        (f"SELECT /*+ MERGE(small) */ id, rand(1) FROM {JOIN}", False),
    ],
)
def test_queries(spark, sql, is_taken_over):
    assert_as_without_winnow(spark, lambda: spark.rows(sql))
    assert ("WinnowScan" in spark.plan(sql)) == is_taken_over


@pytest.mark.parametrize(("source", "footers"), [("parquet", 0), ("winnow", 10)])
def test_a_sample_under_a_filter_still_skips(spark, root, source, footers):
    def split(source):
        table = spark.session.read.load(str(root / "t"), source, "id LONG, u SHORT, p INT")
        return table.where("id >= 5000").randomSplit([0.5, 0.5], 7)[0]

    with spark.using(enabled=False):
        expected = split("parquet").collect()
    with spark.using(driverFooters=footers):
        frame = split(source)
        assert frame.collect() == expected
    assert winnow.spark.scans(frame)[0]["row_groups_read"] == 3


@pytest.mark.parametrize("sql", ["SELECT * FROM t WHERE id > 1750", f"SELECT /*+ MERGE(small) */ * FROM {JOIN}"])
def test_a_later_sample_of_a_cached_frame(spark, sql):
    def sample():
        frame = spark.session.sql(sql).cache()
        frame.count()
        rows = frame.sample(0.2, 7).collect()
        frame.unpersist(blocking=True)
        return rows

    assert_as_without_winnow(spark, sample)


@pytest.mark.parametrize("sql", ["SELECT * FROM t WHERE id > 1750", "SELECT id, count(*) FROM t GROUP BY id"])
def test_a_later_sample_of_a_checkpoint(spark, sql):
    def sample():
        return spark.session.sql(sql).localCheckpoint().sample(0.2, 7).collect()

    assert_as_without_winnow(spark, sample)


def test_an_aggregate_gets_no_tasks_for_what_is_skipped(spark):
    def count_tasks(sql):
        return spark.session.sql(sql)._jdf.queryExecution().sparkPlan().collectLeaves().head().partitions().size()

    assert count_tasks("SELECT sum(id) FROM t WHERE id = 5") == 1
    assert count_tasks("SELECT id FROM t WHERE id = 5") > 3
