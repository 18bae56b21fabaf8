"""A file as a source of scores, in any of the formats that `parsers` reads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.files.faults import Faults, LeftOut
from rankings.files.parsers.candidates import Candidates
from rankings.files.parsers.column_maps import ColumnMap, ColumnMaps
from rankings.files.parsers.columns import ColumnChooser
from rankings.files.parsers.delimited import read_delimited
from rankings.files.parsers.headings import plain
from rankings.files.parsers.json_files import is_json, read_json
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import ParsedFile, quoted
from rankings.files.parsers.rows import RowReader
from rankings.files.parsers.samples import Samples
from rankings.files.parsers.texts import TextFile
from rankings.files.parsers.workbooks import is_workbook, open_workbook
from rankings.scoring.scores import Score
from seasons.models import Board

_ROWS_BETWEEN_REPORTS = 10_000
_SAMPLES_SHOWN = 3
_MOST_NOTES = 20


class Column(NamedTuple):
    """A column as the admin offers it. `field` is what it would be read as, or empty."""

    heading: str
    samples: list[str]
    field: str


class ScoreFile:
    """An import's source. `notes` says afterwards how it was read, and what was left out."""

    def __init__(self, path: Path, options: FileOptions, name: str = "") -> None:
        self.name = name or path.name
        self._path = path
        self._options = options
        self._notes: dict[str, None] = {}
        self.left_out = LeftOut()
        # Whether the ids are names that people typed. Known once the first score has been read.
        self.typed_names = False
        self.similar_names = options.similar_names

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *self.left_out.sentences()]

    def columns(self) -> list[Column]:
        """Even of a file that is refused for its headings. Empty if it cannot be read at all."""
        try:
            with self._open() as table:
                samples = Samples.of(table.records())
        except Refusal:
            return []
        board = self._default_board()
        chooser = ColumnChooser(samples, self._options.columns, board)
        with suppress(Refusal):
            chooser.choose()
        fields = {choice: field for field, choice in reversed(chooser.taken.items())}
        everything = Candidates(samples, {}, board)
        return [
            Column(
                "+".join(choice),
                [value[:40] for value in samples.values(choice)[:_SAMPLES_SHOWN]],
                fields.get(choice, ""),
            )
            for choice in dict.fromkeys([*everything.free(), *everything.full_names(), *fields])
        ]

    def scores(self, faults: Faults, progress: Progress) -> Iterator[tuple[int, Score]]:
        faults.skip_bad_rows, self.left_out = self._options.skip_bad_rows, faults.left_out
        with self._open() as table:
            faults.unit = table.unit
            column_maps = ColumnMaps(
                table, self._options.columns, self._default_board(), self._note
            )
            rows = RowReader(table, column_maps, self._options, self._notes.setdefault)
            last_headings = None
            for record in table.records():
                line, headings, cells = record
                if headings is not last_headings and headings != last_headings:
                    column_map, last_headings = column_maps.of(record), headings
                    faults.headings = column_map.field_headings
                try:
                    outcome = rows.read(line, column_map, cells)
                except Refusal as refusal:
                    faults.add_bad_row(line, refusal)
                    continue
                if isinstance(outcome, str):
                    faults.leave_out(line, outcome)
                    continue
                faults.has_good_rows = True
                yield line, outcome
                if rows.count % _ROWS_BETWEEN_REPORTS == 0:
                    expected = round(rows.count / table.share_read(line))
                    progress(rows.count, max(rows.count, expected))

    def _open(self) -> AbstractContextManager[ParsedFile]:
        if is_workbook(self._path):
            return open_workbook(self._path, self._options)
        file = TextFile(self._path, self._options.encoding)
        return nullcontext((read_json if is_json(file) else read_delimited)(file, self._options))

    def _default_board(self) -> Board:
        try:
            return catalog.current(self._options.board).board
        except Refusal:
            # Each row may name a board of its own.
            return Board()

    def _note(self, column_map: ColumnMap, samples: Samples) -> None:
        self.typed_names |= column_map.columns.typed_names
        if len(self._notes) > _MOST_NOTES:
            return
        if taken := [
            f"{h!r} as {f}" for f, h in column_map.field_headings.items() if plain(h) != plain(f)
        ]:
            self._notes[f"Read {', '.join(taken)}."] = None
        if ignored := [each for each in column_map.ignored if samples.cells.get(each, True)]:
            self._notes[f"Ignored {quoted(ignored)}."] = None
