"""An HTTP proxy on loopback that loses answers, as a bad network does."""

import http.client
import itertools
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.servers import HOST

_FOR_ANY_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Retry-After",
}


class Seen(NamedTuple):
    at: float
    path: str
    body: bytes
    fault: str | dict | None


class Proxy(ThreadingHTTPServer):
    """Drops every third answer, unless it is given the faults for the next requests.

    Rostrum gets every request. A fault then decides what the client gets: `drop` closes the
    connection, `cut` does so halfway through the body, `hang` waits for the client to give up, and
    a mapping is an answer of the proxy's own.
    """

    request_queue_size = 64

    def __init__(self, upstream_port):
        super().__init__((HOST, 0), _Handler)
        self.upstream_port = upstream_port
        self.url = f"http://{HOST}:{self.server_port}"
        self._usual_faults = itertools.cycle([None, None, "drop"])
        self._lock = threading.Lock()
        self.expect(None)

    def expect(self, faults):
        self.seen = []
        self._faults = self._usual_faults if faults is None else iter(faults)

    def note(self, path, body):
        """Records a request, and gives its fault."""
        with self._lock:
            self.seen.append(Seen(time.monotonic(), path, body, next(self._faults, None)))
            return self.seen[-1].fault


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def relay(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # A browser's preflight is no request of the client's.
        fault = None if self.command == "OPTIONS" else self.server.note(self.path, sent)
        with closing(http.client.HTTPConnection(HOST, self.server.upstream_port)) as upstream:
            upstream.request(self.command, self.path, sent or None, dict(self.headers))
            answer = upstream.getresponse()
            status, headers, body = answer.status, dict(answer.getheaders()), answer.read()
        if isinstance(fault, dict):
            status, body = fault["status"], fault.get("body", "<html>").encode()
            headers = _FOR_ANY_ORIGIN | fault.get("headers", {})
        self.close_connection |= isinstance(fault, str)
        if fault == "hang":
            self.rfile.read()
        elif fault != "drop":
            self.answer(status, headers, body, len(body) // 2 if fault == "cut" else None)

    do_GET = do_POST = do_OPTIONS = relay  # noqa: N815

    def answer(self, status, headers, body, cut_at):
        self.send_response_only(status)
        for name, value in headers.items():
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:cut_at])


@contextmanager
def serving(server):
    """Runs one of the standard library's HTTP servers for the length of the block."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
