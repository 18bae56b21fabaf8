"""Where each field is among a record's cells."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from rankings.core.refusals import Refusal
from rankings.files.faults import options_of
from rankings.files.parsers.columns import NEEDED, ColumnChooser, Columns
from rankings.files.parsers.records import Cells, ParsedFile, Record, Unusable, fault_at
from rankings.files.parsers.samples import Samples
from seasons.models import Board

_MOST_MAPS_KEPT = 256


class ColumnMap:
    """The place of each of `columns` in the rows that have these headings."""

    def __init__(self, headings: tuple[str, ...], columns: Columns) -> None:
        self.columns = columns
        self.width = len(headings)
        # A JSON object may lack a key. It reads as an empty cell past the end.
        index = {heading: place for place, heading in enumerate(headings)}

        def place_of(heading: str) -> int:
            return index.get(heading, self.width)

        self.places: dict[str, int] = {}
        self._joins: dict[str, list[int]] = {}
        for field, choice in columns.taken.items():
            if len(choice) > 1:
                self._joins[field] = [place_of(heading) for heading in choice]
                self.places[field] = self.width + len(self._joins)
            elif choice[0] in index or field in (*NEEDED, "at"):
                self.places[field] = place_of(choice[0])
        self.field_headings = {field: columns.heading(field) for field in self.places}
        self.player, self.points = self.places["user_id"], self.places["points"]
        self.telling_apart = {heading: place_of(heading) for heading in columns.telling_apart}
        self.rounds = [place_of(heading) for heading in columns.rounds]
        self.position = index.get(columns.position or "", self.width)
        taken = {heading for choice in columns.taken.values() for heading in choice}
        self.ignored = {heading: place for heading, place in index.items() if heading not in taken}

    def complete(self, cells: Cells) -> Cells | None:
        """Gives the row a cell for every place. Returns any that it had past the header's."""
        overflow = None
        if len(cells) != self.width:
            overflow = cells[self.width :]
            cells[self.width :] = [""] * (self.width - len(cells))
        cells.append("")
        for field, places in self._joins.items():
            parts = [cells[place] for place in places if cells[place] != ""]
            error = next((part for part in parts if type(part) is Unusable), None)
            # Joined points are added up, once they have been read as numbers.
            joined = tuple(parts) if field == "points" and parts else " ".join(map(str, parts))
            cells.append(error or joined)
        return overflow


class ColumnMaps:
    """A table has one. In JSON, each set of keys has its own."""

    def __init__(
        self,
        table: ParsedFile,
        chosen: Mapping[str, str],
        board: Board,
        on_new: Callable[[ColumnMap, Samples], None],
    ) -> None:
        self._on_new = on_new
        self._table = table
        self._chosen = chosen
        self._board = board
        self._samples = Samples.of(table.records())
        self._usual: Columns | None = None
        self._known: dict[tuple[str, ...], ColumnMap] = {}

    def of(self, record: Record) -> ColumnMap:
        line, headings, _ = record
        if headings not in self._known:
            try:
                column_map = ColumnMap(headings, self._columns_for(record))
            except Refusal as refusal:
                table = self._table
                has_header = table.header_line or table.is_json
                reason = refusal if has_header else f"there is no header, and {refusal}"
                raise fault_at(
                    table.header_line or line, reason, table.unit, options_of(refusal)
                ) from None
            if len(self._known) == _MOST_MAPS_KEPT:
                self._known.clear()
            self._known[headings] = column_map
            self._on_new(column_map, self._samples)
        return self._known[headings]

    def _columns_for(self, record: Record) -> Columns:
        """An object that lacks the points is not ranked by whatever other number it has."""
        usual = self._usual = self._usual or self._choose(self._samples, self._chosen)
        if tuple(self._samples.cells) == record[1]:
            return usual
        own, settled = Samples.of([record]), {field: usual.heading(field) for field in NEEDED}
        if own.cells.keys().isdisjoint(
            heading for field in NEEDED for heading in usual.taken[field]
        ):
            with suppress(Refusal):
                return self._choose(own, self._chosen)
        if own.cells.keys() <= self._samples.cells.keys():
            return usual
        return self._choose(Samples(own.cells | self._samples.cells), settled | dict(self._chosen))

    def _choose(self, samples: Samples, chosen: Mapping[str, str]) -> Columns:
        return ColumnChooser(samples, chosen, self._board).choose()
