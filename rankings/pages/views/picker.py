"""What a board with groups shows until one is picked: a page of them, each with its top three."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from rankings.api.access import viewer_of
from rankings.core.refusals import Refusal
from rankings.pages import groups, overviews
from rankings.pages.groups import GroupLink
from rankings.pages.links import PageQuery, links_for
from rankings.pages.live import page_state
from rankings.pages.overviews import Table
from rankings.pages.rows import PODIUM_PLACES
from rankings.pages.views.common import readable_season, season_context
from seasons.models import Season

GROUPS_ON_A_PAGE = 12


def group_picker(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    viewer = viewer_of(request)
    season = readable_season(slug, query, viewer)
    board = season.board
    if board.league and query.tier and query.number:
        group = f"{query.tier}-{query.number}"
        return HttpResponseRedirect(links_for(board, query.season, group=group).board)
    listed, paging = (_of_a_tier if board.league else _in_order)(season, query)
    tables = [Table(slug, query.season, each.group) for each in listed]
    lists = overviews.top_lists(tables, viewer, PODIUM_PLACES, query.country)
    cards = list(zip(listed, lists, strict=False))
    context = season_context(season, query) | paging | {"cards": cards, "state": page_state(season)}
    return render(request, "pages/group_picker.html", context)


def _of_a_tier(season: Season, query: PageQuery) -> tuple[list[GroupLink], dict[str, Any]]:
    """A league's groups are numbered, so any page of them is known without a look-up."""
    links = links_for(season.board, query.season)
    tiers = groups.tier_links(season, query.season)
    highest = next((each for each in tiers if each.groups), tiers[-1])
    tier = (
        next((each for each in tiers if each.tier == query.tier), None) if query.tier else highest
    )
    if tier is None:
        raise Refusal("invalid", f"{query.tier!r} is not one of this league's", "tier")
    numbers = range(1, tier.groups + 1)
    page = Paginator(numbers, GROUPS_ON_A_PAGE).get_page(query.page)
    paging = {"tiers": tiers, "picked": tier, "page": page, "pin_url": links.poll("pin", "PLAYER")}
    return groups.numbered_groups(season.board, query.season, tier.tier, page), paging


def _in_order(season: Season, query: PageQuery) -> tuple[list[GroupLink], dict[str, Any]]:
    listed, cursor = groups.matching_groups(
        season, query.season, query.q, GROUPS_ON_A_PAGE, query.cursor
    )
    return listed, {"cursor": cursor}
