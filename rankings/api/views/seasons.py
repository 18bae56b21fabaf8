"""The routes for a board's seasons."""

from datetime import datetime

from django.http import HttpResponse
from django.urls import path
from msgspec import Struct
from rest_framework.request import Request

from rankings.api.access import PUBLIC, viewer_of
from rankings.api.base import ApiView, ok, query_of
from rankings.api.schema import documented
from rankings.api.views.boards import NoQuery
from rankings.core import visibility
from seasons import clock
from seasons.models import Season, State


class SeasonDetails(Struct):
    season: str
    starts_at: datetime | None
    ends_at: datetime | None
    state: State
    revision: int


class Seasons(Struct):
    """Newest first."""

    data: list[SeasonDetails]


def season_details(season: Season) -> SeasonDetails:
    state = season.state(clock.now())
    return SeasonDetails(season.slug, season.starts_at, season.ends_at, state, season.revision)


class SeasonsView(ApiView):
    @documented(
        "list_seasons", "A board's seasons", tag="Boards", answers={200: Seasons}, scopes=PUBLIC
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        query_of(request, NoQuery)
        seasons = visibility.readable(slug, viewer_of(request)).newest_first(clock.now())
        return ok(Seasons([season_details(season) for season in seasons]))


urlpatterns = [path("boards/<str:slug>/seasons", SeasonsView.as_view())]
