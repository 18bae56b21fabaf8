"""A player's own page, and the way to their row."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from msgspec.structs import replace

from players.models import Player
from rankings.api.access import viewer_of
from rankings.core.refusals import Refusal
from rankings.core.visibility import knows_player
from rankings.models import Standing
from rankings.pages import finishes, progress, wording
from rankings.pages.groups import asks_for_group
from rankings.pages.links import PageQuery, links_for
from rankings.pages.live import CACHING, LivePart, PartQuery, read_part
from rankings.pages.responses import page_view
from rankings.pages.rows import profile_of
from rankings.pages.samples import has_daily_ranks
from rankings.pages.views.common import (
    answer_for_programs,
    live_context,
    readable_season,
    season_context,
)
from rankings.queries.careers import unknown_player
from seasons.models import Board


@page_view(CACHING)
def player(request: HttpRequest, query: PageQuery, slug: str, user_id: str) -> HttpResponse:
    viewer = viewer_of(request)
    wanted = PartQuery(slug, user_id, query, viewer)
    if answer := answer_for_programs(request, wanted):
        return answer
    try:
        part = read_part(wanted)
    except Refusal as refusal:
        if not query.group and asks_for_group(refusal, slug):
            return _in_any_group(request, wanted)
        raise
    board = part.season.board
    if board.teams_of:
        return HttpResponseRedirect(part.links.player(user_id))
    context = _career(wanted, board, part) | live_context(part, query)
    context |= {"poll_url": part.links.poll("rows", user_id), "standing": _standing(part, query)}
    if board.league:
        context |= finishes.seats_context(user_id, board, viewer, part)
    status = 200 if part.entry or part.results_needed else 404
    return render(request, "pages/player.html", context, status=status)


def _in_any_group(request: HttpRequest, wanted: PartQuery) -> HttpResponse:
    """Leads to the first of the player's groups, whose page lists the others."""
    query = wanted.query
    season = readable_season(wanted.board, query, wanted.viewer)
    context = _career(wanted, season.board, None)
    own = Standing.objects.filter(season=season.pk or 0, player=wanted.user_id).exclude(score=None)
    if group := own.order_by("group").values_list("group", flat=True).first():
        links = links_for(season.board, query.season, query.country, group)
        return HttpResponseRedirect(links.player(wanted.user_id))
    return render(request, "pages/player.html", context | season_context(season, query), status=404)


def _career(wanted: PartQuery, board: Board, shown: LivePart | None) -> dict[str, Any]:
    user_id, viewer = wanted.user_id, wanted.viewer
    standings = finishes.of_player(user_id, board, viewer)
    player = Player.objects.filter(pk=user_id, banned=False).first()
    if player is None or not ((shown and shown.entry) or _is_known(wanted, standings)):
        raise unknown_player(user_id)
    page = finishes.finishes_context(standings, user_id, wanted.query.page, viewer, shown)
    return page | {"player": profile_of(player)}


def _is_known(wanted: PartQuery, shown_standings: Q) -> bool:
    """False for a player who has played only on other boards, which the viewer is not shown."""
    played = Standing.objects.filter(player=wanted.user_id)
    if played.filter(shown_standings).exists():
        return True
    return not played.exists() and knows_player(wanted.user_id, wanted.viewer)


def _standing(part: LivePart, query: PageQuery) -> dict[str, Any] | None:
    if part.place is None:
        return None
    season, entry = part.season, part.rows.entries[part.place]
    score = part.rows.score(part.place)
    overall_rank = None if query.country else entry.rank
    history = progress.score_history(season, entry.user_id, part.group)
    ranks = progress.daily_ranks(season, entry.user_id, history)
    return {
        "rank": wording.count_text(entry.rank),
        "total": wording.count_text(part.rows.total),
        "score": wording.score_text(season.board, score),
        "score_chart": progress.score_chart(season, history, score),
        "has_daily_ranks": has_daily_ranks(season.board),
        "rank_chart": progress.rank_chart(season, ranks.points, overall_rank),
        "ranks_are_estimated": ranks.estimated,
    }


@page_view()
def row(request: HttpRequest, query: PageQuery, slug: str, user_id: str) -> HttpResponse:
    """Leads to the page of the board that the player, or the team, is on at this moment."""
    wanted = PartQuery(slug, user_id, replace(query, part="pin"), viewer_of(request))
    try:
        part = read_part(wanted)
    except Refusal as refusal:
        if not query.group and asks_for_group(refusal, slug):
            return _in_any_group(request, wanted)
        raise
    links, entry = part.links, part.entry
    return HttpResponseRedirect(
        links.row(user_id, entry.position) if entry else links.player(user_id)
    )
