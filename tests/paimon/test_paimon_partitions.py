"""Partition keys of every type, and with awkward values: their folders are found, and so are they by their text."""

import pytest

from paimon.session import one_of
from support import quote

KEYS = {
    "BOOLEAN": [False, True],
    "TINYINT": [-128, 7],
    "SMALLINT": [-300, 7],
    "INT": [-(2**31), 7],
    "BIGINT": [-7, 2**63 - 1],
    "FLOAT": [1.1, 1e10],
    "DOUBLE": [-1e-4, 100],
    "DECIMAL(5, 2)": ["-0.50", "100"],
    "DECIMAL(30, 10)": ["0.0000000001", "-12345678901234567890"],
    "CHAR(3)": ["a", "abc"],
    "STRING": ["a", "more than seven bytes"],
    "DATE": ["1969-12-31", "2025-01-01"],
    "TIME(3)": ["00:00:00", "12:34:56.78"],
    "TIMESTAMP(0)": ["2025-01-01 00:00:00", "1969-12-31 23:59:59"],
    "TIMESTAMP(3)": ["2025-01-01 00:00:00", "2025-01-01 00:00:00.12"],
    "TIMESTAMP(6)": ["2025-01-01 00:00:00.1", "1969-12-31 23:59:59.00001"],
    "TIMESTAMP(9)": ["2025-01-01 10:00:00", "2025-01-01 00:00:00.0000001"],
    "TIMESTAMP(6) WITH LOCAL TIME ZONE": ["2025-01-01 00:00:00", "2025-06-01 20:00:00.000001"],
}
AWKWARD = [
    None,
    "",
    " ",
    "null",
    "__DEFAULT_PARTITION__",
    "a, b",
    "a/j=b",
    "{a}",
    "%2F",
    "a_",
    "é +",
    "\"#'*:?\\[]^\t\x7f",
]


def check_texts(paimon):
    """Each row of the open system table is found by its text, and by prefixes of that."""
    texts = [text for (text,) in paimon.truth("SELECT DISTINCT partition FROM t ORDER BY 1")]
    for text in texts:
        assert paimon.same(f"FROM t WHERE partition = {quote(text)}")
        assert paimon.same(f"FROM t WHERE starts_with(partition, {quote(text[:-2])})")
    assert paimon.same(f"FROM t WHERE {one_of('partition', texts[::2])}")


@pytest.mark.parametrize("legacy", [True, False], ids=["legacy", "cast"])
@pytest.mark.parametrize("key", KEYS)
def test_keys_of_each_type(paimon, warehouse, key, legacy):
    table = warehouse.create({"k": key, "id": "INT"}, partition="k", options={"partition.legacy-name": legacy})
    table.write([(value, i) for i, value in enumerate([*KEYS[key], None])])
    assert paimon.open(table).same() == 3
    paimon.same_for_each_value("k")
    paimon.open(table["manifests"]).same()
    assert paimon.open(table["buckets"]).same() == 3
    check_texts(paimon)
    if legacy and key.startswith("TIME"):
        paimon.view(*partitions_by_buckets(table))
    else:
        paimon.open(table["partitions"])
    assert paimon.same() == 3
    check_texts(paimon)


def partitions_by_buckets(table):
    """Java's $partitions can't parse the legacy names of times, so its $buckets stands in, with the text respelled."""
    row_type, rows = table["buckets"].read()
    for row in rows:
        row["partition"] = "k=" + row["partition"].strip("{}").replace("null", "__DEFAULT_PARTITION__")
    columns = "partition, 0 AS bucket, record_count, file_size_in_bytes, file_count, last_update_time"
    return f"(SELECT {columns} FROM {table['partitions'].sql})", (row_type, rows)


@pytest.mark.parametrize("legacy", [True, False], ids=["legacy", "cast"])
def test_awkward_strings(paimon, warehouse, legacy):
    columns = {"k": "STRING", "j": "STRING", "id": "INT"}
    table = warehouse.create(columns, partition="k j", options={"partition.legacy-name": legacy})
    # Manifests of few values have bounds that a misread text falls outside of. The last pairs print like earlier ones.
    pairs = [*((value, "c") for value in AWKWARD), ("a", "b, c"), ("a", "b/j=c")]
    for start in range(0, len(pairs), 2):
        table.write([(*pair, start) for pair in pairs[start : start + 2]])
    assert paimon.open(table).same() == len(pairs)
    paimon.same_for_each_value("k")
    for name, text, rows in [
        ("partitions", "k=__DEFAULT_PARTITION__/j=c", 4),
        ("partitions", "k=a/j=b/j=c", 2),
        ("buckets", "{null, c}", 2),
        ("files", "{a, b, c}", 2),
    ]:
        assert paimon.open(table[name]).same() == len(pairs)
        assert paimon.same(f"FROM t WHERE partition = {quote(text)}") == rows
        check_texts(paimon)


def test_awkward_names_of_keys(paimon, warehouse):
    table = warehouse.create({"id": "INT", "a=b": "INT", "c/d%": "DATE"}, partition="c/d% a=b")
    assert paimon.open(table.write([(1, 2, "2025-01-01"), (3, None, None)])).same() == 2
    assert paimon.open(table["partitions"]).same() == 2
    check_texts(paimon)


def test_binary_keys(paimon, warehouse):
    """Only without legacy names, which are the addresses of Java's arrays."""
    table = warehouse.create({"k": "BYTES", "id": "INT"}, partition="k", options={"partition.legacy-name": False})
    paimon.open(table.write([(b"a/b", 1), ("é".encode(), 2), (None, 3)])).same_for_each_value("k")
    for name in "partitions", "buckets":
        assert paimon.open(table[name]).same() == 3
        check_texts(paimon)


@pytest.mark.parametrize("legacy", [True, False], ids=["legacy", "cast"])
def test_the_catalogs_partitions_are_found_by_their_text(paimon, rest, legacy):
    columns = {"day": "DATE", "x": "DECIMAL(5, 2)", "k": "STRING", "id": "INT"}
    options = {"metastore.partitioned-table": True, "partition.legacy-name": legacy, "partition.default-name": "none"}
    table = rest.create(columns, partition="day x k", options=options)
    table.write([("2025-01-01", "1.5", value, 0) for value in AWKWARD] + [(None, None, "a", 0)])
    assert paimon.open(table["partitions"]).same("FROM t WHERE created_by IS NOT NULL") == len(AWKWARD) + 1
    check_texts(paimon)
