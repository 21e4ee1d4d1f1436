"""Random queries in Spark's dialect, on the lakes of random_lake.py, against stock Spark."""

import random
from collections import Counter
from datetime import UTC
from typing import NamedTuple

from generators.random_lake import write_lake
from support import let_clock_tick, quote

TYPES = {"VARCHAR": "STRING", "UINTEGER": "BIGINT", "TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP"}
RULES = """partition_values file_bounds row_group_bounds bloom_filter page_index dictionary proven_filter late_decoding
    top_n_counted top_n_order top_n_boundary top_n_waves top_n_further_keys expression_ranges limit join_filter
    metadata_aggregates scan_aggregates group_limit group_boundary window_limit host_hints time_ranges
    piecewise_ranges range_join_filter conditional_aggregates top_n_through_operators""".split()  # noqa: SIM905
OF_NUMBERS = ["{} + 1", "3 - {}", "{} * -2", "-{}", "abs({})", "{} / 4", "{} + id", "CAST({} AS DOUBLE)", "{} % 3"]
OF_NUMBERS += ["floor({})", "try_add({}, 1)", "CAST({} AS SMALLINT)", "coalesce({}, 0)", "10 / {}"]
OF_TIMES = ["date_trunc('hour', {})", "date_trunc('day', {})", "CAST({} AS DATE)", "year({})", "hour({})"]
OF_NUMBERS += ["CASE WHEN id < 9 THEN {} END", "if(id > 20, 1, {})"]
OF_TIMES += ["minute({})", "day({})", "month({})", "dayofweek({})", "weekofyear({})", "quarter({})"]
OF_TIMES += ["CAST({} AS TIMESTAMP_NTZ)", "CAST({} AS TIMESTAMP)"]
OF_TEXT = ["upper({})", "length({})", "{} COLLATE UTF8_LCASE"]
RANKS = ["row_number()", "rank()", "dense_rank()"]
# Each with whether rows that tie may get different values.
WINDOWS = [
    ("row_number() OVER w", True),
    ("rank() OVER w", False),
    ("dense_rank() OVER w", False),
    ("sum(id) OVER w", False),
    ("lag(id, 2) OVER w", True),
    ("lead(id) OVER w", True),
    ("cume_dist() OVER w", False),
    ("ntile(3) OVER w", True),
    ("count(*) OVER ({} ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)", True),
    ("max(id) OVER ({} ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)", True),
    ("min(id) OVER ({} RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", False),
]


class Query(NamedTuple):
    """`unlimited` is sorted by its first `keys` columns."""

    unlimited: str
    keys: int = 0
    limit: int | None = None
    offset: int = 0

    def __str__(self):
        return self.unlimited + (f" LIMIT {self.limit} OFFSET {self.offset}" if self.limit else "")


class Queries:
    def __init__(self, rng, columns):
        self.rng = rng
        self.columns = columns

    def type_of(self, name):
        return TYPES.get(self.columns[name].sql_type, self.columns[name].sql_type)

    def name(self):
        return self.rng.choice(sorted(self.columns))

    def literal(self, name):
        value = self.rng.choice(self.columns[name].values)
        value = value.astimezone(UTC) if getattr(value, "tzinfo", None) else value
        return f"CAST({'NULL' if self.rng.random() < 0.03 else quote(value)} AS {self.type_of(name)})"

    def form(self, name):
        kind = self.type_of(name)
        forms = {"STRING": OF_TEXT, "BOOLEAN": ["NOT {}"], "DATE": ["year({})", "date_add({}, 3)", "trunc({}, 'year')"]}
        return self.rng.choice(OF_TIMES if "TIMESTAMP" in kind else forms.get(kind, OF_NUMBERS))

    def key(self):
        name = self.name()
        return self.form(name).format(name) if self.rng.random() < 0.35 else name

    def direction(self):
        return self.rng.choice(["ASC", "DESC"]) + self.rng.choice(["", " NULLS FIRST", " NULLS LAST"])

    def condition(self, depth=2):
        if depth and self.rng.random() < 0.4:
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            return self.rng.choice([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"])
        name, operator = self.name(), self.rng.choice(["=", "<>", "<", "<=", ">", ">=", "<=>"])
        form = self.form(name)
        items = ", ".join(self.literal(name) for _ in range(self.rng.choice([2, 12])))
        return self.rng.choice(
            [
                f"{name} {operator} {self.literal(name)}",
                f"{self.literal(name)} {operator} {name}",
                f"({form.format(name)}) {operator} ({form.format(self.literal(name))})",
                f"{name} {self.rng.choice(['IN', 'NOT IN'])} ({items})",
                f"{name} IS {self.rng.choice(['', 'NOT'])} NULL",
                f"CAST({name} AS STRING) LIKE {self.rng.choice(['a%', 'long%', '%1', 'm_'])!r}",
                f"{name} {operator} (SELECT max({name}) FROM small)",
                f"{name} {self.rng.choice([operator, '<=>'])} (SELECT {name} FROM small WHERE id < -1000000)",
            ]
        )

    def table(self):
        return f"(SELECT * FROM t WHERE {self.condition()}) t" if self.rng.random() < 0.6 else "t"

    def limited(self, sql, keys=0):
        return Query(sql, keys, self.rng.choice([1, 2, 5, 50]), self.rng.choice([0, 0, 0, 3]))

    def plain(self):
        sql = f"SELECT * FROM t WHERE {self.condition()}"
        return self.limited(sql) if self.rng.random() < 0.3 else Query(sql)

    def top_n(self):
        keys = [key for key in (self.key() for _ in range(self.rng.choice([1, 1, 2, 3]))) if "COLLATE" not in key]
        keys = keys or ["id"]
        shown = ", ".join(f"{key} k{i}" for i, key in enumerate(keys))
        order = ", ".join(f"k{i} {self.direction()}" for i in range(len(keys)))
        return self.limited(f"SELECT {shown}, * FROM {self.table()} ORDER BY {order}", len(keys))

    def aggregates(self):
        functions = ["count(*)", *(f"{function}({self.name()})" for function in ("count", "min", "max"))]
        functions += ["sum(id)", "avg(id)", "sum(p)", f"count(DISTINCT {self.name()})"]
        chosen = ", ".join(self.rng.sample(functions, self.rng.randint(1, 3)))
        group = self.rng.choice(["", "p, ", f"{self.name()}, ", "p, id % 3, "])
        return Query(f"SELECT {group}{chosen} FROM {self.table()} GROUP BY ALL")

    def window(self, breaks_ties):
        groups = self.rng.choice(
            ["", "PARTITION BY p", f"PARTITION BY {self.name()}", f"PARTITION BY p, {self.name()}"]
        )
        return f"{groups} ORDER BY {self.key()} {self.direction()}{', id' * breaks_ties}"

    def source_of_window(self):
        return self.rng.choice(
            [self.table(), "(SELECT t.* FROM t JOIN range(3) r(n) ON t.id % 3 >= r.n AND r.n = 0) t"]
        )

    def best_of_groups(self):
        rank = self.rng.choice(RANKS)
        ranked = f"SELECT *, {rank} OVER ({self.window(rank == 'row_number()')}) r FROM {self.source_of_window()}"
        return Query(f"SELECT * FROM ({ranked}) WHERE r <= {self.rng.choice([1, 3])}")

    def window_under_limit(self):
        functions = self.rng.sample(WINDOWS, self.rng.choice([1, 1, 2]))
        window = self.window(any(breaks_ties for _, breaks_ties in functions))
        shown = ", ".join(f"{call.format(window)} w{i}" for i, (call, _) in enumerate(functions))
        sql = f"{shown}, * FROM {self.source_of_window()} WINDOW w AS ({window})"
        if self.rng.random() < 0.6:
            return self.limited(f"SELECT {sql}")
        return self.limited(f"SELECT {sql} ORDER BY w0 {self.direction()}", keys=1)

    def join(self):
        names = sorted({self.name() for _ in range(self.rng.choice([1, 1, 2]))})
        on = " AND ".join(f"t.{name} {self.rng.choice(['=', '=', '=', '<=>'])} s.{name}" for name in names)
        kind = self.rng.choice(["", "", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
        chained = f"small a {self.rng.choice(['', 'LEFT', 'RIGHT', 'FULL'])} JOIN small b ON a.id = b.id + 1"
        small = self.rng.choice(["small s", f"(SELECT a.* FROM {chained} WHERE a.id % 3 = 1 OR a.id IS NULL) s"])
        sides = self.rng.sample([self.table(), small], 2)
        hint = self.rng.choice(["", "/*+ MERGE(s) */", "/*+ SHUFFLE_HASH(s) */"])
        return Query(f"SELECT {hint} * FROM {sides[0]} {kind} JOIN {sides[1]} ON {on}")

    def top_n_of_what_is_left(self):
        """Its first key is followed through an operator that drops or merges rows."""
        key = self.rng.choice(["id", "id", "p", self.name()])
        other, direction, table = self.name(), self.direction(), self.table()
        extreme = self.rng.choice(["max" if "DESC" in direction else "min"] * 3 + ["max", "min"])
        window = f"PARTITION BY {other} ORDER BY {key} {self.rng.choice([direction] * 3 + [self.direction()])}, id"
        kind = self.rng.choice(["", "LEFT", "RIGHT", "SEMI", "ANTI"])
        rows = self.rng.choice(
            [
                f"SELECT t.{key} k, t.id FROM {table} {kind} JOIN small s ON t.{other} = s.{other}",
                f"SELECT {extreme}({key}) k, {other}{self.rng.choice(['', '', ', count(*)'])} FROM {table} GROUP BY 2",
                f"SELECT {key} k, count(*), min(id) FROM {table} GROUP BY 1 HAVING min(id) % 3 > 0",
                f"SELECT DISTINCT {key} k, {other} FROM {table}",
                f"SELECT k, id FROM (SELECT {key} k, id, row_number() OVER ({window}) r FROM {table}) WHERE r = 1",
            ]
        )
        return self.limited(f"SELECT * FROM ({rows}) ORDER BY k {direction}", keys=1)

    def ranges_or_conditions(self):
        name, (low, high) = self.name(), self.rng.sample(["<", "<=", ">", ">=", ">="], 2)
        kind = self.rng.choice(["", "LEFT", "RIGHT", "SEMI", "ANTI"])
        counts = f"count(*) FILTER (WHERE {self.condition(0)}), max(CASE WHEN {self.condition(0)} THEN id END)"
        ranges = f"SELECT t.id FROM t {kind} JOIN small s ON t.{name} {low} s.{name} AND s.id {high} t.id - 5"
        return Query(self.rng.choice([ranges, f"SELECT {counts} FROM t"]))

    def one_of_each(self):
        draws = (
            self.plain,
            self.top_n,
            self.top_n,
            self.aggregates,
            self.best_of_groups,
            self.window_under_limit,
            self.join,
            self.top_n_of_what_is_left,
            self.top_n_of_what_is_left,
            self.ranges_or_conditions,
        )
        return [draw() for draw in draws]


def _without_signed_zeros(rows):
    """They tie, so either may be the least."""
    return [tuple("0.0" if value == "-0.0" else value for value in row) for row in rows]


def assert_legal(query, rows, unlimited):
    """Where SQL leaves freedom, any legal answer is right: the same keys in turn, each row a row of the whole."""
    rows, unlimited = _without_signed_zeros(rows), _without_signed_zeros(unlimited)
    expected = unlimited[query.offset : query.offset + query.limit] if query.limit else unlimited
    assert [row[: query.keys] for row in rows] == [row[: query.keys] for row in expected]
    assert not Counter(rows) - Counter(unlimited)


def _open_lake(spark, rng, folder):
    columns = write_lake(rng, folder / "t")
    if (folder / "t/p=NULL").exists():
        (folder / "t/p=NULL").rename(folder / "t/p=__HIVE_DEFAULT_PARTITION__")
    queries = Queries(rng, columns)
    schema = ", ".join(f"{name} {queries.type_of(name)}" for name in columns)
    let_clock_tick()
    spark.open(folder / "t", schema=schema, source=rng.choice(["parquet", "parquet", "winnow"]))
    # Its rows are inlined, so that it is small enough to be worth a join filter.
    with spark.using(enabled=False):
        small = spark.session.table("t").orderBy("id").offset(rng.randrange(5)).limit(3)
        texts = small.selectExpr(*(f"CAST({name} AS STRING)" for name in columns)).collect()
    values = [
        ", ".join(
            f"CAST({'NULL' if text is None else quote(text)} AS {queries.type_of(name)})"
            for name, text in zip(columns, row, strict=True)
        )
        for row in [*texts, [None] * len(columns)]
    ]
    spark.rows(f"CREATE OR REPLACE TEMP VIEW small({', '.join(columns)}) AS VALUES ({'), ('.join(values)})")
    return queries


def compare(spark, folder, seeds, replace_table=lambda rng: None):
    """Returns the sums of Winnow's counters, and under `queries` how many were compared."""
    from pyspark.errors import PySparkException

    totals = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        queries = _open_lake(spark, rng, folder / str(seed))
        replace_table(rng)
        for query in queries.one_of_each():
            session = {
                "spark.sql.ansi.enabled": rng.random() < 0.6,
                "spark.sql.adaptive.enabled": rng.random() < 0.5,
                "spark.sql.codegen.wholeStage": rng.random() < 0.3,
            }
            ours = {
                "spark.winnow.disabledRules": ",".join(rng.sample(RULES, rng.choice([0, 0, 0, 5]))),
                "spark.winnow.driverFooters": rng.choice([0, 10000, 10000]),
                "spark.sql.files.maxPartitionBytes": rng.choice([3000, "128m", "128m"]),
            }
            with spark.using(session):
                try:
                    unlimited = spark.truth(query.unlimited)
                except PySparkException as error:
                    if not any(cause in str(error) for cause in ("OVERFLOW", "DIVIDE_BY_ZERO", "overflow")):
                        raise
                    continue  # A query that fails in some row needn't if that row is skipped.
                try:
                    with spark.using(ours):
                        rows, scans = spark.run(str(query))
                    assert_legal(query, rows, unlimited)
                except Exception as error:
                    error.add_note(f"seed {seed}, {session | ours}: {query}")
                    raise
            totals["queries"] += 1
            for scan in scans:
                totals.update(vars(scan))
    return totals
