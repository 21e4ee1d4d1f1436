"""What DuckDB's settings or the system forbid is an error, and no cache gets round it."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from paimon.session import SYSTEM_TABLES, failure
from support import quote

NOBODY = 65534


@pytest.fixture(scope="module")
def served(rest):
    table = rest.create({"id": "INT"}).write([(1,)]).write([(2,)])
    table.tag("1", 2)
    return table


@pytest.mark.parametrize("setting", ["disabled_filesystems = 'LocalFileSystem'", "enable_external_access = false"])
@pytest.mark.parametrize("way", ["path", "folder", "rest"])
def test_a_restriction_holds_for_what_was_read_before(db, served, way, setting):
    if way == "path":
        sources = [f"read_paimon({quote(f'{scheme}{served.path}')})" for scheme in ("", "file:", "file://")]
    else:
        in_folder = f"ATTACH {quote(served.path.parent.parent)} AS w (TYPE paimon)"
        db.con.execute(served.catalog.attach() if way == "rest" else in_folder)
        sources = [served.sql, f"{served.sql} AT (VERSION => 1)", *[served[name].sql for name in SYSTEM_TABLES]]
    queries = [f"SELECT {columns} FROM {source}" for source in sources for columns in ("*", "count(*)")]
    db.con.execute(f"PREPARE earlier AS {queries[0]}")
    for sql in queries:
        db.rows(sql)
    db.con.execute(f"SET {setting}")
    for sql in [*queries, "EXECUTE earlier"]:
        with pytest.raises(duckdb.PermissionException):
            db.rows(sql)


def test_data_files_outside_the_allowed_folders(db, warehouse, tmp_path):
    options = {"data-file.external-paths": f"file://{tmp_path}", "data-file.external-paths.strategy": "round-robin"}
    outside = warehouse.create({"id": "INT"}, options=options).write([(1,)])
    inside = warehouse.create({"id": "INT"}).write([(2,)])
    db.con.execute(warehouse.attach())
    assert db.rows(f"FROM {outside.sql}") == [(1,)]
    db.con.execute(f"SET allowed_directories = [{quote(warehouse.location)}]; SET enable_external_access = false")
    assert db.rows(f"FROM {inside.sql}") == [(2,)]
    with pytest.raises(duckdb.PermissionException, match=str(tmp_path)):
        db.rows(f"FROM {outside.sql}")


def test_a_path_with_a_nul_is_refused(db, served):
    assert "NUL" in failure(db.rows, f"FROM read_paimon({quote(served.path)} || chr(0) || '/elsewhere')")


@pytest.fixture
def public(served):
    """A warehouse with the tables `t` and `other`. Only its owner may enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        for name in "t", "other":
            shutil.copytree(served.path, Path(folder, "db.db", name))
        for path in Path(folder), *Path(folder).rglob("*"):
            path.chmod(0o755)
        yield Path(folder)


@contextmanager
def denied(folder, mode):
    user = os.geteuid()
    folder.chmod(mode)
    os.seteuid(user or NOBODY)  # Root may read anything.
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.parametrize("mode", [0o000, 0o444], ids=["closed", "only listed"])
@pytest.mark.parametrize(
    ("folder", "source"),
    [
        ("db.db/t/snapshot", "w.db.t"),
        ("db.db/t/snapshot", 'w.db."t$snapshots"'),
        ("db.db/t/snapshot", "w.db.t AT (TIMESTAMP => now())"),
        ("db.db/t/tag", 'w.db."t$tags"'),
        ("db.db/t/tag", "w.db.t AT (VERSION => '1')"),  # There is a snapshot of that id too.
        ("db.db/t/schema", "w.db.t"),
        ("db.db/t", "w.db.t"),
        ("db.db", "w.db.t"),
    ],
)
def test_a_folder_that_may_not_be_read_is_not_an_empty_one(db, public, folder, source, mode):
    db.con.execute(f"ATTACH {quote(public)} AS w (TYPE paimon)")
    with denied(public / folder, mode):
        message = failure(db.rows, f"SELECT count(*) FROM {source}")
    assert str(public / folder) in message
    assert "Permission denied" in message


def test_listings_of_a_warehouse_that_may_not_be_read(db, public):
    db.con.execute(f"ATTACH {quote(public)} AS w (TYPE paimon)")
    with denied(public / "db.db/t", 0):
        assert db.rows("SHOW TABLES FROM w.db") == [("other",), ("t",)]
    for folder in public, public / "db.db":
        with denied(folder, 0):
            assert "Permission denied" in failure(db.rows, "SHOW ALL TABLES")


def test_a_link_that_leads_nowhere_is_not_an_empty_folder(db, public):
    snapshots = public / "db.db/t/snapshot"
    shutil.rmtree(snapshots)
    snapshots.symlink_to(public / "unmounted")
    assert str(snapshots) in failure(db.rows, f"FROM read_paimon({quote(snapshots.parent)})")
