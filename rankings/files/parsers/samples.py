"""A file's columns with the first cells under them, by which they are judged."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from rankings.files.parsers.dates import is_date
from rankings.files.parsers.headings import plain
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.records import Record

ROWS_SAMPLED = 200
_MOST_HEADINGS = 20_000

# Under each heading, the first cells that are not empty.
Samples = dict[str, list[object]]


def sample(records: Iterable[Record]) -> Samples:
    found: Samples = {}
    for _, headings, cells in islice(records, ROWS_SAMPLED):
        if len(found) < _MOST_HEADINGS:
            found |= {heading: [] for heading in headings if heading not in found}
        for heading, cell in zip(headings, cells, strict=False):
            if cell != "" and heading in found:
                # Of a list or an object, only the type tells anything.
                found[heading].append(type(cell)() if isinstance(cell, list | dict) else cell)
    return found


class SampledColumn:
    """One column, or several that are read as one, such as first and last names."""

    def __init__(self, samples: Samples, parts: Sequence[str], place: int = 0) -> None:
        self.parts, self.place = parts, place
        self.heading, self.plain = "+".join(parts), plain(parts[0])
        self._cells = samples[parts[0]]
        rows = zip(*(samples[part] for part in parts), strict=False)
        self.values = [" ".join(map(str, row)) for row in rows]
        self.distinct = len(set(self.values))
        self.repeats = len(self.values) - self.distinct

    def some(self, test: Callable[[object], object]) -> bool:
        return any(map(test, self._cells))

    def most(self, test: Callable[[object], object]) -> bool:
        return 2 * sum(bool(test(cell)) for cell in self._cells) > len(self._cells)

    def is_text(self) -> bool:
        return self.most(lambda c: type(c) is str and not is_number(c) and not is_date(c))

    def has_emails(self) -> bool:
        return self.most(lambda cell: "@" in str(cell)[1:])
