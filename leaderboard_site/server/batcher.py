"""Batches concurrent requests: those that arrive during one call go together in the next.

The cost of a write or a read is mostly per round trip, not per score. No request waits for a
timer: a lone one goes at once, and batches grow only as far as the load makes them.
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
MOST_IN_A_BATCH = 200
BYTES_IN_A_BATCH = 16 * 1024
# A batch that has been in flight this long is held up, and the rest need not wait for it.
PATIENCE_SECONDS = 0.05
_PEAK_DECAY = 0.95
# Wait until a batch is this full, unless nothing is in flight.
_WORTH_A_ROUND_TRIP = 0.6

_Waiter = tuple[Call, Exchange]
_Wakeup = SimpleQueue[None]
Deliver = Callable[[Call, Exchange, Answer], None]


def _send(call: Call, exchange: Exchange, answer: Answer) -> None:
    exchange.answer(answer)


class RequestBatcher:
    """Usually has up to `workers` batches in flight, and `most_workers` while those are held up.

    With several workers a batch is half of the concurrent requests. Two batches alternate, so
    Python prepares one while the database runs the other.
    """

    def __init__(
        self, answer: Answerer, *, workers: int, most_workers: int, deliver: Deliver = _send
    ) -> None:
        self._answer = answer
        self._deliver = deliver
        self._workers = workers
        self._lock = threading.Lock()
        self._waiting: deque[_Waiter] = deque()
        self._bytes_waiting = 0
        self._batches_in_flight = 0
        self._requests_in_flight = 0
        self._is_waking = False
        self._last_sent_at = 0.0
        # The most requests that have lately been here at once, waiting or in flight.
        self._peak = 0.0
        # A stack, so that light load keeps to one thread and one database connection.
        self._idle: list[_Wakeup] = [SimpleQueue() for _ in range(most_workers)]
        for wakeup in self._idle:
            threading.Thread(target=self._work, args=[wakeup], daemon=True).start()
        threading.Thread(target=self._watch_for_delays, daemon=True).start()

    def ask(self, call: Call, exchange: Exchange, share: float = 1) -> None:
        """Queues a request, or answers "overloaded" if the queue is fuller than its `share`."""
        with self._lock:
            has_room = self._bytes_waiting < share * MOST_BYTES_WAITING
            if has_room and len(self._waiting) < share * MOST_WAITING:
                self._waiting.append((call, exchange))
                self._bytes_waiting += len(call.body)
                self._wake_if_worthwhile()
                return
        exchange.answer(OVERLOADED)

    def _batch_size(self) -> float:
        half = max(self._peak / 2, 1)
        return min(half, MOST_IN_A_BATCH) if self._workers > 1 else MOST_IN_A_BATCH

    def _wake_if_worthwhile(self) -> None:
        """A small batch would spend a whole round trip on a few."""
        if self._is_waking or self._batches_in_flight >= self._workers:
            return
        enough = self._batch_size() * _WORTH_A_ROUND_TRIP
        full = len(self._waiting) >= enough or self._bytes_waiting >= BYTES_IN_A_BATCH
        if self._waiting and (full or not self._batches_in_flight):
            self._wake()

    def _wake(self) -> None:
        self._batches_in_flight += 1
        self._is_waking = True
        self._idle.pop().put(None)

    def _take_batch(self) -> list[_Waiter]:
        """Called by the worker once it runs, since more requests arrive while it wakes."""
        self._peak = max(self._requests_in_flight + len(self._waiting), self._peak * _PEAK_DECAY)
        waiters: list[_Waiter] = []
        most = self._batch_size()
        full_at = self._bytes_waiting - BYTES_IN_A_BATCH
        while self._waiting and len(waiters) < most and self._bytes_waiting > full_at:
            waiters.append(self._take())
        self._requests_in_flight += len(waiters)
        self._last_sent_at, self._is_waking = time.perf_counter(), False
        self._wake_if_worthwhile()
        return waiters

    def _take(self) -> _Waiter:
        waiter = self._waiting.popleft()
        self._bytes_waiting -= len(waiter[0].body)
        return waiter

    def _work(self, wakeup: _Wakeup) -> None:
        while True:
            wakeup.get()
            with self._lock:
                waiters = self._take_batch()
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
                self._batches_in_flight -= 1
                self._requests_in_flight -= len(waiters)
                self._idle.append(wakeup)
                self._wake_if_worthwhile()

    def _watch_for_delays(self) -> None:
        """Refuses the requests that have waited too long, and adds a worker if all are held up."""
        while True:
            time.sleep(PATIENCE_SECONDS)
            with self._lock:
                now = time.perf_counter()
                while self._waiting and self._waiting[0][1].is_overdue():
                    self._take()[1].answer(OVERLOADED)
                held_up = not self._is_waking and now - self._last_sent_at > PATIENCE_SECONDS
                if held_up and self._waiting and self._idle:
                    self._wake()
