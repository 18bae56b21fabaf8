"""One page of a season's groups, each with its size and its leader."""

from typing import Any, NamedTuple

from rankings.backoffice.model_admin import ROWS_ON_A_PAGE
from rankings.core.visibility import STAFF
from rankings.index.windows import Page
from rankings.queries.entries import Entry, entries_of
from rankings.queries.groups import page_of_groups, tiers_of
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons.models import Season


class ListedGroup(NamedTuple):
    group: str
    name: str
    # None while ranks cannot be read, when a group can still be found and renamed.
    players: int | None = None
    leader: Entry | None = None


def group_list(season: Season, prefix: str, cursor: str) -> dict[str, Any]:
    """What the template needs: the groups after the cursor, and the tiers, highest first."""
    groups, next_cursor = page_of_groups(season, cursor, ROWS_ON_A_PAGE, prefix)
    board = season.board
    queries = [RankQuery(board.slug, season.slug, [Page(0, 1)], g.group, STAFF) for g in groups]
    listed = []
    for group, outcome in zip(groups, read_many(queries), strict=True):
        if isinstance(outcome, RankResult):
            (top,) = outcome.slices
            listed.append(ListedGroup(*group, top.total, *entries_of(board, top)))
        else:
            listed.append(ListedGroup(*group))
    return {"groups": listed, "next_cursor": next_cursor, "tiers": tiers_of(season)[::-1]}
