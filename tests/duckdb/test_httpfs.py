"""S3 through DuckDB's httpfs, wherever that is installed, or `WINNOW_TEST_HTTPFS` names a file of it."""

import itertools
import os
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import duckdb
import numpy as np
import pytest
from deltalake import write_deltalake

import winnow
from bench import lake
from support import Session, s3_server, shared, write
from support.proxy import Proxy, Reply

DAYS = 12
LATEST = "SELECT event_id FROM {} WHERE status = 500 ORDER BY ts DESC LIMIT 10"
NUMBERS = itertools.count()


def connect_with_httpfs():
    con = winnow.connect(config={"allow_unsigned_extensions": True, "autoinstall_known_extensions": False})
    con.load_extension(os.environ.get("WINNOW_TEST_HTTPFS", "httpfs"))
    return con


try:
    connect_with_httpfs().close()
except duckdb.IOException:
    if "WINNOW_TEST_HTTPFS" in os.environ:
        raise
    pytest.skip("needs httpfs, which no package registry has: run INSTALL httpfs", allow_module_level=True)


def log_in(con, url, secret=s3_server.KEY):
    con.execute(f"""
        CREATE OR REPLACE SECRET (TYPE s3, KEY_ID '{s3_server.KEY}', SECRET '{secret}', REGION 'us-east-1',
                                  ENDPOINT '{urlsplit(url).netloc}', URL_STYLE 'path', USE_SSL false)""")


class Bucket:
    """A folder here, and its copy on S3."""

    def __init__(self, server, proxy, local):
        self.server, self.proxy, self.local = server, proxy, local
        self.url = f"s3://lake/{next(NUMBERS)}/t"

    def upload(self):
        files = (path for path in self.local.rglob("*") if path.is_file())
        self.server.files.pipe({f"{self.url}/{path.relative_to(self.local)}": path.read_bytes() for path in files})
        return self

    @contextmanager
    def connect(self, through="httpfs"):
        with connect_with_httpfs() if through == "httpfs" else winnow.connect() as con:
            if through == "httpfs":
                log_in(con, self.proxy.url)
            else:
                con.register_filesystem(s3_server.client(self.proxy.url))
            yield Session(con)

    def requests(self, db, sql):
        """Checks a query's rows against the local folder's. The query has `{}` for the folder."""
        expected = db.rows(sql.format(self.local))
        self.proxy.requests.clear()
        assert db.rows(sql.format(self.url)) == expected != []
        return [f"{each.method} {each.target} {each.headers.get('range', '')}" for each in self.proxy.requests]

    def assert_no_more_requests_than_s3fs(self, sql):
        made = {}
        for through in "httpfs", "s3fs":
            with self.connect(through) as db:
                db.set(threads=1)
                made[through] = [self.requests(db, sql) for _ in ("first", "again")]
        for ours, theirs in zip(made["httpfs"], made["s3fs"], strict=True):
            assert len(ours) <= len(theirs), "\n".join([*ours, "", *theirs])


@pytest.fixture
def bucket(s3, tmp_path):
    with Proxy(s3.url, keeps_alive=True) as proxy:
        yield Bucket(s3, proxy, tmp_path / "t")


@pytest.fixture
def events(bucket):
    for day in range(DAYS):
        write(bucket.local / f"day={day}/part.parquet", lake.events(day, 50_000), write_page_index=True)
    return bucket.upload()


def test_the_latest_errors(events):
    events.assert_no_more_requests_than_s3fs(LATEST.format("'{}/*/*.parquet'"))


def test_a_filter_on_a_key_opens_no_other_folder(events):
    with events.connect() as db:
        made = events.requests(db, "SELECT sum(bytes) FROM '{}/*/*.parquet' WHERE day = 7")
    assert {request.split("/")[4] for request in made if "list-type" not in request} <= {"day%3D0", "day%3D7"}


def test_a_query_lists_once(events):
    with events.connect() as db:
        sql = "SELECT count(*) FROM '{0}/*/*.parquet' a JOIN '{0}/*/*.parquet' b USING (event_id) WHERE a.day = 3"
        events.requests(db, sql)
        assert sum("list-type" in request for request in events.requests(db, sql)) == 1


def test_only_the_bytes_that_are_asked_for_are_fetched(events):
    with events.connect() as db:
        db.set(enable_external_file_cache=False)
        events.requests(db, "SELECT count(*) FROM '{}/*/*.parquet'")
        events.proxy.requests.clear()
        db.rows(f"SELECT sum(status) FROM '{events.url}/*/*.parquet'")
        ranges = [each.headers["range"][6:].split("-") for each in events.proxy.requests if "range" in each.headers]
        assert 0 < sum(int(last) - int(first) + 1 for first, last in ranges) < 2 * db.scan().bytes_read + 100_000


def test_the_index(events):
    with events.connect() as db:
        log_in(db.con, events.server.url)
        assert winnow.index(db.con, f"{events.url}/*/*.parquet", keys=["user_id"]).files_added == DAYS
    events.assert_no_more_requests_than_s3fs(LATEST.format("'{}/*/*.parquet'"))
    with events.connect("s3fs") as db:  # Both name an object's version alike.
        db.rows(f"SELECT count(*) FROM '{events.url}/*/*.parquet'")
        assert db.scan().footers_from_index == DAYS
    with events.connect() as db:
        log_in(db.con, events.server.url)
        assert winnow.drop_index(db.con, f"{events.url}/*/*.parquet") == f"{events.url}.winnow"
    assert not events.server.files.exists(f"{events.url}.winnow")


@pytest.mark.parametrize("name", ["a.parquet", "*"])
def test_each_query_sees_the_objects_as_they_are(bucket, name):
    with bucket.connect() as db:
        for value in 1, 2:  # Of the same size, and within the same second.
            write(bucket.local / "a.parquet", {"x": [value]})
            assert db.rows(f"SELECT max(x) FROM read_parquet('{bucket.upload().url}/{name}')") == [(value,)]


@pytest.mark.parametrize("name", ["a.parquet", "*"])
@pytest.mark.parametrize("reads_before", range(1, 5))
def test_an_object_that_is_replaced_in_a_query_gives_no_mix(bucket, name, reads_before):
    def put(value):
        row_groups = [{"x": np.full(200_000, value)}] * 6
        write(bucket.local / "a.parquet", *row_groups, use_dictionary=False, compression="none", write_statistics=False)
        bucket.upload()

    put(1)
    reads = itertools.count()
    bucket.proxy.intercept = lambda each: put(2) if "range" in each.headers and next(reads) == reads_before else None
    with bucket.connect() as db:
        db.set(threads=1, async_threads=0, enable_external_file_cache=False)
        sql = f"SELECT sum(x) FROM read_parquet('{bucket.url}/{name}')"
        with pytest.raises(duckdb.Error, match=r"(?s)a\.parquet.*changed"):
            db.rows(sql)
        assert db.rows(sql) == [(2_400_000,)]


def test_a_stale_cache_of_metadata_fails_at_most_one_query(bucket):
    with bucket.connect() as db:
        db.set(enable_http_metadata_cache=True)
        sql = f"SELECT sum(x) FROM read_parquet('{bucket.url}/*')"
        for value in 1, 2:
            write(bucket.local / "a.parquet", {"x": [value]})
            bucket.upload()
            with suppress(duckdb.IOException):
                assert db.rows(sql) == [(value,)]
            assert db.rows(sql) == [(value,)]


def test_what_one_secret_has_read_is_not_served_to_the_next(events):
    with events.connect() as db:
        sql = "SELECT sum(bytes) FROM '{}/day=0/part.parquet'"
        events.requests(db, sql)
        log_in(db.con, events.proxy.url, "wrong")
        with pytest.raises(duckdb.HTTPException, match="403"):
            db.rows(sql.format(events.url))


class TestTables:
    @pytest.fixture
    def table(self, bucket):
        for day in range(DAYS):
            write_deltalake(bucket.local, lake.events(day, 5000), mode="append")
        return bucket.upload()

    def test_delta(self, table):
        table.assert_no_more_requests_than_s3fs(LATEST.format("read_delta('{}')"))
        table.assert_no_more_requests_than_s3fs("SELECT sum(bytes) FROM read_delta('{}')")
        with table.connect() as db:
            table.requests(db, "SELECT count(*) FROM read_delta('{}', \"timestamp\" := '2999-01-01')")
            write_deltalake(table.local, lake.events(DAYS, 5000), mode="append")
            table.upload().requests(db, LATEST.format("read_delta('{}')"))

    def test_a_folder_with_wildcards_in_its_name(self, table):
        table.url += "[1]"
        with table.upload().connect() as db:
            table.requests(db, LATEST.format("read_delta('{}')"))

    def test_a_log_that_cant_be_listed_is_no_empty_one(self, table):
        with table.connect() as db:
            table.proxy.intercept = lambda request: Reply(403) if "list-type" in request.arguments else None
            with pytest.raises(duckdb.Error, match=f"(?s){table.url}/_delta_log.*403"):
                db.rows(f"FROM read_delta('{table.url}')")
            db.set(s3_url_compatibility_mode=True)
            with pytest.raises(duckdb.Error, match="lists nothing while s3_url_compatibility_mode"):
                db.rows(f"FROM read_delta('{table.url}')")

    def test_paimon(self, bucket):
        bucket.local = shared("data/paimon/pk_table_scan_and_read_mor")
        with bucket.upload().connect() as db:
            bucket.requests(db, "FROM read_paimon('{}') ORDER BY ALL")

    def test_iceberg(self, bucket, hadoop):
        table = hadoop.create({"id": "long"})
        table.append([(1,), (2,)], [(3,)])
        bucket.local = table.path
        (table.path / "metadata/version-hint.text").unlink()
        with bucket.upload().connect() as db:
            bucket.requests(db, "FROM read_iceberg('{}', allow_moved_paths := true) ORDER BY ALL")
