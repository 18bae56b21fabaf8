"""Tells whether pruning has taken a part of a match: of the events that share an event id.

A pruned id can only be looked up together with its player. So every player is tried where there
are few. Where there are many, the match's known players are, and its time decides for the others.
"""

from collections.abc import Iterator

from django.db.models import Max, Min, QuerySet

from rankings.models import Event, PrunedCount, PrunedTally, Standing
from rankings.models.ledger import TOKEN_PREFIX, stored_event_id
from rankings.moderation.ledger import EventFilter, seasons_by_id
from rankings.scoring import pruned_ids
from seasons import clock

MOST_STANDINGS_TRIED = 5000
_PLAYERS_IN_A_QUERY = 500
_HALF_A_DAY = 12 * 3600 * clock.SECOND
# A season id, a user id and a group.
_Standing = tuple[int, str, str]


def seasons_with_a_part(
    wanted: EventFilter, counts: QuerySet[PrunedCount], found: QuerySet[Event]
) -> set[int]:
    """Those seasons of `counts` that may have pruned events of the match which was `found`."""
    user_ids = sorted(set(found.values_list("player", flat=True)))
    if not user_ids:
        return set()
    season_ids = set(counts.values_list("season", flat=True))
    parts = set()
    if wanted.user_id is None:
        standings = Standing.objects.filter(season__in=season_ids)
        if wanted.group is not None:
            standings = standings.filter(group=str(wanted.group))
        players = list(standings.values_list("player", flat=True)[: MOST_STANDINGS_TRIED + 1])
        if len(players) <= MOST_STANDINGS_TRIED:
            user_ids = sorted({*user_ids, *players})
        else:
            parts = set(_pruned_shortly_before(found, counts))
    for start in range(0, len(user_ids), _PLAYERS_IN_A_QUERY):
        some = user_ids[start : start + _PLAYERS_IN_A_QUERY]
        tallies = PrunedTally.objects.filter(player__in=some, season_id__in=season_ids)
        parts |= _with_the_id(wanted, list(tallies.values_list("season_id", "player", "group")))
    return parts & season_ids


def _pruned_shortly_before(match: QuerySet[Event], counts: QuerySet[PrunedCount]) -> Iterator[int]:
    """The seasons pruned to within half of `keep_events` of the match's first event, or past it."""
    first = match.aggregate(at=Min("received_at"))["at"]
    lasts = counts.values_list("season", "season__board__keep_events")
    for season_id, days, last in lasts.annotate(Max("last_received_at")):
        if first is not None and first <= last + (days or 1) * _HALF_A_DAY:
            yield season_id


def _with_the_id(wanted: EventFilter, standings: list[_Standing]) -> set[int]:
    """The seasons in which these players had the event id, in these groups."""
    boards = {each.pk: each.board for each in seasons_by_id({pk for pk, _, _ in standings})}
    stored = stored_event_id(str(wanted.event_id))
    by_sender = {False: stored, True: TOKEN_PREFIX + stored}
    event_ids = [
        each for by_token, each in by_sender.items() if wanted.by_token in (None, by_token)
    ]
    keys = {
        (board.pk, user_id, event_id, board.named_group(group))
        for season_id, user_id, group in standings
        if (board := boards.get(season_id)) and (wanted.group is None or group == str(wanted.group))
        for event_id in event_ids
    }
    return {each.season_id for each in pruned_ids.find(keys).values()}
