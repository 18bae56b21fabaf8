"""A few threads, with a queue that is bounded in length and in waiting time."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from leaderboard_site.server.exchange import LONGEST_WAIT_SECONDS, OVERLOADED, Exchange
from rankings.api import wire

MOST_WAITING = 1024
# A body takes another place for each of these, which bounds the memory that bodies wait in.
BYTES_IN_A_PLACE = 128 * 1024


class Pool:
    def __init__(self, name: str, *, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._lock = threading.Lock()
        self._places_taken = 0

    def run(self, work: Callable[[], None], exchange: Exchange, body_size: int = 0) -> None:
        """Does `work` on a thread, or else answers with why not."""
        places = 1 + body_size // BYTES_IN_A_PLACE
        if not self._take(places):
            exchange.answer(OVERLOADED)
            return
        running = self._threads.submit(_run, work, exchange, monotonic())
        running.add_done_callback(lambda _: self._take(-places))

    def _take(self, places: int) -> bool:
        with self._lock:
            has_room = self._places_taken + places <= MOST_WAITING
            self._places_taken += places if has_room else 0
            return has_room


def _run(work: Callable[[], None], exchange: Exchange, queued_at: float) -> None:
    if monotonic() - queued_at > LONGEST_WAIT_SECONDS:
        exchange.answer(OVERLOADED)
        return
    try:
        work()
    except Exception as error:
        exchange.answer(wire.problem(error))
