"""An OR across tables loses the alternatives that a lone file's bounds rule out, and never a row."""

import random
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest

from support import NAN, let_clock_tick, write

RULE = "impossible_alternatives"
ROWS = 1000
# Ten shops, of which the last has no sales.
SHOPS = "(SELECT n AS shop, 'shop ' || n AS label FROM range(10) r(n)) s"
JOINS = [
    f"t JOIN {SHOPS} USING (shop)",
    f"t RIGHT JOIN {SHOPS} USING (shop)",
    f"{SHOPS} FULL JOIN t USING (shop)",
    f"t POSITIONAL JOIN (SELECT n % 10 AS shop, 'shop ' || n % 10 AS label FROM range({ROWS + 5}) r(n)) s",
]


@pytest.fixture
def sales(db, file):
    ids = np.arange(ROWS)
    columns = {
        "id": ids,
        "shop": ids % 9,
        "price": [Decimal(int(n)) / 100 for n in ids],
        "day": [date(2025, 1, 1) + timedelta(days=int(n) // 10) for n in ids],
        "code": [f"b{n:03}" for n in ids],
        "score": np.where(ids == 500, NAN, ids / 2),
    }
    write(file, columns, row_group_size=300)
    let_clock_tick()
    return db.open(file)


def is_dropped(db, condition, join=JOINS[0]):
    """Checks the answer too."""
    sql = f"SELECT id, label FROM {join} WHERE {condition} ORDER BY ALL"
    db.check_scans(sql)
    return RULE in db.plan(sql)


@pytest.mark.parametrize(
    ("impossible", "possible"),
    [
        ("id > 999", "id >= 999"),
        ("price > 9.99", "price > 9.989"),
        ("price BETWEEN 10 AND 20", "price BETWEEN 9 AND 20"),
        ("day < '2025-01-01'", "day <= '2025-01-01'"),
        ("year(day) = 2026", "year(day) = 2025"),
        ("id IN (-1, 1000, NULL)", "id IN (-1, 999)"),
        ("code LIKE 'a%'", "code ILIKE 'B00%'"),
        ("code = 'B007'", "code COLLATE nocase = 'B007'"),
        ("NOT id >= 0", "NOT id > 0"),
        ("score < 0", "score > 500"),  # NaN is above every bound.
        ("id < 0 AND label > ''", "id < 1 AND label > ''"),
    ],
)
def test_only_what_the_bounds_rule_out_is_dropped(sales, impossible, possible):
    assert is_dropped(sales, f"label = 'shop 3' OR {impossible}")
    assert not is_dropped(sales, f"label = 'shop 3' OR {possible}")


@pytest.mark.parametrize("join", JOINS)
@pytest.mark.parametrize("test", ["id IS NULL", "id IS DISTINCT FROM id + 0 OR coalesce(id, -1) < 0"])
def test_a_join_may_add_nulls_to_a_file_that_has_none(sales, join, test):
    assert not is_dropped(sales, f"label = 'shop 3' OR {test}", join)


def test_a_column_that_is_computed_or_collated_has_other_bounds(sales):
    view = f"(SELECT id + 5000 AS id, code COLLATE nocase AS code, shop FROM t) t JOIN {SHOPS} USING (shop)"
    assert not is_dropped(sales, "label = 'shop 3' OR id > 5500 OR code = 'B007'", view)


def test_bounds_are_not_relied_on_under_verify(sales):
    sales.set(winnow_verify=True)
    assert not is_dropped(sales, "label = 'shop 3' OR id > 999")


def test_each_run_judges_the_file_as_it_is_then(sales, file):
    sql = f"""WITH sold AS NOT MATERIALIZED (SELECT id FROM {JOINS[0]} WHERE label = 'none' OR id > $1)
              SELECT count(*) FROM sold a, sold b"""
    sales.con.execute(f"PREPARE pairs AS {sql}")
    assert sales.rows("EXECUTE pairs(999)") == [(0,)]
    assert sales.rows("EXECUTE pairs(997)") == [(4,)]
    write(file, sales.con.sql("SELECT * REPLACE (id + 3 AS id) FROM truth.t").to_arrow_table())
    let_clock_tick()
    assert sales.rows("EXECUTE pairs(999)") == [(9,)]


def test_random_conditions(sales):
    rng = random.Random(1)

    def draw(depth):
        if depth > 0 and rng.random() < 0.7:
            negation = rng.choice(["", "", "", "NOT"])
            return f"{negation} ({draw(depth - 1)} {rng.choice(['AND', 'OR'])} {draw(depth - 1)})"
        column = rng.choice(["id", "id", "price * 100", "score * 2", "-id", "id::SMALLINT", "s.shop * 111"])
        comparison = rng.choice(["<", "<=", "=", "<>", ">=", ">", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])
        return f"{column} {comparison} {rng.choice([-1, 0, 1, 998, 999, 1000, 'NULL'])}"

    dropped = [is_dropped(sales, f"label = 'shop 3' OR {draw(2)}", rng.choice(JOINS)) for _ in range(100)]
    assert 20 < sum(dropped) < 80
