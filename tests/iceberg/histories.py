"""Random changes to an Iceberg table, and random queries on it.

WINNOW_TEST_SEEDS=first:end runs other seeds than the usual ones.
"""

import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from support import quote

COLUMNS = {
    "id": "int",
    "p": "string",
    "ts": "timestamptz",
    "v": "int",
    "f": "float",
    "d": "decimal(9,2)",
    "s": "string",
    "r": {"x": "int", "y": "string"},
}
SPECS = ["", "p", "day(ts)", "p hour(ts)", "month(ts) bucket(id,3)", "truncate(id,20)", "truncate(s,2) year(ts)"]
SPECS += ["bucket(s,2) truncate(d,1000)", "bucket(r.x,2)"]
_START = datetime(1969, 12, 30, tzinfo=UTC)


def seeds(count):
    return range(*map(int, os.environ.get("WINNOW_TEST_SEEDS", f"0:{count}").split(":")))


def draw_value(rng, column, around=None):
    """Values cluster `around` a number, so that files have bounds to skip by."""
    number = rng.randrange(100) if around is None else around + rng.randrange(12)
    match column.rpartition(".")[2][0]:
        case "p":
            return rng.choice(["a", "b c", "é/%"])
        case "t":
            return (_START + timedelta(hours=number // 2 * 7, minutes=number % 2 * 40)).isoformat()
        case "f":
            return rng.choice([str(number / 4 - 9)] * 12 + ["NaN", "-0.0", "Infinity"])
        case "d":
            return Decimal(number * 37 - 1500).scaleb(-2)
        case "s" | "y":
            return f"{number:03} and more than statistics keep {rng.choice('aé')}"
        case "r":
            return {name: draw_value(rng, name, around) if rng.random() < 0.9 else None for name in "xy"}
    return number - 20


def draw_rows(rng, columns, count):
    """The first letter of a column's name says what it holds."""
    centres = {column: rng.randrange(88) for column in columns}
    nulls = rng.choice([0, 0.1])
    return [
        {
            column: None if rng.random() < nulls else draw_value(rng, column, around)
            for column, around in centres.items()
        }
        for _ in range(count)
    ]


class History:
    """Has Java make one random change after another."""

    def __init__(self, rng, catalog, version, partition=None):
        self.rng, self.version = rng, version
        properties = {
            "commit.manifest-merge.enabled": rng.random() < 0.5,
            "commit.manifest.min-count-to-merge": 3,
            "write.metadata.metrics.default": rng.choice(
                ["truncate(16)"] * 3 + ["truncate(2)", "full", "counts", "none"]
            ),
            "write.parquet.page-row-limit": 10,
        }
        self.table = catalog.create(COLUMNS, rng.choice(SPECS) if partition is None else partition, version, properties)
        self.columns = list(COLUMNS)
        self.free = ["v"]  # No spec and no delete names these, so Java can read the table once they are dropped.
        self.promotions = {"id": "long", "f": "double", "d": "decimal(20,2)", "r.x": "long"}
        self.names = (f"{kind}{number}" for number in range(99) for kind in "vs")
        self.snapshots = []
        self.append()

    def rows(self, *counts):
        return draw_rows(self.rng, self.columns, self.rng.choice(counts or [3, 20, 60]))

    def append(self):
        self.snapshots.append(self.table.append(self.rows(), self.rows(1, 10)))

    def upsert(self):
        rows, key = self.rows(), self.rng.choice(["id", "id p", "s", "ts d", "r.x"])
        added = [rows] * (self.rng.random() < 0.7)
        # Against the specification, Java tells a NULL struct from one whose field is NULL.
        keys = [row for row in rows if key != "r.x" or (row["r"] or {}).get("x") is not None]
        self.snapshots.append(self.table.delete_keys(key, keys, *added, globally=self.rng.random() < 0.5))

    def delete_positions(self):
        added = [self.rows()] * (self.rng.random() < 0.3)
        every, by_file = self.rng.choice([2, 3, 7]), self.rng.random() < 0.5
        self.snapshots.append(self.table.delete_positions(every, *added, by_file=by_file))

    def drop_files(self):
        self.snapshots.append(self.table.append(drop_every=4))

    def add_column(self):
        name = next(self.names)
        default = draw_value(self.rng, name) if self.version == 3 and self.rng.random() < 0.7 else None
        self.table.add_column(name, "int" if name[0] == "v" else "string", default)
        self.columns.append(name)
        self.free.append(name)

    def add_field(self):
        """No row is written with it, so it has its default in the older rows whose struct is not NULL."""
        self.table.add_column(f"r.{next(self.names)}_", "int", 5 if self.version == 3 else None)

    def rename_or_drop(self):
        if self.free:
            old = self.free.pop(self.rng.randrange(len(self.free)))
            self.columns.remove(old)
            if self.rng.random() < 0.5:
                self.table.call("drop_column", name=old)
                self.table.add_column(old, "int" if old[0] == "v" else "string")
            else:
                self.table.call("rename", name=old, to=(old := old + "n"))
                self.table.call("move_first", name=old)
            self.columns.append(old)
            self.free.append(old)

    def promote(self):
        if self.promotions:
            name = self.rng.choice(list(self.promotions))
            self.table.call("promote", name=name, to=self.promotions.pop(name))

    def change_spec(self):
        self.table.partition_by(self.rng.choice(SPECS))

    def rewrite_manifests(self):
        self.table.call("rewrite_manifests")

    def step(self):
        steps = [self.append] * 4 + [self.add_column, self.rename_or_drop, self.promote, self.promote]
        steps += [self.add_field, self.change_spec, self.change_spec, self.drop_files, self.rewrite_manifests]
        if self.version > 1:
            steps += [self.upsert] * 3 + [self.delete_positions] * 2
        if self.version == 2 and self.rng.random() < 0.03:
            self.version = 3
            self.table.call("set", name="format-version", to=3)
        self.rng.choice(steps)()


def _draw_condition(rng, columns, zoned_type, depth=0):
    if depth < 2 and rng.random() < 0.3:
        left, right = (_draw_condition(rng, columns, zoned_type, depth + 1) for _ in range(2))
        return f"({left} {rng.choice(['AND', 'OR'])} {right})"
    column = rng.choice(columns)
    a, b, c = (_spell(column, draw_value(rng, column), zoned_type) for _ in range(3))
    tests = [f"= {a}", f"< {a}", f">= {a}", f"<> {a}", f"IN ({a}, {b}, {c})", f"BETWEEN {a} AND {b}", "IS NULL"]
    return f"{column} {rng.choice([*tests, 'IS NOT NULL'])}"


def _spell(column, value, zoned_type):
    types = {"t": zoned_type, "f": "DOUBLE", "d": "DECIMAL(9,2)"}
    return str(value) if isinstance(value, int) else f"CAST({quote(value)} AS {types.get(column[0], 'STRING')})"


def draw_query(rng, names, zoned_type="TIMESTAMPTZ"):
    """It runs on both hosts. Each has one right answer, as ties are broken by all the columns that it shows."""
    columns = [column for name in names for column in (["r.x", "r.y"] if name == "r" else [name])]
    condition = _draw_condition(rng, columns, zoned_type)
    rows = "FROM t" + (f" WHERE {condition}" if rng.random() < 0.7 else "")
    # The two zeros tie, so a float is shown only where all rows are.
    shown = [column for column in columns if column != "f"]
    key, value = rng.choice(columns), rng.choice(shown)
    order = f"ORDER BY {key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}, {', '.join(shown)}"
    keys = ", ".join(f"({draw_value(rng, 'id')})" for _ in range(5))
    return rng.choice(
        [
            f"SELECT * {rows}",
            f"SELECT {key} {rows}",
            f"SELECT {', '.join(shown)} {rows} {order} LIMIT {rng.choice([1, 5, 30])}",
            f"SELECT {value} {rows} ORDER BY {value} {rng.choice(['ASC', 'DESC'])} NULLS LAST LIMIT 3",
            f"SELECT count(*), count({key}), min({value}), max({value}) {rows}",
            f"SELECT p, count(*) {rows} GROUP BY p",
            f"SELECT CAST(ts AS DATE), count(*) {rows} GROUP BY 1 ORDER BY 1 DESC NULLS LAST LIMIT 2",
            f"SELECT count(*) FROM (SELECT * {rows} LIMIT 20)",
            f"SELECT p, id FROM (SELECT p, id, row_number() OVER (PARTITION BY p {order}) AS n {rows}) WHERE n <= 2",
            f"SELECT id, s FROM (SELECT * {rows}) JOIN (VALUES {keys}) few(k) ON id = k",
        ]
    )


def check_queries(rng, session, count):
    """Runs each query with all rules, with half of them, and verified. Returns how many rows were compared."""
    rules = [name for (name,) in session.rows("SELECT name FROM winnow_rules()")]
    names = [name for name, _ in session.columns("t")]
    session.set(threads=rng.choice([1, 4]))
    compared = 0
    for sql in ["FROM t", *(draw_query(rng, names) for _ in range(count))]:
        for disabled, verify in ([], False), (rng.sample(rules, len(rules) // 2), False), ([], True):
            session.set(winnow_disabled_rules=",".join(disabled), winnow_verify=verify)
            try:
                compared += session.same(sql)
            except Exception as error:
                error.add_note(f"disabled {disabled}, verify {verify}: {sql}")
                raise
    return compared
