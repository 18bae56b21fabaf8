"""The routes for a board's groups."""

from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import UNSET, Meta, Struct
from rest_framework.request import Request

from players.profiles import LONGEST_ID, LONGEST_NAME
from rankings.api.access import PUBLIC, rights_of, viewer_of
from rankings.api.base import ApiView, body_of, ok, query_of
from rankings.api.schema import documented
from rankings.audit import audit_trail
from rankings.boards.group_actions import name_group, require_groups
from rankings.core import catalog, visibility
from rankings.index.windows import Page
from rankings.queries.entries import ShownTier
from rankings.queries.groups import MOST_GROUPS, page_of_groups
from rankings.queries.ranks import RankQuery, read_standings
from seasons import clock
from seasons.leagues import tier_of


class GroupsQuery(Struct, frozen=True):
    season: Annotated[str, Meta(description="The current one if left out")] = ""
    prefix: Annotated[str, Meta(max_length=LONGEST_NAME, description="Starts the id or name")] = ""
    limit: Annotated[int, Meta(ge=1, le=MOST_GROUPS)] = 100
    cursor: Annotated[str, Meta(max_length=LONGEST_ID)] = ""


class GroupChange(Struct, forbid_unknown_fields=True):
    name: Annotated[str | None, Meta(description="Null goes back to the id")]


class NamedGroup(Struct):
    group: str
    name: str


class GroupDetails(NamedGroup):
    total: Annotated[int, Meta(description="Its ranked players in the season")]
    tier: ShownTier = UNSET


class Groups(Struct):
    board: str
    season: str
    data: list[GroupDetails]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page")]


class GroupsView(ApiView):
    @documented(
        "list_groups",
        "A page of a board's groups",
        tag="Boards",
        query=GroupsQuery,
        answers={200: Groups},
        scopes=PUBLIC,
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        query, viewer = query_of(request, GroupsQuery), viewer_of(request)
        schedule = visibility.readable(slug, viewer)
        require_groups(schedule.board)
        season = catalog.find_season(schedule, query.season or None, clock.now())
        groups, next_cursor = page_of_groups(season, query.cursor, query.limit, query.prefix)
        windows = [Page(0, 0, group=each.group) for each in groups]
        wanted = RankQuery(slug, season.slug, windows, viewer=viewer)
        slices = read_standings(wanted).slices if groups else ()
        data = [
            GroupDetails(
                group, name, slice_.total, tier_of(group) if season.board.league else UNSET
            )
            for (group, name), slice_ in zip(groups, slices, strict=True)
        ]
        return ok(Groups(slug, season.slug, data, next_cursor))


class GroupView(ApiView):
    @documented(
        "save_group",
        "Name a group",
        tag="Boards",
        body=GroupChange,
        answers={200: NamedGroup},
        scopes=("write", "manage"),
    )
    def put(self, request: Request, slug: str, group: str) -> HttpResponse:
        rights = rights_of(request)
        rights.require_board(slug)
        name = body_of(request, GroupChange).name or ""
        named = name_group(slug, group, name, audit_trail.key_actor(rights.key_id))
        return ok(NamedGroup(named.group, str(named)))


urlpatterns = [
    path("boards/<str:slug>/groups", GroupsView.as_view()),
    path("boards/<str:slug>/groups/<id:group>", GroupView.as_view()),
]
