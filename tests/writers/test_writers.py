"""Files that real releases wrote with false statistics. `make test-writers` tries many more releases and columns."""

import duckdb
import pytest

from writers.audit import audit
from writers.kept import FOLDER, KEPT
from writers.shapes import load_plain_table, wrong_answers

each_file = pytest.mark.parametrize("kept", KEPT, ids=lambda kept: kept.path.stem)


def test_no_file_is_left_out():
    assert set(FOLDER.iterdir()) == {kept.path for kept in KEPT}


@each_file
def test_the_file_has_its_fault(kept):
    assert kept.fault in audit(kept.path)


def test_the_plain_table_has_the_values_that_a_false_null_count_hides(tmp_path):
    with duckdb.connect() as plain:
        load_plain_table(plain, FOLDER / "polars-1.44.2-pages.parquet", tmp_path)
        assert plain.execute("SELECT count(*), count(half) FROM t").fetchall() == [(768, 384)]


@each_file
def test_every_answer_is_a_plain_tables(kept):
    wrong = wrong_answers(kept.path, lambda trial: trial.column in kept.columns.split())
    assert not wrong, "\n".join(wrong.values())


@each_file
def test_winnow_reads_the_file_itself_and_skips_by_a_sound_column(db, kept):
    assert db.open(kept.path).check("SELECT team FROM t WHERE id = 700").row_groups_read == 1
