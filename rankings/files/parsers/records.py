"""What every format is read into: records of cells, each with its line and its headings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from rankings.core.refusals import Refusal
from rankings.files.faults import Ambiguity, FileRefusal, Option
from rankings.files.parsers.headings import Header

# As many as Excel has.
MOST_COLUMNS = 16_384

# An empty cell is "".
Cells = list[Any]
Record = tuple[int, tuple[str, ...], Cells]
_Sheet = TypeVar("_Sheet")


@dataclass
class ParsedFile:
    # Each call starts another pass.
    records: Callable[[], Iterator[Record]]
    # How far through the file a line is, between 0 and 1.
    share_read: Callable[[int], float]
    # Where the headings are, or 0 if there is no header.
    header_line: int = 0
    separator: str = ""
    is_json: bool = False
    unit: str = "Line"


class Unusable(str):
    """A cell that no field can take, and why."""


def fault_at(
    line: int, reason: object, unit: str = "Line", options: Iterable[Option] = ()
) -> Refusal:
    return FileRefusal(f"{unit} {line}: {str(reason).rstrip('.')}.", options)


def empty_file() -> Refusal:
    return Refusal("invalid", "The file is empty.")


def under_header(
    rows: Iterable[tuple[int, Cells]], header: Header, header_rows: Sequence[Cells]
) -> Iterator[Record]:
    """Passes over empty rows, and over the header where files that were joined repeat it."""
    headings = header.headings
    for line, cells in rows:
        if cells not in header_rows and cells.count("") < len(cells):
            yield line, headings, cells


def choose_sheet(
    sheets: dict[str, _Sheet], likelihood: Callable[[_Sheet], int], wanted: str | None
) -> _Sheet:
    """The one that --sheet names, or else the only one of the likeliest."""
    if wanted is not None:
        if wanted not in sheets:
            raise Refusal("invalid", f"must be one of {quoted(sheets)}", "--sheet")
        return sheets[wanted]
    likelihoods = {title: likelihood(sheet) for title, sheet in sheets.items()}
    best = max(likelihoods.values(), default=-1)
    if best < 0:
        raise empty_file()
    titles = [title for title in sheets if likelihoods[title] == best]
    if len(titles) > 1:
        first = Option("sheet", titles[0])
        advice = f"Choose one, as with {first}"
        raise Ambiguity(f"{quoted(titles)} could each hold the scores. {advice}", [first])
    return sheets[titles[0]]


def quoted(texts: Iterable[str], most: int = 40) -> str:
    shown = [repr(text[:60]) for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")
