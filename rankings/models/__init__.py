"""The tables that a write touches: keys, the ledger, standings and the journal."""

from rankings.models.erasures import ErasedEvent
from rankings.models.groups import Group, Tier
from rankings.models.journal import JournalEntry, RedisNamespace
from rankings.models.keys import ApiKey
from rankings.models.ledger import Event
from rankings.models.pruned import (
    PrunedCount,
    PrunedIds,
    PrunedRows,
    PrunedTally,
    PruningCursor,
    PruningLock,
)
from rankings.models.standings import Standing

__all__ = [
    "ApiKey",
    "ErasedEvent",
    "Event",
    "Group",
    "JournalEntry",
    "PrunedCount",
    "PrunedIds",
    "PrunedRows",
    "PrunedTally",
    "PruningCursor",
    "PruningLock",
    "RedisNamespace",
    "Standing",
    "Tier",
]
