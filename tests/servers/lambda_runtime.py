"""Lambda's runtime API on loopback, with AWS's own client as the process that it freezes."""

import json
import os
import queue
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests import servers

HANG_SECONDS = 90


class FunctionError(Exception):
    """The function failed to start, raised, or hung."""


class Instance:
    """One instance of a function. It runs only from the start of a call until it asks for more."""

    def __init__(self, api: "_RuntimeApi", process: subprocess.Popen[bytes]) -> None:
        self._api, self._process = api, process
        self.pid = process.pid
        self._is_started = False

    def invoke(self, event: object, seconds: float = HANG_SECONDS) -> Any:
        """`seconds` is the limit that the function is told. Only one that hangs is killed."""
        if not self._is_started:
            self._wait_until_idle()
            self._is_started = True
        self._api.events.put((event, time.time() + seconds))
        self._process.send_signal(signal.SIGCONT)
        kind, result = self._next_report()
        self._wait_until_idle()
        if kind == "error":
            raise FunctionError(result)
        return result

    def _wait_until_idle(self) -> None:
        kind, error = self._next_report()
        if kind != "next":
            raise FunctionError(error["errorMessage"])
        self._freeze()

    @contextmanager
    def thawed(self) -> Iterator[None]:
        self._process.send_signal(signal.SIGCONT)
        yield
        self._freeze()

    def _freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self.pid, os.WUNTRACED)

    def _next_report(self) -> tuple[str, Any]:
        try:
            return self._api.reports.get(timeout=HANG_SECONDS)
        except queue.Empty:
            self._process.kill()
            raise FunctionError("Timed out") from None


class _RuntimeApi(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__((servers.HOST, 0), _Handler)
        # An event with its deadline; None when there will be no more.
        self.events: queue.Queue[tuple[object, float] | None] = queue.Queue()
        # The last word of each path that the client asks for, and its body.
        self.reports: queue.Queue[tuple[str, Any]] = queue.Queue()


class _Handler(BaseHTTPRequestHandler):
    server: _RuntimeApi
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        """/runtime/invocation/next"""
        self.server.reports.put(("next", None))
        if call := self.server.events.get():
            event, deadline = call
            headers = {
                "Lambda-Runtime-Aws-Request-Id": secrets.token_hex(8),
                "Lambda-Runtime-Deadline-Ms": str(int(deadline * 1000)),
                "Content-Type": "application/json",
            }
            self._answer(200, json.dumps(event).encode(), headers)

    def do_POST(self) -> None:
        """/runtime/init/error, and /runtime/invocation/ID/ and then response or error"""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.reports.put((self.path.rpartition("/")[2], json.loads(body)))
        self._answer(202, b"", {})

    def _answer(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def instance_of(module: str, settings: Mapping[str, str]) -> Iterator[Instance]:
    """Starts the handler in `leaderboard_site.aws_lambda.<module>`."""
    handler = f"leaderboard_site.aws_lambda.{module}.handler"
    command = [sys.executable, "-m", "awslambdaric", handler]
    with _RuntimeApi() as api:
        threading.Thread(target=api.serve_forever, args=(0.02,), daemon=True).start()
        own = {"AWS_LAMBDA_RUNTIME_API": f"{servers.HOST}:{api.server_port}"}
        with subprocess.Popen(command, env=servers.environment({**settings, **own})) as process:
            try:
                yield Instance(api, process)
            finally:
                process.kill()
                api.events.put(None)
                api.shutdown()
