"""connect, load and install."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import winnow
from support import last_scans, quote, write

UNSIGNED = "allow_unsigned_extensions"


def setting(con, name):
    return con.execute("SELECT current_setting(?)", [name]).fetchone()[0]


def uses_winnow(con, file):
    write(file, {"x": [1]})
    return con.execute(f"FROM {quote(file)}").fetchall() == [(1,)] and last_scans(con)[0].handled


def test_connect_gives_a_plain_connection_that_refuses_unsigned_extensions_again(file):
    con = winnow.connect()
    assert type(con) is duckdb.DuckDBPyConnection
    assert con.sql("SELECT 1").fetchall() == [(1,)]
    assert uses_winnow(con, file)
    assert setting(con, UNSIGNED) is False
    assert setting(winnow.connect(config={UNSIGNED: "true"}), UNSIGNED) is True


def test_config_takes_winnows_settings_and_restrictions(file):
    config = {"threads": 3, "winnow_verify": True, "enable_external_access": False, "lock_configuration": True}
    con = winnow.connect(config=config)
    assert {name: setting(con.cursor(), name) for name in config} == config
    with pytest.raises(duckdb.PermissionException):
        uses_winnow(con, file)


@pytest.mark.parametrize("config", [None, {"threads": 2}, {UNSIGNED: True}, {"winnow_verify": True}])
def test_a_database_file_opens_twice_and_read_only(tmp_path, file, config):
    path = tmp_path / "it's.duckdb"
    with winnow.connect(path, config=config) as first, winnow.connect(path, config=config) as second:
        first.execute("CREATE TABLE kept AS SELECT 7")
        assert second.execute("FROM kept").fetchall() == [(7,)]
        assert uses_winnow(second, file)
        assert setting(second, UNSIGNED) is (config == {UNSIGNED: True})
    with winnow.connect(path, read_only=True) as con:
        assert uses_winnow(con, file)
        with pytest.raises(duckdb.InvalidInputException, match="read-only"):
            con.execute("DROP TABLE kept")


def test_a_database_that_stock_duckdb_holds_open_gets_a_clear_refusal(tmp_path):
    with duckdb.connect(tmp_path / "held.duckdb"), pytest.raises(winnow.LoadError, match=UNSIGNED):
        winnow.connect(tmp_path / "held.duckdb")


def test_load(file):
    con = duckdb.connect(config={UNSIGNED: True})
    con.execute("BEGIN")
    assert winnow.load(winnow.load(con)) is con
    assert uses_winnow(con, file)
    with pytest.raises(winnow.LoadError, match=UNSIGNED):
        winnow.load(duckdb.connect())


def test_other_databases_of_the_process_stay_stock(file):
    assert uses_winnow(winnow.connect(), file)
    assert "Winnow" not in duckdb.connect().execute(f"EXPLAIN FROM {quote(file)}").fetchall()[0][1]


def test_install_serves_the_module_level_functions_and_keeps_their_tables(file):
    script = f"""
import duckdb, winnow
duckdb.sql("CREATE TABLE earlier AS SELECT 5 AS x, '' AS blank, NULL::VARCHAR AS nothing")
duckdb.sql("CREATE TEMP TABLE scratch (x INTEGER)")
assert winnow.install() is winnow.install()
print(duckdb.sql("FROM earlier JOIN {quote(write(file, {"x": [5]}))} USING (x)").fetchall())
print(duckdb.sql("SELECT handled FROM winnow_last_scans()").fetchall())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["[(5, '', None)]", "[(True,)]"], run.stderr
    assert "lacks: scratch" in run.stderr


@pytest.mark.parametrize("entry", [winnow.connect, winnow.install, lambda: winnow.load(duckdb.connect())])
def test_another_duckdb_is_told_which_to_install(monkeypatch, entry):
    monkeypatch.setattr(duckdb, "__version__", "1.4.1")
    with pytest.raises(winnow.LoadError, match=r"1\.4\.1 is installed.*pip install duckdb==2\.0\.1"):
        entry()


@pytest.mark.parametrize(
    "place", ["pyproject.toml", "requirements/build.txt", "requirements/portable.txt", "cmake/sources.cmake"]
)
def test_duckdb_is_pinned_alike_everywhere(place):
    text = (Path(__file__).parent.parent / place).read_text()
    assert re.findall(r"(?:duckdb==|duckdb-cli==|set\(DUCKDB_VERSION )([\d.]+)", text) == [winnow.DUCKDB_VERSION]
