"""The extension of `make portable`, in DuckDB's own shell."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from support import ROOT, quote, shared
from support.manual import DAYS, ROWS_PER_DAY, examples, run, write_events

pytestmark = pytest.mark.portable

SHELL = Path(sys.executable).with_name("duckdb")
LOAD = f"LOAD {quote(ROOT / 'build/winnow.duckdb_extension')};"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = write_events(tmp_path_factory.mktemp("home"))
    (folder / "build").symlink_to(ROOT / "build")
    return folder


def shell(sql, home):
    return run(SHELL, "-unsigned", "-jsonlines", "-c", sql, cwd=home).splitlines()


def test_latest_errors_as_the_manual_has_it(home):
    [commands] = examples("tools", "sh")
    sql = shlex.split(commands.splitlines()[-1])[-1]
    *rows, scan = shell(f"{sql}; SELECT files_read, files_total FROM winnow_last_scans()", home)
    assert rows == shell(sql.partition(";")[2], home)
    assert len(rows) == 100
    assert json.loads(scan)["files_read"] * 2 <= json.loads(scan)["files_total"] == DAYS


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT event_id FROM t ORDER BY ts",
        "FROM t QUALIFY rank() OVER (PARTITION BY country ORDER BY latency_ms DESC) <= 3 ORDER BY ALL",
        f"FROM t JOIN range(0, {DAYS * ROWS_PER_DAY}, 50000) AS _(event_id) USING (event_id) ORDER BY ALL",
        "SELECT day, count(*), max(ts) FROM t GROUP BY day ORDER BY day",
    ],
)
def test_the_rules_give_stocks_rows(home, sql):
    sql = f"CREATE VIEW t AS FROM 'events/*/*.parquet'; {sql};"
    assert shell(f"{LOAD} {sql} SELECT handled FROM winnow_last_scans()", home) == [
        *shell(sql, home),
        '{"handled":true}',
    ]


def test_paimon(home):
    table = quote(shared("data/paimon/pk_table_scan_and_read_mor"))
    assert shell(f"{LOAD} SELECT count(*) AS n FROM read_paimon({table})", home) == ['{"n":11}']
