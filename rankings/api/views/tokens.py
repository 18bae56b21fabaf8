"""The routes that give players their tokens."""

from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from players.profiles import clean_id
from rankings.api.access import PUBLIC, rights_of
from rankings.api.base import ApiView, ok, raw_body_of
from rankings.api.schema import documented
from rankings.api.wire import NO_STORE, decode_body, decode_scores, path_id
from rankings.scoring.scores import Id, UserName, check_user_name
from rankings.tokens import limits, signing
from rankings.tokens.issuing import new_guest, new_token
from seasons import clock

MOST_GROUPS = 100
_DAY = 24 * 60 * 60


class GuestRequest(Struct, forbid_unknown_fields=True):
    user_name: UserName = None

    def __post_init__(self) -> None:
        check_user_name(self.user_name, "user_name")


class TokenRequest(Struct, forbid_unknown_fields=True):
    expires_in: Annotated[int, Meta(ge=1, le=366 * _DAY, description="In seconds")] = _DAY
    groups: Annotated[
        list[Id], Meta(max_length=MOST_GROUPS, description="Those that it may write to")
    ] = []

    def __post_init__(self) -> None:
        self.groups = [clean_id(group, "groups") for group in self.groups]


class PlayerToken(Struct):
    """Send the token as a key is sent: `Authorization: Bearer TOKEN`."""

    user_id: str
    token: str
    expires_at: Annotated[datetime | None, Meta(description="Null for a guest")]


def _issue(token: signing.Token) -> HttpResponse:
    expires_at = None if token.expires_at is None else clock.to_datetime(token.expires_at)
    response = ok(PlayerToken(token.user_id, signing.sign(token), expires_at))
    response["Cache-Control"] = NO_STORE
    return response


class GuestsView(ApiView):
    @documented(
        "create_guest",
        "A token for a new player with a random id",
        tag="Players",
        body=GuestRequest,
        answers={200: PlayerToken},
        scopes=PUBLIC,
    )
    def post(self, request: Request) -> HttpResponse:
        name = decode_scores(raw_body_of(request) or b"{}", GuestRequest).user_name
        guest = new_guest("" if name is None else name)
        limits.count_guest(request.META.get("REMOTE_ADDR", ""))
        return _issue(guest)


class TokensView(ApiView):
    @documented(
        "create_token",
        "A token for one player, within the key's boards",
        tag="Players",
        body=TokenRequest,
        answers={200: PlayerToken},
        scopes=("write",),
    )
    def post(self, request: Request, user_id: str) -> HttpResponse:
        wanted = decode_body(raw_body_of(request) or b"{}", TokenRequest)
        key, user_id, groups = rights_of(request), path_id(user_id), [*map(str, wanted.groups)]
        return _issue(new_token(user_id, key.key_id, key.fingerprint, wanted.expires_in, groups))


urlpatterns = [
    path("guests", GuestsView.as_view()),
    path("players/<id:user_id>/tokens", TokensView.as_view()),
]
