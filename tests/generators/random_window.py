"""Random windows over columns `g*` and `k*` and a unique `id`. What they give doesn't depend on how ties are broken."""

RANKS = ["row_number()", "rank()", "dense_rank()"]
BY_PEERS = [
    "rank() OVER ({})",
    "dense_rank() OVER ({})",
    "percent_rank() OVER ({})",
    "cume_dist() OVER ({})",
    "sum(id) OVER ({})",
    "count(*) OVER ({} GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW)",
    "min(id) OVER ({} GROUPS BETWEEN 2 PRECEDING AND 0 PRECEDING EXCLUDE CURRENT ROW)",
    "max(id) OVER ({} GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING)",
    "count(*) OVER ({} RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
]
BY_ROWS = [
    "lag(id) OVER ({})",
    "lag(id, 2, 7) OVER ({})",
    "lag(id, -1) OVER ({})",
    "lead(id) OVER ({})",
    "ntile(3) OVER ({})",
    "first_value(id) OVER ({})",
    "last_value(id) OVER ({})",
    "sum(id) OVER ({} ROWS 2 PRECEDING)",
    "sum(id) OVER ({} ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)",
    "sum(id) OVER ({} ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)",
    "rank(ORDER BY id) OVER ({} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
]


class Window:
    def __init__(self, rng, groups, keys):
        self.rng = rng
        self.groups = groups
        self.keys = keys
        self.has_ties = rng.random() < 0.5
        self.order = [self._directed(key) for key in keys + ["id"] * (not self.has_ties)]

    def _directed(self, key):
        return f"{key} {self.rng.choice(['ASC', 'DESC'])} NULLS {self.rng.choice(['FIRST', 'LAST', 'LAST'])}"

    def _over(self, groups, order):
        return f"{'PARTITION BY ' * bool(groups)}{', '.join(groups)} ORDER BY {', '.join(order)}"

    def ranked(self):
        """A select list with a rank `r`, and perhaps further functions over this window or another."""
        rng = self.rng
        rank = rng.choice(RANKS)
        own = self._over(self.groups, self.order)
        columns = [*self.groups, *self.keys, f"{rank} OVER ({own}) AS r"]
        if self.has_ties and rank == "row_number()":
            return ", ".join(columns + [f"count(*) OVER ({own}) AS f"] * rng.randrange(2))
        for n in range(rng.choice([0, 0, 1, 1, 2])):
            over = rng.choice([own] * 6 + [self._over([], self.order), self._over(self.groups, ["id"])])
            columns.append(f"{rng.choice(BY_PEERS + BY_ROWS * (not self.has_ties)).format(over)} AS f{n}")
        return ", ".join(["id", *columns])

    def rank_filter(self):
        k = self.rng.choice([1, 1, 2, 3, 10])
        forms = ["r <= {}", "r <= {}", "r < {} + 1", "r = {}", "r BETWEEN 2 AND {}", "r - 1 < {}", "r IN (1, {})"]
        return self.rng.choice([*forms, "{}.5 > r", "r <= {} OR r = 12", "r >= {}", "r <= {} OR k0 IS NULL"]).format(k)

    def outer_order(self):
        """The columns and the text of an ORDER BY, which mostly agrees with the window's."""
        rng = self.rng
        groups = [self._directed(group) for group in self.groups]
        prefix = self.order[: rng.randint(1, len(self.keys))]
        order = rng.choice([[], [], groups, prefix, groups + prefix, prefix + groups, [*groups, "r"], ["r"]])
        order = order if rng.random() < 0.85 else [*groups, self._directed("k0")]
        return tuple(key.split()[0] for key in order), ", ".join(order)

    def as_grouping(self, rows):
        """A query that takes each group's best row without a window, and those of its columns that are keys."""
        rng = self.rng
        groups = ", ".join(self.groups)
        order = ", ".join([*self.order, "id"])
        if groups and rng.random() < 0.3:
            return f"SELECT DISTINCT ON ({groups}) * FROM {rows} ORDER BY {order}", self.groups + self.keys
        if groups and rng.random() < 0.3:
            lateral = f"FROM {rows} WHERE g0 = wanted ORDER BY {order} LIMIT {rng.choice([1, 3])}"
            return f"FROM (SELECT DISTINCT g0 AS wanted FROM {rows}), LATERAL ({lateral})", self.groups + self.keys
        others = ["arg_max(k0, id)", "min_by(k0, id)", "arg_max_null(k0, id)", "max(id, 3)", "min(k0)", "count(*)"]
        others += [f"first(id ORDER BY {order})", f"last(id ORDER BY {order})"]
        columns = [f"{other} AS a{n}" for n, other in enumerate(rng.sample(others, rng.choice([0, 1, 1, 2])))]
        has_key = not columns or rng.random() < 0.4 or not groups
        columns += [f"{rng.choice(['max', 'min'])}(s.k0) AS k0"] * has_key
        select = f"SELECT {', '.join(self.groups + columns)} FROM {rows} s {groups and 'GROUP BY ' + groups}"
        return select, self.groups + ["k0"] * has_key
