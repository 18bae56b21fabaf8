"""A board in a few kilobytes, from which the rank of any score can be estimated.

Each quantile is a position, and the score and time of whoever held it.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator

from rankings.core import sort_keys
from rankings.queries.positions import keys_at
from seasons.models import Board, Season

# Each position is at most a twentieth past the one before, and so an estimate is that close.
_PRECISION = 20


def _format(board: Board) -> str:
    return f">{sort_keys.place_bytes(board)}sI"


def quantiles_of(season: Season, total: int) -> bytes:
    keys = keys_at(season, _positions(total))
    form = _format(season.board)
    return b"".join(struct.pack(form, key, position) for position, key in keys.items())


def _positions(total: int) -> Iterator[int]:
    position = 1
    while position < total:
        yield position
        position += max(1, position // _PRECISION)
    yield total


def estimate_rank(board: Board, packed: bytes, key: bytes) -> int | None:
    """None for a score behind the last place: it was not on the board then."""
    quantiles: list[tuple[bytes, int]] = list(struct.iter_unpack(_format(board), packed))
    own = sort_keys.tie_prefix(board, key)[: sort_keys.place_bytes(board)]
    following = bisect_left(quantiles, (own,))
    if following == len(quantiles):
        return None
    if following == 0:
        return 1
    (ahead, ahead_at), (behind, behind_at) = quantiles[following - 1 : following + 1]
    start, here, end = (int.from_bytes(each[: len(own)]) for each in (ahead, own, behind))
    return ahead_at + 1 + (behind_at - ahead_at - 1) * (here - start) // (end - start)
