"""Object stores: a real S3 server through s3fs, behind a proxy that counts, delays and fails requests."""

import itertools
import os
import re
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import duckdb
import fsspec
import numpy as np
import pyarrow.parquet as pq
import pytest

import winnow
from paimon.session import SYSTEM_TABLES, PaimonSession, failure
from support import Session, as_text, s3_server, write
from support.java_paimon import change
from support.jvm import ZONE
from support.manual import examples, run_python
from support.proxy import Proxy, Reply

DAYS = 30
ROWS = 3000
LATEST = "FROM t WHERE status = 500 ORDER BY ts DESC LIMIT 10"
NUMBERS = itertools.count()


def events(day, rows=ROWS, salt=0):
    rng = np.random.default_rng([day, salt])
    noise = {name: rng.integers(0, 2**62, rows) for name in "abc"}
    return {
        "ts": np.arange(day * rows, (day + 1) * rows),
        "status": rng.choice([200, 500], rows, p=[0.99, 0.01]),
    } | noise


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not s3_server.is_available():
        assert not os.environ.get("CI"), "micromamba is missing"
        pytest.skip("needs micromamba, to install an S3 server")
    with closing(s3_server.S3Server(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture(scope="module")
def lake(server, tmp_path_factory):
    """The same tree, here and under s3://lake/events."""
    folder = tmp_path_factory.mktemp("events")
    for day in range(DAYS):
        write(folder / f"day={day}/part.parquet", events(day), write_page_index=day % 2 == 1)
    (folder / "day=0/_SUCCESS").touch()
    server.files.put(f"{folder}/", "lake/events/", recursive=True)
    return folder


class Store(Session):
    def __init__(self, con, server, proxy, scratch):
        super().__init__(con)
        self.server, self.proxy, self.scratch = server, proxy, scratch
        self.home = f"s3://lake/{next(NUMBERS)}"
        con.register_filesystem(s3_server.client(proxy.url))

    def put(self, name, *row_groups, **options):
        self.server.files.pipe(f"{self.home}/{name}", write(self.scratch, *row_groups, **options).read_bytes())

    def view(self, url, truth=None, options=""):
        """Makes no request for the truth, which is read from a local copy."""
        if truth:
            self.open(truth, options)
        self.con.execute(f"CREATE OR REPLACE VIEW t AS FROM read_parquet('{url}'{options and ', ' + options})")
        return self

    def requests(self, sql):
        """Checks a query's rows, and returns its listings and its other requests."""
        expected = self.truth(sql)
        self.proxy.requests.clear()
        assert as_text(self.con, sql) == expected
        made = list(self.proxy.requests)
        return [r for r in made if "list-type" in r.arguments], [r for r in made if "list-type" not in r.arguments]


@pytest.fixture
def s3(server, file):
    with Proxy(server.url, keeps_alive=True) as proxy, winnow.connect() as con:
        con.execute("SET enable_external_file_cache = false")  # So that each read is a request.
        yield Store(con, server, proxy, file)


@pytest.fixture
def tree(s3, lake):
    return s3.view("s3://lake/events/*/*", lake / "*/*.parquet")


def keys(requests):
    return {request.target for request in requests}


def is_read(request):
    return "range" in request.headers


@pytest.mark.parametrize("caches", [False, True])
@pytest.mark.parametrize(
    "sql",
    [
        "FROM t",
        LATEST,
        "FROM t WHERE a % 1000 = 7",
        "FROM t WHERE ts = 12345",
        "FROM t WHERE day >= 28 LIMIT 5",
        "FROM t ORDER BY ts DESC",
        "FROM t ORDER BY a LIMIT 3",
        "SELECT day, count(*), max(ts), sum(status) FROM t GROUP BY day ORDER BY day",
        "SELECT day, count(*), max(ts) FROM t GROUP BY day ORDER BY day",
        "FROM t QUALIFY rank() OVER (PARTITION BY day ORDER BY b) <= 2 ORDER BY ts",
        "SELECT t.* FROM t JOIN (VALUES (5), (50000)) k(ts) USING (ts) ORDER BY ts",
    ],
)
def test_the_rows_are_those_of_local_files(tree, sql, caches):
    tree.set(enable_external_file_cache=caches)
    tree.check(f"SELECT hash(r) FROM ({sql}) r")


@pytest.mark.parametrize("url", ["events", "events/", "events/**/*.parquet", "ev*/day=?/p*", "events/day=1*/*.parquet"])
def test_a_glob_matches_what_it_does_for_duckdb(s3, lake, url):
    sql = f"SELECT filename, day, ts FROM read_parquet('s3://lake/{url}') WHERE ts % {ROWS} = 0"
    ours = s3.rows(sql)
    assert s3.scan().reason is None
    s3.set(winnow_enabled=False)
    assert ours == s3.rows(re.sub("events/?'", "events/**/*.parquet'", sql))  # DuckDB can't read a folder of s3fs.


def test_a_footer_takes_one_request_and_then_none(tree):
    _, first = tree.requests(LATEST)  # The first two are for the schema: DuckDB's, and Winnow's.
    assert all(map(is_read, first))
    assert len(keys(first)) == DAYS
    assert max(Counter(request.target for request in first[2:] if "day%3D29" not in request.target).values()) == 1
    listings, again = tree.requests(LATEST)
    assert keys(again) == {"/lake/events/day%3D29/part.parquet"}
    end = tree.server.files.size("lake/events/day=29/part.parquet") - 1
    assert not [request for request in again if request.headers["range"].endswith(f"-{end}")]
    assert len(listings) == 1  # The first query has shown that the table is small.


def test_duckdbs_file_cache_serves_a_second_read(s3, file):
    s3.set(enable_external_file_cache=True)
    for salt in (0, 1):
        s3.put("big.parquet", events(0, rows=200_000, salt=salt), write_page_index=True)
        s3.view(f"{s3.home}/*", file)
        assert s3.requests("SELECT sum(a), sum(c) FROM t")[1]
        assert not s3.requests("SELECT max(a % 7), min(c % 7) FROM t")[1]
    s3.proxy.intercept = lambda request: Reply(403) if is_read(request) else None
    with pytest.raises(duckdb.IOException, match=f'^IO Error: Cannot read "{s3.home}/big.parquet": PermissionError'):
        s3.rows("SELECT sum(b) FROM t")


def test_a_large_footer_takes_one_request_like_the_last(s3):
    for number in range(5):
        s3.put(f"{number}.parquet", {f"c{column}": [number] for column in range(1000)})
    s3.set(threads=1)
    s3.view(f"{s3.home}/*").proxy.requests.clear()
    assert s3.rows("SELECT count(*) FROM t") == [(5,)]
    assert [r.route for r in s3.proxy.requests if is_read(r) and r.route != "0.parquet"].count("4.parquet") == 1


def test_neighbouring_columns_take_one_request(tree):
    tree.requests("SELECT count(*) FROM t")
    _, reads = tree.requests("SELECT sum(a), sum(b), sum(c) FROM t")
    assert len(reads) == DAYS


@pytest.mark.parametrize(
    "sql", ["SELECT count(*) FROM t", "SELECT sum(a) FROM t", "FROM t WHERE a % 99999 = 1 ORDER BY ts LIMIT 99"]
)
def test_several_requests_are_in_flight_but_no_more_than_set(tree, sql):
    if "count" not in sql:
        tree.requests("SELECT count(*) FROM t")  # So that those are for rows.
    in_flight = set()
    most = []

    def delay(request):
        in_flight.add(id(request))
        most.append(len(in_flight))
        time.sleep(0.03)
        in_flight.remove(id(request))

    tree.set(threads=1, async_threads=5)
    tree.proxy.intercept = delay
    tree.requests(sql)
    assert 3 <= max(most) <= 6


def test_a_limit_asks_for_little_ahead(tree):
    tree.set(threads=1)
    _, reads = tree.requests("FROM t LIMIT 3")
    assert len(keys(reads)) == 1


def test_only_the_pages_that_matter_are_fetched_of_a_large_chunk(s3, file):
    s3.put("big.parquet", events(0, rows=1_000_000), write_page_index=True, use_dictionary=False)
    s3.view(f"{s3.home}/big.parquet", file)
    assert s3.check("FROM t WHERE ts = 654321").bytes_read < file.stat().st_size / 10


def test_a_chunk_with_no_index_is_not_walked_request_by_request(s3, file):
    s3.put("big.parquet", events(0, rows=1_000_000), data_page_size=50_000, use_dictionary=False)
    _, reads = s3.view(f"{s3.home}/big.parquet", file).requests("SELECT a FROM t WHERE ts = 654321")
    assert len(reads) <= 5


def test_reading_ahead_keeps_within_a_small_memory_limit(s3):
    s3.put("big.parquet", *[{"x": np.full(100_000, 1)}] * 40, use_dictionary=False, compression="none")
    s3.set(memory_limit="12MB", threads=2)
    assert s3.view(f"{s3.home}/big.parquet").rows("SELECT sum(x) FROM t") == [(4_000_000,)]


@pytest.fixture(scope="module")
def many_files(server, tmp_path_factory):
    """A tree that is too large to be listed whole for each query."""
    data = write(tmp_path_factory.mktemp("many") / "part.parquet", events(0, rows=10)).read_bytes()
    server.files.pipe({f"lake/many/day={day}/{n}.parquet": data for day in range(DAYS) for n in range(8)})
    return "s3://lake/many/*/*.parquet"


@pytest.mark.parametrize("ending", ["AND status = 200", "ORDER BY ts"])
def test_folders_are_pruned_before_they_are_listed_once(s3, many_files, ending):
    def prefixes():
        s3.proxy.requests.clear()
        assert s3.rows(f"SELECT ts FROM t WHERE day = 17 {ending}")
        return sorted(request.arguments["prefix"] for request in s3.proxy.requests if not is_read(request))

    s3.view(many_files)
    assert prefixes() == ["many/", "many/day=0/", "many/day=17/"]
    assert s3.scan().skipped["partition_folders"]["files"] == 8 * (DAYS - 1)
    s3.set(winnow_disabled_rules="partition_folders")
    assert prefixes() == ["many/"]


def test_folders_of_two_levels_and_odd_names(s3):
    for place, x in (("a=1/b=x y", 1), ("a=1/b=[z]", 2), ("a=2/b=x y", 3), ("a=2/b=100%", 4), ("a=10/b=é", 5)):
        s3.put(f"{place}/f+g.parquet", {"x": [x]})
    s3.view(f"{s3.home}/*/*/*.parquet")
    assert s3.rows("SELECT x FROM t") == [(2,), (1,), (5,), (4,), (3,)]
    assert s3.rows("SELECT x FROM t WHERE b = '[z]'") == [(2,)]
    assert s3.rows("SELECT x FROM t WHERE a = 3") == []


def test_columns_are_united_by_name_and_an_odd_file_falls_back(s3):
    s3.put("0.parquet", {"x": [1]})
    s3.put("1.parquet", {"x": ["2"], "y": [3]})
    assert s3.view(f"{s3.home}/*", options="union_by_name = true").rows("FROM t") == [("1", None), ("2", 3)]
    assert s3.view(f"{s3.home}/*").rows("FROM t") == [(1,), (2,)]
    assert s3.scan().files_left_to_duckdb == 1


@pytest.mark.parametrize("url", ["p=1/a.parquet", "p=1/*", "*/*", "**"])
def test_each_query_sees_the_objects_as_they_are(s3, url):
    s3.set(enable_external_file_cache=True)
    s3.put("p=1/a.parquet", {"x": [1]})
    assert s3.view(f"{s3.home}/{url}").rows("SELECT max(x) FROM t") == [(1,)]
    s3.put("p=1/a.parquet", {"x": [2]})  # Of the same size, and within the same second.
    assert s3.rows("SELECT max(x) FROM t") == [(2,)]
    s3.put("p=1/b.parquet", {"x": [3]})
    assert s3.rows("SELECT max(x) FROM t") == [(3 if "*" in url else 2,)]
    s3.put("p=1/a.parquet", {"y": [4]})
    assert s3.con.sql(f"FROM read_parquet('{s3.home}/{url}')").columns == ["y", "p"]


@pytest.mark.parametrize("caches", [False, True])
@pytest.mark.parametrize("reads_before", range(5))
def test_an_object_that_is_replaced_in_a_query_gives_no_mix(s3, reads_before, caches):
    def put(value):
        s3.put("a.parquet", *[{"x": np.full(100_000, value)}] * 4, use_dictionary=False, compression="none")

    def replace(request):
        if is_read(request) and next(reads) == reads_before:
            put(2)

    put(1)
    reads = itertools.count()
    s3.set(threads=1, async_threads=0, enable_external_file_cache=caches)
    s3.proxy.intercept = replace
    sql = f"SELECT sum(x) FROM '{s3.home}/a.parquet'"
    with pytest.raises(duckdb.IOException, match=f'{s3.home}/a.parquet": .*it changed while the query was reading it'):
        s3.rows(sql)
    assert s3.rows(sql) == [(800_000,)]


class TestFaults:
    @pytest.mark.parametrize("fault", ["500", "503", "cut short"])
    def test_a_passing_one_is_tried_again(self, tree, fault):
        turns = itertools.count()

        def fail(request):
            if not is_read(request) or next(turns) % 20 != 3:
                return None
            if fault != "cut short":
                return Reply(int(fault))
            whole = tree.proxy.forward(request)
            return Reply(whole.status, whole.body[:100], whole.headers | {"Content-Length": len(whole.body)})

        tree.proxy.intercept = fail
        tree.check("SELECT sum(a) FROM t")
        assert next(turns) > 2 * DAYS

    @pytest.mark.parametrize("status", [403, 404])
    @pytest.mark.parametrize("sql", ["SELECT sum(a) FROM t", LATEST])
    def test_a_lasting_one_names_the_object(self, tree, status, sql):
        tree.proxy.intercept = lambda request: Reply(status) if "day%3D21/" in request.target else None
        with pytest.raises(duckdb.IOException, match=r'Cannot read "s3://lake/events/day=21/part\.parquet"'):
            tree.rows(sql)
        tree.proxy.intercept = lambda request: None
        tree.check(sql)

    def test_a_listing_that_fails_is_no_empty_table(self, s3, many_files):
        s3.view(many_files)
        s3.proxy.intercept = lambda request: Reply(403) if "day=17" in request.arguments.get("prefix", "") else None
        with pytest.raises(duckdb.Error, match="s3://lake/many/"):
            s3.rows("FROM t WHERE day = 17")

    def test_nothing_matches(self, s3):
        with pytest.raises(duckdb.IOException, match="No files found"):
            s3.rows("FROM 's3://lake/nowhere/*/*.parquet'")

    def test_an_object_that_is_not_parquet(self, s3):
        s3.server.files.pipe(f"{s3.home}/a.parquet", b"not what its name says")
        with pytest.raises(duckdb.Error, match=f'^[^+]*"{s3.home}/a.parquet": it does not end in'):
            s3.rows(f"FROM '{s3.home}/*.parquet'")

    def test_an_interrupt_ends_the_requests(self, tree):
        def interrupt(request):
            if is_read(request):
                tree.con.interrupt()

        tree.set(threads=1, async_threads=2)
        tree.proxy.requests.clear()
        tree.proxy.intercept = interrupt
        with pytest.raises(duckdb.InterruptException):
            tree.rows(LATEST)
        assert len(tree.proxy.requests) < DAYS / 2

    def test_a_result_that_is_dropped_half_read(self, tree):
        def read_a_little():
            with tree.con.cursor() as cursor:
                rows.append(cursor.execute("FROM t").fetchone())

        rows = []
        reader = threading.Thread(target=read_a_little, daemon=True)
        reader.start()
        reader.join(60)
        assert not reader.is_alive()
        assert rows[0][0] == 0


class TestTheAdapter:
    def test_it_passes_on_what_duckdb_does_itself(self, s3):
        s3.con.unregister_filesystem("s3")
        s3.con.register_filesystem(s3_server.client(s3.server.url))  # The proxy only reads.
        s3.con.execute(f"COPY (SELECT 1 x, 2 p) TO '{s3.home}/out/a.csv'")
        assert s3.rows(f"FROM '{s3.home}/*/*.csv'") == [(1, 2)]
        assert s3.con.filesystem_is_registered("s3")
        s3.con.unregister_filesystem("s3")
        assert s3.con.list_filesystems() == ["winnow-schema"]

    @pytest.mark.parametrize("setting", ["disabled_filesystems = 's3'", "enable_external_access = false"])
    def test_it_keeps_to_the_restrictions(self, tree, setting):
        tree.check(LATEST)
        tree.con.execute(f"SET {setting}")
        for sql in (LATEST, "FROM glob('winnow+s3://files/s3://lake/events/*/*')"):
            with pytest.raises(duckdb.PermissionException):
                tree.rows(sql)

    def test_allowed_folders_are_read_without_it(self, tree):
        tree.con.execute("SET allowed_directories = ['s3://lake/events']; SET enable_external_access = false")
        tree.view("s3://lake/events/*/*.parquet").check(LATEST)

    def test_allowed_folders_are_listed_afresh(self, s3):
        s3.put("a.parquet", {"x": [1]})
        s3.con.execute(f"SET allowed_directories = ['{s3.home}']; SET enable_external_access = false")
        assert s3.view(f"{s3.home}/*").rows("FROM t") == [(1,)]
        s3.put("b.parquet", {"x": [2]})
        assert s3.rows("FROM t") == [(1,), (2,)]

    @pytest.mark.parametrize("url", ["*", "big.parquet"])
    @pytest.mark.parametrize("how", ["another file system", "other keys"])
    def test_what_one_login_has_read_is_not_served_to_the_next(self, s3, how, url):
        def log_in(files):
            s3.con.unregister_filesystem("s3")
            s3.con.register_filesystem(files)
            return files

        files = log_in(s3_server.client(s3.proxy.url))
        s3.set(enable_external_file_cache=True)
        s3.put("big.parquet", {"x": np.arange(400_000)}, use_dictionary=False, compression="none")
        s3.view(f"{s3.home}/{url}").con.execute("PREPARE counting AS SELECT count(*) FROM t")
        queries = {"SELECT count(*) FROM t": 400_000, "EXECUTE counting": 400_000, "SELECT max(x % 7) FROM t": 6}
        for _ in ("from the store", "from the caches"):
            assert {sql: s3.rows(sql)[0][0] for sql in queries} == queries
            s3.proxy.intercept = lambda request: Reply(403) if is_read(request) else None
        if how == "other keys":
            files.connect(refresh=True)
        else:
            log_in(s3_server.client(s3.proxy.url))
        for sql in queries:
            assert "PermissionError" in failure(s3.rows, sql)

    def test_a_database_without_winnow_gets_none(self, s3):
        with duckdb.connect() as stock:
            stock.register_filesystem(fsspec.filesystem("memory"))
            assert stock.sql("FROM glob('winnow+memory://files/memory://*')").fetchall() == []
        with pytest.raises(duckdb.InvalidInputException):
            s3.con.register_filesystem(None)


class Bucket(PaimonSession):
    """A warehouse that Java writes here, and of which `upload` brings a copy on S3 up to date."""

    def __init__(self, s3, catalog):
        self.con, self.s3, self.local, self.uploaded = s3.con, s3, catalog, {}

    def upload(self):
        folder = Path(self.local.location)
        files = {f"{self.s3.home}/{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*") if p.is_file()}
        self.s3.server.files.pipe(dict(files.items() - self.uploaded.items()))
        self.uploaded = files

    def url(self, table):
        return f"{self.s3.home}/db.db/{table.name}"

    def by_path(self, table):
        return self.view(f"read_paimon('{self.url(table)}')", table.read())

    def attach_it(self):
        self.con.execute(f"ATTACH '{self.s3.home}' AS w (TYPE paimon)")


class TestPaimon:
    @pytest.fixture
    def bucket(self, s3, java, tmp_path):
        s3.set(TimeZone=ZONE)
        return Bucket(s3, java.warehouse(tmp_path / "warehouse"))

    @pytest.fixture
    def table(self, bucket):
        table = bucket.local.create({"id": "INT"}, name="t").write([(1,)])
        bucket.upload()
        return table

    def test_by_path_and_by_attach(self, bucket):
        options = {"bucket": 1, "deletion-vectors.enabled": True, "deletion-vectors.merge-on-read": True}
        columns = {"p": "STRING", "id": "INT", "v": "INT"}
        table = bucket.local.create(columns, key="p id", partition="p", options=options, name="t")
        table.write([(p, i, i) for p in ("a b", "[c]/*?", "é") for i in range(1000)]).tag("first", 1)
        table.write([("a b", 1, -1), change("-D", "é", 2, 0)]).write([("é", 5, 6)], options={"write-only": True})
        empty = bucket.local.create(columns, name="empty")
        branch = table.branch("b", "first")
        bucket.upload()
        assert list(table.path.glob("index/*"))
        assert bucket.by_path(table).same() == 2999
        assert bucket.by_path(empty).same() == 0
        bucket.attach_it()
        assert [row[1:3] for row in bucket.rows("SHOW ALL TABLES") if row[0] == "w"] == [("db", "empty"), ("db", "t")]
        assert bucket.view("w.db.T", table.read()).same("FROM t WHERE v < 2") == 6
        bucket.view("w.db.t AT (VERSION => 'first')", table.read("first")).same()
        assert bucket.view("w.db.t AT (TIMESTAMP => now())", table.read()).same() == 2999
        bucket.view(branch.sql, branch.read()).same()
        for name in SYSTEM_TABLES:
            bucket.view(table[name].sql, table[name].read()).same("SELECT COLUMNS(lambda c: c <> 'file_path') FROM t")
        assert "absent" in failure(bucket.rows, "FROM w.db.absent")
        assert "not a Paimon table" in failure(bucket.rows, f"FROM read_paimon('{bucket.s3.home}')")
        assert "no such folder" in failure(bucket.rows, f"ATTACH '{bucket.s3.home}/absent' (TYPE paimon)")

    @pytest.mark.parametrize("is_restricted", [False, True])
    def test_each_query_sees_the_warehouse_as_it_is(self, bucket, table, is_restricted):
        if is_restricted:
            bucket.con.execute(f"SET allowed_directories = ['{bucket.s3.home}']; SET enable_external_access = false")
        bucket.attach_it()
        assert bucket.rows("FROM w.db.t") == bucket.rows("FROM w.db.t AT (TIMESTAMP => now())") == [(1,)]
        assert bucket.rows('FROM w.db."t$tags"') == []
        assert bucket.rows("SHOW TABLES FROM w.db") == [("t",)]
        table.alter({"action": "updateColumnType", "fieldNames": ["id"], "newDataType": "BIGINT"})
        table.write([(5_000_000_000,)]).tag("second", 2)
        (table.path / "snapshot/LATEST").write_text("1")  # The hint may lag.
        bucket.local.create({"id": "INT"}, name="u")
        bucket.upload()
        for source in "w.db.t", "w.db.t AT (VERSION => 'second')", f"read_paimon('{bucket.url(table)}')":
            assert bucket.rows(f"FROM {source}") == [(1,), (5_000_000_000,)]
        assert bucket.rows("SHOW TABLES FROM w.db") == [("t",), ("u",)]

    def test_a_listing_that_lags_gives_no_older_schema(self, bucket, table):
        def hide_the_new_schema(request):
            if request.arguments.get("prefix", "").endswith("/schema/"):
                return listings.setdefault(request.target, bucket.s3.proxy.forward(request))
            return None

        listings = {}
        bucket.s3.proxy.intercept = hide_the_new_schema
        bucket.by_path(table).same()
        assert listings
        table.alter({"action": "updateColumnType", "fieldNames": ["id"], "newDataType": "BIGINT"})
        table.write([(5_000_000_000,)])
        bucket.upload()
        assert bucket.by_path(table).same() == 2

    @pytest.mark.parametrize("is_restricted", [False, True])
    @pytest.mark.parametrize(("folder", "version"), [("snapshot", "NULL"), ("tag", "'1'"), ("schema", "NULL")])
    def test_a_folder_that_is_denied_is_not_an_empty_one(self, bucket, table, folder, version, is_restricted):
        if is_restricted:
            bucket.con.execute(f"SET allowed_directories = ['{bucket.s3.home}']; SET enable_external_access = false")
        bucket.s3.proxy.intercept = lambda request: Reply(403) if f"/t/{folder}" in unquote(request.target) else None
        message = failure(bucket.rows, f"FROM read_paimon('{bucket.url(table)}', version := {version})")
        assert f"{bucket.url(table)}/{folder}" in message
        assert "PermissionError" in message

    def test_manifests_are_cached_for_one_file_system(self, bucket, table):
        sql = f"SELECT count(*) FROM read_paimon('{bucket.url(table)}')"
        assert bucket.rows(sql) == [(1,)]
        bucket.s3.proxy.intercept = lambda r: Reply(403) if is_read(r) and "/manifest/" in r.target else None
        assert bucket.rows(sql) == [(1,)]
        bucket.con.unregister_filesystem("s3")
        bucket.con.register_filesystem(s3_server.client(bucket.s3.proxy.url))
        assert "PermissionError" in failure(bucket.rows, sql)

    @pytest.mark.parametrize("setting", ["disabled_filesystems = 's3'", "enable_external_access = false"])
    def test_it_keeps_to_the_restrictions(self, bucket, table, setting):
        bucket.attach_it()
        assert bucket.rows("FROM w.db.t") == [(1,)]
        bucket.con.execute(f"SET {setting}")
        for source in "w.db.t", f"read_paimon('{bucket.url(table)}')":
            with pytest.raises(duckdb.PermissionException):
                bucket.rows(f"FROM {source}")

    def test_a_file_system_from_before_winnow_was_loaded(self, bucket, table):
        with duckdb.connect(config={"allow_unsigned_extensions": True}) as con:
            con.register_filesystem(s3_server.client(bucket.s3.proxy.url))
            winnow.load(con).execute(f"ATTACH '{bucket.s3.home}' AS w (TYPE paimon)")
            assert con.sql("FROM w.db.t").fetchall() == [(1,)]


def test_a_store_with_no_tags_gives_no_mix_either(db, file):
    class Replacing(fsspec.get_filesystem_class("memory")):
        def cat_file(self, path, start, end):
            if start < 100:
                self.pipe(path, write(file, {"x": [2] * 9999}, use_dictionary=False, compression="none").read_bytes())
            return super().cat_file(path, start, end)

    files = Replacing()
    files.pipe("/a.parquet", write(file, {"x": [1] * 9999}, use_dictionary=False, compression="none").read_bytes())
    assert pq.read_metadata(file).row_group(0).total_byte_size > 70_000  # More than is read with the footer.
    db.con.register_filesystem(files)
    with pytest.raises(duckdb.IOException, match="it changed while the query was reading it"):
        db.rows("SELECT sum(x) FROM 'memory://a.parquet'")


def test_a_store_whose_listing_says_more_of_a_file_than_it_does_alone(db, file):
    class Terse(fsspec.get_filesystem_class("memory")):
        def info(self, path, **options):
            return super().info(path, **options) | {"created": None}

    files = Terse()
    files.pipe("/terse/p=1/a.parquet", write(file, {"x": [1, 2]}).read_bytes())
    db.con.register_filesystem(files)
    for glob in ("*/*", "p=1/*", "p=1/a.parquet"):
        assert db.rows(f"SELECT sum(x) FROM read_parquet('memory://terse/{glob}')") == [(3,)]


def test_the_manuals_example(server, lake, tmp_path):
    [code] = examples("object-stores", "python")
    options = {"ENDPOINT_URL": server.url, "KEY": server.files.key, "SECRET": server.files.secret}
    environment = os.environ | {f"FSSPEC_S3_{name}": value for name, value in options.items()}
    assert "100 rows" in run_python(code, tmp_path, env=environment)


def test_explain(tree):
    [scan] = winnow.explain(tree.con, LATEST).scans
    assert scan.funnel.read.files * 3 < scan.funnel.total.files == DAYS
