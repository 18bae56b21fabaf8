"""The tables that an import would leave, worked out without writing anything."""

import sqlite3
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain, islice
from typing import Any, NamedTuple

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.sort_keys import owner_of
from rankings.files import lookups
from rankings.files.exporting import ExportedRow, count_ranked, in_order, ranked
from rankings.files.importing import ImportPlan
from rankings.files.lookups import StandingKey, covered_by, in_pages
from rankings.files.scratch import Row, scratch_database
from rankings.files.writing import submission_of
from rankings.scoring.batch import WriteBatch
from rankings.scoring.changes import fold
from rankings.scoring.pending import Placer
from rankings.scoring.players import lock_players
from rankings.scoring.state import LockedStanding
from seasons import clock
from seasons.models import Season


class SeasonPreview(NamedTuple):
    season: Season
    total: int
    top: list[ExportedRow]


def preview(plan: ImportPlan, rows_shown: int = 50) -> list[SeasonPreview]:
    """The top of each table that the import touches."""
    with scratch_database() as scratch:
        outcome = _Outcome(plan, scratch)
        for chunk in plan.new_rows:
            rows = [row for row in chunk.rows if not row.stays_void]
            outcome.enter(rows, {(pk, r.user_id) for r in rows if (pk := outcome.season_id(r))})
        for events in covered_by(plan.versions.replaced):
            for page in in_pages(events, "pk", "season_id", "player_id"):
                outcome.enter([], {(season_id, user_id) for _, season_id, user_id in page})
        return outcome.tables(rows_shown)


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
            "CREATE TABLE touched (board, season, user_id, sort_key, user_name, country,"
            " was_ranked, PRIMARY KEY (board, season, user_id)) WITHOUT ROWID"
        )

    def season_id(self, row: Row) -> int | None:
        return self._seasons[row.board, row.season].id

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
        were_ranked = lookups.scores(stored, ranked_only=True)
        self._scratch.executemany(
            "INSERT OR IGNORE INTO touched VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    *(each.season.board.slug, each.season.slug, user_id, each.sort_key()),
                    *(each.player.profile.user_name, each.player.profile.country),
                    (each.season.id, user_id) in were_ranked,
                )
                for (_, _, user_id, _), each in batch.standings.items()
            ],
        )

    def _batch_without_replaced(self, user_ids: set[str], stored: set[StandingKey]) -> WriteBatch:
        batch = WriteBatch(clock.now())
        batch.players = lock_players(user_ids | {user_id for _, user_id in stored})
        tallies = fold(lookups.events_to_fold(stored, self._replaced), self._by_id)
        for season_id, user_id in stored:
            season, tally = self._by_id[season_id], tallies.get((season_id, user_id.encode()))
            standing = LockedStanding(season, batch.players[user_id], tally)
            batch.standings[season.board_id, season.slug, user_id, ""] = standing
        return batch

    def tables(self, rows_shown: int) -> list[SeasonPreview]:
        growth = self._scratch.execute(
            "SELECT board, season, COUNT(sort_key) - SUM(was_ranked) FROM touched GROUP BY 1, 2"
        )
        tables = []
        for board, slug, newly_ranked in growth.fetchall():
            season = self._seasons[board, slug]
            rows = merge(self._touched(season, rows_shown), self._untouched(season))
            (top,) = ranked(season, [list(islice(rows, rows_shown))])
            tables.append(SeasonPreview(season, count_ranked(season) + newly_ranked, top))
        return tables

    def _touched(self, season: Season, limit: int) -> Iterable[tuple[Any, ...]]:
        return self._scratch.execute(
            "SELECT sort_key, user_name, country FROM touched"
            " WHERE board = ? AND season = ? AND sort_key IS NOT NULL ORDER BY sort_key LIMIT ?",
            [season.board.slug, season.slug, limit],
        )

    def _untouched(self, season: Season) -> Iterator[tuple[Any, ...]]:
        is_touched = "SELECT 1 FROM touched WHERE board = ? AND season = ? AND user_id = ?"
        for row in chain.from_iterable(in_order(season)):
            key = season.board.slug, season.slug, owner_of(season.board, row[0]).decode()
            if not self._scratch.execute(is_touched, key).fetchone():
                yield row
