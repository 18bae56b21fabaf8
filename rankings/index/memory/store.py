"""The rank store when there is no Redis: each serving process keeps the busy seasons in memory."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from django.db import OperationalError

from rankings.core import catalog, sql
from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.journal import JournalEntry
from rankings.index.memory.follower import MemoryFollower
from rankings.index.memory.loading import load
from rankings.index.sql_ranks import SqlRanks
from rankings.index.store import Health, Ranks, Report, SeasonWindows, Stretch, Updates, takes_ranks
from rankings.index.windows import Around, Slice, Update, Window
from seasons.models import Season

IDLE_SECONDS = 30 * 60
# The busiest seasons are loaded without being asked for.
_SEASONS_LOADED_AT_START = 20


class MemoryStore:
    """Every read first looks at the journal, so it sees each commit of every process.

    SQL answers for a season that is still loading, and for all in a process that does not serve.
    """

    name = "Memory"
    is_shared = False

    def __init__(self) -> None:
        self._follower = MemoryFollower()
        self._is_serving = False
        self._gaps_seen: set[int] = set()

    def read(
        self, wanted: Sequence[SeasonWindows], *, may_lag: bool = False
    ) -> list[list[Slice] | CannotAnswer]:
        self._load([season for season, _ in wanted])
        self._follower.catch_up()
        return [self._read(season, windows) for season, windows in wanted]

    def _read(self, season: Season, windows: Sequence[Window]) -> list[Slice] | CannotAnswer:
        follower, board = self._follower, season.board
        with follower.lock:
            if follower.board_revisions.get(board.pk, 0) > board.revision:
                return CannotAnswer("board changed")
            if (table := follower.tables.get(season.pk)) is not None:
                return table.read(board, windows)
        current = catalog.current_season(season)
        if current is None or current.board.revision != board.revision:
            return CannotAnswer("board changed")
        return SqlRanks().read(season, windows)

    def write(self, entry: JournalEntry, updates: Updates, *, ranked: bool = False) -> Ranks:
        self._follower.apply_own(entry, updates)
        if not ranked:
            return {}
        self._load(list(updates))
        return {
            season: self._ranks(season, each)
            for season, each in updates.items()
            if takes_ranks(season)
        }

    def _ranks(self, season: Season, updates: Sequence[Update]) -> dict[str, int]:
        with self._follower.lock:
            if (table := self._follower.tables.get(season.pk)) is not None:
                return table.ranks(season.board, updates)
        slices = SqlRanks().read(season, [Around(u.user_id, group=u.group) for u in updates])
        return {u.standing_id: slice_.rank for u, slice_ in zip(updates, slices, strict=True)}

    def _load(self, seasons: Sequence[Season]) -> None:
        for season in seasons if self._is_serving else ():
            if season.pk not in self._follower.tables:
                # Loading may have to write to the journal. SQL can read a read-only database.
                with suppress(OperationalError):
                    load(self._follower, season)

    def note_undelivered(self, entry: JournalEntry) -> None:
        """The next read finds it in the journal."""

    def create(self, seasons: Sequence[Season]) -> None:
        """A table is made when it is first asked for."""

    def drop(self, season: Season) -> None:
        self._follower.drop(season.pk)

    def start_serving(self) -> None:
        self._is_serving = True
        with suppress(*sql.OUTAGES):
            seasons = catalog.seasons_by_id(journal.busy_season_ids()[:_SEASONS_LOADED_AT_START])
            self._load([season for season in seasons if not season.archived])

    def catch_up(self, *, overdue_only: bool = False) -> None:
        gaps = set(self._follower.catch_up())
        journal.fill_gaps(gaps & self._gaps_seen if overdue_only else gaps)
        self._gaps_seen = gaps

    def repair(self) -> None:
        follower, idle_since = self._follower, time.monotonic() - IDLE_SECONDS
        with follower.lock:
            for season_id in [
                n for n, each in follower.tables.items() if each.used_at < idle_since
            ]:
                follower.drop(season_id)
            if not follower.tables and not follower.loading:
                follower.reset()

    def rebuild(self, season: Season, progress: Progress) -> int:
        self.drop(season)
        self._load([season])
        return season.standings.count()

    def comparison(self, report: Report) -> "_NothingToCompare":
        return _NothingToCompare()

    def health(self) -> Health:
        return Health("catching up" if self._follower.loading else "ready")

    def states(self, seasons: Sequence[Season]) -> list[str]:
        tables, loading = self._follower.tables, self._follower.loading
        return [
            "ready" if season.pk in tables else "loading" if season.pk in loading else "idle"
            for season in seasons
        ]

    def unfit_reason(self) -> None:
        """It has no settings."""


class _NothingToCompare:
    """A check runs in a process of its own, and a repair reaches the servers by the journal."""

    def compare(self, chunk: Updates) -> None:
        pass

    def finish(self) -> None:
        pass

    def suspect_stretches(self, season: Season, ranked: Mapping[str, int]) -> list[Stretch]:
        return []

    def look_for_extra_members(self, season: Season, stretch: Stretch) -> None:
        pass
