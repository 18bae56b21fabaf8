"""Turns windows as users give them into those of a store, on boards with groups or teams."""

from collections.abc import Sequence

from msgspec.structs import replace

from rankings.core import teams
from rankings.core.refusals import Refusal
from rankings.index.windows import Around, Friends, Page, Slice, Window
from rankings.queries.groups import seats_of
from seasons.models import Board, Season

# The group of a player who has no seat. No league has one of this name, so it reads as empty.
_NO_SEAT = "-"


def located(board: Board, group: str, windows: Sequence[Window]) -> Sequence[Window]:
    """The windows within the group. Those around a league's players may be left to `seated`."""
    if group and not board.has_groups:
        raise Refusal("invalid", f"must be left out, since {board.slug!r} has no groups", "group")
    if board.teams_of:
        return [_of_teams(board, window) for window in windows]
    if group:
        return [replace(window, group=group) for window in windows]
    if not all(each.group or (board.league and isinstance(each, Around)) for each in windows):
        reason = f"is needed, since each group of {board.slug!r} is a table of its own"
        raise Refusal("invalid", reason, "group")
    return windows


def _of_teams(board: Board, window: Window) -> Window:
    if isinstance(window, Page):
        return window
    if isinstance(window, Friends):
        return replace(
            window, user_ids=frozenset(teams.stored_id(board, u) for u in window.user_ids)
        )
    return replace(window, user_id=teams.stored_id(board, window.user_id))


def seated(season: Season, windows: Sequence[Window]) -> list[Window]:
    """Gives each window around a league's player the group of their seat, with one query."""
    seats = seats_of(season, {w.user_id for w in windows if isinstance(w, Around) and not w.group})
    return [
        replace(each, group=seats.get(each.user_id, _NO_SEAT))
        if isinstance(each, Around) and not each.group
        else each
        for each in windows
    ]


def label(windows: Sequence[Window], slices: Sequence[Slice]) -> None:
    """Says in each slice which group it is of."""
    for window, slice_ in zip(windows, slices, strict=True):
        slice_.group = "" if window.group == _NO_SEAT else window.group
        slice_.country = window.country
