"""The table of a player's or a team's finishes, and a player's tier in each season of a league."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F, Q

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer, listed
from rankings.index.windows import Around
from rankings.models import Standing
from rankings.pages import wording
from rankings.pages.groups import titles_of
from rankings.pages.links import links_for
from rankings.pages.live import LivePart
from rankings.pages.stakes import Stakes
from rankings.queries.careers import Finish, finish_of
from rankings.queries.ranks import RankQuery, read_many
from seasons import clock
from seasons.leagues import tier_of
from seasons.models import Board, Season
from seasons.points import to_scaled

RESULTS_ON_A_PAGE = 20
SEATS_SHOWN = 12

# A season's id, and a group if its board has them.
_TableId = tuple[int, str]
# A season with no end is the newest.
_NEWEST_FIRST = F("season__ends_at").desc(nulls_first=True), "season__board__slug", "group"


def of_player(user_id: str, board: Board, viewer: Viewer) -> Q:
    """Their standings on the listed boards, and on the one that is being visited."""
    return Q(player=user_id) & (listed(viewer, "season__board__") | Q(season__board=board.pk))


def finishes_context(
    standings: Q, user_id: str, number: int, viewer: Viewer, shown: LivePart | None
) -> dict[str, Any]:
    """One page of the finishes in these standings, for `finishes.html`."""
    ranked = Standing.objects.filter(standings, sort_key__isnull=False).order_by(*_NEWEST_FIRST)
    page = Paginator(ranked.values_list("season", "group"), RESULTS_ON_A_PAGE).get_page(number)
    finishes = _finishes(user_id, list(page), viewer, shown)
    titles = titles_of([(each.season.board, group) for (_, group), each in finishes.items()])
    results = [
        _result(finish, group) | {"group": title}
        for ((_, group), finish), title in zip(finishes.items(), titles, strict=True)
    ]
    return {"page": page, "results": results}


def seats_context(user_id: str, board: Board, viewer: Viewer, shown: LivePart) -> dict[str, Any]:
    """The player's latest seats in a league, with where each one led."""
    seated = Standing.objects.filter(player=user_id, season__board=board.pk)
    tables = list(seated.order_by(*_NEWEST_FIRST).values_list("season", "group")[:SEATS_SHOWN])
    finishes = _finishes(user_id, tables, viewer, shown)
    seasons = {each.pk: each for each in catalog.seasons_by_id({pk for pk, _ in tables})}
    seats = [
        _seat(user_id, seasons[pk], group, finishes.get((pk, group)))
        for pk, group in tables
        if pk in seasons
    ]
    return {"seats": seats}


def _finishes(
    user_id: str, tables: Sequence[_TableId], viewer: Viewer, shown: LivePart | None
) -> dict[_TableId, Finish]:
    """The table at the top of the page is taken from there, so the two cannot disagree."""
    seasons = {each.pk: each for each in catalog.seasons_by_id({pk for pk, _ in tables})}
    # Only a player's neighbours show a tie.
    windows = [Around(user_id, 1)]
    queries = {
        (pk, group): RankQuery(seasons[pk].board.slug, seasons[pk].slug, windows, group, viewer)
        for pk, group in tables
        if pk in seasons
    }
    outcomes = read_many(list(queries.values()), may_lag=True)
    found: dict[_TableId, Finish | None] = {}
    for table, outcome in zip(queries, outcomes, strict=True):
        if not isinstance(outcome, Refusal):
            found[table] = finish_of(user_id, outcome.season, outcome.slices[0])
        elif outcome.code != "unknown_board":
            raise outcome
    if shown and not shown.links.country:
        found[shown.season.pk, shown.group] = finish_of(user_id, shown.season, shown.slice)
    return {table: finish for table in tables if (finish := found.get(table))}


def _result(finish: Finish, group: str) -> dict[str, Any]:
    season, entry = finish.season, finish.entry
    board = season.board
    return {
        "board": board,
        "season": wording.season_title(season),
        "url": links_for(board, season.slug, group=group).player(entry.user_id),
        "still_open": season.state(clock.now()) == "open" and season.ends_at is not None,
        "rank_number": entry.rank,
        "rank": wording.count_text(entry.rank),
        "tied": finish.tied,
        "total": wording.count_text(finish.total),
        "score": wording.score_text(board, to_scaled(entry.score, board.decimals)),
        "columns": wording.columns_line(board, wording.rescaled(board, entry.columns)),
        "reward": Stakes(board, group, finish.total).reward(entry) if season.archived else "",
    }


def _seat(user_id: str, season: Season, group: str, finish: Finish | None) -> dict[str, Any]:
    """A player who ended unranked has a seat, and no finish."""
    zone = finish and Stakes(season.board, group, finish.total).zone(finish.entry)
    return {
        "season": wording.season_title(season),
        "url": links_for(season.board, season.slug).player(user_id),
        "tier": tier_of(group),
        "title": wording.label_text(tier_of(group)),
        "ended": wording.has_ended(season, clock.now()),
        "zone": zone or "neither",
    }
