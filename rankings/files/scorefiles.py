"""A file as a source of scores, in any of the forms in which people save them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rankings.files.faults import Faults, LeftOut
from rankings.files.forms.columns import Layout, plain
from rankings.files.forms.fields import ScoreReader
from rankings.files.forms.options import FileOptions
from rankings.files.forms.tables import Cells, Table, open_text
from rankings.files.forms.workbooks import is_workbook, open_workbook
from rankings.index.rebuild import Progress
from rankings.refusals import Refusal
from rankings.scoring.scores import Score

_ROWS_BETWEEN_REPORTS = 10_000
_TOTALS = frozenset(["total", "totals", "grand total", "sum"])


class Column(NamedTuple):
    """A column as the admin offers it. `field` is what it would be read as, or empty."""

    heading: str
    samples: list[str]
    field: str


class ScoreFile:
    def __init__(self, path: Path, options: FileOptions, name: str = "") -> None:
        self.name = name or path.name
        self._path = path
        self._options = options
        self._notes: dict[str, None] = {}
        self.left_out = LeftOut()
        # Whether the ids are names that people typed. Known once the first score has been read.
        self.typed_names = False
        self.similar_names = options.similar_names

    def columns(self) -> list[Column]:
        try:
            with self._open() as table:
                records = list(islice(table.records, 3))
        except Refusal:
            return []
        return [
            Column(
                heading,
                [str(cells[place]) for _, _, cells in records if place < len(cells)],
                next((field for field, at in layout.places.items() if at == place), ""),
            )
            for _, layout, _ in records[:1]
            for place, heading in enumerate(layout.headings)
        ]

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *self.left_out.sentences()]

    def scores(self, faults: Faults, progress: Progress) -> Iterator[tuple[int, Score]]:
        faults.skip_bad_rows, self.left_out = self._options.skip_bad_rows, faults.left_out
        with self._open() as table:
            reader, last_layout = ScoreReader(table, self._options, self._column), None
            count = total = 0
            for line, layout, cells in table.records:
                if layout is not last_layout:
                    self._take_note_of(layout, faults)
                    last_layout = layout
                if count > 1 and _says_total(cells) and reader.has_points(total, layout, cells):
                    faults.leave_out(line, "the total of the lines above it")
                    continue
                try:
                    score = reader.score(layout, cells)
                except Refusal as refusal:
                    faults.add_bad_row(line, refusal)
                    continue
                yield line, score
                count, total = count + 1, total + score.points
                if count % _ROWS_BETWEEN_REPORTS == 0:
                    progress(count, max(count, round(count / table.share_read())))

    def _open(self) -> AbstractContextManager[Table]:
        return (open_workbook if is_workbook(self._path) else open_text)(self._path, self._options)

    def _column(self, field: str) -> Iterator[str]:
        with self._open() as table:
            for _, layout, cells in table.records:
                place = layout.places.get(field, len(cells))
                if place < len(cells) and isinstance(cells[place], str):
                    yield cells[place]

    def _take_note_of(self, layout: Layout, faults: Faults) -> None:
        faults.headings = {field: layout.heading(field) for field in layout.places}
        self.typed_names |= not plain(layout.heading("user_id")).endswith("id")
        if len(self._notes) > 20:
            return
        if taken := [f"{h!r} as {f}" for f, h in faults.headings.items() if plain(h) != plain(f)]:
            self._notes[f"Read {', '.join(taken)}."] = None
        if ignored := layout.ignored():
            self._notes[f"Ignored {', '.join(map(repr, ignored))}."] = None


def _says_total(cells: Cells) -> bool:
    return str(next(filter(None, cells), "")).casefold().rstrip(":") in _TOTALS
