"""The ledger: every score that was accepted, until it is pruned."""

import msgspec
from django.db import models

from players.fields import MOST_BYTES_IN_A_CHARACTER, BytesField, ExactTextField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.models.groups import group_field
from rankings.models.keys import ApiKey
from rankings.models.links import UNCHECKED
from seasons.columns import MOST_COLUMNS
from seasons.models import Board, Season

LARGEST_METADATA = 2048
LONGEST_REASON = 500
# Starts the stored id of an event that came without one.
OWN_ID_PREFIX = "/"
# Is stored in place of the slash that starts a sender's id. No id holds a control character.
_ESCAPED_PREFIX = "\x1a"
# Precedes the stored id of an event that came by token, so that no server's id can equal it.
TOKEN_PREFIX = "\x1b"
# In bytes, which leaves room for that prefix.
LONGEST_TOKEN_EVENT_ID = MOST_BYTES_IN_A_CHARACTER * LONGEST_ID - len(TOKEN_PREFIX)
BY_TOKEN = models.Q(event_id__gte=TOKEN_PREFIX, event_id__lt=chr(ord(TOKEN_PREFIX) + 1))


def stored_event_id(given: str) -> str:
    """A sender's event id as the ledger keeps it, where it cannot be one that Rostrum made."""
    return _ESCAPED_PREFIX + given[1:] if given.startswith(OWN_ID_PREFIX) else given


def given_event_id(stored: str) -> str | None:
    """The id that an event was sent with, or None if it came without one."""
    stored = stored.removeprefix(TOKEN_PREFIX)
    if stored.startswith(OWN_ID_PREFIX):
        return None
    return OWN_ID_PREFIX + stored[1:] if stored.startswith(_ESCAPED_PREFIX) else stored


def pack_columns(scaled: tuple[int, ...]) -> bytes | None:
    """An event's columns as the ledger keeps them: MessagePack, and null for none."""
    return msgspec.msgpack.encode(scaled) if scaled else None


def unpack_columns(packed: bytes | None) -> tuple[int, ...]:
    return tuple(msgspec.msgpack.decode(packed)) if packed else ()


class Event(models.Model):
    """One submitted result. Points are scaled; times are in microseconds."""

    board = models.ForeignKey(Board, related_name="+", **UNCHECKED)
    season = models.ForeignKey(Season, related_name="+", **UNCHECKED)
    player = models.ForeignKey(Player, db_column="user_id", related_name="events", **UNCHECKED)
    group = group_field()
    event_id = ExactTextField(max_length=LONGEST_ID)
    points = models.BigIntegerField()
    # Packed by `pack_columns`.
    columns = BytesField(max_length=1 + 9 * MOST_COLUMNS, null=True)
    at = models.BigIntegerField()
    version = models.BigIntegerField(null=True)
    metadata = BytesField(max_length=LARGEST_METADATA, null=True)
    correction = models.CharField(max_length=LONGEST_REASON, blank=True)
    key = models.ForeignKey(ApiKey, null=True, related_name="+", **UNCHECKED)
    import_id = models.BigIntegerField(null=True)
    received_at = models.BigIntegerField()
    # The void that took the event back. An event counts while this is null.
    void_id = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["event_id", "board", "player", "group"], name="event_once"
            )
        ]
        indexes = [
            models.Index(fields=["player", "season"], name="event_by_player"),
            models.Index(fields=["received_at"], name="event_by_receipt"),
        ]

    def __str__(self) -> str:
        return f"event {self.pk}"

    @property
    def by_token(self) -> bool:
        return self.event_id.startswith(TOKEN_PREFIX)
