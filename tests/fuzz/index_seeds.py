"""The frozen sample of the index, and its parts, each after a byte that chooses the parser in index_fuzzer.cpp."""

import struct
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def text(data):
    return bytes([len(data) % 128 + 128, len(data) // 128]) + data


def seeds():
    sys.path.append(str(TESTS))
    from index.stored_format import CATALOG, TOTALS, Segment

    [path] = TESTS.glob("index/sample/logs.winnow/*.segment")
    segment = Segment(path.read_bytes())
    yield "index", b"\0" + segment.data
    yield "index", b"\1" + segment.head
    for section in segment.postings.values():
        yield "index", struct.pack("<BBHH", 2, section.bits, segment.zones, 0) + segment.block(section, 0)
    for totals, catalog in zip(segment.records(TOTALS), segment.records(CATALOG), strict=True):
        yield "index", b"\3" + text(totals) + text(catalog)
