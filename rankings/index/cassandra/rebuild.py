"""Fills a new table from the database while the old one, if any, goes on serving."""

from contextlib import suppress

from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal, source
from rankings.index.cassandra.follower import Follower, next_step
from rankings.index.cassandra.registry import Registry, Table
from rankings.index.cassandra.tables import Tables
from rankings.index.journal import Position
from rankings.index.overlap import overlapping
from rankings.index.windows import Update
from seasons.models import Season

# Reads wait while the entries that a new table still lacks are replayed, so they must be few.
_MOST_CHANGES_LEFT = 500
_MOST_REPLAYS = 20


class UnderWay(CannotAnswer):
    """Another process is building the season."""


class Builder:
    def __init__(self, registry: Registry, tables: Tables, follower: Follower) -> None:
        self._registry, self._tables, self._follower = registry, tables, follower

    def build(self, season: Season, progress: Progress, *, taking_over: bool) -> int:
        """Returns the number of standings read. Without `taking_over`, it yields to a builder."""
        table = Table.new(season, self._follower.reach(0).head.era)
        if not self._registry.begin_build(table, taking_over=taking_over):
            raise UnderWay("another rebuild is under way")
        try:
            self._tables.create(table)
            start = journal.settled_head()
            done = self._fill(season, table, progress)
            self._install(table, self._replay(season, table, start))
        finally:
            with suppress(CannotAnswer):
                self._registry.end_build(table)
                if self._registry.look([table.season]).serving.get(table.season) != table:
                    self._tables.free(table)
        return done

    def _fill(self, season: Season, table: Table, progress: Progress) -> int:
        """In order, so that each batch adds to the end of the tree and rewrites little of it."""

        def apply(chunk: list[Update]) -> None:
            self._registry.keep_building(table)
            self._tables.apply(season, table, chunk)

        done, total = 0, season.standings.count()
        with overlapping(apply) as send:
            for chunk in source.best_first(season):
                send(chunk)
                done += len(chunk)
                progress(done, max(done, total))
        return done

    def _replay(self, season: Season, table: Table, position: Position) -> Position:
        """Gives it nearly all that has been committed since the scan began."""
        for _ in range(_MOST_REPLAYS):
            due, changes = journal.head().id, 0
            while position.id < due:
                step = next_step(position, due, {})
                if step is None or step.reached == position:
                    raise CannotAnswer("the journal does not reach back to the rebuild's start")
                self._registry.keep_building(table)
                self._tables.apply(season, table, step.updates.get(season, ()))
                position, changes = step.reached, changes + sum(map(len, step.updates.values()))
            if changes <= _MOST_CHANGES_LEFT:
                break
        return position

    def _install(self, table: Table, position: Position) -> None:
        while True:
            # The head may be taken back, but never on: other tables would miss entries.
            head, serving = self._follower.reach(position.id, [table.season])
            if head.era != table.era:
                raise CannotAnswer("Cassandra has been started afresh")
            if self._registry.install(head, table, position):
                break
        if old := serving.get(table.season):
            self._tables.free(old)
