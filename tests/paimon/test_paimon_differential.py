"""Java applies random inserts, updates, deletes and compactions, and random queries then give Java's rows.

WINNOW_TEST_SEEDS=first:end runs other seeds than the usual ones.
"""

import os
import random

import pytest

from support import quote
from support.java_paimon import change

KINDS = [
    {"write-only": True},
    {"num-sorted-run.compaction-trigger": 3},
    {"write-only": True, "sequence.field": "v"},
    {"sequence.field": "v", "sequence.field.sort-order": "descending", "data-file.thin-mode": True},
    {"deletion-vectors.enabled": True},
    {"deletion-vectors.enabled": True, "deletion-vectors.bitmap64": True, "sequence.field": "v"},
    {"merge-engine": "first-row", "ignore-delete": True},
    {"bucket-key": "id"},  # An append table.
]
SEEDS = range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", f"0:{len(KINDS)}").split(":")))
COLUMNS = {"p": "INT", "id": "INT", "v": "INT", "s": "STRING"}
ROUNDS = 3
STEPS_PER_ROUND = 3
QUERIES_PER_ROUND = 15


def draw_value(rng, column, around=None):
    """Values cluster `around` a number, so that files have bounds to skip by."""
    number = rng.randrange(100) if around is None else around + rng.randrange(25)
    match column:
        case "p":
            return rng.randrange(3)
        case "s":
            return f"{number:03} and more than statistics keep {rng.choice('aé')}"
    return number


def draw_row(rng, centres):
    row = [draw_value(rng, column, centre) for column, centre in zip(COLUMNS, centres, strict=True)]
    return row[:2] + [None if rng.random() < 0.1 else value for value in row[2:]]


def take_step(rng, table, keyed, partitioned):
    centres = [rng.randrange(75) for _ in COLUMNS]
    kinds = rng.choice([["+I"], ["+I", "+U", "-U", "-D"], ["+U", "+U", "-D"]]) if keyed else ["+I"]
    table.write([change(rng.choice(kinds), *draw_row(rng, centres)) for _ in range(rng.choice([3, 20, 80]))])
    if rng.random() < 0.3:
        table.compact(full=rng.random() < 0.5)
    if partitioned and rng.random() < 0.1:
        table.drop_partition(p=draw_value(rng, "p"))


def draw_condition(rng, depth=0):
    if depth < 2 and rng.random() < 0.3:
        return f"({draw_condition(rng, depth + 1)} {rng.choice(['AND', 'OR'])} {draw_condition(rng, depth + 1)})"
    column = rng.choice(list(COLUMNS))
    a, b, c = (quote(draw_value(rng, column)) for _ in range(3))
    tests = [f"= {a}", f"< {a}", f">= {a}", f"<> {a}", f"IN ({a}, {b}, {c})", f"BETWEEN {a} AND {b}", "IS NULL"]
    return f"{column} {rng.choice(tests)}"


def draw_query(rng):
    """Each has one right answer, as ties are broken by all the columns."""
    rows = "FROM t" + (f" WHERE {draw_condition(rng)}" if rng.random() < 0.75 else "")
    column = rng.choice(list(COLUMNS))
    order = f"ORDER BY {column} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}, id, p, v, s"
    keys = ", ".join(f"({draw_value(rng, 'v')})" for _ in range(5))
    return rng.choice(
        [
            rows,
            f"SELECT {column} {rows}",
            f"{rows} {order} LIMIT {rng.choice([1, 5, 30])}",
            f"{rows} {order} LIMIT 3 OFFSET {rng.randrange(5)}",
            f"SELECT count(*), count({column}), min({column}), max({column}) {rows}",
            f"SELECT p, count(*) {rows} GROUP BY p",
            f"SELECT count(*) FROM ({rows} LIMIT 20)",
            f"{rows} QUALIFY row_number() OVER (PARTITION BY p {order}) <= 2",
            f"FROM ({rows}) JOIN (VALUES {keys}) few(k) ON {rng.choice(['id', 'v'])} = k",
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_changes_and_queries(paimon, warehouse, seed):
    rng = random.Random(seed)
    kind = KINDS[seed % len(KINDS)]
    keyed, partitioned = "bucket-key" not in kind, rng.random() < 0.5
    options = kind | {"bucket": rng.choice([1, 2]), "manifest.merge-min-count": rng.choice([3, 30])}
    table = warehouse.create(COLUMNS, key="id p" * keyed, partition="p" * partitioned, options=options)
    rules = [name for (name,) in paimon.rows("SELECT name FROM winnow_rules()")]
    rows_compared = 0
    for _ in range(ROUNDS):
        for _ in range(STEPS_PER_ROUND):
            take_step(rng, table, keyed, partitioned)
        paimon.open(table).set(threads=rng.choice([1, 4]))
        for sql in ["FROM t", *(draw_query(rng) for _ in range(QUERIES_PER_ROUND))]:
            for disabled, verify in ([], False), (rng.sample(rules, len(rules) // 2), False), ([], True):
                paimon.set(winnow_disabled_rules=",".join(disabled), winnow_verify=verify)
                try:
                    rows_compared += paimon.same(sql)
                except Exception as error:
                    error.add_note(f"{options}, disabled {disabled}, verify {verify}: {sql}")
                    raise
    assert rows_compared
