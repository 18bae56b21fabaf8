"""The search of one board, for players and for groups."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from msgspec.structs import replace

from rankings.api.access import viewer_of
from rankings.pages import groups, wording
from rankings.pages.links import PageQuery, links_for
from rankings.pages.responses import page_view
from rankings.pages.search import page_of_matches, suggestions
from rankings.pages.views.common import readable_season, season_context

GROUPS_SUGGESTED = 4


@page_view()
def search(request: HttpRequest, query: PageQuery, slug: str) -> HttpResponse:
    season = readable_season(slug, query, viewer_of(request))
    board = season.board
    if not board.grouped:
        # Nobody knows which of a league's groups to look in.
        query = replace(query, group="")
    links = links_for(board, query.season, query.country, query.group)
    matches = (suggestions if query.part else page_of_matches)(season, query)
    found_groups: list[groups.GroupLink] = []
    more_groups = ""
    if board.has_groups and query.q.strip() and not query.cursor:
        found_groups, more_groups = groups.matching_groups(
            season, query.season, query.q, GROUPS_SUGGESTED
        )
    urls = [*(each.url for each in found_groups), *(each.url for each in matches.here)]
    if len(urls) == 1 and not (query.part or matches.elsewhere or matches.more or query.cursor):
        return HttpResponseRedirect(urls[0])
    context = {
        "board": board,
        "query": query,
        "country": wording.country_names().get(query.country),
        "groups": found_groups,
        "more_groups_url": more_groups and links.picker(q=query.q),
        "found": [each.html for each in matches.here],
        "elsewhere": [each.html for each in matches.elsewhere],
        "partial": matches.more,
        "more_url": links.search(query.q, matches.cursor),
        "everywhere_url": links_for(board, query.season, group=query.group).search(query.q),
    }
    if query.part:
        return render(request, "pages/matches.html", context)
    return render(request, "pages/search.html", season_context(season, query) | context)
