"""One request and its answer. Any thread may use it."""

import threading
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

from leaderboard_site.monitoring import request_metrics
from leaderboard_site.server import granian_hook
from leaderboard_site.server.deadlines import STALLED_CLIENT_SECONDS
from leaderboard_site.server.granian_hook import Cancel, Message, send
from rankings.api import wire
from rankings.core.refusals import Refusal

LONGEST_WAIT_SECONDS = 5.0
OVERLOADED = wire.problem(Refusal("unavailable", "The server is overloaded. Try again."))


def _start_message(status: int, headers: wire.Headers) -> Message:
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    return {"type": "http.response.start", "status": status, "headers": encoded}


_USUAL_START = _start_message(200, wire.JSON_HEADERS)


def _without_caching(headers: wire.Headers) -> wire.Headers:
    others = [pair for pair in headers if pair[0].lower() != "cache-control"]
    return [*others, ("cache-control", wire.NO_STORE)]


def _ignore() -> None:
    pass


class Exchange:
    __slots__ = ("_answered", "_protocol", "body_unread", "headers", "label", "scope", "started")

    def __init__(self, protocol: Any, scope: Message) -> None:
        self._protocol = protocol
        self._answered = False
        self.scope = scope
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        # Until it is read, the connection cannot carry another request.
        self.body_unread = (
            self.headers.get(b"content-length", b"0") != b"0"
            or b"transfer-encoding" in self.headers
        )
        self.label = "other"
        self.started = perf_counter()

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode("latin-1")

    def is_overdue(self) -> bool:
        return perf_counter() - self.started > LONGEST_WAIT_SECONDS

    def receive(self, then: Callable[[Message], None]) -> Cancel:
        """Asks for the body's next part. Returns what cancels that, unless it has come already."""
        return granian_hook.receive(self._protocol, then)

    def answer(self, answer: wire.Answer) -> None:
        """Does nothing if the client has hung up, or has had an answer."""
        if self._start(answer.status, answer.headers):
            send(self._protocol, {"type": "http.response.body", "body": answer.body}, _ignore)

    def send_file(self, headers: wire.Headers, path: str) -> None:
        """Leaves the sending to Granian, so that a slow client holds no thread."""
        if self._start(200, headers):
            send(self._protocol, {"type": "http.response.pathsend", "path": path}, _ignore)

    def stream(self, status: int, headers: wire.Headers, parts: Iterable[bytes]) -> None:
        """Waits for the client between parts. A body that breaks off is not ended as if whole."""
        self._start(status, headers)
        gone = threading.Event()
        self._watch_for_hang_up(gone)
        try:
            for part in parts:
                if gone.is_set():
                    raise ConnectionError
                self._send_part(part, more_body=True)
            self._send_part(b"", more_body=False)
        finally:
            granian_hook.close(self._protocol)

    def _start(self, status: int, headers: wire.Headers) -> bool:
        if self._answered:
            return False
        self._answered = True
        if b"authorization" in self.headers and self.scope["method"] == "GET":
            headers = _without_caching(headers)
        if self.body_unread:
            headers = [*headers, ("connection", "close")]
        is_usual = headers is wire.JSON_HEADERS and status == 200
        start = _USUAL_START if is_usual else _start_message(status, headers)
        send(self._protocol, start, _ignore)
        request_metrics.count(
            self.label, self.scope["method"], status, perf_counter() - self.started
        )
        return True

    def _watch_for_hang_up(self, gone: threading.Event) -> None:
        def take(message: Message) -> None:
            if message["type"] == "http.disconnect":
                gone.set()
            else:
                self._watch_for_hang_up(gone)

        self.receive(take)

    def _send_part(self, part: bytes, *, more_body: bool) -> None:
        sent = threading.Event()
        message = {"type": "http.response.body", "body": part, "more_body": more_body}
        try:
            cancel = send(self._protocol, message, sent.set)
        except RuntimeError as error:
            raise ConnectionError from error
        if cancel and not sent.wait(STALLED_CLIENT_SECONDS):
            cancel()
            raise TimeoutError
