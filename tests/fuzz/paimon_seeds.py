"""Has pypaimon write tables into a folder, and makes the inputs that paimon_fuzzers.cpp takes in another.

It runs in pypaimon's environment, which has fastavro and pyroaring too.
"""

import io
import runpy
import struct
import sys
import zlib
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap, BitMap64

ANY_AVRO, MANIFEST_LIST, MANIFEST, INDEX_MANIFEST = range(4)
# Each column's place in `PaimonTypes`, and its values.
COLUMNS = {
    "id": (3, pa.array([1, 2, 3], pa.int32())),
    "day": (7, [date(2025, 1, 1)] * 3),
    "flag": (0, [True] * 3),
    "place": (9, ["short", "longer than a slot", "short"]),
    "real": (6, [0.5, None, -1.0]),
    "wide": (13, pa.array([Decimal("-1.25")] * 3, pa.decimal128(38, 2))),
    "micros": (15, pa.array([datetime(2025, 1, 1)] * 3, pa.timestamp("us"))),
}


def fields(*names):
    return bytes([len(names), *(COLUMNS[name][0] for name in names)])


def record(name, **members):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in members.items()]}


def containers(kind, schema, records, keys=()):
    for codec in ("null", "deflate", "snappy", "zstandard"):
        file = io.BytesIO()
        fastavro.writer(file, schema, records, codec=codec, sync_marker=bytes(16))
        yield "avro", bytes([kind, len(records)]) + fields(*keys) + file.getvalue()


def pypaimon_seeds(scratch):
    rows = pa.table({name: values for name, (_, values) in COLUMNS.items()})
    pq.write_table(rows.cast(rows.schema.set(0, rows.field(0).with_nullable(False))), scratch / "rows.parquet")
    sys.argv[1:] = [str(scratch), str(scratch / "rows.parquet")]
    runpy.run_path(str(Path(__file__).parent.parent / "paimon/write_with_pypaimon.py"))

    for table, keys in (("appended", ("day", "flag", "place")), ("keyed", ())):
        for kind, pattern in ((MANIFEST_LIST, "manifest-list-*"), (MANIFEST, "manifest-[!l]*")):
            paths = (scratch / "db.db" / table / "manifest").glob(pattern)
            readers = [fastavro.reader(io.BytesIO(path.read_bytes())) for path in paths]
            records = [entry for reader in readers for entry in reader]
            yield from containers(kind, readers[0].writer_schema, records, keys)
            for entry in records if kind == MANIFEST else []:
                yield "binary_row", fields(*keys) + entry["_PARTITION"]
                yield "binary_row", fields(*COLUMNS) + entry["_FILE"]["_VALUE_STATS"]["_MIN_VALUES"]


def other_avro_seeds():
    vector = record("vector", f0="string", f1="int", f2="int", _CARDINALITY=["null", "long"])
    schema = record(
        "index",
        _VERSION="int",
        _KIND="int",
        _PARTITION="bytes",
        _INDEX_TYPE="string",
        _FILE_NAME="string",
        _DELETIONS_VECTORS_RANGES=["null", {"type": "array", "items": vector}],
    )
    values = [1, 0, bytes(12), "DELETION_VECTORS", "index-0", [{"f0": "data-0", "f1": 1, "f2": 22, "_CARDINALITY": 1}]]
    entry = {field["name"]: value for field, value in zip(schema["fields"], values, strict=True)}
    yield from containers(INDEX_MANIFEST, schema, [entry] * 3)

    for schema, value in [
        ({"type": "array", "items": "null"}, [None] * 3),
        ({"type": "map", "values": ["null", "boolean", "double"]}, {"a": True, "b": None, "c": 0.5}),
        (record("r", a={"type": "fixed", "name": "x.f", "size": 2}, b="x.f"), {"a": b"ab", "b": b"cd"}),
        (record("r", a={"type": "enum", "name": "e", "symbols": ["A"]}, b="float"), {"a": "A", "b": 1}),
    ]:
        yield from containers(ANY_AVRO, schema, [value] * 2)


def deletion_vector_seeds():
    for deleted in ([], [1, 5, 70_000], range(3, 200_000), range(0, 9000, 2), [*range(100), 66_000]):
        narrow, wide = BitMap(deleted), BitMap64(deleted)
        for body in (b"\x5e\x43\xf2\xd0" + narrow.serialize(), b"\xd1\xd3\x39\x64" + wide.serialize()):
            rows = struct.pack("<I", max(deleted, default=0) + 1)
            yield "deletion_vector", rows + body
            yield "deletion_vector", rows + struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def main(scratch, corpus):
    seeds = [*pypaimon_seeds(Path(scratch)), *other_avro_seeds(), *deletion_vector_seeds()]
    for number, (fuzzer, seed) in enumerate(seeds):
        Path(corpus, fuzzer, f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
