"""The pages about players: one player's own, the way to their row, and the search."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from msgspec.structs import replace

from rankings.core import catalog
from rankings.pages import progress, wording
from rankings.pages.links import PageQuery, links_for
from rankings.pages.live import CACHING, LivePart, PartQuery, read_part
from rankings.pages.responses import page_view
from rankings.pages.rows import profile_of
from rankings.pages.search import page_of_matches, suggestions
from rankings.pages.views.common import answer_for_programs, live_context, season_context
from rankings.queries.careers import Finish, finish_of, finishes_in, visible_player
from seasons import clock
from seasons.models import Season
from seasons.points import to_scaled

RESULTS_ON_A_PAGE = 20


@page_view(CACHING)
def player(request: HttpRequest, query: PageQuery, slug: str, user_id: str) -> HttpResponse:
    wanted = PartQuery(slug, user_id, query)
    if answer := answer_for_programs(request, wanted):
        return answer
    part = read_part(wanted)
    profile = profile_of(visible_player(user_id))
    page = Paginator(_season_ids_of(user_id), RESULTS_ON_A_PAGE).get_page(query.page)
    context = live_context(part, query) | {
        "player": profile,
        "poll_url": part.links.poll("rows", user_id),
        "standing": _standing(part, query),
        "page": page,
        "results": [_result(finish) for finish in _finishes(user_id, list(page), part)],
    }
    status = 200 if part.entry or part.results_needed else 404
    return render(request, "pages/player.html", context, status=status)


def _season_ids_of(user_id: str) -> QuerySet[Season, int]:
    """The seasons in which the player is ranked, newest first. One with no end is the newest."""
    played = Season.objects.filter(standings__player=user_id, standings__sort_key__isnull=False)
    in_order = played.order_by(F("ends_at").desc(nulls_first=True), "board__slug")
    return in_order.values_list("pk", flat=True)


def _finishes(user_id: str, season_ids: list[int], shown: LivePart) -> list[Finish]:
    """The season at the top of the page is taken from there, so the two cannot disagree."""
    seasons = catalog.seasons_by_id(season_ids)
    finishes = finishes_in(user_id, seasons, with_ties=True, may_lag=True)
    by_season: dict[int, Finish | None] = {finish.season.pk: finish for finish in finishes}
    if not shown.links.country:
        by_season[shown.season.pk] = finish_of(user_id, shown.season, shown.slice)
    return [finish for pk in season_ids if (finish := by_season.get(pk))]


def _result(finish: Finish) -> dict[str, Any]:
    season, entry, total, tied = finish
    board = season.board
    return {
        "board": board,
        "season": wording.season_title(season),
        "url": links_for(board.slug, season.slug).player(entry.user_id),
        "still_open": season.state(clock.now()) == "open" and season.ends_at is not None,
        "rank_number": entry.rank,
        "rank": wording.count_text(entry.rank),
        "tied": tied,
        "total": wording.count_text(total),
        "score": wording.score_text(board, to_scaled(entry.score, board.decimals)),
        "columns": wording.columns_line(board, wording.rescaled(board, entry.columns)),
    }


def _standing(part: LivePart, query: PageQuery) -> dict[str, Any] | None:
    if part.place is None:
        return None
    season, entry = part.season, part.rows.entries[part.place]
    score = part.rows.score(part.place)
    overall_rank = None if query.country else entry.rank
    history = progress.score_history(season, entry.user_id)
    ranks = progress.daily_ranks(season, entry.user_id, history)
    return {
        "rank": wording.count_text(entry.rank),
        "total": wording.count_text(part.rows.total),
        "score": wording.score_text(season.board, score),
        "score_chart": progress.score_chart(season, history, score),
        "rank_chart": progress.rank_chart(season, ranks.points, overall_rank),
        "ranks_are_estimated": ranks.estimated,
    }


@page_view()
def row(request: HttpRequest, query: PageQuery, slug: str, user_id: str) -> HttpResponse:
    """Leads to the page of the board that the player is on at this moment."""
    part = read_part(PartQuery(slug, user_id, replace(query, part="pin")))
    links, entry = part.links, part.entry
    return HttpResponseRedirect(
        links.row(user_id, entry.position) if entry else links.player(user_id)
    )


@page_view()
def search(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    season = catalog.find_season(catalog.current(slug), query.season or None, clock.now())
    links = links_for(slug, query.season, query.country)
    matches = (suggestions if query.part else page_of_matches)(season, query)
    alone = len(matches.here) == 1 and not (matches.elsewhere or matches.more or query.cursor)
    if alone and not query.part:
        return HttpResponseRedirect(links.player(next(iter(matches.here)), "/row"))
    context = {
        "query": query,
        "country": wording.country_names().get(query.country),
        "found": list(matches.here.values()),
        "elsewhere": list(matches.elsewhere.values()),
        "partial": matches.more,
        "more_url": links.search(query.q, matches.cursor),
        "everywhere_url": links_for(slug, query.season).search(query.q),
    }
    if query.part:
        return render(request, "pages/matches.html", context)
    return render(request, "pages/search.html", season_context(season, query) | context)
