"""The front page, a board's table, and its embed."""

from csp.decorators import csp_replace
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.shortcuts import render
from django.utils.encoding import escape_uri_path
from django.views.decorators.clickjacking import xframe_options_exempt
from msgspec.structs import replace

from rankings.api.base import raw_query_of
from rankings.pages import overviews
from rankings.pages.links import PageQuery, page_of, query_string
from rankings.pages.live import CACHING, PartQuery, read_part
from rankings.pages.responses import page_view
from rankings.pages.views.common import answer_for_programs, live_context

BOARDS_ON_A_PAGE = 24
TOP_FEW = 5


@page_view()
def front(request: HttpRequest, query: PageQuery) -> HttpResponse:
    page = Paginator(overviews.board_slugs(query.q), BOARDS_ON_A_PAGE).get_page(query.page)
    context = {
        "query": query,
        "page": page,
        "lists": overviews.top_lists([(slug, "") for slug in page], TOP_FEW),
        "poll_url": query_string(part="rows", q=query.q, page=page.number),
    }
    return render(request, "pages/board_cards.html" if query.part else "pages/front.html", context)


@page_view(CACHING)
def board(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    wanted = PartQuery(slug, "", query)
    if answer := answer_for_programs(request, wanted):
        return answer
    part = read_part(wanted)
    context = live_context(part, query) | {
        "pages": page_of(part.rows.total),
        "poll_url": part.links.poll("rows", page=query.page),
        "pin_url": part.links.poll("pin", "PLAYER"),
    }
    return render(request, "pages/board.html", context)


@xframe_options_exempt
@csp_replace({"frame-ancestors": None})
@page_view(CACHING, "pages/embed_waiting.html")
def embed(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    wanted = PartQuery(slug, "", replace(query, part="top"))
    if query.part and (answer := answer_for_programs(request, wanted)):
        return answer
    part = read_part(wanted)
    context = live_context(part, query) | {"poll_url": part.links.poll("top", limit=query.limit)}
    return render(request, "pages/embed.html", context)


def without_trailing_slash(request: HttpRequest, **_path: str) -> HttpResponse:
    query = raw_query_of(request)
    path = escape_uri_path(request.path.rstrip("/"))
    return HttpResponsePermanentRedirect(f"{path}?{query}" if query else path)
