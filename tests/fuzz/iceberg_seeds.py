"""Makes the inputs that iceberg_fuzzers.cpp takes."""

import gzip
import io
import json
import struct

import fastavro

TRANSFORMS = 5
# In the order of `TableOfAllTypes`: each type, a default, its Avro type, a partition value, and a bound.
TYPES = [
    ("boolean", True, "boolean", True, b"\x01"),
    ("int", 1, "int", -3, struct.pack("<i", -3)),
    ("long", 1, "long", 2**40, struct.pack("<q", 2**40)),
    ("float", "NaN", "float", 0.5, struct.pack("<f", 0.5)),
    ("double", 0.5, "double", -0.0, struct.pack("<d", -0.0)),
    ("decimal(38,2)", "-14.20", {"type": "fixed", "name": "d", "size": 16}, b"\xff" * 16, b"\x05\x8c"),
    ("date", "2017-11-16", "int", 17_486, struct.pack("<i", 17_486)),
    ("time", "22:31:08.5", "long", 5, struct.pack("<q", 5)),
    ("timestamp", "2017-11-16T22:31:08", "long", -1, struct.pack("<q", -1)),
    ("timestamptz_ns", "1969-11-16T22:31:08.1+01:00", "long", 7, struct.pack("<q", 7)),
    ("string", "é", "string", "icé", b"x" * 16),
    ("uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", {"type": "fixed", "name": "u", "size": 16}, bytes(16), bytes(16)),
    ("binary", "00ff", "bytes", b"\xff\xff\xff", b"\xff" * 16),
]


def record(name, fields):
    """Each field is given by its id, which is also its name."""
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": f"f{i}", "field-id": i, "type": t} for i, t in fields.items()],
    }


def named(values):
    return {f"f{id_}": value for id_, value in values.items()}


def container(schema, value):
    file = io.BytesIO()
    fastavro.writer(file, schema, [value] * 2, sync_marker=bytes(16), metadata={"partition-spec-id": "0"})
    return file.getvalue()


def manifest_list(bound):
    summary = {"type": "array", "items": record("s", {509: "boolean", 510: "bytes", 511: "bytes"})}
    schema = record("m", {500: "string", 501: "long", 502: "int", 517: "int", 504: "int", 505: "int", 507: summary})
    summaries = [named({509: False, 510: bound, 511: bound})]
    return container(schema, named({500: "m", 501: 9, 502: 0, 517: 0, 504: 1, 505: 0, 507: summaries}))


def manifest(column, content):
    _, _, avro_type, value, bound = TYPES[column - 1]
    bounds = {"type": "array", "items": record("b", {126: "int", 127: "bytes"})}
    counts = {"type": "array", "items": record("c", {121: "int", 122: "long"})}
    types = {134: "int", 100: "string", 101: "string", 102: record("p", {1000: ["null", avro_type]}), 103: "long"}
    types |= {104: "long", 125: bounds, 128: {"type": "array", "items": "b"}, 110: counts}
    types |= {135: {"type": "array", "items": "int"}, 143: "string", 144: "long", 145: "long"}
    pairs = [named({126: column, 127: bound})]
    values = {134: content, 100: "f", 101: "puffin", 102: named({1000: value}), 103: 3, 104: 9, 125: pairs, 128: pairs}
    values |= {110: [named({121: column, 122: 0})], 135: [column], 143: "d", 144: 4, 145: 9}
    return container(record("e", {0: "int", 2: record("r", types)}), named({0: 1, 2: named(values)}))


def metadata(type_, default):
    column = {"id": 1, "name": "c", "type": type_, "initial-default": default}
    pairs = {"type": "map", "key-id": 4, "key": type_, "value-id": 5, "value": {"type": "struct", "fields": [column]}}
    nested = {"id": 2, "name": "l", "type": {"type": "list", "element-id": 3, "element": pairs}}
    return {
        "format-version": 3,
        "location": "t",
        "current-schema-id": 0,
        "schemas": [{"schema-id": 0, "fields": [column]}, {"schema-id": 1, "fields": [nested]}],
        "partition-specs": [{"spec-id": 0, "fields": [{"name": "p", "source-id": 1, "transform": "truncate[3]"}]}],
        "properties": {"schema.name-mapping.default": '[{"field-id": 1, "names": ["c"], "fields": []}]'},
        "current-snapshot-id": 1,
        "snapshots": [{"snapshot-id": 1, "timestamp-ms": 2, "schema-id": 1}],
        "snapshot-log": [{"snapshot-id": 1, "timestamp-ms": 2}],
        "refs": {"tag": {"snapshot-id": 1, "type": "tag"}},
    }


def seeds():
    for place, (type_, default, _, _, bound) in enumerate(TYPES):
        text = json.dumps(metadata(type_, default), separators=(",", ":")).encode()
        yield "iceberg_metadata", text if place else gzip.compress(text, mtime=0)
        for field in range(TRANSFORMS * place, TRANSFORMS * (place + 1)):
            content = field % 3
            yield "iceberg_manifest", bytes([0, field]) + manifest_list(bound)
            yield "iceberg_manifest", bytes([1, field, content > 0]) + manifest(place + 1, content)
