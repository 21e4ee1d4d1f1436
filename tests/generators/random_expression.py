"""Random expressions over the columns of `random_lake`: monotonic ones, and ones that only look so."""

INTEGERS = {"TINYINT", "INTEGER", "UINTEGER", "BIGINT"}
NUMBERS = INTEGERS | {"FLOAT", "DOUBLE", "DECIMAL(9,2)", "DECIMAL(30,0)"}
TIMES = {"TIMESTAMP", "TIMESTAMPTZ", "DATE"}

# {} is an operand of the same kind, and the result is of the kind named.
FORMS = {
    "number": [
        *(("number", f"({{}} {op} {{}})") for op in ("+", "-", "*", "/", "//", "%")),
        *(("number", f"{name}({{}})") for name in ("-", "abs", "ceil", "floor", "round", "sign", "cbrt")),
        *(("number", f"{name}({{}}, {{}})") for name in ("coalesce", "greatest", "least", "nullif")),
        *(("number", f"{{}}::{to}") for to in ("DOUBLE", "FLOAT", "BIGINT", "HUGEINT", "DECIMAL(18,1)")),
        ("number", "({} * 2 - {})"),
        ("number", "({} * -3)"),
        ("number", "(7 / {})"),
        ("number", "TRY_CAST({} AS TINYINT)"),
        ("number", "({} < {})::INTEGER"),
        ("number", "CASE WHEN {} > 1 THEN {} END"),
        ("text", "{}::VARCHAR"),
        ("time", "make_date(2020, 1 + abs({}::INTEGER), 28)"),
    ],
    "time": [
        *(("time", f"date_trunc('{part}', {{}})") for part in ("hour", "day", "week", "month")),
        *(("time", f"time_bucket(INTERVAL '{width}', {{}})") for width in ("20 minutes", "1 day")),
        *(("time", f"{{}}::{to}") for to in ("DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_S") * 2),
        *(("time", f"({{}} {by})") for by in ("+ INTERVAL 1 MONTH", "- INTERVAL 5 DAY", "+ INTERVAL 1 HOUR")),
        *(("number", f"{name}({{}})") for name in ("year", "epoch", "hour", "month")),
        *(("text", f"strftime({{}}, '{form}')") for form in ("%Y-%m-%d %H:%M", "%Y%m", "%H:%M", "%Y-%d")),
        ("time", "({} AT TIME ZONE 'Europe/London')"),
        ("time", "coalesce({}, {})"),
        ("number", "date_diff('day', {}, {})"),
        ("number", "date_sub('month', {}, TIMESTAMP '2023-02-28 12:00')"),
    ],
    "text": [
        *(("text", form) for form in ("left({}, 1)", "left({}, -1)", "({})[:2]", "substring({}, 1, 2)", "upper({})")),
        ("text", "greatest({}, {})"),
        ("text", "coalesce({}, 'm')"),
        ("text", "string_split({}, ' ')[1]"),
        ("number", "length({})"),
    ],
}


def _kind(column):
    if column.sql_type in NUMBERS:
        return "number"
    return "time" if column.sql_type in TIMES else "text" if column.sql_type == "VARCHAR" else None


def random_expression(rng, columns):
    """It may be ill-typed, or fail on some rows."""
    kind = rng.choice([kind for column in columns.values() if (kind := _kind(column))])
    text = None
    for _ in range(rng.choice([1, 1, 2, 3])):
        operands = [name for name in sorted(columns) if _kind(columns[name]) == kind] or [text]
        kind, form = rng.choice(FORMS[kind])
        text = form.format(text or rng.choice(operands), rng.choice(operands))
    return text
