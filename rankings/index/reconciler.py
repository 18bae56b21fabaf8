"""Keeps the rank store in step with the database, in the background of every lasting process."""

import threading
from contextlib import suppress

from django.db import Error

from rankings.core.periodic import repeat
from rankings.core.refusals import CannotAnswer
from rankings.index.stores import rank_store
from rankings.index.wakeup import store_is_behind

TICK_SECONDS = 0.5
# However often it is woken.
_LEAST_PAUSE_SECONDS = 0.05


def start(stopping: threading.Event, *, serving: bool = False) -> None:
    """A process that is `serving` also builds the tables that are missing."""
    # Before the first read, which a store that is behind or ahead of the database must not answer.
    catch_up_if_possible()
    repeat(_follow, _LEAST_PAUSE_SECONDS, stopping, "follow the journal")
    if serving:
        rank_store().start_serving()
        # On a thread of its own, since following cannot wait for a rebuild of millions.
        repeat(rank_store().repair, TICK_SECONDS, stopping, "repair the rank store")


def _follow() -> None:
    store_is_behind.wait(TICK_SECONDS - _LEAST_PAUSE_SECONDS)
    store_is_behind.clear()
    rank_store().catch_up(overdue_only=True)


def finish() -> None:
    """For a process that is ending: passes on what it failed to write, as nobody else knows yet."""
    if store_is_behind.is_set():
        store_is_behind.clear()
        catch_up_if_possible()


def catch_up_if_possible() -> None:
    """Applies what the store lacks. If it cannot, the store declines to answer."""
    with suppress(CannotAnswer, Error):
        rank_store().catch_up()
