"""Iceberg's own REST server, with SeaweedFS behind it. It checks no login and vends no keys, so a proxy does."""

import json
from urllib.parse import parse_qsl

import duckdb
import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

import winnow
from support import quote, s3_server
from support.proxy import Proxy, Reply

SECRET = "hush-4c1e"
ROWS = [{"id": id_, "p": "a b+é/="} for id_ in range(4)]
REFUSED = Reply(401, {"error": {"message": "who are you?", "type": "NotAuthorizedException", "code": 401}})


def keys_for(url, secret=s3_server.KEY):
    return {
        "s3.endpoint": url,
        "s3.access-key-id": s3_server.KEY,
        "s3.secret-access-key": secret,
        "client.region": "x-1",
    }


@pytest.fixture(scope="module")
def served(hadoop, tmp_path_factory):
    return hadoop.java.serve(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def table(served):
    table = served.create({"id": "int", "p": "string"}, "p", name=["a b", "in+ner", "T#1 é"])
    table.call("tag", name="june", snapshot=table.append(ROWS))
    table.delete_positions(2)
    return table


@pytest.fixture(scope="module")
def remote(hadoop, s3, tmp_path_factory):
    """A table on S3, with deletes of both kinds."""
    options = {
        "warehouse": "s3://lake/w",
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.path-style-access": "true",
    }
    catalog = hadoop.java.serve(tmp_path_factory.mktemp("remote"), **options, **keys_for(s3.url))
    table = catalog.create({"id": "int", "p": "string"}, "p", version=3)
    table.append(ROWS)
    table.delete_positions(4)
    table.delete_keys("id", ROWS[:1])
    return table


@pytest.fixture
def front(served):
    with Proxy(served.location) as proxy:
        yield proxy


def attach(front, options=""):
    return f"ATTACH OR REPLACE '{front.url}' AS w (TYPE winnow_iceberg{options and ', ' + options})"


def count(iceberg, table):
    [(rows,)] = iceberg.rows(f"SELECT count(id) FROM {table.sql()}")
    return rows


def with_reply(front, route, edit):
    """Has `edit` change the JSON of each reply of the real server to a route."""

    def intercept(request):
        if request.route != route:
            return None
        body = json.loads(front.forward(request).body)
        edit(body)
        return Reply(200, body)

    front.intercept = intercept


def is_signed(signer, request, url):
    """Whether AWS's own library gives the request the same signature."""
    authorization = request.headers["authorization"]
    names = authorization.split("SignedHeaders=")[1].split(",")[0].split(";")
    path, _, query = request.target.partition("?")
    parameters = dict(parse_qsl(query, keep_blank_values=True))
    again = AWSRequest(request.method, url + path, {name: request.headers[name] for name in names}, params=parameters)
    again.context["timestamp"] = request.headers["x-amz-date"]
    return authorization.endswith(
        signer.signature(signer.string_to_sign(again, signer.canonical_request(again)), again)
    )


def test_nested_namespaces_and_odd_names(iceberg, served, table):
    iceberg.con.execute(served.attach("WAREHOUSE 'sales'"))
    assert iceberg.view(table.sql(), table.read()).same() == 2
    assert iceberg.view(f"{table.sql()} AT (VERSION => 'june')", table.read("june")).same() == 4
    assert iceberg.rows(f"SELECT count(*) FROM {table.sql('$snapshots')}") == [(2,)]
    assert iceberg.rows('SELECT count(*) FROM w."A B.IN+NER"."t#1 é"') == [(2,)]
    assert ("a b.in+ner", "T#1 é") in iceberg.rows("SELECT schema, name FROM (SHOW ALL TABLES)")
    assert "does not exist" in iceberg.error('FROM w."a b".absent')
    iceberg.con.execute(f"ATTACH 'sales' AS other (TYPE winnow_iceberg, ENDPOINT '{served.location}')")
    assert iceberg.rows(f"SELECT count(*) FROM other{table.sql()[1:]}") == [(2,)]


def test_paging(iceberg, served, front):
    for number in range(5):
        served.create({"id": "int"}, name=["paged", f"t{number}"])

    def shrink_pages(request):
        request.target = request.target.replace("pageSize=1000", "pageSize=2")

    front.intercept = shrink_pages
    iceberg.con.execute(attach(front))
    assert iceberg.rows("SHOW TABLES FROM w.paged") == [(f"t{number}",) for number in range(5)]
    assert {request.arguments.get("pageToken") for request in front.requests} >= {"2", "4"}
    front.intercept = lambda request: Reply(200, {"namespaces": [], "next-page-token": "again"})
    assert "pages never end" in iceberg.error("SHOW ALL TABLES")


def test_the_configuration_gives_a_prefix_and_headers_but_no_other_server(iceberg, front, table):
    def intercept(request):
        if request.route == "config":
            overrides = {"prefix": "ws/a%3Ab", "header.X-Tenant": "t", "namespace-separator": "%2E"}
            return Reply(200, {"defaults": {"prefix": "x", "uri": "http://127.0.0.1:1"}, "overrides": overrides})
        assert (request.headers["x-tenant"], request.target[:13]) == ("t", "/v1/ws/a%3Ab/")
        request.target = request.target.replace("/ws/a%3Ab", "")
        return None

    front.intercept = intercept
    iceberg.con.execute(attach(front))
    assert count(iceberg, table) == 2


def test_a_bearer_token(iceberg, front, table):
    front.intercept = lambda request: None if request.headers.get("authorization") == f"Bearer {SECRET}" else REFUSED
    assert "HTTP 401: who are you? (no token was sent" in iceberg.error(attach(front))
    iceberg.con.execute(f"CREATE SECRET (TYPE winnow_iceberg, TOKEN '{SECRET}', SCOPE '{front.url}'); {attach(front)}")
    assert count(iceberg, table) == 2


class Tokens:
    """An OAuth server, and the check of its newest token."""

    def __init__(self, front, expires_in):
        self.forms, self.expires_in, self.is_revoked = [], expires_in, False
        front.intercept = self.answer

    def answer(self, request):
        if request.route == "tokens":
            self.forms.append(dict(parse_qsl(request.body.decode())))
            self.is_revoked = False
            return Reply(200, {"access_token": f"t{len(self.forms)}", "expires_in": self.expires_in})
        is_current = request.headers["authorization"] == f"Bearer t{len(self.forms)}" and not self.is_revoked
        return None if is_current else REFUSED


def test_oauth_against_icebergs_own_server(iceberg, front, table):
    iceberg.con.execute(attach(front, f"CLIENT_ID 'me', CLIENT_SECRET '{SECRET}'"))
    assert count(iceberg, table) == 2
    assert front.requests[-1].headers["authorization"] == "Bearer client-credentials-token:sub=me"


def test_a_token_is_renewed_when_it_is_due_or_refused(iceberg, front, table):
    tokens = Tokens(front, expires_in=3600)
    with Proxy(front.url) as elsewhere:
        login = (
            f"CLIENT_ID 'a&b', CLIENT_SECRET '{SECRET}', OAUTH2_SCOPE 'r w', OAUTH2_SERVER_URI '{elsewhere.url}/tokens'"
        )
        iceberg.con.execute(f"CREATE SECRET s (TYPE winnow_iceberg, {login}); {attach(front, 'SECRET s')}")
        assert count(iceberg, table) == 2
        assert tokens.forms == [
            {"grant_type": "client_credentials", "client_id": "a&b", "client_secret": SECRET, "scope": "r w"}
        ]
        tokens.is_revoked, tokens.expires_in = True, 0
        assert (count(iceberg, table), len(tokens.forms)) == (2, 2)
        front.requests.clear()
        assert (count(iceberg, table), front.requests[0].route) == (2, "tokens")
        assert len(elsewhere.requests) == len(tokens.forms)
    assert SECRET not in str(iceberg.rows("FROM duckdb_secrets()") + iceberg.rows("FROM duckdb_databases()"))


def test_a_secret_goes_to_no_oauth_server_outside_its_scope(iceberg, front):
    login = f"CLIENT_ID 'me', CLIENT_SECRET 'x', SCOPE '{front.url}'"
    iceberg.con.execute(f"CREATE SECRET s (TYPE winnow_iceberg, {login})")
    with Proxy(front.url) as other:
        assert "not for that OAUTH2_SERVER_URI" in iceberg.error(attach(front, f"OAUTH2_SERVER_URI '{other.url}/t'"))
        assert other.requests == []
    front.intercept = lambda request: Reply(200, {"access_token": "t"})
    iceberg.con.execute(attach(front, f"SECRET s, CLIENT_SECRET 'y', OAUTH2_SERVER_URI '{front.url}/o/token/?a=b'"))
    assert (front.requests[0].target, front.requests[0].body.split(b"&")[1:3]) == (
        "/o/token/?a=b",
        [b"client_id=me", b"client_secret=y"],
    )


def test_a_forbidden_namespace_hides_only_its_own_tables(iceberg, served, front, table):
    served.create({"id": "int"}, name=["hr", "pay"])
    iceberg.con.execute(attach(front))
    front.intercept = lambda request: Reply(403) if "/hr/tables" in request.target else None
    names = [name for (name,) in iceberg.rows("SELECT name FROM (SHOW ALL TABLES)")]
    assert (table.name[-1] in names, "pay" in names) == (True, False)
    assert "HTTP 403" in iceberg.error("FROM w.hr.pay")


def test_a_client_secret_is_not_repeated_nor_sent_in_the_clear(iceberg, front):
    front.intercept = lambda request: Reply(400, {"error": "invalid_client", "error_description": f"{SECRET} is wrong"})
    assert "HTTP 400: *** is wrong" in iceberg.error(attach(front, f"CLIENT_SECRET '{SECRET}'"))
    in_the_clear = attach(front, f"CLIENT_SECRET '{SECRET}', OAUTH2_SERVER_URI 'http://login.invalid/tokens'")
    assert "Cannot send the client secret" in iceberg.error(in_the_clear)


@pytest.mark.parametrize("from_variables", [False, True])
def test_sigv4(iceberg, front, table, monkeypatch, from_variables):
    signer = SigV4Auth(Credentials("id", SECRET * 9, "session"), "glue", "eu-west-3")
    front.intercept = lambda request: None if is_signed(signer, request, front.url) else REFUSED
    keys = {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": SECRET * 9, "SESSION_TOKEN": "session"}
    options = "AUTHORIZATION_TYPE 'sigv4', SIGV4_SERVICE 'glue', SIGV4_REGION 'eu-west-3', WAREHOUSE 'arn:a/b c'"
    for name, value in keys.items():
        monkeypatch.setenv(f"AWS_{name}", value if from_variables else "other")
        options += "" if from_variables else f", {name} '{value}'"
    iceberg.con.execute(attach(front, options))
    assert count(iceberg, table) == 2
    assert iceberg.rows("FROM (SHOW ALL TABLES) WHERE database = 'w'")
    assert {request.headers["x-amz-security-token"] for request in front.requests} == {"session"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"scan-planning-mode": "server"}, "scan-planning-mode"),
        ({"s3.remote-signing-enabled": "true"}, "remote signing"),
    ],
)
def test_what_a_catalog_may_demand_is_refused(iceberg, front, table, config, cause):
    iceberg.con.execute(attach(front))
    with_reply(front, "T%231%20%C3%A9", lambda body: body.update(config=config))
    assert cause in iceberg.error(f"FROM {table.sql()}")


def test_a_view_is_refused(iceberg, front, table):
    iceberg.con.execute(attach(front))
    front.intercept = lambda request: Reply(200, {}) if "/views/" in request.target else None
    assert "an Iceberg view" in iceberg.error(f"FROM {table.sql('2')}")


def test_the_users_own_keys(iceberg, s3, remote):
    iceberg.con.register_filesystem(s3_server.client(s3.url))
    iceberg.con.execute(remote.catalog.attach())
    for source in remote.sql(), f"read_iceberg({quote(remote.call('locate'))})":
        assert iceberg.view(source, remote.read()).same() == 2


@pytest.fixture
def vending(iceberg, s3, remote):
    """The catalog, which is attached, and the store."""
    with Proxy(remote.catalog.location) as catalog, Proxy(s3.url) as store:
        iceberg.con.execute(attach(catalog, f"TOKEN '{SECRET}'"))
        yield catalog, store


def vend(catalog, table, *secrets, url):
    """Each reply has the next of the secrets, and then the last one."""
    left = list(secrets)

    def add_keys(body):
        own = keys_for(url, left.pop(0) if len(left) > 1 else left[0])
        others = keys_for(url, "for other paths")
        prefixes = {"s3": others, table.location: own, table.location + "/other": others}
        body["storage-credentials"] = [{"prefix": prefix, "config": keys} for prefix, keys in prefixes.items()]

    with_reply(catalog, table.name[-1], add_keys)


def test_vended_keys_serve_their_table_alone(iceberg, remote, vending):
    catalog, store = vending
    vend(catalog, remote, s3_server.KEY, url=store.url)
    assert iceberg.view(remote.sql(), remote.read()).same() == 2
    assert iceberg.rows(f"SELECT count(*) FROM {remote.sql('$files')}") == [(3,)]
    assert catalog.requests[-1].headers["x-iceberg-access-delegation"] == "vended-credentials"
    signer = S3SigV4Auth(Credentials(s3_server.KEY, s3_server.KEY), "s3", "x-1")
    assert all(is_signed(signer, request, store.url) and SECRET not in str(request) for request in store.requests)

    shown = [iceberg.plan("FROM t"), winnow.explain(iceberg.con, "FROM t"), iceberg.rows("FROM winnow_scan_history()")]
    assert s3_server.KEY not in "".join(map(str, shown))
    assert iceberg.rows("FROM duckdb_secrets()") == []
    iceberg.set(autoload_known_extensions=False)
    assert "httpfs" in iceberg.error(f"FROM read_iceberg({quote(remote.call('locate'))})")

    # What one login has cached doesn't serve another.
    iceberg.con.execute(attach(catalog))
    vend(catalog, remote, SECRET, url=store.url)
    message = iceberg.error("SELECT count(*) FROM t")
    assert "HTTP 403 SignatureDoesNotMatch" in message
    assert SECRET not in message
    assert s3_server.KEY not in message


def test_keys_that_have_expired_are_asked_for_again(iceberg, remote, vending):
    catalog, store = vending
    vend(catalog, remote, "expired", s3_server.KEY, url=store.url)
    assert count(iceberg, remote) == 2


def test_keys_in_a_tables_config_and_a_second_query_from_the_cache(iceberg, remote, vending):
    catalog, store = vending
    with_reply(catalog, remote.name[-1], lambda body: body.update(config=keys_for(store.url)))
    assert count(iceberg, remote) == 2
    store.requests.clear()
    assert (count(iceberg, remote), len(store.requests)) == (2, 1)


@pytest.mark.parametrize(
    "setting",
    ["disabled_filesystems = 'S3FileSystem'", "allowed_directories = ['{}', '{}']; SET enable_external_access = false"],
)
def test_vended_keys_get_round_no_restriction(iceberg, remote, vending, setting):
    catalog, store = vending
    vend(catalog, remote, s3_server.KEY, url=store.url)
    assert count(iceberg, remote) == 2
    iceberg.con.execute(f"SET {setting.format(catalog.url, store.url)}")
    with pytest.raises(duckdb.PermissionException):
        count(iceberg, remote)


def test_the_latest_rows_of_a_folder_on_s3_take_few_requests(iceberg, hadoop, s3):
    table = hadoop.create({"day": "date", "n": "int"}, "day")
    for day in range(1, 13):
        table.append([{"day": f"2025-01-{day:02}", "n": n} for n in range(3)])
    s3.files.put(f"{table.path}/", "lake/copy/", recursive=True)
    iceberg.set(threads=1)
    with Proxy(s3.url) as store:
        iceberg.con.register_filesystem(s3_server.client(store.url))
        sql = "SELECT day::VARCHAR, n FROM read_iceberg('s3://lake/copy') ORDER BY day DESC, n LIMIT 4"
        assert iceberg.rows(sql)[-1] == ("2025-01-11", 0)
        # The hint, the metadata and the list take eight, each manifest and data file one, and so does a missing index.
        assert len(store.requests) == 8 + 2 + 2 + 1
    iceberg.con.unregister_filesystem("s3")
    iceberg.con.register_filesystem(s3_server.client(s3.url))
    [newest] = s3.files.glob("lake/copy/data/day=2025-01-12/*.parquet")
    s3.files.pipe(newest, s3.files.cat(newest) * 2)
    assert "another size" in iceberg.error(sql)
