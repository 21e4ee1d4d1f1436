"""Each part of the index gives the true answer, saves work by the counters, and has a switch."""

import json
import shlex
import sys

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import winnow
from index.lakes import DEFINITION, FILES, ROWS, logs, scattered, trace_of, write_logs
from support import NAN, Session, let_clock_tick, write
from winnow.cli import main

ROW = 3 * ROWS + 401
OTHERS = ", ".join(f"'user{n}@example.com'" for n in range(200))
LEARNED = "learned_bloom_filter"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    glob = write_logs(tmp_path_factory.mktemp("index") / "logs")
    with winnow.connect() as con:
        winnow.index(con, glob, **DEFINITION)
    return glob


def indexed(db, glob, **definition):
    let_clock_tick()
    winnow.index(db.con, glob, **definition)
    return db.open(glob)


def indexed_by_row(db, tmp_path, columns, **definition):
    """Each row is a zone, which only the index can rule out."""
    write(tmp_path / "t/a.parquet", columns, row_group_size=1, write_statistics=False, use_dictionary=False)
    db.set(winnow_disabled_rules=f"index_catalog,learned_bounds,{LEARNED}")
    return indexed(db, tmp_path / "t", **definition)


@pytest.mark.parametrize(
    ("condition", "rule"),
    [
        (f"trace_id = '{trace_of(ROW)}'", "index_keys"),
        (f"trace_id IN ('{trace_of(ROW)}', '{trace_of(10**9)}')", "index_keys"),
        (f"ticket = {scattered(ROW)}", "index_keys"),
        (f"lower(email) = 'user{scattered(ROW) % 10**9:09}@example.com'", "index_keys"),
        (f"email = 'User{scattered(ROW) % 10**9:09}@Example.com'", "index_keys"),
        (f"lower(email) IN ('user{scattered(ROW) % 10**9:09}@example.com', {OTHERS})", "index_keys"),
        (f"list_contains(labels, 'l{scattered(ROW)}')", "index_keys"),
        (f"labels[1] = 'l{scattered(ROW)}'", "index_keys"),
        (f"tags['k'] = 'v{scattered(ROW)}'", "index_keys"),
        (f"request.user = {scattered(ROW) % 10**12}", "index_keys"),
        (f"(attrs->>'order') = 'o{scattered(ROW)}'", "index_keys"),
        (f"json_extract_string(attrs, '$.order') = 'o{scattered(ROW)}'", "index_keys"),
        (f"trace_id = '{trace_of(ROW)}' OR ticket = {scattered(ROW + 1)}", "index_keys"),
        ("message LIKE '%sum mismatch%'", "index_words"),
        ("message ILIKE '%CHECKSUM MIS%'", "index_words"),
        ("contains(lower(message), 'checksum')", "index_words"),
        ("regexp_matches(message, 'sum (mismatch|error) in replica')", "index_words"),
        ("message LIKE '%replica%' OR message LIKE '%no such thing%'", "index_words"),
    ],
)
def test_a_search_opens_one_file(db, lake, condition, rule):
    sql = f"SELECT ts FROM t WHERE {condition}"
    scan = db.open(lake).check(sql)
    assert (scan.files_opened, scan.row_groups_read, scan.skipped[rule]["files"]) == (1, 1, FILES - 1)
    assert db.answer(sql)
    db.set(winnow_disabled_rules=f"{rule},{LEARNED}")
    assert db.check(sql).files_opened == FILES


def test_an_absent_key_opens_nothing(db, lake):
    assert db.open(lake).check(f"FROM t WHERE trace_id = '{trace_of(10**9)}'").files_opened == 0


@pytest.mark.parametrize(
    "condition",
    [
        f"trace_id <> '{trace_of(ROW)}'",
        f"trace_id = '{trace_of(ROW)}' OR size = 5",
        f"trace_id = '{trace_of(ROW)}' OR trace_id IS NULL",
        f"NOT list_contains(labels, 'l{scattered(ROW)}')",
        f"upper(email) = 'USER{scattered(ROW) % 10**9:09}@EXAMPLE.COM'",
        f"attrs->>'other' IS DISTINCT FROM 'o{scattered(ROW)}'",
        f"email COLLATE NOCASE = 'USER{scattered(ROW) % 10**9:09}@example.COM'",
        "message NOT LIKE '%mismatch%'",
        "message LIKE '%ne'",
        "map_contains(tags, 'k')",
    ],
)
def test_what_the_index_cannot_narrow(db, lake, condition):
    assert db.open(lake).answer(f"SELECT ts FROM t WHERE {condition}")


def test_keys_serve_a_join_and_words_a_top_n(db, lake):
    db.open(lake)
    scans = db.check_scans(
        "SELECT ts FROM t WHERE trace_id IN (SELECT trace_id FROM t WHERE message LIKE '%mismatch%')"
    )
    assert [scan.files_opened for scan in scans] == [1, 1]
    assert db.check("SELECT ts FROM t WHERE message ILIKE '%mismatch%' ORDER BY ts DESC LIMIT 100").files_opened == 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT service, count(*), sum(size), max(size), avg(duration) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT day, level, count(*), count(size), min(duration) FROM t GROUP BY ALL ORDER BY ALL",
        "SELECT sum(size), count(service), count(email), max(ts) FROM t",
        "SELECT upper(service), sum(size) FILTER (level = 'INFO') FROM t GROUP BY 1 ORDER BY 1",
        "SELECT count(*), sum(size) FROM t WHERE level = 'ERROR' AND service IS DISTINCT FROM 'api'",
        "SELECT count(*) FROM t WHERE level LIKE '%RR%' OR service IS NULL",
        "SELECT ts::DATE, service, sum(size) FROM t GROUP BY ALL ORDER BY ALL",
        "SELECT DISTINCT service, level FROM t ORDER BY ALL",
    ],
)
def test_totals_read_no_page(db, lake, sql):
    scan = db.open(lake).check(sql)
    assert (scan.pages_read, scan.skipped["index_totals"]["rows"]) == (0, FILES * ROWS)
    db.answer(sql)
    db.set(winnow_disabled_rules="index_totals")
    assert db.check(sql).files_read == FILES


def test_totals_leave_the_edges_of_a_filter_and_other_groups_to_be_read(db, lake):
    db.open(lake)
    within = "ts BETWEEN '2026-03-01 00:07:00' AND '2026-03-01 01:03:00'"
    assert db.check(f"SELECT level, sum(size) FROM t WHERE {within} GROUP BY 1 ORDER BY 1").row_groups_read == 2
    for sql in (
        "SELECT size % 3, count(*) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT level, min(message) FROM t GROUP BY 1 ORDER BY 1",
    ):
        assert db.check(sql).files_read == FILES
    assert db.check("SELECT sum(size) FROM t WHERE size > 0").files_read == FILES


def test_totals_keep_overflows_nans_and_many_groups_exact(db, tmp_path):
    columns = {
        "g": [1, 1, 2, 2, None],
        "big": [2**62, 2**62, -(2**63), None, 2**63 - 1],
        "x": [NAN, 1.0, float("inf"), -0.0, None],
        "tiny": pa.array([127, 127, -128, None, None], pa.int8()),
        "price": pa.array([1, 250, -3, 4, None], pa.int32()).cast(pa.decimal128(18, 2)),
    }
    write(tmp_path / "t/a.parquet", columns)
    indexed(db, tmp_path / "t", totals=["g"])
    for column in "big", "x", "tiny", "price":
        db.answer(f"SELECT sum({column}), avg({column}), max({column}), count({column}) FROM t GROUP BY g ORDER BY g")
    assert db.check("SELECT sum(tiny), sum(price), min(big) FROM t GROUP BY g ORDER BY g").pages_read == 0
    write(tmp_path / "many/a.parquet", {"g": np.arange(1000), "n": np.arange(1000)})
    assert indexed(db, tmp_path / "many", totals=["g"]).check("SELECT sum(n) FROM t").files_read == 1


def test_totals_keep_the_sign_of_zeros_and_the_error_of_bad_text(db, tmp_path):
    write(tmp_path / "t/a.parquet", {"b": [b"\xff\xfe", b"a"] * 3, "z": [-0.0] * 6})
    assert indexed(db, tmp_path / "t", totals=["b"]).check("SELECT min(z), sum(z) FROM t").pages_read == 0
    with pytest.raises(duckdb.InvalidInputException, match="not valid UTF-8"):
        db.rows(f"SELECT upper(b), count(*) FROM read_parquet('{tmp_path}/t/*', binary_as_string = true) GROUP BY 1")


def test_the_catalog_gives_footers_true_bounds_and_the_absence_of_nan(tmp_path):
    for number in range(FILES):
        values = np.arange(100) + 100 * number
        write(tmp_path / f"t/{number}.parquet", {"n": values, "x": values / 2}, write_statistics=["x"])
    let_clock_tick()
    with winnow.connect() as con:
        winnow.index(con, tmp_path / "t")
    for sql in "FROM t ORDER BY n DESC LIMIT 3", "FROM t ORDER BY x DESC LIMIT 3":
        # The view's bind has read the first file's footer.
        for disabled, footers, files in ("", FILES - 1, 1), ("index_catalog", 0, FILES):
            with winnow.connect(config={"threads": 1, "winnow_disabled_rules": disabled}) as con:
                scan = Session(con).open(tmp_path / "t").check(sql)
                assert (scan.footers_from_index, scan.files_read) == (footers, files)


def test_a_large_row_group_is_read_by_zones(db, tmp_path):
    rows = 400_000
    ids = np.random.default_rng(0).integers(0, 2**62, rows)
    lists = pa.ListArray.from_arrays(np.arange(rows + 1), ids + 1)
    write(tmp_path / "t/a.parquet", {"id": ids, "l": lists, "n": np.arange(rows)}, use_dictionary=False)
    indexed(db, tmp_path / "t", keys=["id", "l"])
    for condition in f"id = {ids[-5]}", f"list_contains(l, {ids[-5] + 1})", f"id IN ({ids[0]}, {ids[-1]}) AND n > 9":
        with winnow.connect() as con:
            scan = Session(con).open(tmp_path / "t").check(f"SELECT n FROM t WHERE {condition}")
        assert scan.skipped["index_keys"]["rows"] > 0.7 * rows
        assert scan.bytes_read < 8 * rows / 2


TYPES = ["TINYINT", "UBIGINT", "DECIMAL(9, 2)", "DECIMAL(30, 1)", "FLOAT", "DOUBLE", "VARCHAR"]
VALUES = {name: f"(n * 7 % 24)::{name}" for name in TYPES} | {
    "DATE": "DATE '1969-12-25' + (n * 7 % 24)::INT",
    "TIMESTAMP_MS": "(TIMESTAMP '1970-01-01' + to_days((n * 7 % 24)::INT))::TIMESTAMP_MS",
    "TIMESTAMP_NS": "(TIMESTAMP '1970-01-01' + to_days((n * 7 % 24)::INT))::TIMESTAMP_NS",
    "UUID": "md5(n::VARCHAR)::UUID",
    "BLOB": "unhex(md5(n::VARCHAR))",
}


@pytest.mark.parametrize("name", VALUES)
def test_keys_of_each_type(db, tmp_path, name):
    rows = f"SELECT n // 6 AS p, {VALUES[name]} AS k FROM range(24) r(n)"
    db.rows(f"COPY ({rows}) TO '{tmp_path}/t' (FORMAT parquet, PARTITION_BY p)")
    indexed(db, tmp_path / "t/*/*.parquet", keys=["k"])
    for (text,) in db.rows("SELECT k::VARCHAR FROM t"):
        assert db.check(f"FROM t WHERE k = '{text.replace(chr(39), chr(39) * 2)}'::{name}").files_opened == 1


def test_equal_floats_and_widened_columns_share_their_keys(db, tmp_path):
    write(tmp_path / "t/a.parquet", {"x": [1.5, 9.0], "n": [1, 9]})
    write(tmp_path / "t/b.parquet", {"x": pa.array([-0.0, -NAN], pa.float32()), "n": pa.array([-5, 5], pa.int16())})
    write(tmp_path / "t/c.parquet", {"n": pa.array([-7.0, 7.0]), "x": [-1.0, 1.0]})
    indexed(db, tmp_path / "t", keys=["x", "n"])
    for condition in "x = 0", "x = 'nan'", "n = 5", "n = 7":
        assert len(db.check_scans(f"FROM t WHERE {condition}")) == len(db.rows(f"FROM t WHERE {condition}")) == 1


def test_lower_covers_every_character(db, tmp_path):
    """Each character that lower() changes is in a zone of its own, and must be found by its lower case."""
    characters = f"SELECT chr(if(n BETWEEN 55296 AND 57343, 1, n)::INT) AS c FROM range(1, {sys.maxunicode + 1}) r(n)"
    pairs = db.rows(f"SELECT c, lower(c) FROM ({characters}) WHERE c <> lower(c)")
    assert len(pairs) > 1400
    indexed_by_row(db, tmp_path, {"s": [f"{n}:{upper}" for n, (upper, _) in enumerate(pairs)]}, keys=["lower(s)"])
    for first in range(0, len(pairs), 200):
        wanted = ", ".join(f"'{n}:{lower}'" for n, (_, lower) in list(enumerate(pairs))[first : first + 200])
        assert "index_keys" in db.check(f"FROM t WHERE lower(s) IN ({wanted}) ORDER BY s").skipped


def test_words_cover_other_cases_and_escapes(db, tmp_path):
    texts = [
        "\u212aelvin scale",
        "İstanbul",
        "Mi\u017ftake",
        '{"a": "hidden\\u0020word"}',
        "ПРИВЕТ мир",
        "日本語のテキスト",
    ]
    indexed_by_row(db, tmp_path, {"s": [*texts, "nothing"]}, words=["s"])
    for condition in (
        "s ILIKE '%kelvin%'",
        "lower(s) LIKE '%istanbul%'",
        "regexp_matches(s, 'mistake', 'i')",
        "json_valid(s) AND (CASE WHEN json_valid(s) THEN s->>'a' END) = 'hidden word'",
        "s ILIKE '%привет%'",
        "s LIKE '%語の%'",
    ):
        assert len(db.answer(f"FROM t WHERE {condition}")) == 1


def test_json_keys_cover_each_way_to_write_a_value(db, tmp_path):
    values = ['"a\\u0062"', "1.50", "1e2", "-0", "123456789012345678901234567890", "1e999", "true", '"007"', "7"]
    values += ['{"b": [1]}', "[1, 2]", "NaN", '"x",', '"first", "k": "second"', "null", '"[text"']
    documents = [f'{{"k": {value}}}' for value in values] + ['{"\\u006b": "escaped"}', json.dumps({"n": {"k": "Deep"}})]
    indexed_by_row(db, tmp_path, {"j": documents}, keys=["j->>'k'", "lower(j->'n'->>'k')"])
    for (value,) in db.rows("SELECT j->>'k' FROM truth.t WHERE j->>'k' IS NOT NULL"):
        assert db.answer(f"FROM t WHERE (j->>'k') = '{value}'")
    for condition in "lower(j->>'$.n.k') = 'deep'", "(j->'n'->>'k') = 'Deep'":
        assert db.check(f"FROM t WHERE {condition}").row_groups_read <= 3  # Two documents aren't strictly JSON.


def test_text_without_repeats_is_left_out_of_the_words(db, tmp_path):
    rng = np.random.default_rng(0)
    texts = [bytes(rng.integers(33, 127, 100, dtype=np.uint8)).decode().replace("'", "") for _ in range(2000)]
    write(tmp_path / "t/a.parquet", {"s": texts})
    indexed(db, tmp_path / "t", words=["s"])
    assert winnow.index_status(db.con, tmp_path / "t")[1].bytes < 100
    assert db.answer(f"FROM t WHERE contains(s, '{texts[5][10:30]}')")


def test_any_glob_over_the_files_uses_it(db, lake, monkeypatch):
    root = lake.parents[1]
    monkeypatch.chdir(root / "day=0")
    sql = f"FROM t WHERE trace_id = '{trace_of(10**9)}'"
    for source in root, root / "day=1/*", root / "day=1/part-2.parquet", "*.parquet", "../*/*", [*root.glob("*/*")]:
        scan = db.open(source).check(sql)
        assert (scan.index_folder, scan.files_opened) == (f"{root}.winnow", 0)


def test_explain_has_a_line_for_each_part_and_counts_unknown_files(db, tmp_path):
    glob = write_logs(tmp_path / "logs", range(FILES - 2))
    winnow.index(db.con, glob, **DEFINITION)
    write_logs(tmp_path / "logs", range(FILES - 2, FILES))
    queries = [
        f"FROM '{glob}' WHERE trace_id = '{trace_of(ROW)}'",
        f"FROM '{glob}' WHERE message LIKE '%mismatch%'",
        f"SELECT level, sum(size) FROM '{glob}' GROUP BY 1",
    ]
    with winnow.connect() as con:
        explanation = winnow.explain(con, ";".join(queries))
    for text in str(explanation), explanation.to_html().replace("&#x27;", "'"):
        assert f"logs.winnow doesn't know 2 of the {FILES} files" in text
        assert all(f"index_{part}" in text for part in ("catalog", "keys", "words", "totals"))
    assert "index_keys" in db.plan(queries[0])


def test_advise_proposes_an_index_that_keeps_its_promise(db, tmp_path):
    for number in range(FILES):
        columns = logs(number, 5000)
        columns["message"] = [f"{text} at {n}" for n, text in enumerate(columns["message"])]
        write(tmp_path / f"logs/{number}.parquet", columns)
    db.open(tmp_path / "logs/*.parquet").set(winnow_disabled_rules=LEARNED)
    queries = [
        f"SELECT ts FROM t WHERE lower(email) = 'user{scattered(ROW) % 10**9:09}@example.com'",
        f"SELECT ts FROM t WHERE (attrs->>'order') = 'o{scattered(ROW)}' OR list_contains(labels, 'none')",
        "SELECT ts FROM t WHERE message LIKE '%mismatch%'",
        "SELECT service, sum(size) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT ts FROM t WHERE level = 'INFO'",
    ]
    let_clock_tick()
    advice = winnow.advise(db.con, queries)
    proposal = advice.tables[0].index
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs"]
    assert str(advice).index(proposal.command) < str(advice).index(advice.tables[0].verdict)
    assert [sql.strip() for sql, _, _ in proposal.costs] == queries[:4]
    assert main(shlex.split(proposal.command)[1:]) == 0
    parts = winnow.index_status(db.con, tmp_path / "logs")
    assert [part.expression for part in parts] == [
        None,
        "attrs->>'order'",
        "labels",
        "lower(email)",
        "message",
        "service",
    ]
    assert sum(part.bytes for part in parts) == pytest.approx(proposal.bytes, rel=0.3)
    assert all(db.check(sql).files_read <= 1 for sql in queries[:4])
    assert winnow.advise(db.con, queries).tables[0].index is None
