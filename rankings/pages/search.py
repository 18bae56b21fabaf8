"""A search's matches with their ranks, as the site lists them."""

from collections.abc import Iterable
from typing import NamedTuple

from django.template.loader import render_to_string

from players.models import Player
from rankings.index.windows import Around
from rankings.pages.links import ROWS_ON_A_PAGE, Links, PageQuery, links_for
from rankings.pages.rows import Rows, profile_of
from rankings.pages.wording import shortfall_text
from rankings.queries.qualifying import results_needed
from rankings.queries.ranks import RankQuery, read_standings
from rankings.queries.search import Match, SearchPage, search_leaders, search_players
from seasons.models import Season

MOST_SUGGESTED = 8
# The suggestions are the best placed of this many matches, and of the season's leaders.
_CANDIDATES = 200


class Matches(NamedTuple):
    """Each player's list item, by user id. Whole names come first, and then the best placed."""

    here: dict[str, str]
    # A few who play under another country than the one picked, with their overall ranks.
    elsewhere: dict[str, str]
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
    if cursor:
        matches = [*search_leaders(query.q, season.pk), *matches]
    return _ranked(season, query, matches, MOST_SUGGESTED, more=bool(cursor))


def _search(season: Season, query: PageQuery, limit: int) -> SearchPage:
    if season.pk is None:
        return SearchPage([])
    return search_players(query.q, limit, query.cursor, season_id=season.pk, country=query.country)


def _ranked(
    season: Season, query: PageQuery, matches: Iterable[Match], most: int, *, more: bool
) -> Matches:
    distinct = {match.user_id: match for match in matches}.values()
    best_first = sorted(
        distinct, key=lambda match: (not match.exact, not match.sort_key, match.sort_key)
    )
    here = [each for each in best_first if query.country in ("", each.country)]
    elsewhere = [each for each in best_first if query.country not in ("", each.country)]
    return Matches(
        _items(season, query.season, query.country, here[:most]),
        _items(season, query.season, "", elsewhere[:MOST_SUGGESTED]),
        more or len(here) > most,
    )


def _items(season: Season, season_name: str, country: str, matches: list[Match]) -> dict[str, str]:
    if not matches:
        return {}
    board = season.board
    links = links_for(board.slug, season_name, country)
    # A neighbour on each side shows whether the player is tied.
    windows = [Around(match.user_id, 1, country) for match in matches]
    slices = read_standings(RankQuery(board.slug, season.slug, windows)).slices
    items = {
        window.user_id: Rows(season, slice_, links).only(window.user_id, "match:", "match")
        if slice_.members
        else _unranked_item(season, window.user_id, links)
        for window, slice_ in zip(windows, slices, strict=True)
    }
    return {user_id: item for user_id, item in items.items() if item}


def _unranked_item(season: Season, user_id: str, links: Links) -> str:
    """Empty unless the player is short of results."""
    needed = results_needed(season, user_id)
    if not needed or not (player := Player.objects.filter(pk=user_id).first()):
        return ""
    context = {
        "player": profile_of(player),
        "url": links.player(user_id, "/row"),
        "shortfall": shortfall_text(season, needed),
    }
    return render_to_string("pages/unranked_match.html", context)
