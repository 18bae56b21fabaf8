"""The charts of one player's score and rank over a season."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from rankings.core import sort_keys, sql
from rankings.models import Standing, pruned_tallies
from rankings.models.tallies import tally_of
from rankings.pages.charts import LineChart, Point, line_chart
from rankings.pages.models import DayQuantiles, RankSample
from rankings.pages.quantiles import estimate_rank
from rankings.pages.wording import count_text, score_text
from rankings.scoring.tables import RESULT_COLUMNS, result_from
from seasons import clock
from seasons.models import Season
from seasons.rules import Tally

MOST_EVENTS_DRAWN = 500


class ScoreAt(NamedTuple):
    """A player's standing from one event on."""

    at: int
    tally: Tally


def score_history(season: Season, user_id: str, group: str = "") -> list[ScoreAt]:
    """The standing after each of the player's latest events."""
    rule = season.board.scoring
    key = season.pk, user_id.encode(), group.encode()
    theirs = "WHERE season_id = %s AND user_id = %s AND group_id = %s"
    events = f"SELECT {RESULT_COLUMNS} FROM rankings_event {theirs} AND void_id IS NULL"
    with sql.snapshot(brief=True) if season.board.has_pruned else nullcontext():
        rows = sql.fetch(f"{events} ORDER BY id DESC LIMIT {MOST_EVENTS_DRAWN + 1}", key)
        pruned = pruned_tallies.select_pruned([(key[1], season.pk)], {season.pk: season})
    results = sorted(map(result_from, rows), key=lambda result: result.at)
    stored = Standing.objects.filter(season=season.pk, player=user_id, group=group)
    if len(results) > MOST_EVENTS_DRAWN and (now := tally_of(stored.first())):
        known = rule.recent_history(now, results)
        tallies = [
            replace(each, results=max(now.results + n, 0))
            for n, each in enumerate(known, 1 - len(known))
        ]
    else:
        tallies = rule.history(results, pruned_tallies.tallies_from(pruned).get(key))
    drawn = results[len(results) - len(tallies) :]
    return [ScoreAt(result.at, tally) for result, tally in zip(drawn, tallies, strict=True)]


def score_chart(season: Season, history: Sequence[ScoreAt], score: int) -> LineChart | None:
    if len(history) < 2:
        return None
    board = season.board
    points = _until_now(season, [(past.at, past.tally.score) for past in history], score)
    label = partial(score_text, board, trimmed=True)
    return line_chart(points, label, board.timezone, low_is_good=board.order == "low", stepped=True)


class DailyRanks(NamedTuple):
    points: list[Point]
    estimated: bool


def daily_ranks(season: Season, user_id: str, history: Sequence[ScoreAt]) -> DailyRanks:
    """The overall rank on each day: as sampled near the top, or else estimated from the score."""
    samples = RankSample.objects.filter(player=user_id, season=season.pk)
    points = list(samples.values_list("taken_at", "rank"))
    noted = len(points)
    days = DayQuantiles.objects.filter(season=season.pk).exclude(day__in=samples.values("day"))
    board = season.board
    ranked = [past for past in history if not board.scoring.results_needed(past.tally.results)]
    for taken_at, quantiles in days.values_list("taken_at", "marks"):
        if played := bisect_right(ranked, taken_at, key=lambda past: past.at):
            tally = ranked[played - 1].tally
            key = sort_keys.sort_key(board, tally.score, tally.decider.at, "", tally.columns)
            if rank := estimate_rank(board, bytes(quantiles), key):
                points.append((taken_at, rank))
    return DailyRanks(sorted(points), estimated=len(points) > noted)


def rank_chart(season: Season, points: list[Point], rank: int | None) -> LineChart | None:
    """The chart of daily ranks, which ends at the present `rank` if that is known."""
    if points and rank:
        points = _until_now(season, points, rank)
    timezone = season.board.timezone
    return line_chart(points, count_text, timezone, low_is_good=True, stepped=False, floor=1)


def _until_now(season: Season, points: list[Point], value: int) -> list[Point]:
    end_so_far = min(clock.now(), season.end - 1)
    return [*points, (max(end_so_far, points[-1][0]), value)]
