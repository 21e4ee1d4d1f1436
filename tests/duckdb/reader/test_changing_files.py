"""A query sees the files as they are, and finishes wherever stock DuckDB would."""

import os
import shutil

import duckdb
import fsspec
import numpy as np
import pyarrow.parquet as pq
import pytest

from support import let_clock_tick, quote, write

FILES = 6


def write_version(path, number, version):
    """Two row groups. A later version has other bounds, and fewer rows."""
    ids = np.arange(200 - 20 * version) + 1000 * number + 300 * version
    return write(
        path, {"id": ids, "version": np.full(len(ids), version), "n": np.full(len(ids), number)}, row_group_size=100
    )


def replace(path, number):
    write_version(path.with_suffix(".new"), number, 1).rename(path)


def chmod(path, _):
    path.chmod(0o600)


def link(path, _):
    path.with_suffix(".link").hardlink_to(path)


def once_in_a_query(db, action):
    """Makes `trip(x)`, which is true, and runs `action` the first time that it sees a row."""
    done = []

    def trip(_):
        if not done:
            done.append(action())
        return True

    db.con.create_function("trip", trip, ["BIGINT"], "BOOLEAN")
    return done


@pytest.mark.parametrize("change", [replace, chmod, link])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n, version, id FROM t WHERE trip(id)",
        "SELECT n, version, id FROM t WHERE trip(id) ORDER BY id DESC LIMIT 5000",
        "SELECT n, version, id FROM t WHERE trip(id) ORDER BY id",
        "SELECT n, version, id FROM t JOIN range(9000) r(id) USING (id) WHERE trip(id + n) ORDER BY id DESC LIMIT 5000",
    ],
)
def test_a_scan_finishes_with_one_version_of_each_file(db, tmp_path, change, sql):
    paths = [write_version(tmp_path / f"{number}.parquet", number, 0) for number in range(FILES)]
    let_clock_tick()
    db.open(tmp_path / "*.parquet").set(threads=1)
    done = once_in_a_query(db, lambda: [change(path, number) for number, path in enumerate(paths)])
    rows = db.rows(sql)
    assert done
    for number in range(FILES):
        [version] = {version for n, version, _ in rows if n == number}
        first = 1000 * number + 300 * version
        assert sorted(i for n, _, i in rows if n == number) == list(range(first, first + 200 - 20 * version))


def test_a_lone_file_that_the_plan_rests_on_may_be_replaced(db, file, tmp_path):
    write_version(file, 0, 0)
    let_clock_tick()
    once_in_a_query(db, lambda: replace(file, 0))
    db.con.execute("CREATE TABLE big AS SELECT range % 1000 AS id FROM range(100000)")
    sql = (
        f"WITH first AS MATERIALIZED (FROM big WHERE trip(id)) SELECT count(*) FROM first JOIN {quote(file)} USING (id)"
    )
    assert db.rows(sql) in ([(20_000,)], [(18_000,)])


@pytest.fixture
def tree(db, tmp_path):
    db.con.execute(
        f"COPY (SELECT i, i % 6 AS p FROM range(600) t(i)) TO {quote(tmp_path)} (FORMAT parquet, PARTITION_BY p)"
    )
    db.con.execute("CREATE TABLE names AS SELECT range AS p FROM range(9)")
    let_clock_tick()
    return f"{quote(tmp_path / '*/*.parquet')}"


def test_a_copy_onto_its_own_source_never_succeeds_with_rows_missing(db, tmp_path, tree):
    # DuckDB empties the folder while the scan starts, so either may come first.
    copy = f"COPY (FROM {tree} JOIN names USING (p)) TO {quote(tmp_path)} (FORMAT parquet, PARTITION_BY p, OVERWRITE)"
    try:
        db.rows(copy)
    except duckdb.IOException as error:
        outcome = str(error)
    else:
        outcome = db.rows(f"SELECT count(DISTINCT i) FROM {tree}")
    assert outcome == [(600,)] or "data_0.parquet" in outcome


def test_a_statement_that_writes_reads_the_files_of_its_bind(db, tmp_path, tree):
    once_in_a_query(db, lambda: shutil.copy(tmp_path / "p=5/data_0.parquet", tmp_path / "p=5/later.parquet"))
    db.rows(f"CREATE TABLE copied AS FROM {tree} WHERE p IN (SELECT p FROM names WHERE trip(p))")
    assert db.rows("SELECT count(*) FROM copied") == [(600,)]


@pytest.mark.parametrize("condition", ["true", "p >= 4"])
def test_a_folder_that_vanishes_after_the_bind_is_an_error(db, tmp_path, tree, condition):
    once_in_a_query(db, lambda: shutil.rmtree(tmp_path / "p=5"))
    with pytest.raises(duckdb.IOException, match="p=5"):
        db.rows(f"SELECT sum(i) FROM {tree} WHERE p IN (SELECT p FROM names WHERE trip(p)) AND {condition}")


@pytest.mark.parametrize(
    "name", ["_started_orders.parquet", "_committed_1.parquet", "_committed_2024", "_SUCCESS", "_metadata"]
)
def test_a_data_file_is_never_taken_for_a_marker(db, tmp_path, name):
    write(tmp_path / "a.parquet", {"x": [1]})
    write(tmp_path / name, {"x": [2]})
    (tmp_path / "_started_8034659201735561").write_bytes(b"")
    (tmp_path / "_committed_8034659201735561").write_text('{"added": ["a.parquet"], "removed": []}')
    summary = pq.read_metadata(tmp_path / "a.parquet")
    summary.set_file_path("a.parquet")
    summary.write_metadata_file(tmp_path / "_common_metadata")
    assert db.rows(f"SELECT sum(x) FROM read_parquet({quote(tmp_path / '*')})") == [(3,)]

    store = fsspec.filesystem("memory")
    store.put(f"{tmp_path}/", f"/{tmp_path.name}", recursive=True)
    db.con.register_filesystem(store)
    assert db.rows(f"SELECT sum(x) FROM read_parquet('memory:///{tmp_path.name}/*')") == [(3,)]


def test_a_scan_leaves_no_file_open(db, tmp_path):
    for number in range(FILES):
        write_version(tmp_path / f"{number}.parquet", number, 0)
    db.open(tmp_path / "*.parquet")
    for sql in "FROM t LIMIT 1", "FROM t ORDER BY id", "FROM t WHERE id % 7 = 0 ORDER BY version, id DESC LIMIT 3":
        db.check(sql)
    with os.scandir("/proc/self/fd") as descriptors:
        assert not [each for each in descriptors if str(tmp_path) in os.path.realpath(each)]
