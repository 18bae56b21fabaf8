"""A board's hall of fame, and the distribution of its scores."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from rankings.core import catalog
from rankings.pages import overviews
from rankings.pages.distribution import distribution_of, read_top
from rankings.pages.links import PageQuery
from rankings.pages.responses import page_view
from rankings.pages.rows import PODIUM_PLACES
from rankings.pages.views.common import board_context, season_context

SEASONS_ON_A_PAGE = 12


@page_view()
def hall_of_fame(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    page = Paginator(overviews.ended_seasons(slug), SEASONS_ON_A_PAGE).get_page(query.page)
    seasons = [(slug, season.slug) for season in page]
    lists = overviews.top_lists(seasons, PODIUM_PLACES, query.country, count_tied=True)
    context = board_context(catalog.remembered(slug).board, query) | {"page": page, "lists": lists}
    return render(request, "pages/history.html", context)


@page_view()
def distribution(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    top = read_top(slug, query.season, query.country)
    context = season_context(top.season, query)
    context["chart"] = distribution_of(top, query.country)
    return render(request, "pages/distribution.html", context)
