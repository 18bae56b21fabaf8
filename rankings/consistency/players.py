"""Compares a range of players' standings with the ledger, and then with the rank store."""

from collections import defaultdict
from typing import NamedTuple

from players.models import Player
from players.profiles import Profile
from rankings.consistency import stores
from rankings.consistency.findings import Findings
from rankings.core import catalog, sql, teams
from rankings.core.progress import Progress
from rankings.index.stores import rank_store
from rankings.index.windows import Update
from rankings.models.pruned_tallies import SELECT_PRUNED
from rankings.models.tallies import STANDING_COLUMNS, tally_from
from rankings.parts import plans, ranges
from rankings.parts.taking import Work
from rankings.scoring import tables
from rankings.scoring.changes import Tallies, change_players, fold, refold
from rankings.scoring.state import LockedPlayer, LockedStanding
from seasons.models import Season

_PLAYERS_IN_A_CHUNK = 2000
_EVENTS_IN_A_CHUNK = 50_000


class _Players(NamedTuple):
    """Those whose ids are above `after`, up to and with `last`."""

    after: bytes
    last: bytes
    repair: bool
    store: str


def check_players(progress: Progress, *, repair: bool) -> Findings:
    """With `repair`, a standing that differs is remade from the ledger."""

    def following(previous: _Players | None) -> _Players | None:
        after = previous.last if previous else teams.ABOVE_ALL_TEAMS
        if after == ranges.ABOVE_ALL_IDS:
            return None
        last = ranges.last_user_id("players_player", after)
        return _Players(after, last, repair, rank_store().name)

    findings = Findings()
    with plans.private("players") as name:
        for each in plans.run(name, _check_range, following, Player.objects.count(), progress):
            findings.add(each)
    return findings


@Work
def _check_range(players: _Players, progress: Progress) -> Findings:
    return _RangeCheck(players).run(progress)


class _RangeCheck:
    def __init__(self, players: _Players) -> None:
        self._players = players
        self._findings = Findings()
        self._comparison = stores.comparison(players.store, self._findings)
        self._seasons: dict[int, Season] = {}

    def run(self, progress: Progress) -> Findings:
        done, after = 0, self._players.after
        while user_ids := self._check_players_after(after):
            done, after = done + len(user_ids), user_ids[-1]
            progress(done, 0)
        self._comparison.finish()
        self._findings.drop_erased_examples()
        return self._findings

    def _check_players_after(self, after: bytes) -> list[bytes]:
        with sql.snapshot():
            rows = sql.fetch(
                "SELECT user_id, user_name, country, avatar_url, banned FROM players_player"
                " WHERE user_id > %s AND user_id <= %s"
                f" ORDER BY user_id LIMIT {_PLAYERS_IN_A_CHUNK}",
                [after, self._players.last],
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
            what = "the standing differs from the ledger"
            self._findings.note(self._seasons[season_id], what, user_id)
        if unsound and self._players.repair:
            change_players(
                {each[1] for each in unsound}, lambda held: refold(held, unsound, "repair")
            )
        self._findings.count_ranked(sound)
        self._comparison.compare(sound)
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
        self._findings.standings_checked += len(standing_rows)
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
