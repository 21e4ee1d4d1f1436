"""Runtime filters in the wire format, less their checksum, which filter_fuzzer.cpp adds."""

import itertools
import struct

INT8, INT64, UINT64, FLOAT, DOUBLE, DECIMAL, TEXT = 1, 4, 8, 9, 10, 11, 20


def as_list(entries):
    return struct.pack("<I", len(entries)) + b"".join(entries)


def column(kind):
    numbers = [number.to_bytes(16, "little", signed=True) for number in (0, 2, 5, 6, 100, 101)]
    strings = [struct.pack("<I", len(text)) + text for text in (b"a", b"a\0", b"longer than twelve", b"m")]
    precision = 20 if kind == DECIMAL else 0
    return bytes([kind, precision, 0, 0, 0, 0]) + as_list(strings if kind == TEXT else numbers)


def seeds():
    keys = [[column(kind)] for kind in (INT8, INT64, UINT64, FLOAT, DOUBLE, DECIMAL, TEXT)]
    hashes = [b"\0", b"\1" + as_list([struct.pack("<Q", n << 60) for n in range(5)]), b"\2" + as_list([b"\xf7" * 32])]
    for columns, tail in itertools.product([*keys, [column(INT64), column(TEXT)]], hashes):
        yield "runtime_filter", b"WNRF" + struct.pack("<HQ", 1, 5) + as_list(columns) + tail
