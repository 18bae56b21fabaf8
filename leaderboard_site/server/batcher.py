"""Passes the requests that arrive while a call is out to the next call, as one list.

The cost of a write or a read is mostly per round trip, not per score. No request waits for a
timer: a lone one goes at once, and lists grow only as far as the load makes them.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

from leaderboard_site.server.exchange import OVERLOADED, Exchange
from rankings.api.wire import Answer, Answerer, Call, problem

MOST_WAITING = 4096
MOST_BYTES_WAITING = 64 * 1024 * 1024
MOST_IN_A_LIST = 200
BYTES_IN_A_LIST = 16 * 1024
# A call that has been out this long is held up by something, and the rest need not wait for it.
PATIENCE_SECONDS = 0.05
_CROWD_FADING = 0.95
# Of a fair share.
_WORTH_A_ROUND_TRIP = 0.6

_Waiter = tuple[Call, Exchange]
_Bell = SimpleQueue[None]
Deliver = Callable[[Call, Exchange, Answer], None]


def _send(call: Call, exchange: Exchange, answer: Answer) -> None:
    exchange.answer(answer)


class RequestBatcher:
    """Usually has up to `lanes` calls out at once, and `most_lanes` while those are held up.

    With several lanes a list is half of the crowd, so that Python works on one half while the
    stores work on the other.
    """

    def __init__(
        self, answer: Answerer, *, lanes: int, most_lanes: int, deliver: Deliver = _send
    ) -> None:
        self._answer = answer
        self._deliver = deliver
        self._lanes = lanes
        self._lock = threading.Lock()
        self._waiting: deque[_Waiter] = deque()
        self._bytes_waiting = 0
        self._calls_out = 0
        self._requests_out = 0
        self._is_waking = False
        self._last_sent_at = 0.0
        # The most requests that have lately been here at once, waiting or out.
        self._crowd = 0.0
        # A stack, so that light load keeps to one thread and one database connection.
        self._idle: list[_Bell] = [SimpleQueue() for _ in range(most_lanes)]
        for bell in self._idle:
            threading.Thread(target=self._work, args=[bell], daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, call: Call, exchange: Exchange) -> None:
        with self._lock:
            if len(self._waiting) < MOST_WAITING and self._bytes_waiting < MOST_BYTES_WAITING:
                self._waiting.append((call, exchange))
                self._bytes_waiting += len(call.body)
                if not self._is_waking and self._calls_out < self._lanes:
                    self._wake_if_worthwhile()
                return
        exchange.answer(OVERLOADED)

    def _fair_share(self) -> float:
        half = max(self._crowd / 2, 1)
        return min(half, MOST_IN_A_LIST) if self._lanes > 1 else MOST_IN_A_LIST

    def _wake_if_worthwhile(self) -> None:
        """A short list would spend a whole round trip on a few."""
        enough = self._fair_share() * _WORTH_A_ROUND_TRIP
        full = len(self._waiting) >= enough or self._bytes_waiting >= BYTES_IN_A_LIST
        if self._waiting and (full or not self._calls_out):
            self._wake()

    def _wake(self) -> None:
        self._calls_out += 1
        self._is_waking = True
        self._idle.pop().put(None)

    def _take_list(self) -> list[_Waiter]:
        """Left until the lane is running, since more arrive while it wakes."""
        self._crowd = max(self._requests_out + len(self._waiting), self._crowd * _CROWD_FADING)
        waiters: list[_Waiter] = []
        most = self._fair_share()
        full_at = self._bytes_waiting - BYTES_IN_A_LIST
        while self._waiting and len(waiters) < most and self._bytes_waiting > full_at:
            waiters.append(self._take())
        self._requests_out += len(waiters)
        self._last_sent_at, self._is_waking = time.perf_counter(), False
        if self._calls_out < self._lanes:
            self._wake_if_worthwhile()
        return waiters

    def _take(self) -> _Waiter:
        waiter = self._waiting.popleft()
        self._bytes_waiting -= len(waiter[0].body)
        return waiter

    def _work(self, bell: _Bell) -> None:
        while True:
            bell.get()
            with self._lock:
                waiters = self._take_list()
            try:
                answers = self._answer([call for call, _ in waiters])
                for (call, exchange), answer in zip(waiters, answers, strict=True):
                    self._deliver(call, exchange, answer)
            except Exception as error:
                # Only an exchange's first answer is sent.
                failure = problem(error)
                for _, exchange in waiters:
                    exchange.answer(failure)
            with self._lock:
                self._calls_out -= 1
                self._requests_out -= len(waiters)
                self._idle.append(bell)
                if not self._is_waking and self._calls_out < self._lanes:
                    self._wake_if_worthwhile()

    def _watch(self) -> None:
        while True:
            time.sleep(PATIENCE_SECONDS)
            with self._lock:
                now = time.perf_counter()
                while self._waiting and self._waiting[0][1].is_overdue():
                    self._take()[1].answer(OVERLOADED)
                held_up = not self._is_waking and now - self._last_sent_at > PATIENCE_SECONDS
                if held_up and self._waiting and self._idle:
                    self._wake()
