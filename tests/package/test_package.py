"""connect, load and install."""

import re
import tomllib

import duckdb
import fsspec
import pandas as pd
import pytest
import yaml

import winnow
from support import ROOT, last_scans, quote, write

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


@pytest.fixture
def default():
    """A default connection as a new process has it."""
    usual = duckdb.default_connection()
    duckdb.set_default_connection(con := duckdb.connect())
    yield con
    duckdb.set_default_connection(usual)


def test_install_serves_the_module_level_functions(default, file):
    assert winnow.install() is winnow.install()
    assert uses_winnow(duckdb, file)
    assert setting(duckdb, UNSIGNED) is False
    duckdb.execute("SET allow_persistent_secrets = false")  # DuckDB refuses this once secrets have been listed.


def test_install_keeps_values_objects_and_settings(default):
    duckdb.execute("""
        CREATE TABLE every AS FROM test_all_types();
        CREATE TABLE odd AS SELECT n, if(n % 2 = 0, {'a': n::INT}::VARIANT, {'a': 2::TINYINT, 'b': '1'}::VARIANT) AS v,
            union_value(n := 1)::UNION(n INT, s VARCHAR) AS u, if(n % 9999 = 7, '-0.0'::DOUBLE, 0) AS zero, '' AS blank
            FROM range(130000) r(n);
        CREATE SCHEMA s; CREATE SEQUENCE ids; CREATE TYPE mood AS ENUM ('b', 'a');
        CREATE MACRO plus(a, b := 2) AS a + b;
        CREATE TABLE s.parent (id INT PRIMARY KEY DEFAULT nextval('ids'), m mood, twice INT AS (id * 2));
        CREATE TABLE s.child (id INT REFERENCES s.parent (id)); CREATE INDEX i ON s.child (id);
        INSERT INTO s.parent (m) VALUES ('a'), ('b'); INSERT INTO s.child VALUES (2); COMMENT ON TABLE s.child IS 'why';
        CREATE TABLE log (n INT);
        CREATE TRIGGER t AFTER INSERT ON s.child FOR EACH STATEMENT INSERT INTO log VALUES (9);
        CREATE TEMP TABLE "it's" (v VARIANT NOT NULL); INSERT INTO "it's" VALUES ({'a': 1}::VARIANT);
        CREATE TEMP VIEW shown AS FROM "it's"; CREATE TEMP SEQUENCE unused START 5;
        SET VARIABLE x = [1.5::DECIMAL(3, 2)]; PREPARE p AS SELECT $1 + 1;
        SET TimeZone = 'Asia/Tokyo'; SET GLOBAL default_order = 'desc'; SET memory_limit = '2GB'; SET threads = 1;
        SET search_path = 's,main'; SET preserve_insertion_order = false; SET integer_division = true""")
    queries = [
        "SELECT COLUMNS(*)::VARCHAR FROM every",
        "DESCRIBE every",
        "SELECT sum(hash(rowid, odd::VARCHAR, variant_typeof(v.a), variant_typeof(v.b), union_tag(u))) FROM odd",
        "SELECT *, plus(id), getvariable('x'), typeof(getvariable('x')) FROM parent ORDER BY m",
        "SELECT variant_typeof(v), v.a::INT FROM shown",
        "SELECT sql, comment FROM duckdb_tables() ORDER BY ALL",
        "SELECT nextval('ids'), nextval('unused')",
        "INSERT INTO child VALUES (1); FROM log",
        "EXECUTE p(4)",
        "SELECT name, value FROM duckdb_settings() WHERE name NOT LIKE 'winnow%' ORDER BY ALL",
    ]
    new = winnow.install()
    assert new is not default
    for old_view, new_view, sql in [
        *((default, new, sql) for sql in queries),
        (default.cursor(), new.cursor(), queries[-1]),
    ]:
        assert new_view.execute(sql).fetchall() == old_view.execute(sql).fetchall(), sql


def view_of_a_frame(con):
    frame = pd.DataFrame({"n": [1]})  # noqa: F841, as DuckDB finds it by name
    con.sql("FROM frame").create_view("held")


@pytest.mark.parametrize(
    ("prepare", "named"),
    [
        (lambda con: con.register("frame", pd.DataFrame({"n": [1]})), "registered object frame"),
        (view_of_a_frame, "process-local"),
        (lambda con: con.create_function("same", lambda n: n, ["INT"], "INT"), "function same"),
        (lambda con: con.register_filesystem(fsspec.filesystem("memory")), "file system memory"),
        (lambda con: con.cursor(), "cursors"),
        (lambda con: con.execute("ATTACH ':memory:' AS other"), "attached database other"),
        (lambda con: con.execute("CREATE SECRET mine (TYPE http)"), "secret mine"),
        (lambda con: con.execute("CREATE TEMP MACRO one() AS 1"), "temporary macro one"),
        (lambda con: con.execute("BEGIN; INSERT INTO kept VALUES (2)"), "open transaction"),
        (lambda con: con.execute("SET disabled_filesystems = 'S3FileSystem'"), "disabled_filesystems"),
        (lambda con: con.execute("SET lock_configuration = true"), "lock_configuration"),
        (lambda con: con.execute("SET enable_external_access = false"), "enable_external_access"),
    ],
)
def test_install_changes_nothing_if_it_cannot_keep_everything(default, prepare, named):
    default.execute("CREATE TABLE kept AS SELECT 1")
    _held = prepare(default)
    state = """SELECT (SELECT count(*) FROM kept), (SELECT list(database_name) FROM duckdb_databases()), list(value)
        FROM duckdb_settings()"""
    before = default.execute(state).fetchall()
    with pytest.raises(winnow.LoadError, match=named):
        winnow.install()
    assert duckdb.default_connection() is default
    assert default.execute(state).fetchall() == before


@pytest.mark.parametrize("entry", [winnow.connect, winnow.install, lambda: winnow.load(duckdb.connect())])
def test_another_duckdb_is_told_which_to_install(monkeypatch, entry):
    monkeypatch.setattr(duckdb, "__version__", "1.4.1")
    with pytest.raises(winnow.LoadError, match=r"1\.4\.1 is installed.*pip install duckdb==2\.0\.1"):
        entry()


@pytest.mark.parametrize(
    "place", ["pyproject.toml", "requirements/build.txt", "requirements/portable.txt", "cmake/sources.cmake"]
)
def test_duckdb_is_pinned_alike_everywhere(place):
    text = (ROOT / place).read_text()
    assert re.findall(r"(?:duckdb==|duckdb-cli==|set\(DUCKDB_VERSION )([\d.]+)", text) == [winnow.DUCKDB_VERSION]


def test_the_descriptor_for_community_extensions(db, tmp_path, monkeypatch):
    described = yaml.safe_load((ROOT / ".github/description.yml").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {"name", "description", "language", "build", "maintainers"} < described["extension"].keys()
    assert all(described["extension"][name] == project[name] for name in ("version", "license"))
    assert described["repo"].keys() == {"github", "ref"}
    monkeypatch.chdir(tmp_path)
    assert db.rows(described["docs"]["hello_world"])[0][0] <= 2
