"""A board's groups and a league's tiers, as the site names and lists them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rankings.core import catalog, sql
from rankings.core.refusals import Refusal
from rankings.models import Group
from rankings.pages.extras import despite_outage
from rankings.pages.links import links_for
from rankings.pages.wording import count_text, label_text, league_group_title, shown_name
from rankings.queries.groups import names_of, tiers_of
from rankings.queries.search import search_groups
from seasons.models import Board, Season

_LAST_NUMBER = re.compile("[1-9][0-9]*$")


class GroupLink(NamedTuple):
    group: str
    title: str
    url: str


class TierLink(NamedTuple):
    tier: str
    title: str
    url: str
    groups: int
    seats: int

    @property
    def players(self) -> str:
        return count_text(self.seats)


def asks_for_group(refusal: Refusal, slug: str) -> bool:
    """Whether a read that named no group was refused only because the board has groups."""
    return refusal.field == "group" and catalog.remembered(slug).board.has_groups


def title_of(board: Board, group: str) -> str:
    """Refuses a group that the board cannot have. In an outage, it goes without its name."""
    names = Group.objects.filter(board=board.pk, group=group).values_list("name", flat=True)
    name: str | None = ""
    with despite_outage():
        name = sql.reconnecting(names.first)()
    if not (board.league.has_group(group) if board.league else name is not None):
        raise Refusal("not_found", f"{group!r} does not exist", "group")
    return _title(board, group, name or group)


def titles_of(groups: Sequence[tuple[Board, str]]) -> list[str]:
    """With a query for each board that has groups. On any other, the title is empty."""
    by_board: dict[Board, list[str]] = defaultdict(list)
    for board, group in groups:
        if group:
            by_board[board].append(group)
    names = {board: names_of(board, its) for board, its in by_board.items()}
    return [group and _title(board, group, names[board][group]) for board, group in groups]


def _title(board: Board, group: str, name: str) -> str:
    return league_group_title(group) if board.league and name == group else shown_name(name, group)


def tier_links(season: Season, picked: str) -> list[TierLink]:
    """Highest first. `picked` is the season as the address names it."""
    links = links_for(season.board, picked)
    return [
        TierLink(tier, label_text(tier), links.picker(tier=tier), groups, seats)
        for tier, seats, groups in reversed(tiers_of(season))
    ]


def numbered_groups(
    board: Board, picked: str, tier: str, numbers: Iterable[int]
) -> list[GroupLink]:
    groups = [f"{tier}-{number}" for number in numbers]
    return _links(board, picked, names_of(board, groups).items())


def matching_groups(
    season: Season, picked: str, text: str, limit: int, cursor: str = ""
) -> tuple[list[GroupLink], str]:
    """A page of the groups that `text` finds, and the next page's cursor if there is one.

    A league's group is found by its tier and number: `silver 12`, `silver-12`, `Silver, group 12`.
    """
    board = season.board
    if not board.league:
        found, cursor = search_groups(board, text, limit, cursor)
        return _links(board, picked, found), cursor
    text = text.strip().lower()
    number = int(digits[0]) if (digits := _LAST_NUMBER.search(text)) else 0
    groups = [
        group
        for tier in (tier_links(season, picked) if number else ())
        if number <= tier.groups and text.startswith((tier.tier, tier.title.lower()))
        for group in numbered_groups(board, picked, tier.tier, [number])
    ]
    return groups, ""


def _links(board: Board, picked: str, names: Collection[tuple[str, str]]) -> list[GroupLink]:
    return [
        GroupLink(group, _title(board, group, name), links_for(board, picked, group=group).board)
        for group, name in names
    ]
