"""The client of REST catalogs, on the system's libcurl: TLS, proxies, headers, and replies that go wrong."""

import base64
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import winnow
from paimon.session import failure
from rest.empty_catalog import BEARER, WITH_TOKEN, Catalog, Tunnel, attach, databases
from support import quote
from support.java_paimon import TOKEN
from support.proxy import Reply, self_signed

AUTHORITY = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"]


def issue(path, extensions, issuer=None):
    """Writes a certificate, followed by its issuer's, with its key beside it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path.with_suffix(".key")]
    signer = ["-CA", issuer, "-CAkey", issuer.with_suffix(".key")] if issuer else []
    names = ["-subj", f"/CN={path.stem}", *(f"-addext={each}" for each in extensions)]
    command = ["openssl", "req", "-x509", "-config", os.devnull, *key, *signer, *names]
    path.write_bytes(
        subprocess.run(command, check=True, capture_output=True).stdout + (issuer.read_bytes() if issuer else b"")
    )
    return path


def run(script, **environment):
    """What a new process prints."""
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def certificate(tmp_path):
    return self_signed(tmp_path / "ours.pem", "IP:127.0.0.1,DNS:catalog.invalid")


@pytest.fixture
def secure(start, certificate):
    return start(Catalog(certificate))


def test_only_a_catalog_needs_libcurl(catalog, tmp_path):
    (tmp_path / "libcurl.so.4").touch()
    (tmp_path / "default.db").mkdir()
    script = f"""
import duckdb, winnow
con = winnow.connect()
con.execute("ATTACH '{tmp_path}' AS folder (TYPE paimon)")
try:
    con.execute("ATTACH '{catalog.url}' AS w (TYPE paimon)")
except duckdb.IOException as error:
    print(error)
"""
    assert "needs the system's libcurl" in run(script, LD_LIBRARY_PATH=str(tmp_path))


@pytest.mark.parametrize("critical", ["", "critical,"])
@pytest.mark.parametrize("permitted", ["localhost", "corp.invalid"])
def test_an_authority_vouches_only_for_the_names_that_it_may(con, start, tmp_path, critical, permitted):
    root = issue(tmp_path / "root.pem", AUTHORITY)
    middle = issue(tmp_path / "middle.pem", [*AUTHORITY, f"nameConstraints={critical}permitted;DNS:{permitted}"], root)
    server = start(Catalog(issue(tmp_path / "leaf.pem", ["subjectAltName=DNS:localhost"], middle)))
    arguments = con, f"https://localhost:{server.server_port}", f"CA_FILE {quote(root)}"
    if permitted == "localhost":
        assert databases(attach(*arguments)) == ["db"]
    else:
        assert "certificate is refused" in failure(attach, *arguments)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_the_environment_names_whom_to_trust_unless_a_ca_file_does(con, secure, certificate, monkeypatch, variable):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    assert "certificate is refused" in failure(attach, con, secure.url)
    subprocess.run(["openssl", "rehash", certificate.parent], check=True)
    monkeypatch.setenv(variable, str(certificate if variable == "SSL_CERT_FILE" else certificate.parent))
    assert databases(attach(con, secure.url)) == ["db"]
    other = self_signed(certificate.with_name("other.pem"), "IP:127.0.0.1")
    assert "certificate is refused" in failure(attach, con, secure.url, f"CA_FILE {quote(other)}")


def test_a_ca_file_is_read_once(con, secure, certificate):
    secure.keeps_alive = False
    attach(con, secure.url, f"CA_FILE {quote(certificate)}")
    certificate.unlink()
    assert databases(con) == ["db"]
    assert secure.connections > 1


@pytest.mark.parametrize("text", [None, "", "no certificate"])
def test_a_bad_ca_file_is_named(con, secure, tmp_path, text):
    file = tmp_path / "bad.pem"
    if text is not None:
        file.write_text(text)
    assert str(file) in failure(attach, con, secure.url, f"CA_FILE {quote(file)}")


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy"])
def test_a_variable_names_the_proxy(catalog, monkeypatch, variable):
    monkeypatch.setenv(variable, catalog.url)
    with winnow.connect() as con:
        assert databases(attach(con, "http://catalog.invalid")) == ["db"]
    assert catalog.requests[0].target == "http://catalog.invalid/v1/config"


@pytest.mark.parametrize("variable", ["https_proxy", "HTTPS_PROXY", "HTTP_PROXY"])
def test_https_is_tunnelled_so_the_proxy_sees_no_token(secure, catalog, start, certificate, monkeypatch, variable):
    tunnel = start(Tunnel(secure))
    monkeypatch.setenv("HTTP_PROXY", catalog.url)
    monkeypatch.setenv(variable, tunnel.url)
    with winnow.connect() as con:
        attach(con, "https://catalog.invalid", f"{WITH_TOKEN}, CA_FILE {quote(certificate)}")
    (head,) = tunnel.heads
    assert head.startswith("CONNECT catalog.invalid:443 ")
    assert TOKEN not in head
    assert (secure.tokens(), catalog.connections) == ({BEARER}, 0)


def test_the_settings_name_the_proxy_of_each_request(con, catalog, start, monkeypatch):
    later = start(Catalog())
    monkeypatch.setenv("http_proxy", catalog.url)
    attach(con, "http://catalog.invalid")
    con.execute(f"SET http_proxy = '127.0.0.1:{later.server_port}'")
    con.execute("SET http_proxy_username = 'me'; SET http_proxy_password = 'p@ss:word'")
    assert databases(con) == ["db"]
    assert [request.route for request in catalog.requests] == ["config"]
    assert later.requests[0].headers["proxy-authorization"] == "Basic " + base64.b64encode(b"me:p@ss:word").decode()


def test_no_proxy_holds_against_the_setting(con, catalog, start, monkeypatch):
    proxy = start(Catalog())
    con.execute(f"SET http_proxy = '{proxy.url}'")
    url = f"http://127.1:{catalog.server_port}"  # Winnow doesn't know this spelling of the loopback address.
    attach(con, url)
    assert (len(proxy.requests), len(catalog.requests)) == (1, 0)
    monkeypatch.setenv("no_proxy", "*")
    attach(con, url)
    assert (len(proxy.requests), len(catalog.requests)) == (1, 1)


def test_a_malformed_proxys_password_is_not_repeated(con):
    con.execute("SET http_proxy = 'http://me:hunter2@127.0.0.1:port'")
    message = failure(attach, con, "http://catalog.invalid")
    assert "proxy" in message
    assert "hunter2" not in message


def test_the_headers_of_the_catalogs_config_are_sent(con, catalog):
    catalog.config = {
        "defaults": {"header.X-Kept": "a b", "header.X-Changed": "a", "header.X-Removed": "a", "X-Plain": "a"},
        "overrides": {"header.X-Changed": 2, "header.X-Removed": None, "header.X-Empty": "", "header.user-agent": "b"},
    }
    assert databases(attach(con, catalog.url)) == ["db"]
    headers = catalog.requests[-1].headers
    assert {name: headers[name] for name in headers if name.startswith("x-")} == {
        "x-kept": "a b",
        "x-changed": "2",
        "x-empty": "",
    }
    assert headers["user-agent"] == "b"


@pytest.mark.parametrize(("name", "value"), [("X-A", "a\r\nX-B: b"), ("X-A: a", "b"), ("", "a")])
def test_a_malformed_header_is_an_error(con, catalog, name, value):
    catalog.config = {"defaults": {f"header.{name}": value}}
    assert f'header "{name}"' in failure(attach, con, catalog.url)


def test_a_connection_serves_many_requests(con, secure, certificate):
    attach(con, secure.url, f"CA_FILE {quote(certificate)}")
    assert databases(con) == databases(con) == ["db"]
    assert secure.connections == 1


def test_threads_share_a_catalog(con, catalog):
    attach(con, catalog.url)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(databases, [con.cursor() for _ in range(32)])) == [["db"]] * 32


def test_a_forked_process_leaves_its_parents_connection_alone(secure, certificate):
    script = f"""
import os, winnow
con = winnow.connect(config={{"threads": 1}})
con.execute("ATTACH '{secure.url}' AS w (TYPE paimon, CA_FILE '{certificate}')")
child = os.fork()
if child:
    os.waitpid(child, 0)
print(con.sql("SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'w'").fetchall())
con.execute("DETACH w")
"""
    assert run(script) == "[('db',)]\n" * 2
    assert secure.connections == 2


@pytest.mark.parametrize("location", ["moved", "/v1/moved#part", "{url}/v1/moved"])
def test_a_redirect_within_the_server_is_followed(con, catalog, location):
    moved = Reply(301, headers={"Location": location.format(url=catalog.url)})
    catalog.intercept = lambda request: moved if request.route == "config" else None
    attach(con, catalog.url, WITH_TOKEN)
    assert [request.target for request in catalog.requests] == ["/v1/config", "/v1/moved"]
    assert catalog.tokens() == {BEARER}


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (Reply(302, headers={"Location": "/again"}), "more than 5 redirects", 6),
        (Reply(302), "location is missing", 1),
        (Reply(200, b"{", {"Content-Length": 2}), "tried 4 times", 4),
        (Reply(200, b"{", {"Content-Length": 1 << 40}), "larger than 256 MiB", 1),
        (Reply(200, {}, {f"X-{i}": "x" * 50_000 for i in range(30)}), "(?i)headers", None),
    ],
    ids=["loop", "no location", "cut short", "long body", "long headers"],
)
def test_a_bad_reply_is_an_error(con, catalog, reply, cause, requests):
    catalog.intercept = lambda request: reply
    with pytest.raises(duckdb.IOException, match=cause):
        attach(con, catalog.url)
    assert requests in (None, len(catalog.requests))


def test_a_request_times_out_and_the_next_one_works(con, catalog):
    attach(con, catalog.url, "TIMEOUT 1")
    catalog.intercept = lambda request: catalog.closed.wait() and None
    assert "timed out after 1000 ms" in failure(databases, con)
    catalog.intercept = lambda request: None
    assert databases(con) == ["db"]


@pytest.mark.parametrize("is_silent", [True, False], ids=["waiting for a reply", "waiting to try again"])
def test_a_request_is_interrupted(con, catalog, is_silent):
    def interrupt(request):
        con.interrupt()
        return catalog.closed.wait() and None if is_silent else Reply(503, headers={"Retry-After": 5})

    catalog.intercept = interrupt
    with pytest.raises(duckdb.InterruptException):
        attach(con, catalog.url)
    assert len(catalog.requests) == 1
