"""Keeps the rank store in step with the database, in the background of every lasting process."""

import threading
from contextlib import suppress

from django.db import Error

from rankings.core.periodic import repeat
from rankings.core.refusals import CannotAnswer
from rankings.index.stores import rank_store

TICK_SECONDS = 0.5


def start(stopping: threading.Event, *, serving: bool = False) -> None:
    """A process that is `serving` also builds the tables that are missing."""
    # Before the first read, which a store that is behind or ahead of the database must not answer.
    catch_up_if_possible()
    repeat(_follow, TICK_SECONDS, stopping, "follow the journal")
    if serving:
        rank_store().start_serving()
        # On a thread of its own, since following cannot wait for a rebuild of millions.
        repeat(rank_store().repair, TICK_SECONDS, stopping, "repair the rank store")


def _follow() -> None:
    rank_store().catch_up(overdue_only=True)


def catch_up_if_possible() -> None:
    with suppress(CannotAnswer, Error):
        rank_store().catch_up()
