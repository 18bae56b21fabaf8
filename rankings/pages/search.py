"""A search's matches with their ranks, as the site lists them.

The caller has checked that its visitor may read the season's board.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.template.loader import render_to_string

from players.models import Player
from rankings.core import sort_keys
from rankings.core.refusals import Refusal
from rankings.core.visibility import STAFF
from rankings.index.windows import Around
from rankings.pages.groups import titles_of
from rankings.pages.links import ROWS_ON_A_PAGE, Links, PageQuery, links_for
from rankings.pages.rows import Rows, profile_of
from rankings.pages.wording import shortfall_text
from rankings.queries.qualifying import results_needed
from rankings.queries.ranks import RankQuery, read_many
from rankings.queries.search import Match, SearchPage, search_leaders, search_players, search_teams
from seasons.models import Season

MOST_SUGGESTED = 8
# The suggestions are the best placed of this many matches, and of the season's leaders.
_CANDIDATES = 200


class Item(NamedTuple):
    url: str
    html: str


class Matches(NamedTuple):
    """Each player's list item. Whole names come first, and then the best placed."""

    here: list[Item]
    # A few who play under another country than the one picked, with their overall ranks.
    elsewhere: list[Item]
    # Whether there may be others, and the cursor of the next page if this is a page.
    more: bool = False
    cursor: str = ""


def page_of_matches(season: Season, query: PageQuery) -> Matches:
    matches, cursor = _search(season, query, ROWS_ON_A_PAGE)
    return _ranked(season, query, matches, ROWS_ON_A_PAGE, more=bool(cursor))._replace(
        cursor=cursor
    )


def suggestions(season: Season, query: PageQuery) -> Matches:
    matches, cursor = _search(season, query, _CANDIDATES)
    has_leaders = not season.board.teams_of and (query.group or not season.board.has_groups)
    if cursor and has_leaders:
        matches = [*search_leaders(query.q, season.pk, query.group), *matches]
    return _ranked(season, query, matches, MOST_SUGGESTED, more=bool(cursor))


def _search(season: Season, query: PageQuery, limit: int) -> SearchPage:
    if season.pk is None:
        return SearchPage([])
    if season.board.teams_of:
        return search_teams(query.q, limit, query.cursor, season)
    group = query.group or (None if season.board.has_groups else "")
    return search_players(
        query.q, limit, query.cursor, season_id=season.pk, group=group, country=query.country
    )


def _ranked(
    season: Season, query: PageQuery, matches: Iterable[Match], most: int, *, more: bool
) -> Matches:
    distinct = {match.user_id: match for match in matches}.values()
    # The best scores come first, whatever their groups.
    start = sort_keys.group_bytes(season.board)
    best_first = sorted(
        distinct, key=lambda match: (not match.exact, not match.sort_key, match.sort_key[start:])
    )
    here = [each for each in best_first if query.country in ("", each.country)]
    elsewhere = [each for each in best_first if query.country not in ("", each.country)]
    return Matches(
        _items(season, query.season, query.country, here[:most]),
        _items(season, query.season, "", elsewhere[:MOST_SUGGESTED]),
        more or len(here) > most,
    )


def _items(season: Season, season_name: str, country: str, matches: list[Match]) -> list[Item]:
    board = season.board
    # A neighbour on each side shows whether the player is tied.
    queries = [
        RankQuery(board.slug, season.slug, [Around(each.user_id, 1, country)], each.group, STAFF)
        for each in matches
    ]
    titles = titles_of([(board, each.group) for each in matches])
    items = []
    for match, title, outcome in zip(matches, titles, read_many(queries), strict=True):
        if isinstance(outcome, Refusal):
            raise outcome
        links = links_for(board, season_name, country, match.group)
        if (slice_ := outcome.slices[0]).members:
            rows = Rows(season, slice_, links, group_title=title)
            html: str = rows.only(match.user_id, "match:", "match")
        else:
            html = _unranked_item(season, match, links)
        items.append(Item(links.player(match.user_id, "/row"), html))
    return [item for item in items if item.html]


def _unranked_item(season: Season, match: Match, links: Links) -> str:
    """Empty unless the player is short of results."""
    user_id = match.user_id
    needed = results_needed(season, user_id, match.group)
    if not needed or not (player := Player.objects.filter(pk=user_id).first()):
        return ""
    context = {
        "player": profile_of(player),
        "url": links.player(user_id, "/row"),
        "shortfall": shortfall_text(season, needed),
    }
    return render_to_string("pages/unranked_match.html", context)
