"""What Winnow doesn't read is refused by name, and damage is an error that names the file."""

import duckdb
import fastavro
import pyarrow as pa
import pytest

from iceberg.edits import (
    edit_avro,
    edit_files,
    edit_metadata,
    files,
    manifest_list,
    manifests,
    metadata_file,
    read_avro,
)
from support import quote, write

ROWS = [{"id": id_} for id_ in range(6)]


def make(hadoop, version=2, columns=None):
    """Six rows, of which one is deleted by its value, and two by their positions."""
    table = hadoop.create(columns or {"id": "int"}, version=version)
    table.append(ROWS)
    table.delete_positions(3)
    table.delete_keys("id", ROWS[:1])
    return table


def of_snapshot(**fields):
    return lambda table: edit_metadata(table, lambda metadata: metadata["snapshots"][-1].update(fields))


def of_metadata(**fields):
    named = {key.replace("_", "-"): value for key, value in fields.items()}
    return lambda table: edit_metadata(table, lambda metadata: metadata.update(named))


def of_list(**fields):
    return lambda table: edit_avro(manifest_list(table), lambda entry: entry.update(fields))


def of_entries(**fields):
    return lambda table: edit_avro(manifests(table)[0], lambda entry: entry.update(fields))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (of_metadata(format_version=4), "format-version 4"),
        (of_metadata(view_uuid="v"), "an Iceberg view"),
        (of_metadata(current_snapshot_id=5, refs={}), "no snapshot 5"),
        (of_metadata(current_snapshot_id=None), "main branch is not at its current snapshot"),
        (of_metadata(current_schema_id=9), "no schema 9"),
        (of_snapshot(**{"key-id": "k"}), "encryption"),
        (of_snapshot(**{"manifest-list": None}), '"manifest-list" is missing'),
        (of_list(key_metadata=b"k"), "encryption"),
        (of_list(partition_spec_id=3), "no partition spec 3"),
        (of_list(content=0), "another content than its manifest"),
        (of_entries(status=2), "another number of files"),
        (of_entries(status=0), "lacks its sequence_number"),
        (lambda table: edit_files(table, key_metadata=b"k"), "encryption"),
        (lambda table: edit_files(table, file_format="ORC"), "ORC data files"),
        (lambda table: edit_files(table, 1, file_format="avro"), "Avro delete files"),
        (lambda table: edit_files(table, record_count=7), "another number of rows"),
        (lambda table: edit_files(table, 1, equality_ids=[77]), "field 77"),
        (lambda table: edit_files(table, 1, equality_ids=None), "equality_ids"),
    ],
)
def test_metadata_that_is_refused(iceberg, hadoop, edit, cause):
    table = make(hadoop)
    edit(table)
    message = iceberg.error(f"SELECT count(*) FROM {table.by_path()}")
    assert cause in message
    assert table.location in message


@pytest.mark.parametrize("type_", ["variant", "geometry(srid:4326)", "geography", "vector[3]", "decimal(77,0)"])
def test_only_a_query_on_an_unknown_type_is_refused(iceberg, hadoop, type_):
    table = make(hadoop, 3, {"id": "int", "c": "int", "l": ["int"]})

    def retype(metadata):
        _, flat, nested = metadata["schemas"][0]["fields"]
        flat["type"] = nested["type"]["element"] = type_

    edit_metadata(table, retype)
    assert iceberg.rows(f"SELECT sum(id) FROM {table.by_path()}") == [(8,)]
    for column in "c", "l":
        assert type_ in iceberg.error(f"SELECT {column} FROM {table.by_path()}")


def test_equality_deletes_by_a_float_are_refused(iceberg, hadoop):
    table = make(hadoop, columns={"id": "double"})
    assert "equality deletes by a column of the type double" in iceberg.error(f"FROM {table.by_path()}")


@pytest.mark.parametrize("version", [2, 3])
def test_a_file_that_is_missing_or_cut_never_changes_the_rows(iceberg, hadoop, version):
    table = make(hadoop, version)
    paths = [metadata_file(table), manifest_list(table), *manifests(table), *manifests(table, 1)]
    for path in [*paths, *files(table), *files(table, 1)]:
        whole = path.read_bytes()
        # An Avro file ends with its marker, which also follows its header and each block.
        sizes = [0, 5, 40, whole.index(whole[-16:]) + 16, len(whole) // 2, len(whole) - 1]
        for size in [None] * (path != paths[0]) + [size for size in sizes if size < len(whole)]:
            path.unlink() if size is None else path.write_bytes(whole[:size])
            try:
                outcome = iceberg.rows(f"SELECT id FROM {table.by_path()} ORDER BY id")
            except (duckdb.IOException, duckdb.InvalidInputException) as error:
                outcome = str(error)
            # A Puffin file's footer is never needed.
            assert path.name in outcome or (outcome == [(1,), (3,), (4,)] and path.suffix == ".puffin"), (path, size)
        path.write_bytes(whole)
    assert iceberg.open(table).same() == 3


def test_a_long_manifest_list_that_is_cut_between_blocks(iceberg, hadoop):
    table = hadoop.create({"id": "int"})
    table.append(ROWS)
    path = manifest_list(table)
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        entries = list(reader) * 200
    with path.open("wb") as file:
        fastavro.writer(file, reader.writer_schema, entries)
    # Totals that have drifted don't count against a whole list.
    of_snapshot(summary={"total-data-files": "999"})(table)
    assert iceberg.rows(f"SELECT count(*) FROM {table.by_path()}") == [(1200,)]
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(whole[-16:], 0, -16) + 16])
    assert "it is cut short" in iceberg.error(f"SELECT count(*) FROM {table.by_path()}")


def test_a_vector_that_is_damaged_or_doubled(iceberg, hadoop):
    table = make(hadoop, 3)
    [puffin] = (path for path in files(table, 1) if path.suffix == ".puffin")
    whole = puffin.read_bytes()
    puffin.write_bytes(whole[:30] + bytes([whole[30] ^ 1]) + whole[31:])
    assert "checksum" in iceberg.error(f"FROM {table.by_path()}")
    puffin.write_bytes(whole)
    vectors = next(path for path in manifests(table, 1) if str(puffin) in str(read_avro(path)))
    edit_avro(
        manifest_list(table), lambda entry: entry.update(manifest_path=str(vectors)) if entry["content"] else None
    )
    assert "two deletion vectors" in iceberg.error(f"FROM {table.by_path()}")


@pytest.mark.parametrize("position", [6, -1, None])
def test_a_position_past_the_end(iceberg, hadoop, position):
    table = hadoop.create({"id": "int"})
    table.append(ROWS)
    table.delete_positions(6)
    [data], [deletes] = files(table), files(table, 1)
    write(deletes, {"file_path": [str(data)], "pos": pa.array([position], pa.int64())})
    assert f'{deletes}": it deletes a position' in iceberg.error(f"FROM {table.by_path()}")


def test_a_folder_that_is_no_table(iceberg, tmp_path):
    assert "it is no Iceberg table" in iceberg.error(f"FROM read_iceberg({quote(tmp_path)})")
    assert "no such folder" in iceberg.error(f"ATTACH {quote(tmp_path / 'x')} AS w (TYPE winnow_iceberg)")


@pytest.mark.parametrize("setting", ["disabled_filesystems = 'LocalFileSystem'", "enable_external_access = false"])
def test_a_restriction_holds_for_what_was_read_before(iceberg, hadoop, setting):
    sql = f"SELECT count(*) FROM {make(hadoop).by_path()}"
    iceberg.rows(sql)
    iceberg.con.execute(f"SET {setting}")
    with pytest.raises(duckdb.PermissionException):
        iceberg.rows(sql)


def test_nothing_is_written(iceberg, hadoop):
    table = make(hadoop, 3)

    def state():
        return {path: path.stat().st_mtime_ns for path in table.path.rglob("*")}

    before = state()
    for suffix in "", "$files", "$partitions":
        assert iceberg.rows(f"FROM {table.by_path(suffix)}")
    assert state() == before
