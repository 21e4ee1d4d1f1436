"""A REST catalog with one empty database, and an HTTP proxy that tunnels to it. Both are on the loopback interface."""

import select
import socket

from support.java_paimon import TOKEN
from support.proxy import Proxy, Reply

WITH_TOKEN = f"TOKEN '{TOKEN}'"
BEARER = f"Bearer {TOKEN}"


class Catalog(Proxy):
    """It also answers for any other host, when it is asked as a proxy."""

    def __init__(self, certificate=None):
        super().__init__("", certificate, keeps_alive=True)
        self.config = {}
        self.connections = 0

    def forward(self, request):
        return Reply(200, {"config": self.config, "databases": {"databases": ["db"]}}.get(request.route, {}))

    def process_request(self, request, client_address):
        self.connections += 1
        super().process_request(request, client_address)

    def tokens(self):
        return {request.headers.get("authorization") for request in self.requests}


class Tunnel(Proxy):
    """Answers each CONNECT with a connection to `server`, whichever host it names. `heads` is all that it can read."""

    def __init__(self, server):
        super().__init__("")
        self.target = server.server_address
        self.heads = []

    def finish_request(self, request, client_address):
        with request.makefile("rb") as lines:
            self.heads.append(b"".join(iter(lambda: lines.readline().strip(b"\r\n"), b"")).decode())
        with socket.create_connection(self.target) as server:
            request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {request: server, server: request}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


def attach(con, url, options=""):
    con.execute(f"ATTACH OR REPLACE '{url}' AS w (TYPE paimon{options and ', ' + options})")
    return con


def databases(con):
    return [
        name for (name,) in con.sql("SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'w'").fetchall()
    ]
