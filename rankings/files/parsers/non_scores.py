"""Rows that are sound but hold no score: players who did not finish, and totals or averages."""

from collections.abc import Callable, Iterable
from functools import cached_property

from rankings.files.faults import Ambiguity, Option
from rankings.files.parsers.column_maps import ColumnMap
from rankings.files.parsers.headings import LAPS, STATUSES, TIMES, plain
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import Cells
from seasons.models import Board
from seasons.points import Number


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
# As they are typed, so that one look-up checks a whole row.
STOPPED_SPELLINGS = frozenset(
    decorated.format(case(word))
    for word in _STOPPED
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for decorated in ("{}", "{}.", "{}*", "({})")
)
_DECORATION = "-–—?().* "
_SUMMARIES = _words(
    "total totals subtotal sum overall average averages avg mean median maximum minimum stdev std"
    " gesamt summe durchschnitt moyenne totaal totale"
)
_LAST_IN_A_LABEL = _words("total average possible")
# Max and Min are also people, so these count only among other summary rows.
_EXTREMES = _words("max min count highest lowest")
_AFTER_A_SUMMARY = _words("points pts score scores time times dev")

Row = tuple[int, ColumnMap, Cells]


def without_result(column_map: ColumnMap, cells: Cells) -> str | None:
    """Why a row is left out, if its points say that there are none."""
    points = cells[column_map.points]
    mark = points.lower().strip(_DECORATION) if type(points) is str else "?"
    if not mark or mark in _NO_RESULT or mark.startswith("did not "):
        return _no_result(column_map, cells, points)
    return None


def unfinished(row: Row, points: Number, board: Board, choice: str | None) -> str | None:
    """Why a row is left out despite its points. Where less is better, those who stop would win.

    Raises an Ambiguity where the sign may be about one round alone, as in a sailing series.
    """
    _, column_map, cells = row
    lowest_wins, sign = board.order == "low", ""
    if lowest_wins and not points:
        is_time = (
            board.format == "time" or plain(column_map.field_headings["points"]) in TIMES | LAPS
        )
        if is_time or ":" in str(cells[column_map.points]):
            return _no_result(column_map, cells, str(cells[column_map.points]))
    for heading, place in column_map.ignored.items():
        if type(mark := cells[place]) is str and mark in STOPPED_SPELLINGS:
            is_void = points and mark.lower().strip(_DECORATION) in _DISQUALIFIED
            if plain(heading) in STATUSES and (lowest_wins or is_void):
                return _no_result(column_map, cells, mark)
            sign = f"{mark} under {heading}"
    rounds = [str(cells[place]) for place in column_map.rounds]
    if not sign and len(rounds) > 1 and "" in rounds:
        played = sum(int(each[:18]) for each in rounds if each.isdecimal())
        sign = "an empty round" if played == points else ""
    if not sign or not lowest_wins or choice == "keep":
        return None
    if choice == "skip":
        return _no_result(column_map, cells, sign)
    raise _skip_or_keep(
        f"{cells[column_map.player]!r} has {sign}, so may not have finished", "unfinished"
    )


def _skip_or_keep(reason: str, option: str) -> Ambiguity:
    skip, keep = Option(option, "skip"), Option(option, "keep")
    return Ambiguity(f"{reason}. Leave it out with {skip}, or rank it with {keep}", [skip, keep])


def _no_result(column_map: ColumnMap, cells: Cells, mark: str) -> str:
    player = str(cells[column_map.player])
    who = f"as {player[:60]!r}" if player else "which"
    return f"{who} has no result" + (f" ({mark[:40]})" if mark.strip() else "")


def summary_label(column_map: ColumnMap, cells: Cells) -> str:
    """A text such as "Total", in place of the player or at the start of the row."""
    player: str = cells[column_map.player]
    if player == "" or (column_map.player and _is_label(cells[0])):
        return next(filter(_is_label, cells), "")
    return player if _is_label(player) else ""


def _is_label(cell: object) -> bool:
    if type(cell) is not str or cell.isdigit():
        return False
    words = cell.lower().rstrip(".: ").split() or [""]
    first = words[0].rstrip(".")
    if len(words) == 1:
        return first in _SUMMARIES or first in _EXTREMES
    return first in _SUMMARIES or words[-1] in _LAST_IN_A_LABEL


def _may_be_a_name(label: str) -> bool:
    """Such as Max or Total Eclipse, which are summaries only at the foot of the table."""
    first, *rest = label.lower().rstrip(".: ").split()
    is_plain = not rest or rest[-1] in _AFTER_A_SUMMARY | _LAST_IN_A_LABEL or rest[0][0] == "("
    return first in _EXTREMES or not is_plain


class Summaries:
    """Judges rows that have a label or no player. `rows` starts another pass over the file."""

    def __init__(self, options: FileOptions, rows: Callable[[], Iterable[Row]]) -> None:
        self._choice = options.summary_rows
        self._rows = rows

    def reason(self, row: Row, is_number: bool, is_sum: bool) -> str | None:
        """Why the row is left out, or None if it is a player's. Raises an Ambiguity if unclear."""
        line, column_map, cells = row
        player, label = str(cells[column_map.player]), summary_label(column_map, cells)
        is_a_name = player and label and _may_be_a_name(label) and line not in self._footer
        if is_a_name or (player and self._choice == "keep"):
            return None
        if is_sum and (label or line in self._footer) and label.lower() not in _EXTREMES:
            return "the total of the lines above it"
        # A team may be called Total, and an id may be anything, but not at the foot of the table.
        is_typed_label = player == label and column_map.columns.typed_names
        is_at_foot = (player == label or player.isdigit()) and line in self._footer
        if not label or (player and not is_typed_label and not is_at_foot):
            return None
        if self._choice == "skip" or not player or not is_number:
            return f"the summary row {label!r}"
        raise _skip_or_keep(f"{label!r} may be a summary of the other rows", "summary_rows")

    def reason_for_sum(self, line: int, name: str) -> str | None:
        """As `reason`, for a row with any name whose points are the sum of those above it."""
        if self._choice == "keep" or line != self._footer.start - 1:
            return None
        if self._choice == "skip":
            return f"the summary row {name!r}"
        raise _skip_or_keep(f"{name!r} has the sum of the rows above it", "summary_rows")

    @cached_property
    def _footer(self) -> range:
        """The lines below the last player's, unless they hold only names such as Max."""
        last_player = line = 0
        only_names = True
        for line, column_map, cells in self._rows():
            label = summary_label(column_map, cells).lower()
            if label or cells[column_map.player] == "":
                only_names = only_names and label in _EXTREMES
            elif cells[column_map.points] != "":
                last_player, only_names = line, True
        return range(last_player + 1, 0 if only_names else line + 1)
