"""Checks the points against the file's own positions, which show a wrong column, order or time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rankings.files.faults import Ambiguity, Option
from seasons.models import Board
from seasons.points import Number


class Placing(NamedTuple):
    position: int
    line: int
    user_id: str
    points: Number
    # The points as the file has them.
    shown: str


def position_in(cell: object) -> int | None:
    """Of 3, 3rd, 3. or T3."""
    digits = str(cell).lower().strip("t=.#").rstrip("stndrh")
    return int(digits) if digits.isdecimal() and len(digits) <= 9 else None


def upsets(placings: list[Placing], board: Board) -> Iterator[tuple[int, Ambiguity]]:
    """By line, the rows that would beat the one placed ahead of them.

    A file of several races or classes gives one position to different results. There, only rows
    that follow each other are known to be of one table.
    """
    results = {(each.position, each.points) for each in placings}
    is_one_table = len(results) == len({position for position, _ in results})
    tied = 1
    for ahead, row in pairwise(sorted(placings) if is_one_table else placings):
        is_behind = is_one_table or row.position - ahead.position in (1, tied)
        tied = tied + 1 if row.position == ahead.position else 1
        wins = row.points > ahead.points if board.order == "high" else row.points < ahead.points
        if is_behind and wins:
            ignore = Option("positions", "ignore")
            reason = (
                f"{row.shown} would put {row.user_id!r} ahead of {ahead.user_id!r}, but the file"
                f" places them {row.position} and {ahead.position}. Check that this is the right"
                f" column, and that the {board.order}est should win. To rank by it anyway, use"
            )
            yield row.line, Ambiguity(f"{reason} {ignore}", [ignore], "points")
