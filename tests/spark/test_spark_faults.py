"""On Spark, a fault is an exception that names the file, and leaves no native memory behind."""

import threading

import pytest

from spark.session import wait_until
from support import write

SLEEP = "java_method('java.lang.Thread', 'sleep', 5L + 0 * n)"


@pytest.fixture
def files(spark, tmp_path):
    paths = [write(tmp_path / f"f{number}.parquet", {"n": range(20_000)}) for number in range(2)]
    spark.open(tmp_path)
    return paths


@pytest.mark.parametrize(
    ("place", "cause"), [(slice(-4, None), "magic bytes"), (slice(-600, -8), "footer is corrupt"), (slice(4, 99), "")]
)
@pytest.mark.parametrize("footers", [0, 10])
def test_damaged_bytes(spark, files, tmp_path, place, cause, footers):
    data = bytearray(files[1].read_bytes())
    data[place] = b"\xff" * len(data[place])
    files[1].write_bytes(data)
    spark.open(tmp_path, schema="n LONG")
    with spark.using(driverFooters=footers), pytest.raises(Exception, match=f'Cannot read ".*f1.parquet": .*{cause}'):
        spark.rows("SELECT sum(n) FROM t")
    wait_until(lambda: spark.live_bytes() == 0)


def test_a_file_that_changes_between_planning_and_reading(spark, files):
    rows = spark.session.table("t")._jdf.queryExecution().toRdd()
    assert rows.count() == 40_000
    write(files[0], {"n": range(1, 20_001)})
    with pytest.raises(Exception, match=r'f0\.parquet": it has changed since Spark listed it'):
        rows.count()
    files[0].unlink()
    with pytest.raises(Exception, match=r'f0\.parquet": No such file'):
        rows.count()


def test_memory_is_freed_when_a_task_ends_early_or_fails(spark, files):
    assert len(spark.rows("SELECT * FROM t WHERE rand() < 2 + n LIMIT 1")) == 1
    assert spark.live_bytes() == 0
    with pytest.raises(Exception, match="above the scan"):
        spark.rows("SELECT IF(n = 5000, raise_error('above the scan'), 0) FROM t")
    wait_until(lambda: spark.live_bytes() == 0)


def test_memory_outlives_a_task_while_another_thread_feeds_a_script_from_it(spark, files):
    assert spark.rows("SELECT * FROM (SELECT TRANSFORM(n) USING 'cat' AS (n) FROM t) LIMIT 1") == [("0",)]
    wait_until(lambda: spark.live_bytes() == 0)


def test_memory_is_freed_when_a_query_is_cancelled(spark, files):
    errors = []

    def query():
        try:
            spark.rows(f"SELECT count(*) FROM t WHERE {SLEEP} IS NOT NULL")
        except Exception as error:
            errors.append(str(error))

    thread = threading.Thread(target=query)
    thread.start()
    wait_until(lambda: spark.live_bytes() > 0)
    spark.session.sparkContext.cancelAllJobs()
    thread.join()
    assert "cancelled" in errors[0]
    wait_until(lambda: spark.live_bytes() == 0)
