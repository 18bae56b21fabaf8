"""The route for the feed of changes."""

from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from rankings.api.access import rights_of
from rankings.api.base import ApiView, ok, query_of
from rankings.api.schema import documented
from rankings.core.visibility import STAFF
from rankings.feed import cursors
from rankings.feed.reading import Changes, read_changes


class ChangesQuery(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Annotated[
        str | None,
        Meta(description="A next_cursor, or an export's Rostrum-Cursor. Default: the oldest kept"),
    ] = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class ChangesView(ApiView):
    @documented(
        "list_changes",
        "Read what has changed on this key's boards, in order",
        tag="Feed",
        query=ChangesQuery,
        answers={200: Changes},
        scopes=("feed",),
    )
    def get(self, request: Request) -> HttpResponse:
        query, rights = query_of(request, ChangesQuery), rights_of(request)
        cursor = cursors.parse(query.cursor) if query.cursor else None
        return ok(read_changes(cursor, query.limit, rights.viewer if rights.boards else STAFF))


urlpatterns = [path("changes", ChangesView.as_view())]
