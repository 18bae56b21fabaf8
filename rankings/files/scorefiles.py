"""A file as a source of scores, in any of the formats that `parsers` reads."""

import dataclasses
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.files.faults import ImportReport
from rankings.files.parsers.columns import FIELD_LABELS, Columns
from rankings.files.parsers.delimited import read_delimited
from rankings.files.parsers.json_files import is_json, read_json
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import ParsedFile
from rankings.files.parsers.rows import RowReader
from rankings.files.parsers.samples import sample
from rankings.files.parsers.tables import Table
from rankings.files.parsers.texts import TextFile
from rankings.files.parsers.workbooks import is_workbook, open_workbook
from rankings.files.versions import chosen_columns
from rankings.scoring.scores import Score
from seasons.models import Board

_ROWS_BETWEEN_REPORTS = 10_000
_SAMPLES_SHOWN = 3


class OfferedColumn(NamedTuple):
    """A column as the admin offers it. `field` is what it would be read as, or empty."""

    heading: str
    samples: list[str]
    field: str


class ScoreFile:
    """It is also read by the columns that were chosen by hand for the imports in `replace`."""

    def __init__(
        self, path: Path, options: FileOptions, name: str = "", replace: Collection[int] = ()
    ) -> None:
        self.name, self.options, self.typed_names = name or path.name, options, False
        self._path = path
        if earlier := chosen_columns(replace):
            present = {"", *(each.heading for each in self.columns())}
            kept = {f: h for f, h in earlier.items() if h in present or present >= {*h.split("+")}}
            # A board's column that the earlier sheet lacked may be what this one brings.
            kept = {field: each for field, each in kept.items() if each or field in FIELD_LABELS}
            self.options = dataclasses.replace(options, columns=kept | options.columns)

    def columns(self) -> list[OfferedColumn]:
        """Even of a file that is refused for its headings. Empty if it cannot be read at all."""
        try:
            with self._open() as file:
                columns = Columns(sample(file.records()), self._default_board())
        except Refusal:
            return []
        offered = [*columns.candidates.free(), *columns.candidates.full_names()]
        with suppress(Refusal):
            columns.choose(self.options.columns)
        fields = {each.heading: field for field, each in reversed(columns.taken.items())}
        values = {each.heading: each.values for each in (*offered, *columns.taken.values())}
        return [
            OfferedColumn(heading, [v[:40] for v in each[:_SAMPLES_SHOWN]], fields.get(heading, ""))
            for heading, each in values.items()
        ]

    def scores(self, report: ImportReport, progress: Progress) -> Iterator[tuple[int, Score]]:
        with self._open() as file:
            report.unit, report.skip_bad_rows = file.unit, self.options.skip_bad_rows
            table = Table(file, self.options.columns, self._default_board(), report)
            scores = RowReader(table, self.options, report).scores()
            for count, (row, score) in enumerate(scores, 1):
                self.typed_names |= row.map.columns.typed_names
                yield row.line, score
                if count % _ROWS_BETWEEN_REPORTS == 0:
                    progress(count, max(count, round(count / file.share_read(row.line))))

    def _open(self) -> AbstractContextManager[ParsedFile]:
        if is_workbook(self._path):
            return open_workbook(self._path, self.options)
        file = TextFile(self._path, self.options.encoding)
        return nullcontext((read_json if is_json(file) else read_delimited)(file, self.options))

    def _default_board(self) -> Board:
        try:
            return catalog.current(self.options.board).board
        except Refusal:
            # Each row may name a board of its own.
            return Board()
