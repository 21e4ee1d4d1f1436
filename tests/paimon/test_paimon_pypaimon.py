"""pypaimon is another writer than Java's, and its earlier releases differ in folder names, hashes and bounds."""

import os
import subprocess
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import ROOT, quote

ENVIRONMENT = ROOT / "build/pypaimon"  # It needs an older pyarrow. The folder `early` in it holds an earlier release.
ROWS = 30


@pytest.fixture(scope="module", params=["early", "current"])
def written(request, tmp_path_factory):
    """Three commits, of which the later have other versions of some ids."""
    folder = tmp_path_factory.mktemp("pypaimon")
    times = [datetime(2025, 1, 1) + timedelta(hours=i, milliseconds=i) for i in range(ROWS)]
    columns = {
        "id": pa.array([i % 13 for i in range(ROWS)], pa.int32()),
        "day": [date(2025, 1, 1 + i // 15) for i in range(ROWS)],
        "flag": [True] * ROWS,
        "place": ["a:b"] * ROWS,
        "millis": pa.array(times, pa.timestamp("ms")),
        "micros": pa.array(times, pa.timestamp("us")),
    }
    table = pa.table(columns)
    pq.write_table(table.cast(table.schema.set(0, pa.field("id", pa.int32(), nullable=False))), folder / "rows.parquet")
    command = [
        ENVIRONMENT / "bin/python",
        ROOT / "tests/paimon/write_with_pypaimon.py",
        folder,
        folder / "rows.parquet",
    ]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": ENVIRONMENT / request.param, "TZ": "IST-5:30"}, check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "kept"), [("appended", ""), ("keyed", "QUALIFY rank() OVER (PARTITION BY id ORDER BY millis DESC) = 1")]
)
def test_rows_are_those_that_were_written(paimon, written, name, kept):
    paimon.con.execute(f"CREATE TABLE truth.t AS FROM {quote(written / 'rows.parquet')} {kept}")
    paimon.con.execute(f"CREATE VIEW t AS FROM read_paimon({quote(written / 'db.db' / name)})")
    assert paimon.same() == (13 if kept else ROWS)
    for column, _ in paimon.columns("t"):
        paimon.same_for_each_value(column)
