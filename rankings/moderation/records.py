"""Events as moderators see them."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from rankings.models import ApiKey, Event
from rankings.models.ledger import given_event_id
from seasons import clock
from seasons.models import Season
from seasons.options import JsonNumber
from seasons.points import from_scaled


class LedgerEvent(Struct, gc=False):
    id: int
    board: str
    season: str
    user_id: str
    event_id: Annotated[str | None, Meta(description="Null if it came without one")]
    points: JsonNumber
    at: datetime
    version: int | None
    metadata: Any
    correction: str | None
    key: Annotated[str | None, Meta(description="The name of the key that sent it")]
    key_id: int | None
    import_id: int | None
    received_at: datetime
    voided: bool
    void_id: int | None


def ledger_events(events: Iterable[Event]) -> list[LedgerEvent]:
    events = list(events)
    seasons = seasons_by_pk({event.season_id for event in events})
    keys = ApiKey.objects.filter(pk__in={event.key_id for event in events})
    key_names: dict[int | None, str] = dict(keys.values_list("pk", "name"))
    return [_shown(e, seasons[e.season_id], key_names.get(e.key_id)) for e in events]


def seasons_by_pk(season_ids: Collection[int]) -> dict[int, Season]:
    return Season.objects.select_related("board").in_bulk(season_ids)


def _shown(event: Event, season: Season, key_name: str | None) -> LedgerEvent:
    return LedgerEvent(
        id=event.pk,
        board=season.board.slug,
        season=season.slug,
        user_id=event.player_id,
        event_id=given_event_id(event.event_id),
        points=from_scaled(event.points, season.board.decimals),
        at=clock.to_datetime(event.at),
        version=event.version,
        metadata=msgspec.Raw(event.metadata) if event.metadata else None,
        correction=event.correction or None,
        key=key_name,
        key_id=event.key_id,
        import_id=event.import_id,
        received_at=clock.to_datetime(event.received_at),
        voided=event.void_id is not None,
        void_id=event.void_id,
    )
