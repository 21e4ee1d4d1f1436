"""Plans, batches and caches stay within bounds."""

import subprocess
import sys

import numpy as np
import pytest

from support import quote, write

ROWS = 30_000


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """One row group of 150 MB once it is decompressed, in pages of 1 MB."""
    columns = {
        "id": np.arange(ROWS),
        "score": np.random.default_rng(0).permutation(ROWS),
        "body": [f"{i:09}" + "abcdefghij" * 500 for i in range(ROWS)],
    }
    return write(tmp_path_factory.mktemp("wide") / "t.parquet", columns, write_batch_size=64, compression="zstd")


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("ORDER BY score LIMIT 500", 500),
        ("WHERE score < 500", 500),
        ("WHERE body LIKE '%00abc%'", ROWS // 100),
        ("WHERE score < 500 ORDER BY body DESC LIMIT 400", 400),
        ("WHERE score < 500 ORDER BY id DESC", 500),
    ],
)
def test_rows_that_lie_far_apart_are_fetched_a_few_pages_at_a_time(db, wide, rest, count):
    db.set(threads=2, memory_limit="100MB")
    rows = db.rows(f"FROM {quote(wide)} {rest}")
    assert len({row[0] for row in rows}) == count
    assert all(int(body[:9]) == number for number, _, body in rows)


def test_a_filter_over_many_layers_is_not_inlined_without_limit(db, file):
    db.open(write(file, {"x": range(1000)}))
    layers = ", ".join(
        f"c{n + 1} AS (SELECT CASE WHEN x > {n} THEN x - 1 ELSE x + 2 END AS x FROM c{n})" for n in range(9)
    )
    sql = f"WITH c0 AS (FROM t), {layers} SELECT count(*) FROM c9 WHERE x > 100"
    assert db.plan(sql).count("CASE") < 100
    db.check(sql)


HEAP_GROWTH = """
import ctypes, sys, winnow
class Heap(ctypes.Structure):
    _fields_ = [("sizes", ctypes.c_size_t * 10)]
mallinfo2 = ctypes.CDLL(None).mallinfo2
mallinfo2.restype = Heap
held = lambda: mallinfo2().sizes[4] + mallinfo2().sizes[7]
con = winnow.connect(config={"winnow_cache_memory": "3MB", "threads": 1})
before = held()
for sql in sys.argv[1:]:
    con.execute(sql).fetchall()
print(held() - before)
"""


def test_all_the_caches_keep_to_one_budget_as_their_entries_grow(tmp_path):
    text = [f"{n * 7919 % 10_000:0100}" for n in range(10_000)]
    first = write(tmp_path / "0.parquet", {"x": text}, write_page_index=True, max_rows_per_page=100)
    for number in range(1, 400):
        (tmp_path / f"{number}.parquet").hardlink_to(first)
    sql = f"SELECT count(*) FROM {quote(tmp_path / '*.parquet')} WHERE x = '{text[5]}'"
    done = subprocess.run([sys.executable, "-c", HEAP_GROWTH, sql], capture_output=True, check=True, text=True)
    assert int(done.stdout) < 4_500_000
