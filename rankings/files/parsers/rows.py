"""Decides what each row is: a score, a row to leave out, or a fault."""

from collections.abc import Iterator

from rankings.core.refusals import Refusal
from rankings.files.parsers import non_scores
from rankings.files.parsers.fields import ScoreReader
from rankings.files.parsers.layouts import Layout, Layouts
from rankings.files.parsers.namesakes import Namesakes
from rankings.files.parsers.non_scores import Row, Summaries, summary_label
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.tables import Cells, Table
from rankings.scoring.scores import Score
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, Number


class RowReader:
    def __init__(self, table: Table, layouts: Layouts, options: FileOptions) -> None:
        self.count = 0
        self._total: Number = 0
        self._table = table
        self._layouts = layouts
        self._reader = ScoreReader(table, options, self._column)
        self._summaries = Summaries(options, self._rows)
        self._namesakes = Namesakes(table.unit)

    def read(self, line: int, layout: Layout, cells: Cells) -> Score | str:
        """The score, or why the row is left out. Raises a Refusal for a bad row."""
        width = len(cells)
        overflows = layout.complete(cells)
        if cells[layout.player] == "" or summary_label(layout, cells):
            points = self._reader.points(layout, cells)
            is_sum = self.count > 1 and points == self._total
            if reason := self._summaries.reason((line, layout, cells), points is not None, is_sum):
                return reason
        if overflows and self._table.separator:
            raise Refusal(
                "invalid",
                f"it has {width} cells, and the header has {layout.width}."
                f" A value that holds {self._table.separator!r} needs double quotes around it",
            )
        try:
            score = self._reader.score(layout, cells)
        except Refusal:
            if reason := non_scores.without_result(layout, cells):
                return reason
            raise
        is_placed = True
        for place in layout.placings:
            is_placed &= str(cells[place]).isdigit()
        if not is_placed or not score.points:
            board = self._reader.board(score.board)
            if reason := non_scores.with_void_result(layout, cells, score.points, board):
                return reason
        if layout.telling_apart and self._namesakes.rows_left:
            self._namesakes.check(line, score, layout, cells)
        self.count += 1
        # A number too large to add up is refused by the board.
        if LOWEST_SCORE <= score.points <= HIGHEST_SCORE:
            self._total += score.points
        return score

    def _rows(self) -> Iterator[Row]:
        for record in self._table.records():
            line, _, cells = record
            layout = self._layouts.of(record)
            layout.complete(cells)
            yield line, layout, cells

    def _column(self, field: str) -> Iterator[str]:
        for _, layout, cells in self._rows():
            cell = cells[layout.places.get(field, layout.width)]
            if cell and isinstance(cell, str):
                yield cell
