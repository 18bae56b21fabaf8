"""Takes out of the journal what has expired, and what an erased player left in it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from rankings.core import sql
from rankings.index.journal import Change, decode_changes, encode_changes
from rankings.models import Event, JournalEntry
from seasons import clock

# For how long an entry is kept for a follower who does not have it yet.
LONGEST_WAIT = 7 * 24 * 3600 * clock.SECOND
_ENTRIES_IN_A_CHUNK = 200
_NOTHING = encode_changes([])

# Gives the id of the last entry that it has, or None if it is not following.
Follower = Callable[[], int | None]
_followers: list[Follower] = []


def follower(position: Follower) -> Follower:
    """Registers a reader of the journal who, unlike a rank store, cannot start afresh."""
    _followers.append(position)
    return position


def _expired(limit: int) -> list[int]:
    """The ids of the oldest entries, up to the first that is still to be kept."""
    now = clock.now()
    keep_from = now - settings.JOURNAL_HOURS * 3600 * clock.SECOND
    positions = [position for each in _followers if (position := each()) is not None]

    def is_kept(pk: int, at: int) -> bool:
        is_awaited = any(pk > position for position in positions)
        return at >= keep_from or (is_awaited and at >= now - LONGEST_WAIT)

    oldest = list(JournalEntry.objects.order_by("pk").values_list("pk", "at")[:limit])
    kept = next((n for n, entry in enumerate(oldest) if is_kept(*entry)), len(oldest))
    return [pk for pk, _ in oldest[:kept]]


def _to_empty(entry_ids: list[int]) -> QuerySet[JournalEntry]:
    return JournalEntry.objects.filter(pk__in=entry_ids).exclude(changes=_NOTHING)


def first_received() -> int | None:
    """When the oldest events that still have an entry were received."""
    scores = JournalEntry.objects.exclude(received_at=None).exclude(changes=_NOTHING)
    return scores.order_by("received_at").values_list("received_at", flat=True).first()


def has_expired() -> bool:
    expired = _expired(2)
    return len(expired) > 1 or _to_empty(expired).exists()


def prune() -> Iterator[bool]:
    """Deletes the expired entries, and yields for each chunk whether it had an erasure's.

    The last of them is only emptied, since a store that has seen nothing newer is positioned on it.
    """
    while has_expired():
        expired = _expired(_ENTRIES_IN_A_CHUNK)
        had_erasure = bool(_without_scores_naming("erase", expired))
        JournalEntry.objects.filter(pk__in=expired[:-1]).delete()
        _to_empty(expired[-1:]).update(changes=_NOTHING)
        yield had_erasure


def _without_scores_naming(text: str, among: Sequence[int] | None = None) -> list[int]:
    """The ids of the entries that added no events, and that may hold this text."""
    select = "SELECT id FROM rankings_journalentry WHERE received_at IS NULL"
    select += f" AND {sql.contains('changes')}"
    select += "" if among is None else f" AND id IN {sql.marks(len(among))}"
    return [row[0] for row in sql.fetch(select, [text.encode(), *(among or ())])]


def blank_board(board_id: int, received: Collection[int]) -> set[int]:
    """Blanks a deleted board's scores in the entries of these times, and returns those it had."""
    entries = JournalEntry.objects.filter(received_at__in=received).order_by("pk")
    found: dict[int, Any] = dict(entries.values_list("pk", "received_at"))
    for start in range(0, len(ids := list(found)), _ENTRIES_IN_A_CHUNK):
        with transaction.atomic():
            for pk in ids[start : start + _ENTRIES_IN_A_CHUNK]:
                _blank(pk, lambda each: each.board_id == board_id and each.type == "score")
    return set(found.values())


def _blank(entry_id: int, is_wanted: Callable[[Change], bool]) -> None:
    entry = JournalEntry.objects.filter(pk=entry_id)
    for stored in entry.select_for_update().values_list("changes", flat=True):
        changes = [Change("blank") if is_wanted(each) else each for each in decode_changes(stored)]
        entry.update(changes=encode_changes(changes))


def blank_player(user_id: str) -> None:
    """Blanks a player's changes in place. Call it in their erasure, before their events go.

    That of an earlier erasure stays: a store that lags needs the id to remove them.
    """
    received = Event.objects.filter(player=user_id).values("received_at")
    scores = JournalEntry.objects.filter(received_at__in=received).values_list("pk", flat=True)
    for pk in sorted({*scores, *_without_scores_naming(user_id)}):
        _blank(pk, lambda each: each.user_id == user_id and each.type != "erase")
