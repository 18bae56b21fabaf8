"""Decides what each row is: a score, a row to leave out, or a fault."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rankings.core.refusals import Refusal
from rankings.files.faults import Ambiguity, ImportReport
from rankings.files.parsers import unfinished
from rankings.files.parsers.cells import ScoreReader
from rankings.files.parsers.headings import TOTALS, fields_named
from rankings.files.parsers.namesakes import Namesakes
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.positions import Placing, position_in, upsets
from rankings.files.parsers.records import quoted
from rankings.files.parsers.summaries import Summaries, summary_label
from rankings.files.parsers.tables import FileRow, Table
from rankings.scoring.scores import Score
from seasons.models import Board
from seasons.points import fits_64_bits

# A wrong column shows long before this, and the rows take a few megabytes.
MOST_ROWS_COMPARED = 10_000


class RowReader:
    """Reads a file's rows in order, and checks each against the rest of its row and those above."""

    def __init__(self, table: Table, options: FileOptions, report: ImportReport) -> None:
        self._table, self._options, self._report = table, options, report
        self._reader = ScoreReader(table, options, report)
        self._summaries = Summaries(table, options.summary_rows)
        self._namesakes = Namesakes(report)
        # By board and group.
        self._placings: dict[tuple[str, object], list[Placing]] = defaultdict(list)

    def scores(self) -> Iterator[tuple[FileRow, Score]]:
        """The rows that hold scores. The others go to the report."""
        report = self._report
        if self._options.namesakes == "split":
            self._namesakes.find_shared(islice(self._unchecked_scores(), MOST_ROWS_COMPARED))
        for row in self._table.rows():
            report.headings = row.map.headings
            try:
                outcome = self._read(row)
            except Refusal as refusal:
                report.add_bad_row(row.line, refusal)
                continue
            if isinstance(outcome, str):
                report.leave_out(row.line, outcome)
            else:
                report.has_good_rows = True
                yield row, outcome
        for (board, _), placings in self._placings.items():
            for line, upset in upsets(placings, self._reader.schedule(board).board):
                report.add_bad_row(line, upset)

    def _read(self, row: FileRow) -> Score | str:
        """The score, or why the row is left out. Raises a Refusal for a bad row."""
        summaries = self._summaries
        if (row.player == "" or summary_label(row)) and (
            reason := summaries.reason_for_label(row, self._reader.points(row))
        ):
            return reason
        if row.overflow and any(row.overflow) and (separator := self._table.file.separator):
            _check_is_no_header(row)
            raise Refusal(
                "invalid",
                f"it has {row.map.width + len(row.overflow)} cells, and the header has"
                f" {row.map.width}. A value that holds {separator!r} needs double quotes around it",
            )
        try:
            score = self._reader.score(row)
        except Refusal:
            _check_is_no_header(row)
            if reason := unfinished.without_result(row):
                return reason
            raise
        board = self._reader.schedule(score.board).board
        reason = unfinished.despite_points(row, score.points, board, self._options.unfinished)
        if reason := reason or summaries.reason_for_sum(row, score):
            return reason
        if row.map.columns.date_is_guessed:
            self._reader.check_guessed_date(row, score)
        if summaries.count < MOST_ROWS_COMPARED:
            self._compare(row, score)
            self._note_totals(row, board)
        if score.user_id in self._namesakes.shared:
            self._namesakes.qualify(row, score)
        summaries.add(score.points)
        return score

    def _compare(self, row: FileRow, score: Score) -> None:
        columns = row.map.columns
        if columns.telling_apart and not self._options.namesakes:
            self._namesakes.check(row, score)
        if columns.position and self._options.positions != "ignore":
            position = position_in(row.cell(columns.position))
            # A number too large to add up is refused by the board.
            numbers = score.points, *(score.columns or {}).values()
            if position is not None and all(map(fits_64_bits, numbers)):
                shown = row.points if type(row.points) is str else str(score.points)
                placing = Placing(
                    position, row.line, str(score.user_id), score.points, shown, score.columns or {}
                )
                self._placings[score.board, score.group].append(placing)

    def _note_totals(self, row: FileRow, board: Board) -> None:
        """A sheet of rounds or totals hides the single results from a board that counts them."""
        points = row.map.columns.taken["points"]
        counts = board.counted or board.min_results or board.max_results
        if counts and (len(points.parts) > 1 or points.plain in TOTALS):
            self._report.note(
                f"Each {points.heading!r} is one result, and board {board.slug!r} counts results."
                " If it sums several, give each a row of its own."
            )

    def _unchecked_scores(self) -> Iterator[tuple[FileRow, Score]]:
        for row in self._table.rows():
            with suppress(Refusal):
                yield row, self._reader.score(row)


def _check_is_no_header(row: FileRow) -> None:
    """Skipping a second header would read the rows below it under the wrong headings."""
    texts = [cell for cell in row.cells + (row.overflow or []) if type(cell) is str and cell]
    repeats_headings = row.player == row.map.headings["user_id"]
    if repeats_headings or (fields_named(texts, {}) == 2 and not any(map(is_number, texts))):
        reason = "look like the header of another table. Put each table in a file of its own"
        raise Ambiguity(f"{quoted(texts, 5)} {reason}")
