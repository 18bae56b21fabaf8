"""The routes for boards and their seasons."""

from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from msgspec import UNSET, Meta, Struct, UnsetType
from rest_framework.request import Request

from rankings.api.access import PUBLIC, grant_of
from rankings.api.base import ApiView, body_of, ok, query_of
from rankings.api.schema import documented
from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog
from rankings.core.refusals import Refusal
from seasons import clock
from seasons.models import Season, State
from seasons.options import BoardOptions
from seasons.schedule import Schedule


class NoQuery(Struct, frozen=True):
    """Decoded all the same, so that `offset` is refused."""


class BoardDetails(BoardOptions, kw_only=True):
    """A board, with all its options and its current season."""

    slug: str
    season: str | None


class BoardChange(BoardOptions, kw_only=True):
    """An option that is left out keeps its value. What GET answers may be sent back."""

    slug: Annotated[str, Meta(description="As in the path")] | UnsetType = UNSET
    season: Annotated[str | None, Meta(description="Ignored")] | UnsetType = UNSET


class Boards(Struct):
    data: list[BoardDetails]


class SeasonDetails(Struct):
    season: str
    starts_at: datetime | None
    ends_at: datetime | None
    state: State
    revision: int


class Seasons(Struct):
    """Newest first."""

    data: list[SeasonDetails]


def _board_details(schedule: Schedule) -> BoardDetails:
    board, season = schedule.board, schedule.current(clock.now())
    options = {name: getattr(board, name) for name in BoardOptions.__struct_fields__}
    options["score_ranges"] = list(board.splits[-1].score_ranges) or None
    return BoardDetails(**options, slug=board.slug, season=season.slug if season else None)


def season_details(season: Season) -> SeasonDetails:
    state = season.state(clock.now())
    return SeasonDetails(season.slug, season.starts_at, season.ends_at, state, season.revision)


class BoardsView(ApiView):
    @documented("list_boards", "Every board", tag="Boards", answers={200: Boards}, scopes=PUBLIC)
    def get(self, request: Request) -> HttpResponse:
        query_of(request, NoQuery)
        return ok(Boards([_board_details(schedule) for schedule in catalog.all_current()]))


class BoardView(ApiView):
    @documented("get_board", "One board", tag="Boards", answers={200: BoardDetails}, scopes=PUBLIC)
    def get(self, request: Request, slug: str) -> HttpResponse:
        query_of(request, NoQuery)
        return ok(_board_details(catalog.current(slug)))

    @documented(
        "save_board",
        "Create or change a board",
        tag="Boards",
        body=BoardChange,
        answers={200: BoardDetails},
        scopes=("manage",),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        grant = grant_of(request)
        grant.require_board(slug)
        change = body_of(request, BoardChange)
        if change.slug not in (UNSET, slug):
            raise Refusal("invalid", f"must be {slug!r}, as in the path, or be left out", "slug")
        board_actions.save_board(slug, change, audit_trail.key_actor(grant.key_id))
        return ok(_board_details(catalog.current(slug)))


class SeasonsView(ApiView):
    @documented(
        "list_seasons", "A board's seasons", tag="Boards", answers={200: Seasons}, scopes=PUBLIC
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        query_of(request, NoQuery)
        seasons = catalog.current(slug).newest_first(clock.now())
        return ok(Seasons([season_details(season) for season in seasons]))
