"""Writes small Parquet files, and cuts them into the inputs that parquet_fuzzers.cpp takes."""

import io
import itertools
import struct
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import duckdb
import fastparquet
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 12
CODECS = ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
PAGES, VALUES, CODES, LEVELS, BIT_PACKED_LEVELS, CODEC = range(6)  # The parts of the decoders' fuzzer.

INTEGERS = ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
STRINGS = ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
FIXED = ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]
# A type, the value of a row, and the encodings that it has besides the plain one and the dictionary's.
COLUMNS = [
    (pa.bool_(), lambda n: n % 3 == 0, ["RLE"]),
    (pa.int8(), lambda n: n - 3, []),
    (pa.uint16(), int, []),
    (pa.int32(), lambda n: n * n, INTEGERS),
    (pa.int64(), lambda n: n**15, INTEGERS),
    (pa.uint64(), int, []),
    (pa.float16(), float, ["BYTE_STREAM_SPLIT"]),
    (pa.float32(), float, ["BYTE_STREAM_SPLIT"]),
    (pa.float64(), lambda n: n or float("nan"), ["BYTE_STREAM_SPLIT"]),
    (pa.decimal128(9, 2), Decimal, FIXED),
    (pa.decimal128(38, 2), Decimal, []),
    (pa.decimal256(50, 2), Decimal, []),
    (pa.date32(), lambda n: date(2025, 1, n + 1), []),
    (pa.time32("ms"), time, []),
    (pa.time64("ns"), time, []),
    (pa.timestamp("ms"), lambda n: datetime(2025, 1, n + 1), []),
    (pa.timestamp("ns", "UTC"), lambda n: datetime(2025, 1, n + 1), []),
    (pa.string(), lambda n: f"text {n % 4}" + "é€😀" * (n % 3), STRINGS),
    (pa.binary(3), lambda n: bytes([n] * 3), FIXED),
    (pa.uuid(), lambda n: uuid.UUID(int=n).bytes, []),
    (pa.null(), lambda n: None, []),
    (pa.list_(pa.list_(pa.int32())), lambda n: [[n, None], []] * (n % 3), []),
    (pa.list_(pa.struct({"a": pa.int32(), "b": pa.string()})), lambda n: [{"a": n, "b": "b"}, None][: n % 3], []),
    (pa.struct({"a": pa.int32(), "b": pa.list_(pa.string())}), lambda n: {"a": n, "b": ["b"] * (n % 3)}, []),
    (pa.map_(pa.string(), pa.float64()), lambda n: {"k": n, "l": None}, []),
]


class Struct(dict):
    """The fields of a Thrift struct by number, and its own bytes."""

    raw: bytes


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (read_varint(stream) << 7)


def read_thrift(stream, kind=12):
    """Enough of the compact protocol for sound metadata."""
    if kind <= 3:
        return stream.read(1)[0] if kind == 3 else kind == 1
    if kind <= 6:
        number = read_varint(stream)
        return (number >> 1) ^ -(number & 1)
    if kind == 8:
        return stream.read(read_varint(stream))
    if kind == 9:
        size, element = divmod(stream.read(1)[0], 16)
        return [read_thrift(stream, element) for _ in range(size if size < 15 else read_varint(stream))]
    fields, number, start = Struct(), 0, stream.tell()
    while header := stream.read(1)[0]:
        number = number + header // 16 if header >= 16 else read_thrift(stream, 4)
        fields[number] = read_thrift(stream, header % 16)
    fields.raw = stream.getvalue()[start : stream.tell()]
    return fields


def by_pyarrow(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, store_schema=False, max_rows_per_page=ROWS // 2, **options)
    return file.getvalue()


def files(scratch):
    """Few have checksums or a codec, as those stop most mutations early."""
    codecs = itertools.cycle(CODECS)
    versions = itertools.cycle(["1.0", "2.0"])
    for kind, value, encodings in COLUMNS:
        columns = {"x": pa.array([None if n == 4 else value(n) for n in range(ROWS)], kind)}
        blooms = {"x": {"ndv": 4}} if kind != pa.bool_() and kind.num_fields == 0 else None
        yield by_pyarrow(columns, compression="none", write_page_index=True, bloom_filter_options=blooms)
        yield by_pyarrow(columns, compression=next(codecs), use_dictionary=False, data_page_version=next(versions))
        for encoding in ["PLAIN", *encodings]:
            options = {"column_encoding": encoding, "use_dictionary": False, "data_page_version": "2.0"}
            yield by_pyarrow(columns, compression="none", **options)

    columns = {"x": range(ROWS), "X": [datetime(2025, 1, 1)] * ROWS}
    yield by_pyarrow(columns, compression="none", use_deprecated_int96_timestamps=True, write_page_checksum=True)
    yield by_pyarrow(columns, compression="none", row_group_size=4, sorting_columns=[pq.SortingColumn(0)])
    yield by_pyarrow({"x": [Decimal(1), Decimal(2)]}, compression="none", store_decimal_as_integer=True)

    path = scratch / "seed.parquet"
    frame = pd.DataFrame({"x": range(ROWS), "kind": pd.Categorical(["b", "a"] * (ROWS // 2))})
    for codec in (None, "LZ4"):
        fastparquet.write(str(path), frame, compression=codec)
        yield path.read_bytes()
    with duckdb.connect() as con:
        for value in ("to_days(n::INT)", "TIMETZ '01:02:03'", "to_json(n)", "n % 2", "[{'a': [n]}]"):
            query = f"SELECT {value} FROM range({ROWS}) t(n)"
            con.execute(f"COPY ({query}) TO ? (COMPRESSION uncompressed, PARQUET_VERSION v2)", [str(path)])
            yield path.read_bytes()


def lone_chunk(leaf, codec, rows, further_values=0):
    return leaf + struct.pack("<BII", codec, rows - 1, further_values)


def page_seeds(leaf, codec, pages):
    stream = io.BytesIO(pages)
    while stream.tell() < len(pages):
        header = read_thrift(stream)
        body = stream.read(header[3])
        if 8 not in header:
            if codec:
                yield bytes([CODEC, 0]) + lone_chunk(leaf, codec, max(header[2], 1)) + body
        elif not codec and (values := header[8][1] - header[8][2]):
            entries, encoding, levels = header[8][1], header[8][4], header[8][5] + header[8][6]
            yield bytes([VALUES, encoding]) + lone_chunk(leaf, codec, values) + body[levels:]
            for part in (CODES, LEVELS, BIT_PACKED_LEVELS):
                yield bytes([part, leaf[-2]]) + lone_chunk(leaf, codec, entries) + body[header[8][6] : levels]


def chunk_seeds(file, leaf, rows, chunk):
    def cut(offset, size):
        return file[offset : offset + size]

    metadata = chunk[3]
    described = lone_chunk(leaf, metadata[4], rows, metadata[5] - rows)
    pages = cut(metadata.get(11) or metadata[9], metadata[7])
    yield "page_header", described + pages
    yield "decoders", bytes([PAGES, 0]) + described + pages
    yield from (("decoders", seed) for seed in page_seeds(leaf, metadata[4], pages))
    if 4 in chunk and 6 in chunk:
        indexes = cut(chunk[4], chunk[5]) + cut(chunk[6], chunk[7])
        yield "page_index", struct.pack("<BH", 0, chunk[5]) + described + indexes
    if 14 in metadata:
        yield "page_index", struct.pack("<BH", 1, metadata[15]) + described + cut(metadata[14], metadata[15])


def seeds(scratch):
    """Pairs of a fuzzer's name and an input."""
    demands = itertools.cycle([b"\xff\0\0\xff\0", b"\0\0\3\xff\0", b"\xff\0\0\0\x21", b"\0\3\2\0\x1c"])
    for file in files(scratch):
        yield "whole_file", next(demands) + file
        footer = read_thrift(io.BytesIO(file[-8 - int.from_bytes(file[-8:-4], "little") :]))
        yield "footer", footer.raw
        elements = [element for element in footer[2][1:] if 1 in element]
        columns = pq.ParquetFile(io.BytesIO(file)).schema
        row_group = footer[4][0]
        for element, column, chunk in zip(elements, columns, row_group[1], strict=True):
            leaf = element.raw + bytes([column.max_definition_level, column.max_repetition_level])
            yield from chunk_seeds(file, leaf, row_group[3], chunk)
