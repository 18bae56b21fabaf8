"""The routes for a board's seasons."""

from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from rankings.api.access import PUBLIC, viewer_of
from rankings.api.base import ApiView, body_of, ok, query_of, raw_body_of
from rankings.api.schema import documented
from rankings.api.views.boards import NoQuery, manager_of
from rankings.api.views.moderation import Why, no_content
from rankings.core import visibility
from rankings.history import manual_seasons
from seasons import clock
from seasons.models import Season, State

_Time = Annotated[datetime | None, Meta(description="With no offset, in the board's time zone")]


class SeasonDetails(Struct):
    season: str
    starts_at: datetime | None
    ends_at: datetime | None
    state: State
    revision: int


class Seasons(Struct):
    """Newest first."""

    data: list[SeasonDetails]


class SeasonTimes(Why, frozen=True):
    """A new season needs both times. Otherwise one that is left out stays as it is."""

    starts_at: _Time = None
    ends_at: _Time = None


class Closing(Why, frozen=True):
    skip_grace: Annotated[bool, Meta(description="Closes it to late results too")] = False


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


class SeasonView(ApiView):
    @documented(
        "save_season",
        "Schedule, extend or move a season of a manual board",
        tag="Boards",
        body=SeasonTimes,
        answers={200: SeasonDetails},
        scopes=("manage",),
    )
    def put(self, request: Request, slug: str, season: str) -> HttpResponse:
        actor, times = manager_of(request, slug), body_of(request, SeasonTimes)
        saved = manual_seasons.save_season(
            slug, season, times.starts_at, times.ends_at, actor, times.reason
        )
        return ok(season_details(saved))

    @documented(
        "cancel_season",
        "Cancel a manual season in which nobody has scored",
        tag="Boards",
        query=Why,
        answers={204: None},
        scopes=("manage",),
    )
    def delete(self, request: Request, slug: str, season: str) -> HttpResponse:
        actor = manager_of(request, slug)
        why = body_of(request, Why) if raw_body_of(request) else query_of(request, Why)
        manual_seasons.cancel_season(slug, season, actor, why.reason)
        return no_content()


class CloseView(ApiView):
    @documented(
        "close_season",
        "End a manual season now",
        tag="Boards",
        query=Closing,
        answers={200: SeasonDetails},
        scopes=("manage",),
    )
    def post(self, request: Request, slug: str, season: str) -> HttpResponse:
        actor = manager_of(request, slug)
        how = body_of(request, Closing) if raw_body_of(request) else query_of(request, Closing)
        closed = manual_seasons.close_season(
            slug, season, actor, how.reason, skip_grace=how.skip_grace
        )
        return ok(season_details(closed))


urlpatterns = [
    path("boards/<str:slug>/seasons", SeasonsView.as_view()),
    path("boards/<str:slug>/seasons/<str:season>", SeasonView.as_view()),
    path("boards/<str:slug>/seasons/<str:season>/close", CloseView.as_view()),
]
