"""The routes for grants."""

from typing import Annotated, Any

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from players.profiles import clean_id
from rankings.api.access import rights_of
from rankings.api.base import ApiView, body_of, ok, query_of
from rankings.api.schema import documented
from rankings.core.refusals import Refusal
from rankings.rewards import claims, listing
from rankings.rewards.listing import GrantFilter, GrantState
from rankings.rewards.models import Grant

_TAG = "Rewards"


# A mistyped filter must not be ignored: the prizes of others would be listed, and then paid.
class GrantsQuery(GrantFilter, frozen=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    cursor: Annotated[str, Meta(pattern=listing.CURSOR)] = ""


class GrantDetails(Struct):
    id: int
    board: str
    season: str
    group: str | None
    user_id: Annotated[str | None, Meta(description="Null once the player is erased")]
    reward: str
    rank: int
    state: GrantState
    deserved: Annotated[bool, Meta(description="Whether the final table still gives it")]


class Grants(Struct):
    """The newest season first."""

    data: list[GrantDetails]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page")]


class Claim(Struct, forbid_unknown_fields=True):
    claim_id: Annotated[str | int, Meta(description="Yours. Send the same one to repeat a claim")]

    def __post_init__(self) -> None:
        clean_id(self.claim_id, "claim_id")


class Claimed(GrantDetails):
    duplicate: Annotated[bool, Meta(description="This claim had been made before")]


def _fields(grant: Grant) -> dict[str, Any]:
    return {
        "id": grant.pk,
        "board": grant.season.board.slug,
        "season": grant.season.slug,
        "group": grant.group or None,
        "user_id": grant.user_id,
        "reward": grant.reward,
        "rank": grant.rank,
        "state": grant.state,
        "deserved": grant.deserved,
    }


def _require_within_key(request: Request, grant_id: int) -> None:
    """A limited key is not told whether a grant exists elsewhere."""
    key = rights_of(request)
    if key.boards:
        slug = Grant.objects.filter(pk=grant_id).values_list("season__board__slug", flat=True)
        if not any(map(key.allows_board, slug)):
            raise Refusal("forbidden", f"Grant {grant_id} is not within this key's boards.")


class GrantsView(ApiView):
    @documented(
        "list_grants",
        "The rewards that final tables have given",
        tag=_TAG,
        query=GrantsQuery,
        answers={200: Grants},
        scopes=("reward",),
    )
    def get(self, request: Request) -> HttpResponse:
        key, query = rights_of(request), query_of(request, GrantsQuery)
        if query.board is not None:
            key.require_board(query.board)
        page, next_cursor = listing.page_of(query, key.viewer, query.cursor, query.limit)
        return ok(Grants([GrantDetails(**_fields(grant)) for grant in page], next_cursor))


class ClaimView(ApiView):
    @documented(
        "claim_grant",
        "Claim a grant, which only one claim_id can do",
        tag=_TAG,
        body=Claim,
        answers={200: Claimed},
        scopes=("reward",),
    )
    def post(self, request: Request, grant_id: int) -> HttpResponse:
        _require_within_key(request, grant_id)
        claim_id = str(body_of(request, Claim).claim_id)
        grant, duplicate = claims.claim_grant(grant_id, claim_id, rights_of(request).key_id)
        return ok(Claimed(**_fields(grant), duplicate=duplicate))


urlpatterns = [
    path("grants", GrantsView.as_view()),
    path("grants/<int:grant_id>/claim", ClaimView.as_view()),
]
