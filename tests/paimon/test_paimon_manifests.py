"""A top-N reads the best manifests first, and leaves the others unread."""

import random

import pytest

import winnow
from support.java_paimon import change

UNMERGED = {"manifest.merge-min-count": 100_000, "write-only": True}
DAYS = 60


@pytest.fixture(scope="module", params=["", "day id"], ids=["appended", "keyed"])
def daily(warehouse, request):
    """A commit, and so a manifest, for each day. The days came in no order."""
    options = UNMERGED | ({"bucket": 1} if request.param else {})
    table = warehouse.create({"day": "INT", "id": "INT"}, key=request.param, partition="day", options=options)
    for day in random.Random(0).sample(range(DAYS), DAYS):
        table.write([(day, day * 10 + i) for i in range(4)])
    return table


@pytest.mark.parametrize(
    ("sql", "manifests"),
    [
        ("FROM t ORDER BY day DESC, id DESC LIMIT 3", 1),
        ("FROM t ORDER BY day, id LIMIT 10", 3),
        ("FROM t WHERE id % 10 = 1 ORDER BY day DESC LIMIT 2", 2),
        ("FROM t WHERE day < 20 ORDER BY day + 1 DESC, id LIMIT 4", 1),
        ("SELECT min(day), max(day) FROM t", 3),
        ("SELECT DISTINCT day FROM t ORDER BY day DESC LIMIT 2", 2),
    ],
)
def test_a_top_n_by_the_partition_reads_few_manifests(paimon, daily, sql, manifests):
    paimon.open(daily).set(threads=1)
    scan = paimon.measure(sql)
    assert (scan.manifests_read, scan.files_total) == (manifests, DAYS)
    assert paimon.measure(sql, off="manifest_bounds").manifests_read == DAYS
    paimon.set(threads=4, winnow_verify=True)
    paimon.same(sql)


def test_a_top_n_that_finds_nothing_reads_each_manifest_once(paimon, daily):
    paimon.open(daily).set(threads=4)
    scan = paimon.measure("FROM t WHERE id % 10 = 9 ORDER BY day DESC LIMIT 1")
    assert scan.manifests_read == DAYS


def test_explain_accounts_for_the_files_of_unread_manifests(paimon, daily):
    paimon.open(daily).set(threads=1)
    report = winnow.explain(paimon.con, "FROM t ORDER BY day DESC, id DESC LIMIT 3")
    assert f"from 1 of {DAYS} files" in str(report)
    assert "top_n_counted" in str(report)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [{}, {"bucket": 2}, {"bucket": 1, "deletion-vectors.enabled": True}],
    ids=["appended", "keyed", "vectors"],
)
def test_other_manifests_still_delete_files_and_replace_rows(paimon, warehouse, options, seed):
    rng = random.Random(seed)
    table = warehouse.create(
        {"p": "INT", "id": "INT", "v": "INT"},
        key="p id" if options else "",
        partition="p",
        options={"manifest.merge-min-count": 100_000} | options,
    )
    for commit in range(16):
        first = rng.randrange(8)
        partitions = [first, first + rng.randrange(3)] + [None] * (not options and rng.random() < 0.2)
        rows = {(rng.choice(partitions), rng.randrange(6)) for _ in range(5)}
        kinds = ["+I", "+I", "-D"] if options else ["+I"]
        table.write(
            [change(rng.choice(kinds), *row, commit) for row in rows], overwrite=not options and commit % 5 == 4
        )
        if commit % 7 == 5:
            table.drop_partition(p=first)
        if options and commit == 8:
            table.compact()
    paimon.open(table)
    for threads in 1, 3:
        paimon.set(threads=threads)
        for direction in "ASC", "DESC", "DESC NULLS FIRST":
            for count in 1, 7, 100:
                paimon.same(f"FROM t ORDER BY p {direction}, id, v LIMIT {count}")
                paimon.same(f"SELECT p, count(*), sum(v) FROM t GROUP BY p ORDER BY p {direction} LIMIT {count}")
        paimon.same("SELECT min(p), max(p) FROM t WHERE v > 3")
