"""What works on stock DuckDB works with Winnow loaded, and gives the same."""

import json

import duckdb
import pytest

from support import as_text, quote, write


@pytest.fixture
def stock():
    with duckdb.connect() as con:
        yield con


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT bitstring_agg(x) FROM {t}",
        "SELECT g, bit_count(bitstring_agg(x + 1)) FROM {t} GROUP BY g ORDER BY g",
        "SELECT bitstring_agg(x) OVER (PARTITION BY g) FROM {t} ORDER BY x",
        "SELECT (SELECT bitstring_agg(x) FROM {t} WHERE x > 3)",
        "WITH c AS NOT MATERIALIZED (FROM {t}) SELECT bitstring_agg(x) FROM c UNION ALL SELECT bitstring_agg(g) FROM c",
        "SELECT stats(x).max FROM {t} LIMIT 1",
    ],
)
def test_functions_that_are_made_of_statistics(db, stock, file, sql):
    sql = sql.format(t=quote(write(file, {"x": [0, 3, 6, 12], "g": [1, 1, 2, 2]})))
    assert as_text(db.con, sql) == as_text(stock, sql)
    assert db.open(file).check("SELECT bitstring_agg(x, 0, 12) FROM t").handled


@pytest.mark.parametrize(
    "sql",
    [
        "FROM plain QUALIFY rank() OVER (PARTITION BY g ORDER BY x) = 1",
        "SELECT rank() OVER (ORDER BY x) FROM plain LIMIT 3",
        "SELECT DISTINCT ON (g) * FROM plain ORDER BY x",
        "SELECT count(*), max(x) FROM t",
    ],
)
def test_a_plan_can_be_serialized(db, file, sql):
    db.open(write(file, {"x": range(100), "g": [1, 2] * 50})).con.execute("CREATE TABLE plain AS FROM t")
    [(plan,)] = db.rows(f"SELECT json_serialize_plan({quote(sql)}, optimize := true)")
    assert json.loads(plan)["plans"]


@pytest.mark.parametrize(
    "sql", ["SELECT x FROM t ORDER BY x DESC", "SELECT count(*) FROM t", "FROM t WHERE x = 1 OR g = 2"]
)
def test_a_plan_survives_duckdbs_check_of_its_serializer(db, file, sql):
    db.open(write(file, {"x": range(100), "g": [1, 2] * 50}, row_group_size=10)).set(debug_verify_serializer=True)
    assert as_text(db.con, sql) == db.truth(sql)


@pytest.mark.parametrize("condition", ["p = 0", "signbit(p) OR x = 7", "p::VARCHAR = x::VARCHAR"])
def test_a_partition_key_keeps_the_sign_of_zero(db, tmp_path, condition):
    write(tmp_path / "p=-0.0/a.parquet", {"x": [-0.0, 1.0] * 500})
    db.open(tmp_path / "*/*.parquet", "hive_types = {p: DOUBLE}")
    sql = f"SELECT max(p)::VARCHAR, sum(x), count(*) FROM t WHERE {condition}"
    assert db.rows(sql)[0][0] == "-0.0"
    assert as_text(db.con, sql) == db.truth(sql)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("order", ["t", "t DESC"])
@pytest.mark.parametrize("columns", ["*", "x", "x, y, t", "list, pair"])
def test_the_best_rows_keep_the_sign_of_zero(db, file, count, order, columns):
    db.con.execute(f"""COPY (SELECT 1 AS g, t, x, x::FLOAT AS y, [x, NULL] AS list, {{'x': x}} AS pair
        FROM (VALUES (1, -0.0::DOUBLE), (2, -0.0::DOUBLE), (3, -0.0::DOUBLE)) v(t, x)) TO {quote(file)}""")
    sql = f"SELECT {columns} FROM t QUALIFY row_number() OVER (PARTITION BY g ORDER BY {order}) <= {count}"
    rows = str(db.open(file).rows(sql))
    assert rows.count("-0.0") == rows.count("0.0") >= count


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, payload, p FROM t WHERE p = 2 ORDER BY id LIMIT 2",
        "SELECT id, payload, p FROM t WHERE p >= 2 LIMIT 2 OFFSET 20",
        "SELECT sum(id) OVER (PARTITION BY payload) FROM t WHERE p = 1 ORDER BY 1",
        """WITH c AS NOT MATERIALIZED (SELECT id, payload, p FROM t WHERE p = 2)
           (FROM c ORDER BY id LIMIT 2) UNION ALL (FROM c ORDER BY id DESC LIMIT 2)""",
    ],
)
def test_a_scan_that_is_left_to_duckdb_keeps_to_its_partition(db, tmp_path, sql):
    rows = "SELECT range AS id, 'r' || range AS payload, range // 100 AS p FROM range(400)"
    db.con.execute(f"COPY ({rows}) TO {quote(tmp_path)} (FORMAT parquet, PARTITION_BY p)")
    db.open(tmp_path / "*/*.parquet", "int96_as = 'timestamp'")
    assert not any(scan.handled for scan in db.check_scans(sql))


def test_a_scan_that_is_left_to_duckdb_opens_only_its_partitions(db, tmp_path):
    for part in range(3):
        write(tmp_path / f"p={part}/a.parquet", {"x": [part]})
    (tmp_path / "p=2/a.parquet").write_bytes(b"not Parquet")
    assert db.rows(f"SELECT x FROM read_parquet({quote(tmp_path / '*/*')}, int96_as = 'timestamp') WHERE p = 1") == [
        (1,)
    ]


@pytest.mark.parametrize("value", ["INTERVAL 3 DAY", "{'span': INTERVAL 3 DAY}", "[INTERVAL 3 DAY, NULL]"])
def test_an_interval_that_parquet_java_marks_as_of_no_type(db, stock, file, value):
    stock.execute(f"COPY (FROM (VALUES (1, {value}), (2, NULL)) v(n, stay)) TO {quote(file)}")
    data, converted = file.read_bytes(), b"\x25\x2a\x00"  # The converted type, which ends the schema's element.
    assert data.count(converted) == 1
    data = data.replace(converted, converted[:2] + b"\x4c\xbc\x00\x00\x00")
    file.write_bytes(data[:-8] + (int.from_bytes(data[-8:-4], "little") + 4).to_bytes(4, "little") + b"PAR1")
    sql = f"FROM {quote(file)}"
    assert db.rows(sql) == stock.execute(sql).fetchall()
