"""The routes for boards."""

from typing import Annotated

from django.http import HttpResponse
from msgspec import UNSET, Meta, Struct, UnsetType
from rest_framework.request import Request

from rankings.api.access import PUBLIC, rights_of, viewer_of
from rankings.api.base import ApiView, body_of, ok, query_of
from rankings.api.schema import always_whole, documented
from rankings.api.views.moderation import Why, no_content
from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog, visibility
from rankings.core.refusals import Refusal
from rankings.deletion.actions import delete_board
from rankings.queries.boards import page_of_boards
from seasons import clock
from seasons.options import SLUG, BoardOptions
from seasons.schedule import Schedule


class NoQuery(Struct, frozen=True):
    """Decoded all the same, so that `offset` is refused."""


@always_whole
class BoardDetails(BoardOptions, kw_only=True):
    """A board, with all its options and its current season."""

    slug: str
    season: str | None


class BoardChange(BoardOptions, kw_only=True):
    """An option that is left out keeps its value. What GET answers may be sent back."""

    slug: Annotated[str, Meta(description="As in the path")] | UnsetType = UNSET
    season: Annotated[str | None, Meta(description="Ignored")] | UnsetType = UNSET


class BoardsQuery(Struct, frozen=True):
    prefix: Annotated[str, Meta(max_length=50, description="Only slugs that start with it")] = ""
    limit: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None, Meta(description="Every board if left out")
    ] = None
    cursor: Annotated[str, Meta(pattern=f"^({SLUG.pattern})?$")] = ""


class Deletion(Why, frozen=True, kw_only=True):
    confirm: Annotated[str, Meta(description="The board's slug, again")]


class Boards(Struct):
    """In the order of their slugs."""

    data: list[BoardDetails]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page")]


def _board_details(schedule: Schedule) -> BoardDetails:
    board, season = schedule.board, schedule.current(clock.now())
    options = {name: getattr(board, name) for name in BoardOptions.__struct_fields__}
    options["score_ranges"] = list(board.splits[-1].score_ranges) or None
    return BoardDetails(**options, slug=board.slug, season=season.slug if season else None)


def manager_of(request: Request, slug: str) -> str:
    """The actor, for the audit trail, of a request whose key must cover this board."""
    rights = rights_of(request)
    rights.require_board(slug)
    return audit_trail.key_actor(rights.key_id)


class BoardsView(ApiView):
    @documented(
        "list_boards",
        "Every board, or a page of them",
        tag="Boards",
        query=BoardsQuery,
        answers={200: Boards},
        scopes=PUBLIC,
    )
    def get(self, request: Request) -> HttpResponse:
        query = query_of(request, BoardsQuery)
        page, after = page_of_boards(viewer_of(request), query.prefix, query.cursor, query.limit)
        return ok(Boards([_board_details(schedule) for schedule in page], after))


class BoardView(ApiView):
    @documented("get_board", "One board", tag="Boards", answers={200: BoardDetails}, scopes=PUBLIC)
    def get(self, request: Request, slug: str) -> HttpResponse:
        query_of(request, NoQuery)
        return ok(_board_details(visibility.readable(slug, viewer_of(request))))

    @documented(
        "save_board",
        "Create or change a board",
        tag="Boards",
        body=BoardChange,
        answers={200: BoardDetails},
        scopes=("manage",),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        actor, change = manager_of(request, slug), body_of(request, BoardChange)
        if change.slug not in (UNSET, slug):
            raise Refusal("invalid", f"must be {slug!r}, as in the path, or be left out", "slug")
        if change.teams_of:
            # A team board shows its source's groups and their scores.
            rights_of(request).require_board(change.teams_of)
        board_actions.save_board(slug, change, actor)
        return ok(_board_details(catalog.current(slug)))

    @documented(
        "delete_board",
        "Delete a board, with all its seasons and scores",
        tag="Boards",
        query=Deletion,
        answers={204: None},
        scopes=("manage",),
    )
    def delete(self, request: Request, slug: str) -> HttpResponse:
        actor, query = manager_of(request, slug), query_of(request, Deletion)
        if query.confirm != slug:
            raise Refusal("invalid", f"must be the board's slug, {slug[:60]!r}", "confirm")
        delete_board(slug, actor, query.reason)
        return no_content()
