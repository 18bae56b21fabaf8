"""How a season's scores are spread, from the scores at evenly spaced positions."""

from collections import Counter
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from django.core.cache import cache
from django.utils.translation import get_language

from rankings.core import sort_keys
from rankings.core.visibility import Viewer
from rankings.index.windows import Page, Slice
from rankings.pages.charts import Tick, percent, round_step
from rankings.pages.links import PageQuery
from rankings.pages.wording import columns_line, count_text, score_text
from rankings.queries.positions import keys_at
from rankings.queries.ranks import RankQuery, RankResult, read_standings
from seasons.models import Board, Season

# A board of up to this many is read whole, and its chart is exact.
MOST_READ_WHOLE = 1000
# A multiple of 100, so that every cut-off is one of them.
LOOK_UPS = 200
CUT_OFFS = (1, 5, 10, 25, 50)
CACHED_SECONDS = 30
_MOST_BARS = 40
_MOST_LABELS = 5


class Bar(NamedTuple):
    x: str
    width: str
    y: str
    height: str
    # The outermost bars take in the few scores beyond the axis.
    lowest: str
    highest: str
    players: str


class CutOff(NamedTuple):
    percent: int
    position: str
    score: str
    columns: str


class Distribution(NamedTuple):
    total: str
    exact: bool
    bars: list[Bar]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    cut_offs: list[CutOff]


def read_top(slug: str, query: PageQuery, viewer: Viewer) -> RankResult:
    """The total, and all the players of a small board."""
    windows = [Page(0, MOST_READ_WHOLE, query.country)]
    return read_standings(RankQuery(slug, query.season or None, windows, query.group, viewer))


def distribution_of(top: RankResult, country: str) -> Distribution | None:
    """None for an empty board. A large one takes hundreds of reads, so its chart is cached."""
    season, (slice_,) = top.season, top.slices
    if slice_.total <= MOST_READ_WHOLE:
        return _chart(season.board, dict(enumerate(slice_.members, 1)), slice_.total)
    table = f"{season.pk}:{sha256(slice_.group.encode()).hexdigest()}:{country}"
    return cache.get_or_set(
        f"distribution:{table}:{season.board.revision}:{get_language()}",
        lambda: _chart(season.board, _sample(season, country, slice_), slice_.total),
        CACHED_SECONDS,
    )


def _chart(board: Board, keys: dict[int, bytes], total: int) -> Distribution | None:
    exact = total <= MOST_READ_WHOLE
    scores = {position: sort_keys.score_of(board, key) for position, key in keys.items()}
    if not scores:
        return None
    columns = dict(zip(keys, sort_keys.columns_of_all(board, list(keys.values())), strict=True))
    cut_offs = [
        CutOff(
            share,
            count_text(position),
            score_text(board, scores[position]),
            columns_line(board, columns[position]),
        )
        for share in CUT_OFFS
        if (position := -(-total * share // 100)) in scores
    ]
    return Distribution(count_text(total), exact, *_histogram(board, scores), cut_offs)


def _sample(season: Season, country: str, top: Slice) -> dict[int, bytes]:
    total = top.total
    positions = [1, *(-(-total * number // LOOK_UPS) for number in range(1, LOOK_UPS + 1))]
    return keys_at(season, positions, country, top.group)


def _histogram(board: Board, scores: dict[int, int]) -> tuple[list[Bar], list[Tick], list[Tick]]:
    """Each score stands for the players since the position before it."""
    values = sorted(scores.values())
    # A few far-off scores must not squeeze everyone else into one bar.
    outliers = len(values) // 100
    low, high = values[outliers], values[-1 - outliers]
    step = round_step(high - low + 1, _MOST_BARS)
    first, slots = low // step, high // step - low // step + 1
    players: Counter[int] = Counter()
    for before, position in pairwise([0, *scores]):
        players[min(max(scores[position], low), high) // step - first] += position - before
    y_step = round_step(max(players.values()), 4)
    top = -(-max(players.values()) // y_step) * y_step

    def label(score: int) -> str:
        return score_text(board, score, trimmed=True)

    bars = [
        Bar(
            x=percent(10 * slot + 1, 10 * slots),
            width=percent(8, 10 * slots),
            y=percent(top - count, top),
            height=percent(count, top),
            lowest=label(values[0] if slot == 0 else (first + slot) * step),
            highest=label(values[-1] if slot == slots - 1 else (first + slot + 1) * step - 1),
            players=count_text(count),
        )
        for slot, count in sorted(players.items())
    ]
    every = round_step(slots, _MOST_LABELS)
    # A bar of one score has its label under its middle; a bar of a range, where the range starts.
    x_ticks = [
        Tick(percent(2 * slot + (step == 1), 2 * slots), label((first + slot) * step))
        for slot in range(-first % every, slots, every)
    ]
    y_ticks = [Tick(percent(top - n, top), count_text(n)) for n in range(0, top + 1, y_step)]
    return bars, x_ticks, y_ticks
