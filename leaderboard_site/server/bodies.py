"""Reads a request's body without holding a thread, within a size, a deadline and a budget."""

import threading
from collections.abc import Callable
from time import perf_counter

from leaderboard_site.server.exchange import OVERLOADED, Exchange
from leaderboard_site.server.granian_hook import Cancel, Message
from rankings.api import wire
from rankings.core.refusals import Refusal

Then = Callable[[bytes], None]

_BROKEN = wire.problem(Refusal("invalid", "The body was cut short, or its chunks are malformed."))


class BodyReader:
    """Reads the bodies of one kind of sender, so that no kind can use up another's budget.

    The budget is for all bodies that have partly arrived. One that comes in a single part, as a
    score or a login does, needs none of it.
    """

    def __init__(self, *, largest: int, seconds: float, budget: int) -> None:
        self.largest = largest
        self.seconds = seconds
        self._bytes_left = budget
        self._lock = threading.Lock()
        self._arriving: dict[_Body, float] = {}

    def read(self, exchange: Exchange, then: Then) -> None:
        """Calls `then` with the whole body, or else answers with why not."""
        if not exchange.body_unread:
            then(b"")
        elif declared_length(exchange) > self.largest:
            exchange.answer(wire.problem(wire.too_large(self.largest)))
        else:
            self._begin(_Body(self, exchange, then))

    def discard(self, exchange: Exchange, answer: wire.Answer) -> None:
        """Answers once the body has passed, since a browser follows no redirect before then."""
        self._begin(_DiscardedBody(self, exchange, lambda _: exchange.answer(answer)))

    def end_overdue(self) -> None:
        now = perf_counter()
        for body, deadline in self._arriving.copy().items():
            if deadline < now:
                late = f"The body did not arrive within {self.seconds:g} seconds."
                body.refuse(wire.problem(Refusal("too_slow", late)))

    def _begin(self, body: "_Body") -> None:
        self._arriving[body] = perf_counter() + self.seconds
        body.ask_for_more()

    def hold(self, body: "_Body", size: int) -> bool:
        """Takes `size` bytes from the budget, if it has them and the body is still wanted."""
        with self._lock:
            if size > self._bytes_left or body not in self._arriving:
                return False
            self._bytes_left -= size
            body.held += size
            return True

    def end(self, body: "_Body") -> bool:
        """True for the first caller only: a last part may race the deadline."""
        with self._lock:
            self._bytes_left += body.held
            body.held = 0
            return self._arriving.pop(body, None) is not None


def declared_length(exchange: Exchange) -> int:
    """The length that a request gives for its body; 0 for one in chunks."""
    chunked = b"transfer-encoding" in exchange.headers
    return 0 if chunked else int(exchange.headers.get(b"content-length", 0))


class _Body:
    __slots__ = ("_cancel", "_exchange", "_reader", "_received", "_then", "held")

    def __init__(self, reader: BodyReader, exchange: Exchange, then: Then) -> None:
        self._reader = reader
        self._exchange = exchange
        self._then = then
        self._received = bytearray()
        self._cancel: Cancel = None
        self.held = 0

    def ask_for_more(self) -> None:
        self._cancel = self._exchange.receive(self._on_message)

    def refuse(self, answer: wire.Answer) -> None:
        if self._reader.end(self):
            self._exchange.answer(answer)
            if self._cancel:
                self._cancel()

    def _on_message(self, message: Message) -> None:
        if message["type"] == "http.request":
            self._take(message["body"], is_last=not message["more_body"])
        else:
            self.refuse(_BROKEN)

    def _take(self, part: bytes, *, is_last: bool) -> None:
        self._received += part
        size = len(self._received)
        if size > self._reader.largest:
            self.refuse(wire.problem(wire.too_large(self._reader.largest)))
        # Granian tells of the end in a message of its own, which a known length can do without.
        elif is_last or 0 < size == declared_length(self._exchange):
            self._finish()
        elif self._reader.hold(self, len(part)):
            self.ask_for_more()
        else:
            self.refuse(OVERLOADED)

    def _finish(self) -> None:
        if self._reader.end(self):
            self._exchange.body_unread = False
            self._then(bytes(self._received))


class _DiscardedBody(_Body):
    __slots__ = ()

    def _take(self, part: bytes, *, is_last: bool) -> None:
        if is_last:
            self._finish()
        elif self._reader.hold(self, 0):
            self.ask_for_more()
