"""The routes for moderators."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from django.http import HttpResponse, StreamingHttpResponse
from msgspec import UNSET, Meta, Struct, UnsetType
from rest_framework.request import Request

from rankings.api.access import F, rights_of
from rankings.api.base import ApiView, body_of, ok, query_of, raw_body_of
from rankings.api.keys import Rights
from rankings.api.schema import documented
from rankings.api.views.exports import download_player
from rankings.api.wire import path_id
from rankings.audit import audit_trail
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.moderation import bans, ledger, voids
from rankings.moderation.exports import PlayerExport
from rankings.moderation.ledger import EventFilter, Impact, LedgerEvent, RowId
from rankings.moderation.models import Void
from seasons.models import DEFAULT_BOARD, Season
from seasons.points import HIGHEST_SCORE

_TAG = "Moderation"
_Reason = Annotated[str, Meta(description="Kept in the audit trail")]
_Limit = Annotated[int, Meta(ge=1, le=1000)]
_NextCursor = Annotated[str | None, Meta(description="Null on the last page")]


class Why(Struct, frozen=True, forbid_unknown_fields=True):
    reason: _Reason = ""


# A mistyped filter must not be ignored: what is left would match more than was meant.
class MatchQuery(Why, frozen=True):
    board: str = DEFAULT_BOARD
    user_id: Annotated[str | None, Meta(description="Only this player's event")] = None
    group: Annotated[str | None, Meta(description="Needed if several groups have the id")] = None


class LedgerQuery(EventFilter, frozen=True, forbid_unknown_fields=True):
    limit: _Limit = 100
    cursor: Annotated[str, Meta(pattern=r"^(\d{1,18}-\d{1,18})?$")] = ""


class Events(Struct):
    """Newest first."""

    data: list[LedgerEvent]
    next_cursor: _NextCursor


class TouchedSeason(Struct):
    board: str
    season: str


_Pending = Annotated[
    list[TouchedSeason], Meta(description="Archived seasons whose ranks a job has yet to remake")
]


class Voided(Struct, omit_defaults=True):
    voided: int
    pending_seasons: _Pending = []


class VoidRequest(EventFilter, frozen=True, forbid_unknown_fields=True):
    dry_run: Annotated[bool, Meta(description="Only count")] = False
    reason: _Reason = ""


class VoidDetails(Struct, kw_only=True):
    """A void. A dry run's has no id, and counts players."""

    id: int | None
    state: Annotated[str, Meta(extra_json_schema={"enum": [*Void.State.values, "dry_run"]})]
    total: Annotated[int, Meta(description="Events that it covers")]
    done: int = 0
    seasons: list[TouchedSeason]
    players: int | UnsetType = UNSET
    pending_seasons: _Pending | UnsetType = UNSET
    already_void: Annotated[int, Meta(description="Events that were void before")] | UnsetType = (
        UNSET
    )
    still_void: (
        Annotated[int, Meta(description="After a restore: events that another void holds")]
        | UnsetType
    ) = UNSET
    fault: Annotated[str | None, Meta(description="Why it has stopped short")] = None
    filters: dict[str, Any] | UnsetType = UNSET
    actor: str | UnsetType = UNSET
    reason: str | UnsetType = UNSET
    created_at: datetime | UnsetType = UNSET


class VoidsQuery(Struct, frozen=True):
    limit: _Limit = 100
    cursor: RowId | None = None


class Voids(Struct):
    """Newest first."""

    data: list[VoidDetails]
    next_cursor: _NextCursor


def _actor_and_reason(request: Request, rights: Rights) -> tuple[str, str]:
    why = body_of(request, Why) if raw_body_of(request) else query_of(request, Why)
    return audit_trail.key_actor(rights.key_id), why.reason


def about_a_player(request: Request, user_id: str) -> tuple[str, str, str]:
    """The user id, the actor and the reason."""
    rights = rights_of(request)
    rights.require_every_board()
    return path_id(user_id), *_actor_and_reason(request, rights)


def _boards_within(rights: Rights, board: str | None) -> list[str] | None:
    if board is not None:
        rights.require_board(board)
    if not rights.boards:
        return None
    slugs = (schedule.board.slug for schedule in catalog.all_current())
    return [slug for slug in slugs if rights.allows_board(slug)]


def _touched(seasons: list[Season]) -> list[TouchedSeason]:
    return [TouchedSeason(season.board.slug, season.slug) for season in seasons]


def _details(void: Void, rights: Rights) -> VoidDetails:
    details = VoidDetails(
        id=void.pk,
        state=void.state,
        total=void.total,
        done=void.done,
        fault=void.fault or None,
        seasons=_touched(ledger.seasons_by_id(void.season_ids)),
        pending_seasons=_touched(voids.pending_seasons(void)),
        created_at=void.created_at,
    )
    if void.state in (Void.State.VOIDING, Void.State.VOIDED):
        details.already_void = void.held_by_others
    else:
        details.still_void = void.held_by_others
    if _may_read_request(rights, void):
        details.filters = void.filters | ({"user_id": void.player_id} if void.player_id else {})
        details.actor, details.reason = void.actor, void.reason
    return details


def _may_read_request(rights: Rights, void: Void) -> bool:
    """What another asked of every board, and why, may tell a limited key about the others."""
    if not rights.boards or ("board" in void.filters and "ids" not in void.filters):
        return True
    return void.actor == audit_trail.key_actor(rights.key_id)


def _dry_run(impact: Impact) -> VoidDetails:
    return VoidDetails(
        id=None,
        state="dry_run",
        total=impact.events,
        seasons=_touched(impact.seasons),
        players=impact.players,
        already_void=impact.already_void,
    )


def _allows(rights: Rights, void: Void) -> bool:
    """A void that matched nothing, and named no board, is for keys with every board."""
    if not rights.boards:
        return True
    slugs = [season.board.slug for season in ledger.seasons_by_id(void.season_ids)]
    return all(map(rights.allows_board, slugs or [void.filters.get("board", "")]))


def _allowed_void(rights: Rights, void_id: int) -> Void:
    """A limited key is not told whether a void exists elsewhere."""
    if not rights.boards:
        return voids.find_void(void_id)
    void = Void.objects.filter(pk=void_id).first()
    if void is None or not _allows(rights, void):
        raise Refusal("forbidden", f"Void {void_id} is not within this key's boards.")
    return void


def _allowed_voids(rights: Rights, query: VoidsQuery) -> Iterator[Void]:
    """Newest first. A page is filled from these, so that its cursor names no other's void."""
    newest_first, before = Void.objects.order_by("-pk"), query.cursor or HIGHEST_SCORE
    while chunk := list(newest_first.filter(pk__lt=before)[: query.limit + 1]):
        yield from (void for void in chunk if _allows(rights, void))
        before = chunk[-1].pk


def no_content() -> HttpResponse:
    return HttpResponse(status=204)


def for_moderators(
    name: str, summary: str, answer: type[Struct] | None, **more: Any
) -> Callable[[F], F]:
    """`documented`, for a route that needs the scope moderate."""
    answers = {200 if answer else 204: answer}
    return documented(name, summary, tag=_TAG, scopes=("moderate",), answers=answers, **more)


class EventsView(ApiView):
    @for_moderators("list_events", "The ledger", Events, query=LedgerQuery)
    def get(self, request: Request) -> HttpResponse:
        rights, query = rights_of(request), query_of(request, LedgerQuery)
        events = ledger.matching(query, _boards_within(rights, query.board))
        page, next_cursor = ledger.page_of(events, query.cursor, query.limit)
        return ok(Events(ledger.ledger_events(page), next_cursor))


class EventView(ApiView):
    @for_moderators(
        "void_match", "Void a match, for all its players or one", Voided, query=MatchQuery
    )
    def delete(self, request: Request, event_id: str) -> HttpResponse:
        rights, query = rights_of(request), query_of(request, MatchQuery)
        within = _boards_within(rights, query.board)
        user_id = None if query.user_id is None else path_id(query.user_id)
        match = query.board, path_id(event_id, "event_id"), user_id
        actor = audit_trail.key_actor(rights.key_id)
        group = None if query.group is None else path_id(query.group, "group")
        void, count = voids.void_match(*match, actor, query.reason, group=group, within=within)
        response = ok(Voided(count, _touched(voids.pending_seasons(void))))
        response["Location"] = f"/v1/voids/{void.pk}"
        return response


class VoidsView(ApiView):
    @for_moderators("list_voids", "Every void", Voids, query=VoidsQuery)
    def get(self, request: Request) -> HttpResponse:
        rights, query = rights_of(request), query_of(request, VoidsQuery)
        found = list(islice(_allowed_voids(rights, query), query.limit + 1))
        page = [_details(void, rights) for void in found[: query.limit]]
        return ok(Voids(page, str(page[-1].id) if len(found) > query.limit else None))

    @for_moderators(
        "void_events", "Void, or count, all that matches", VoidDetails, body=VoidRequest
    )
    def post(self, request: Request) -> HttpResponse:
        rights, wanted = rights_of(request), body_of(request, VoidRequest)
        within = _boards_within(rights, wanted.board)
        if wanted.dry_run:
            return ok(_dry_run(voids.preview_void(wanted, within)))
        actor = audit_trail.key_actor(rights.key_id)
        return ok(_details(voids.void_events(wanted, actor, wanted.reason, within=within), rights))


class VoidView(ApiView):
    @for_moderators("get_void", "A void and its progress", VoidDetails)
    def get(self, request: Request, void_id: int) -> HttpResponse:
        rights = rights_of(request)
        return ok(_details(_allowed_void(rights, void_id), rights))

    @for_moderators("restore_void", "Restore what a void took back", VoidDetails, query=Why)
    def delete(self, request: Request, void_id: int) -> HttpResponse:
        rights = rights_of(request)
        _allowed_void(rights, void_id)
        return ok(
            _details(voids.restore_void(void_id, *_actor_and_reason(request, rights)), rights)
        )


class BanView(ApiView):
    @for_moderators("ban_player", "Hide a player from every board and season", None, query=Why)
    def put(self, request: Request, user_id: str) -> HttpResponse:
        bans.ban_player(*about_a_player(request, user_id))
        return no_content()

    @for_moderators("unban_player", "Lift a ban", None, query=Why)
    def delete(self, request: Request, user_id: str) -> HttpResponse:
        bans.unban_player(*about_a_player(request, user_id))
        return no_content()


class PlayerExportView(ApiView):
    @for_moderators("export_player", "All that is held on a player", PlayerExport, query=Why)
    def get(self, request: Request, user_id: str) -> StreamingHttpResponse:
        return download_player(*about_a_player(request, user_id))
