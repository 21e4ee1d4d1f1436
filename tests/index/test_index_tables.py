"""The index on table formats and on S3."""

import duckdb
import pyarrow as pa
import pytest
from deltalake import write_deltalake

import winnow
from index.lakes import FILES, ROWS, logs, path_of, segments_of, trace_of, write_logs
from support import Session, as_text, s3_server, write
from support.proxy import Proxy, Reply

NEEDLE = f"SELECT ts FROM t WHERE trace_id = '{trace_of(3 * ROWS + 401)}'"
TOTALS = "SELECT service, count(*), sum(size) FROM t GROUP BY 1 ORDER BY 1"
LATEST = "SELECT ts FROM t WHERE level = 'ERROR' ORDER BY ts DESC LIMIT 10"


def flat_logs(number):
    return pa.table(logs(number)).select(["ts", "trace_id", "service", "size"])


def test_delta(delta, tmp_path):
    root = tmp_path / "table"
    for number in range(FILES):
        write_deltalake(root, flat_logs(number), mode="append")
    assert winnow.index(delta.con, root, keys=["trace_id"], totals=["service"]).folder == f"{root}.winnow"
    delta.open(root, pa.concat_tables(map(flat_logs, range(FILES))))
    assert (delta.check(NEEDLE).files_opened, delta.check(TOTALS).pages_read) == (1, 0)
    write_deltalake(root, flat_logs(3), mode="overwrite")
    assert delta.open(root, flat_logs(3)).check(NEEDLE).files_not_indexed == 1
    done = winnow.index(delta.con, root)
    assert (done.files_added, done.files_forgotten, len(segments_of(root))) == (1, FILES, 1)


ON_CHANGED_ROWS = [
    "SELECT g, count(*), sum(v), min(v) FROM t GROUP BY g",
    "SELECT sum(v) FROM t WHERE g = 1",
    *(f"FROM t WHERE v = {v}" for v in (2, 3, 6, 1006)),
]


def test_iceberg_with_deletes_and_changed_columns(iceberg, hadoop):
    table = hadoop.create({"id": "int", "g": "int", "v": "int"})
    table.append(*([{"id": n, "g": n % 2, "v": 2 * n} for n in range(first, 40, 4)] for first in range(4)))
    winnow.index(iceberg.open(table).con, "t", keys=["id", "v"], totals=["g"])
    assert iceberg.measure(ON_CHANGED_ROWS[0]).pages_read == 0
    for change in (
        lambda: table.call("promote", name="v", to="long"),
        lambda: [table.call("rename", name=old, to=new) for old, new in (("v", "x"), ("id", "v"), ("x", "id"))],
        lambda: table.delete_keys("v", [{"id": 6, "g": 1, "v": 3}], [{"id": 6, "g": 1, "v": 1006}]),
        lambda: table.delete_positions(2),
    ):
        change()
        assert iceberg.open(table).measure("FROM t WHERE v = 20").skipped["index_keys"]["files"] == 3
        for sql in ON_CHANGED_ROWS:
            iceberg.same(sql)


@pytest.mark.parametrize("options", [{"write-only": True}, {"deletion-vectors.enabled": True}], ids=str)
def test_paimon_revives_no_superseded_row(paimon, warehouse, options):
    table = warehouse.create({"id": "INT", "g": "INT", "v": "INT"}, key="id", options={"bucket": 1} | options)
    table.write([(n, n % 2, 2 * n) for n in range(40)])
    table.write([(3, 0, 1006), (4, 1, 0)])
    assert winnow.index(paimon.open(table).con, "t", keys=["v"], totals=["g"]).files_added == 2
    for sql in ON_CHANGED_ROWS:
        paimon.same(sql)
    assert paimon.measure("FROM t WHERE v = 3").skipped["index_keys"]["files"] == 2


@pytest.fixture
def store(s3, tmp_path):
    """A table under a prefix of its own, with a local copy, and a proxy in front of it."""
    write_logs(tmp_path / "logs")
    s3.files.put(f"{tmp_path}/logs/", f"lake/{tmp_path.name}/logs/", recursive=True)
    with Proxy(s3.url, keeps_alive=True) as proxy:
        yield Remote(proxy, tmp_path)


class Remote:
    def __init__(self, proxy, folder):
        self.proxy, self.local, self.root = proxy, folder / "logs", f"s3://lake/{folder.name}/logs"
        self.glob = f"{self.root}/*/*.parquet"

    def connect(self):
        db = Session(winnow.connect()).open(self.local / "*/*.parquet")
        db.con.register_filesystem(s3_server.client(self.proxy.url))
        return db

    def requests(self, sql, db=None):
        """Checks a query's rows, by default as a new connection's first, and returns the paths that it asked for."""
        db = db or self.connect()
        expected = db.truth(sql)
        self.proxy.requests.clear()
        assert as_text(db.con, sql.replace("FROM t", f"FROM '{self.glob}'")) == expected
        return [request.target for request in self.proxy.requests]


def files_in(paths):
    return {path.rpartition("/")[2] for path in paths if path.endswith(".parquet")} - {"part-0.parquet"}  # The bind's.


def test_a_new_process_on_s3_makes_few_requests(s3, store):
    con = store.connect().con
    assert winnow.index(con, store.glob, keys=["trace_id"], totals=["service"]).folder == f"{store.root}.winnow"
    for sql, files in (NEEDLE, {"part-3.parquet"}), (TOTALS, set()), (LATEST, {"part-7.parquet"}):
        paths = store.requests(sql)
        assert (files_in(paths), len(paths) <= 14) == (files, True), paths

    replaced = write(path_of(store.local, 6), logs(3))
    s3.files.pipe(f"{store.root}/day=3/part-6.parquet", replaced.read_bytes())
    listed = s3.files.find(store.root, detail=True).values()
    assert replaced.stat().st_size in [file["size"] for file in listed], "the store's own listing is stale"
    assert files_in(store.requests(NEEDLE)) == {"part-3.parquet", "part-6.parquet"}
    assert winnow.index(con, store.root).files_added == 1
    assert winnow.drop_index(con, store.glob) == f"{store.root}.winnow"
    assert len(files_in(store.requests(NEEDLE))) == FILES - 1


def test_a_store_that_refuses_the_index_fails_no_query(store):
    winnow.index(store.connect().con, store.glob, keys=["trace_id"])
    for refuses_listing in True, False:
        store.proxy.intercept = lambda request, refuses_listing=refuses_listing: (
            Reply(403, b"")
            if ".winnow" in request.target and ("list-type" in request.target) == refuses_listing
            else None
        )
        assert len(files_in(store.requests(NEEDLE))) == FILES - 1


def test_a_local_directory_serves_a_remote_table_and_a_bucket_has_no_other_place(store, tmp_path):
    db = store.connect()
    with pytest.raises(duckdb.InvalidInputException, match="SET winnow_index_directory"):
        winnow.index(db.con, "s3://lake/*.parquet")
    db.set(winnow_index_directory=tmp_path / "indexes")
    winnow.index(db.con, store.glob, keys=["trace_id"])
    db = store.connect()
    db.set(winnow_index_directory=tmp_path / "indexes")
    assert files_in(store.requests(NEEDLE, db)) == {"part-3.parquet"}
    assert [path.stat().st_mode & 0o77 for path in tmp_path.glob("indexes/*/*")] == [0]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(day) FROM t",
        "SELECT day, ts FROM t ORDER BY day DESC, ts DESC LIMIT 5",
        "SELECT day FROM t ORDER BY day + 1 DESC LIMIT 5",
    ],
)
def test_without_an_index_a_top_n_on_hive_keys_opens_only_the_best_folder(store, sql):
    assert files_in(store.requests(sql)) <= {"part-6.parquet", "part-7.parquet"}


def test_without_an_index_a_small_table_takes_one_listing(store):
    db, sql = store.connect(), "SELECT count(*) FROM t WHERE day = 2"
    store.requests(sql, db)
    assert len(store.requests(sql, db)) == 1
    assert len(store.requests(f"SELECT ({sql}), ({sql} AND true)", db)) == 1
