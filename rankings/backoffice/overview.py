"""The front page's figures, each from a query that is as quick on a large site as a small one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import prefetch_related_objects

from rankings.core import catalog, sql
from rankings.index.stores import rank_store
from rankings.index.windows import Page
from rankings.models import Event
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons import clock
from seasons.models import Board, Season
from seasons.schedule import Schedule

_MINUTE = 60 * clock.SECOND
_EVENTS_SAMPLED = 5000
# Shared among the boards whose players only a scan can count.
_STANDINGS_COUNTED = 200_000


class Count(NamedTuple):
    """A count that may have been cut short."""

    value: int
    at_least: bool = False

    @classmethod
    def up_to(cls, most: int, found: int) -> "Count":
        return cls(min(found, most), found > most)

    def __str__(self) -> str:
        return f"{self.value:,}{'+' if self.at_least else ''}"


class BoardOverview(NamedTuple):
    """One row of the front page."""

    season: Season | None
    players: Count
    writes_a_minute: int
    index_state: str


def overview(boards: Sequence[Board]) -> list[BoardOverview]:
    now = clock.now()
    prefetch_related_objects(boards, "seasons")
    current = [(board, Schedule(board).current(now)) for board in boards]
    stored = catalog.seasons_by_id([season.pk for _, season in current if season and season.pk])
    states = _index_states(stored)
    players = _players([s for s in stored if states[s.pk] in ("ready", "archived")], stored)
    rates = _writes_a_minute(now)
    return [
        BoardOverview(
            season,
            players.get(season.pk if season else 0, Count(0)),
            rates[board.pk],
            states.get(season.pk if season else 0, ""),
        )
        for board, season in current
    ]


def _index_states(seasons: Sequence[Season]) -> dict[int, str]:
    live = [season for season in seasons if not season.archived]
    of_live = {s.pk: state for s, state in zip(live, rank_store().states(live), strict=True)}
    return {season.pk: of_live.get(season.pk, "archived") for season in seasons}


def _players(indexed: Sequence[Season], seasons: Sequence[Season]) -> dict[int, Count]:
    results = read_many([RankQuery(s.board.slug, s.slug, [Page(0, 1)]) for s in indexed])
    known = {r.season.pk: Count(r.slices[0].total) for r in results if isinstance(r, RankResult)}
    rest = [season for season in seasons if season.pk not in known]
    most = _STANDINGS_COUNTED // max(len(rest), 1)
    ranked = "SELECT 1 FROM rankings_standing WHERE season_id = %s AND sort_key >= %s LIMIT %s"
    count = f"SELECT COUNT(*) FROM ({ranked}) s"
    counts = [sql.Statement(count, [season.pk, b"", most + 1]) for season in rest]
    for season, ((found,),) in zip(rest, sql.run(*counts) if rest else [], strict=True):
        known[season.pk] = Count.up_to(most, found)
    return known


def _writes_a_minute(now: int) -> Counter[int]:
    """Exact on a quiet site. On a busy one, it is scaled up from the newest events."""
    recent = Event.objects.filter(received_at__gt=now - _MINUTE).order_by("-received_at")
    sample = list(recent.values_list("board_id", "received_at")[:_EVENTS_SAMPLED])
    span = max(now - sample[-1][1], 1) if len(sample) == _EVENTS_SAMPLED else _MINUTE
    counts = Counter(board_id for board_id, _ in sample)
    return Counter({board_id: count * _MINUTE // span for board_id, count in counts.items()})
