"""The folder that advise proposes lies outside the table, however little of it a query names."""

from contextlib import chdir

import fsspec
import pytest

import winnow
from support import write
from winnow._report.destination import Destinations
from winnow._report.trace import trace

FILES = {
    "hive": ["hive/y=1/d=1/a", "hive/y=1/d=2/a"],
    "dated": ["dated/2024/12/a", "dated/2025/01/a"],
    "named": ["named/eu/a", "named/us/a"],
    "flat": ["flat/a", "flat/b"],
    "paimon": ["wh/sales.db/orders/bucket-0/a"],
    "delta": ["delta/a"],
    "alone": ["alone"],
    "copied": ["copied/a", "copied_sorted/a"],
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = tmp_path_factory.mktemp("folders") / "lake"
    for table, files in FILES.items():
        for name in files:
            write(lake / f"{name}.parquet", {f"of_{table}": [1]})
    (lake / "wh/sales.db/orders/schema").mkdir()
    (lake / "wh/sales.db/orders/schema/schema-0").touch()
    (lake / "delta/_delta_log").mkdir()
    (lake / "hive/latest").symlink_to("y=1/d=2")
    (lake / "links").mkdir()
    (lake / "links/inside").symlink_to("../hive/y=1")
    return lake


def folders(con, *sources):
    scans = [scan for source in sources for scan in trace(con, f"FROM read_parquet({source})")]
    return list(map(Destinations(con, scans).folder_for, scans))


@pytest.mark.parametrize(
    ("cwd", "source", "folder"),
    [
        ("", "'hive/*/*/*.parquet'", "hive_sorted"),
        ("", "'hive/y=1/d=2/*.parquet'", "hive_sorted"),
        ("", "'./hive/y=1/d=2/a.parquet'", "hive_sorted"),
        ("", "'hive/y=1'", "hive_sorted"),
        ("", "['hive/y=1/d=1/a.parquet', 'hive/y=1/d=2/*.parquet']", "hive_sorted"),
        ("", "'hive/latest/*.parquet'", "latest_sorted"),
        ("links", "'inside/d=1/*.parquet'", "inside_sorted"),
        ("hive/y=1/d=1", "'*.parquet'", "{lake}/hive_sorted"),
        ("hive/y=1/d=1", "'../d=2/a.parquet'", "{lake}/hive_sorted"),
        ("", "'dated/2025/01/*.parquet'", "dated_sorted"),
        ("", "'named/eu/*.parquet'", "named_sorted"),
        ("", "'named/eu/a.parquet'", "named_sorted"),
        ("", "'{lake}/flat/a.parquet'", "{lake}/flat_sorted"),
        ("flat", "'**/*.parquet'", "{lake}/flat_sorted"),
        ("", "'fl*/*.parquet'", "{lake}_sorted"),
        ("", "'wh/sales.db/orders/bucket-0/*.parquet'", "wh/sales.db_sorted"),
        ("", "'delta/a.parquet'", "delta_sorted"),
        ("", "'alone.parquet'", "alone_sorted"),
        ("", "'copied/*.parquet'", "copied_sorted1"),
    ],
)
def test_on_disk(db, lake, cwd, source, folder):
    with chdir(lake / cwd):
        assert folders(db.con, source.format(lake=lake)) == [folder.format(lake=lake)]


def test_each_table_gets_its_own_and_none_lies_in_another(db, lake):
    with chdir(lake):
        assert folders(db.con, "'flat/a.parquet'", "'flat/b.parquet'") == ["flat_sorted", "flat_sorted1"]
        assert folders(db.con, "'alone.parquet'", "'**/b.parquet'")[0] == str(lake.parent / "alone_sorted")


def test_in_an_object_store(lake, tmp_path):
    store = fsspec.filesystem("memory")
    for key in "lake/events/eu/a", "lake/hive/d=1/a", "hive_sorted/a", "d=1/a":
        store.put_file(lake / "alone.parquet", f"/folders/{key}.parquet")
    with winnow.connect() as con, chdir(tmp_path):
        con.register_filesystem(store)
        found = [
            folders(con, f"'memory://folders/{key}.parquet'")[0]
            for key in ("lake/events/eu/*", "lake/hive/d=1/*", "d=1/*")
        ]
    store.rm("/folders", recursive=True)
    assert found == ["memory://folders/eu_sorted", "memory://folders/hive_sorted1", str(tmp_path / "folders_sorted")]
