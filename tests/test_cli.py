import json
import os
import pty
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

from support import quote, write

SQL = "-- Crème\r\nSELECT 'é' AS letter,\r\n 'a\r\nb' AS lines;\r\n"
ROWS = [{"letter": "é", "lines": "a\nb"}]


def winnow(*arguments, stdin=b""):
    run = subprocess.run([sys.executable, "-m", "winnow", *map(str, arguments)], input=stdin, capture_output=True)
    return run.returncode, run.stdout.decode(), run.stderr.decode()


def test_formats(file):
    write(file, {"n": range(100), "text": ['a,"b"', None] * 50})
    sql = f"FROM {quote(file)} ORDER BY n DESC LIMIT"
    code, table, _ = winnow(f"{sql} 100")
    assert code == 0
    assert all(f" {n} │" in table for n in range(100))
    assert winnow("--csv", f"{sql} 2")[1] == 'n,text\n99,\n98,"a,""b"""\n'
    assert json.loads(winnow("--format", "json", f"{sql} 2")[1]) == [
        {"n": 99, "text": None},
        {"n": 98, "text": 'a,"b"'},
    ]
    assert json.loads(winnow("--json", f"{sql} 0")[1]) == []


def test_json_has_no_bare_nan():
    output = winnow("--json", "SELECT 'nan'::DOUBLE AS a, ['-inf'::FLOAT] AS b, 'NaN, \"NaN\"' AS c")[1]
    assert json.loads(output, parse_constant=pytest.fail) == [{"a": "NaN", "b": ["-Infinity"], "c": 'NaN, "NaN"'}]


def test_each_statement_runs_and_prints(file):
    write(file, {"n": [7]})
    sql = f"CREATE VIEW v AS FROM {quote(file)}; FROM v; SELECT handled FROM winnow_last_scans(); EXPLAIN FROM v"
    for output_format in ("table", "csv"):
        code, output, _ = winnow("--format", output_format, sql)
        assert code == 0
        assert output.index("7") < output.index("true") < output.index("Winnow")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_sql_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "my query.sql"
    path.write_bytes(SQL.encode(encoding))
    assert json.loads(winnow("--json", "--file", path)[1]) == ROWS
    assert json.loads(winnow("--json", path)[1]) == ROWS
    assert json.loads(winnow("--json", stdin=path.read_bytes())[1]) == ROWS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["FROM 'missing.parquet'"], "missing.parquet"),
        (["SELEKT 1"], "syntax error"),
        (["missing.sql"], "missing.sql"),
        (["-- nothing"], "no SQL"),
        (["explain", "FROM 'missing.parquet'"], "missing.parquet"),
        (["explain", "CREATE TABLE t (n INT)"], "could change data"),
        (["advise", "missing.sql"], "missing.sql"),
        (["advise", "SELECT nothing"], "nothing"),
        (["--csv", "SELECT CASE WHEN n < 500000 THEN n ELSE error('late') END FROM range(600000) r(n)"], "late"),
    ],
)
def test_a_mistake_prints_its_cause_and_no_rows(arguments, cause):
    code, output, errors = winnow(*arguments)
    assert (code, output) == (1, "")
    assert cause in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    "arguments",
    [
        ["--nonsense"],
        ["SELECT 1", "--compare"],
        ["--format", "parquet", "SELECT 1"],
        ["explain", "--html", "no/a.html"],
    ],
)
def test_wrong_arguments(arguments):
    code, _, errors = winnow(*arguments)
    assert code == 2
    assert errors.startswith("usage: winnow")


@pytest.mark.parametrize("command", [[], ["explain"], ["advise"]])
def test_help_and_version(command):
    assert f"examples:\n  {' '.join(['winnow', *command])} " in winnow(*command, "--help")[1]
    assert winnow(*command, "--version")[1].startswith("winnow 0")


def test_output_goes_to_a_file_only_if_all_goes_well(tmp_path):
    csv, parquet, text = (tmp_path / f"out.{suffix}" for suffix in ("csv", "parquet", "txt"))
    for path in csv, parquet:
        assert winnow("SELECT 7 AS n", "--output", path) == (0, "", "")
    assert winnow("SELECT 8 AS n; SELECT error('late')", "-o", csv)[0] == 1
    assert (csv.read_text(), pq.read_table(parquet).to_pylist()) == ("n\n7\n", [{"n": 7}])
    for command, words in ("explain", "from 1 of 1 file"), ("advise", "Keep this layout"):
        assert winnow(command, "-o", text, stdin=f"FROM {quote(parquet)}".encode()) == (0, "", "")
        assert words in text.read_text()


def test_long_work_shows_a_progress_bar_on_a_terminal():
    screen, terminal = pty.openpty()
    sql = "SELECT sum(n) FROM range(10000000000000) r(n)"
    with subprocess.Popen([sys.executable, "-m", "winnow", sql], stderr=terminal) as process:
        os.close(terminal)
        try:
            assert b"\r[" in os.read(screen, 100)
        finally:
            process.kill()
            os.close(screen)


def test_ctrl_c_stops_a_query_quietly(tmp_path):
    started = tmp_path / "started.csv"
    sql = f"COPY (SELECT 1) TO {quote(started)}; SELECT sum(n) FROM range(10000000000000) r(n)"
    with subprocess.Popen([sys.executable, "-m", "winnow", sql], stderr=subprocess.PIPE) as process:
        try:
            while not started.exists() and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()


def test_ctrl_c_as_the_work_starts_stops_it():
    script = """if True:
        import os, signal, winnow
        from winnow._command.progress import watched
        con = winnow.connect()
        def work():
            os.kill(os.getpid(), signal.SIGINT)
            con.sql("SELECT sum(n) FROM range(10000000000000) r(n)").fetchall()
        try:
            watched(con, work)
        except KeyboardInterrupt:
            print("stopped")"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).stdout == b"stopped\n"


def test_demo():
    code, output, _ = winnow("demo")
    assert code == 0
    assert output.count("same rows") == output.count("stock DuckDB") == output.count("MB read") / 2 > 0
