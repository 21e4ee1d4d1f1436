"""Manifests, partitions, buckets and files are skipped: the answers, and by counters the work saved."""

import shutil
from datetime import date, timedelta

import duckdb
import pyarrow.parquet as pq
import pytest

from support import last_scans, quote

DAYS = 10
FILES_PER_DAY = 3
FILES = DAYS * FILES_PER_DAY
ROWS_PER_FILE = 20
BUCKETS = 8


@pytest.fixture(scope="module")
def events_table(warehouse):
    """A manifest for each day. `id` grows from file to file, and each file has every `who`."""
    table = warehouse.create({"dt": "DATE", "id": "BIGINT", "who": "INT"}, partition="dt")
    for day in range(DAYS):
        dt = date(2025, 1, 1) + timedelta(day)
        files = range(day * FILES_PER_DAY, (day + 1) * FILES_PER_DAY)
        table.write(*([(dt, file * ROWS_PER_FILE + i, i % 4) for i in range(ROWS_PER_FILE)] for file in files))
    return table, table.read()


@pytest.fixture
def events(paimon, events_table):
    """On one thread, as a second may start on a file before the first has set the boundary."""
    table, reading = events_table
    paimon.set(threads=1)
    return paimon.attach(table.catalog).view(table.sql, reading)


def test_a_full_scan_reports_all_that_it_read(events):
    scan = events.measure("FROM t")
    assert (scan.manifests_read, scan.files_total, scan.files_opened, scan.files_read) == (DAYS, FILES, FILES, FILES)
    assert scan.rows_out == FILES * ROWS_PER_FILE


@pytest.mark.parametrize(
    ("condition", "days"),
    [
        ("dt = '2025-01-04'", 1),
        ("dt IN ('2025-01-02', '2025-01-09')", 2),
        ("dt > '2025-01-07' AND who = 1", 3),
        ("dt + 1 = '2025-01-04'", 1),
        ("dt < '2025-01-02' OR dt IS NULL", 1),
        ("dt = '2030-01-01'", 0),
    ],
)
def test_manifest_bounds(events, condition, days):
    sql = f"FROM t WHERE {condition}"
    scan = events.measure(sql)
    assert (scan.manifests_read, scan.files_opened) == (days, days * FILES_PER_DAY)
    assert scan.skipped["manifest_bounds"]["files"] == (DAYS - days) * FILES_PER_DAY
    scan = events.measure(sql, off="manifest_bounds")
    assert (scan.manifests_read, scan.files_opened) == (DAYS, days * FILES_PER_DAY)


def test_partition_values(events):
    sql = "FROM t WHERE strftime(dt, '%a') = 'Sun'"
    scan = events.measure(sql, off="manifest_bounds")
    assert scan.files_opened == FILES_PER_DAY
    assert scan.skipped["partition_values"]["files"] == FILES - FILES_PER_DAY
    assert events.measure(sql, off="manifest_bounds,partition_values,file_bounds").files_opened == FILES


def test_file_bounds(events):
    sql = "FROM t WHERE id BETWEEN 110 AND 125"
    scan = events.measure(sql)
    assert (scan.files_opened, scan.skipped["file_bounds"]["files"]) == (2, FILES - 2)
    assert events.measure(sql, off="file_bounds").files_opened == FILES


@pytest.mark.parametrize(
    ("sql", "most_files"),
    [
        ("FROM t ORDER BY id DESC LIMIT 5", 1),
        ("FROM t WHERE who = 1 ORDER BY id LIMIT 8", 2),
        ("FROM t ORDER BY dt DESC, id DESC LIMIT 5", FILES_PER_DAY),
        ("SELECT count(*) FROM (FROM t LIMIT 5)", 1),
        ("FROM t JOIN (VALUES (5), (300), (595)) few(k) ON id = k", 3),
        ("FROM t JOIN (VALUES (DATE '2025-01-01'), (DATE '2025-01-10')) few(k) ON dt = k", 2 * FILES_PER_DAY),
        ("FROM t QUALIFY row_number() OVER (PARTITION BY who ORDER BY id DESC) <= 2", 2),
        ("SELECT DISTINCT id FROM t ORDER BY id DESC LIMIT 3", 1),
        ("SELECT count(*) FROM t", 0),
        ("SELECT count(who), min(id), max(id), max(dt) FROM t", 0),
        ("SELECT dt, count(*) FROM t GROUP BY dt", 0),
        ("SELECT count(*) FROM t WHERE id >= 110", 1),
    ],
)
def test_the_rules_for_parquet_work_on_paimon(events, sql, most_files):
    assert events.measure(sql).files_read <= most_files
    events.set(winnow_verify=True)
    events.same(sql)


def test_a_count_needs_no_footer(events):
    assert events.measure("SELECT count(*) FROM t").files_opened == 0
    assert events.measure("SELECT count(*) FROM t", off="metadata_aggregates").rows_out == FILES * ROWS_PER_FILE


def test_the_newest_partition_is_the_only_one_read(events):
    assert events.same("FROM t WHERE dt = (SELECT max(dt) FROM t)") == FILES_PER_DAY * ROWS_PER_FILE
    scans = last_scans(events.con)
    assert sum(scan.files_read for scan in scans) == FILES_PER_DAY
    assert max(scan.files_opened for scan in scans) == FILES_PER_DAY


def test_the_latest_rows_of_many_files(paimon, warehouse):
    table = warehouse.create({"ts": "TIMESTAMP(3)", "id": "INT"})
    files = [[(f"2025-01-01 {n // 60:02}:{n % 60:02}:{i:02}", n) for i in range(4)] for n in range(200)]
    table.write(*files[::2]).write(*files[1::2])
    paimon.attach(warehouse)
    latest = paimon.rows(f"SELECT id FROM {table.sql} ORDER BY ts DESC LIMIT 10")
    assert [id_ for (id_,) in latest] == [199] * 4 + [198] * 4 + [197] * 2
    assert paimon.scan().files_total == 200
    assert paimon.scan().files_opened <= 5


@pytest.mark.parametrize(
    "keys",
    [
        {"TINYINT": lambda i: i - 20},
        {"INT": lambda i: (i - 20) * 1000},
        {"BIGINT": lambda i: (i - 20) << 40},
        {"DATE": lambda i: date(1969, 12, 12) + timedelta(i)},
        {"STRING": lambda i: "é" * (i % 9) + str(i)},  # Up to 7 bytes lie in their slot, and more behind it.
        {"STRING": lambda i: f"a longer key {i % 5}", "SMALLINT": lambda i: -i},
    ],
    ids=" ".join,
)
def test_bucket_hash(paimon, warehouse, keys):
    columns = {f"k{i}": type_ for i, type_ in enumerate(keys)}
    # With no statistics, only the hash can skip.
    options = {"bucket": BUCKETS, "bucket-key": ",".join(reversed(columns)), "metadata.stats-mode": "none"}
    rows = [[key(i) for key in keys.values()] for i in range(40)]
    paimon.open(warehouse.create(columns, options=options).write(rows))

    def among(*wanted):
        lists = [", ".join(map(quote, values)) for values in zip(*wanted, strict=True)]
        return "FROM t WHERE " + " AND ".join(f"k{i} IN ({values})" for i, values in enumerate(lists))

    for row in rows[::4]:
        scan = paimon.measure(among(row))
        assert (scan.files_opened, scan.rows_out) == (1, 1)
        assert scan.skipped["bucket_hash"]["files"] == scan.files_total - 1
    assert paimon.measure(among(rows[0], rows[5])).files_opened <= 2
    assert paimon.measure(among(rows[0]), off="bucket_hash").files_opened == scan.files_total > 4
    assert paimon.same(f"FROM t WHERE k0 = {quote(rows[0][0])}") == 40 // len({row[0] for row in rows})
    paimon.same(f"{among(rows[0])} OR k0 > {quote(rows[30][0])}")


def test_bucket_hash_follows_each_partitions_number_of_buckets(paimon, warehouse):
    table = warehouse.create({"p": "INT", "id": "INT"}, key="p id", partition="p", options={"bucket": 2})
    table.write([(1, i) for i in range(20)])
    table.alter({"action": "setOption", "key": "bucket", "value": "5"})
    paimon.open(table.write([(2, i) for i in range(20)]))
    for i in range(20):
        scan = paimon.measure(f"FROM t WHERE id = {i}")
        assert (scan.files_opened, scan.rows_out) == (2, 2)


def test_bucket_hash_keeps_out_of_what_it_cannot_hash(paimon, warehouse):
    options = {"bucket": 4, "bucket-key": "id"}
    other_function = warehouse.create({"id": "INT"}, options=options | {"bucket-function.type": "mod"})
    paimon.open(other_function.write([(i,) for i in range(8)])).same_for_each_value("id")
    names = warehouse.create({"id": "STRING"}, options=options).write(
        [(id_,) for id_ in ("ab", "AB", "Ab", "aB", None)]
    )
    assert paimon.open(names).same("FROM t WHERE id COLLATE nocase = 'ab'") == 4
    assert paimon.same("FROM t WHERE id IS NULL OR id = 'ab'") == 2


def test_a_key_skips_files_that_need_merging(paimon, warehouse):
    table = warehouse.create({"id": "INT", "v": "INT"}, key="id", options={"bucket": 1, "write-only": True})
    for v in 1, 2:
        table.write(*([(i, v) for i in range(start, start + 10)] for start in (0, 10, 20)))
    assert paimon.open(table).measure("FROM t WHERE id = 15").files_opened == 2
    assert paimon.measure("FROM t WHERE v = 3").files_opened == 0
    assert paimon.same("FROM t WHERE v = 1") == 0


def test_manifests_are_cached(events):
    first, second = (events.measure("SELECT count(*) FROM t") for _ in range(2))
    assert first.manifests_read == second.manifests_read == DAYS
    assert first.bytes_read > second.bytes_read == 0


def test_verify_finds_false_statistics_in_a_manifest(paimon, warehouse):
    table = warehouse.create({"id": "INT"}).write([(1,), (2,)], [(8,), (9,)])
    low, high = sorted(table.path.glob("bucket-0/*.parquet"), key=lambda path: pq.read_table(path)[0][0].as_py())
    shutil.copy(high, low)
    sql = f"FROM {table.sql} WHERE id = 9"
    assert paimon.attach(warehouse).rows(sql) == [(9,)]
    paimon.set(winnow_verify=True)
    with pytest.raises(duckdb.Error, match=f"{low.name}.*statistics are false"):
        paimon.rows(sql)


def test_files_with_deletion_vectors_need_no_merging(paimon, warehouse):
    options = {"bucket": 1, "deletion-vectors.enabled": True}
    table = warehouse.create({"id": "INT", "v": "BIGINT"}, key="id", options=options)
    paimon.open(table.write([(i, i**5) for i in range(2000)]).write([(7, -1)]))
    scan = paimon.measure("SELECT v FROM t WHERE v = -1")
    assert (scan.files_total, scan.pages_read) == (2, 1)
