"""Checks the points against the file's own positions, which show a wrong column, order or time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from rankings.files.faults import Ambiguity, Option
from seasons.models import Board
from seasons.points import Number
from seasons.rules import Result, Tally


class Placing(NamedTuple):
    position: int
    line: int
    user_id: str
    points: Number
    # The points as the file has them.
    shown: str
    columns: dict[str, Number]


def position_in(cell: object) -> int | None:
    """Of 3, 3rd, 3. or T3."""
    digits = str(cell).lower().strip("t=.#").rstrip("stndrh")
    return int(digits) if digits.isdecimal() and len(digits) <= 9 else None


def upsets(placings: list[Placing], board: Board) -> Iterator[tuple[int, Ambiguity]]:
    """By line, the rows that go against the positions, unless those are of the final table."""
    standings = _standings(placings, board)
    if len(standings) < 2 or any(_upsets(standings, board)):
        yield from _upsets(placings, board)


def _standings(placings: list[Placing], board: Board) -> list[Placing]:
    """The players whom the board would rank, if each has a position of their own throughout."""
    rows = {each.user_id: each for each in placings}
    has_one_each = len({(each.user_id, each.position) for each in placings}) == len(rows)
    if not has_one_each or len({each.position for each in placings}) < len(rows):
        return []
    names, tallies = [each.name for each in board.columns], dict[str, Tally]()
    for each in placings:
        # A rule only adds and compares, so the numbers need no scaling.
        numbers: list[Any] = [each.points, *(each.columns.get(name, 0) for name in names)]
        result = Result(numbers[0], each.line, columns=tuple(numbers[1:]))
        tallies[each.user_id] = board.scoring.fold(tallies.get(each.user_id), result)
    return [
        rows[user_id]._replace(points=t.score, columns=dict(zip(names, t.columns, strict=True)))
        for user_id, t in tallies.items()
        if not board.scoring.results_needed(t.results)
    ]


def _upsets(placings: list[Placing], board: Board) -> Iterator[tuple[int, Ambiguity]]:
    """The rows that would beat the one placed ahead of them.

    A file of several races or classes gives one position to different results. There, only rows
    that follow each other are known to be of one table. Columns are compared only where each player
    has one row, since they break ties between players, and not within a race.
    """
    results = {(each.position, each.points) for each in placings}
    is_one_table = len(results) == len({position for position, _ in results})
    has_one_row_each = len({each.user_id for each in placings}) == len(placings)
    breaking = [each for each in board.columns if each.ranks and has_one_row_each]
    orders = [board.order, *(each.order for each in breaking)]

    def key(row: Placing) -> list[Number]:
        """Lower for a better row."""
        values = row.points, *(row.columns.get(each.name, 0) for each in breaking)
        return [v if order == "low" else -v for v, order in zip(values, orders, strict=True)]

    if is_one_table:
        placings = sorted(placings, key=lambda each: (each.position, key(each)))
    tied = 1
    for ahead, row in pairwise(placings):
        is_behind = is_one_table or row.position - ahead.position in (1, tied)
        tied = tied + 1 if row.position == ahead.position else 1
        if is_behind and key(row) < key(ahead):
            first = next(n for n, value in enumerate(key(row)) if value != key(ahead)[n])
            field = breaking[first - 1].name if first else "points"
            shown = row.columns.get(field, 0) if first else row.shown
            ignore = Option("positions", "ignore")
            reason = (
                f"{shown} would put {row.user_id!r} ahead of {ahead.user_id!r}, but the file"
                f" places them {row.position} and {ahead.position}. Check that this is the right"
                f" column, and that the {orders[first]}est should win. To rank by it anyway, use"
            )
            yield row.line, Ambiguity(f"{reason} {ignore}", [ignore], field)
