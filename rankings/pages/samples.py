"""Keeps each day's ranks for the charts, at a cost that does not grow with the boards."""

from collections.abc import Sequence
from datetime import date, timedelta

from rankings.core import catalog, sql
from rankings.core.visibility import STAFF
from rankings.index.windows import Page
from rankings.pages.models import DayQuantiles, RankSample, SampledDay
from rankings.pages.quantiles import quantiles_of
from rankings.queries.entries import entries_of
from rankings.queries.ranks import RankQuery, read_standings
from seasons import clock
from seasons.models import Board, Season

MOST_IN_A_SEASON = 10_000
MOST_IN_A_DAY = 100_000
DAYS_KEPT = 90
_CHUNK = 500
_COLUMNS = ("user_id", "season_id", "day", "`rank`", "taken_at")


def _day_of(at: int) -> date:
    return clock.to_datetime(at).date()


def has_daily_ranks(board: Board) -> bool:
    """Only a board of players with one table has overall ranks to keep."""
    return not (board.has_groups or board.teams_of)


def sample_is_due() -> bool:
    """Whether today's sample is still to be taken. An empty site waits for its first season."""
    taken = SampledDay.objects.filter(day=_day_of(clock.now())).exists()
    return not taken and Season.objects.exists()


def sample_ranks(now: int) -> int:
    """Samples the top of every open season and keeps quantiles of the rest. Returns the count."""
    live = catalog.live_seasons()
    seasons = [each for each in live if each.state(now) == "open" and has_daily_ranks(each.board)]
    depth = min(MOST_IN_A_SEASON, MOST_IN_A_DAY // max(len(seasons), 1)) or 1
    taken = 0
    for season in seasons:
        with catalog.unless_deleted(season):
            taken += _sample_season(season, depth, now)
    _drop_until(_day_of(now) - timedelta(DAYS_KEPT))
    SampledDay.objects.get_or_create(day=_day_of(now))
    return taken


def _sample_season(season: Season, depth: int, now: int) -> int:
    taken = 0
    for offset in range(0, depth, _CHUNK):
        page = Page(offset, min(_CHUNK, depth - offset))
        query = RankQuery(season.board.slug, season.slug, [page], viewer=STAFF)
        (slice_,) = read_standings(query).slices
        ranks = {entry.user_id.encode(): entry.rank for entry in entries_of(season.board, slice_)}
        taken += _save(season, ranks, now)
        if offset + page.limit >= slice_.total:
            return taken
    quantiles = {"taken_at": now, "marks": quantiles_of(season, slice_.total)}
    DayQuantiles.objects.update_or_create(quantiles, season_id=season.pk, day=_day_of(now))
    return taken


def _save(season: Season, ranks: dict[bytes, int], now: int) -> int:
    with sql.atomic():
        # In the writers' order, and so that nobody is erased between here and the insert.
        present = sql.fetch(
            f"SELECT user_id FROM players_player WHERE user_id IN {sql.marks(len(ranks))}"
            f" ORDER BY user_id{sql.FOR_SHARE}",
            list(ranks),
        )
        day = _day_of(now).isoformat()
        rows: Sequence[Sequence[sql.Value]] = [
            (user_id, season.pk, day, ranks[user_id], now) for (user_id,) in present
        ]
        if rows:
            sql.run(*sql.insert(RankSample._meta.db_table, _COLUMNS, rows, replacing_by=3))
    return len(rows)


def _drop_until(day: date) -> None:
    old = RankSample.objects.filter(day__lte=day).values_list("pk", flat=True)
    while ids := list(old[:_CHUNK]):
        RankSample.objects.filter(pk__in=ids).delete()
    DayQuantiles.objects.filter(day__lte=day).delete()
    SampledDay.objects.filter(day__lte=day).delete()
