"""The one order of a board, as bytes. Redis, MySQL, SQLite and memory only ever compare these.

    sort key = place, user id, [NUL, the columns that are only shown]
    place    = [group], points, each column that ranks, time reached: 8 bytes each, the best lowest
    group    = a digest of 16 bytes, on a board that has groups
    member   = sort key, NUL, name, NUL, country, NUL, avatar

A page of members needs no look-up of names. Ids hold no NUL, so nothing after one affects the
order. No other module knows where a column is: the stores are told widths.

A season is one order however many groups it has, and a group is a range of it. So a group costs a
store nothing but its members.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2s
from itertools import compress
from operator import add, itemgetter, xor
from typing import Any

from seasons.columns import MOST_COLUMNS, Columns
from seasons.models import Board
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE

GROUP_BYTES = 16
POINTS_BYTES = 8
_TIME_BYTES = 8
# Without the user id. It is longest if every column is only shown, since those are in digits.
LONGEST_PLACE = GROUP_BYTES + POINTS_BYTES + _TIME_BYTES + MOST_COLUMNS * len(f",{LOWEST_SCORE}")
LONGEST_SORT_KEY = LONGEST_PLACE + 256
BELOW_ALL = b""
ABOVE_ALL = b"\xff" * (POINTS_BYTES * (MOST_COLUMNS + 2) + 1)

# With these bits flipped, a signed integer's bytes sort from its best value to its worst.
_FLIPPED = {"high": HIGHEST_SCORE, "low": LOWEST_SCORE}


class _Format:
    """Where the parts of one board's keys are."""

    def __init__(self, columns: Columns, has_groups: bool) -> None:
        self.group_bytes = GROUP_BYTES if has_groups else 0
        self.ranks = [column.ranks for column in columns]
        self.is_only_shown = [not column.ranks for column in columns]
        self.ranking, self.only_shown = sum(self.ranks), sum(self.is_only_shown)
        self.flipped = [_FLIPPED[column.order] for column in columns if column.ranks]
        self.ranking_columns = struct.Struct(f">{self.ranking}q")
        self.numbers = struct.Struct(f">{self.ranking + 2}q")
        self.place_bytes = self.group_bytes + self.numbers.size
        self.score_bytes = self.place_bytes - _TIME_BYTES
        # Takes the ranking columns followed by the others, and gives them in the board's order.
        stored = sorted(range(len(columns)), key=self.is_only_shown.__getitem__)
        places = [stored.index(number) for number in range(len(columns))]
        self.reorder = itemgetter(*places) if places != sorted(places) else None


_format = lru_cache(1024)(_Format)


@lru_cache(4096)
def group_range(group: str) -> tuple[bytes, bytes]:
    """How the keys of a group start, and bytes just above them all. With no group, any key."""
    if not group:
        return BELOW_ALL, ABOVE_ALL
    digest = blake2s(group.encode(), digest_size=GROUP_BYTES - 1).digest()
    return digest + b"\0", digest + b"\1"


def sort_key(
    board: Board,
    score: int,
    reached_at: int,
    user_id: str,
    columns: Sequence[int] = (),
    group: str = "",
) -> bytes:
    form = _format(board.columns, board.has_groups)
    ranking = map(xor, compress(columns, form.ranks), form.flipped) if columns else ()
    place = form.numbers.pack(score ^ _FLIPPED[board.order], *ranking, reached_at ^ LOWEST_SCORE)
    key = (group_range(group)[0] + place if group else place) + user_id.encode()
    if form.only_shown:
        key += b"\0" + ",".join(map(str, compress(columns, form.is_only_shown))).encode()
    return key


def member(key: bytes, user_name: str, country: str, avatar_url: str) -> bytes:
    return key + f"\0{user_name}\0{country}\0{avatar_url}".encode()


def key_of(member: bytes) -> bytes:
    return member.rsplit(b"\0", 3)[0]


def country_of(member: bytes) -> str:
    return member.rsplit(b"\0", 2)[1].decode()


def group_bytes(board: Board) -> int:
    """Two keys are of one group if they agree in this many bytes. The points follow."""
    return GROUP_BYTES if board.has_groups else 0


def score_bytes(board: Board) -> int:
    """Two scores are equal if their keys agree in this many bytes."""
    return _format(board.columns, board.has_groups).score_bytes


def place_bytes(board: Board) -> int:
    """The user id starts after this many bytes, which is a multiple of 8."""
    return _format(board.columns, board.has_groups).place_bytes


def tie_bytes(board: Board) -> int:
    """Players share a rank if their sort keys agree in this many bytes."""
    return (
        _format(board.columns, board.has_groups).score_bytes
        if board.ties == "shared"
        else LONGEST_SORT_KEY
    )


def tie_prefix(board: Board, key: bytes) -> bytes:
    """The part of a key that tied players share. Their rank is 1 + the keys below it."""
    return key[: tie_bytes(board)]


def points_prefix(board: Board, score: int) -> bytes:
    """How the keys with these points start, on a board without groups."""
    return (score ^ _FLIPPED[board.order]).to_bytes(POINTS_BYTES, signed=True)


def points_in(board: Board, eight_bytes: bytes) -> int:
    """Undoes `points_prefix`."""
    return int.from_bytes(eight_bytes, signed=True) ^ _FLIPPED[board.order]


# Each of the following takes members as well as keys.


def score_of(board: Board, key: bytes) -> int:
    """The points."""
    start = group_bytes(board)
    return points_in(board, key[start : start + POINTS_BYTES])


def reached_at(board: Board, key: bytes) -> int:
    start = _format(board.columns, board.has_groups).score_bytes
    return int.from_bytes(key[start : start + _TIME_BYTES]) + LOWEST_SCORE


def owner_of(board: Board, key: bytes) -> bytes:
    """The user id."""
    return key[place_bytes(board) :].partition(b"\0")[0]


def columns_of_all(board: Board, keys: Sequence[bytes]) -> Iterator[tuple[int, ...]]:
    """Each key's columns, on a board that has some. All are decoded at once, for speed."""
    form = _format(board.columns, board.has_groups)
    ranking: Iterator[tuple[Any, ...]] = iter([()] * len(keys))
    if form.ranking:
        start, end = form.group_bytes + POINTS_BYTES, form.score_bytes
        packed = b"".join([key[start:end] for key in keys])
        bits = int.from_bytes(form.ranking_columns.pack(*form.flipped) * len(keys))
        unflipped = (int.from_bytes(packed) ^ bits).to_bytes(len(packed))
        ranking = form.ranking_columns.iter_unpack(unflipped)
    if not form.only_shown or not keys:
        return ranking
    start = form.place_bytes
    digits = b",".join([key[start:].split(b"\0", 2)[1] for key in keys]).split(b",")
    rows = map(add, ranking, zip(*[map(int, digits)] * form.only_shown, strict=True))
    return map(form.reorder, rows) if form.reorder else rows


def details_of_all(board: Board, members: Iterable[bytes]) -> list[str]:
    """Each member's user id, name, country and avatar, end to end, from one decoding."""
    form = _format(board.columns, board.has_groups)
    start = form.place_bytes
    details = b"\0".join([member[start:] for member in members]).decode().split("\0")
    if form.only_shown:
        del details[1::5]
    return details


def without_owner(board: Board, keys: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Splits each key into its user id and the rest, as a final table stores them."""
    start = place_bytes(board)
    for key in keys:
        user_id, separator, only_shown = key[start:].partition(b"\0")
        yield user_id, key[:start] + separator + only_shown


def with_owner(board: Board, user_id: bytes, rest: bytes) -> bytes:
    """Undoes `without_owner`."""
    start = place_bytes(board)
    return rest[:start] + user_id + rest[start:]
