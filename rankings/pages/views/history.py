"""A board's hall of fame, and the distribution of its scores."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from msgspec.structs import replace

from rankings.api.access import viewer_of
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.visibility import readable
from rankings.pages import overviews
from rankings.pages.distribution import distribution_of, read_top
from rankings.pages.groups import asks_for_group
from rankings.pages.links import PageQuery, links_for
from rankings.pages.overviews import Table
from rankings.pages.responses import page_view
from rankings.pages.rows import PODIUM_PLACES
from rankings.pages.views.common import board_context, season_context

SEASONS_ON_A_PAGE = 12


@page_view()
def hall_of_fame(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    viewer = viewer_of(request)
    schedule = readable(slug, viewer)
    board = schedule.board
    if board.league:
        # A group has other players in each season, so a league's past is told by tier.
        query = replace(query, group="")
    elif board.grouped and not query.group:
        return HttpResponseRedirect(links_for(board, query.season).picker())
    page = Paginator(overviews.ended_seasons(schedule), SEASONS_ON_A_PAGE).get_page(query.page)
    tables = [Table(slug, season.slug, query.group) for season in page]
    lists = overviews.top_lists(tables, viewer, PODIUM_PLACES, query.country, count_tied=True)
    context = board_context(board, query) | {"page": page, "lists": lists}
    return render(request, "pages/history.html", context)


@page_view()
def distribution(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    try:
        top = read_top(slug, query, viewer_of(request))
    except Refusal as refusal:
        if not query.group and asks_for_group(refusal, slug):
            return HttpResponseRedirect(
                links_for(catalog.remembered(slug).board, query.season).picker()
            )
        raise
    context = season_context(top.season, query)
    context["chart"] = distribution_of(top, query.country)
    return render(request, "pages/distribution.html", context)
