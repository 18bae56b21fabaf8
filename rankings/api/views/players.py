"""The routes for one player: their profile, their finishes and their erasure."""

from typing import Annotated

from django.http import HttpResponse
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict
from rest_framework.request import Request

from players import profiles
from rankings.api.access import PUBLIC, rights_of, viewer_of
from rankings.api.base import ApiView, body_of, ok, query_of
from rankings.api.keys import TOKEN
from rankings.api.schema import documented
from rankings.api.token_writes import admit_profile
from rankings.api.views.moderation import Why, about_a_player, for_moderators, no_content
from rankings.api.wire import path_id
from rankings.moderation.erasure import erase_player
from rankings.queries.careers import MOST_FINISHES, Finish, page_of_finishes, visible_player
from rankings.queries.entries import ShownGroup, ShownTier, ShownZone, percentile
from rankings.scoring.changes import set_profile
from seasons import clock
from seasons.columns import ShownColumns
from seasons.models import State
from seasons.options import JsonNumber


class ProfileChange(Struct, forbid_unknown_fields=True):
    """A field that is left out keeps its value, and null clears it."""

    user_name: str | UnsetType | None = UNSET
    country: str | UnsetType | None = UNSET
    avatar_url: str | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        # A score's name would be cut to fit, but here no score is at stake.
        if self.user_name and len(self.user_name) > profiles.LONGEST_NAME:
            raise ValueError(f"user_name must be at most {profiles.LONGEST_NAME} characters")
        if self.country:
            self.country = profiles.clean_country(self.country)
        if self.avatar_url:
            profiles.clean_avatar_url(self.avatar_url)


class PlayerProfile(Struct):
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None


class SeasonFinish(Struct):
    board: str
    season: str
    state: State
    rank: int
    position: int
    total: int
    percentile: float
    score: JsonNumber
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET
    zone: ShownZone = UNSET


class CareerQuery(Struct, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=MOST_FINISHES)] = 100
    cursor: Annotated[
        str, Meta(pattern=r"^(-?[0-9]{0,18}\.[a-z0-9_-]{1,50}(\.[0-9a-f]{2,512})?)?$")
    ] = ""


class Career(PlayerProfile):
    """Finishes come newest first."""

    finishes: list[SeasonFinish]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page")]


def _shown(user_id: str, profile: profiles.Profile) -> tuple[str, str, str | None, str | None]:
    return user_id, profile.user_name, profile.country or None, profile.avatar_url or None


def season_finish(finish: Finish) -> SeasonFinish:
    season, entry, total, _ = finish
    return SeasonFinish(
        board=season.board.slug,
        season=season.slug,
        state=season.state(clock.now()),
        rank=entry.rank,
        position=entry.position,
        total=total,
        percentile=percentile(entry.rank, total),
        score=entry.score,
        columns=entry.columns,
        group=entry.group,
        tier=entry.tier,
        zone=entry.zone,
    )


class PlayerView(ApiView):
    @documented(
        "get_player",
        "A profile and a page of finishes",
        tag="Players",
        query=CareerQuery,
        answers={200: Career},
        scopes=PUBLIC,
    )
    def get(self, request: Request, user_id: str) -> HttpResponse:
        query = query_of(request, CareerQuery)
        viewer = viewer_of(request)
        player = visible_player(path_id(user_id), viewer)
        page, next_cursor = page_of_finishes(user_id, query.cursor, query.limit, viewer)
        finishes = [season_finish(finish) for finish in page]
        return ok(Career(*_shown(user_id, player.profile), finishes, next_cursor))

    @documented(
        "save_player",
        "Set a player's name, country or avatar",
        tag="Players",
        body=ProfileChange,
        answers={200: PlayerProfile},
        scopes=("write", "profile", TOKEN),
    )
    def put(self, request: Request, user_id: str) -> HttpResponse:
        given = asdict(body_of(request, ProfileChange))
        fields = {name: value or "" for name, value in given.items() if value is not UNSET}
        rights, user_id = rights_of(request), path_id(user_id)
        if rights.token:
            admit_profile(rights.token, user_id, fields)
        profile = set_profile(user_id, rights.profile_boards, rights.token, **fields)
        return ok(PlayerProfile(*_shown(user_id, profile)))

    @for_moderators("erase_player", "Erase a player everywhere", None, query=Why)
    def delete(self, request: Request, user_id: str) -> HttpResponse:
        erase_player(*about_a_player(request, user_id))
        return no_content()
