"""Rows that are no player's: totals, averages and the like."""

from functools import cached_property

from rankings.files.faults import skip_or_keep
from rankings.files.parsers import headings
from rankings.files.parsers.tables import FileRow, Table
from rankings.scoring.scores import Score
from seasons.points import Number, fits_64_bits

_SUMMARIES = headings.words(
    "total totals subtotal sum overall average averages avg mean median maximum minimum stdev std"
    " gesamt summe durchschnitt moyenne totaal totale"
)
_LAST_IN_A_LABEL = headings.words("total average possible")
# Max and Min are also people, so these count only among other summary rows.
_EXTREMES = headings.words("max min count highest lowest")
_AFTER_A_SUMMARY = headings.words("points pts score scores time times dev")
# With fewer scores above it, zeros aside, a row too easily has their sum by chance.
_FEWEST_SUMMED = 3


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
        if fits_64_bits(points):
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
        raise skip_or_keep(f"{label!r} may be a summary of the other rows", "summary_rows")

    def reason_for_sum(self, row: FileRow, score: Score) -> str | None:
        """The same for a last row of any name, whose points are the sum of those above it."""
        is_sum = score.points == self._sum != 0 and self._count_with_points >= _FEWEST_SUMMED
        may_be_total = is_sum and row.map.columns.typed_names and self._choice != "keep"
        if not may_be_total or row.line != self._footer.start - 1:
            return None
        if self._choice == "skip":
            return f"the summary row {score.user_id!r}"
        raise skip_or_keep(f"{score.user_id!r} has the sum of the rows above it", "summary_rows")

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
