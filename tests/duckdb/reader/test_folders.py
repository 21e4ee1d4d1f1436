"""A Hive folder that a filter rules out is not listed, and that changes neither columns nor rows."""

import ctypes
import os
import struct

import pytest

from support import let_clock_tick, quote, write


class OpenedFolders:
    """Asks the kernel which of some folders are opened."""

    def __init__(self, folders):
        in_open = 0x20
        libc = ctypes.CDLL(None)
        self.events = os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0)
        self.names = {libc.inotify_add_watch(self.events.fileno(), bytes(path), in_open): path.name for path in folders}

    def take(self):
        opened = set()
        data = self.events.read() or b""
        while data:
            watch, _, _, length = struct.unpack_from("iIII", data)
            opened.add(self.names[watch])
            data = data[16 + length :]
        return opened


@pytest.fixture
def root(tmp_path):
    for number, region in enumerate(["asia", "eu", "mars", "us", "venus"]):
        for part in "ab":
            write(tmp_path / f"region={region}" / f"{part}.parquet", {"x": [number]})
    let_clock_tick()
    return tmp_path


@pytest.mark.parametrize("glob", ["*/*.parquet", "**/*.parquet", ""])
def test_only_the_first_folder_and_those_that_pass_are_opened(db, root, glob):
    if glob != "*/*.parquet" and (root / "region=us").stat().st_nlink != 2:
        pytest.skip("this file system doesn't tell which folders have none within them")
    opened = OpenedFolders(root.iterdir())
    with opened.events:
        assert db.rows(f"SELECT x FROM read_parquet({quote(root / glob)}) WHERE upper(region) = 'US'") == [(3,), (3,)]
        assert opened.take() == {"region=asia", "region=us"}
    assert (db.scan().files_total, db.scan().files_opened) == (10, 2)


def test_files_at_any_depth(db, root):
    write(root / "region=us" / "late" / "deep" / "a.parquet", {"x": [7]})
    write(root / "region=us" / "late" / "b.parquet", {"x": [8]})
    write(root / "region=venus" / "late" / "b.parquet", {"x": [9]})
    assert db.open(root / "**/*.parquet").answer("SELECT x FROM t WHERE region = 'us'") == [3, 3, 8, 7]


def test_a_join_rules_folders_out_too(db, root):
    scan = db.open(root / "*/*.parquet").check("SELECT x FROM t JOIN (VALUES ('us')) v(region) USING (region)")
    assert scan.skipped["partition_folders"]["files"] == 6


def test_new_files_and_folders_are_seen(db, root):
    sql = f"SELECT x FROM {quote(root / '*/*.parquet')} WHERE region >= 'v'"
    assert db.rows(sql) == [(4,), (4,)]
    write(root / "region=venus" / "c.parquet", {"x": [5]})
    write(root / "region=x" / "a.parquet", {"x": [6]})
    assert db.rows(sql) == [(4,), (4,), (5,), (6,)]


@pytest.mark.parametrize(("has_file", "key_type"), [(True, "VARCHAR"), (False, "BIGINT")])
def test_a_folder_decides_a_type_only_if_it_has_files(db, tmp_path, has_file, key_type):
    for key in [1, 2, 3, 4]:
        write(tmp_path / f"p={key}" / "a.parquet", {"x": [key]})
    for name in "p=other", "_temporary":
        (tmp_path / name).mkdir()
    if has_file:
        write(tmp_path / "p=other" / "a.parquet", {"x": [0]})
    assert db.open(tmp_path / "*/*.parquet").answer("SELECT typeof(p) FROM t WHERE p = '3'") == [key_type]


@pytest.mark.parametrize("within", ["*.parquet", "data/*.parquet", "data/a.parquet"])
def test_files_keep_their_order_and_their_numbers(db, tmp_path, within):
    for number, key in enumerate(["a", "a-b", "a[0]", "b", "b-c", "c"]):
        write(tmp_path / f"p={key}" / within.replace("*", "a"), {"x": [number]})
    db.open(tmp_path / "p=*" / within)
    db.answer("SELECT x FROM t WHERE p <> 'a' AND p <> 'c'")
    db.answer("SELECT x FROM t WHERE p >= 'b'")
    assert db.rows(f"SELECT file_index FROM {quote(tmp_path / 'p=*' / within)} WHERE p = 'c'") == [(5,)]
