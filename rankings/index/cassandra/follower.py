"""Moves Cassandra along the journal, in steps that any process may take.

One process leads a step while the others wait. That only saves work: revisions make it harmless
for two to apply the same entries, so a leader that is slow or dead is simply overtaken.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from rankings.core import catalog
from rankings.core.refusals import CannotAnswer
from rankings.index import journal, source
from rankings.index.cassandra.partition import Lost
from rankings.index.cassandra.registry import Head, Registry, Table, new_name
from rankings.index.cassandra.tables import Tables
from rankings.index.journal import Change, JournalEntry, Position
from rankings.index.store import Updates
from rankings.index.wakeup import store_is_behind
from rankings.index.windows import Update
from seasons.models import Season

logger = logging.getLogger(__name__)

# How long another process's step is waited for.
PATIENCE_SECONDS = 1.0
# After a failure, requests leave Cassandra alone for this long rather than each wait in turn.
BREAKER_SECONDS = 2.0
_POLL_SECONDS = 0.01
_ENTRIES_IN_A_STEP = 2000
_ENTRIES_IN_A_QUERY = 50
_CHANGES_IN_A_STEP = 2000


class Step(NamedTuple):
    """The standings that some entries changed, and the last of those entries."""

    reached: Position
    updates: Updates


def next_step(position: Position, due: int, known: Mapping[Position, Updates]) -> Step | None:
    """None if the journal cannot be followed from there. `known` entries need not be read."""
    following = journal.unbroken_after(position, _ENTRIES_IN_A_STEP, due)
    if following is None:
        return None
    reached, size = position, 0
    updates: dict[Season, list[Update]] = defaultdict(list)
    changes: list[Change] = []
    unread: list[int] = []
    for reached in following:
        if (own := known.get(reached)) is None:
            unread.append(reached.id)
        for season, each in (own or {}).items():
            updates[season] += each
            size += len(each)
        if len(unread) == _ENTRIES_IN_A_QUERY:
            changes += journal.changes_in(unread)
            unread.clear()
        if size + len(changes) >= _CHANGES_IN_A_STEP:
            break
    changes += journal.changes_in(unread) if unread else []
    if changes and not journal.contains(position):
        # Entries have expired while they were being read.
        return None
    for season, read in source.by_live_season(source.updates_for(changes)).items():
        updates[season] += read
    return Step(reached, updates)


class Reached(NamedTuple):
    head: Head
    # By `index_name`.
    tables: dict[str, Table]


class Follower:
    def __init__(self, registry: Registry, tables: Tables, timeout: float) -> None:
        self._registry, self._tables, self._timeout = registry, tables, timeout
        self._name = new_name()
        self._stepping = threading.Lock()
        self._own: dict[Position, Updates] = {}
        # The head of another process's step, and when this one first saw it.
        self._watched: tuple[Head | None, float] = None, 0
        self._open_until = 0.0

    @property
    def is_declining(self) -> bool:
        return time.monotonic() < self._open_until

    @contextmanager
    def knowing(self, entry: JournalEntry, updates: Updates) -> Iterator[None]:
        """Lets any thread's step use the standings that this process has just committed."""
        position = Position(entry.id, entry.token)
        self._own[position] = updates
        try:
            yield
        finally:
            self._own.pop(position, None)

    def reach_promptly(self, due: int, names: Collection[str] = ()) -> Reached:
        """As `reach`, for a request, which gives up in time and does not wait out an outage."""
        if self.is_declining:
            raise CannotAnswer("Cassandra has just failed, or is catching up")
        return self.reach(due, names, time.monotonic() + self._timeout)

    def reach(self, due: int, names: Collection[str] = (), deadline: float = inf) -> Reached:
        """Returns some seasons' tables, once they have every entry up to the id `due`."""
        overdue_at = time.monotonic() + self._timeout
        try:
            while True:
                head, tables, _ = self._registry.look(names)
                if head is None or not journal.contains(head.begun):
                    self._start_afresh(head)
                    due = min(due, journal.head().id)
                elif head.position.id >= due:
                    break
                elif time.monotonic() > deadline:
                    raise CannotAnswer("Cassandra is behind the journal")
                else:
                    if time.monotonic() > overdue_at:
                        self._open_breaker()
                    self._step_or_wait(head, due)
        except CannotAnswer:
            self._open_breaker()
            raise
        self._open_until = 0
        return Reached(head, tables)

    def _open_breaker(self) -> None:
        self._open_until = time.monotonic() + BREAKER_SECONDS
        store_is_behind.set()

    def _start_afresh(self, head: Head | None) -> None:
        if head:
            logger.warning("Cassandra is too far from this database to catch up; it is rebuilt")
            catalog.forget()
        self._registry.begin_era(head)

    def _step_or_wait(self, head: Head, due: int) -> None:
        if not self._stepping.acquire(blocking=False):
            if self._stepping.acquire(timeout=PATIENCE_SECONDS / 4):
                self._stepping.release()
            return
        try:
            if self._watched[0] != head:
                self._watched = head, time.monotonic()
            is_overdue = time.monotonic() > self._watched[1] + PATIENCE_SECONDS
            if head.leader in ("", self._name) or is_overdue:
                self._step(head, due)
            else:
                time.sleep(_POLL_SECONDS)
        finally:
            self._stepping.release()

    def _step(self, head: Head, due: int) -> None:
        if (step := next_step(head.position, due, self._own)) is None:
            self._start_afresh(head)
            return
        if step.reached == head.position:
            raise CannotAnswer("the journal lacks an entry that was committed")
        begun = replace(head, begun=max(head.begun, journal.head()), leader=self._name)
        if not self._registry.move(head, begun):
            return
        self._apply(step.updates, head.epoch)
        now: Head | None = begun
        while now and now.epoch == head.epoch and now.position < step.reached:
            if self._registry.move(now, replace(now, position=step.reached, leader="")):
                return
            now = self._registry.look().head

    def _apply(self, updates: Mapping[Season, Sequence[Update]], epoch: str) -> None:
        """A season with no table is passed over: its builder will take the head back."""
        head, serving, _ = self._registry.look([season.index_name for season in updates])
        if head is None or head.epoch != epoch:
            # A table built since has no revision by which to refuse a player who has left.
            return
        for season, each in updates.items():
            if table := serving.get(season.index_name):
                try:
                    self._tables.apply(season, table, each)
                except Lost:
                    self._registry.withdraw(table)
