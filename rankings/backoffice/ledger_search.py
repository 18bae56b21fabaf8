"""A page of the ledger, in a time that does not grow with the ledger."""

from typing import NamedTuple

from django.db.models import prefetch_related_objects

from rankings.models import Event
from rankings.moderation import ledger
from rankings.moderation.ledger import EventFilter

# A board, a key or an import has no index, so one page looks through only so many events for it.
EVENTS_SEARCHED = 20_000


class Found(NamedTuple):
    events: list[Event]
    cursor: str | None
    # Set if the search stopped there, before it had filled the page.
    searched_back_to: int | None = None


def _is_narrow(wanted: EventFilter) -> bool:
    """Whether an index leads straight to the few events that match."""
    return bool(wanted.user_id or wanted.event_id or wanted.ids)


def search(wanted: EventFilter, cursor: str, most: int) -> Found:
    events = ledger.matching(wanted)
    floor = None if _is_narrow(wanted) else _floor(wanted, cursor)
    if floor is not None:
        events = events.filter(received_at__gte=floor)
    page, onward = ledger.page_of(events, cursor, most)
    prefetch_related_objects(page, "season__board", "key")
    return Found(page, onward) if onward or floor is None else Found(page, f"{floor}-0", floor)


def _floor(wanted: EventFilter, cursor: str) -> int | None:
    events = ledger.matching(EventFilter(since=wanted.since, until=wanted.until))
    if cursor:
        events = events.filter(received_at__lt=int(cursor.partition("-")[0]))
    times = events.order_by("-received_at").values_list("received_at", flat=True)
    return times[EVENTS_SEARCHED:].first()
