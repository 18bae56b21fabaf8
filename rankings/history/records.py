"""Events, and all that is held on a player, as moderators see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.db.models import QuerySet
from msgspec import Meta, Struct

from players.models import Player
from rankings import catalog, sql
from rankings.careers import finishes_of, unknown_player
from rankings.history import audit
from rankings.history.personal_data import rows_about
from rankings.models import ApiKey, Event, Standing
from rankings.models.ledger import OWN_ID_PREFIX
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
    import_id: int | None
    received_at: datetime
    voided: bool
    void_id: int | None


class PlayerSeason(Struct):
    board: str
    season: str
    score: Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})]
    rank: Annotated[int | None, Meta(description="Null if banned, or with every event void")]
    country: str | None


class PlayerExport(Struct):
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    banned: bool
    standings: list[PlayerSeason]
    events: list[LedgerEvent]
    records: Annotated[
        dict[str, list[dict[str, Any]]], Meta(description="Every other row about them, by table")
    ]


def ledger_events(events: Iterable[Event]) -> list[LedgerEvent]:
    events = list(events)
    seasons = _seasons()
    keys = ApiKey.objects.filter(pk__in={event.key_id for event in events})
    key_names: dict[int | None, str] = dict(keys.values_list("pk", "name"))
    return [_shown(e, seasons[e.season_id], key_names.get(e.key_id)) for e in events]


def _seasons() -> dict[int, Season]:
    return {season.pk: season for each in catalog.all_current() for season in each.seasons}


def _shown(event: Event, season: Season, key_name: str | None) -> LedgerEvent:
    return LedgerEvent(
        id=event.pk,
        board=season.board.slug,
        season=season.slug,
        user_id=event.player_id,
        event_id=None if event.event_id.startswith(OWN_ID_PREFIX) else event.event_id,
        points=from_scaled(event.points, season.board.decimals),
        at=clock.to_datetime(event.at),
        version=event.version,
        metadata=msgspec.Raw(event.metadata) if event.metadata else None,
        correction=event.correction or None,
        key=key_name,
        import_id=event.import_id,
        received_at=clock.to_datetime(event.received_at),
        voided=event.void_id is not None,
        void_id=event.void_id,
    )


def export_player(user_id: str, actor: str, reason: str = "") -> PlayerExport:
    """Encode it with `encode_json`."""
    export = _all_held_on(user_id)
    audit.record(actor, "export", reason=reason, user_id=user_id)
    return export


def _all_held_on(user_id: str) -> PlayerExport:
    ranks = {finish.season.pk: finish.entry.rank for finish in finishes_of(user_id)}
    with sql.snapshot():
        player = Player.objects.filter(pk=user_id).first()
        if player is None:
            raise unknown_player(user_id)
        return PlayerExport(
            user_id,
            player.user_name,
            player.country or None,
            player.avatar_url or None,
            player.banned,
            _standings(player.standings.order_by("season"), ranks),
            ledger_events(player.events.order_by("pk")),
            _other_rows(user_id),
        )


def _standings(standings: QuerySet[Standing], ranks: dict[int, int]) -> list[PlayerSeason]:
    seasons, shown = _seasons(), []
    for season_id, score, country in standings.values_list("season", "score", "country"):
        season = seasons[season_id]
        board = season.board
        points = None if score is None else from_scaled(score, board.decimals)
        rank = ranks.get(season_id)
        shown.append(PlayerSeason(board.slug, season.slug, points, rank, country or None))
    return shown


def _other_rows(user_id: str) -> dict[str, list[dict[str, Any]]]:
    others = (rows for _, rows in rows_about(user_id) if rows.model not in (Event, Standing))
    tables = {rows.model._meta.label: list(rows.values()) for rows in others}
    return {label: rows for label, rows in tables.items() if rows}
