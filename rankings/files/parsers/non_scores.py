"""Rows that are sound but hold no score: players who did not finish, and totals or averages."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from rankings.files.faults import Ambiguity, Option
from rankings.files.parsers.layouts import Layout
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.tables import Cells
from seasons.models import Board
from seasons.points import Number

_DISQUALIFIED = r"dq|dsq|disq|disqualified"
_UNFINISHED = r"dnf|dns|dnc|dnp|dnq|dnr|wd|w/d|withdrawn|withdrew|ret|retired|cut|mc|did not \w+"
_NO_RESULT = re.compile(
    rf"[-–—?\s]*|\(?(?:{_DISQUALIFIED}|{_UNFINISHED}|n/?a|nc|nh|nm|nr|ns|nt|no (?:mark|time|show)"
    r"|foul|mp|otl|scr|scratch(?:ed)?|abs|absent|bye|tbd|none|null)\.?\)?",
    re.IGNORECASE,
)
_STOPPED = re.compile(rf"(?P<disqualified>{_DISQUALIFIED})|{_UNFINISHED}", re.IGNORECASE)
_ZERO_TIME = re.compile(r"0+(?::0+)+(?:[.,]0+)?")
_SUMMARY_WORDS = frozenset(
    "total totals subtotal sum average averages avg mean median maximum minimum"  # noqa: SIM905
    " stdev gesamt summe durchschnitt moyenne totaal totale".split()
)
# Max and Min are also people, so these count only among other summary rows.
_EXTREMES = frozenset(["max", "min", "count", "highest", "lowest"])
_SUMMARY = re.compile(
    rf"(?:.{{1,40}} (?:total|average)|(?:{'|'.join(_SUMMARY_WORDS)}|std\.? dev)"
    r"(?: (?:points|pts|scores?|times?|\(.{0,40}\)))?)\.? ?:?"
)
# A quick test, since every row takes it.
_CASES = str.lower, str.upper, str.capitalize
_STARTS = frozenset(case(word[:3]) for word in _SUMMARY_WORDS | _EXTREMES for case in _CASES)
_ENDS = frozenset(case(end) for end in ("tal", "al:", "age", "ge:") for case in _CASES)

Row = tuple[int, Layout, Cells]


def without_result(layout: Layout, cells: Cells) -> str | None:
    """Why a row is left out, if its points say that there are none."""
    points = cells[layout.points]
    if type(points) is str and _NO_RESULT.fullmatch(points):
        return _no_result(layout, cells, points)
    return None


def with_void_result(layout: Layout, cells: Cells, points: Number, board: Board) -> str | None:
    """Why a row is left out despite its points. Where less is better, those who stop would win."""
    lowest_wins = board.order == "low"
    if not points and lowest_wins and _ZERO_TIME.fullmatch(str(cells[layout.points])):
        return _no_result(layout, cells, cells[layout.points])
    for place in layout.placings:
        mark = cells[place]
        stopped = type(mark) is str and _STOPPED.fullmatch(mark)
        if stopped and (lowest_wins or (points and stopped["disqualified"])):
            return _no_result(layout, cells, mark)
    return None


def _no_result(layout: Layout, cells: Cells, mark: str) -> str:
    player = str(cells[layout.player])
    who = f"as {player[:60]!r}" if player else "which"
    return f"{who} has no result" + (f" ({mark[:20]})" if mark.strip() else "")


def summary_label(layout: Layout, cells: Cells) -> str:
    """Such as "Total", in place of the player or at the start of the row."""
    cell, first = cells[layout.player], cells[0]
    if cell == "" or (cell is not first and type(first) is str and first[:3] in _STARTS):
        cell = next((each for each in cells if _is_label(each)), cell)
    if type(cell) is str and (cell[:3] in _STARTS or cell[-3:] in _ENDS) and _is_label(cell):
        return cell
    return ""


def _is_label(cell: object) -> bool:
    text = cell.lower() if type(cell) is str else ""
    return text in _EXTREMES or bool(_SUMMARY.fullmatch(text))


class Summaries:
    """Judges rows that have a label or no player. `rows` starts another pass over the file."""

    def __init__(self, options: FileOptions, rows: Callable[[], Iterable[Row]]) -> None:
        self._choice = options.summary_rows
        self._rows = rows

    def reason(self, row: Row, is_number: bool, is_sum: bool) -> str | None:
        """Why the row is left out, or None if it is a player's. Raises a Doubt if unclear."""
        line, layout, cells = row
        player, label = str(cells[layout.player]), summary_label(layout, cells)
        if (player and self._choice == "keep") or (
            label.lower() in _EXTREMES and player and line not in self._footer
        ):
            return None
        if is_sum and (label or line in self._footer) and label.lower() not in _EXTREMES:
            return "the total of the lines above it"
        # A team may be called Total, and an id may be anything, but not at the foot of the table.
        is_typed_label = player == label and layout.columns.typed_names
        is_at_foot = (player == label or player.isdigit()) and line in self._footer
        if not label or (player and not is_typed_label and not is_at_foot):
            return None
        if self._choice == "skip" or not player or not is_number:
            return f"the summary row {label!r}"
        skip, keep = (Option("summary_rows", each) for each in ("skip", "keep"))
        advice = f"Leave it out with {skip}, or rank it with {keep}"
        raise Ambiguity(f"{label!r} may be a summary of the other rows. {advice}", [skip, keep])

    @cached_property
    def _footer(self) -> range:
        """The lines below the last player's, unless they hold only names such as Max."""
        last_player = line = 0
        only_names = True
        for line, layout, cells in self._rows():
            label = summary_label(layout, cells).lower()
            if label or cells[layout.player] == "":
                only_names = only_names and label in _EXTREMES
            elif cells[layout.points] != "":
                last_player, only_names = line, True
        return range(0) if only_names else range(last_player + 1, line + 1)
