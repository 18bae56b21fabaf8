"""How a window of a split board is found, in rounds of questions to its partitions.

A plan yields a query for each partition (None to leave one alone), is sent their runs, and
returns the board's run. The runs that it merges hold one look at each partition, so on a
board split by hash every player counts exactly once, whatever is being written meanwhile.
"""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from itertools import accumulate
from math import isqrt

from rankings import cards
from rankings.index.interface import Around, CannotAnswer, Page, Run, Window
from rankings.index.redis import queries
from rankings.index.redis.layout import Layout
from rankings.index.redis.merge import cut, merge, once_each
from seasons.models import Board

Plan = Generator[Sequence[bytes | None], list[Run], Run]

_ATTEMPTS = 12
# Past this many spare cards from each partition, another round of counting is cheaper.
_WIDEST_MARGIN = 40


def first_query(layout: Layout, window: Window) -> bytes:
    """All that an unsplit board needs."""
    if isinstance(window, Page):
        return queries.page(window.offset, window.limit, window.country)
    user_id = window.user_id.encode()
    return queries.around(layout.digest(user_id), user_id, window.span, window.country)


def plan_for(board: Board, layout: Layout, window: Window) -> Plan:
    if isinstance(window, Around):
        return (_rank_as_written if window.written else _around)(board, layout, window)
    return (_page_by_score if layout.by_score else _page_by_hash)(board, layout, window)


def _around(board: Board, layout: Layout, window: Around) -> Plan:
    size, span = len(layout.partitions), window.span
    home, runs = yield from (_find_by_score if layout.by_score else _find_by_hash)(layout, window)
    own = runs[home]
    if not own.cards:
        runs = yield [queries.page(0, 0, window.country)] * size
        return Run(sum(run.total for run in runs))
    card = next(card for card in own.cards if cards.owner_of(card) == window.user_id.encode())
    above = own.cards.index(card)
    if layout.by_score and above == span and len(own.cards) == 2 * span + 1:
        ahead = sum(run.total for run in runs[:home])
        return Run(
            sum(run.total for run in runs), own.position + ahead, own.rank + ahead, own.cards
        )

    near = queries.near(cards.key_of(card), span, span and span + 1, window.country)
    runs = yield [None if number == home else near for number in range(size)]
    runs[home] = own
    if not span:
        position = 1 + sum(run.position - 1 for run in runs)
        rank = 1 + sum(run.rank - 1 for run in runs)
        return Run(sum(run.total for run in runs), position, rank, [card])
    whole = merge(board, runs)
    place = bisect_left(whole.cards, card)
    return once_each(cut(board, whole, max(place - span, 0), place + span + 1), keeping=card)


def _rank_as_written(board: Board, layout: Layout, window: Around) -> Plan:
    """One round, whose queries are shared by equal scores, or by all writes if split by score."""
    size, key = len(layout.partitions), cards.key_of(window.written)
    round_: list[bytes | None]
    if layout.by_score:
        home = layout.number_for_key(key)
        round_ = [queries.page(0, 0, "") if number < home else None for number in range(size)]
    else:
        home = layout.number_for_digest(layout.digest(window.user_id.encode()))
        round_ = [queries.near(cards.tie_prefix(board, key), 0, 0, "")] * size
    round_[home] = first_query(layout, window)
    runs = yield round_
    own = runs.pop(home)
    if window.written not in own.cards:
        # A later write has moved them.
        return (yield from _around(board, layout, window))
    ahead = sum(run.total if layout.by_score else run.rank - 1 for run in runs)
    return Run(0, rank=own.rank + ahead)


_Search = Generator[Sequence[bytes | None], list[Run], tuple[int, list[Run]]]


def _find_by_hash(layout: Layout, window: Around) -> _Search:
    home = layout.number_for_digest(layout.digest(window.user_id.encode()))
    query = first_query(layout, window)
    runs = yield [query if number == home else None for number in range(len(layout.partitions))]
    return home, runs


def _find_by_score(layout: Layout, window: Around) -> _Search:
    """Every range is asked for its size anyway, so no directory need say where a player is."""
    newest_seen = 0
    for _ in range(_ATTEMPTS):
        runs = yield [first_query(layout, window)] * len(layout.partitions)
        home = max(range(len(runs)), key=lambda n: (runs[n].revision, bool(runs[n].cards)))
        # A move adds before it removes, so once the removal shows, a second look finds them.
        if runs[home].cards or runs[home].revision == newest_seen:
            return home, runs
        newest_seen = runs[home].revision
    raise CannotAnswer("the player keeps moving between score ranges")


def _page_by_score(board: Board, layout: Layout, page: Page) -> Plan:
    runs = yield [queries.page(0, 0, page.country)] * len(layout.partitions)
    for attempt in range(_ATTEMPTS):
        # Players who arrive in better ranges meanwhile shift the page.
        margin = 2 << attempt
        befores = accumulate((run.total for run in runs), initial=0)
        round_ = []
        for before, run in zip(befores, runs, strict=False):
            start = _within(run, page.offset - before - margin)
            stop = _within(run, page.offset - before + page.limit + margin)
            # A range that lies before the page shows its end, however it has grown.
            ends = queries.near(cards.ABOVE_ALL, margin, 0, page.country)
            passed = before + run.total < page.offset - margin
            round_.append(
                ends if passed else queries.page(start, stop - start + margin, page.country)
            )
        runs = yield round_
        if found := _page_from(board, runs, page):
            return once_each(found)
    raise CannotAnswer("the page keeps moving")


def _page_by_hash(board: Board, layout: Layout, page: Page) -> Plan:
    """Narrows on the sort key: each count leaves about the square root of the distance to go."""
    size, country = len(layout.partitions), page.country
    share = page.limit // size + 1
    below, runs = [0] * size, [Run(page.offset + 1)] * size
    for attempt in range(_ATTEMPTS):
        step = (page.offset - sum(below)) // size
        margin = (3 * isqrt(abs(step) + share) + 3) << max(attempt - 1, 0)
        narrowing = attempt < 3 and 3 * isqrt(abs(step)) > _WIDEST_MARGIN
        reach, length = (0, 1) if narrowing else (margin, share + 2 * margin)
        starts = [_within(run, each + step - reach) for each, run in zip(below, runs, strict=True)]
        runs = yield [queries.page(start, length, country) for start in starts]
        if found := _page_from(board, runs, page):
            return found
        if middles := sorted(run.cards[len(run.cards) // 2] for run in runs if run.cards):
            pivot = cards.key_of(middles[len(middles) // 2])
            runs = yield [queries.near(pivot, 0, 0, country)] * size
            below = [run.position - 1 for run in runs]
    raise CannotAnswer("the page keeps moving")


def _within(run: Run, offset: int) -> int:
    return max(min(offset, run.total - 1), 0)


def _page_from(board: Board, runs: Sequence[Run], page: Page) -> Run | None:
    whole = merge(board, runs)
    if page.offset >= whole.total:
        return Run(whole.total)
    start = page.offset + 1 - whole.position
    stop = start + min(page.limit, whole.total - page.offset)
    return cut(board, whole, start, stop) if start >= 0 and stop <= len(whole.cards) else None
