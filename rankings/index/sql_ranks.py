"""Ranks straight from the standings: for whenever the rank store cannot answer."""

import threading
import time
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import ClassVar

from django.db import OperationalError

from rankings.core import sort_keys, sql
from rankings.core.refusals import CannotAnswer
from rankings.index.source import PROFILE, WITH_PLAYER
from rankings.index.windows import Around, Contiguous, Page, Slice, Window, read_by_ranking
from seasons.models import Season

_MEMBERS = f"SELECT s.sort_key, {PROFILE} FROM ({{standings}}) s {WITH_PLAYER}"
_IN_ORDER = f"FROM rankings_standing{sql.using('standing_in_order')} WHERE season_id = %s"
_BY_PLAYER = f"FROM rankings_standing{sql.using('PRIMARY')} WHERE season_id = %s"
_COLUMNS = "SELECT user_id, sort_key, country"
_STANDINGS = f"{_COLUMNS} {_IN_ORDER}"
_BETWEEN = "sort_key >= %s AND sort_key < %s"


class SqlRanks:
    """Counts rows, so its time grows with the size of the season."""

    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        with sql.snapshot(brief=True):
            return read_by_ranking(
                windows,
                lambda group, country, wanted: self._slices(_Table(season, group, country), wanted),
            )

    def _slices(self, table: "_Table", windows: Sequence[Contiguous]) -> list[Slice]:
        found = self._members(table, windows)
        board = table.season.board
        first_keys = {each[0]: sort_keys.key_of(each[0]) for each in found if each}
        prefixes = {key: sort_keys.tie_prefix(board, key) for key in first_keys.values()}
        below = self._count_below(table, {*prefixes, *prefixes.values(), table.high})
        slices = [Slice(below[table.high], members=each) for each in found]
        for slice_ in slices:
            if slice_.members:
                key = first_keys[slice_.members[0]]
                slice_.position, slice_.rank = below[key] + 1, below[prefixes[key]] + 1
        return slices

    def _members(self, table: "_Table", windows: Sequence[Contiguous]) -> list[list[bytes]]:
        user_ids = {window.user_id for window in windows if isinstance(window, Around)}
        own = self._fetch_members(table.of_players(user_ids)) if user_ids else []
        by_player = {
            sort_keys.owner_of(table.season.board, member).decode(): member for member in own
        }

        pages = self._pages(table, [window for window in windows if isinstance(window, Page)])

        def members_in(window: Contiguous) -> list[bytes]:
            if isinstance(window, Page):
                return pages[window]
            member = by_player.get(window.user_id)
            if member is None or not window.span:
                return [member] if member else []
            return self._fetch_members(*table.beside(sort_keys.key_of(member), window.span))

        return [members_in(window) for window in windows]

    def _pages(self, table: "_Table", pages: Sequence[Page]) -> dict[Page, list[bytes]]:
        """SQL finds an offset only by counting, so each page goes on from the one before."""
        found, key, offset = {}, table.low, 0
        for page in sorted(pages, key=lambda page: page.offset):
            found[page] = self._fetch_members(table.page(key, page.offset - offset, page.limit))
            if found[page]:
                key, offset = sort_keys.key_of(found[page][0]), page.offset
        return found

    def _fetch_members(self, *selections: sql.Statement) -> list[bytes]:
        joined = [sql.Statement(_MEMBERS.format(standings=t), values) for t, values in selections]
        # Sorted here: asked to, SQLite would scan the ordered index to find a few players.
        return sorted(sort_keys.member(*row) for rows in self._run(joined) for row in rows)

    def _count_below(self, table: "_Table", bounds: Iterable[bytes]) -> dict[bytes, int]:
        """Counts the rows between the bounds, so that any number of ranks costs one scan."""
        ordered = sorted(bounds)
        ranges = [table.count(*each) for each in pairwise([table.low, *ordered])]
        counts = accumulate(rows[0][0] for rows in self._run(ranges))
        return dict(zip(ordered, counts, strict=True))

    def _run(self, selects: Sequence[sql.Statement]) -> list[sql.Rows]:
        return sql.run(*selects)


class SqlFallback(SqlRanks):
    """Runs few reads at a time, each for a short while, so that no writer is starved."""

    SECONDS = 1.5
    # A season that was too large just now still is, and scanning it only slows its rebuild.
    BREAKER_SECONDS = 5
    _slots = threading.BoundedSemaphore(2)
    _skipped_until: ClassVar[dict[int, float]] = {}

    def __init__(self) -> None:
        self._deadline = time.monotonic() + self.SECONDS

    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        if time.monotonic() < self._skipped_until.get(season.pk, 0):
            raise CannotAnswer("the database could not rank in time")
        if not self._slots.acquire(timeout=self.SECONDS / 2):
            raise CannotAnswer("the database is busy with other ranks")
        started = time.monotonic()
        try:
            return super().read(season, windows)
        except (OperationalError, CannotAnswer) as error:
            if isinstance(error, OperationalError) and sql.lost_connection(error):
                raise
            if time.monotonic() - started > self.SECONDS / 2:
                self._skipped_until[season.pk] = time.monotonic() + self.BREAKER_SECONDS
            raise CannotAnswer("the database could not rank in time") from error
        finally:
            self._slots.release()

    def _run(self, selects: Sequence[sql.Statement]) -> list[sql.Rows]:
        results = []
        for select in selects:
            seconds_left = self._deadline - time.monotonic()
            if seconds_left < 0.01:
                raise CannotAnswer("the database could not rank in time")
            results += sql.run(sql.time_capped(select, seconds_left))
        return results


class _Table:
    """Statements over the ranked standings of one season, or of a group or a country in it."""

    def __init__(self, season: Season, group: str, country: str) -> None:
        self.season = season
        self.low, self.high = sort_keys.group_range(group)
        self._group, self._country = group, country

    def _select(
        self, start: str, condition: str, values: Sequence[sql.Value], ending: str = ""
    ) -> sql.Statement:
        if self._country:
            condition, values = f"{condition} AND country = %s", [*values, self._country]
        return sql.Statement(f"{start} AND {condition} {ending}", [self.season.pk, *values])

    def of_players(self, user_ids: set[str]) -> sql.Statement:
        # LENGTH keeps the planner on the primary key, and off a scan of the ordered index.
        condition = (
            f"user_id IN {sql.marks(len(user_ids))} AND group_id = %s AND LENGTH(sort_key) > 0"
        )
        values = [each.encode() for each in (*user_ids, self._group)]
        return self._select(f"{_COLUMNS} {_BY_PLAYER}", condition, values)

    def page(self, start: bytes, offset: int, limit: int) -> sql.Statement:
        ending = f"ORDER BY sort_key LIMIT {limit:d} OFFSET {offset:d}"
        return self._select(_STANDINGS, _BETWEEN, [start, self.high], ending)

    def beside(self, key: bytes, span: int) -> tuple[sql.Statement, sql.Statement]:
        above = f"ORDER BY sort_key DESC LIMIT {span:d}"
        own_and_below = f"ORDER BY sort_key LIMIT {span + 1:d}"
        return (
            self._select(_STANDINGS, _BETWEEN, [self.low, key], above),
            self._select(_STANDINGS, _BETWEEN, [key, self.high], own_and_below),
        )

    def count(self, low: bytes, high: bytes) -> sql.Statement:
        start = f"SELECT COUNT(*) {_IN_ORDER}"
        return self._select(start, _BETWEEN, [low, high])
