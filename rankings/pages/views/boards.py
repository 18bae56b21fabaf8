"""The front page, a board's table, and its embed."""

from csp.decorators import csp_replace
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.shortcuts import render
from django.utils.encoding import escape_uri_path
from django.views.decorators.clickjacking import xframe_options_exempt
from msgspec.structs import replace

from rankings.api.access import viewer_of
from rankings.api.base import raw_query_of
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer, listed
from rankings.pages import overviews
from rankings.pages.extras import despite_outage
from rankings.pages.groups import asks_for_group
from rankings.pages.links import PageQuery, links_for, page_of, query_string
from rankings.pages.live import CACHING, PartQuery, read_part
from rankings.pages.overviews import Table
from rankings.pages.responses import page_view
from rankings.pages.views.common import answer_for_programs, live_context
from rankings.pages.views.picker import group_picker
from seasons.models import Board

BOARDS_ON_A_PAGE = 24
TOP_FEW = 5


@page_view()
def front(request: HttpRequest, query: PageQuery) -> HttpResponse:
    viewer = viewer_of(request)
    page = Paginator(overviews.board_slugs(query.q, viewer), BOARDS_ON_A_PAGE).get_page(query.page)
    context = {
        "query": query,
        "page": page,
        "lists": overviews.top_lists([Table(slug) for slug in page], viewer, TOP_FEW),
        "poll_url": query_string(part="rows", q=query.q, page=page.number),
    }
    return render(request, "pages/board_cards.html" if query.part else "pages/front.html", context)


@page_view(CACHING)
def board(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    wanted = PartQuery(slug, "", query, viewer_of(request))
    if answer := answer_for_programs(request, wanted):
        return answer
    try:
        part = read_part(wanted)
    except Refusal as refusal:
        if not query.group and asks_for_group(refusal, slug):
            return group_picker(request, query, slug)
        raise
    context = live_context(part, query) | {
        "pages": page_of(part.rows.total),
        "poll_url": part.links.poll("rows", page=query.page),
        "pin_url": part.links.poll("pin", "PLAYER"),
        "teams": _team_links(part.season.board, query, wanted.viewer),
    }
    return render(request, "pages/board.html", context)


def _team_links(board: Board, query: PageQuery, viewer: Viewer) -> list[tuple[Board, str]]:
    """The listed boards that rank this group as a team, each with the team's page."""
    boards: list[Board] = []
    with despite_outage():
        boards += board.team_boards().filter(listed(viewer)) if board.grouped else ()
    return [(each, links_for(each, query.season).player(query.group)) for each in boards]


@xframe_options_exempt
@csp_replace({"frame-ancestors": None})
@page_view(CACHING, "pages/embed_waiting.html")
def embed(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    wanted = PartQuery(slug, "", replace(query, part="top"), viewer_of(request))
    if query.part and (answer := answer_for_programs(request, wanted)):
        return answer
    part = read_part(wanted)
    context = live_context(part, query) | {"poll_url": part.links.poll("top", limit=query.limit)}
    return render(request, "pages/embed.html", context)


def without_trailing_slash(request: HttpRequest, **_path: str) -> HttpResponse:
    query = raw_query_of(request)
    path = escape_uri_path(request.path.rstrip("/"))
    return HttpResponsePermanentRedirect(f"{path}?{query}" if query else path)
