"""Slices of members, turned into the entries that users see."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from rankings.core import sort_keys, sql, teams
from rankings.index.windows import Slice
from rankings.models.pruned_tallies import pruned_metadata
from rankings.queries.groups import names_of
from seasons.columns import ShownColumns, shown_columns_of_all
from seasons.leagues import Zone, tier_of
from seasons.models import Board, Season
from seasons.options import JsonNumber
from seasons.points import Number, from_scaled

ShownGroup = Annotated[str, Meta(description="On a board with groups")] | UnsetType
ShownTier = Annotated[str, Meta(description="In a league")] | UnsetType
ShownZone = (
    Annotated[Zone | None, Meta(description="In a league, unless one country is read")] | UnsetType
)


class Entry(Struct, gc=False):
    rank: int
    position: int
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    score: JsonNumber
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET
    zone: ShownZone = UNSET
    metadata: Annotated[Any, Meta(description="Only with metadata=true")] = UNSET


def entries_of(board: Board, slice_: Slice) -> list[Entry]:
    entries, members = [], slice_.members
    points_prefix, score = sort_keys.ABOVE_ALL, None
    points_start = sort_keys.group_bytes(board)
    points_end = points_start + sort_keys.POINTS_BYTES
    ranks, positions = slice_.places(sort_keys.tie_bytes(board))
    details = iter(sort_keys.details_of_all(board, members))
    for member, rank, position, user_id, name, country, avatar_url in zip(
        members, ranks, positions, details, details, details, details, strict=False
    ):
        if not member.startswith(points_prefix):
            points_prefix = member[:points_end]
            points = sort_keys.points_in(board, points_prefix[points_start:])
            score = from_scaled(points, board.decimals)
        entries.append(
            Entry(rank, position, user_id, name, country or None, avatar_url or None, score)
        )
    if board.columns:
        for entry, columns in zip(entries, shown_columns_in(board, members), strict=True):
            entry.columns = columns
    if slice_.group:
        _show_group(board, slice_, entries)
    elif board.teams_of:
        _show_teams(board, entries)
    return entries


def _show_group(board: Board, slice_: Slice, entries: Sequence[Entry]) -> None:
    group, league = slice_.group, board.league
    tier = tier_of(group) if league else UNSET
    for entry in entries:
        entry.group, entry.tier = group, tier
    # A position within a country says nothing of the zones.
    if league and tier and not slice_.country:
        zones = league.zones(tier, slice_.total)
        for entry in entries:
            entry.zone = zones[entry.position - 1]


def _show_teams(board: Board, entries: Sequence[Entry]) -> None:
    """A store holds no team's name, so that a new one shows at once."""
    names = names_of(board, [teams.shown_id(entry.user_id) for entry in entries])
    for entry in entries:
        entry.user_id = teams.shown_id(entry.user_id)
        entry.user_name = names[entry.user_id]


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
    group = (entries[0].group if entries else "") or ""
    rows = sql.fetch(
        f"SELECT s.user_id, e.metadata FROM rankings_standing s {sql.ORDERED_JOIN} rankings_event e"
        " ON e.event_id = s.event_id AND e.board_id = %s AND e.user_id = s.user_id"
        " AND e.group_id = s.group_id WHERE s.season_id = %s AND s.group_id = %s"
        f" AND s.user_id IN {sql.marks(len(entries))}",
        [
            season.board_id,
            season.id,
            group.encode(),
            *(entry.user_id.encode() for entry in entries),
        ],
    )
    by_player = {user_id.decode(): msgspec.Raw(json) for user_id, json in rows if json}
    by_player |= pruned_metadata(season, group, {e.user_id for e in entries} - by_player.keys())
    for entry in entries:
        entry.metadata = by_player.get(entry.user_id)
