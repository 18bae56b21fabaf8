"""The rank store for boards that do not fit in memory: counted trees in Cassandra."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from rankings.core import catalog, sql
from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.cassandra.address import parse_address
from rankings.index.cassandra.comparison import CassandraComparison
from rankings.index.cassandra.connection import Connection, Unfit
from rankings.index.cassandra.follower import Follower
from rankings.index.cassandra.node_cache import NodeCache
from rankings.index.cassandra.partition import Lost
from rankings.index.cassandra.rebuild import Builder
from rankings.index.cassandra.registry import OWNER_SECONDS, PARTITION, Registry, Table, Taken
from rankings.index.cassandra.repair import Repair
from rankings.index.cassandra.tables import Tables
from rankings.index.journal import JournalEntry
from rankings.index.partitions.receipts import ranks_as_written
from rankings.index.store import Health, Ranks, Report, SeasonWindows, Updates
from rankings.index.wakeup import store_is_behind
from rankings.index.windows import Slice, Window
from seasons.models import Season


class CassandraStore:
    """Every read and write first brings Cassandra up to the journal, or else gives no ranks."""

    name = "Cassandra"
    is_shared = True

    def __init__(self, url: str) -> None:
        self._address = parse_address(url)
        self.connection = Connection(self._address)
        self.registry = Registry(self.connection)
        self.tables = Tables(self.connection, NodeCache())
        self._follower = Follower(self.registry, self.tables, self._address.timeout)
        self._builder = Builder(self.registry, self.tables, self._follower)
        self._repair = Repair(self.connection, self.registry, self._builder)
        self._earlier_head = 0

    def read(
        self, wanted: Sequence[SeasonWindows], *, may_lag: bool = False
    ) -> list[list[Slice] | CannotAnswer]:
        seasons = [season for season, _ in wanted]
        try:
            tables = self._follower.reach_promptly(journal.head().id, _names(seasons)).tables
        except CannotAnswer as reason:
            return [reason] * len(wanted)
        revisions = sql.fetch(*catalog.revisions_of({season.board.slug for season in seasons}))
        return [
            self._read(season, tables.get(season.index_name), windows)
            if catalog.still_hold([season.board], revisions)
            else CannotAnswer("board changed")
            for season, windows in wanted
        ]

    def _read(
        self, season: Season, table: Table | None, windows: Sequence[Window]
    ) -> list[Slice] | CannotAnswer:
        if table is None:
            return CannotAnswer("not ready")
        try:
            return self.tables.read(season, table, windows)
        except Lost as reason:
            with suppress(CannotAnswer):
                self.registry.withdraw(table)
            return reason
        except CannotAnswer as reason:
            return reason

    def write(self, entry: JournalEntry, updates: Updates, *, ranked: bool = False) -> Ranks:
        with self._follower.knowing(entry, updates):
            tables = self._follower.reach_promptly(entry.id, _names([*updates])).tables
        if not ranked:
            return {}
        return ranks_as_written(
            lambda wanted: [self._read(s, tables.get(s.index_name), each) for s, each in wanted],
            updates,
        )

    def note_undelivered(self, entry: JournalEntry) -> None:
        """No read can miss it, since each looks at the journal."""
        store_is_behind.set()

    def create(self, seasons: Sequence[Season]) -> None:
        """Nobody can write to a season before its row exists, so an empty table is complete."""
        with suppress(CannotAnswer):
            era = self._follower.reach_promptly(0).head.era
            for table in [Table.new(season, era) for season in seasons]:
                self.registry.add_empty(table)
                self.tables.create(table)

    def drop(self, season: Season) -> None:
        with suppress(CannotAnswer):
            for table in self._follower.reach_promptly(0, _names([season])).tables.values():
                self.registry.withdraw(table)
                self.tables.free(table)

    def start_serving(self) -> None:
        """There is nothing to load."""

    def catch_up(self, *, overdue_only: bool = False) -> None:
        earlier, self._earlier_head = self._earlier_head, journal.head().id
        due = min(earlier, self._earlier_head) if overdue_only else self._earlier_head
        # The other database may be this one before a move. A command gets no later chance.
        give_up_at = time.monotonic() + (0 if overdue_only else OWNER_SECONDS + 1)
        while True:
            try:
                self._follower.reach(due)
                return
            except Taken:
                if time.monotonic() >= give_up_at:
                    raise
                time.sleep(0.25)

    def repair(self) -> None:
        self._repair.run()

    def rebuild(self, season: Season, progress: Progress) -> int:
        self.catch_up()
        players = self._builder.build(season, progress, taking_over=True)
        if season.board.earlier_splits:
            self._repair.end_changes_of_split()
        return players

    def comparison(self, report: Report) -> CassandraComparison:
        self.catch_up()
        # With no cache, which would hide a node that Cassandra has lost.
        return CassandraComparison(Tables(self.connection, NodeCache(0)), self._follower, report)

    def health(self) -> Health:
        seasons = catalog.live_seasons()
        try:
            head, serving, _ = self.registry.look(_names(seasons))
        except CannotAnswer:
            return Health("unreachable")
        is_ready = head and len(serving) == len(seasons) and not self._follower.is_declining
        return Health("ready" if is_ready else "catching up", head.position.id if head else None)

    def states(self, seasons: Sequence[Season]) -> list[str]:
        try:
            _, serving, building = self.registry.look(_names(seasons))
        except CannotAnswer:
            return ["unreachable"] * len(seasons)
        states = dict.fromkeys(building, "building")
        states |= dict.fromkeys(serving, "behind" if self._follower.is_declining else "ready")
        return [states.get(name, "not ready") for name in _names(seasons)]

    def unfit_reason(self) -> str | None:
        # A connection of its own, since the caller may go on to fork.
        with closing(Connection(self._address)) as connection:
            try:
                connection.read(PARTITION, [])
            except Unfit as reason:
                return str(reason)
        return None


def _names(seasons: Sequence[Season]) -> list[str]:
    return [season.index_name for season in seasons]
