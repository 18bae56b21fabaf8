"""A file's headings with the first cells under them, by which its columns are judged."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice

from rankings.files.parsers.dates import is_date
from rankings.files.parsers.headings import plain
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.records import Record

ROWS_SAMPLED = 200
_MOST_HEADINGS = 20_000

# The headings that one field is read from: several where they are joined, as first and last names.
Choice = tuple[str, ...]


class Samples:
    def __init__(self, cells: dict[str, list[object]]) -> None:
        # Those that are not empty, under each heading.
        self.cells = cells
        self.plain = {heading: plain(heading) for heading in cells}
        self._places = {heading: place for place, heading in enumerate(cells)}

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Samples":
        found: dict[str, list[object]] = {}
        for _, headings, cells in islice(records, ROWS_SAMPLED):
            if len(found) < _MOST_HEADINGS:
                found |= {heading: [] for heading in headings if heading not in found}
            for heading, cell in zip(headings, cells, strict=False):
                if cell != "" and heading in found:
                    # Of a list or an object, only the type tells anything.
                    found[heading].append(type(cell)() if isinstance(cell, list | dict) else cell)
        return cls(found)

    def values(self, choice: Choice) -> list[str]:
        columns = (map(str, self.cells[heading]) for heading in choice)
        return [" ".join(parts) for parts in zip(*columns, strict=False)]

    def distinct(self, choice: Choice) -> int:
        return len(set(self.values(choice)))

    def repeats(self, choice: Choice) -> int:
        return len(self.values(choice)) - self.distinct(choice)

    def is_headed(self, choice: Choice, names: Collection[str]) -> bool:
        return bool(choice) and self.plain[choice[0]] in names

    def is_before(self, one: Choice, other: Choice) -> bool:
        return self._places[one[0]] < self._places[other[0]]

    def some(self, choice: Choice, test: Callable[[object], object]) -> bool:
        return any(map(test, self.cells[choice[0]]))

    def most(self, choice: Choice, test: Callable[[object], object]) -> bool:
        cells = self.cells[choice[0]]
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    def is_text(self, choice: Choice) -> bool:
        return self.most(choice, lambda c: type(c) is str and not is_number(c) and not is_date(c))
