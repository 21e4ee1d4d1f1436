"""The awkward columns that every writer is given.

They have three row groups of four blocks, and a writer that can is told to give each block a page. The row groups'
ranges don't overlap, so a reader has much to skip, and a row group's extremes are never both in its first block.
"""

from dataclasses import dataclass

BLOCK = 64
GROUP = 4 * BLOCK
ROWS = 3 * GROUP
NAN, INFINITY = float("nan"), float("inf")
EMPTY = object()  # A struct that is there, and whose field is NULL.

_BLOCK_RANKS = [1, 0, 3, 2, 6, 4, 7, 5, 9, 11, 8, 10]
_MIDDLE = 5 * BLOCK + BLOCK // 2  # The middle row group has blocks below this rank, above it and across it.
_ODD_ROWS = 70, 400  # Bounds that miss a lone value of the other sign still look sound.
_TOWNS = ["Albi", "Agen", "Brest", "Caen", "Dax", "Metz", "Nice", "Pau", "Sens", "Vire", "Évry", "東京"]


@dataclass(frozen=True)
class Column:
    """Dates are days, timestamps and times microseconds, and decimals unscaled, with a scale of 2."""

    name: str
    type: str
    values: list


def _rank(row):
    return _BLOCK_RANKS[row // BLOCK] * BLOCK + row * 37 % BLOCK


def _signed(row):
    return _rank(row) - _MIDDLE


def _with_nulls(value):
    """The first row group has a few NULLs and ends in a block of them. The second starts with such a block."""
    return lambda row: None if row // BLOCK in (3, 4) or (row < GROUP and row % 29 == 0) else value(row)


def _with_nans(row):
    """NaN starts a row group, starts or shares the block that has a row group's extreme, and fills a block."""
    return NAN if row in (0, BLOCK + 5, 5 * BLOCK, 9 * BLOCK + 7) or row // BLOCK == 8 else _signed(row) / 4


def _edges(row):
    """One row group's greatest value is -0.0, and another's least is 0.0."""
    if row < GROUP:
        return {70: -INFINITY, 130: -0.0}.get(row, -1.0 - row % 3)
    if row < 2 * GROUP:
        return -0.0 if row // BLOCK % 2 else 0.0
    return {600: INFINITY, 700: 0.0}.get(row, 1.0 + row % 3)


def _flag(row):
    return [True, False, row // BLOCK == 9][row // GROUP]


def _prefix(row):
    """A block's least value is a prefix of the block's before it, and that one's greatest a prefix of its own."""
    group, block, at = "ghi"[row // GROUP], row % GROUP // BLOCK, row % BLOCK
    return group + {1: "a" * (4 - block), 2: "z" * (1 + block)}.get(at, f"m{row}")


def _long(row):
    """Writers cut bounds at 16, 64 or 256 bytes, here within a character, or where it can't be made greater."""
    return "abc"[row // GROUP] + ["é" * 130, "\x7f" * 260, "\U0010ffff" * 65][row // GROUP] + str(_rank(row) // 32)


def _huge(row):
    """Several writers drop a bound of over 4,096 bytes."""
    return {70: "a" * 4200, 400: "z" * 4200, 600: ""}.get(row, f"m{_rank(row) // 16:02}")


def _town(row):
    return _TOWNS[_BLOCK_RANKS[row // BLOCK]]


def _blob(row):
    return b"\xff" * 70 if row == 600 else (_rank(row) * 85).to_bytes(2, "big")


def _uuid(row):
    return (2**127 + _signed(row) // 8 * 2**120 + row % 2).to_bytes(16, "big")


_MAKERS = [
    ("id", "int64", lambda row: row),
    ("team", "int32", lambda row: row // 48 % 3),
    ("tiny", "int8", _with_nulls(lambda row: _signed(row) // 4)),
    ("number", "int32", _with_nulls(lambda row: _signed(row) * 2**16)),
    ("big", "int64", lambda row: {70: -(2**63), 600: 2**63 - 1}.get(row, _signed(row) * 2**40)),
    ("hollow", "int32", lambda row: None if row // GROUP == 1 else row // GROUP),
    ("half", "int32", lambda row: None if row % 2 else row // BLOCK),
    ("unsigned32", "uint32", lambda row: 2**31 + _signed(row) * 2**16),
    ("unsigned64", "uint64", _with_nulls(lambda row: 2**63 + _signed(row) * 2**48)),
    ("spikes", "uint32", lambda row: 2**32 - row if row in _ODD_ROWS else _rank(row) * 2**16),
    ("nans", "double", _with_nans),
    ("nans32", "float", _with_nulls(_with_nans)),
    ("edges", "double", _edges),
    ("flag", "boolean", _with_nulls(_flag)),
    ("word", "text", _with_nulls(lambda row: ["ma", "mü", "n", "Ü"][row % 4] + _town(row))),
    ("prefix", "text", _prefix),
    ("long", "text", _long),
    ("huge", "text", _huge),
    ("town", "category", _town),
    ("town_or_null", "category", _with_nulls(_town)),
    ("bytes", "blob", _blob),
    ("uuid", "uuid", _with_nulls(_uuid)),
    ("price", "decimal9", _with_nulls(lambda row: _signed(row) * 25)),
    ("total", "decimal18", lambda row: _signed(row) * 2**32),
    ("wide", "decimal30", _with_nulls(lambda row: _signed(row) * 2**72 + 100)),
    ("refunds", "decimal30", lambda row: -row if row in _ODD_ROWS else _rank(row) * 100),
    ("day", "date", _with_nulls(_signed)),
    ("moment", "timestamp", _with_nulls(lambda row: _signed(row) // 4 * 3_600_000_000)),
    ("clock", "time", lambda row: _rank(row) // 8 * 60_000_000),
    ("span", "interval", _with_nulls(lambda row: _rank(row) // 2)),
    ("stay", "interval_struct", _with_nulls(lambda row: _rank(row) // 2)),
    ("box", "struct", _with_nulls(lambda row: EMPTY if row % 200 == 7 else _signed(row) // 8)),
    ("shell", "struct", _with_nulls(lambda row: row // GROUP)),
    ("tags", "list", _with_nulls(lambda row: [row // BLOCK] * (row % 3))),
]
COLUMNS = [Column(name, type_, [make(row) for row in range(ROWS)]) for name, type_, make in _MAKERS]


def _spell(value):
    match value:
        case None:
            return r"\N"
        case bool():
            return str(value).lower()
        case float():
            return repr(value).replace("nan", "NaN").replace("inf", "Infinity")
        case bytes():
            return value.hex()
        case list():
            return ",".join(map(str, value))
    return "" if value is EMPTY else str(value)


def as_text(names=()):
    """What the writers' programs read: a line for each column, with its name, its type and its values between tabs."""
    columns = [column for column in COLUMNS if not names or column.name in ("id", "team", *names)]
    return "".join("\t".join([column.name, column.type, *map(_spell, column.values)]) + "\n" for column in columns)
