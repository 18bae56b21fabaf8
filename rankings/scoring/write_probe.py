"""Finds out whether the database takes writes, by making one that leaves nothing behind."""

import secrets

from django.db import transaction

from rankings.models import Event
from rankings.models.ledger import LARGEST_METADATA, OWN_ID_PREFIX

# More than a page of either database holds, so that the ledger has to find room.
_LARGE_EVENTS = 12


def try_a_write() -> None:
    """Raises the database's error if it is read-only, or the ledger has no room to grow.

    No other connection ever sees its events. Changing a row in place would work on a full disk.
    """
    with transaction.atomic():
        Event.objects.bulk_create(_event(bytes(LARGEST_METADATA)) for _ in range(_LARGE_EVENTS))
        transaction.set_rollback(True)
    # A commit can fail by itself, for want of room in a log. This one adds little to them.
    with transaction.atomic():
        event = _event(None)
        event.save()
        # On shards, `save` does not learn the row's id.
        Event.objects.filter(player=event.player_id, event_id=event.event_id).delete()


def _event(metadata: bytes | None) -> Event:
    """Of no board and no player, so that it waits for no lock."""
    event_id = OWN_ID_PREFIX + secrets.token_hex(8)
    nowhere = {"board_id": -1, "season_id": -1, "player_id": ""}
    return Event(event_id=event_id, points=0, at=0, received_at=0, metadata=metadata, **nowhere)
