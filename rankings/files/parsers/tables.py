"""A file's records as rows, in which the cell of each field can be found."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from rankings.core.refusals import Refusal
from rankings.files.faults import ImportReport, options_of
from rankings.files.parsers.columns import FIELD_LABELS, NEEDED, Columns
from rankings.files.parsers.headings import plain
from rankings.files.parsers.records import Cells, ParsedFile, Record, Unusable, fault_at, quoted
from rankings.files.parsers.samples import sample
from seasons.models import Board

_MOST_MAPS_KEPT = 256
_MOST_NOTES = 20


class FileRow(Struct, gc=False):
    """A row's cells, with those of the player and the points at hand."""

    line: int
    map: "ColumnMap"
    cells: Cells
    player: Any
    points: Any
    # The cells past the header's last.
    overflow: Cells | None

    def cell(self, heading: str) -> Any:
        return self.cells[self.map.place_of(heading)]


class ColumnMap:
    """The place of each of `columns` in the rows that have these headings."""

    def __init__(self, headings: tuple[str, ...], columns: Columns) -> None:
        self.columns = columns
        self.width = len(headings)
        self._index = {heading: place for place, heading in enumerate(headings)}
        self.places: dict[str, int] = {}
        self._joins: dict[str, list[int]] = {}
        for field, column in columns.taken.items():
            if len(column.parts) > 1:
                self._joins[field] = [self.place_of(heading) for heading in column.parts]
                self.places[field] = self.width + len(self._joins)
            elif column.heading in self._index or field in (*NEEDED, "at"):
                self.places[field] = self.place_of(column.heading)
        self.headings = {field: columns.taken[field].heading for field in self.places}
        taken = {heading for column in columns.taken.values() for heading in column.parts}
        self.ignored = {each: place for each, place in self._index.items() if each not in taken}

    def place_of(self, heading: str) -> int:
        """A JSON object may lack a key. It reads as an empty cell past the end."""
        return self._index.get(heading, self.width)

    def row(self, line: int, cells: Cells) -> FileRow:
        """Gives the record a cell for every place."""
        overflow = None
        if len(cells) != self.width:
            overflow = cells[self.width :]
            cells[self.width :] = [""] * (self.width - len(cells))
        cells.append("")
        for field, places in self._joins.items():
            parts = [cells[place] for place in places if cells[place] != ""]
            error = next((part for part in parts if type(part) is Unusable), None)
            # Joined numbers are added up, once they have been read.
            is_number = field == "points" or field not in FIELD_LABELS
            joined = tuple(parts) if is_number and parts else " ".join(map(str, parts))
            cells.append(error or joined)
        player, points = cells[self.places["user_id"]], cells[self.places["points"]]
        return FileRow(line, self, cells, player, points, overflow)


class Table:
    """A sheet has one ColumnMap. In JSON, each set of keys has its own."""

    def __init__(
        self, file: ParsedFile, chosen: Mapping[str, str], board: Board, report: ImportReport
    ) -> None:
        self.file = file
        self._chosen, self._board, self._report = chosen, board, report
        self._samples = sample(file.records())
        self._usual: Columns | None = None
        self._maps: dict[tuple[str, ...], ColumnMap] = {}

    def rows(self) -> Iterator[FileRow]:
        """Each call starts another pass over the file."""
        last_headings = None
        for record in self.file.records():
            line, headings, cells = record
            if headings is not last_headings and headings != last_headings:
                column_map = self._maps.get(headings) or self._new_map(record)
                last_headings = headings
            yield column_map.row(line, cells)

    def texts(self, field: str) -> Iterator[str]:
        """All of a field's cells that are text, for settling one that has two readings."""
        for row in self.rows():
            cell = row.cells[row.map.places.get(field, row.map.width)]
            parts = cell if type(cell) is tuple else [cell]
            yield from (part for part in parts if part and isinstance(part, str))

    def _new_map(self, record: Record) -> ColumnMap:
        (line, headings, _), file = record, self.file
        try:
            column_map = ColumnMap(headings, self._columns_for(record))
        except Refusal as refusal:
            start = "" if file.header_line or file.is_json else "there is no header, and "
            line = file.header_line or line
            raise fault_at(line, f"{start}{refusal}", file.unit, options_of(refusal)) from None
        if len(self._maps) == _MOST_MAPS_KEPT:
            self._maps.clear()
        self._maps[headings] = column_map
        if len(self._report.notes) <= _MOST_NOTES:
            self._describe(column_map)
        return column_map

    def _describe(self, column_map: ColumnMap) -> None:
        pairs = column_map.headings.items()
        if taken := [f"{h!r} as {field}" for field, h in pairs if not _is_own_heading(h, field)]:
            self._report.note(f"Read {', '.join(taken)}.")
        if ignored := [each for each in column_map.ignored if self._samples.get(each, True)]:
            self._report.note(f"Ignored {quoted(ignored)}.")

    def _columns_for(self, record: Record) -> Columns:
        """An object that lacks the points is not ranked by whatever other number it has."""
        samples, chosen, board = self._samples, self._chosen, self._board
        usual = self._usual = self._usual or Columns(samples, board).choose(chosen)
        if tuple(samples) == record[1]:
            return usual
        own = sample([record])
        if own.keys().isdisjoint(part for field in NEEDED for part in usual.taken[field].parts):
            with suppress(Refusal):
                return Columns(own, board).choose(chosen)
        if own.keys() <= samples.keys():
            return usual
        settled = {field: usual.taken[field].heading for field in NEEDED}
        return Columns(own | samples, board).choose({**settled, **chosen})


def _is_own_heading(heading: str, field: str) -> bool:
    if field in FIELD_LABELS:
        return plain(heading) == plain(field)
    return heading.casefold().removeprefix("columns.") == field.casefold()
