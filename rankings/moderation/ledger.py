"""Finding events in the ledger, to list them or to void them."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from django.db.models import Count, Max, Min, Q, QuerySet
from msgspec import UNSET, Meta, Raw, Struct

from players.profiles import clean_id, clean_name
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.models import ApiKey, Event
from rankings.models.ledger import (
    BY_TOKEN,
    TOKEN_PREFIX,
    given_event_id,
    stored_event_id,
    unpack_columns,
)
from rankings.queries.entries import ShownGroup
from rankings.scoring.scores import AwareDatetime, Id
from seasons import clock
from seasons.columns import ShownColumns, shown_columns
from seasons.models import Board, Season
from seasons.options import JsonNumber
from seasons.points import HIGHEST_SCORE, from_scaled

MOST_IDS = 10_000

RowId = Annotated[int, Meta(ge=1, le=HIGHEST_SCORE)]


class EventFilter(Struct, frozen=True, kw_only=True):
    """An event matches if it meets all that is given."""

    board: str | None = None
    season: Annotated[str | None, Meta(description="Needs board")] = None
    group: Id | None = None
    user_id: Id | None = None
    event_id: Annotated[Id | None, Meta(description="As the game sent it")] = None
    key: Annotated[str | None, Meta(description="The name of the key that sent it")] = None
    key_id: Annotated[RowId | None, Meta(description="One key, where several have a name")] = None
    by_token: Annotated[bool | None, Meta(description="Sent by a player's token, or not")] = None
    import_id: RowId | None = None
    since: Annotated[AwareDatetime | None, Meta(description="Received at or after this")] = None
    until: Annotated[AwareDatetime | None, Meta(description="Received before this")] = None
    ids: Annotated[
        tuple[RowId, ...], Meta(min_length=1, max_length=MOST_IDS, description="The ledger's own")
    ] = ()

    def __post_init__(self) -> None:
        for field in ("group", "user_id", "event_id"):
            if (value := getattr(self, field)) is not None:
                clean_id(value, field)
        clean_name(self.key or "", "key")
        if self.season is not None and self.board is None:
            raise ValueError("season needs a board")
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be earlier than until")


class LedgerEvent(Struct, gc=False, kw_only=True):
    """An event, as the API lists it."""

    id: int
    board: str
    season: str
    group: ShownGroup = UNSET
    user_id: str
    event_id: Annotated[str | None, Meta(description="Null if it came without one")]
    points: JsonNumber
    columns: ShownColumns = UNSET
    at: datetime
    version: int | None
    metadata: Any
    correction: str | None
    key: Annotated[str | None, Meta(description="The name of the key that sent it")]
    key_id: int | None
    by_token: Annotated[bool, Meta(description="Then the key is its issuer, or null for a guest")]
    import_id: int | None
    received_at: datetime
    voided: bool
    void_id: int | None


class Impact(NamedTuple):
    """What an action touches."""

    events: int
    players: int
    seasons: list[Season]
    already_void: int = 0
    # Whether it also touches pruned events, which `events` does not count.
    has_pruned: bool = False


def all_events() -> QuerySet[Event]:
    """The ledger, without the events of deleted boards that a job has yet to remove."""
    deleted = Board._base_manager.filter(deleted=True).values_list("pk", flat=True)
    return Event.objects.exclude(board__in=list(deleted))


def matching(wanted: EventFilter, within: Collection[str] | None = None) -> QuerySet[Event]:
    """The events that match, void ones too. `within` limits them to the boards with those slugs."""
    events = all_events()
    if within is not None:
        events = events.filter(board__in=list(Board.objects.filter(slug__in=within)))
    if wanted.board is not None:
        schedule = catalog.current(wanted.board)
        events = events.filter(board=schedule.board.pk)
        if wanted.season is not None:
            season = catalog.find_season(schedule, wanted.season, clock.now())
            events = events.filter(season=season.pk or 0)
    if wanted.key is not None:
        key_ids = list(ApiKey.objects.filter(name=wanted.key).values_list("pk", flat=True))
        # A key that is limited to some boards is not told which other keys there are.
        if not key_ids and within is None:
            raise Refusal("invalid", f"{wanted.key!r} is not the name of any key", "key")
        events = events.filter(key__in=key_ids)
    if wanted.event_id is not None:
        stored = stored_event_id(str(wanted.event_id))
        events = events.filter(event_id__in=[stored, TOKEN_PREFIX + stored])
    if wanted.by_token is not None:
        events = events.filter(BY_TOKEN if wanted.by_token else ~BY_TOKEN)
    conditions = {
        "player": wanted.user_id if wanted.user_id is None else str(wanted.user_id),
        "group": wanted.group if wanted.group is None else str(wanted.group),
        "key": wanted.key_id,
        "import_id": wanted.import_id,
        "received_at__gte": wanted.since and clock.from_datetime(wanted.since),
        "received_at__lt": wanted.until and clock.from_datetime(wanted.until),
        "pk__in": wanted.ids or None,
    }
    return events.filter(**{name: each for name, each in conditions.items() if each is not None})


def page_of(events: QuerySet[Event], cursor: str, limit: int) -> tuple[list[Event], str | None]:
    """One page of events, newest first, and the cursor of the next page if there is one."""
    if cursor:
        received_at, row_id = map(int, cursor.split("-"))
        earlier = Q(received_at__lt=received_at) | Q(pk__lt=row_id)
        events = events.filter(earlier, received_at__lte=received_at)
    found = list(events.order_by("-received_at", "-pk")[: limit + 1])
    page = found[:limit]
    return page, f"{page[-1].received_at}-{page[-1].pk}" if len(found) > limit else None


def ledger_events(events: Iterable[Event]) -> list[LedgerEvent]:
    """The events as moderators see them, with the names of their boards, seasons and keys."""
    events = list(events)
    seasons = {each.pk: each for each in seasons_by_id({event.season_id for event in events})}
    events = [event for event in events if event.season_id in seasons]
    keys = ApiKey.objects.filter(pk__in={event.key_id for event in events})
    key_names: dict[int | None, str] = dict(keys.values_list("pk", "name"))
    return [_shown(e, seasons[e.season_id], key_names.get(e.key_id)) for e in events]


def _shown(event: Event, season: Season, key_name: str | None) -> LedgerEvent:
    return LedgerEvent(
        id=event.pk,
        board=season.board.slug,
        season=season.slug,
        group=event.group or UNSET,
        user_id=event.player_id,
        event_id=given_event_id(event.event_id),
        points=from_scaled(event.points, season.board.decimals),
        columns=shown_columns(season.board.columns, unpack_columns(event.columns)),
        at=clock.to_datetime(event.at),
        version=event.version,
        metadata=Raw(event.metadata) if event.metadata else None,
        correction=event.correction or None,
        key=key_name,
        key_id=event.key_id,
        by_token=event.by_token,
        import_id=event.import_id,
        received_at=clock.to_datetime(event.received_at),
        voided=event.void_id is not None,
        void_id=event.void_id,
    )


def impact_of(events: QuerySet[Event]) -> Impact:
    """Counts the events, and the players and seasons that they belong to."""
    counts = events.aggregate(
        events=Count("*"),
        players=Count("player", distinct=True),
        already_void=Count("void_id"),
        first=Min("season"),
        last=Max("season"),
    )
    season_ids = {counts.pop("first"), counts.pop("last")}
    # Most filters stay within one season, and are spared a second scan.
    if len(season_ids) > 1:
        season_ids = set(events.values_list("season", flat=True).distinct())
    return Impact(seasons=seasons_by_id(season_ids), **counts)


def seasons_by_id(season_ids: Collection[int]) -> list[Season]:
    seasons = Season.objects.filter(pk__in=season_ids).select_related("board")
    return list(seasons.order_by("board__slug", "starts_at"))
