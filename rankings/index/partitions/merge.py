"""Makes one slice of a board out of slices of its partitions."""

from bisect import bisect_left
from collections.abc import Sequence

from rankings.core import sort_keys
from rankings.index.windows import Slice
from seasons.models import Board


def merge(board: Board, slices: Sequence[Slice]) -> Slice:
    """The longest slice that is certain: no partition has an unread member within it."""
    total = sum(slice_.total for slice_ in slices)
    slices = [slice_ for slice_ in slices if slice_.total]
    if not all(slice_.members for slice_ in slices):
        return Slice(total)
    low = max(
        (slice_.members[0] for slice_ in slices if slice_.position > 1), default=sort_keys.BELOW_ALL
    )
    unfinished = (
        slice_ for slice_ in slices if slice_.position + len(slice_.members) <= slice_.total
    )
    high = min((slice_.members[-1] for slice_ in unfinished), default=sort_keys.ABOVE_ALL)
    certain = sorted(
        [member for slice_ in slices for member in slice_.members if low <= member <= high]
    )
    if not certain:
        return Slice(total)
    prefix = sort_keys.tie_prefix(board, sort_keys.key_of(certain[0]))
    position = 1 + sum(
        slice_.position - 1 + bisect_left(slice_.members, certain[0]) for slice_ in slices
    )
    return Slice(
        total, position, 1 + sum(_count_below(slice_, prefix) for slice_ in slices), certain
    )


def _count_below(slice_: Slice, prefix: bytes) -> int:
    """The prefix must not be below the first member's, unless the slice starts at the top."""
    within = bisect_left(slice_.members, prefix)
    return slice_.position - 1 + within if within else slice_.rank - 1


def cut(board: Board, slice_: Slice, start: int, stop: int) -> Slice:
    """The part from one of its members up to another, counted from 0."""
    part = slice_.members[start:stop]
    if not part:
        return Slice(slice_.total)
    ranks, positions = slice_.places(sort_keys.tie_bytes(board))
    return Slice(slice_.total, positions[start], ranks[start], part)


def once_each(board: Board, slice_: Slice, keeping: bytes = b"") -> Slice:
    """Drops the second member of a player who is between two score ranges at this instant."""
    owners = [sort_keys.owner_of(board, member) for member in slice_.members]
    if len(set(owners)) < len(owners):
        kept = dict(zip(reversed(owners), reversed(slice_.members), strict=True))
        if keeping:
            kept[sort_keys.owner_of(board, keeping)] = keeping
        slice_.members = sorted(kept.values())
    return slice_
