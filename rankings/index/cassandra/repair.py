"""Builds the tables that are missing or split the old way, and frees those that are left over."""

import logging
import time
from collections.abc import Sequence

from rankings.core import catalog, sql
from rankings.core.progress import no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.cassandra.connection import Connection
from rankings.index.cassandra.rebuild import Builder, UnderWay
from rankings.index.cassandra.registry import PARTITION, Registry, size_of
from rankings.index.partitions.changeover import forget_earlier_splits
from seasons.models import Season

logger = logging.getLogger(__name__)

# A season's table is made just before its row.
_UNCLAIMED_SECONDS = 60
# Finds what a crash has left, on a site where nothing else changes.
_SWEEP_SECONDS = 3600


class Repair:
    def __init__(self, connection: Connection, registry: Registry, builder: Builder) -> None:
        self._connection, self._registry, self._builder = connection, registry, builder
        self._last_sound: object = None

    def run(self) -> None:
        """Does nothing if no table and no board has changed since all was well."""
        head = self._registry.look().head
        boards = sql.fetch("SELECT COUNT(*), SUM(revision) FROM seasons_board")
        state = head and head.epoch, boards, time.monotonic() // _SWEEP_SECONDS
        if state == self._last_sound:
            return
        turns = {season_id: turn for turn, season_id in enumerate(journal.busy_season_ids())}
        lacking = self._lacking(catalog.live_seasons())
        for season in sorted(lacking, key=lambda s: (turns.get(s.pk, len(turns)), -s.end)):
            self._build(season)
        self.end_changes_of_split()
        if not self._lacking(catalog.live_seasons()):
            self._free_leftovers()
            self._last_sound = state

    def end_changes_of_split(self) -> None:
        for schedule in catalog.all_current():
            if schedule.board.earlier_splits and not self._lacking(schedule.live_seasons):
                forget_earlier_splits(schedule.board)

    def _lacking(self, seasons: Sequence[Season]) -> list[Season]:
        serving = self._registry.look([season.index_name for season in seasons]).serving
        sizes = {name: table.size for name, table in serving.items()}
        return [season for season in seasons if sizes.get(season.index_name) != size_of(season)]

    def _build(self, known: Season) -> None:
        # Earlier seasons may have taken minutes, so this one is looked at afresh.
        season = catalog.current_season(known)
        if season and not season.archived and self._lacking([season]):
            try:
                players = self._builder.build(season, no_progress, taking_over=False)
                logger.info("Rebuilt %s in Cassandra: %d players", season, players)
            except UnderWay:
                pass
            except CannotAnswer as reason:
                logger.info("Left the rebuild of %s for later: %s", season, reason)

    def _free_leftovers(self) -> None:
        # In this order: a table is registered before it has partitions, and then gets its season.
        found = set(self._connection.partitions()) - {PARTITION}
        _, serving, building = self._registry.look({name.partition(":")[0] for name in found})
        seasons = {s.index_name: s for schedule in catalog.all_current() for s in schedule.seasons}
        for table in (*serving.values(), *building.values()):
            season = seasons.get(table.season)
            if season.archived if season else time.time() > table.made_at + _UNCLAIMED_SECONDS:
                self._registry.withdraw(table)
            else:
                found.difference_update(table.partitions)
        for name in found:
            self._connection.free(name)
