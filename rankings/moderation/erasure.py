"""Erases a player from the audit trail, voids and corrections. Those stay, without the player."""

from typing import Any

from django.db.models import QuerySet

from rankings.audit.models import AuditEntry
from rankings.models import Event
from rankings.models.ledger import stored_event_id
from rankings.moderation.models import Void, VoidedEvent
from rankings.privacy.personal_data import ErasedPlayer, eraser
from rankings.privacy.redaction import REDACTED

TEXTS_IN_A_CHUNK = 5000


@eraser
def erase_from_trail_and_corrections(player: ErasedPlayer) -> None:
    """Each correction has an entry with its reason, which spares a search of the whole ledger."""
    AuditEntry.objects.filter(player=player.user_id).update(reason="")
    for user_id in _redact(AuditEntry.objects.all(), "reason", player) - {None}:
        _redact(Event.objects.filter(player=user_id), "correction", player)


@eraser
def erase_from_voids(player: ErasedPlayer) -> None:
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
