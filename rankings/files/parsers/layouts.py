"""Where each field is among a record's cells."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from rankings.core.refusals import Refusal
from rankings.files.faults import options_of
from rankings.files.parsers.columns import NEEDED, ColumnChooser, Columns
from rankings.files.parsers.samples import Samples
from rankings.files.parsers.tables import Cells, Record, Table, Unusable, fault_at
from seasons.models import Board

_MOST_LAYOUTS_KEPT = 256


class Layout:
    def __init__(self, headings: tuple[str, ...], columns: Columns) -> None:
        self.columns = columns
        self.headings = headings
        self.width = len(headings)
        # A JSON object may lack a key. It reads as an empty cell past the end.
        index = {heading: place for place, heading in enumerate(headings)}

        def place_of(heading: str) -> int:
            return index.get(heading, self.width)

        self.places: dict[str, int] = {}
        self._joins: list[list[int]] = []
        for field, choice in columns.taken.items():
            if len(choice) > 1:
                self._joins.append([place_of(heading) for heading in choice])
                self.places[field] = self.width + len(self._joins)
            elif choice[0] in index or field in (*NEEDED, "at"):
                self.places[field] = place_of(choice[0])
        self.field_headings = {field: columns.heading(field) for field in self.places}
        self.player, self.points = self.places["user_id"], self.places["points"]
        self.telling_apart = [place_of(heading) for heading in columns.telling_apart]
        self.placings = [place_of(heading) for heading in columns.placings]

    def complete(self, cells: Cells) -> bool:
        """Gives the row a cell for every place. Says whether it had values past the header's."""
        overflows = False
        if len(cells) != self.width:
            overflows = any(cells[self.width :])
            cells[self.width :] = [""] * (self.width - len(cells))
        cells.append("")
        for places in self._joins:
            parts = [cells[place] for place in places]
            error = next((part for part in parts if type(part) is Unusable), None)
            cells.append(error or " ".join(str(part) for part in parts if part != ""))
        return overflows

    def ignored(self) -> list[str]:
        taken = {heading for choice in self.columns.taken.values() for heading in choice}
        return [heading for heading in self.headings if heading not in taken]


class Layouts:
    """A table has one. In JSON, each set of keys has its own."""

    def __init__(
        self,
        table: Table,
        chosen: Mapping[str, str],
        board: Board,
        on_new: Callable[[Layout, Samples], None],
    ) -> None:
        self._on_new = on_new
        self._table = table
        self._chosen = chosen
        self._board = board
        self._samples = Samples.of(table.records())
        self._usual: Columns | None = None
        self._known: dict[tuple[str, ...], Layout] = {}

    def of(self, record: Record) -> Layout:
        line, headings, _ = record
        if headings not in self._known:
            try:
                layout = Layout(headings, self._columns_for(record))
            except Refusal as refusal:
                table = self._table
                has_header = table.header_line or table.is_json
                reason = refusal if has_header else f"there is no header, and {refusal}"
                raise fault_at(
                    table.header_line or line, reason, table.unit, options_of(refusal)
                ) from None
            if len(self._known) == _MOST_LAYOUTS_KEPT:
                self._known.clear()
            self._known[headings] = layout
            self._on_new(layout, self._samples)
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
