"""Rows of players who have no result, or who may not have finished."""

import re

from rankings.files.faults import skip_or_keep
from rankings.files.parsers.headings import LAPS, STATUSES, TIMES, plain, words
from rankings.files.parsers.numbers import leading_number
from rankings.files.parsers.tables import FileRow
from seasons.models import Board
from seasons.points import Number

_DISQUALIFIED = words("dq dsq disq disqualified")
_STOPPED = _DISQUALIFIED | words(
    "dnf dns dnc dnp dnq dnr nc wd w/d withdrawn withdrew ret retired cut mc did_not_finish"
    " did_not_start"
)
_NO_RESULT = _STOPPED | words(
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


def without_result(row: FileRow) -> str | None:
    """Why a row is left out, if its points say that there are none."""
    mark = row.points.lower().strip(_DECORATION) if type(row.points) is str else "?"
    if not mark or mark in _NO_RESULT or mark.startswith("did not "):
        return _no_result(row, row.points)
    return None


def despite_points(row: FileRow, points: Number, board: Board, choice: str | None) -> str | None:
    """Why a row is left out despite its points. Where less is better, those who stop would win.

    Raises an Ambiguity where the sign may be about one round alone, as in a sailing series.
    """
    lowest_wins, is_remarked_dq, sign = board.order == "low", False, ""
    if lowest_wins and not points:
        is_time = board.format == "time" or plain(row.map.headings["points"]) in TIMES | LAPS
        if is_time or ":" in str(row.points):
            return _no_result(row, str(row.points))
    remarks = row.map.columns.remarks
    for heading, place in row.map.ignored.items():
        cell = row.cells[place]
        may_be_mark = type(cell) is str and (cell in _STOPPED_SPELLINGS or heading in remarks)
        if may_be_mark and (mark := _MARK.match(cell)):
            is_dq = bool(points) and mark[1].lower() in _DISQUALIFIED
            if plain(heading) in STATUSES and (lowest_wins or is_dq):
                return _no_result(row, cell)
            sign = f"{cell[:40]} under {heading}"
            is_remarked_dq |= is_dq and heading in remarks
    if choice == "keep" or not (lowest_wins or is_remarked_dq):
        return None
    if not (sign := sign or _sign_of_stopping(row, points)):
        return None
    if choice == "skip":
        return _no_result(row, sign)
    raise skip_or_keep(f"{row.player!r} has {sign}, so may not have finished", "unfinished")


def _sign_of_stopping(row: FileRow, points: Number) -> str:
    """Other than a mark in a cell of its own. Empty if there is none."""
    if row.map.columns.typed_names and (mark := _MARK_AFTER_NAME.search(str(row.player))):
        return f"{mark[1]} after the name"
    for heading, longest in row.map.columns.distances.items():
        if 0 < leading_number(cell := row.cell(heading)) < leading_number(longest):
            return f"{str(cell)[:40]} under {heading}, where others have {longest[:40]}"
    # A complete row has one empty cell, past its end.
    if len(row.map.columns.rounds) > 1 and (row.cells.count("") > 1 or not points):
        rounds = [str(row.cell(heading)) for heading in row.map.columns.rounds]
        if "" in rounds and points == sum(int(each[:18]) for each in rounds if each.isdecimal()):
            return "an empty round"
    return ""


def _no_result(row: FileRow, mark: str) -> str:
    who = f"as {str(row.player)[:60]!r}" if row.player != "" else "which"
    return f"{who} has no result" + (f" ({mark[:40]})" if mark.strip() else "")
