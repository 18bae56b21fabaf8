"""Decides what each row is: a score, a row to leave out, or a fault."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files.faults import Ambiguity, Option, column_option
from rankings.files.parsers import non_scores
from rankings.files.parsers.cells import ScoreReader
from rankings.files.parsers.column_maps import ColumnMap, ColumnMaps
from rankings.files.parsers.headings import fields_named
from rankings.files.parsers.namesakes import Namesakes, ScoredRow
from rankings.files.parsers.non_scores import STOPPED_SPELLINGS, Row, Summaries, summary_label
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import Cells, ParsedFile, quoted
from rankings.scoring.scores import Score
from seasons import clock
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, Number

# A wrong column shows long before this, and the rows take a few megabytes.
MOST_ROWS_COMPARED = 10_000
# With fewer above it, a row too easily has their sum by chance.
_FEWEST_SUMMED = 3


class RowReader:
    """Reads a file's rows in order, and checks each against the rest of its row and those above."""

    def __init__(
        self,
        table: ParsedFile,
        column_maps: ColumnMaps,
        options: FileOptions,
        note: Callable[[str], object],
    ) -> None:
        self.count = 0
        self._total: Number = 0
        self._table = table
        self._column_maps = column_maps
        self._options = options
        self._reader = ScoreReader(table, options, self._column)
        self._summaries = Summaries(options, self._rows)
        self._namesakes = Namesakes(table.unit, note)
        self._last_placed: tuple[int, Score] | None = None
        self._schedule = cache(catalog.current)
        if options.namesakes == "split":
            self._namesakes.find_shared(islice(self._scored_rows(), MOST_ROWS_COMPARED))

    def read(self, line: int, column_map: ColumnMap, cells: Cells) -> Score | str:
        """The score, or why the row is left out. Raises a Refusal for a bad row."""
        overflow = column_map.complete(cells)
        if cells[column_map.player] == "" or summary_label(column_map, cells):
            points = self._reader.points(column_map, cells)
            is_sum = self.count > 1 and points == self._total
            if reason := self._summaries.reason(
                (line, column_map, cells), points is not None, is_sum
            ):
                return reason
        if overflow and any(overflow) and self._table.separator:
            _check_is_no_header(column_map, cells + overflow)
            width = column_map.width + len(overflow)
            raise Refusal(
                "invalid",
                f"it has {width} cells, and the header has {column_map.width}."
                f" A value that holds {self._table.separator!r} needs double quotes around it",
            )
        try:
            score = self._reader.score(column_map, cells)
        except Refusal:
            _check_is_no_header(column_map, cells)
            if reason := non_scores.without_result(column_map, cells):
                return reason
            raise
        if (column_map.ignored or not score.points) and (
            reason := self._unfinished((line, column_map, cells), score)
        ):
            return reason
        is_sum = score.points == self._total != 0 and self.count >= _FEWEST_SUMMED
        if (
            is_sum
            and column_map.columns.typed_names
            and (reason := self._summaries.reason_for_sum(line, str(score.user_id)))
        ):
            return reason
        if column_map.columns.date_is_guessed and score.at:
            self._check_guessed_date(score.at, score.board, column_map.field_headings["at"])
        if self.count < MOST_ROWS_COMPARED:
            if column_map.telling_apart and not self._options.namesakes:
                self._namesakes.check(line, score, column_map, cells)
            if column_map.columns.position and self._options.positions != "ignore":
                self._check_position(str(cells[column_map.position]), score)
        if score.user_id in self._namesakes.shared:
            self._namesakes.qualify(score, column_map, cells)
        self.count += 1
        # A number too large to add up is refused by the board.
        if LOWEST_SCORE <= score.points <= HIGHEST_SCORE:
            self._total += score.points
        return score

    def _unfinished(self, row: Row, score: Score) -> str | None:
        _, column_map, cells = row
        texts = [each for each in cells if type(each) is str] if self._table.is_json else cells
        # A complete row has one empty cell, past its end.
        has_gaps = len(column_map.rounds) > 1 and cells.count("") > 1
        if score.points and not has_gaps and STOPPED_SPELLINGS.isdisjoint(texts):
            return None
        board = self._reader.board(score.board)
        return non_scores.unfinished(row, score.points, board, self._options.unfinished)

    def _check_guessed_date(self, at: datetime, board: str, heading: str) -> None:
        """A date such as a last login must not move a row out of the current season unasked."""
        now = clock.now()
        season = self._schedule(board).season_at(now)
        if not season or not season.start <= clock.from_datetime(at) <= now:
            use, ignore = column_option("at", heading), column_option("at", "")
            raise Ambiguity(
                f"{at:%Y-%m-%d} is not in the current season so far. If it is when the result was"
                f" achieved use {use}, and otherwise {ignore}",
                [use, ignore],
                "at",
            )

    def _check_position(self, cell: str, score: Score) -> None:
        """A row that beats the one placed just above it shows a wrong column, order or result."""
        digits = cell.lower().strip("t=.#").rstrip("stndrh")
        if not digits.isdecimal() or len(digits) > 9:
            return
        last, self._last_placed = self._last_placed, (int(digits), score)
        if last is None or int(digits) != last[0] + 1 or last[1].board != score.board:
            return
        above, order = last[1], self._reader.board(score.board).order
        if score.points > above.points if order == "high" else score.points < above.points:
            ignore = Option("positions", "ignore")
            raise Ambiguity(
                f"{score.points} would put {score.user_id!r} ahead of {above.user_id!r}, but the"
                f" file places them {digits} and {last[0]}. Check that this is the right column,"
                f" and that the {order}est should win. To rank by it anyway, use {ignore}",
                [ignore],
                "points",
            )

    def _scored_rows(self) -> Iterator[ScoredRow]:
        for line, column_map, cells in self._rows():
            with suppress(Refusal):
                yield line, self._reader.score(column_map, cells), column_map, cells

    def _rows(self) -> Iterator[Row]:
        for record in self._table.records():
            line, _, cells = record
            column_map = self._column_maps.of(record)
            column_map.complete(cells)
            yield line, column_map, cells

    def _column(self, field: str) -> Iterator[str]:
        for _, column_map, cells in self._rows():
            cell = cells[column_map.places.get(field, column_map.width)]
            if cell and isinstance(cell, str):
                yield cell
            elif type(cell) is tuple:
                yield from (part for part in cell if isinstance(part, str))


def _check_is_no_header(column_map: ColumnMap, cells: Cells) -> None:
    """Skipping a second header would read the rows below it under the wrong headings."""
    texts = [cell for cell in cells if type(cell) is str and cell]
    repeats_headings = cells[column_map.player] == column_map.field_headings["user_id"]
    if repeats_headings or (fields_named(texts, {}) == 2 and not any(map(is_number, texts))):
        reason = "look like the header of another table. Put each table in a file of its own"
        raise Ambiguity(f"{quoted(texts, 5)} {reason}")
