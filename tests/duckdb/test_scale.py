"""Many files, columns, row groups and connections. `bench/growth.py` times them at full size."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pytest

from support import edit_footer, let_clock_tick, write


@pytest.fixture(scope="module")
def many_files(tmp_path_factory):
    """Their keys overlap, so that a top-N or a sort needs them all at once."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(1000):
        write(folder / f"p={number // 2}/{number}.parquet", {"x": [number, 5000 - number], "s": ["a", "b"]})
    let_clock_tick()
    return folder


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, **options)


def test_a_thousand_files_need_few_descriptors(many_files):
    script = """if True:
        import resource, sys, winnow
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        con = winnow.connect(config={"threads": 16})
        for options in ("", ", union_by_name = true"):
            con.execute(f"CREATE OR REPLACE VIEW t AS FROM read_parquet('{sys.argv[1]}/*/*'{options})")
            for sql in ("FROM t", "FROM t ORDER BY x", "FROM t WHERE x % 7 < 9 ORDER BY x LIMIT 1500",
                        "FROM t QUALIFY rank() OVER (PARTITION BY p ORDER BY x) = 1", "FROM t JOIN t u USING (x)"):
                print(len(con.execute(sql).fetchall()))"""
    assert python(script, many_files).communicate()[0].split() == [b"2000", b"2000", b"1500", b"500", b"2000"] * 2


def test_a_small_cache_evicts_and_the_answer_stays(db, many_files):
    db.open(many_files / "*/*")
    sql = "FROM t WHERE x = 7777"
    uncached = db.check(sql).bytes_read
    assert db.check(sql).bytes_read == 0
    db.set(winnow_cache_memory="100KB")
    assert db.check(sql).bytes_read > uncached * 0.8


def test_a_lone_files_columns_are_kept_until_it_or_a_setting_changes(db, file):
    sql = f"FROM '{file}'"
    db.con.unregister_filesystem("winnow-schema")  # So that each bind of DuckDB's shows in its log.

    def opens_by_duckdb():
        db.con.execute("CALL truncate_duckdb_logs(); CALL enable_logging('FileSystem')")
        db.rows(sql)
        return len(db.rows("FROM duckdb_logs_parsed('FileSystem') WHERE op = 'OPEN'"))

    write(file, {"x": [b"a"]})
    let_clock_tick()
    assert opens_by_duckdb() > 0
    assert opens_by_duckdb() == 0
    assert str(file) not in [os.path.realpath(entry) for entry in Path("/proc/self/fd").iterdir()]
    assert db.rows(sql) == [(b"a",)]
    db.set(binary_as_string=True)
    assert db.rows(sql) == [("a",)]
    write(file, {"y": [1], "z": [2]})
    let_clock_tick()
    assert db.rows(sql) == [(1, 2)]
    db.set(winnow_cache_memory="0B")
    assert opens_by_duckdb() > 0


def test_a_filter_on_a_hive_key_finds_its_folders_among_many(db, many_files):
    db.open(many_files / "*/*", "hive_types = {'p': INTEGER}")
    for condition, folders in (("p = 64", 1), ("p IN (0, 63, 499)", 3), ("p + 1 > 490", 10), ("p IS NULL", 0)):
        scan = db.check(f"FROM t WHERE {condition}")
        assert scan.files_opened == 2 * folders
        assert scan.skipped["partition_folders"]["files"] >= 1000 - 2 * (folders + 1)
    db.open(many_files / "*/*", "hive_types = {'p': VARCHAR}")
    assert db.check("FROM t WHERE p > '9'").files_opened == 20


def test_two_thousand_columns(db, file):
    row_groups = [{f"c{column}": [column + first, column + first + 1] for column in range(2000)} for first in (0, 2)]
    db.open(write(file, *row_groups))
    assert db.check("FROM t ORDER BY c1999 DESC LIMIT 1").row_groups_read == 1
    assert db.check("SELECT c7 FROM t WHERE c1000 = 1000").pages_read == 4


def test_ten_thousand_row_groups(db, file):
    db.open(write(file, {"x": np.arange(30_000)}, row_group_size=3))
    assert db.check("FROM t ORDER BY x DESC LIMIT 4").row_groups_read == 2
    assert db.check("FROM t").row_groups_read == 10_000


def test_pages_that_lie_past_4_gib(db, file):
    hole = 5 << 30

    def shift(metadata):
        for row_group in metadata.row_groups:
            entry = row_group.columns[0].meta_data
            entry[9], entry[11] = entry[9] + hole, entry[11] + hole  # Where its data and its dictionary start.

    edit_footer(write(file, {"x": [1, 2]}, {"x": [3, 4]}), shift)
    data = file.read_bytes()
    with file.open("wb") as sparse:
        sparse.write(data[:4])
        sparse.seek(hole + 4)
        sparse.write(data[4:])
    assert db.open(file).answer("FROM t ORDER BY x DESC LIMIT 3") == [4, 3, 2]


def test_sixteen_connections_while_files_are_added_and_replaced(db, tmp_path):
    """Each version of a file has one value in its 3,000 rows. An answer is of whole versions, or an error."""
    versions = [write(tmp_path / f"{x}", {"x": [x] * 3000, "y": [x] * 3000}, row_group_size=1000) for x in range(8)]

    def put(number, version):
        (folder := tmp_path / f"t/p={number % 4}").mkdir(parents=True, exist_ok=True)
        shutil.copy(versions[version], tmp_path / "new")
        (tmp_path / "new").replace(folder / f"{number}.parquet")

    def change():
        for turn in range(10**9):
            put(turn % 40, turn // 3 % 8)
            if done.wait(0.002):
                return

    def ask(number):
        sql = [
            "SELECT bool_and(n = 3000 AND a = b) FROM (SELECT count(*) n, min(x) a, max(y) b FROM t GROUP BY filename)",
            "SELECT count(*) = 5 AND bool_and(x = y) FROM (FROM t WHERE y >= 0 ORDER BY x DESC LIMIT 5)",
            "SELECT sum(x) % 3000 = 0 AND sum(x) = sum(y) FROM t WHERE p = 1",
            "SELECT bool_and(x = y) FROM (FROM t QUALIFY row_number() OVER (PARTITION BY p ORDER BY x) = 1)",
        ][number % 4]
        answers = []
        with db.con.cursor() as cursor:
            while len(answers) < 10:
                try:
                    answers += cursor.execute(sql).fetchall()
                except duckdb.IOException as error:
                    if "changed while the query" not in str(error):
                        raise
        return answers

    for number in range(8):
        put(number, 0)
    db.con.execute(f"CREATE VIEW t AS FROM read_parquet('{tmp_path}/t/*/*', filename = true)")
    done = threading.Event()
    with ThreadPoolExecutor(17) as pool:
        changer = pool.submit(change)
        try:
            answers = list(pool.map(ask, range(16)))
        finally:
            done.set()
        changer.result()
    assert answers == [[(True,)] * 10] * 16


def test_a_file_that_is_written_over_in_a_query_is_an_error(db, file, tmp_path):
    options = {"compression": "none", "use_dictionary": False}
    write(file, {"x": np.full(2_000_000, 1)}, row_group_size=2_000_000, **options)
    other = write(tmp_path / "other", {"x": np.full(2_000_000, 2)}, row_group_size=2_000_000, **options).read_bytes()
    let_clock_tick()
    db.set(threads=1)
    result = db.con.execute(f"FROM '{file}'")
    assert result.fetchone() == (1,)
    with file.open("r+b") as same:
        same.write(other)
    with pytest.raises(duckdb.Error, match="changed while the query was reading it"):
        result.fetchall()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(hash(s)) FROM {}",
        "FROM {} WHERE hash(s) = 1",
        "FROM {} WHERE hash(s) = 1 ORDER BY x LIMIT 1",
        "FROM {} WHERE hash(s) = 1 QUALIFY rank() OVER (PARTITION BY s ORDER BY x) = 1",
    ],
)
def test_ctrl_c_ends_a_query_that_would_take_long(file, query):
    write(file, {"x": np.zeros(10**6, np.int64), "s": np.arange(10**6)})
    script = """if True:
        import sys, winnow
        con = winnow.connect(config={"threads": 2})
        con.execute("SET enable_progress_bar = false")
        try:
            print(flush=True)
            con.execute(sys.argv[2].format("read_parquet($1)"), [[sys.argv[1]] * 100_000]).fetchall()
        except (KeyboardInterrupt, RuntimeError):
            print(con.execute("SELECT 'stopped'").fetchone()[0])"""
    with python(script, file, query) as process:
        process.stdout.readline()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(1)
        os.kill(process.pid, signal.SIGINT)
        try:
            assert process.communicate(timeout=120)[0].strip() == b"stopped"
        finally:
            process.kill()


def test_a_result_that_is_dropped_leaves_its_transaction_usable(db, file):
    write(file, {"x": np.arange(10**6)})
    db.set(threads=4)
    db.con.execute("BEGIN")
    for _ in range(10):
        rows = db.con.sql(f"FROM read_parquet({[str(file)] * 1000}) WHERE hash(x) % 10 = 0").to_arrow_reader(100)
        assert rows.read_next_batch()
        del rows
        assert db.con.sql(f"SELECT max(x) FROM read_parquet('{file}', union_by_name = true)").fetchall() == [(999_999,)]
    db.con.execute("COMMIT")
