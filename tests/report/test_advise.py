"""winnow.advise: its findings, and how its advice turns out."""

import re
from contextlib import chdir
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import winnow
from bench import lake
from support import as_text, last_scans, let_clock_tick, quote, shared, write

BY_USER = "FROM {} WHERE user_id BETWEEN 4000 AND 4100"


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Larger than the sample."""
    folder = tmp_path_factory.mktemp("advise") / "events"
    for day in range(10):
        write(folder / f"day={day}/part.parquet", lake.events(day, 100_000))
    let_clock_tick()
    return folder


def advice_for(con, source, *queries):
    [table] = winnow.advise(con, [query.format(source) for query in queries]).tables
    return table


def anew(sql):
    """A query's rows, and the bytes that it reads in a new connection."""
    with winnow.connect() as con:
        return sorted(as_text(con, sql)), sum(scan.bytes_read for scan in last_scans(con))


def state(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize(
    ("queries", "first"),
    [
        ([BY_USER], "user_id"),
        (["SELECT sum(bytes) FROM {} WHERE country = 'JP'"], "country"),
        (["FROM {} ORDER BY bytes DESC, event_id LIMIT 5000"], "bytes"),
        (["FROM {} JOIN range(500, 520) AS _(device_id) USING (device_id)"], "device_id"),
        (["FROM {} WHERE status = 500", BY_USER, "FROM {} ORDER BY ts DESC LIMIT 10"], None),
    ],
)
def test_the_advice_is_applied_and_the_prediction_holds(db, events, queries, first):
    source, untouched = f"read_parquet({quote(events / '*/*.parquet')}, hive_partitioning = false)", state(events)
    advice = advice_for(db.con, source, *queries)
    assert advice.order[0] == first or (not first and set(advice.order[:2]) == {"status", "user_id"})
    db.rows(advice.copy)
    assert state(events) == untouched
    before = after = 0
    for query in queries:
        rows, old = anew(query.format(source))
        same_rows, new = anew(query.format(quote(f"{advice.folder}/**/*.parquet")))
        assert same_rows == rows
        before, after = before + old, after + new
    assert after * 2 < before
    assert 0.5 < sum(cost.bytes_before for cost in advice.costs) / before < 2
    assert 0.4 < sum(cost.bytes_after for cost in advice.costs) / after < 2


def test_a_table_that_is_as_advised_is_to_be_kept(db, events):
    advice = advice_for(db.con, quote(events / "*/*.parquet"), BY_USER)
    assert [column.clustering() for column in advice.columns] == ["not at all (100% overlap)"]
    db.rows(advice.copy)
    again = advice_for(db.con, quote(f"{advice.folder}/**/*.parquet"), BY_USER)
    assert (again.verdict.startswith("Keep this layout"), again.findings, again.copy) == (True, [], "")


def test_hive_folders_are_kept_and_the_latest_rows_are_shown(db, events):
    advice = winnow.advise(db.con, BY_USER.format(quote(events / "*/*.parquet")))
    [table] = advice.tables
    assert (table.partition_by, table.order) == (["day"], ["user_id"])
    db.rows(table.copy)
    assert sorted(path.name for path in Path(table.folder).iterdir()) == sorted(path.name for path in events.iterdir())
    for file in Path(table.folder).glob("*/*"):
        assert pd.read_parquet(file)["user_id"].is_monotonic_increasing
    assert "the latest rows, by ts" in str(advice)
    actual = anew(f"FROM '{table.folder}/*/*.parquet' ORDER BY ts DESC LIMIT 10")[1]
    assert 0.5 < table.costs[0].bytes_after / anew(BY_USER.format(f"'{table.folder}/*/*.parquet'"))[1] < 2
    assert 0.5 < table.latest.bytes_after / actual < 2


def test_what_gets_worse_is_marked(db, tmp_path):
    for day in range(10):
        write(tmp_path / f"t/{day}.parquet", lake.events(day, 100_000), use_dictionary=False, data_page_size=20_000)
    advice = winnow.advise(db.con, BY_USER.format(quote(tmp_path / "t/*.parquet")))
    assert [line.split(",")[0] for line in str(advice).splitlines() if line.endswith("worse")] == ["  the latest rows"]


def test_the_bloom_filters_that_are_asked_for_are_written(db, tmp_path):
    rows = "SELECT i AS id, md5(i::VARCHAR) AS a, md5((-i)::VARCHAR) AS b FROM range(600000) _(i)"
    db.rows(f"COPY ({rows}) TO {quote(tmp_path / 't.parquet')}")
    queries = ["FROM {} WHERE a = md5('7')", "FROM {} WHERE b = md5('-7')"]
    advice = advice_for(db.con, quote(tmp_path / "t.parquet"), *queries)
    assert {*advice.order[:1], *advice.bloom_filters} == {"a", "b"}
    db.rows(advice.copy)
    lacking = f"SELECT path_in_schema FROM parquet_metadata('{advice.folder}/*') WHERE bloom_filter_offset IS NULL"
    assert not {name for (name,) in db.rows(lacking)} & set(advice.bloom_filters)
    actual = sum(anew(query.format(quote(f"{advice.folder}/*.parquet")))[1] for query in queries)
    assert 0.5 < sum(cost.bytes_after for cost in advice.costs) / actual < 2


def test_findings(db, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(12):
        rows = 1_200_000 if number == 0 else 100
        columns = {"id": rng.integers(0, 1000, rows), "bare": np.zeros(rows)}
        write(tmp_path / f"{number}.parquet", columns, write_statistics=["id"], row_group_size=rows)
    findings = "\n".join(advice_for(db.con, f"'{tmp_path}/*.parquet'", "FROM {} WHERE id = 7 AND bare < 1").findings)
    for words in (
        "Small files: 11 of the 12",
        "Oversized row groups: 1 of the 12, with up to 1,200,000 rows",
        "No statistics on `bare`.",
        "No page index on `",
        "No Bloom filter on `id`.",
    ):
        assert words in findings


WRITERS = {
    "pandas": lambda table, path: table.to_pandas().to_parquet(path),
    "pyarrow": lake.WRITERS["pyarrow"],
    "Polars": lake.WRITERS["polars"],
    "DuckDB": lake.WRITERS["duckdb"],
    "fastparquet": lake.WRITERS["fastparquet"],
}


@pytest.mark.parametrize("writer", WRITERS)
def test_the_settings_for_the_tables_writer_can_be_pasted(db, tmp_path, writer):
    new_rows = lake.events(0, 400_000).drop_columns("url")
    WRITERS[writer](new_rows, tmp_path / "old.parquet")
    query = BY_USER + " AND country IN ('US', 'JP')"
    advice = advice_for(db.con, quote(tmp_path / "old.parquet"), query)
    assert advice.writer == writer
    frame = pl.DataFrame(new_rows) if writer == "Polars" else new_rows.to_pandas()
    with chdir(tmp_path):
        if writer == "DuckDB":
            db.con.register("new_rows", new_rows).execute(advice.writer_settings).fetchall()
        else:
            exec(advice.writer_settings, {"df": frame, "table": new_rows, "path": "new.parquet", "pyarrow": pa})
    (rows, before), (same_rows, after) = (anew(query.format(quote(tmp_path / f"{n}.parquet"))) for n in ("old", "new"))
    assert same_rows == rows
    assert after * 2 < before


def test_odd_names_and_a_folder_that_is_taken(db, tmp_path):
    name, home = 'it\'s "{odd}"', tmp_path / "it's here"
    rng = np.random.default_rng(0)
    write(home / "t.parquet", {name: rng.integers(0, 10**6, 300_000), "rowid": rng.random(300_000)})
    (home / "t_sorted").mkdir()
    sql = f"""FROM {quote(home / "t.parquet")} WHERE "it's ""{{odd}}\"\"" < 500"""
    [advice] = winnow.advise(db.con, sql).tables
    assert (advice.order, advice.folder) == ([name], str(home / "t_sorted1"))
    db.rows(advice.copy)
    assert pd.read_parquet(advice.folder)[name].is_monotonic_increasing
    assert 0.5 < advice.costs[0].bytes_after / anew(sql.replace("t.parquet", "t_sorted1/*.parquet"))[1] < 2


@pytest.mark.parametrize("name", ["user\u00a0id", "می\u200cخواهم", "a\x1b[2J\\'\r"], ids=ascii)  # noqa: RUF001
@pytest.mark.parametrize("folder", ["", "a b=1"])
def test_the_printed_copy_runs_as_it_is_printed(db, tmp_path, name, folder):
    rng = np.random.default_rng(0)
    path = write(
        tmp_path / "t" / folder / f"{name[:3]}\u202e.parquet",
        {name: rng.integers(0, 10**6, 150_000), "v": rng.random(150_000)},
    )
    advice = winnow.advise(db.con, f"""FROM {quote(path)} WHERE "{name}" < 500""")
    assert db.rows(re.search(r"(?s)COPY \(.*?\);", str(advice))[0]) == [(150_000,)]
    assert str(advice).replace("\n", "").isprintable()
    assert pd.read_parquet(advice.tables[0].folder)[name].is_monotonic_increasing


def test_tables_for_which_there_is_no_layout(db, file):
    pq.write_table(pa.table({"n": pa.array([], pa.int64())}), file)
    paimon = f"read_paimon({quote(shared('data/paimon/append_complex_data'))})"
    empty, other = winnow.advise(db.con, f"FROM {quote(file)} WHERE n = 1; FROM {paimon} ORDER BY 1 LIMIT 1").tables
    assert "no advice" in empty.verdict
    assert "only for plain Parquet" in other.verdict
    assert str(winnow.advise(db.con, "SELECT 1")) == "The queries ran no scan of Parquet files."
    with pytest.raises(duckdb.InvalidInputException, match="could change data"):
        winnow.advise(db.con, f"COPY (SELECT 1) TO {quote(file)}")


def test_queries_that_read_nothing_call_for_no_rewrite(db, events):
    assert advice_for(db.con, quote(events / "day=0/part.parquet"), "SELECT count(*) FROM {}").copy == ""
