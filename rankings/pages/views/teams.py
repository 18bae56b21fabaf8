"""A team's page: its place among the teams, and its members."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from players.models import Player
from rankings.api.access import viewer_of
from rankings.core import catalog, teams
from rankings.core.refusals import Refusal
from rankings.index.windows import Page
from rankings.pages import finishes, groups, wording
from rankings.pages.links import ROWS_ON_A_PAGE, PageQuery, links_for
from rankings.pages.live import CACHING, LivePart, PartQuery, read_part
from rankings.pages.responses import page_view
from rankings.pages.rows import Rows, profile_of
from rankings.pages.views.common import answer_for_programs, live_context
from rankings.queries.ranks import RankQuery, read_many


@page_view(CACHING)
def team(request: HttpRequest, query: PageQuery, slug: str, user_id: str) -> HttpResponse:
    wanted = PartQuery(slug, user_id, query, viewer_of(request))
    if answer := answer_for_programs(request, wanted):
        return answer
    part = read_part(wanted)
    board = part.season.board
    if board.teams_of is None:
        raise Refusal("not_found", f"board {slug!r} has no teams")
    name = groups.title_of(catalog.current(board.teams_of).board, user_id)
    standings = Q(player=teams.stored_id(board, user_id), season__board=board.pk)
    context = live_context(part, query) | {
        "player": profile_of(Player(user_id=user_id, user_name=name)),
        "poll_url": part.links.poll("rows", user_id),
        "members": _members(part, board.teams_of),
        **finishes.finishes_context(standings, user_id, query.page, wanted.viewer, part),
    }
    return render(request, "pages/team.html", context, status=200 if part.entry else 404)


def _members(part: LivePart, source: str) -> dict[str, Any] | None:
    """The top of the team's own table. None for a key that covers only the board of teams."""
    wanted = part.wanted
    windows = [Page(0, ROWS_ON_A_PAGE + 1)]
    query = RankQuery(source, part.season.slug, windows, wanted.user_id, wanted.viewer)
    (outcome,) = read_many([query], may_lag=True)
    if isinstance(outcome, Refusal):
        if outcome.code == "unknown_board":
            return None
        raise outcome
    links = links_for(outcome.season.board, wanted.query.season, group=wanted.user_id)
    rows = Rows(outcome.season, outcome.slices[0], links)
    return {
        "rows": rows.first(ROWS_ON_A_PAGE, "member:"),
        "headings": rows.headings,
        "total": wording.count_text(rows.total),
        "timed": rows.board.format == "time",
        "url": links.board,
    }
