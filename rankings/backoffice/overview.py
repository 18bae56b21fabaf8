"""The figures on the admin's front page, from queries that do not grow with the site."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rankings.core import catalog
from rankings.core.visibility import STAFF
from rankings.index.stores import rank_store
from rankings.index.windows import Page
from rankings.models import Event, Standing
from rankings.queries.groups import tiers_of
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons import clock
from seasons.models import Board, Season

_MINUTE = 60 * clock.SECOND
_EVENTS_SAMPLED = 5000
# Shared among the boards whose players only a scan can count.
_STANDINGS_COUNTED = 200_000


class BoardOverview(NamedTuple):
    """One row of the front page."""

    season: Season | None
    # As text, which ends in + if the count was cut short.
    players: str
    writes_a_minute: int
    index_state: str


def overview(boards: Sequence[Board]) -> list[BoardOverview]:
    now, slugs = clock.now(), [board.slug for board in boards]
    catalog.refresh(slugs)
    current = [schedule.current(now) for schedule in catalog.remembered_together(slugs)]
    states = _index_states([season for season in current if season and season.pk])
    players, rates = _count_players(states), _writes_a_minute(now)
    return [
        BoardOverview(season, players[season], rates[board.pk], states[season])
        if season and season.pk
        else BoardOverview(season, "0", rates[board.pk], "")
        for board, season in zip(boards, current, strict=True)
    ]


def _index_states(seasons: Sequence[Season]) -> dict[Season, str]:
    live = [season for season in seasons if not season.archived]
    of_live = dict(zip(live, rank_store().states(live), strict=True))
    return {season: of_live.get(season, "archived") for season in seasons}


def _count_players(states: dict[Season, str]) -> dict[Season, str]:
    """From the rank store or the archive, or else by a scan that stops early."""
    indexed = [season for season, state in states.items() if state in ("ready", "archived")]
    tables = [season for season in indexed if not season.board.has_groups]
    results = read_many(
        [RankQuery(s.board.slug, s.slug, [Page(0, 1)], viewer=STAFF) for s in tables]
    )
    counts = {r.season: f"{r.slices[0].total:,}" for r in results if isinstance(r, RankResult)}
    rest = states.keys() - counts.keys()
    for season in rest:
        counts[season] = count_players(season, _STANDINGS_COUNTED // len(rest))
    return counts


def count_players(season: Season, most: int = _STANDINGS_COUNTED) -> str:
    """Without the rank store: a league's seats, or else the ranked standings of all groups."""
    if season.board.league:
        return f"{sum(tier.seats for tier in tiers_of(season)):,}"
    found = Standing.objects.filter(season=season.pk or 0, sort_key__gte=b"")[: most + 1].count()
    return f"{most:,}+" if found > most else f"{found:,}"


def _writes_a_minute(now: int) -> Counter[int]:
    """Exact on a quiet site. On a busy one, it is scaled up from the newest events."""
    recent = Event.objects.filter(received_at__gt=now - _MINUTE).order_by("-received_at")
    sample = list(recent.values_list("board_id", "received_at")[:_EVENTS_SAMPLED])
    span = max(now - sample[-1][1], 1) if len(sample) == _EVENTS_SAMPLED else _MINUTE
    counts = Counter(board_id for board_id, _ in sample)
    return Counter({board_id: count * _MINUTE // span for board_id, count in counts.items()})
