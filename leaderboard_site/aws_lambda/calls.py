"""What every call needs: a current schema, ranks that have caught up, and a stop in good time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Protocol

from django.core.exceptions import ImproperlyConfigured

from rankings.core import sql
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.journal import JournalEntry
from rankings.index.redis.store import RedisStore
from rankings.index.stores import rank_store
from rankings.jobs.running import Interrupted
from rankings.management.base import require_current_schema


class Context(Protocol):
    """The part of Lambda's context that is used."""

    def get_remaining_time_in_millis(self) -> int: ...


def seconds_left(context: Context) -> float:
    return context.get_remaining_time_in_millis() / 1000


def _redis_store() -> RedisStore:
    store = rank_store()
    if not isinstance(store, RedisStore):
        raise ImproperlyConfigured(f"On Lambda, ranks must be in Redis, not {store.name}.")
    return store


store = _redis_store()
# Once for each instance, unless it fails.
check_schema = cache(require_current_schema)


class Deadline:
    """Stops work once so many seconds have passed."""

    def __init__(self, seconds: float) -> None:
        self._at = time.monotonic() + seconds

    def is_set(self) -> bool:
        return time.monotonic() >= self._at

    def progress(self, done: int, total: int) -> None:
        """For work that is no job, and so has no runner to interrupt it."""
        if self.is_set():
            raise Interrupted


def catch_up(deadline: Deadline) -> None:
    """Gives Redis every commit that it lacks. Failing that, it answers no read until it has them.

    The instance that could not deliver a commit is frozen by now, so nobody else would say so.
    """
    try:
        # A connection may have been closed at any time since the last call.
        sql.reconnecting(partial(store.catch_up, progress=deadline.progress))()
    except (CannotAnswer, Interrupted):
        store.note_undelivered(JournalEntry([], id=journal.head().id))
        raise


@contextmanager
def leaving_no_thread(context: Context) -> Iterator[None]:
    """Waits for the threads that the block starts, since one that is frozen keeps its locks."""
    before = set(threading.enumerate())
    try:
        yield
    finally:
        for thread in set(threading.enumerate()) - before:
            thread.join(seconds_left(context) - 1)
