"""What Winnow can't read is an error that names the table or the file, and never a shorter result."""

import json
import random
import re
import shutil

import duckdb
import pytest

import winnow
from paimon.session import failure
from support import Session, quote
from support.java_paimon import change

COLUMNS = {"id": "INT", "v": "INT"}


def refusal(path, arguments=""):
    """The error that reading gives, in a database that has cached nothing."""
    with winnow.connect() as con:
        return failure(Session(con).rows, f"FROM read_paimon({quote(path)}{arguments})")


def edit_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize(
    ("key", "options", "feature"),
    [
        ("", {"file.format": "orc"}, "orc"),
        ("", {"file.format": "avro"}, "avro"),
        ("", {"manifest.format": "orc"}, "orc"),
        ("id", {"bucket": 1, "merge-engine": "partial-update"}, "partial-update"),
        ("id", {"bucket": 1, "merge-engine": "aggregation"}, "aggregation"),
    ],
)
def test_unsupported_features(warehouse, key, options, feature):
    table = warehouse.create(COLUMNS, key=key, options=options).write([(1, 1)])
    message = refusal(table.path)
    assert table.name in message
    assert feature in message.lower()


def test_one_orc_file_among_parquet_is_refused_but_listed(paimon, warehouse):
    table = warehouse.create(COLUMNS).write([(1, 1)]).write([(2, 2)], options={"file.format": "orc"})
    assert "ORC" in refusal(table.path).upper()
    assert paimon.open(table["files"]).same() == 2
    assert paimon.open(table, 1).same() == 1


def test_a_refused_table_does_not_hide_the_others(paimon, java, tmp_path):
    catalog = java.warehouse(tmp_path)
    catalog.create(COLUMNS, name="good")
    catalog.create(COLUMNS, key="id", options={"merge-engine": "aggregation"}, name="summed")
    catalog.create({"v": "VARIANT"}, name="variant")
    assert "good" in [row[2] for row in paimon.attach(catalog).rows("SHOW ALL TABLES")]


def test_a_folder_that_is_no_table(tmp_path):
    assert str(tmp_path) in refusal(tmp_path)
    assert str(tmp_path / "absent") in refusal(tmp_path / "absent")


@pytest.fixture(scope="module")
def original(warehouse):
    table = warehouse.create(COLUMNS, key="id", options={"bucket": 1, "deletion-vectors.enabled": True})
    table.write([(i, i**3) for i in range(1000)]).write([change("-D", 7, 0), (8, 0)]).tag("kept", 2)
    return table


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original.path, tmp_path / "copy")


def find(table, original, part):
    """A file that the newest snapshot needs."""
    snapshot = table / "snapshot" / f"snapshot-{(table / 'snapshot/LATEST').read_text()}"
    match part:
        case "snapshot":
            return snapshot
        case "schema":
            return table / "schema/schema-0"
        case "manifest":
            return table / "manifest" / original["manifests"].read()[1][-1]["file_name"]
        case "vectors":
            [vectors] = table.glob("index/*")
            return vectors
        case "data":
            return table / "bucket-0" / original["files"].read()[1][0]["file_path"].rsplit("/", 1)[1]
    return table / "manifest" / json.loads(snapshot.read_text())[part]


AVRO = ["baseManifestList", "deltaManifestList", "indexManifest", "manifest"]


@pytest.mark.parametrize("part", [*AVRO, "vectors", "data"])
def test_a_missing_file(original, copy, part):
    path = find(copy, original, part)
    path.unlink()
    assert path.name in refusal(copy)


@pytest.mark.parametrize("part", [*AVRO, "vectors", "data", "snapshot", "schema"])
def test_a_file_that_is_cut_short_or_is_noise(original, copy, part):
    path = find(copy, original, part)
    data = path.read_bytes()
    for damaged in b"", data[: len(data) // 2], data[:-3], random.Random(0).randbytes(len(data)):
        path.write_bytes(damaged)
        assert path.name in refusal(copy)


@pytest.mark.parametrize("part", ["baseManifestList", "deltaManifestList", "manifest"])
def test_an_avro_file_that_ends_after_its_header(original, copy, part):
    """It is still valid Avro, of no records. Of an index manifest, no other file records the size."""
    path = find(copy, original, part)
    data = path.read_bytes()
    sync_marker = data[-16:]
    path.write_bytes(data[: data.index(sync_marker) + 16])
    assert path.name in refusal(copy)


def test_a_flipped_bit_in_a_deletion_vector(original, copy):
    path = find(copy, original, "vectors")
    data = path.read_bytes()
    for at in 0, 4, 5, len(data) - 6:  # The version, the size, the magic number and a position.
        path.write_bytes(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :])
        assert path.name in refusal(copy)


@pytest.mark.parametrize(
    ("part", "fields", "cause"),
    [
        ("snapshot", {"version": 99}, "version"),
        ("schema", {"version": 99}, "version"),
        ("snapshot", {"baseManifestList": None}, "baseManifestList"),
        ("snapshot", {"deltaManifestList": 5}, "deltaManifestList"),
        ("schema", {"fields": [{"id": 0, "name": "id", "type": "QUATERNION"}]}, "QUATERNION"),
        ("schema", {"partitionKeys": ["absent"]}, "absent"),
    ],
)
def test_json_that_makes_no_sense(original, copy, part, fields, cause):
    edit_json(find(copy, original, part), **fields)
    message = refusal(copy)
    assert str(copy) in message
    assert cause in message


def test_a_missing_snapshot_is_not_replaced_by_another(copy):
    (copy / "snapshot/snapshot-2").unlink()
    assert "snapshot-2" in refusal(copy, ", version := 2")


def test_a_missing_newest_snapshot_is_not_replaced_by_the_one_before(original, copy):
    path = find(copy, original, "snapshot")
    path.unlink()
    assert path.name in refusal(copy)


def test_system_tables_name_a_damaged_file_too(original, copy):
    for name, path in ("files", find(copy, original, "manifest")), ("tags", copy / "tag/tag-kept"):
        path.write_bytes(path.read_bytes()[:-9])
        assert path.name in refusal(f"{copy}${name}")


def test_an_empty_list_whose_size_is_not_recorded(original, copy):
    edit_json(find(copy, original, "snapshot"), baseManifestListSize=None)
    path = find(copy, original, "baseManifestList")
    data = path.read_bytes()
    path.write_bytes(data[: data.index(data[-16:]) + 16])
    assert path.name in refusal(copy)


def test_a_lost_addition_is_noticed_by_its_deletion(original, copy):
    """The newest commit compacts. With the first commit's list for its base, it deletes a file that nothing added."""
    first = json.loads((copy / "snapshot/snapshot-1").read_text())
    base = {f"baseManifestList{suffix}": first[f"deltaManifestList{suffix}"] for suffix in ("", "Size")}
    edit_json(find(copy, original, "snapshot"), **base)
    assert "which none of them adds" in refusal(f"{copy}$files")


def test_a_deletion_may_come_before_its_addition(paimon, original, copy):
    path = find(copy, original, "snapshot")
    snapshot = json.loads(path.read_text())
    lists = [("base", "delta"), ("delta", "base")]
    edit_json(
        path, **{f"{a}ManifestList{end}": snapshot[f"{b}ManifestList{end}"] for a, b in lists for end in ("", "Size")}
    )
    paimon.view(f"read_paimon({quote(f'{copy}$files')})", original["files"].read())
    assert paimon.same("SELECT level, record_count FROM t") == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"primaryKeys": []}, "another primary key"),
        ({"primaryKeys": ["v"]}, "another primary key"),
        ({"partitionKeys": ["v"]}, "partition values"),
        ({"fields": [{"id": 0, "name": name, "type": "INT"} for name in COLUMNS]}, "same id"),
        ({"options": {"bucket": "1"}}, "deletion-vectors.enabled"),
    ],
)
def test_a_schema_that_stops_fitting_the_files(db, copy, fields, cause):
    sql = f"FROM read_paimon({quote(copy)})"
    assert len(db.rows(sql)) == 999
    edit_json(copy / "schema/schema-0", **fields)
    assert cause in failure(db.rows, sql)


@pytest.fixture(scope="module")
def intricate(warehouse):
    """It has partitions, deletion vectors, rows that level 0 hides, and statistics of only a later column."""
    options = {
        "bucket": 1,
        "deletion-vectors.enabled": True,
        "fields.id.stats-mode": "none",
        "fields.v.stats-mode": "none",
    }
    table = warehouse.create(COLUMNS | {"w": "INT", "p": "STRING"}, key="id p", partition="p", options=options)
    table.write([(i, i, i + 5000, "ab"[i % 2]) for i in range(1000)]).write(
        [change("-D", 7, 0, 0, "b"), (8, 0, 0, "a")]
    )
    return table.write([(9, 0, 0, "b")], options={"write-only": True})


@pytest.mark.parametrize(
    ("files", "required"),
    [
        ("schema/*", {"fields", "partitionKeys", "primaryKeys", "options", "name", "type"}),
        ("snapshot/snapshot-*", {"baseManifestList", "deltaManifestList", "indexManifest", "schemaId"}),
        ("manifest/manifest-list-*", {"_FILE_NAME", "_NUM_ADDED_FILES", "_NUM_DELETED_FILES"}),
        ("manifest/manifest-[!l]*", {"_KIND", "_PARTITION", "_BUCKET", "_LEVEL", "_FILE", "_MIN_KEY", "_ROW_COUNT"}),
        ("manifest/index-*", {"_DELETIONS_VECTORS_RANGES", "_INDEX_TYPE", "_PARTITION", "f0", "f1", "f2"}),
    ],
)
def test_a_misspelt_name_changes_no_row(db, intricate, tmp_path, files, required):
    """The connection has read the table before, so its caches are put to the test too."""
    copy = shutil.copytree(intricate.path, tmp_path / "copy")
    sql = f"FROM read_paimon({quote(copy)}) WHERE v < 100 ORDER BY ALL"
    expected = db.rows(sql)
    assert len(expected) == 99
    sound = {path: path.read_bytes() for path in copy.glob(files)}
    pattern = rb'"name":"(\w+)"' if files.startswith("manifest") else rb'"([\w.-]+)" ?:'
    refused = set()
    for name in {name for data in sound.values() for name in re.findall(pattern, data)}:
        for path, data in sound.items():
            path.write_bytes(data.replace(b'"%s"' % name, b'"%s#"' % name[:-1]))
        try:
            assert db.rows(sql) == expected, name
        except duckdb.Error:
            assert str(copy) in failure(db.rows, sql)
            refused.add(name.decode())
    assert refused >= required


def test_a_gap_in_the_snapshots_is_no_shorter_list(copy):
    (copy / "snapshot/snapshot-2").unlink()
    assert "snapshot-2" in refusal(f"{copy}$snapshots")
