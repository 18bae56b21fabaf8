"""Moves teams' standings in the transaction that moves their members'.

A group's row is the lock of its teams. It is taken after the players' and the boards' locks.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from players.profiles import Profile
from rankings.core import catalog, sort_keys, sql, teams
from rankings.core.refusals import Refusal
from rankings.models.tallies import SELECT_STANDINGS, tally_from
from rankings.scoring.state import LockedPlayer, LockedStanding, Outdated
from seasons.models import Season
from seasons.rules import Result, Tally
from seasons.schedule import Schedule


def _team_schedules(sources: Iterable[Schedule]) -> dict[int, list[Schedule]]:
    """The team boards of those of these boards that have any, by the source's id."""
    found = {}
    for source in sources:
        if source.team_boards:
            try:
                found[source.board.id] = catalog.remembered_together(source.team_boards)
            except Refusal:
                # One has been deleted, which has changed its source too.
                catalog.refresh([source.board.slug])
                raise Outdated from None
    return found


class LockedTeams:
    """The standings of some groups' teams. Run `statements`, and give their rows to `read`."""

    def __init__(
        self, schedules: dict[int, list[Schedule]], wanted: Iterable[tuple[Season, str]]
    ) -> None:
        """`schedules` has the team boards by source id; `wanted`, members' seasons and groups."""
        self._schedules = [each for of_source in schedules.values() for each in of_source]
        self._groups: dict[int, set[str]] = defaultdict(set)
        # By the members' board id, season slug and group.
        self._standings: dict[tuple[int, str, str], list[LockedStanding]] = {}
        for season, group in wanted:
            key = season.board_id, season.slug, group
            if season.board_id in schedules and key not in self._standings:
                self._groups[season.board_id].add(group)
                seasons = (each.named(season.slug) for each in schedules[season.board_id])
                self._standings[key] = [team_standing(each, group) for each in seasons if each]
        # Board ids and groups. A transaction that adds one of these must fail if another has.
        self.missing_groups: set[tuple[int, str]] = set()

    def statements(self) -> Iterator[sql.Statement]:
        if not self._groups:
            return
        yield catalog.locked_revisions_of([each.board.slug for each in self._schedules])
        for board_id, groups in sorted(self._groups.items()):
            yield sql.Statement(
                f"SELECT group_id FROM rankings_group{sql.using('PRIMARY')} WHERE board_id = %s"
                f" AND group_id IN {sql.marks(len(groups))} ORDER BY group_id{sql.FOR_UPDATE}",
                [board_id, *(group.encode() for group in groups)],
            )
        keys = [(each.season.id or 0, each.player.user_id) for each in self.standings()]
        yield sql.select_by_key(SELECT_STANDINGS, ("season_id", "user_id"), keys or [(0, "")])

    def read(self, results: list[sql.Rows]) -> None:
        if not self._groups:
            return
        board_rows, *group_rows, standing_rows = results
        if not catalog.still_hold([each.board for each in self._schedules], board_rows):
            raise Outdated
        for (board_id, groups), rows in zip(sorted(self._groups.items()), group_rows, strict=True):
            missing = groups.difference(row[0].decode() for row in rows)
            self.missing_groups.update((board_id, group) for group in missing)
        stored = {(row[0], row[1].decode()): row for row in standing_rows}
        for standing in self.standings():
            if row := stored.get((standing.season.id, standing.player.user_id)):
                standing.tally, standing.revision = tally_from(row[5:]), row[4]

    def standings(self) -> Iterator[LockedStanding]:
        return (each for standings in self._standings.values() for each in standings)

    def of(self, member: LockedStanding) -> Collection[LockedStanding]:
        """The member's team, on each board that ranks it."""
        return self._standings.get((member.season.board_id, member.season.slug, member.group), ())

    def settle_times(self, members: Collection[LockedStanding]) -> None:
        """Looks up each team's UNKNOWN_TIME. `members` are those that have yet to be saved."""
        for member in members:
            for team in self.of(member):
                if team.tally and team.tally.decider.at == teams.UNKNOWN_TIME:
                    unsaved = [each for each in members if self.of(each) is self.of(member)]
                    team.tally = replace(team.tally, decider=Result(0, _last_time(unsaved)))


NO_TEAMS = LockedTeams({}, ())


def teams_to_lock(sources: Iterable[Schedule], wanted: Iterable[tuple[Season, str]]) -> LockedTeams:
    """The teams of these seasons and groups, on every board that ranks one of the sources'."""
    schedules = _team_schedules(sources)
    return LockedTeams(schedules, wanted) if schedules else NO_TEAMS


def team_standing(season: Season, group: str, tally: Tally | None = None) -> LockedStanding:
    team = LockedPlayer(teams.stored_id(season.board, group), Profile(""))
    return LockedStanding(season, team, tally)


def _last_time(unsaved: list[LockedStanding]) -> int:
    """When the last ranked member of their group reached their score."""
    rows = sql.fetch(
        f"SELECT user_id, at FROM rankings_standing{sql.using('standing_in_order')}"
        " WHERE season_id = %s AND sort_key > %s AND sort_key < %s ORDER BY at DESC LIMIT %s",
        [unsaved[0].season.id, *sort_keys.group_range(unsaved[0].group), len(unsaved) + 1],
    )
    times: dict[str, int] = {user_id.decode(): at for user_id, at in rows}
    for member in unsaved:
        times.pop(member.player.user_id, None)
        if tally := member.if_ranked(member.tally):
            times[member.player.user_id] = tally.decider.at
    # No member is left only if the team's tally was damaged, which a check then finds.
    return max(times.values(), default=0)
