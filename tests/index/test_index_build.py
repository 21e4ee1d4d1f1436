"""Building an index: what each run does, its errors, and the command."""

import resource
import shutil
import signal
import subprocess
import sys
import threading

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

import winnow
from index.lakes import DEFINITION, FILES, ROWS, logs, path_of, segments_of, trace_of, write_logs
from spark.session import wait_until
from support import let_clock_tick, write
from winnow.cli import main

NEEDLE = f"FROM t WHERE trace_id = '{trace_of(ROWS + 1)}'"


@pytest.fixture
def root(tmp_path):
    write_logs(tmp_path / "logs")
    return tmp_path / "logs"


def covered(db, source):
    return {(part.part, part.expression): part.files for part in winnow.index_status(db.con, source)}


def test_a_run_does_only_what_has_changed(db, root):
    before = sorted(root.rglob("*"))
    first = winnow.index(db.con, root / "*/*.parquet", keys=["trace_id"], totals=["level", "day"])
    assert (first.folder, first.files, first.files_added) == (f"{root}.winnow", FILES, FILES)
    assert sorted(root.rglob("*")) == before
    [segment] = segments_of(root)
    assert winnow.index(db.con, root / "*/*.parquet").files_added == 0
    write_logs(root, [FILES])
    assert winnow.index(db.con, root / "*/*.parquet").files_added == 1
    assert segments_of(root)[0] == segment  # It isn't written again for one more file.
    path_of(root, 0).unlink()
    write(path_of(root, 2), logs(2, salt=1))
    assert set(covered(db, root).values()) == {FILES - 1}
    again = winnow.index(db.con, root / "*/*.parquet")
    assert (again.files, again.files_added, again.files_forgotten) == (FILES, 1, 1)
    assert winnow.index(db.con, root).files_forgotten == 0
    assert covered(db, root) == {("catalog", None): FILES, ("keys", "trace_id"): FILES, ("totals", "day, level"): FILES}
    assert sum(part.bytes for part in winnow.index_status(db.con, root)) == again.bytes
    assert again.bytes == sum(path.stat().st_size for path in segments_of(root))


def test_an_option_replaces_only_its_own_kind(db, root):
    winnow.index(db.con, root, keys=["trace_id"], words=["message"])
    winnow.index(db.con, root, keys=["ticket"], totals="level")
    assert [text for _, text in covered(db, root)] == [None, "ticket", "message", "level"]
    winnow.index(db.con, root, words=[], totals=[])
    assert [text for _, text in covered(db, root)] == [None, "ticket"]
    assert len(segments_of(root)) == 1


def test_a_narrower_glob_forgets_only_its_own_files(db, root):
    winnow.index(db.con, root, keys=["trace_id"])
    path_of(root, 0).unlink()
    path_of(root, 7).unlink()
    assert winnow.index(db.con, root / "day=0/*.parquet").files_forgotten == 1
    assert covered(db, root)["catalog", None] == FILES - 2


def test_small_segments_are_merged_and_lose_nothing(db, tmp_path):
    root, most = tmp_path / "logs", 0
    for number in range(20):
        winnow.index(db.con, write_logs(root, [number]), **DEFINITION)
        most = max(most, len(segments_of(root)))
        if number % 3 == 2:
            path_of(root, number - 2).unlink()
    assert most <= 3
    db.open(root / "*/*.parquet")
    for number in range(20):
        scan = db.check(f"FROM t WHERE trace_id = '{trace_of(number * ROWS + 9)}'")
        assert scan.files_opened == path_of(root, number).exists()
    assert db.check("SELECT service, sum(size) FROM t GROUP BY 1 ORDER BY 1").pages_read == 0
    assert db.check("SELECT ts FROM t WHERE message LIKE '%mismatch%'").files_opened == 1


def test_a_column_that_only_later_files_have(db, root):
    write(path_of(root, FILES), logs(FILES) | {"new": np.arange(ROWS)})
    winnow.index(db.con, root, keys=["NEW"])
    assert covered(db, root) == {("catalog", None): FILES + 1, ("keys", "NEW"): 1}
    assert db.open(root, "union_by_name = true").answer("SELECT ts FROM t WHERE new = 5")


def test_a_view_and_odd_names(db, tmp_path):
    root = tmp_path / "it's ünï [x] 100%"
    write(root / "a.b/c d.parquet", {'a "b".c': [1, 9], "S": [{"X y": "v"}] * 2})
    db.open(str(root).replace("[", "[[]") + "/*/*.parquet")
    winnow.index(db.con, "t", keys=['"a ""b"".c"', 's."x Y"'])
    assert db.check('FROM t WHERE "a ""b"".c" = 5').skipped["index_keys"]["files"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": ["nope"]}, 'the table has no column "nope"'),
        ({"keys": ["request.nope"]}, 'it has no field "nope"'),
        ({"keys": ["request"]}, "it is a struct"),
        ({"keys": ["size + 1"]}, "Give a column"),
        ({"keys": ["upper(email)"]}, "Give a column"),
        ({"keys": ["attrs->'order'"]}, "Give a column"),
        ({"keys": ["attrs->>'$.a[0]'"]}, "Give a column"),
        ({"keys": ["(" * 5000]}, "Give a column"),
        ({"keys": ["lower(size)"]}, "it isn't text"),
        ({"keys": ["day"]}, "it is a partition key"),
        ({"keys": [None]}, "must be a list of strings"),
        ({"words": ["size"]}, "it isn't text"),
        ({"words": ["lower(message)"]}, "only a key may be an expression"),
        ({"totals": ["duration"]}, "grouped by a float"),
        ({"totals": ["labels"]}, "elements of a list"),
    ],
)
def test_a_bad_definition_is_refused_and_the_old_index_stays(db, root, options, message):
    winnow.index(db.con, root, keys=["trace_id"])
    with pytest.raises(duckdb.Error, match=message):
        winnow.index(db.con, root, **options)
    assert db.open(root).check(NEEDLE).files_opened == 1


def test_a_bad_source_or_place_is_refused(db, root, tmp_path):
    with pytest.raises(duckdb.Error, match="No files found"):
        winnow.index(db.con, tmp_path / "none/*.parquet")
    db.rows("CREATE TABLE plain (x INT)")
    with pytest.raises(duckdb.Error, match="isn't one table of Parquet files"):
        winnow.index(db.con, "plain")
    for directory, message in (root / "within", "inside its table"), (path_of(root.with_name("f"), 0), "Cannot write"):
        root.with_name("f").touch()
        db.set(winnow_index_directory=directory)
        with pytest.raises(duckdb.IOException, match=message):
            winnow.index(db.con, root)
    assert not (root / "within").exists()


def test_no_index_is_written_inside_a_table(db, root, tmp_path):
    write(root / "day=1/more/a.parquet", logs(0))
    write_deltalake(tmp_path / "delta", pa.table({"n": [1]}))
    write(tmp_path / "delta/data/a.parquet", logs(0))
    for part in root / "day=1/more", tmp_path / "delta/data/*.parquet":
        with pytest.raises(duckdb.IOException, match="lies inside a table"):
            winnow.index(db.con, part)
    (tmp_path / "link").symlink_to(root)
    db.set(winnow_index_directory=tmp_path / "link")
    with pytest.raises(duckdb.IOException, match="inside its table"):
        winnow.index(db.con, root)
    assert list(tmp_path.rglob("*.winnow")) == []


def test_arrow_passes_over_the_index_of_a_folder_that_may_be_a_part(db, tmp_path):
    winnow.index(db.con, write(tmp_path / "env=prod/t/2024/a.parquet", {"n": [1]}))
    assert pq.read_table(tmp_path / "env=prod/t").num_rows == 1


def test_tables_in_one_folder_keep_their_own_definitions_and_are_dropped_apart(db, tmp_path):
    orders, customers, plain = (write(tmp_path / f"d/{name}.parquet", {name: [1, 9]}) for name in ("o", "c", "p"))
    winnow.index(db.con, orders, keys=["o"])
    winnow.index(db.con, customers, keys=["c"])
    assert [winnow.index(db.con, each).files_added for each in (orders, plain, customers)] == [0, 1, 0]
    assert winnow.drop_index(db.con, customers)
    assert db.open(orders).check("FROM t WHERE o = 5").skipped["index_keys"]
    assert db.open(customers).check("FROM t WHERE c = 5").files_not_indexed == 1


def test_a_part_of_a_table_neither_redefines_nor_drops_the_whole(db, root):
    winnow.index(db.con, root, keys=["trace_id"])
    winnow.index(db.con, path_of(root, 0), keys=["ticket"])
    assert winnow.index(db.con, root).files_added <= 1
    assert winnow.index(db.con, write_logs(root, [2 * FILES]).with_name(f"part-{2 * FILES}.*")).files_added == 1
    with pytest.raises(duckdb.InvalidInputException, match="also covers other files"):
        winnow.drop_index(db.con, root / "day=0/*.parquet")
    assert covered(db, root)["keys", "trace_id"] == FILES + 1
    shutil.rmtree(root)
    assert winnow.drop_index(db.con, root)
    assert segments_of(root) == []


def test_a_damaged_file_is_named_and_all_others_are_indexed(db, root):
    path_of(root, 2).write_bytes(b"not Parquet, though it is long enough")
    with pytest.raises(duckdb.InvalidInputException, match=r"part-2\.parquet"):
        winnow.index(db.con, root, keys=["trace_id"])
    path_of(root, 2).unlink()
    assert winnow.index(db.con, root).files_added == 0


def test_a_full_disk_leaves_the_old_index(db, root):
    winnow.index(db.con, root, keys=["trace_id"])
    before = sorted(segments_of(root)[0].parent.iterdir())

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    command = [sys.executable, "-B", "-m", "winnow", "index", root, "--keys", "ticket"]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert done.returncode == 1
    assert f'Cannot write "{root}.winnow/' in done.stderr
    assert sorted(segments_of(root)[0].parent.iterdir()) == before
    assert db.open(root).check(NEEDLE).files_opened == 1


def test_it_keeps_to_the_memory_limit_and_resumes_after_an_interrupt(tmp_path):
    root, rng, files = tmp_path / "t", np.random.default_rng(0), 60
    for number in range(files):
        write(root / f"{number}.parquet", {"a": rng.integers(0, 2**60, 150_000)}, use_dictionary=False)
    let_clock_tick()
    with winnow.connect(config={"memory_limit": "16MB", "threads": 2}) as con:  # The terms alone take 36 MB.
        stopper = threading.Thread(target=lambda: wait_until(lambda: segments_of(root)) and con.interrupt())
        stopper.start()
        with pytest.raises(duckdb.InterruptException):
            winnow.index(con, root, keys=["a"])
        stopper.join()
        assert 0 < winnow.index(con, root).files_added < files
        assert winnow.index_status(con, root)[1].files == files
    assert len(segments_of(root)) == 1
    assert segments_of(root)[0].stat().st_size < 3 * files * 150_000


def test_one_directory_holds_the_indexes_of_several_tables(db, tmp_path):
    db.set(winnow_index_directory=tmp_path / "indexes")
    roots = [tmp_path / "a/logs", tmp_path / "b/logs"]
    for root in roots:
        winnow.index(db.con, write_logs(root), keys=["trace_id"])
        assert list(root.parent.iterdir()) == [root]
    assert winnow.drop_index(db.con, roots[0]).startswith(f"{tmp_path}/indexes/logs-")
    assert [db.open(root).check(NEEDLE).files_opened for root in roots] == [FILES, 1]


def test_the_command(root, capsys):
    def command(*words):
        return main(["index", f"{root}/*/*.parquet", *words]), "".join(capsys.readouterr())

    assert command("--status") == command("--drop") == (0, "There is no index.\n")
    code, printed = command("--keys", "trace_id", "lower(email)", "--words", "message", "--totals", "service", "level")
    assert (code, printed.startswith(f"Indexed {FILES} new or changed of {FILES} files")) == (0, True)
    lines = command("--status")[1].splitlines()
    assert [line.split()[0] for line in lines[2:]] == ["catalog", "keys", "keys", "words", "totals"]
    assert all(line.endswith(f"{FILES} of {FILES}") for line in lines[2:])
    assert command("--keys", "nope")[0] == 1
    notes = segments_of(root)[0].with_name("notes.txt")
    notes.touch()
    assert command("--drop") == (0, f"Removed the index in {root}.winnow\n")
    assert list(notes.parent.iterdir()) == [notes]
    assert len(list(root.glob("*/*"))) == FILES


def test_explain_builds_no_index(db, root):
    with pytest.raises(duckdb.Error, match="winnow_index"):
        winnow.explain(db.con, f"FROM winnow_index('{root}')")
    assert not segments_of(root)
