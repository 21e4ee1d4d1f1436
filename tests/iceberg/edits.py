"""Changes a table's files behind its writer's back, to make what old, other or broken writers leave."""

import json
from pathlib import Path

import fastavro


def local(path):
    return Path(path.removeprefix("file:"))


def metadata_file(table):
    return local(table.call("locate"))


def edit_metadata(table, edit):
    path = metadata_file(table)
    metadata = json.loads(path.read_text())
    edit(metadata)
    path.write_text(json.dumps(metadata))
    return path


def manifest_list(table):
    return local(json.loads(metadata_file(table).read_text())["snapshots"][-1]["manifest-list"])


def read_avro(path):
    with path.open("rb") as file:
        return list(fastavro.reader(file))


def manifests(table, content=0):
    entries = read_avro(manifest_list(table))
    return [local(entry["manifest_path"]) for entry in entries if entry.get("content", 0) == content]


def edit_avro(path, edit):
    """Calls `edit` with each record."""
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        records = list(reader)
    for record in records:
        edit(record)
    header = {key: value for key, value in reader.metadata.items() if not key.startswith("avro.")}
    with path.open("wb") as file:
        fastavro.writer(file, json.loads(reader.metadata["avro.schema"]), records, metadata=header)
    return path


def edit_files(table, content=0, **fields):
    """Sets fields of each `data_file` in the table's manifests of data, or of deletes."""
    for path in manifests(table, content):
        edit_avro(path, lambda entry: entry["data_file"].update(fields))


def files(table, content=0):
    return [local(entry["data_file"]["file_path"]) for path in manifests(table, content) for entry in read_avro(path)]
