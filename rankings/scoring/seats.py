"""Seats a league's players, in the transaction that stores their first score of a season.

The seat is the standing's group. A tier's count of seats is locked from here until the commit, so
each seat is given once, and a transaction that fails gives none.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rankings.core import sort_keys, sql
from rankings.core.chunks import chunks
from rankings.scoring.state import LockedStanding
from seasons.leagues import League, tier_of
from seasons.models import Season
from seasons.schedule import Schedule

_PAST = "SELECT user_id, season_id, group_id, sort_key FROM rankings_standing"
_PLACE = (
    "SELECT %s, SUM(sort_key <= %s), COUNT(*)"
    f" FROM rankings_standing{sql.using('standing_in_order')}"
    " WHERE season_id = %s AND sort_key > %s AND sort_key < %s"
)
_PLACES_IN_A_QUERY = 100

# Those who wait for a seat, in the order in which they came, by their league and its season.
Newcomers = dict[tuple[Schedule, str], list[LockedStanding]]
# By user id: a standing's season id, group and sort key.
_Past = dict[bytes, tuple[int, str, bytes | None]]


def with_open_past(newcomers: Newcomers) -> list[Season]:
    """The seasons that can seat nobody yet, since an earlier one may still change a tier."""
    return [
        waiting[0].season
        for (schedule, _), waiting in newcomers.items()
        if not all(
            each.frozen for each in schedule.live_seasons if each.start < waiting[0].season.start
        )
    ]


def give_seats(newcomers: Newcomers) -> None:
    """Sets each standing's group."""
    queues: dict[tuple[int, bytes], list[LockedStanding]] = defaultdict(list)
    for (schedule, _), waiting in newcomers.items():
        season = waiting[0].season
        tiers = _tiers(schedule, season, [each.player.user_id.encode() for each in waiting])
        for standing, tier in zip(waiting, tiers, strict=True):
            queues[season.id, tier.encode()].append(standing)
    rows = [(*key, len(queues[key])) for key in sorted(queues)]
    *_, counts = sql.run(
        *sql.insert(
            "rankings_tier", ("season_id", "tier", "seats"), rows, replacing_by=2, adding=True
        ),
        sql.select_by_key(
            "SELECT season_id, tier, seats FROM rankings_tier", ("season_id", "tier"), [*queues]
        ),
    )
    for season_id, raw_tier, seats in counts:
        queue = queues[season_id, raw_tier]
        league = _league_of(queue[0].season)
        for taken, standing in enumerate(queue, seats - len(queue)):
            standing.group = league.group_for(raw_tier.decode(), taken)


def _league_of(season: Season) -> League:
    assert season.board.league
    return season.board.league


def _tiers(schedule: Schedule, season: Season, user_ids: Sequence[bytes]) -> list[str]:
    """Each player's tier, from how they ended the last season that they played."""
    league = _league_of(season)
    earlier = {each.id: each.start for each in schedule.seasons if each.start < season.start}
    past = _last_standings(earlier, user_ids) if earlier else {}
    tiers = {user_id: tier_of(group) for user_id, (_, group, _) in past.items()}
    for user_id, position, total in _places(past):
        tiers[user_id] = league.next_tier(tiers[user_id], position, total)
    return [tiers.get(user_id, league.tiers[0]) for user_id in user_ids]


def _places(past: _Past) -> Iterator[tuple[bytes, int, int]]:
    """Each player who was ranked, with their position and the number ranked in their group.

    The counts are joined by UNION, which spares the cost of starting a statement for each.
    """
    user_ids = list(past)
    counts: list[tuple[sql.Value, ...]] = [
        (number, key, season_id, *sort_keys.group_range(group))
        for number, (season_id, group, key) in enumerate(past.values())
        if key
    ]
    for part in chunks(counts, _PLACES_IN_A_QUERY):
        select = " UNION ALL ".join([_PLACE] * len(part))
        for number, position, total in sql.fetch(select, [*chain(*part)]):
            yield user_ids[number], int(position), total


def _last_standings(starts: dict[int, int], user_ids: Sequence[bytes]) -> _Past:
    """Each player's standing in the last of these seasons that they played.

    Most played the one before, and are spared a search through all their standings.
    """

    def newest(rows: Iterable[tuple[bytes, int, bytes, bytes | None]]) -> None:
        played = sorted((row for row in rows if row[1] in starts), key=lambda row: starts[row[1]])
        found.update((row[0], (row[1], row[2].decode(), row[3])) for row in played)

    found: _Past = {}
    keys = [(max(starts, key=starts.__getitem__), user_id) for user_id in user_ids]
    newest(
        sql.fetch(*sql.select_by_key(_PAST + sql.using("PRIMARY"), ("season_id", "user_id"), keys))
    )
    if len(starts) > 1 and (absent := [each for each in user_ids if each not in found]):
        by_player = f"{_PAST}{sql.using('standing_by_player')} WHERE user_id IN "
        newest(sql.fetch(by_player + sql.marks(len(absent)), absent))
    return found
