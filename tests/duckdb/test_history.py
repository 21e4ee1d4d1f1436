"""winnow_scan_history()."""

import duckdb
import fsspec
import pytest

from support import quote, write


@pytest.fixture
def scan(file):
    return f"FROM {quote(write(file, {'n': range(100)}))}"


def kept(con):
    return [rows for (rows,) in con.execute("SELECT rows_out FROM winnow_scan_history()").fetchall()]


def test_it_has_the_scans_of_every_connection_in_order(db, scan):
    other = db.con.cursor()
    db.rows(f"{scan} WHERE n < 3")
    other.execute(f"{scan} WHERE n < 5").fetchall()
    other.close()
    first, second = db.rows("SELECT started, connection_id, query, rows_out FROM winnow_scan_history()")
    assert first[0] <= second[0]
    assert first[1] != second[1]
    assert (first[2:], second[2:]) == ((f"{scan} WHERE n < 3", 3), (f"{scan} WHERE n < 5", 5))


def test_it_keeps_only_the_latest(db, scan):
    db.set(winnow_history_size=3)
    for rows in range(1, 6):
        db.con.cursor().execute(f"{scan} WHERE n < {rows}").fetchall()
    assert kept(db.con) == [3, 4, 5]
    db.set(winnow_history_size=0)
    db.rows(scan)
    assert (kept(db.con), db.scan().rows_out) == ([], 100)


def test_a_long_query_is_cut_between_characters(db, scan):
    for shift in "", " ":
        db.rows(f"{scan}{shift} /* {'é' * 5000} */")
    assert all(3990 < len(query.encode()) <= 4003 for (query,) in db.rows("SELECT query FROM winnow_scan_history()"))
    assert kept(db.con) == [100, 100]


@pytest.mark.parametrize("size", [-1, 1_000_001])
def test_a_size_out_of_range_is_refused(db, size):
    with pytest.raises(duckdb.Error):
        db.set(winnow_history_size=size)


KEY = "0123456789abcdef"


def everything_shown(con):
    return str(con.cursor().execute("FROM winnow_scan_history()").fetchall())


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_parquet({secret}, encryption_config = {{footer_key_value: '{key}'}})",
        "FROM read_parquet({secret}, encryption_config = {{footer_key_value: $${key}$$}})",
        "FROM read_parquet({secret}, encryption_config = {{footer_key_value: '{half}' || '{rest}'}})",
        "FROM {plain} UNION ALL FROM unlock('{key}')",
        "COPY (FROM {plain}) TO {secret} (ENCRYPTION_CONFIG {{footer_key_value: '{key}'}})",
        "PRAGMA add_parquet_key('k', '{key}'); FROM {plain}",
        "FROM {plain} -- The password is {key}",
        "SELECT n, '{key}' AS sessionToken FROM {plain}",
        "SELECT n, '{key}' AS footerKey FROM {plain}",
        "FROM {plain} JOIN (VALUES ('a')) few(digest) ON md5(n || '{key}') = digest -- secret",
    ],
)
def test_it_shows_no_key(db, tmp_path, sql):
    plain, secret = quote(write(tmp_path / "a.parquet", {"n": [1]})), quote(tmp_path / "b.parquet")
    db.set(force_mbedtls_unsafe=True)
    db.con.execute(f"""COPY (SELECT 2 AS n) TO {secret} (ENCRYPTION_CONFIG {{footer_key_value: '{KEY}'}});
        CREATE MACRO unlock(k) AS TABLE FROM read_parquet({secret}, encryption_config = {{footer_key_value: k}})""")
    db.rows(sql.format(plain=plain, secret=secret, key=KEY, half=KEY[:8], rest=KEY[8:]))
    shown = everything_shown(db.con)
    assert "FROM" in shown
    assert KEY[:8] not in shown
    assert KEY[8:] not in shown


@pytest.mark.parametrize(
    "url",
    [
        f"memory://ann:{KEY}@host/a.parquet",
        f"memory://ann:wJalr/{KEY}@host/a.parquet",
        f"memory://host/a.parquet?X-Amz-Date={KEY}",
    ],
)
@pytest.mark.parametrize("sql", ["FROM read_parquet('{}')", "FROM read_parquet(['{0}', '{0}'])", "FROM signed"])
def test_it_shows_no_signed_url(db, tmp_path, url, sql):
    store = fsspec.filesystem("memory")
    store.pipe(url, write(tmp_path / "a.parquet", {"n": [1]}).read_bytes())
    db.con.register_filesystem(store)
    db.con.execute(f"CREATE VIEW signed AS FROM read_parquet('{url}')")
    db.rows(sql.format(url))
    store.rm_file(url)
    shown = everything_shown(db.con)
    assert "host/a.parquet" in shown
    assert KEY not in shown


def test_the_report_outlasts_the_right_to_list_its_folders(db, tmp_path):
    for day in range(5):
        write(tmp_path / f"day={day}/a.parquet", {"n": [day]})
    assert db.rows(f"SELECT n FROM '{tmp_path}/*/*.parquet' WHERE day = 3") == [(3,)]
    db.set(enable_external_access=False)
    assert db.rows("SELECT files_read, files_total FROM winnow_last_scans()") == [(1, None)]
