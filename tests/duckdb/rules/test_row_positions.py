"""OFFSET and USING SAMPLE choose rows by their positions."""

from collections import Counter

import numpy as np
import pytest

from support import let_clock_tick, write

SIZES = [4000, 0, 1000, 3000]


@pytest.fixture
def uneven(db, tmp_path):
    for number, size in enumerate(SIZES):
        ids = np.arange(size) + sum(SIZES[:number])
        layout = {"row_group_size": 700, "max_rows_per_page": 100, "write_page_index": True, "use_dictionary": False}
        write(tmp_path / f"{number}.parquet", {"id": ids, "tied": ids // 900}, **layout)
    let_clock_tick()
    db.open(tmp_path / "*.parquet").set(winnow_multi_pass_threshold=0)
    return db


@pytest.mark.parametrize("offset", [1, 699, 700, 3999, 4000, 7999, 8000, 9000])
@pytest.mark.parametrize("rows", ["FROM t", "FROM t WHERE id > 150", "FROM t ORDER BY tied DESC, id"])
def test_an_offset_at_each_edge(uneven, rows, offset):
    uneven.answer(f"{rows} LIMIT 3 OFFSET {offset}")
    uneven.set(threads=1)  # Another thread may start a row group before the boundary has passed it.
    assert uneven.check(f"{rows} LIMIT 3 OFFSET {offset}").row_groups_read <= 4


def test_a_prepared_offset_starts_afresh(uneven):
    uneven.rows("PREPARE page AS SELECT id FROM t LIMIT 1 OFFSET 5000")
    assert [uneven.rows("EXECUTE page") for _ in range(3)] == [[(5000,)]] * 3


def test_a_sample_is_uniform_over_files_of_any_size(uneven):
    samples = [uneven.rows("SELECT id FROM t USING SAMPLE 100 ROWS") for _ in range(40)]
    assert "sample" in uneven.scan().skipped
    assert all(len(set(sample)) == 100 and sample != sorted(sample) for sample in samples)
    thousands = Counter(row_id // 1000 for sample in samples for (row_id,) in sample)
    assert all(350 < thousands[each] < 650 for each in range(8))  # That is seven standard deviations.


def test_a_repeatable_sample_repeats(uneven):
    sql = "SELECT id FROM t USING SAMPLE reservoir(10 ROWS) REPEATABLE (7)"
    rows = uneven.rows(sql)
    uneven.set(winnow_disabled_rules="sample")
    assert rows == uneven.rows(sql)
