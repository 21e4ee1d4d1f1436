"""Fetches the answer to a random query, and says whether it is one that SQL allows."""

from collections import Counter


def fetch(db, sql, schema):
    """The names of the columns, and the rows as text. The two zeros tie, and a sort may turn one into the other."""
    db.set(schema=schema, winnow_enabled=schema == "main")
    result = db.con.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({sql})")
    names = [column[0] for column in result.description]
    return names, [
        tuple({"-0.0": "0.0", "-nan": "nan"}.get(value, value) for value in row) for row in result.fetchall()
    ]


def assert_legal(query, result, expected, unlimited, in_file_order):
    """Where SQL leaves freedom, any legal answer is right: the same keys in turn, each row a row of the whole."""
    names, rows = result
    if in_file_order and query.keeps_file_order:
        assert rows == expected
    keys = [names.index(key) for key in query.keys]
    assert [[row[key] for key in keys] for row in rows] == [[row[key] for key in keys] for row in expected]
    assert not Counter(rows) - unlimited
