"""The one order of a board, as bytes.

A sort key is the score (8 bytes), the time it was reached (8 bytes) and the user id. A member is
a sort key followed by the profile, so a page of members needs no look-up of names. Ids hold no
NUL, so members sort as their keys do. Redis, MySQL and SQLite only ever compare these bytes.
"""

import struct
from collections.abc import Iterable

from seasons.models import Board
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE

SCORE_BYTES = 8
PLACE_BYTES = 16
LONGEST_SORT_KEY = PLACE_BYTES + 256
BELOW_ALL = b""
ABOVE_ALL = b"\xff" * (PLACE_BYTES + 1)

_PLACE = struct.Struct(">QQ")


def sort_key(board: Board, score: int, reached_at: int, user_id: str) -> bytes:
    distance_from_best = HIGHEST_SCORE - score if board.order == "high" else score - LOWEST_SCORE
    return _PLACE.pack(distance_from_best, reached_at - LOWEST_SCORE) + user_id.encode()


def member(key: bytes, user_name: str, country: str, avatar_url: str) -> bytes:
    return key + f"\0{user_name}\0{country}\0{avatar_url}".encode()


def key_of(member: bytes) -> bytes:
    return member[: member.index(b"\0", PLACE_BYTES)]


def owner_of(member: bytes) -> bytes:
    """The user id."""
    return key_of(member)[PLACE_BYTES:]


def country_of(member: bytes) -> str:
    return member.rsplit(b"\0", 2)[1].decode()


def tie_bytes(board: Board) -> int:
    """Players share a rank if their sort keys agree in this many bytes."""
    return SCORE_BYTES if board.ties == "shared" else LONGEST_SORT_KEY


def tie_prefix(board: Board, key: bytes) -> bytes:
    """The part of a key that tied players share. Their rank is 1 + the keys below it."""
    return key[: tie_bytes(board)]


def score_of(board: Board, key: bytes) -> int:
    distance = int.from_bytes(key[:SCORE_BYTES])
    return HIGHEST_SCORE - distance if board.order == "high" else distance + LOWEST_SCORE


def reached_at(key: bytes) -> int:
    return int.from_bytes(key[SCORE_BYTES:PLACE_BYTES]) + LOWEST_SCORE


def details(member: bytes) -> list[str]:
    """The user id, name, country and avatar."""
    return member[PLACE_BYTES:].decode().split("\0")


def details_of_all(members: Iterable[bytes]) -> list[str]:
    """As `details`, end to end. One decoding and one split cost far less than one for each."""
    return b"\0".join([member[PLACE_BYTES:] for member in members]).decode().split("\0")
