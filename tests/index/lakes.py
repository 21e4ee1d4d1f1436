"""A small log lake in which nothing but time is clustered, and the means to damage or forge its index."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from support import let_clock_tick, write

FILES = 8
ROWS = 600
DEFINITION = {
    "keys": ["trace_id", "lower(email)", "labels", "attrs->>'order'", "request.user", "tags", "ticket"],
    "words": ["message"],
    "totals": ["service", "level"],
}
GOLDEN = 0x9E3779B97F4A7C15


def scattered(n):
    return n * GOLDEN % 2**61


def trace_of(row):
    return f"{scattered(row):016x}"


def logs(number, rows=ROWS, salt=0):
    """Row 7 of file 5 has the rare phrase. `salt` changes each id, and no size."""
    ns = range(number * rows + salt * 10**6, (number + 1) * rows + salt * 10**6)
    return {
        "ts": np.datetime64("2026-03-01", "us") + np.arange(number * rows, (number + 1) * rows) * 10**6,
        "trace_id": [trace_of(n) for n in ns],
        "ticket": [scattered(n) for n in ns],
        "email": [f"User{scattered(n) % 10**9:09}@Example.com" for n in ns],
        "labels": [[f"l{scattered(n)}", None] if n % 5 else [] for n in ns],
        "attrs": [json.dumps({"order": f"o{scattered(n)}"}) for n in ns],
        "request": [{"user": scattered(n) % 10**12, "path": "/"} for n in ns],
        "tags": pa.array([[("k", f"v{scattered(n)}")] for n in ns], pa.map_(pa.string(), pa.string())),
        "message": ["Checksum mismatch in replica" if n == 5 * rows + 7 else f"request {n % 97} done" for n in ns],
        "service": [["api", "auth", None][n % 3] for n in ns],
        "level": [["INFO", "ERROR"][n % 11 == 0] for n in ns],
        "size": [None if n % 13 == 0 else n * 31 % 1000 - 300 for n in ns],
        "duration": [n % 64 / 4 for n in ns],
    }


def path_of(root, number):
    return root / f"day={number // 2}" / f"part-{number}.parquet"


def write_logs(root, numbers=range(FILES), **options):
    for number in numbers:
        write(path_of(root, number), logs(number), **{"row_group_size": ROWS // 2} | options)
    let_clock_tick()
    return root / "*/*.parquet"


def segments_of(root):
    return sorted(Path(f"{root}.winnow").glob("*.segment"))


class TaggedFiles(LocalFileSystem):
    """Local files as an object store shows them, with a tag that depends only on their bytes."""

    protocol = "tagged"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(str(path).removeprefix("tagged://"))

    def unstrip_protocol(self, name):
        return f"tagged://{self._strip_protocol(name)}"

    def info(self, path, **options):
        info = super().info(path, **options)
        is_file = info["type"] == "file"
        return info | ({"ETag": hashlib.sha256(Path(info["name"]).read_bytes()).hexdigest()} if is_file else {})
