"""Slices of members, turned into the entries that users see."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct

from rankings.core import sort_keys, sql
from rankings.index.windows import Slice
from seasons.columns import ShownColumns, shown_columns_of_all
from seasons.models import Board, Season
from seasons.options import JsonNumber
from seasons.points import Number, from_scaled


class Entry(Struct, gc=False):
    rank: int
    position: int
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    score: JsonNumber
    columns: ShownColumns = UNSET
    metadata: Annotated[Any, Meta(description="Only with metadata=true")] = UNSET


def entries_of(board: Board, slice_: Slice) -> list[Entry]:
    entries, members = [], slice_.members
    points_prefix, score = sort_keys.ABOVE_ALL, None
    ranks, positions = slice_.places(sort_keys.tie_bytes(board))
    details = iter(sort_keys.details_of_all(board, members))
    for member, rank, position, user_id, name, country, avatar_url in zip(
        members, ranks, positions, details, details, details, details, strict=False
    ):
        if not member.startswith(points_prefix):
            points_prefix = member[: sort_keys.POINTS_BYTES]
            score = from_scaled(sort_keys.score_of(board, member), board.decimals)
        entries.append(
            Entry(rank, position, user_id, name, country or None, avatar_url or None, score)
        )
    if board.columns:
        for entry, columns in zip(entries, shown_columns_in(board, members), strict=True):
            entry.columns = columns
    return entries


def shown_columns_in(board: Board, keys: Sequence[bytes]) -> Iterator[Any]:
    """For each key or member, on a board that has columns, the value of a `ShownColumns` field."""
    return shown_columns_of_all(board.columns, sort_keys.columns_of_all(board, keys))


def shown_score(board: Board, key: bytes) -> Number:
    return from_scaled(sort_keys.score_of(board, key), board.decimals)


def percentile(rank: int, total: int) -> float:
    """The share of players whose rank is the same or worse, rounded half up to two decimals."""
    same_or_worse = total - rank + 1
    return (20_000 * same_or_worse + total) // (2 * total) / 100


def add_metadata(season: Season, entries: Sequence[Entry]) -> None:
    """Gives each entry the metadata of the event that decided its score."""
    rows = sql.fetch(
        f"SELECT s.user_id, e.metadata FROM rankings_standing s {sql.ORDERED_JOIN} rankings_event e"
        " ON e.event_id = s.event_id AND e.board_id = %s AND e.user_id = s.user_id"
        f" WHERE s.season_id = %s AND s.user_id IN {sql.marks(len(entries))}",
        [season.board_id, season.id, *(entry.user_id.encode() for entry in entries)],
    )
    by_player = {user_id.decode(): msgspec.Raw(json) for user_id, json in rows if json}
    for entry in entries:
        entry.metadata = by_player.get(entry.user_id)
