"""Keeps voids and pruning apart: a void never misses an event, and pruning never takes its ones."""

from collections.abc import Collection

from django.db.models import Max, Min, QuerySet
from django.db.models.functions import Least

from rankings.core import catalog, sql
from rankings.core.refusals import Refusal
from rankings.models import ApiKey, Event, PrunedCount, PrunedTally, PruningCursor, PruningLock
from rankings.moderation.ledger import EventFilter
from seasons import clock


def hold_off_pruning() -> None:
    """Until the commit, no event is pruned. This comes before any other lock."""
    _lock(sql.FOR_SHARE)


def lock_for_pruning() -> None:
    """Until the commit, no void begins and nobody else prunes. This comes before any other lock."""
    _lock(sql.FOR_UPDATE)


def _lock(how: str) -> None:
    while not sql.fetch(f"SELECT id FROM rankings_pruninglock WHERE id = 1{how}"):
        PruningLock.objects.get_or_create(pk=1)


def prune_again_from(received_at: int) -> None:
    """Takes pruning back to events that it passed over while they were void.

    Every cursor moves a little, which tells a pruner that is just passing over them.
    """
    if PruningCursor.objects.exists():
        with sql.atomic():
            lock_for_pruning()
            PruningCursor.objects.update(reached=Least("reached", received_at) - 1)


def last_pruned(wanted: EventFilter, within: Collection[str] | None = None) -> int | None:
    """When the last pruned event that may match was received, if there is any."""
    newest: int | None = _matching(wanted, within).aggregate(at=Max("last_received_at"))["at"]
    return newest


def shown_time(last_received: int) -> str:
    """Rounded up to the second, so that it serves as a `since` which leaves those events out."""
    return f"{clock.to_datetime(last_received + clock.SECOND):%Y-%m-%dT%H:%M:%SZ}"


def require_none_pruned(
    wanted: EventFilter, within: Collection[str] | None, found: QuerySet[Event]
) -> None:
    """Refuses a filter that may reach pruned events besides those `found`: they would still count.

    Ids need no such care, as the void of an event that is not there is refused anyway.
    """
    if wanted.ids or not (last := last_pruned(wanted, within)):
        return
    if wanted.event_id is None:
        advice = f"give since as {shown_time(last)} or later. A ban hides a player's whole score"
    elif wanted.user_id is None and _has_been_reached(found):
        advice = "give their ids, or a user_id"
    else:
        return
    reason = "Events that may match have been pruned, and cannot be voided"
    raise Refusal("events_pruned", f"{reason}. To void the rest, {advice}.")


def _has_been_reached(match: QuerySet[Event]) -> bool:
    """Whether pruning has come as far as a match, and so may have taken a part of it."""
    firsts = match.filter(void_id=None).values_list("season").annotate(Min("received_at"))
    return any(
        PrunedCount.objects.filter(season=season_id, last_received_at__gte=first).exists()
        for season_id, first in firsts
    )


def unless_pruned(wanted: EventFilter, within: Collection[str] | None) -> str:
    """Ends a message about an event that was not found, if pruning may be why."""
    if last := last_pruned(wanted, within):
        return f". Events received up to {shown_time(last)} have been pruned, and cannot be voided"
    return ""


def _matching(wanted: EventFilter, within: Collection[str] | None) -> QuerySet[PrunedCount]:
    counts = PrunedCount.objects.filter(season__deleted=False)
    if within is not None:
        counts = counts.filter(season__board__slug__in=within)
    if wanted.board is not None and wanted.season is not None:
        season = catalog.find_season(catalog.current(wanted.board), wanted.season, clock.now())
        counts = counts.filter(season=season.pk or 0)
    if wanted.user_id is not None:
        theirs = PrunedTally.objects.filter(player=str(wanted.user_id))
        theirs = theirs if wanted.group is None else theirs.filter(group=str(wanted.group))
        counts = counts.filter(season__in=set(theirs.values_list("season_id", flat=True)))
    conditions = {
        "season__board__slug": wanted.board,
        "key_id__in": wanted.key and ApiKey.objects.filter(name=wanted.key).values("pk"),
        "key_id": wanted.key_id,
        "import_id": wanted.import_id,
        "by_token": wanted.by_token,
        "last_received_at__gte": wanted.since and clock.from_datetime(wanted.since),
        "first_received_at__lt": wanted.until and clock.from_datetime(wanted.until),
    }
    return counts.filter(**{name: each for name, each in conditions.items() if each is not None})
