"""Paimon's own REST server, directly or through a proxy that counts requests and injects faults."""

import json
from contextlib import ExitStack

import duckdb
import pytest

from paimon.session import failure
from support import quote
from support.java_paimon import TOKEN, WAREHOUSE, change
from support.proxy import Proxy, Reply, self_signed

PARTITIONS = 120  # The server's pages hold 100.
TRIES = 4
LISTED = {"metastore.partitioned-table": True}
COLUMNS = {"p": "STRING", "id": "INT"}


@pytest.fixture(scope="module")
def table(rest):
    table = rest.create(COLUMNS, partition="p", options=LISTED)
    return table.write([(f"k{i:03}", i) for i in range(PARTITIONS - 1)]).write([(None, -1)])


@pytest.fixture(scope="module")
def listing(table):
    return table["partitions"].read()


@pytest.fixture
def start_proxy(rest):
    with ExitStack() as stack:
        yield lambda certificate=None: stack.enter_context(Proxy(rest.location, certificate))


@pytest.fixture
def proxy(start_proxy):
    return start_proxy()


def attach(paimon, url, options=f"TOKEN '{TOKEN}'"):
    paimon.con.execute(f"ATTACH '{url}' AS w (TYPE paimon, WAREHOUSE '{WAREHOUSE}'{options and ', ' + options})")
    return paimon


@pytest.fixture
def partitions(paimon, proxy, table, listing):
    """`t` is $partitions, through the proxy."""
    return attach(paimon, proxy.url).view(table["partitions"].sql, listing)


def test_tables_are_listed_described_and_read(paimon, java, tmp_path):
    catalog = java.serve(tmp_path)
    table = catalog.create(COLUMNS, key="id", options={"bucket": 1}, name="a b+é", database="my db")
    table.write([("a", 1), ("b", 2)]).tag("first", 1)
    assert paimon.open(table).same() == 2
    assert [row[:4] for row in paimon.rows("SHOW ALL TABLES") if row[0] == "w"] == [
        ("w", "my db", "a b+é", ["p", "id"])
    ]
    assert paimon.open(table.write([change("-D", "a", 1)])).same() == 1
    assert paimon.open(table, 1).same() == paimon.open(table, "first").same() == 2
    assert paimon.open(table.branch("b", "first")).same()
    assert "absent" in failure(paimon.rows, 'FROM w."my db".absent')
    assert "read-only" in failure(paimon.rows, f"DROP TABLE {table.sql}")


def test_listings_of_databases_and_tables_follow_their_pages(paimon, java, tmp_path):
    catalog = java.serve(tmp_path)
    for database, name in ("a", "x"), ("a", "y"), ("b", "z"):
        catalog.create(COLUMNS, name=name, database=database)
    with Proxy(catalog.location) as proxy:

        def one_at_a_time(request):
            if request.route in ("databases", "tables"):
                token = request.arguments.get("pageToken")
                request.target = f"{request.target.split('?')[0]}?maxResults=1" + (
                    f"&pageToken={token}" if token else ""
                )

        proxy.intercept = one_at_a_time
        shown = attach(paimon, proxy.url).rows("SHOW ALL TABLES")
    assert [row[1:3] for row in shown] == [("a", "x"), ("a", "y"), ("b", "z")]


def test_all_partitions_come_from_the_catalog_page_by_page(partitions, proxy):
    assert partitions.measure("FROM t").manifests_read == 0
    assert len(proxy.listings()) == 2
    assert partitions.same("FROM t WHERE created_at IS NOT NULL AND options = '{}'") == PARTITIONS


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("partition = 'p=k007'", 1),
        ("partition = 'p=absent'", 0),
        ("partition IN ('p=k000', 'p=k118', 'p=absent')", 2),
        ("partition LIKE 'p=k01%'", 10),
    ],
)
def test_a_filter_takes_one_listing_and_keeps_the_audit_columns(partitions, proxy, condition, rows):
    sql = f"FROM t WHERE {condition} AND created_by = 'created' AND updated_by = 'updated'"
    proxy.requests.clear()
    assert partitions.same(sql) == rows
    assert len(proxy.listings()) == 1
    assert len(proxy.requests) <= 3
    proxy.requests.clear()
    partitions.measure(sql, off="system_table_pushdown")
    assert len(proxy.listings()) == 2


def test_more_names_than_one_request_may_hold(partitions, proxy):
    names = ", ".join(f"'p=k{i:03}'" for i in range(1500))
    assert partitions.same(f"FROM t WHERE partition IN ({names})") == PARTITIONS - 1
    assert all(len(request.arguments.get("specs", [])) <= 1000 for request in proxy.listings())


def test_the_real_predicate_decides_when_the_server_sends_more(partitions, proxy):
    def unfiltered(request):
        if request.lists_partitions:
            request.method, request.body = "GET", b""
            request.target = request.target.split("/partitions")[0] + "/partitions"
            request.headers.pop("content-length", None)
            return Reply(200, {"partitions": json.loads(proxy.forward(request).body)["partitions"]})
        return None

    proxy.intercept = unfiltered
    assert partitions.same("FROM t WHERE partition = 'p=k100'") == 1


def test_an_empty_page_with_a_token_is_not_the_end(partitions, proxy):
    def empty_first(request):
        if request.lists_partitions and "pageToken" not in request.arguments:
            return Reply(200, {"partitions": [], "nextPageToken": "a b&c"})
        if request.arguments.get("pageToken") == "a b&c":
            request.target = request.target.split("?")[0]
        return None

    proxy.intercept = empty_first
    assert partitions.same() == PARTITIONS


def test_time_travel_takes_the_manifest_path(paimon, proxy, table):
    attach(paimon, proxy.url).view(f"{table['partitions'].sql} AT (VERSION => 1)", table["partitions"].read(1))
    assert paimon.measure("FROM t WHERE created_by IS NULL").manifests_read == 1
    assert not proxy.listings()


def test_a_server_that_lists_no_partitions_leaves_them_to_the_manifests(paimon, rest):
    unlisted = rest.create(COLUMNS, partition="p").write([("a", 1)]).write([("b", 2)])
    assert paimon.open(unlisted["partitions"]).measure("FROM t").manifests_read == 2
    assert paimon.measure("FROM t WHERE partition = 'p=a'").manifests_read == 1


@pytest.mark.parametrize("status", [404, 501])
def test_a_server_without_the_newer_routes_still_answers(partitions, proxy, status):
    proxy.intercept = lambda request: Reply(status) if request.route.startswith("list-by") else None
    assert partitions.same("SELECT partition, record_count, file_count FROM t WHERE partition = 'p=k007'") == 1
    assert sum(request.route == "list-by-names" for request in proxy.requests) <= 1


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_is_tried_again(partitions, proxy, status):
    proxy.intercept = lambda request: Reply(status) if request.lists_partitions and len(proxy.listings()) < 2 else None
    assert partitions.same("FROM t WHERE partition = 'p=k007'") == 1
    assert len(proxy.listings()) == 2


@pytest.mark.parametrize(("status", "tries"), [(429, TRIES), (503, TRIES), (400, 1), (401, 1), (403, 1)])
def test_a_lasting_failure_is_an_error_without_the_token(partitions, proxy, status, tries):
    def echo(request):
        message = f"go away, {request.headers['authorization']}"
        return Reply(status, {"message": message, "code": status}) if request.lists_partitions else None

    proxy.intercept = echo
    message = failure(partitions.rows, "FROM t")
    assert str(status) in message
    assert "go away" in message
    assert len(proxy.listings()) == tries


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"<html>"),
        Reply(200, b'{"partitions": [', {"Content-Length": 100}),
        Reply(200, {"partitions": [{"recordCount": 1}]}),
        Reply(200, {"partitions": [], "nextPageToken": "again"}),
        Reply(403),
    ],
    ids=["no JSON", "cut short", "no spec", "endless", "refused"],
)
def test_a_bad_second_page_is_an_error_and_no_shorter_result(partitions, proxy, reply):
    proxy.intercept = lambda request: reply if "pageToken" in request.arguments else None
    assert proxy.url.removeprefix("http://") in failure(partitions.rows, "FROM t")


def test_a_silent_server_times_out(paimon, proxy):
    proxy.intercept = lambda request: proxy.closed.wait() and Reply(500)
    assert "time" in failure(attach, paimon, proxy.url, f"TOKEN '{TOKEN}', TIMEOUT 0.1").lower()


def test_a_redirect_to_another_server_is_not_followed(partitions, proxy, start_proxy):
    other = start_proxy()
    proxy.intercept = lambda request: Reply(307, headers={"Location": other.url + request.target})
    assert "redirect" in failure(partitions.rows, "FROM t").lower()
    assert not other.requests


def test_certificates_are_checked(paimon, table, start_proxy, tmp_path):
    ours = self_signed(tmp_path / "ours.pem", "IP:127.0.0.1")
    misnamed = self_signed(tmp_path / "misnamed.pem", "DNS:catalog.invalid")
    for served, trusted in (ours, None), (ours, misnamed), (misnamed, misnamed):
        proxy = start_proxy(served)
        options = f"TOKEN '{TOKEN}'" + (f", CA_FILE {quote(trusted)}" if trusted else "")
        assert "certificate" in failure(attach, paimon, proxy.url, options).lower()
        assert not proxy.requests
    attach(paimon, start_proxy(ours).url, f"TOKEN '{TOKEN}', CA_FILE {quote(ours)}")
    assert paimon.rows(f"SELECT id FROM {table.sql} WHERE p = 'k007'") == [(7,)]


@pytest.mark.parametrize("options", ["", "TOKEN 'wrong-token'"])
def test_a_wrong_token_is_an_error(paimon, rest, options):
    message = failure(attach, paimon, rest.location, options)
    assert "401" in message
    assert "wrong-token" not in message


def test_a_wrong_warehouse_is_an_error(paimon, rest):
    assert "absent" in failure(paimon.rows, rest.attach().replace(WAREHOUSE, "absent"))


@pytest.mark.parametrize("by_scope", [True, False])
def test_the_token_comes_from_a_secret(paimon, rest, table, by_scope):
    scope = f", SCOPE '{rest.location}'" if by_scope else ""
    paimon.con.execute(f"CREATE SECRET ours (TYPE paimon, TOKEN '{TOKEN}'{scope})")
    paimon.con.execute("CREATE SECRET another (TYPE paimon, TOKEN 'wrong', SCOPE 'http://127.0.0.')")
    attach(paimon, rest.location, "" if by_scope else "SECRET 'ours'")
    assert paimon.rows(f"SELECT count(*) FROM {table.sql}") == [(PARTITIONS,)]
    assert TOKEN not in str(paimon.rows("FROM duckdb_secrets()"))


def test_the_token_is_shown_nowhere(paimon, rest, table):
    # DuckDB logs each statement's own text, so the secret comes first.
    paimon.con.execute(f"CREATE SECRET (TYPE paimon, TOKEN '{TOKEN}', SCOPE '{rest.location}')")
    paimon.con.execute("CALL enable_logging(level = 'trace')")
    attach(paimon, rest.location, "")
    plans = [f"EXPLAIN {how} FROM {source.sql}" for how in ("", "ANALYZE") for source in (table, table["partitions"])]
    for sql in *plans, *(f"FROM {name}()" for name in ("winnow_last_scans", "duckdb_databases", "duckdb_logs")):
        shown = paimon.rows(f"SELECT COLUMNS(*)::VARCHAR FROM ({sql})" if sql.startswith("FROM") else sql)
        assert shown
        assert TOKEN not in str(shown)


def test_no_request_is_sent_without_external_access(paimon, proxy):
    paimon.set(enable_external_access=False)
    with pytest.raises(duckdb.PermissionException):
        attach(paimon, proxy.url)
    assert not proxy.requests


def test_a_prepared_statement_sends_no_request_once_external_access_is_off(partitions, proxy):
    partitions.con.execute("PREPARE listing AS FROM t")
    partitions.set(enable_external_access=False)
    proxy.requests.clear()
    with pytest.raises(duckdb.PermissionException):
        partitions.rows("EXECUTE listing")
    assert not proxy.requests


def test_a_post_has_the_catalogs_headers_and_keeps_its_body_through_a_redirect(paimon, proxy, table, listing):
    def intercept(request):
        if request.route == "config":
            return Reply(200, {"defaults": {"prefix": "paimon", "header.X-Tenant": "a"}})
        if request.route == "list-by-names" and not request.target.endswith("?moved"):
            return Reply(307, headers={"Location": "?moved"})
        request.target = request.target.removesuffix("?moved")
        return None

    proxy.intercept = intercept
    attach(paimon, proxy.url).view(table["partitions"].sql, listing)
    proxy.requests.clear()
    assert paimon.same("FROM t WHERE partition = 'p=k007'") == 1
    sent = [(r.method, r.headers["content-type"], r.headers["x-tenant"], r.arguments) for r in proxy.listings()]
    assert sent == [("POST", "application/json", "a", {"specs": [{"p": "k007"}]})] * 2


def test_a_date_is_asked_for_by_both_its_names(paimon, rest, proxy):
    """pypaimon 2.0 registers a date as text, and Java as a number of days."""
    table = rest.create({"day": "DATE", "id": "INT"}, partition="day", options=LISTED).write([("2024-01-01", 1)])
    attach(paimon, proxy.url).view(table["partitions"].sql, table["partitions"].read())
    assert paimon.same("FROM t WHERE partition = 'day=2024-01-01'") == 1
    assert proxy.listings()[-1].arguments["specs"] == [{"day": "19723"}, {"day": "2024-01-01"}]
