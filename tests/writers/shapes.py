"""Runs every shape of query on each column of a file, and compares Winnow's rows with a plain table's."""

import os
import re
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

import winnow
from support import let_clock_tick, quote
from writers.columns import GROUP, ROWS
from writers.thrift import footer_of

RUNS = "first run", "verified", "warm"
_CONFIG = {"threads": 1}


@dataclass(frozen=True)
class Trial:
    column: str
    sql: str
    run: str


def load_plain_table(plain, path, folder):
    """DuckDB doesn't read a chunk whose NULL count says that all is NULL, so it gets a copy without usable counts."""
    data, copy = bytearray(path.read_bytes()), Path(folder, "plain.parquet")
    for statistics in (chunk[3].get(12, {}) for group in footer_of(data)[4] for chunk in group[1]):
        if 3 in statistics:
            data[statistics.starts[3]] |= 1  # This is the sign's bit.
    copy.write_bytes(data)
    plain.execute(f"CREATE TABLE t AS FROM {quote(copy)}")


def _literals(plain, c):
    """Each row group's extremes, which false bounds leave out first, and three values from within."""
    extremes = f"SELECT unnest([min({c}), max({c})]) AS v FROM t GROUP BY id // {GROUP}"
    within = f"SELECT {c} AS v FROM t WHERE id IN (100, 340, 660)"
    spell = "SELECT DISTINCT v::VARCHAR, typeof(v) FROM ({}) WHERE v IS NOT NULL ORDER BY ALL"
    return [
        [f"{quote(text)}::{type_}" for text, type_ in plain.execute(spell.format(values)).fetchall()]
        for values in (extremes, within)
    ]


def _queries(plain, c):
    extremes, within = _literals(plain, c)
    for value in extremes:
        yield f"SELECT count(*) FROM t WHERE {c} = {value}"
    for value, test in zip(within, ("<=", ">", "<>"), strict=False):
        yield f"SELECT count(*) FROM t WHERE {c} {test} {value}"
    for value in within[:1]:
        yield f"SELECT id FROM t WHERE {c} >= {value} LIMIT 3 OFFSET {GROUP}"
        yield f"SELECT id FROM t WHERE {c} IN ({', '.join(within)})"
    yield f"SELECT count(*) FROM t WHERE {c} IS NULL"
    yield f"SELECT count(*), sum(id) FROM t WHERE {c} IS NOT NULL"
    yield f"SELECT count({c}), min({c}), max({c}) FROM t"
    for start in range(0, ROWS, GROUP):
        yield f"SELECT min({c}), max({c}) FROM t WHERE id BETWEEN {start} AND {start + GROUP - 1}"
    yield f"SELECT DISTINCT {c} FROM t ORDER BY 1 LIMIT 3"
    yield f"SELECT {c}, count(*) FROM t GROUP BY 1 ORDER BY 1 DESC NULLS FIRST LIMIT 3"
    yield f"SELECT id, {c} FROM t ORDER BY {c}, id LIMIT 2"
    yield f"SELECT id, {c} FROM t ORDER BY {c} DESC, id LIMIT 2"
    yield f"SELECT {c} FROM t ORDER BY {c} NULLS FIRST LIMIT 2 OFFSET {GROUP}"
    yield f"SELECT id FROM t ORDER BY {c}, id"
    for keys in extremes[:1], extremes[-2:]:
        if keys:
            yield f"SELECT count(*), sum(id) FROM t JOIN (VALUES ({'), ('.join(keys)})) keys(k) ON {c} = k"
    yield f"SELECT team, id FROM t QUALIFY row_number() OVER (PARTITION BY team ORDER BY {c} DESC, id) = 1 ORDER BY 1"


def _keys(plain):
    """A struct is tested by its field."""
    for name, type_, *_ in plain.execute("DESCRIBE t").fetchall():
        for field in plain.sql(f'SELECT "{name}".* FROM t').columns if type_.startswith("STRUCT") else [None]:
            yield name, f'"{name}"."{field}"' if field else f'"{name}"'


def _rows(con, sql):
    """As text, in which NaN equals itself. SQL leaves open which of the two zeros stands for both."""
    return [re.sub(r"-0\.0\b", "0.0", repr(row)) for row in con.execute(sql).fetchall()]


def _answers(file, trials):
    """Winnow's rows or error for each trial."""

    def forget():
        os.utime(file, ns=(0, time.time_ns()))  # Winnow knows nothing of a file that has changed.

    with winnow.connect(config=_CONFIG) as con:
        for run in RUNS:
            con.execute(f"SET winnow_verify = {run == 'verified'}")
            forget()
            let_clock_tick()
            for trial in (trial for trial in trials if trial.run == run):
                if run != "warm":
                    forget()
                try:
                    yield trial, _rows(con, trial.sql.replace("FROM t", f"FROM {quote(file)}"))
                except duckdb.Error as error:
                    yield trial, str(error)


def wrong_answers(path, is_chosen=lambda trial: True):
    """A description of each wrong answer, by its trial."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=_CONFIG) as plain:
        file = Path(shutil.copy(path, folder))
        load_plain_table(plain, path, folder)
        queries = [(name, sql) for name, key in _keys(plain) for sql in _queries(plain, key)]
        # A warm run starts with a read of everything, from which Winnow learns.
        trials = [Trial("*", "FROM t", run) for run in RUNS]
        trials += filter(is_chosen, (Trial(name, sql, run) for name, sql in queries for run in RUNS))
        expected = {sql: _rows(plain, sql) for sql in {trial.sql for trial in trials}}
        return {
            trial: f"{trial.sql:.200} ({trial.run})\n  expected {expected[trial.sql]!s:.200}\n  got      {got!s:.200}"
            for trial, got in _answers(file, trials)
            if got != expected[trial.sql]
        }
