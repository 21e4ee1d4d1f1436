"""Compares each statistic in a file with the values that pyarrow reads from it, without Winnow.

What it finds is the evidence for which writers Winnow trusts. The numbers are those of the fields in parquet.thrift.
"""

import struct
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from writers.thrift import Reader, footer_of

_DATA_PAGE, _DICTIONARY_PAGE, _DATA_PAGE_V2 = 0, 2, 3
_FORMATS = {"BOOLEAN": "?", "INT32": "i", "INT64": "q", "FLOAT": "f", "DOUBLE": "d"}
_INTERVAL_SIZE = 12
_JULIAN_EPOCH = 2_440_588


def audit(path):
    """For each kind of fault in the file, the columns that have it. Lists and intervals are passed over."""
    data, file, faults = path.read_bytes(), pq.ParquetFile(path), defaultdict(set)
    for number, group in enumerate(footer_of(data)[4]):
        for leaf, chunk in zip(file.schema, group[1], strict=True):
            if leaf.max_repetition_level or leaf.length == _INTERVAL_SIZE:
                continue
            try:
                [column] = file.read_row_group(number, [leaf.path]).flatten().columns
            except OSError:
                faults["pyarrow can't read it"].add(leaf.path)
                continue
            for fault in _chunk_faults(data, chunk, _stored(column), _decoder(leaf, column.type)):
                faults[fault].add(leaf.path)
    return faults


def _stored(column):
    """The values as integers, floats or bytes."""
    if pa.types.is_temporal(column.type):
        return column.cast(f"int{column.type.bit_width}").to_pylist()
    if pa.types.is_decimal(column.type):
        return [value if value is None else int(f"{value:f}".replace(".", "")) for value in column.to_pylist()]
    values = column.to_pylist()
    return [value.encode() if isinstance(value, str) else getattr(value, "bytes", value) for value in values]


def _decoder(leaf, type_):
    if code := _FORMATS.get(leaf.physical_type):
        return lambda raw: struct.unpack("<" + (code.upper() if pa.types.is_unsigned_integer(type_) else code), raw)[0]
    if leaf.physical_type == "INT96":
        return _int96
    return (lambda raw: int.from_bytes(raw, "big", signed=True)) if pa.types.is_decimal(type_) else bytes


def _int96(raw):
    nanoseconds, day = struct.unpack("<qi", raw)
    return (day - _JULIAN_EPOCH) * 86_400 * 10**9 + nanoseconds


def _bound_faults(low, high, values, decode, exact=(None, None)):
    numbers = [value for value in values if value is not None and value == value]
    if (low is None) != (high is None):
        yield "only one bound"
    for raw, extreme, is_exact in zip((low, high), (min, max), exact, strict=True):
        if raw is None:
            continue
        try:
            bound = decode(raw)
        except struct.error:
            yield "a bound of the wrong size"
            continue
        if bound != bound:
            yield "a bound that is NaN"
        elif not numbers:
            yield "bounds of no value" + (", marked exact" if is_exact else "")
        elif extreme(bound, extreme(numbers)) != bound:
            is_cut = (
                extreme is max and isinstance(bound, bytes) and is_exact is False and max(numbers).startswith(bound)
            )
            yield "a maximum cut short" if is_cut else "BOUNDS TOO NARROW"
        elif bound != extreme(numbers) and is_exact is not False:
            yield "bounds too wide" + (", marked exact" if is_exact else "")


def _count_faults(what, stated, actual):
    if stated is not None and stated != actual:
        yield f"{what} too {'low' if stated < actual else 'high'}"


def _nans(values):
    return sum(value != value for value in values)


def _statistics_faults(statistics, values, decode):
    if 5 in statistics or 6 in statistics:
        exact = statistics.get(8), statistics.get(7)
        yield from _bound_faults(statistics.get(6), statistics.get(5), values, decode, exact)
    else:
        yield from (f"deprecated, {fault}" for fault in _bound_faults(*map(statistics.get, (2, 1)), values, decode))
    yield from _count_faults("NULL count", statistics.get(3), values.count(None))
    yield from _count_faults("NaN count", statistics.get(9), _nans(values))


def _index_faults(index, pages, decode):
    if any(len(index[field]) != len(pages) for field in (1, 2, 3)):
        yield "another number of pages"
        return
    for at, values in enumerate(pages):
        if index[1][at] != (values.count(None) == len(values)):
            yield "A PAGE WITH VALUES MARKED NULL" if index[1][at] else "a page of NULLs not marked"
        elif not index[1][at]:
            # An index's bounds need not be exact.
            yield from _bound_faults(index[2][at], index[3][at], values, decode, exact=(False, False))
        for field, what, actual in (5, "NULL count", values.count(None)), (8, "NaN count", _nans(values)):
            yield from _count_faults(what, index[field][at] if index.get(field) else None, actual)


def _chunk_faults(data, chunk, values, decode):
    metadata = chunk[3]
    yield from (f"chunk: {fault}" for fault in _statistics_faults(metadata.get(12, {}), values, decode))

    at = first = min(offset for offset in (metadata[9], metadata.get(11)) if offset)
    pages, locations, encodings, row = [], [], Counter(), 0
    while row < len(values):
        reader = Reader(data, at)
        header = reader.struct()
        size = reader.at - at + header[3]
        if header[1] != _DICTIONARY_PAGE:
            page, encoding, statistics = (header[5], 2, 5) if header[1] == _DATA_PAGE else (header[8], 4, 8)
            pages.append(values[row : row + page[1]])
            locations.append({1: at, 2: size, 3: row})
            encodings[page[encoding]] += 1
            faults = [*_statistics_faults(page.get(statistics, {}), pages[-1], decode)]
            if header[1] == _DATA_PAGE_V2:
                faults += _count_faults("num_nulls", page[2], pages[-1].count(None))
            yield from (f"page header: {fault}" for fault in faults)
            row += page[1]
        at += size

    yield from _count_faults("chunk: size", metadata[7], at - first)
    if metadata.get(13) and {entry[2] for entry in metadata[13] if entry[1] != _DICTIONARY_PAGE} != set(encodings):
        yield "encoding_stats: other encodings than the pages'"
    if chunk.get(4):
        stated = Reader(data, chunk[4]).struct()[1]
        for field, what in (1, "offsets"), (2, "sizes"), (3, "first rows"):
            if [location[field] for location in stated] != [location[field] for location in locations]:
                yield f"offset index: wrong {what}"
    if chunk.get(6):
        yield from (f"column index: {fault}" for fault in _index_faults(Reader(data, chunk[6]).struct(), pages, decode))
