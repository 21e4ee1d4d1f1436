"""Random queries over a lake of `random_lake`."""

from typing import NamedTuple

from support import quote


class Query(NamedTuple):
    rows: str  # SELECT, FROM and WHERE.
    keys: tuple[str, ...] = ()  # The columns of the ORDER BY,
    order: str = ""  # and its text.
    limit: str = ""

    def __str__(self):
        return f"{self.rows} {self.order} {self.limit}"


def _test(rng, columns):
    name = rng.choice(sorted(columns))
    column = columns[name]

    def constant():
        return "NULL" if rng.random() < 0.03 else column.literal(rng.choice(column.values))

    negation = rng.choice(["", "", "NOT"])
    forms = [
        lambda: f"{name} {rng.choice(['<', '<=', '>', '>=', '=', '=', '<>'])} {constant()}",
        lambda: f"{name} {rng.choice(['<', '<=', '>', '>=', '=', '=', '<>'])} {constant()}",
        lambda: f"{constant()} {rng.choice(['<', '>='])} {name}",
        lambda: f"{name} {negation} BETWEEN {constant()} AND {constant()}",
        lambda: f"{name} {negation} IN ({', '.join(constant() for _ in range(rng.choice([2, 3, 8, 30])))})",
        lambda: f"{name} IS {negation} NULL",
        lambda: f"{name} IS {negation} DISTINCT FROM {constant()}",
        lambda: f"length({name}::VARCHAR) % 2 = id % 2",
    ]
    if column.sql_type == "VARCHAR":
        pattern = quote(rng.choice(column.values)[: rng.choice([1, 2, 20])] + rng.choice(["%", "%", "_", "%1", ""]))
        forms += [lambda: f"{name} {negation} {rng.choice(['LIKE', 'LIKE', 'ILIKE'])} {pattern}"] * 3
    if column.sql_type == "BOOLEAN":
        forms += [lambda: name]
    return rng.choice(forms)()


def _condition(rng, columns, depth=0):
    if depth == 2 or rng.random() < 0.5:
        return _test(rng, columns)
    parts = [_condition(rng, columns, depth + 1) for _ in range(rng.choice([2, 2, 3]))]
    return f"{rng.choice(['', '', 'NOT'])} ({rng.choice([' AND ', ' OR ']).join(parts)})"


def random_query(rng, columns):
    names = sorted(columns)
    where = f"WHERE {_condition(rng, columns)}" if rng.random() < 0.8 else ""
    if rng.random() < 0.08:
        where = f"WHERE id = {rng.choice(columns['id'].values)}"
    limit = f"LIMIT {rng.choice([1, 2, 5, 20, 6000])} OFFSET {rng.choice([0, 0, 1, 17])}"
    keys = tuple(rng.sample(names, rng.choice([1, 1, 2])))
    rows = f"SELECT {', '.join(sorted({'id', *keys, *rng.sample(names, 2)}))} FROM t {where}"
    shape = rng.random()
    if shape < 0.25:
        return Query(rows)
    if shape < 0.4:
        return Query(rows, limit=limit)
    if shape < 0.5:
        key = columns[keys[0]]
        wanted = ", ".join(f"({key.literal(rng.choice(key.values))})" for _ in range(2))
        return Query(f"FROM ({rows}) SEMI JOIN (VALUES {wanted}) v(k) ON {keys[0]} = k")
    order = ", ".join(f"{key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}" for key in keys)
    return Query(rows, keys, f"ORDER BY {order}", limit)
