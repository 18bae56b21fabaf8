"""The tables that an import would leave, worked out without writing anything."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain, islice
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.sort_keys import group_range
from rankings.files import lookups
from rankings.files.exporting import ExportedRow, ranked
from rankings.files.importing import ImportPlan
from rankings.files.lookups import StandingKey, covered_by, in_pages
from rankings.files.scratch import Row, scratch_database
from rankings.files.writing import submission_of
from rankings.models import Standing
from rankings.scoring.batch import WriteBatch
from rankings.scoring.pending import Placer
from rankings.scoring.players import lock_players
from rankings.scoring.state import LockedStanding
from seasons import clock
from seasons.models import Season

_GROUPS_SHOWN = 10
# Stands for the group of a league's newcomers, whose seats depend on who else scores meanwhile.
# No group's id holds a control character.
_UNSEATED = "\x01"
_IN_TABLE = "FROM touched WHERE board = ? AND season = ? AND group_id = ?"


class TablePreview(NamedTuple):
    """A season's table, or one group's."""

    season: Season
    group: str
    total: int
    top: list[ExportedRow]

    @property
    def title(self) -> str:
        players = f"{self.total:,} player{pluralize(self.total)}"
        if self.group == _UNSEATED:
            return f"{self.season} would seat {players}"
        return f"{self.season}{self.group and ', group '}{self.group} would have {players}"


class Preview(NamedTuple):
    tables: list[TablePreview]
    # With the groups past the first few of each season.
    tables_touched: int


def preview(plan: ImportPlan, rows_shown: int = 50) -> Preview:
    """The top of each table that the import touches."""
    with scratch_database() as scratch:
        outcome = _Outcome(plan, scratch)
        for chunk in plan.new_rows:
            outcome.enter_rows([row for row in chunk.rows if not row.stays_void])
        for events in covered_by(plan.versions.replaced):
            for page in in_pages(events, "pk", "season_id", "player_id", "group"):
                outcome.enter([], {event[1:] for event in page})
        return outcome.preview(rows_shown)


class _Outcome:
    """Every standing that the import touches, as it would be afterwards."""

    def __init__(self, plan: ImportPlan, scratch: sqlite3.Connection) -> None:
        self._replaced = plan.versions.replaced
        self._scratch = scratch
        slugs = set(plan.record.boards).union(*(each.boards for each in self._replaced))
        stored = [season for slug in slugs for season in catalog.current(slug).seasons]
        self._by_id = {season.pk: season for season in stored}
        self._seasons = {(s.board.slug, s.slug): s for s in chain(plan.seasons, stored)}
        scratch.execute(
            "CREATE TABLE touched (board, season, group_id, user_id, sort_key, user_name, country,"
            " was_ranked, PRIMARY KEY (board, season, group_id, user_id)) WITHOUT ROWID"
        )

    def enter_rows(self, rows: list[Row]) -> None:
        keys = lookups.standings_of(rows, self._seasons)
        self.enter(rows, {key for key in keys if key[0]})

    def enter(self, rows: list[Row], stored: set[StandingKey]) -> None:
        """A standing that was entered before is left as it is."""
        if not (rows or stored):
            return
        batch = self._batch_without_replaced({row.user_id for row in rows}, stored)
        submission = submission_of(0, rows, "")
        pendings = Placer(batch.now, "").place(submission, 0)
        outcome = pendings if isinstance(pendings, Refusal) else batch.enter(submission, pendings)
        if isinstance(outcome, Refusal):
            raise outcome
        for standing in batch.standings.values():
            if standing.season.board.league:
                standing.group = standing.group or _UNSEATED
        were_ranked = lookups.scores(stored, ranked_only=True)
        self._scratch.executemany(
            "INSERT OR IGNORE INTO touched VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    *(each.season.board.slug, each.season.slug, each.group, user_id),
                    *(each.sort_key(), each.player.profile.user_name, each.player.profile.country),
                    (each.season.id, user_id, each.group) in were_ranked,
                )
                for (_, _, user_id, _), each in batch.standings.items()
            ],
        )

    def _batch_without_replaced(self, user_ids: set[str], stored: set[StandingKey]) -> WriteBatch:
        batch = WriteBatch(clock.now())
        batch.players = lock_players(user_ids | {user_id for _, user_id, _ in stored})
        tallies = lookups.tallies(stored, self._by_id, self._replaced)
        for season_id, user_id, group in stored:
            season, tally = self._by_id[season_id], tallies.get((season_id, user_id, group))
            standing = LockedStanding(season, batch.players[user_id], tally, group=group)
            batch.standings[standing.key] = standing
        return batch

    def preview(self, rows_shown: int) -> Preview:
        growth = self._scratch.execute(
            "SELECT board, season, group_id, COUNT(sort_key) - SUM(was_ranked) FROM touched"
            " GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
        )
        tables, touched = [], Counter[tuple[str, str]]()
        for board, slug, group, newly_ranked in growth:
            touched[board, slug] += 1
            if touched[board, slug] <= _GROUPS_SHOWN:
                season = self._seasons[board, slug]
                rows = merge(self._touched(season, group), self._untouched(season, group))
                (top,) = ranked(season, [list(islice(rows, rows_shown))])
                total = _ranked_in(season, group).count() + newly_ranked
                tables.append(TablePreview(season, group, total, top))
        return Preview(tables, touched.total())

    def _touched(self, season: Season, group: str) -> Iterable[tuple[Any, ...]]:
        return self._scratch.execute(
            f"SELECT sort_key, user_name, country {_IN_TABLE}"
            " AND sort_key IS NOT NULL ORDER BY sort_key",
            [season.board.slug, season.slug, group],
        )

    def _untouched(self, season: Season, group: str) -> Iterator[tuple[Any, ...]]:
        fields = "sort_key", "player__user_name", "country", "player_id"
        for *row, user_id in chain.from_iterable(in_pages(_ranked_in(season, group), *fields)):
            key = season.board.slug, season.slug, group, user_id
            if not self._scratch.execute(f"SELECT 1 {_IN_TABLE} AND user_id = ?", key).fetchone():
                yield tuple(row)


def _ranked_in(season: Season, group: str) -> QuerySet[Standing]:
    low, high = group_range(group)
    return Standing.objects.filter(season=season.id or 0, sort_key__gt=low, sort_key__lt=high)
