"""How a window of a split board is found, in rounds of queries to its partitions.

A plan yields a query for each partition (None to leave one alone), is sent their slices, and
returns the board's. The slices that it merges hold one look at each partition, so on a
board split by hash every player counts exactly once, whatever is being written meanwhile.
"""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from itertools import accumulate
from math import isqrt

from rankings.core import sort_keys
from rankings.core.refusals import CannotAnswer
from rankings.index.partitions.layout import Layout
from rankings.index.partitions.merge import cut, merge, once_each
from rankings.index.partitions.queries import Near, Query
from rankings.index.windows import Around, Contiguous, Page, Slice
from seasons.models import Board

Plan = Generator[Sequence[Query | None], list[Slice], Slice]

_ATTEMPTS = 12
# Past this many spare members from each partition, another round of counting is cheaper.
_WIDEST_MARGIN = 40


def plan_for(board: Board, layout: Layout, window: Contiguous) -> Plan:
    if window.group:
        return _in_group(layout, window)
    if isinstance(window, Around):
        return (_rank_as_written if window.written else _around)(board, layout, window)
    return (_page_by_score if layout.by_score else _page_by_hash)(board, layout, window)


def _in_group(layout: Layout, window: Contiguous) -> Plan:
    """A group lies in one partition."""
    home = layout.number_for_group(window.group)
    slices = yield [window if number == home else None for number in range(layout.size)]
    return slices[home]


def _around(board: Board, layout: Layout, window: Around) -> Plan:
    size, span = layout.size, window.span
    home, slices = yield from (_find_by_score if layout.by_score else _find_by_hash)(layout, window)
    own = slices[home]
    if not own.members:
        slices = yield [Page(0, 0, window.country)] * size
        return Slice(sum(slice_.total for slice_ in slices))
    member = next(
        member
        for member in own.members
        if sort_keys.owner_of(board, member) == window.user_id.encode()
    )
    above = own.members.index(member)
    if layout.by_score and above == span and len(own.members) == 2 * span + 1:
        ahead = sum(slice_.total for slice_ in slices[:home])
        return Slice(
            sum(slice_.total for slice_ in slices),
            own.position + ahead,
            own.rank + ahead,
            own.members,
        )

    near = Near(sort_keys.key_of(member), span, span and span + 1, window.country)
    slices = yield [None if number == home else near for number in range(size)]
    slices[home] = own
    if not span:
        position = 1 + sum(slice_.position - 1 for slice_ in slices)
        rank = 1 + sum(slice_.rank - 1 for slice_ in slices)
        return Slice(sum(slice_.total for slice_ in slices), position, rank, [member])
    whole = merge(board, slices)
    place = bisect_left(whole.members, member)
    return once_each(
        board, cut(board, whole, max(place - span, 0), place + span + 1), keeping=member
    )


def _rank_as_written(board: Board, layout: Layout, window: Around) -> Plan:
    """One round, whose queries are shared by equal scores, or by all writes if split by score."""
    size, key = layout.size, sort_keys.key_of(window.written)
    round_: list[Query | None]
    if layout.by_score:
        home = layout.number_for_key(key)
        round_ = [Page(0, 0) if number < home else None for number in range(size)]
    else:
        home = layout.number_for_digest(layout.digest(window.user_id.encode()))
        round_ = [Near(sort_keys.tie_prefix(board, key))] * size
    round_[home] = window
    slices = yield round_
    own = slices.pop(home)
    if window.written not in own.members:
        # A later write has moved them.
        return (yield from _around(board, layout, window))
    ahead = sum(slice_.total if layout.by_score else slice_.rank - 1 for slice_ in slices)
    return Slice(0, rank=own.rank + ahead)


_Search = Generator[Sequence[Query | None], list[Slice], tuple[int, list[Slice]]]


def _find_by_hash(layout: Layout, window: Around) -> _Search:
    home = layout.number_for_digest(layout.digest(window.user_id.encode()))
    slices = yield [window if number == home else None for number in range(layout.size)]
    return home, slices


def _find_by_score(layout: Layout, window: Around) -> _Search:
    """Every range is asked for its size anyway, so no directory need say where a player is."""
    newest_seen = 0
    for _ in range(_ATTEMPTS):
        slices = yield [window] * layout.size
        home = max(range(len(slices)), key=lambda n: (slices[n].revision, bool(slices[n].members)))
        # A move adds before it removes, so once the removal shows, a second look finds them.
        if slices[home].members or slices[home].revision == newest_seen:
            return home, slices
        newest_seen = slices[home].revision
    raise CannotAnswer("the player keeps moving between score ranges")


def _page_by_score(board: Board, layout: Layout, page: Page) -> Plan:
    slices = yield [Page(0, 0, page.country)] * layout.size
    for attempt in range(_ATTEMPTS):
        # Players who arrive in better ranges meanwhile shift the page.
        margin = 2 << attempt
        befores = accumulate((slice_.total for slice_ in slices), initial=0)
        round_ = []
        for before, slice_ in zip(befores, slices, strict=False):
            start = _within(slice_, page.offset - before - margin)
            stop = _within(slice_, page.offset - before + page.limit + margin)
            # A range that lies before the page shows its end, however it has grown.
            ends = Near(sort_keys.ABOVE_ALL, margin, 0, page.country)
            passed = before + slice_.total < page.offset - margin
            round_.append(ends if passed else Page(start, stop - start + margin, page.country))
        slices = yield round_
        if found := _page_from(board, slices, page):
            return once_each(board, found)
    raise CannotAnswer("the page keeps moving")


def _page_by_hash(board: Board, layout: Layout, page: Page) -> Plan:
    """Narrows on the sort key: each count leaves about the square root of the distance to go."""
    size, country = layout.size, page.country
    share = page.limit // size + 1
    below, slices = [0] * size, [Slice(page.offset + 1)] * size
    for attempt in range(_ATTEMPTS):
        step = (page.offset - sum(below)) // size
        margin = (3 * isqrt(abs(step) + share) + 3) << max(attempt - 1, 0)
        narrowing = attempt < 3 and 3 * isqrt(abs(step)) > _WIDEST_MARGIN
        reach, length = (0, 1) if narrowing else (margin, share + 2 * margin)
        starts = [
            _within(slice_, each + step - reach) for each, slice_ in zip(below, slices, strict=True)
        ]
        slices = yield [Page(start, length, country) for start in starts]
        if found := _page_from(board, slices, page):
            return found
        if middles := sorted(
            slice_.members[len(slice_.members) // 2] for slice_ in slices if slice_.members
        ):
            pivot = sort_keys.key_of(middles[len(middles) // 2])
            slices = yield [Near(pivot, 0, 0, country)] * size
            below = [slice_.position - 1 for slice_ in slices]
    raise CannotAnswer("the page keeps moving")


def _within(slice_: Slice, offset: int) -> int:
    return max(min(offset, slice_.total - 1), 0)


def _page_from(board: Board, slices: Sequence[Slice], page: Page) -> Slice | None:
    whole = merge(board, slices)
    if page.offset >= whole.total:
        return Slice(whole.total)
    start = page.offset + 1 - whole.position
    stop = start + min(page.limit, whole.total - page.offset)
    return cut(board, whole, start, stop) if start >= 0 and stop <= len(whole.members) else None
