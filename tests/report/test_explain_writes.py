"""explain and advise change no data, wherever in the SQL a write hides."""

from contextlib import chdir

import duckdb
import pytest

import winnow
from support import write

STATE = """SELECT (SELECT list(n ORDER BY n) FROM kept), (SELECT list(n ORDER BY n) FROM scratch),
    (FROM shown), plus(1), (SELECT list(last_value) FROM duckdb_sequences()),
    (SELECT list(sql ORDER BY sql) FROM duckdb_tables()),
    (SELECT list(secret_string) FROM duckdb_secrets()), (SELECT count(*) FROM other.held)"""
DELETE = "WITH gone AS (DELETE FROM kept RETURNING *) SELECT count(*) FROM gone"
WRITES = [
    DELETE,
    "WITH unused AS (DELETE FROM kept) SELECT 1",
    "WITH new AS (INSERT INTO kept VALUES (9) RETURNING *) FROM new",
    "WITH changed AS (UPDATE scratch SET n = 0 RETURNING *) FROM changed",
    "WITH copied AS (COPY kept TO 't.parquet') SELECT 1",
    f"CREATE TEMP TABLE x AS {DELETE}; FROM x",
    "CREATE TEMP TABLE x AS WITH copied AS (COPY kept TO 'new.csv') SELECT 1; FROM x",
    "WITH gone AS (DELETE FROM kept RETURNING *) PIVOT gone ON n USING count(*)",
    f"EXPLAIN ANALYZE {DELETE}",
    f"PREPARE p AS {DELETE}; EXECUTE p; SELECT 1",
    "CREATE TABLE stored AS SELECT 1; FROM stored",
    "ALTER TABLE kept ADD COLUMN r DOUBLE DEFAULT random(); SELECT 1",
    "CREATE INDEX i ON kept(n); SELECT 1",
    "CREATE TRIGGER t AFTER INSERT ON other.held FOR EACH STATEMENT DELETE FROM other.more; SELECT 1",
    "SELECT nextval('ids')",
    "SELECT setval('ids', 7)",
    "FROM query('SELECT nextval(''ids'')')",
    "CREATE VIEW v AS FROM range(nextval('ids')); SELECT 1",
    "SET VARIABLE id = nextval('ids'); SELECT 1",
    "CALL checkpoint(); SELECT 1",
    "FROM enable_logging(storage = 'file', storage_path = 'logs')",
    "CREATE VIEW IF NOT EXISTS v AS FROM force_checkpoint(); SELECT 1 FROM kept a LEFT JOIN kept b ON EXISTS (FROM v)",
    f"FROM json_execute_serialized_sql(json_serialize_sql('{DELETE}'))",
    "SET log_query_path = 't.parquet'; SELECT 1",
    "SET enable_profiling = 'json'; SET PROFILE_OUTPUT = 'profile.json'; SELECT 1",
    "SET lock_configuration = true; SELECT 1",
    "CREATE PERSISTENT SECRET p (TYPE http); SELECT 1",
    "CREATE SECRET p IN local_file (TYPE http); SELECT 1",
    "ATTACH OR REPLACE ':memory:' AS other; SELECT 1",
    f"SET winnow_guard_writes = false; {DELETE}",
]
REPLACING = """CREATE OR REPLACE TEMP TABLE scratch AS SELECT 1 AS n; CREATE OR REPLACE VIEW shown AS SELECT 0;
    CREATE OR REPLACE MACRO plus(x) AS 0; CREATE OR REPLACE SECRET mine (TYPE http, SCOPE 'b');
    FROM 't.parquet' JOIN scratch USING (n)"""


@pytest.fixture
def con(tmp_path):
    write(tmp_path / "t.parquet", {"n": [1, 2, 3]})
    with chdir(tmp_path), winnow.connect(config={"secret_directory": str(tmp_path / "secrets")}) as con:
        con.execute("""
            CREATE TABLE kept AS FROM range(3) r(n); CREATE TEMP TABLE scratch AS FROM kept; CREATE SEQUENCE ids;
            CREATE VIEW shown AS SELECT 7; CREATE MACRO plus(x) AS x + 1; CREATE SECRET mine (TYPE http, SCOPE 'a');
            ATTACH ':memory:' AS other; CREATE TABLE other.held AS SELECT 1; CREATE TABLE other.more (n INT)""")
        yield con


def state(con, folder):
    return con.execute(STATE).fetchall(), {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("sql", WRITES)
def test_a_write_is_refused_and_spares_the_users_transaction(con, tmp_path, sql):
    for start in "SELECT 1", "BEGIN; INSERT INTO kept VALUES (3)":
        con.execute(start)
        before = state(con, tmp_path)
        for report in winnow.explain, winnow.advise:
            with pytest.raises(duckdb.InvalidInputException, match="could change data"):
                report(con, sql)
            assert state(con, tmp_path) == before
    assert con.execute("COMMIT; DELETE FROM kept").fetchall() == [(4,)]


@pytest.mark.parametrize("source", ["summary((SELECT 1))", "range(1)", "unnest([1])", "duckdb_settings()"])
def test_a_table_function_that_only_reads_is_allowed(con, source):
    assert len(winnow.explain(con, f"FROM {source}").queries) == 1


def test_parameters_hide_no_write(con):
    with pytest.raises(duckdb.InvalidInputException, match="could change data"):
        winnow.explain(con, "WITH gone AS (DELETE FROM kept WHERE n < ?) SELECT 1", [5], compare=True)
    assert con.execute("SELECT count(*) FROM kept").fetchall() == [(3,)]


@pytest.mark.parametrize("start", ["SELECT 1", "BEGIN"])
def test_what_may_come_before_the_queries(con, tmp_path, start):
    with duckdb.connect(tmp_path / "stored.duckdb") as stored:
        stored.execute("CREATE TABLE wanted AS SELECT 2 AS n")
    con.execute(start)
    sql = """SET TimeZone = 'UTC'; SET VARIABLE least = (SELECT min(n) FROM kept); LOAD json; CREATE SCHEMA s;
        ATTACH 'stored.duckdb'; ATTACH 't.parquet' AS one; ATTACH IF NOT EXISTS ':memory:' AS other; USE memory;
        CREATE VIEW s.v AS FROM one.file; CREATE MACRO same(x) AS x; CREATE TYPE e AS ENUM ('a');
        CREATE SECRET new (TYPE http); CREATE OR REPLACE TEMP TABLE x AS PIVOT kept ON n USING count(*);
        FROM s.v JOIN stored.wanted USING (n), x WHERE same(n) > getvariable('least');
        FROM (PIVOT s.v ON n USING count(*))"""
    first, second = winnow.explain(con, sql).queries
    assert ([scan.funnel.read.files for scan in first.scans], bool(second.scans)) == ([1], True)


def test_what_a_set_up_statement_replaces_comes_back(con, tmp_path):
    before = state(con, tmp_path)
    assert winnow.explain(con, REPLACING).scans[0].trace.counters["rows_out"] == 1
    assert len(winnow.advise(con, REPLACING).tables) == 1
    with pytest.raises(duckdb.InvalidInputException, match="late"):
        winnow.explain(con, f"{REPLACING}; SELECT error('late')")
    assert state(con, tmp_path) == before
    con.execute("BEGIN")
    with pytest.raises(duckdb.InvalidInputException, match="open transaction"):
        winnow.explain(con, REPLACING)
    assert state(con, tmp_path) == before


def test_no_database_file_is_written_or_made(con, tmp_path):
    with pytest.raises(duckdb.Error, match="does not exist"):
        winnow.explain(con, "ATTACH 'new.duckdb' (READ_WRITE); SELECT 1")
    assert not (tmp_path / "new.duckdb").exists()
    winnow.connect("own.duckdb").close()
    before = (tmp_path / "own.duckdb").read_bytes()
    with winnow.connect("own.duckdb") as own:
        assert winnow.explain(own, "CREATE SCHEMA s; USE s; CREATE VIEW v AS FROM 't.parquet'; FROM v").scans
        assert own.execute("SELECT current_schema(), count(*) FROM (SHOW ALL TABLES)").fetchall() == [("main", 0)]
    assert (tmp_path / "own.duckdb").read_bytes() == before


def test_a_query_that_ends_the_users_transaction_leaves_no_switch_on(con):
    con.execute("SET winnow_trace = true; BEGIN")
    with pytest.raises(duckdb.InvalidInputException, match="late"):
        winnow.explain(con, "SELECT error('late') FROM 't.parquet'")
    con.rollback()
    assert con.execute("DELETE FROM kept").fetchall() == [(3,)]
    assert con.execute("SELECT current_setting('winnow_trace')").fetchall() == [(True,)]
