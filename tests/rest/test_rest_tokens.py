"""Where a catalog's token goes, and what DuckDB's settings forbid. Any host but the loopback is played by a proxy."""

import duckdb
import pytest

from paimon.session import failure
from rest.empty_catalog import BEARER, WITH_TOKEN, Catalog, attach, databases
from support import quote
from support.java_paimon import TOKEN
from support.proxy import Reply, self_signed


@pytest.fixture
def proxy(con, catalog):
    con.execute(f"SET http_proxy = '{catalog.url}'")
    return catalog


def secret(con, scope=None, name="s", token=TOKEN):
    con.execute(f"CREATE SECRET {name} (TYPE paimon, TOKEN '{token}'{f', SCOPE {scope!r}' if scope else ''})")


@pytest.mark.parametrize("host", ["catalog.invalid", "localhost.invalid", "127.0.0.1.invalid"])
@pytest.mark.parametrize("options", [WITH_TOKEN, "SECRET 's'"])
def test_plain_http_carries_no_token_off_this_machine(con, proxy, host, options):
    secret(con)
    assert f"SCOPE 'http://{host}'" in failure(attach, con, f"http://{host}", options)
    assert proxy.connections == 0


@pytest.mark.parametrize("host", ["127.0.0.1", "LocalHost"])
def test_a_token_for_the_loopback_passes_no_proxy(con, proxy, start, monkeypatch, host):
    monkeypatch.setenv("all_proxy", proxy.url)
    local = start(Catalog())
    attach(con, f"http://{host}:{local.server_port}", WITH_TOKEN)
    assert (local.tokens(), proxy.connections) == ({BEARER}, 0)


@pytest.mark.parametrize(
    ("scope", "url"),
    [
        ("http://a.invalid", "http://a.invalid"),
        ("http://a.invalid/", "http://a.invalid"),
        ("HTTP://A.invalid:80", "http://a.invalid/sales/"),
        ("http://a.invalid/sales", "http://a.invalid/sales/eu"),
        (["http://b.invalid", "http://a.invalid"], "http://a.invalid"),
    ],
)
@pytest.mark.parametrize("options", ["", "SECRET 's'"])
def test_a_token_goes_where_its_scope_says(con, proxy, scope, url, options):
    secret(con, scope)
    assert databases(attach(con, url, options)) == ["db"]
    assert proxy.tokens() == {BEARER}


@pytest.mark.parametrize(
    ("scope", "url"),
    [
        ("http://a.invalid", "http://a.invalid.b.invalid"),
        ("http://a.invalid", "http://a.invalid:81"),
        ("http://a.invalid:8", "http://a.invalid:81"),
        ("https://a.invalid", "http://a.invalid"),
        ("http://a.invalid/sales", "http://a.invalid"),
        ("http://a.invalid/sales", "http://a.invalid/sales-test"),
        ("http://a.invalid/sales", "http://a.invalid/sales/../test"),
        ("http://a.invalid/sales", "http://a.invalid/sales/%2E.%2ftest"),
        ("http://a.invalid/sales", "http://a.invalid/sales/..;/test"),
        ("http://", "http://a.invalid"),
        ("http", "http://a.invalid"),
    ],
)
def test_a_token_goes_nowhere_else_even_by_its_name(con, proxy, scope, url):
    secret(con, scope)
    assert "SCOPE" in failure(attach, con, url, "SECRET 's'")
    assert proxy.connections == 0
    attach(con, url)
    assert proxy.tokens() == {None}


def test_a_secret_without_a_scope_is_used_only_by_its_name(con, catalog):
    secret(con)
    catalog.intercept = lambda request: None if "authorization" in request.headers else Reply(401)
    assert f"SCOPE '{catalog.url}'" in failure(attach, con, catalog.url)
    assert catalog.tokens() == {None}
    assert databases(attach(con, catalog.url, "SECRET 's'")) == ["db"]


def test_the_closest_scope_wins(con, catalog):
    for name, path in ("a", ""), ("b", "/sales"), ("c", "/sales"), ("d", "/sales/e"):
        secret(con, catalog.url + path, name, token=name)
    con.execute(f"CREATE SECRET (TYPE http, BEARER_TOKEN 'other', SCOPE '{catalog.url}/sales/eu')")
    attach(con, f"{catalog.url}/sales/eu")
    assert catalog.tokens() == {"Bearer b"}


@pytest.mark.parametrize("location", ["/test/v1/config", "../../test", "{url}/sales/../test", "/sales/%2e%2e/test"])
def test_a_redirect_stays_within_the_scope(con, catalog, location):
    secret(con, f"{catalog.url}/sales")
    catalog.intercept = lambda request: Reply(307, headers={"Location": location.format(url=catalog.url)})
    assert "scope" in failure(attach, con, f"{catalog.url}/sales")
    assert len(catalog.requests) == 1


@pytest.mark.parametrize(
    "location",
    ["{other}/v1/config", "//127.0.0.1:{other_port}/", "https://127.0.0.1:{port}/", "{url}@127.0.0.1:{other_port}/"],
)
def test_a_redirect_stays_with_the_server(con, catalog, start, location):
    other = start(Catalog())
    location = location.format(url=catalog.url, port=catalog.server_port, other=other.url, other_port=other.server_port)
    catalog.intercept = lambda request: Reply(302, headers={"Location": location})
    assert "redirect" in failure(attach, con, catalog.url, WITH_TOKEN)
    assert (catalog.connections, other.connections) == (1, 0)


def test_the_catalogs_config_sends_the_token_nowhere_else(con, catalog, start):
    other = start(Catalog())
    moved = {"uri": other.url, "prefix": "../../x?", "header.Host": "b.invalid", "header.authorization": "Basic x"}
    catalog.config = {"overrides": moved | {"token": "another"}}
    assert databases(attach(con, f"{catalog.url}/sales", WITH_TOKEN)) == ["db"]
    assert catalog.requests[-1].target == "/sales/v1/..%2F..%2Fx%3F/databases"
    assert catalog.requests[-1].headers["host"] == catalog.url.removeprefix("http://")
    assert (catalog.tokens(), other.connections) == ({BEARER}, 0)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(403, {"message": TOKEN}),
        Reply(200, {"nextPageToken": TOKEN}),
        Reply(200, {"databases": 1}),
        Reply(200, b"{", {"Content-Length": "x"}),
    ],
    ids=["message", "page token", "malformed", "not HTTP"],
)
def test_an_error_does_not_repeat_a_token_that_the_server_does(con, catalog, reply):
    catalog.config = {"defaults": {"prefix": TOKEN}}
    attach(con, catalog.url, WITH_TOKEN)
    catalog.intercept = lambda request: reply
    assert "/v1/***/databases" in failure(databases, con)


@pytest.mark.parametrize("url", ["http://me:{token}@{host}", "http://{host}?key={token}", "http://{host}#{token}"])
def test_a_url_with_a_secret_is_refused_and_not_repeated(con, catalog, url):
    con.execute("SET enable_external_access = false")
    assert "URL" in failure(attach, con, url.format(token=TOKEN, host=catalog.url.removeprefix("http://")))


def test_a_token_cannot_add_a_header(con, catalog):
    assert "control characters" in failure(attach, con, catalog.url, "TOKEN 'a\r\nX-Role: admin'")
    assert catalog.connections == 0


def test_no_listing_shows_a_token(con, catalog):
    secret(con, catalog.url)
    attach(con, catalog.url, WITH_TOKEN)
    for listing, shown in ("databases", catalog.url), ("secrets", "redacted"):
        text = str(con.sql(f"FROM duckdb_{listing}()").fetchall())
        assert shown in text
        assert TOKEN not in text


def test_attaching_again_replaces_the_token_and_the_warehouse(con, catalog):
    attach(con, catalog.url, "TOKEN 'old', WAREHOUSE 'old'")
    catalog.requests.clear()
    databases(attach(con, catalog.url, f"{WITH_TOKEN}, WAREHOUSE 'new'"))
    assert (catalog.tokens(), catalog.requests[0].arguments) == ({BEARER}, {"warehouse": "new"})


@pytest.mark.parametrize("setting", ["enable_external_access = false", "disabled_filesystems = 'HTTPFileSystem'"])
@pytest.mark.parametrize("is_attached", [False, True])
def test_no_request_is_sent_that_the_settings_forbid(con, catalog, setting, is_attached):
    if is_attached:
        attach(con, catalog.url)
    con.execute(f"SET {setting}")
    catalog.requests.clear()
    with pytest.raises(duckdb.PermissionException):
        attach(con, catalog.url)
    if is_attached:
        with pytest.raises(duckdb.PermissionException):
            con.execute("FROM w.db.t")
    assert not catalog.requests


def test_allowed_directories_let_a_catalog_through_but_no_redirect_out_of_them(con, catalog):
    con.execute(f"SET allowed_directories = ['{catalog.url}/sales']; SET enable_external_access = false")
    assert databases(attach(con, f"{catalog.url}/sales")) == ["db"]
    catalog.intercept = lambda request: Reply(307, headers={"Location": "/test"})
    with pytest.raises(duckdb.PermissionException):
        databases(con)
    assert all(request.target.startswith("/sales/") for request in catalog.requests)


def test_a_catalog_needs_no_local_file_system(con, catalog):
    con.execute("SET disabled_filesystems = 'LocalFileSystem'")
    assert databases(attach(con, catalog.url)) == ["db"]


@pytest.mark.parametrize("setting", ["enable_external_access = false", "disabled_filesystems = 'LocalFileSystem'"])
def test_a_ca_file_is_not_read_if_the_settings_forbid_it(con, start, tmp_path, setting):
    certificate = self_signed(tmp_path / "ours.pem", "IP:127.0.0.1")
    catalog = start(Catalog(certificate))
    con.execute(f"SET allowed_directories = ['{catalog.url}']; SET {setting}")
    with pytest.raises(duckdb.PermissionException):
        attach(con, catalog.url, f"CA_FILE {quote(certificate)}")
    assert catalog.connections == 0
