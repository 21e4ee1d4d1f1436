"""A text search only spares the host rows, so any pattern gives the rows that DuckDB's own functions give."""

import json
import random

import duckdb
import pyarrow as pa
import pytest

from support import quote, write

PIECES = [*"aAbiIkKsS01.-_%\\/\"' ()[]{}|*+?", "İ", "ı", "ſ", "\u212a", "é", "É", "ß", "\n", "ab", "e2", "\0"]  # noqa: RUF001
ATOMS = [
    *"abiks01.^$é",
    "ab",
    "[ab]",
    "[^a]",
    "[]a]",
    "[[:alpha:]]",
    r"\d",
    r"\.",
    r"\\",
    r"\b",
    r"\x61",
    r"\Qa\E",
    "{",
]
NUMBERS = ["1", "10", "-0", "1e2", "100.0", "1.50", "1E-7", "true", "null", "[1, 0]", '{ "a" : "ab" }']


def text(rng, most):
    return "".join(rng.choices(PIECES, k=rng.randrange(most)))


def json_text(rng):
    value = json.dumps(text(rng, 4), ensure_ascii=rng.random() < 0.5)
    value = value.replace("a", "\\u0061") if rng.random() < 0.1 and "\\u" not in value else value
    value = value.replace("/", "\\/") if rng.random() < 0.5 else value
    return f'{{"a": {rng.choice([value, value, rng.choice(NUMBERS)])}, "b": "{rng.choice("ab1")}"}}'


def regular_expression(rng, depth=2):
    def term():
        is_group = depth > 0 and rng.random() < 0.2
        opening = rng.choice(["(", "(", "(?:", "(?i:", "(?i)("])
        atom = f"{opening}{regular_expression(rng, depth - 1)})" if is_group else rng.choice(ATOMS)
        return atom + rng.choice([""] * 8 + ["*", "+", "?", "{2}", "{0,1}", "+?", "{,2}"])

    return "|".join("".join(term() for _ in range(rng.randrange(1, 4))) for _ in range(rng.choice([1, 1, 2])))


def condition(rng, con):
    subject = rng.choice(["s", "s", "r.s", "lower(s)", "upper(s)", "trim(s)", "s[2:]", "s COLLATE nocase"])
    if rng.random() < 0.35:
        subject = rng.choice(["(j->>'a')", "lower(j->>'$.a')", "(j->'a')::VARCHAR", "(j->'a'->>'a')", "(j->>'a')[2:]"])
    values = con.execute(
        f"SELECT DISTINCT ({subject})::VARCHAR AS v FROM truth.t WHERE v NOT NULL ORDER BY encode(v)"
    ).fetchall()
    whole, other = (rng.choice(values)[0].replace("\0", "") for _ in range(2))
    part = whole[rng.randrange(len(whole) + 1) :][: rng.randrange(1, 4)]
    like = quote(rng.choice(["%{}%", "%{}", "_{}%", "%{}%a%"]).format(part))
    pattern = quote(rng.choice(["", "", "(?i)"]) + regular_expression(rng))
    escape = rng.choice(["", "", "", "ESCAPE '\\'", "ESCAPE 'a'", "ESCAPE '%'"])
    options = rng.choice(["", "", "i", "l"])
    forms = [
        f"{subject} {rng.choice(['', '', 'NOT'])} {rng.choice(['LIKE', 'ILIKE'])} {like} {escape}",
        f"{rng.choice(['contains', 'suffix', 'starts_with'])}({subject}, {quote(part)})",
        f"strpos({subject}, {quote(part)}) > {rng.choice([-1, 0, 0])}",
        f"{subject} {rng.choice(['=', '=', '<>'])} {quote(whole)}",
        f"{subject} IN ({quote(whole)}, {quote(other)})",
        f"{rng.choice(['regexp_matches', 'regexp_full_match'])}({subject}, {pattern}, '{options}')",
    ]
    return rng.choice(forms + forms[-1:])


@pytest.mark.parametrize("seed", range(4))
def test_random_patterns(db, file, seed):
    rng = random.Random(seed)
    texts = [None if rng.random() < 0.05 else text(rng, rng.choice([4, 9, 200])) for _ in range(1500)]
    rows = {"id": range(len(texts)), "s": texts, "j": [json_text(rng) for _ in texts], "r": [{"s": s} for s in texts]}
    layouts = [{}, {"use_dictionary": False}, {"dictionary_pagesize_limit": 2000, "write_batch_size": 100}]
    layouts.append(
        {"use_dictionary": False, "column_encoding": {"s": "DELTA_BYTE_ARRAY", "j": "DELTA_LENGTH_BYTE_ARRAY"}}
    )
    db.open(write(file, pa.table(rows), max_rows_per_page=400, **layouts[seed % 4]))
    searched = 0
    for _ in range(250):
        first, second = condition(rng, db.con), condition(rng, db.con)
        where = rng.choice(
            [first] * 4 + [f"{first} OR {second}", f"({first} AND {second}) OR {second}", f"NOT ({first})"]
        )
        try:
            # A select list has no statistics or rewrites of filters between the function and its result.
            expected = db.truth(f"SELECT id FROM (SELECT id, unnest([{where}]) AS passes FROM t) WHERE passes")
        except (duckdb.InvalidInputException, duckdb.SyntaxException):
            continue
        assert db.rows(f"SELECT id::VARCHAR FROM t WHERE {where}") == expected, where
        searched += "text_search" in db.scan().skipped
    assert searched > 60


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize(
    "where",
    ["s NOT LIKE '%ping%ok%'", "s NOT ILIKE '%PING%'", "s NOT LIKE '%ping%'", "NOT regexp_matches(s, 'ping.o')"],
)
def test_rows_that_lack_an_excluded_text_pass_untested(db, file, where, use_dictionary):
    texts = [{0: None, 1: "ping ok", 2: "ok ping"}.get(n % 100, f"row {n}") for n in range(5000)]
    db.open(write(file, {"id": range(5000), "s": texts}, use_dictionary=use_dictionary))
    sql = f"SELECT id::VARCHAR FROM t WHERE {where} AND id % 7 > 0"
    assert db.rows(sql) == db.truth(sql)
    assert db.scan().skipped["text_search"]["rows"] > 4000


def test_only_four_characters_beyond_ascii_change_case_into_it(db):
    twins = db.rows("""SELECT i FROM (SELECT range::INT AS i FROM range(128, 1114112) WHERE i // 2048 <> 27)
        WHERE strlen(lower(chr(i))) = 1 OR strlen(upper(chr(i))) = 1 OR regexp_matches(chr(i), '[ -~]', 'i')""")
    assert twins == [(0x130,), (0x131,), (0x17F,), (0x212A,)]
