"""Rows that are sound but hold no score: players who did not finish, and totals or averages."""

import re
from functools import cached_property

from rankings.files.faults import Ambiguity, Option
from rankings.files.parsers.headings import LAPS, STATUSES, TIMES, plain
from rankings.files.parsers.numbers import leading_number
from rankings.files.parsers.tables import FileRow, Table
from rankings.scoring.scores import Score
from seasons.models import Board
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, Number


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


_DISQUALIFIED = _words("dq dsq disq disqualified")
_STOPPED = _DISQUALIFIED | _words(
    "dnf dns dnc dnp dnq dnr nc wd w/d withdrawn withdrew ret retired cut mc did_not_finish"
    " did_not_start"
)
_NO_RESULT = _STOPPED | _words(
    "n/a na nh nm nr ns nt no_mark no_time no_show foul mp otl scr scratch scratched abs absent bye"
    " tbd none null"
)
# As they are typed, so that one look-up checks a cell.
_STOPPED_SPELLINGS = frozenset(
    decorated.format(case(word))
    for word in _STOPPED
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for decorated in ("{}", "{}.", "{}*", "({})")
)
_DECORATION = "-–—?().*: "
# Where a column is for remarks, a mark may have more after it: "DSQ (rule 5)".
_MARK = re.compile(rf"\W*({'|'.join(_STOPPED | {'mp', 'otl'})})\b", re.IGNORECASE)
_MARK_AFTER_NAME = re.compile(r" \(?(DNF|DNS|DQ|DSQ)\)?$")
_SUMMARIES = _words(
    "total totals subtotal sum overall average averages avg mean median maximum minimum stdev std"
    " gesamt summe durchschnitt moyenne totaal totale"
)
_LAST_IN_A_LABEL = _words("total average possible")
# Max and Min are also people, so these count only among other summary rows.
_EXTREMES = _words("max min count highest lowest")
_AFTER_A_SUMMARY = _words("points pts score scores time times dev")
# With fewer scores above it, zeros aside, a row too easily has their sum by chance.
_FEWEST_SUMMED = 3


def without_result(row: FileRow) -> str | None:
    """Why a row is left out, if its points say that there are none."""
    mark = row.points.lower().strip(_DECORATION) if type(row.points) is str else "?"
    if not mark or mark in _NO_RESULT or mark.startswith("did not "):
        return _no_result(row, row.points)
    return None


def unfinished(row: FileRow, points: Number, board: Board, choice: str | None) -> str | None:
    """Why a row is left out despite its points. Where less is better, those who stop would win.

    Raises an Ambiguity where the sign may be about one round alone, as in a sailing series.
    """
    lowest_wins, is_void, sign = board.order == "low", False, ""
    if lowest_wins and not points:
        is_time = board.format == "time" or plain(row.map.headings["points"]) in TIMES | LAPS
        if is_time or ":" in str(row.points):
            return _no_result(row, str(row.points))
    remarks = row.map.columns.remarks
    for heading, place in row.map.ignored.items():
        cell = row.cells[place]
        if type(cell) is str and (cell in _STOPPED_SPELLINGS or heading in remarks):
            if not (mark := _MARK.match(cell)):
                continue
            is_dq = bool(points) and mark[1].lower() in _DISQUALIFIED
            if plain(heading) in STATUSES and (lowest_wins or is_dq):
                return _no_result(row, cell)
            sign = f"{cell[:40]} under {heading}"
            is_void = is_void or (is_dq and heading in remarks)
    if choice == "keep" or not (lowest_wins or is_void):
        return None
    if not (sign := sign or _sign_of_stopping(row, points)):
        return None
    if choice == "skip":
        return _no_result(row, sign)
    raise _skip_or_keep(f"{row.player!r} has {sign}, so may not have finished", "unfinished")


def _sign_of_stopping(row: FileRow, points: Number) -> str:
    if row.map.columns.typed_names and (mark := _MARK_AFTER_NAME.search(str(row.player))):
        return f"{mark[1]} after the name"
    for heading, longest in row.map.columns.distances.items():
        if 0 < leading_number(cell := row.cell(heading)) < longest:
            return f"{str(cell)[:40]} under {heading}, where others have {longest:g}"
    # A complete row has one empty cell, past its end.
    if len(row.map.columns.rounds) > 1 and (row.cells.count("") > 1 or not points):
        rounds = [str(row.cell(heading)) for heading in row.map.columns.rounds]
        if "" in rounds and points == sum(int(each[:18]) for each in rounds if each.isdecimal()):
            return "an empty round"
    return ""


def _skip_or_keep(reason: str, option: str) -> Ambiguity:
    skip, keep = Option(option, "skip"), Option(option, "keep")
    return Ambiguity(f"{reason}. Leave it out with {skip}, or rank it with {keep}", [skip, keep])


def _no_result(row: FileRow, mark: str) -> str:
    who = f"as {str(row.player)[:60]!r}" if row.player != "" else "which"
    return f"{who} has no result" + (f" ({mark[:40]})" if mark.strip() else "")


def summary_label(row: FileRow) -> str:
    """A text such as "Total", in place of the player or at the start of the row."""
    if row.player == "" or (row.map.places["user_id"] and _is_label(row.cells[0])):
        return next(filter(_is_label, row.cells), "")
    return str(row.player) if _is_label(row.player) else ""


def _is_label(cell: object) -> bool:
    if type(cell) is not str or cell.isdigit():
        return False
    words = cell.lower().rstrip(".: ").split() or [""]
    first = words[0].rstrip(".")
    if len(words) == 1:
        return first in _SUMMARIES or first in _EXTREMES
    return first in _SUMMARIES or words[-1] in _LAST_IN_A_LABEL or words[:2] == ["number", "of"]


def _may_be_a_name(label: str) -> bool:
    """Such as Max or Total Eclipse, which are summaries only at the foot of the table."""
    first, *rest = label.lower().rstrip(".: ").split()
    is_plain = not rest or rest[-1] in _AFTER_A_SUMMARY | _LAST_IN_A_LABEL or rest[0][0] == "("
    return first in _EXTREMES or not is_plain


class Summaries:
    """Tells totals and averages from players, by their labels and by the sum of the scores."""

    def __init__(self, table: Table, choice: str | None) -> None:
        self.count = self._count_with_points = 0
        self._sum: Number = 0
        self._table, self._choice = table, choice

    def add(self, points: Number) -> None:
        self.count += 1
        self._count_with_points += points != 0
        # A number too large to add up is refused by the board.
        if LOWEST_SCORE <= points <= HIGHEST_SCORE:
            self._sum += points

    def reason_for_label(self, row: FileRow, points: Number | None) -> str | None:
        """Why a row with a label or no player is left out, if it is. May raise an Ambiguity."""
        line, player, label = row.line, str(row.player), summary_label(row)
        is_sum = self.count > 1 and points == self._sum
        is_a_name = player and label and _may_be_a_name(label) and line not in self._footer
        if is_a_name or (player and self._choice == "keep"):
            return None
        if is_sum and (label or line in self._footer) and label.lower() not in _EXTREMES:
            return "the total of the lines above it"
        # A team may be called Total, and an id may be anything, but not at the foot of the table.
        is_typed_label = player == label and row.map.columns.typed_names
        is_at_foot = (player == label or player.isdigit()) and line in self._footer
        if not label or (player and not is_typed_label and not is_at_foot):
            return None
        if self._choice == "skip" or not player or points is None:
            return f"the summary row {label!r}"
        raise _skip_or_keep(f"{label!r} may be a summary of the other rows", "summary_rows")

    def reason_for_sum(self, row: FileRow, score: Score) -> str | None:
        """The same for a last row of any name, whose points are the sum of those above it."""
        is_sum = score.points == self._sum != 0 and self._count_with_points >= _FEWEST_SUMMED
        may_be_total = is_sum and row.map.columns.typed_names and self._choice != "keep"
        if not may_be_total or row.line != self._footer.start - 1:
            return None
        if self._choice == "skip":
            return f"the summary row {score.user_id!r}"
        raise _skip_or_keep(f"{score.user_id!r} has the sum of the rows above it", "summary_rows")

    @cached_property
    def _footer(self) -> range:
        """The lines below the last player's, unless they hold only names such as Max."""
        last_player = line = 0
        only_names = True
        for row in self._table.rows():
            line, label = row.line, summary_label(row).lower()
            if label or row.player == "":
                only_names = only_names and label in _EXTREMES
            elif row.points != "":
                last_player, only_names = line, True
        return range(last_player + 1, 0 if only_names else line + 1)
