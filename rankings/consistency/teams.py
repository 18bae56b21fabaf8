"""Compares each team's standing with the sum of its ranked members."""

from collections.abc import Iterator

from rankings.boards.team_totals import totals
from rankings.consistency.findings import Findings
from rankings.core import catalog, sql, teams
from rankings.index import journal, source
from rankings.index.stores import publish, rank_store
from rankings.models.tallies import TALLY_COLUMNS, tally_from
from rankings.scoring import tables
from rankings.scoring.changes import lock_seasons
from rankings.scoring.teams import LockedTeams, team_standing
from seasons import clock
from seasons.models import Season

_STORED = f"SELECT user_id, sort_key, {','.join(TALLY_COLUMNS)} FROM rankings_standing"


def check_teams(*, repair: bool) -> Findings:
    """Checks every team board, and then the rank store's copy of it."""
    findings = Findings()
    comparison = rank_store().comparison(findings.note_in_store)
    for season, members in _team_seasons():
        with sql.snapshot():
            suspects = list(_wrong_teams(season, members))
        for group in suspects:
            if _confirm(season, members, group, repair=repair):
                findings.note(season, "the team's standing differs from its members'", group)
        for chunk in source.whole_season(season):
            findings.count_ranked({season: chunk})
            comparison.compare({season: chunk})
            findings.standings_checked += len(chunk)
    comparison.finish()
    return findings


def _team_seasons() -> Iterator[tuple[Season, Season]]:
    """Each season of a team board, with that of its source."""
    schedules = {schedule.board.slug: schedule for schedule in catalog.all_current()}
    for schedule in schedules.values():
        if source_board := schedules.get(schedule.board.teams_of or ""):
            for season in schedule.seasons:
                if members := source_board.named(season.slug):
                    yield season, members


def _wrong_teams(season: Season, members: Season, only: str = "") -> Iterator[str]:
    one = [teams.stored_id(season.board, only).encode()] if only else []
    select = f"{_STORED} WHERE season_id = %s{' AND user_id = %s' if only else ''}"
    rows = sql.fetch(select, [season.pk, *one])
    stored = {teams.shown_id(row[0].decode()): row for row in rows}
    for group, tally in totals(members, only):
        row, right = stored.pop(group, None), team_standing(season, group, tally)
        if row is None or (row[1], tally_from(row[2:])) != (right.sort_key(), tally):
            yield group
    yield from (group for group, row in stored.items() if row[1] or tally_from(row[2:]))


def _confirm(season: Season, members: Season, group: str, *, repair: bool) -> bool:
    """Whether the team is wrong under its lock too: a snapshot of shards can hold half a commit."""
    with sql.atomic():
        (members,) = lock_seasons({members.pk}).values()
        schedules = {members.board_id: [catalog.current(season.board.slug)]}
        locked = LockedTeams(schedules, [(members, group)])
        locked.read(sql.run(*locked.statements()))
        is_wrong = any(_wrong_teams(season, members, group))
        if not (is_wrong and repair):
            return is_wrong
        (team,) = locked.standings()
        team.tally = dict(totals(members, group)).get(group)
        team.revise(clock.now())
        sql.run(*tables.save_standings([team]))
        entry = journal.append([team.change("repair")])
    publish(entry)
    return True
