"""Keeps voids and pruning apart: a void never misses an event, and pruning never takes its ones."""

from collections.abc import Collection, Mapping

from django.db.models import Max, QuerySet
from django.db.models.functions import Least

from rankings.core import catalog, sql
from rankings.core.refusals import Refusal
from rankings.models import ApiKey, Event, PrunedCount, PrunedTally, PruningCursor, PruningLock
from rankings.moderation import pruned_matches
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


def prune_again_from(received_at: Mapping[int, int]) -> None:
    """Takes pruning back, by board id, to events that it passed over while they were void.

    It belongs in the transaction that restores them, after the locks on players and seasons. The
    cursor always moves a little, which tells a pruner that is just passing over them.
    """
    for board_id, first in sorted(received_at.items()):
        PruningCursor.objects.filter(board=board_id).update(reached=Least("reached", first) - 1)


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
    if wanted.ids or not (counts := _matching(wanted, within)).exists():
        return
    if wanted.event_id is None:
        otherwise = ". A ban hides a player's whole score"
    elif season_ids := pruned_matches.seasons_with_a_part(wanted, counts, found):
        counts, otherwise = counts.filter(season__in=season_ids), ". Or give their ids"
    else:
        return
    lasts = sorted(counts.values_list("season__board__slug").annotate(Max("last_received_at")))
    if wanted.board is None:
        # One `since` for all would also leave out events that the other boards have kept.
        each = [f"board {slug!r} with since as {shown_time(last)}" for slug, last in lasts]
        advice = f"take one board at a time: {', '.join(each)}, and any other board without since"
    else:
        advice = f"keep board and give since as {shown_time(lasts[0][1])}"
    boards = ", ".join(repr(slug) for slug, _ in lasts)
    reason = f"Events that may match have been pruned on {boards}, and cannot be voided"
    raise Refusal("events_pruned", f"{reason}. To void the rest, {advice}{otherwise}.")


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
