"""Erasing a player. `privacy/personal_data.py` has the list of places that this reaches.

The audit trail, voids and corrections are among them. Those stay, without the player.
"""

from contextlib import suppress
from typing import Any

from django.db.models import Max, QuerySet

from players.models import Erasure, erasure_digest, erasure_key
from rankings.audit import audit_trail
from rankings.audit.models import AuditEntry
from rankings.core import sql
from rankings.history import archive, tombstones
from rankings.index import retention
from rankings.index.journal import Change
from rankings.models import Event, PrunedTally, Standing
from rankings.models.ledger import stored_event_id
from rankings.moderation import sqlite_files, tasks
from rankings.moderation.models import Void, VoidedEvent
from rankings.moderation.token_holders import store_if_token_holder
from rankings.privacy.personal_data import ErasedPlayer, erase_everywhere, eraser
from rankings.privacy.redaction import REDACTED, Redactor
from rankings.queries.careers import unknown_player
from rankings.scoring.changes import change_players, refold
from rankings.scoring.erasures import remember_events
from rankings.scoring.state import LockedPlayer
from seasons import clock
from seasons.models import Season

TEXTS_IN_A_CHUNK = 5000


def erase_player(user_id: str, actor: str, reason: str = "") -> bool:
    """Deletes all that is stored about a player but a keyed hash. False if that is done already."""
    digest = erasure_digest(user_id, erasure_key())

    def change(players: dict[str, LockedPlayer]) -> list[Season] | None:
        player = players[user_id]
        store_if_token_holder(player)
        if player.stored_profile is None:
            if not Erasure.objects.filter(digest=digest).exists():
                raise unknown_player(user_id)
            # Ends the tokens that have been issued since.
            Erasure(digest, _after_every_revision(player), player.banned).save()
            return None
        erased = ErasedPlayer(user_id, player.profile.user_name)
        told = Redactor(user_id, *erased.names, certain=True).redact(reason)
        audit_trail.record(actor, "erase", "a player", told)
        remember_events(user_id)
        retention.blank_player(user_id)
        Event.objects.filter(player=user_id).delete()
        PrunedTally.objects.filter(player=user_id).delete()
        # Unranked standings too: a store that lags may still rank them.
        played = Standing.objects.filter(player=user_id).values_list("season_id", "player_id")
        seasons = refold(players, list(played), "erase")
        # Readers of the feed may know even a player who has no standing.
        player.changes = player.changes or (Change("erase", user_id=user_id),)
        tombstones.hide(user_id)
        Erasure(digest, _after_every_revision(player), player.banned).save()
        erase_everywhere(erased)
        if not sql.MYSQL:
            tasks.clear_sqlite_files.ask()
        return seasons

    seasons = change_players([user_id], change)
    archive.rerank_small(seasons or ())
    if not sql.MYSQL:
        # The job tries again if this is kept out, or if the process dies first.
        with suppress(*sql.OUTAGES):
            sqlite_files.truncate_wal()
    return seasons is not None


def _after_every_revision(player: LockedPlayer) -> int:
    standings = Standing.objects.filter(player=player.user_id)
    newest: int = standings.aggregate(newest=Max("revision", default=0))["newest"]
    return max(clock.now(), newest + 1, player.erased_at + 1)


@eraser
def erase_from_trail_and_corrections(player: ErasedPlayer) -> None:
    """Redacts reasons. A correction is found by its audit entry, sparing a scan of the ledger."""
    AuditEntry.objects.filter(player=player.user_id).update(reason="")
    for user_id in _redact(AuditEntry.objects.all(), "reason", player) - {None}:
        _redact(Event.objects.filter(player=user_id), "correction", player)


@eraser
def erase_from_voids(player: ErasedPlayer) -> None:
    """Takes the player out of voids' reasons, filters and progress."""
    user_id = player.user_id
    Void.objects.filter(player=user_id).update(reason="")
    _redact(Void.objects.all(), "reason", player)
    # A game may have made its event ids from the user id. One that others' events have stays.
    of_matches = Void.objects.filter(filters__has_key="event_id")
    for pk, filters in of_matches.values_list("pk", "filters").iterator():
        event_id = str(filters["event_id"])
        is_named = user_id in event_id or player.redact(event_id) != event_id
        if is_named and not Event.objects.filter(event_id=stored_event_id(event_id)).exists():
            Void.objects.filter(pk=pk).update(filters=filters | {"event_id": REDACTED})
    # Going through a player twice does no harm.
    void_ids = VoidedEvent.objects.filter(player=user_id).values_list("void_id", flat=True)
    stopped_at_them = Void.objects.filter(pk__in=set(void_ids.distinct()), reached=user_id)
    stopped_at_them.update(reached="", done=0, held_by_others=0)


def _redact(rows: QuerySet[Any], field: str, player: ErasedPlayer) -> set[str | None]:
    """Redacts one column, and returns the players whom the changed rows are about.

    Every text is read, since SQL cannot match each letter case of every script.
    """
    typed = rows.exclude(**{field: ""}).order_by("pk").values_list("pk", field, "player")
    about, after = set(), 0
    while chunk := list(typed.filter(pk__gt=after)[:TEXTS_IN_A_CHUNK]):
        named = [pk for pk, text, _ in chunk if player.redact(text) != text]
        # Read again under a lock, or two erasures at once would each put back the other's name.
        for pk, text, user_id in typed.filter(pk__in=named).select_for_update():
            rows.filter(pk=pk).update(**{field: player.redact(text)})
            about.add(user_id)
        after = chunk[-1][0]
    return about
