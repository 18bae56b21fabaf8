"""A board's groups, a league's tiers, and where a player is seated."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import NamedTuple

from django.db import connection

from rankings.core import sql
from rankings.core.chunks import chunks
from rankings.core.refusals import Refusal
from rankings.models import Tier
from seasons.leagues import League, tier_of
from seasons.models import Board, Season

MOST_GROUPS = 1000


class GroupName(NamedTuple):
    group: str
    # The group's id, if it has not been named.
    name: str


class TierSize(NamedTuple):
    tier: str
    seats: int
    groups: int


def names_of(board: Board, groups: Collection[str]) -> dict[str, str]:
    """The name of each of a board's groups, or of a team board's teams."""
    select = (
        "SELECT group_id, name FROM rankings_group"
        " WHERE board_id = (SELECT id FROM seasons_board WHERE slug = %s) AND group_id IN "
    )
    source = (board.teams_of or board.slug).encode()
    names = {group: group for group in groups}
    for part in chunks((group.encode() for group in groups), MOST_GROUPS):
        rows = sql.fetch(select + sql.marks(len(part)), [source, *part])
        names.update((group.decode(), name) for group, name in rows if name)
    return names


def seats_of(season: Season, user_ids: Collection[str]) -> dict[str, str]:
    """The group of each of these players who has a seat in a league's season."""
    if not (season.id and user_ids):
        return {}
    select = f"SELECT user_id, group_id FROM rankings_standing{sql.using('PRIMARY')}"
    keys = [(season.id, user_id) for user_id in user_ids]
    rows = sql.fetch(*sql.select_by_key(select, ("season_id", "user_id"), keys))
    return {user_id.decode(): group.decode() for user_id, group in rows}


def tiers_of(season: Season) -> list[TierSize]:
    """A league's tiers in one season, lowest first. Another kind of board has none."""
    if (league := season.board.league) is None:
        return []
    seats = dict(Tier.objects.filter(season=season.pk or 0).values_list("tier", "seats"))
    counts = ((tier, seats.get(tier, 0)) for tier in league.tiers)
    return [TierSize(tier, count, league.groups_for(count)) for tier, count in counts]


def page_of_groups(
    season: Season, cursor: str = "", limit: int = 100, prefix: str = ""
) -> tuple[list[GroupName], str | None]:
    """The groups after a cursor, and the next cursor if there are more.

    A grouped board's are those of all its seasons, by id; `prefix` starts the id or the name. A
    league's are those of this season, from the lowest tier; `prefix` starts the id.
    """
    if league := season.board.league:
        ids = list(islice(_league_groups(season, league, cursor, prefix), limit + 1))
        found = [GroupName(*each) for each in names_of(season.board, ids).items()]
    else:
        found = _named_groups(season.board, cursor, limit + 1, prefix)
    return found[:limit], found[limit - 1].group if len(found) > limit else None


def _named_groups(board: Board, after: str, limit: int, prefix: str) -> list[GroupName]:
    """Two statements, each on an index of its own. One with OR would read every group."""
    select = "SELECT group_id, name FROM rankings_group{} WHERE board_id = %s AND {}"
    select += f" ORDER BY group_id LIMIT {limit:d}"
    start, by_id = prefix.encode(), "group_id > %s AND group_id >= %s AND group_id < %s"
    values: list[sql.Value] = [board.pk, after.encode(), start, start + b"\xff"]
    statements = [sql.Statement(select.format(sql.using("PRIMARY"), by_id), values)]
    if prefix:
        like = connection.operators["istartswith"]
        by_name = select.format(sql.using("group_by_name"), f"group_id > %s AND name {like}")
        pattern = connection.ops.prep_for_like_query(prefix) + "%"
        statements.append(sql.Statement(by_name, [board.pk, after.encode(), pattern]))
    rows = sorted(set(chain(*sql.run(*statements))))[:limit]
    return [GroupName(group.decode(), name or group.decode()) for group, name in rows]


def _league_groups(season: Season, league: League, after: str, prefix: str) -> Iterator[str]:
    if after and not league.has_group(after):
        raise Refusal("invalid", "must be the next_cursor of an earlier page", "cursor")
    tiers, passed = tiers_of(season), 0
    if after:
        tiers, passed = tiers[league.tiers.index(tier_of(after)) :], int(after.rpartition("-")[2])
    for tier, _, count in tiers:
        start = f"{tier}-"
        if start.startswith(prefix) or prefix.startswith(start):
            ids = (f"{start}{number}" for number in range(passed + 1, count + 1))
            yield from (each for each in ids if each.startswith(prefix))
        passed = 0
