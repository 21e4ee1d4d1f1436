"""Stands between Winnow and a real server on the loopback interface, to count, delay and fail requests."""

import http.client
import json
import ssl
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def route(self):
        """The last segment of the path."""
        return urlsplit(self.target).path.rsplit("/", 1)[-1]

    @property
    def arguments(self):
        return dict(parse_qsl(urlsplit(self.target).query)) | json.loads(self.body or "{}")

    @property
    def lists_partitions(self):
        return "/partitions" in self.target


@dataclass
class Reply:
    status: int
    body: dict | bytes = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.protocol_version = "HTTP/1.1" if self.server.keeps_alive else "HTTP/1.0"

    def do_GET(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        proxy.requests.append(request)
        reply = proxy.intercept(request) or proxy.forward(request)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= self.command != "HEAD" and len(body) != int(
            reply.headers.get("Content-Length", len(body))
        )

    def do_HEAD(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def do_PUT(self):
        self.do_GET()

    def do_DELETE(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


class Proxy(ThreadingHTTPServer):
    """`intercept` is given each request. It returns a reply, or None to let the real server answer."""

    request_queue_size = 128

    def __init__(self, upstream, certificate=None, keeps_alive=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.keeps_alive = keeps_alive
        self.upstream = urlsplit(upstream).netloc
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.intercept = lambda request: None
        self.closed = threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def forward(self, request):
        connection = http.client.HTTPConnection(self.upstream)
        connection.request(request.method, request.target, request.body or None, request.headers)
        response = connection.getresponse()
        passed_on = ["ETag", "Last-Modified", "Content-Range", *["Content-Length"] * (request.method == "HEAD")]
        headers = {name: value for name in passed_on if (value := response.getheader(name))}
        reply = Reply(response.status, response.read(), headers)
        connection.close()
        return reply

    def listings(self):
        return [request for request in self.requests if request.lists_partitions]

    def handle_error(self, request, client_address):
        """A client that gives up, or distrusts the certificate, is what some tests want."""

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()


def self_signed(path, subject):
    """Writes a certificate for a name such as `IP:127.0.0.1`, with its key beside it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path.with_suffix(".key")]
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName={subject}"]
    subprocess.run(["openssl", "req", "-x509", *key, *names, "-out", path], check=True, capture_output=True)
    return path
