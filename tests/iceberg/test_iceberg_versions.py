"""Which metadata file and which snapshot are read."""

import gzip
import json
import shutil
from datetime import UTC, datetime

import pytest

from iceberg.edits import edit_metadata, manifests, metadata_file
from support import quote


@pytest.fixture
def table(hadoop):
    table = hadoop.create({"id": "int"})
    table.append([{"id": 1}])
    table.append([{"id": 2}])
    return table


def ids(iceberg, source):
    return [id_ for (id_,) in iceberg.rows(f"SELECT id FROM {source} ORDER BY id")]


def test_a_table_with_no_commit_has_columns_and_no_rows(iceberg, hadoop):
    assert iceberg.open(hadoop.create({"id": "int"}, "id")).same() == 0


def test_tags_branches_times_and_rollbacks(iceberg, hadoop):
    table = hadoop.create({"id": "int"})
    first, second = table.append([{"id": 1}]), table.append([{"id": 2}])
    table.call("tag", name="june", snapshot=second)
    table.call("branch", name="b", snapshot=first)
    table.append([{"id": 3}], branch="b")
    table.call("roll_back", snapshot=first)
    table.add_column("later", "int")
    for version, count, columns in (None, 1, 2), (second, 2, 1), ("june", 2, 1), ("b", 2, 2), ("main", 1, 2):
        assert (iceberg.open(table, version).same(), len(iceberg.columns("t"))) == (count, columns)

    iceberg.con.execute(hadoop.attach())
    assert ids(iceberg, f"{table.sql()} AT (VERSION => 'june')") == [1, 2]
    for source in table.sql("$branch_b"), table.by_path("$branch_b"), table.by_path(options="branch := 'b'"):
        assert ids(iceberg, source) == [1, 3]
    assert ids(iceberg, table.by_path(options=f"snapshot_from_id := {second}")) == [1, 2]

    log = json.loads(metadata_file(table).read_text())["snapshot-log"]
    times = [quote(datetime.fromtimestamp(entry["timestamp-ms"] / 1000, UTC)) for entry in log]
    assert [ids(iceberg, f"{table.sql()} AT (TIMESTAMP => {time})") for time in times] == [[1], [1, 2], [1]]
    assert ids(iceberg, table.by_path(options=f"snapshot_from_timestamp := {times[1]}")) == [1, 2]
    for options, cause in {
        "timestamp := '2001-01-01 00:00:00Z'": "no snapshot from 2001-01-01T00:00:00 UTC or before",
        "version := 'july'": 'no tag or branch "july"',
        "snapshot_from_id := '2'": "no snapshot 2",
        "branch := 'june'": 'no branch "june"',
        "branch := 'b', version := 'june'": "takes no version",
        "version := 'june', snapshot_from_id := 1": "not both",
    }.items():
        assert cause in iceberg.error(f"FROM {table.by_path(options=options)}")


def test_an_expired_snapshot_is_an_error(iceberg, hadoop):
    table = hadoop.create({"id": "int"})
    first, _ = table.append([{"id": 1}]), table.append([{"id": 2}])
    table.call("expire", snapshot=first)
    assert f"no snapshot {first}, which may have expired" in iceberg.error(
        f"FROM {table.by_path(options=f'version := {first}')}"
    )


def test_each_query_sees_the_newest_commit(iceberg, table):
    iceberg.con.execute(f"{table.catalog.attach()}; PREPARE counted AS SELECT count(*) FROM {table.by_path()}")
    for count in 3, 4:
        table.append([{"id": count}])
        assert iceberg.rows("EXECUTE counted") == iceberg.rows(f"SELECT count(*) FROM {table.sql()}") == [(count,)]


def test_two_metadata_files_in_one_query_stay_apart(iceberg, table):
    old, new = (table.by_path(f"/metadata/v{number}.metadata.json") for number in (2, 3))
    for earlier in old, table.by_path(options="version := '2'"):
        assert ids(iceberg, f"(FROM {earlier} UNION ALL FROM {new} UNION ALL FROM {table.by_path()})") == [
            1,
            1,
            1,
            2,
            2,
        ]


@pytest.mark.parametrize("hint", [None, "", "1", "\ufeff2\r\n", "99", "junk", "../x"])
def test_a_hint_that_is_missing_stale_or_garbled(iceberg, table, hint):
    path = table.path / "metadata/version-hint.text"
    path.unlink() if hint is None else path.write_text(hint)
    (table.path / "metadata/12345678-aaaa-bbbb-cccc-123456789012.metadata.json").write_text("a commit under way")
    assert ids(iceberg, table.by_path("/")) == [1, 2]


def test_gzip_and_a_byte_order_mark(iceberg, table):
    table.call("set", name="write.metadata.compression-codec", to="gzip")
    table.append([{"id": 3}])
    (table.path / "metadata/version-hint.text").write_text("2")
    assert ids(iceberg, table.by_path()) == [1, 2, 3]
    text = gzip.decompress(metadata_file(table).read_bytes())
    (table.path / "metadata/v6.metadata.json.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + text))
    assert ids(iceberg, table.by_path()) == [1, 2, 3]


def test_a_catalogs_folder_is_never_guessed_silently(iceberg, table):
    folder = table.path / "metadata"
    (folder / "version-hint.text").unlink()
    for number in 1, 2, 3:
        (folder / f"v{number}.metadata.json").rename(folder / f"0000{number}-abc.metadata.json")
    message = iceberg.error(f"FROM {table.by_path()}")
    assert "only the table's catalog knows" in message
    assert f"{folder}/00003-abc.metadata.json" in message
    for version, expected in ("?", [1, 2]), ("2", [1]), ("00002-abc", [1]):
        assert ids(iceberg, table.by_path(options=f"version := '{version}'")) == expected
    shutil.copy(folder / "00002-abc.metadata.json", folder / "00003-def.metadata.json")
    assert "both 00003-abc" in iceberg.error(f"FROM {table.by_path(options='version := ' + quote('?'))}")


def test_a_hint_is_not_believed_once_a_catalog_has_taken_over(iceberg, table):
    shutil.copy(table.path / "metadata/v2.metadata.json", table.path / "metadata/00000-abc.metadata.json")
    assert "00000-abc.metadata.json" in iceberg.error(f"FROM {table.by_path()}")
    assert ids(iceberg, table.by_path(options="version := '?'")) == [1]
    (table.path / "metadata/version-hint.text").write_text("00000-abc")
    assert ids(iceberg, table.by_path()) == [1]


def test_a_hint_that_lags_far_behind(iceberg, table):
    for number in range(4, 23):
        shutil.copy(
            table.path / f"metadata/v{2 + (number < 22)}.metadata.json",
            table.path / f"metadata/v{number}.metadata.json",
        )
    assert ids(iceberg, table.by_path()) == [1]


def test_a_copy_is_read_where_it_is(iceberg, hadoop, tmp_path, monkeypatch):
    table = hadoop.create({"id": "int", "p": "string"}, "p")
    table.append([{"id": id_, "p": "a/%2F b"} for id_ in range(4)])
    table.delete_positions(2)
    copy = shutil.move(table.path, tmp_path / "it's [a] copy*")
    for path in copy, f"file://{copy}", f"{copy}/metadata/v3.metadata.json":
        assert ids(iceberg, f"read_iceberg({quote(path)}, allow_moved_paths := true)") == [0, 2]
    assert table.location in iceberg.error(f"FROM read_iceberg({quote(copy)}, allow_moved_paths := false)")
    monkeypatch.chdir(copy)
    assert ids(iceberg, "read_iceberg('.')") == ids(iceberg, "read_iceberg('metadata/v3.metadata.json')") == [0, 2]


def test_a_metadata_file_that_was_copied_alone_leads_to_the_table(iceberg, table, tmp_path):
    copy = shutil.copy(metadata_file(table), tmp_path / "mine.metadata.json")
    assert ids(iceberg, f"read_iceberg({quote(copy)})") == [1, 2]


def test_the_oldest_form_of_version_1(iceberg, hadoop):
    table = hadoop.create({"id": "int"}, "id", version=1)
    table.append([{"id": 1}, {"id": 2}])
    paths = list(map(str, manifests(table)))

    def age(metadata):
        for key in "schemas", "current-schema-id", "partition-specs", "refs", "table-uuid":
            del metadata[key]
        del metadata["partition-spec"][0]["field-id"], metadata["schema"]["schema-id"]
        [snapshot] = metadata["snapshots"]
        del snapshot["manifest-list"], snapshot["summary"], snapshot["schema-id"]
        snapshot["manifests"] = paths

    edit_metadata(table, age)
    assert ids(iceberg, f"{table.by_path()} WHERE id > 1") == [2]
    assert iceberg.scan().files_total == 2


def test_a_warehouse_lists_its_tables(iceberg, hadoop, tmp_path):
    warehouse = hadoop.java.warehouse(tmp_path)
    for name in ["db", "Orders"], ["db", "inner", "t"]:
        warehouse.create({"id": "int"}, name=name).append([{"id": len(name)}])
    iceberg.con.execute(warehouse.attach())
    assert iceberg.rows("SELECT schema, name FROM (SHOW ALL TABLES) WHERE database = 'w'") == [("db", "Orders")]
    assert ids(iceberg, "w.db.orders") + ids(iceberg, 'w."db.inner".t') == [2, 3]
    assert "read-only" in iceberg.error("INSERT INTO w.db.orders VALUES (1)")


def test_the_official_extensions_names_stay_free(iceberg):
    assert iceberg.rows("FROM duckdb_functions() WHERE function_name LIKE 'iceberg%'") == []
    assert iceberg.rows("FROM duckdb_secret_types() WHERE type = 'iceberg'") == []
