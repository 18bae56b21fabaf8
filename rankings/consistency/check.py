"""Compares the ledger with the standings, and those with the rank store and the final tables.

Writes go on meanwhile.
"""

from collections import defaultdict
from typing import NamedTuple

from players.models import Player
from players.profiles import Profile
from rankings.consistency.teams import check_teams
from rankings.core import catalog, sql, teams
from rankings.core.progress import Progress, no_progress
from rankings.history import archive, final_tables
from rankings.index.store import Comparison
from rankings.index.stores import rank_store
from rankings.index.windows import Update
from rankings.models.pruned_tallies import SELECT_PRUNED
from rankings.models.tallies import STANDING_COLUMNS, tally_from
from rankings.scoring import tables
from rankings.scoring.changes import Tallies, change_players, fold, refold
from rankings.scoring.state import LockedPlayer, LockedStanding
from seasons.models import Season

_PLAYERS_IN_A_CHUNK = 2000
_EVENTS_IN_A_CHUNK = 50_000
_EXAMPLES_KEPT = 20


class Difference(NamedTuple):
    season: Season
    what: str
    user_id: str = ""

    def __str__(self) -> str:
        player = f", player {self.user_id!r}" if self.user_id else ""
        return f"{self.season}{player}: {self.what}"


class Check:
    """One pass over every player. With `repair`, what differs is remade from the ledger."""

    def __init__(self, *, repair: bool = False, progress: Progress = no_progress) -> None:
        self.standings_checked = 0
        self.differences = 0
        self.examples: list[Difference] = []
        self._repair = repair
        self._progress = progress
        self._seasons: dict[int, Season] = {}

    def run(self) -> "Check":
        """Raises CannotAnswer if the rank store cannot be reached."""
        store = rank_store()
        comparison = store.comparison(self._note)
        total, done, after = Player.objects.count(), 0, teams.ABOVE_ALL_TEAMS
        while user_ids := self._check_players_after(after, comparison):
            done, after = done + len(user_ids), user_ids[-1]
            self._progress(done, max(done, total))
        self.standings_checked += check_teams(comparison, self._note, repair=self._repair)
        wrong_seasons = comparison.finish()
        self._check_final_tables()
        for season in wrong_seasons if self._repair else ():
            store.rebuild(season, self._progress)
        return self

    def _note(self, season: Season, what: str, user_id: str) -> None:
        if not catalog.current_season(season):
            return
        self.differences += 1
        if len(self.examples) < _EXAMPLES_KEPT:
            self.examples.append(Difference(season, what, user_id))

    def _check_final_tables(self) -> None:
        """One that is behind its standings is already waiting to be ranked again."""
        for table in final_tables.published_and_current():
            if not final_tables.matches_standings(table) and final_tables.is_current(table):
                self._note(table.season, "the final table differs from the standings", "")
                if self._repair:
                    final_tables.discard(table)
        if self._repair:
            for season in archive.unranked().filter(revision__gt=0):
                archive.rank_season(season, None, self._progress)

    def _check_players_after(self, after: bytes, comparison: Comparison) -> list[bytes]:
        with sql.snapshot():
            rows = sql.fetch(
                "SELECT user_id, user_name, country, avatar_url, banned FROM players_player"
                f" WHERE user_id > %s ORDER BY user_id LIMIT {_PLAYERS_IN_A_CHUNK}",
                [after],
            )
            if not rows:
                return []
            rows = _with_few_enough_events(after, rows)
            event_rows, pruned_rows, standing_rows = found = _rows_of_players(after, rows[-1][0])
            season_ids = {row[0] for each in found for row in each}
            self._seasons = {season.pk: season for season in catalog.seasons_by_id(season_ids)}
        # The rest are a deleted board's.
        event_rows = [row for row in event_rows if row[0] in self._seasons]
        standing_rows = [row for row in standing_rows if row[0] in self._seasons]
        players = {
            raw_id: LockedPlayer(raw_id.decode(), Profile(*profile), banned=bool(banned))
            for raw_id, *profile, banned in rows
        }
        tallies = fold(event_rows, self._seasons, pruned_rows)
        sound, unsound = self._compare_with_ledger(players, tallies, standing_rows)
        for season_id, user_id in unsound:
            self._note(self._seasons[season_id], "the standing differs from the ledger", user_id)
        if unsound and self._repair:
            change_players(
                {each[1] for each in unsound}, lambda held: refold(held, unsound, "repair")
            )
        comparison.compare(sound)
        return list(players)

    def _compare_with_ledger(
        self, players: dict[bytes, LockedPlayer], tallies: Tallies, standing_rows: sql.Rows
    ) -> tuple[dict[Season, list[Update]], list[tuple[int, str]]]:
        sound: dict[int, list[Update]] = defaultdict(list)
        unsound = []
        for row in standing_rows:
            season_id, raw_id, group, country, revision = row[:5]
            season, player = self._seasons[season_id], players.get(raw_id)
            tally = tallies.pop((season_id, raw_id, group), None)
            right = player and LockedStanding(
                season, player, tally, country, revision, None, group.decode()
            )
            if (
                right
                and tally == tally_from(row[5:-1])
                and right.sort_key() == row[-1]
                and (season.frozen or country == right.player.profile.country)
            ):
                sound[season_id].append(right.update())
            else:
                unsound.append((season_id, raw_id.decode()))
        self.standings_checked += len(standing_rows)
        unsound += [(season_id, raw_id.decode()) for season_id, raw_id, _ in tallies]
        return {self._seasons[season_id]: each for season_id, each in sound.items()}, unsound


def _with_few_enough_events(after: bytes, players: sql.Rows) -> sql.Rows:
    """Keeps a chunk small where each player has a long history."""
    beyond = sql.fetch(
        "SELECT user_id FROM rankings_event WHERE user_id > %s AND user_id <= %s"
        " ORDER BY user_id LIMIT 1 OFFSET %s",
        [after, players[-1][0], _EVENTS_IN_A_CHUNK],
    )
    if not beyond:
        return players
    return [row for row in players if row[0] <= beyond[0][0]] or players[:1]


def _rows_of_players(after: bytes, last: bytes) -> list[sql.Rows]:
    among = "WHERE user_id > %s AND user_id <= %s"
    events = f"SELECT season_id, user_id, group_id, {tables.RESULT_COLUMNS} FROM rankings_event"
    standings = f"SELECT {','.join(STANDING_COLUMNS)}, sort_key FROM rankings_standing"
    return sql.run(
        sql.Statement(f"{events} {among} AND void_id IS NULL", [after, last]),
        sql.Statement(f"{SELECT_PRUNED} {among}", [after, last]),
        sql.Statement(f"{standings} {among}", [after, last]),
    )


class Report(NamedTuple):
    """What a check found, in words for a job's outcome or a terminal."""

    differences: int
    # The differences that stay, which is all of them unless there was a repair.
    left: int
    examples: list[str]
    summary: str


def check_ranks(progress: Progress, *, repair: bool) -> Report:
    """Checks everything. After a repair it checks again, so that it reports no false success."""
    check = Check(repair=repair, progress=progress).run()
    found = left = check.differences
    summary = f"Differences found: {found:,}."
    if not found:
        summary = f"Checked {check.standings_checked:,} standings: no differences."
    elif repair:
        left = Check(progress=progress).run().differences
        summary += f" Left after the repair: {left:,}." if left else " All are repaired."
    return Report(found, left, list(map(str, check.examples)), summary)
