import bz2
import gzip
import json
import lzma
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import chdir

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import quote, s3_server, write
from winnow.cli import main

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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_sql_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "my query.sql"
    path.write_bytes(SQL.encode(encoding))
    assert json.loads(winnow("--json", "--file", path)[1]) == ROWS
    assert json.loads(winnow("--json", path)[1]) == ROWS
    assert json.loads(winnow("--json", stdin=path.read_bytes())[1]) == ROWS


@pytest.fixture
def here(tmp_path, capfd):
    """Runs the command in this process, which is quicker, and in an empty folder."""

    def run(*arguments):
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
        return code, *capfd.readouterr()

    with chdir(tmp_path):
        yield run


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("--\nSELECT 'Москва'".encode("cp1251"), "not UTF-8: it has the byte 0xcc at offset 11, on line 2"),
        ("SELECT 'é'".encode("cp1252"), "byte 0xe9"),
        ("SELECT 1".encode("utf-16-le"), "byte 0x00"),
        ("SELECT 1".encode("utf-16")[:-1], "not UTF-16"),
    ],
)
def test_an_encoding_is_never_guessed(here, tmp_path, data, words):
    (tmp_path / "q.sql").write_bytes(data)
    code, output, errors = here("q.sql")
    assert (code, output) == (1, "")
    assert all(part in errors for part in ("q.sql", words, "Save it as UTF-8"))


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


@pytest.mark.parametrize("command", [[], ["explain"], ["advise"], ["demo"]])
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


NUMBERS = range(40_000)
TEXTS = {
    "csv": "n,x\n" + "".join(f"{n},nan\n" for n in NUMBERS),
    "tsv": "n\tx\n" + "".join(f"{n}\tnan\n" for n in NUMBERS),
    "jsonl": "".join(f'{{"n":{n},"x":"NaN"}}\n' for n in NUMBERS),
}


@pytest.mark.parametrize(
    ("name", "rows_format", "unpack"),
    [
        ("a.tsv", "tsv", bytes),
        ("a.jsonl", "jsonl", bytes),
        ("a.NDJSON", "jsonl", bytes),
        ("a.csv.gz", "csv", gzip.decompress),
        ("a.tsv.bz2", "tsv", bz2.decompress),
        ("a.csv.xz", "csv", lzma.decompress),
        ("a.jsonl.zst", "jsonl", lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read()),
    ],
)
def test_a_file_has_every_row_in_the_format_of_its_suffix(here, tmp_path, name, rows_format, unpack):
    assert here(
        "-o", name, f"SET threads = 2; SELECT n, 'nan'::DOUBLE AS x FROM range({len(NUMBERS)}) r(n); -- End"
    ) == (0, "", "")
    assert unpack((tmp_path / name).read_bytes()).decode().splitlines() == TEXTS[rows_format].splitlines()


def test_a_drawn_table_in_a_file_has_every_row(here, tmp_path):
    assert here("-o", "a.txt", "FROM range(5000)")[0] == 0
    assert re.findall(r"│ +(\d+) │", (tmp_path / "a.txt").read_text()) == list(map(str, range(5000)))


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["-o", "a.xlsx", "SELECT 1"], 2, "no format"),
        (["--csv", "-o", "a.csv.zip", "SELECT 1"], 2, "no format"),
        (["-o", "a.parquet.gz", "SELECT 1"], 2, "compresses its own"),
        (["--csv", "-o", "a.json", "SELECT 1"], 2, "suffix names json"),
        (["-o", "a.txt", "FROM range(10000)"], 1, "under 10,000 rows"),
        (["-o", "a.json", "SELECT 1; SELECT 2"], 1, "one result"),
        (["-o", "in.csv", "SET threads = 1"], 1, "no result"),
        (["-o", "in.csv", "FROM 'in.csv' LIMIT 0"], 1, "the SQL uses it"),
        (["-o", "link.csv", "FROM read_csv('i' || '*.csv')"], 1, "the SQL uses it"),
        (["-o", "t/d=1/a.parquet", "FROM 't/*/*.parquet' WHERE d = 2"], 1, "the SQL uses it"),
        (["-o", "t/d=1/a.parquet", "FROM read_parquet(['t/d=2/a.parquet', 't/d=1/a.parquet'])"], 1, "the SQL uses it"),
        (["-o", "t/d=1/a.parquet", "FROM read_parquet('t') LIMIT 1"], 1, "the SQL uses it"),
        (["explain", "--html", "q.sql", "q.sql"], 2, "the command's input"),
        (["explain", "--html", "notes", "FROM read_text('notes')"], 1, "the SQL uses it"),
        (["advise", "-o", "t/d=1/a.parquet", "SELECT 1"], 2, "this is a report"),
    ],
)
def test_output_that_would_lose_something_is_refused(here, tmp_path, arguments, code, words):
    for name, text in ("in.csv", "n\n1\n"), ("q.sql", "SELECT 1"), ("notes", "mine"):
        (tmp_path / name).write_text(text)
    (tmp_path / "link.csv").symlink_to("in.csv")
    for day in 1, 2:
        write(tmp_path / f"t/d={day}/a.parquet", {"n": [day]})
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    its_code, _, errors = here(*arguments)
    assert (its_code, words in errors) == (code, True), errors
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_file_that_is_replaced_keeps_its_mode_and_its_link(here, tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("a.csv")
    assert here("-o", "link.csv", "SELECT 'a.csv' AS name")[0] == 0
    assert ((tmp_path / "a.csv").read_text(), (tmp_path / "a.csv").stat().st_mode & 0o777) == ("name\na.csv\n", 0o600)


def test_only_rows_are_printed(here):
    silent = """SET TimeZone = 'UTC'; CREATE TABLE t AS SELECT 1 AS "Count"; BEGIN; INSERT INTO t VALUES (2); COMMIT;
        COPY t TO 't.csv'; CHECKPOINT; CREATE SECRET (TYPE http); PRAGMA disable_profiling; USE memory;"""
    for rows_format in "table", "csv", "json":
        assert here("--format", rows_format, silent) == (0, "", "")
    rows = """INSERT INTO t VALUES (3) RETURNING "Count"; SELECT true AS "Success";
        WITH gone AS (DELETE FROM t RETURNING *) SELECT sum("Count") AS total FROM gone"""
    assert here("--csv", silent + rows)[1] == "Count\n3\nSuccess\ntrue\ntotal\n6\n"
    assert re.findall(r"│ +(\d|true) +│", here(silent + rows)[1]) == ["3", "true", "6"]


@pytest.mark.parametrize(
    ("rows_format", "reader", "data", "shown"),
    [("csv", "read_csv", b"a\n41\n", "a\n41\n"), ("table", "read_json", b'{"a": 41}', " 41 │")],
)
def test_piped_data(rows_format, reader, data, shown):
    assert shown in winnow("--format", rows_format, f"FROM {reader}('/dev/stdin');", stdin=data)[1]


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


def test_demo(monkeypatch, capsys):
    monkeypatch.setattr("winnow.demo._DAYS", 12)
    assert main(["demo", "--iceberg", "--delta"]) == 0
    output = capsys.readouterr().out
    assert "read_iceberg" in output
    assert "read_delta" in output
    assert output.count("same rows") == output.count("stock DuckDB") == output.count("MB read") / 2 > 0


def test_the_demo_keeps_its_lake_only_in_a_new_or_empty_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("winnow.demo._DAYS", 2)
    (tmp_path / "empty").mkdir()
    for folder in tmp_path / "empty", tmp_path / "new/it's [1]":
        assert main(["demo", "--keep", str(folder)]) == 0
        files = re.search(r"Query it as (.*)\.", capsys.readouterr().out)[1]
        assert winnow("--csv", f"SELECT count(DISTINCT day) AS days FROM {files}")[1] == "days\n2\n"
    for taken in tmp_path / "empty", next(tmp_path.glob("empty/*/*.parquet")):
        code, _, error = winnow("demo", "--keep", taken)
        assert code == 2
        assert "not an empty folder" in error


def test_a_carriage_return_in_a_literal_stays():
    assert winnow("--csv", "-", stdin=b"SELECT ascii('\r') AS code;\n")[1].split() == ["code", "13"]


def test_statements_after_a_closed_pipe_still_run(tmp_path):
    sql = "FROM range(1000000); COPY (SELECT 7 AS x) TO 'after.csv'"
    with subprocess.Popen([sys.executable, "-m", "winnow", "--csv", sql], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
    assert (run.returncode, (tmp_path / "after.csv").read_text()) == (0, "x\n7\n")


def test_a_database_and_parameters(tmp_path):
    database = tmp_path / "my.duckdb"
    assert winnow(database, "CREATE VIEW v AS FROM range(9) r(n) WHERE n > $low", "-p", "low=6")[0] == 0
    for words in [database, "FROM v"], [database, "-c", "FROM v"], ["FROM v", "--database", database, "--read-only"]:
        assert winnow("--csv", *words) == (0, "n\n7\n8\n", "")
    assert winnow(database, "--csv", stdin=b"FROM v")[1] == "n\n7\n8\n"
    text = "é'); DROP VIEW v; --$x"
    sql = "SELECT 'é$x' AS a, $X AS b LIMIT $n -- $x"
    assert json.loads(winnow("--json", sql, "-p", f"x={text}", "-p", "n=1")[1]) == [{"a": "é$x", "b": text}]
    assert "no parameter $y" in winnow("SELECT 1", "-p", "y=1")[2]
    assert winnow(database, "SELECT 1", "SELECT 2")[0] == winnow(database, "FROM v", "-o", database)[0] == 2
    assert winnow("explain", tmp_path / "typo.duckdb", "SELECT 1")[0] == 1
    assert list(tmp_path.iterdir()) == [database]


def test_an_error_names_its_line_and_explain_is_text():
    code, _, error = winnow("SELECT 'é';\n-- why\n\nSELECT nope\nFROM range(1);")
    assert (code, error.splitlines()[-1]) == (1, "In the statement at line 4: SELECT nope")
    assert "\\n" not in (plan := winnow("EXPLAIN FROM range(3) ORDER BY 1")[1])
    assert len(plan.splitlines()) > 3


def test_a_closed_pipe_ends_a_query_that_would_never_end():
    command = [sys.executable, "-m", "winnow", "--csv", "FROM range(1000000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"range\n"
        run.stdout.close()
        assert run.wait(timeout=120) == 0


def test_s3_needs_only_the_usual_settings(s3, file, monkeypatch):
    s3.files.put(str(write(file, {"n": [7]})), "lake/command/a.parquet")
    for name, value in {
        "ACCESS_KEY_ID": s3_server.KEY,
        "SECRET_ACCESS_KEY": s3_server.KEY,
        "ENDPOINT_URL": s3.url,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert winnow("--csv", "FROM 's3://lake/command/*.parquet'") == (0, "n\n7\n", "")
    assert "Indexed 1 new" in winnow("index", "s3://lake/command")[1]


def test_a_closed_pipe_rolls_no_transaction_back(tmp_path):
    script = "BEGIN; CREATE TABLE kept AS SELECT 7 AS n; FROM range(2000000); COMMIT"
    command = f"{sys.executable} -m winnow my.duckdb --csv '{script}' | head -1"
    assert subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True).stdout == b"range\n"
    assert winnow(str(tmp_path / "my.duckdb"), "--csv", "FROM kept") == (0, "n\n7\n", "")
