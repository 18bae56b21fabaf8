"""Brings the tables in memory up to the journal, applying its entries in order."""

import threading
from collections.abc import Mapping, Sequence

from django.db import connection

from rankings.core import catalog, sql
from rankings.core.chunks import chunks
from rankings.index import journal, source
from rankings.index.journal import Change, JournalEntry, Position
from rankings.index.memory.table import Table
from rankings.index.store import Updates
from rankings.index.windows import Update

_ENTRIES_IN_A_LOOK = 10_000
_ENTRIES_IN_A_QUERY = 50


class MemoryFollower:
    """The tables and their position. Hold `lock` to use a table.

    One player's entries have their ids in order, so no revisions need be kept.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        # Both by season id. A table that is being loaded has the standings that changed meanwhile.
        self.tables: dict[int, Table] = {}
        self.loading: dict[int, set[str]] = {}
        # By board id, the newest revision that is known.
        self.board_revisions: dict[int, int] = {}
        # The last entry that a look at the journal found applied, with all before it. None while
        # there is no table.
        self.position: Position | None = None
        # By id: entries applied after that one, and this process's own that wait for earlier ones.
        self._applied: dict[int, Position] = {}
        self._own: dict[int, tuple[JournalEntry, Updates]] = {}
        # For each thread, the database connection through which it last looked.
        self._thread = threading.local()
        # The lowest id that is not applied.
        self._next_id = 0

    def start_at(self, position: Position) -> None:
        if self.position is None:
            self.position, self._next_id = position, position.id + 1

    def reset(self) -> None:
        with self.lock:
            self.position = None
            for held in (self.tables, self.loading, self.board_revisions, self._applied, self._own):
                held.clear()

    def apply_own(self, entry: JournalEntry, updates: Updates) -> None:
        """Applies an entry that this process has just committed, after any that came before it.

        The next in line needs no look at the journal, unless the connection is new: after a
        failover, the database may have lost entries and given their ids to others.
        """
        is_same_database = getattr(self._thread, "connection", None) is connection.connection
        with self.lock:
            if self.position is None:
                return
            if not self._has(entry.id):
                self._own[entry.id] = entry, updates
                if entry.id == self._next_id and is_same_database:
                    self._apply([Position(entry.id, entry.token)])
                    return
        self.catch_up()
        self._thread.connection = connection.connection

    def catch_up(self) -> list[int]:
        """Applies all that was committed before the call. Returns the ids that are still open."""
        while True:
            with self.lock:
                position, applied = self.position, [*self._applied.values()]
            if position is None:
                return []
            limit = _ENTRIES_IN_A_LOOK + len(applied)
            following = journal.after(position, limit)
            if following == applied == []:
                return []
            with self.lock:
                if following is not None and _lists_all(following, applied, limit):
                    self._apply_listed(following)
                    if len(following) < limit:
                        return journal.gaps_in(position, following)
                elif position == self.position:
                    catalog.forget()
                    self.reset()

    def _has(self, entry_id: int) -> bool:
        return self.position is None or entry_id < self._next_id or entry_id in self._applied

    def _apply_listed(self, listed: Sequence[Position]) -> None:
        new = [each for each in listed if not self._has(each.id)]
        if all(each.id in self._own for each in new):
            self._apply(new)
        elif self.position:
            # From one snapshot with the standings, so that no table shows part of a later batch.
            with sql.snapshot(brief=True):
                limit = _ENTRIES_IN_A_LOOK + len(self._applied)
                again = journal.after(self.position, limit) or ()
                self._apply([each for each in again if not self._has(each.id)])
        for each in listed:
            if self.position and self._applied.get(self.position.id + 1) == each:
                self.position = self._applied.pop(each.id)

    def _apply(self, entries: Sequence[Position]) -> None:
        """Own entries go first, since what is read for the others is newer than any of them."""
        others = []
        # A shard frees a player before their entry appears, so a later one may have come first.
        overtaken_below = max(self._applied, default=0) if sql.SHARDED else 0
        for entry_id, token in entries:
            own = self._own.pop(entry_id, None)
            if own and own[0].token == token and entry_id > overtaken_below:
                self._change(own[0].changes, {season.pk: each for season, each in own[1].items()})
            else:
                others.append(entry_id)
        for part in chunks(others, _ENTRIES_IN_A_QUERY):
            changes = journal.changes_in(part)
            held = {0, *self.tables, *self.loading}
            self._change(changes, source.updates_for([c for c in changes if c.season_id in held]))
        self._applied.update((each.id, each) for each in entries)
        while self._next_id in self._applied:
            self._next_id += 1

    def _change(self, changes: Sequence[Change], updates: Mapping[int, Sequence[Update]]) -> None:
        for season_id, each in updates.items():
            if season_id in self.tables:
                self.tables[season_id].apply(each)
            elif season_id in self.loading:
                self.loading[season_id].update(update.standing_id for update in each)
        for change in changes:
            if change.user_id:
                continue
            self.note_board(change.board_id, change.revision)
            if change.type in ("season.archived", "board.deleted"):
                self.drop(change.season_id)

    def note_board(self, board_id: int, revision: int) -> None:
        self.board_revisions[board_id] = max(revision, self.board_revisions.get(board_id, 0))

    def drop(self, season_id: int) -> None:
        with self.lock:
            self.tables.pop(season_id, None)
            self.loading.pop(season_id, None)


def _lists_all(following: Sequence[Position], applied: Sequence[Position], limit: int) -> bool:
    """Whether the journal still has the entries that were applied, as far as it was read."""
    missing = set(applied).difference(following)
    return not missing or (len(following) == limit and min(missing).id > following[-1].id)
