"""Turns a row's cells into a score."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

from players.profiles import clean_user_name
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files.faults import FileRefusal, column_option
from rankings.files.formulas import as_typed
from rankings.files.parsers.columns import NEEDED
from rankings.files.parsers.countries import Countries
from rankings.files.parsers.dates import Dates
from rankings.files.parsers.json_files import decode_json
from rankings.files.parsers.layouts import Layout
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import ROUNDED_OFF, Numbers
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.tables import Cells, Table, Unusable
from rankings.files.parsers.workbooks import SIGNIFICANT_DIGITS
from rankings.scoring.scores import Score
from seasons.models import Board
from seasons.points import Number

_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)? ?(?:[AaPp][Mm])?")
_SAYS_UTC = re.compile(r"\b(?:UTC|GMT)\b(?![+-])", re.IGNORECASE)
_IN_MILLISECONDS = re.compile(r"[\W_](?:ms|millis|milliseconds)\W?$", re.IGNORECASE)

# None takes the cell as it is.
Cleaner = Callable[[Any], object] | None


class ScoreReader:
    """`column(field)` gives all the texts of a field, from another pass over the file."""

    def __init__(
        self, table: Table, options: FileOptions, column: Callable[[str], Iterable[str]]
    ) -> None:
        self._default_board = options.board
        self._separator = table.separator
        self._is_json = table.is_json
        self._numbers = Numbers(options.decimal, table.separator, partial(column, "points"))
        self.board = cache(_current_board)
        countries = Countries(options.country_codes, partial(column, "country"))
        self._cleaners: dict[str, Cleaner] = {
            "user_id": self._id,
            "event_id": self._id,
            "country": lambda cell: countries.read(self._text(cell)),
            "version": None,
            "metadata": None if table.is_json else _json,
            "at": Dates(options.date_order, partial(column, "at")).read,
            "points": None,
            "time_of_day": _time_of_day,
        }
        self._steps = lru_cache(256)(self._steps_for)

    def _steps_for(self, layout: Layout) -> tuple[list[tuple[str, int, Cleaner]], bool]:
        """Each field with its place and its cleaner, and whether the points are milliseconds."""
        cleaners = self._cleaners | ({"user_id": self._name} if layout.columns.typed_names else {})
        steps = [(f, place, cleaners.get(f, self._text)) for f, place in layout.places.items()]
        return steps, bool(_IN_MILLISECONDS.search(layout.columns.heading("points")))

    def score(self, layout: Layout, cells: Cells) -> Score:
        """Raises a Refusal that names the field."""
        values: dict[str, Any] = {"board": self._default_board}
        steps, in_milliseconds = self._steps(layout)
        try:
            for field, place, clean in steps:
                cell = cells[place]
                if cell == "":
                    if field in NEEDED:
                        raise ValueError("is empty")
                elif type(cell) is Unusable:
                    raise ValueError(cell)
                else:
                    values[field] = clean(cell) if clean else cell
            board = self.board(values["board"])
            field = "points"
            if type(values[field]) is not int:
                values[field] = self._numbers.read(values[field], board)
            if in_milliseconds and board.format == "time":
                values[field] = Decimal(values[field]).scaleb(-3)
            field, time_of_day = "at", values.pop("time_of_day", "")
            if field in values:
                if not values[field].tzinfo:
                    values[field] = _moment(values[field], time_of_day, layout, board)
            elif layout.field_headings.get(field, field) != field and board.period != "none":
                # In a sheet, a blank date more often means "as above" than "now".
                raise ValueError("is empty, so the season is not known")
        except (ValueError, ArithmeticError) as error:
            raise _refusal(field, str(error)) from None
        except Refusal as refusal:
            if refusal.field == "board" and "board" in layout.places:
                raise _refusal("board", refusal.reason, refusal.code) from None
            raise
        try:
            return Score(**values)
        except ValueError as error:
            field, _, reason = str(error).partition(" ")
            raise _refusal(field, f"{reason}, not {str(values.get(field))[:70]!r}") from None

    def points(self, layout: Layout, cells: Cells) -> Number | None:
        """Of a row that may be no score at all."""
        try:
            return self._numbers.read(cells[layout.points] or None, self.board(self._default_board))
        except (ValueError, ArithmeticError, Refusal):
            return None

    def _name(self, cell: object) -> str:
        name = self._id(cell)
        if name.isascii() and name.isprintable() and "  " not in name:
            return name.strip()
        if cleaned := canonical_name(clean_user_name(name)):
            return cleaned
        raise ValueError(f"has only invisible characters: {name!r}")

    def _text(self, cell: object) -> str:
        if type(cell) is str:
            return as_typed(cell) if self._separator and cell[0] == "'" else cell
        if type(cell) is int or type(cell) is Decimal:
            return str(cell)
        kind = "a date" if isinstance(cell, datetime) else repr(cell)[:60]
        raise ValueError(f"must be text, not {kind}")

    def _id(self, cell: Any) -> str:
        if type(cell) is str and cell[0] != "'" and "E+" not in cell:
            return cell
        text = self._text(cell)
        if self._is_json:
            if type(cell) is Decimal:
                raise ValueError("must be text or a whole number")
        elif (
            abs(cell) >= 10**SIGNIFICANT_DIGITS
            if type(cell) is not str
            else ROUNDED_OFF.fullmatch(text)
        ):
            raise ValueError(
                f"{text} was rounded by a spreadsheet. Give the column the format Text"
            )
        return text


def _current_board(slug: str) -> Board:
    return catalog.current(slug).board


def _refusal(field: str, reason: str, code: str = "invalid") -> Refusal:
    if field in NEEDED:
        return Refusal(code, reason, field)
    ignore = column_option(field, "")
    return FileRefusal(
        f"{reason.rstrip('.')}. To ignore this column, use {ignore}", [ignore], field, code
    )


def _time_of_day(cell: object) -> str:
    if not _TIME_OF_DAY.fullmatch(text := str(cell)):
        raise ValueError(f"must be a time of day such as 18:30, not {text[:60]!r}")
    return text


def _moment(at: datetime, time_of_day: str, layout: Layout, board: Board) -> datetime:
    if time_of_day and at.time() == datetime.min.time():
        at = parser.parse(time_of_day, default=at)
    return at.replace(tzinfo=_zone(layout.field_headings["at"], board.timezone))


@lru_cache(64)
def _zone(heading: str, board_zone: str) -> tzinfo:
    return UTC if _SAYS_UTC.search(heading) else ZoneInfo(board_zone)


def _json(cell: object) -> object:
    try:
        return decode_json(str(cell))
    except (ValueError, ArithmeticError, RecursionError):
        raise ValueError('must be JSON, such as {"map": "dust"}') from None
