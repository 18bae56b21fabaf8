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
from rankings.files.faults import FileRefusal, Option, ambiguous_value, column_option
from rankings.files.formulas import as_typed
from rankings.files.parsers.column_maps import ColumnMap
from rankings.files.parsers.columns import NEEDED
from rankings.files.parsers.countries import Countries
from rankings.files.parsers.dates import Dates
from rankings.files.parsers.headings import LAPS, TIMES, plain
from rankings.files.parsers.json_files import decode_json
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import ROUNDED_OFF, Numbers, slowest_would_win
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import Cells, ParsedFile, Unusable
from rankings.files.parsers.workbooks import SIGNIFICANT_DIGITS
from rankings.scoring.scores import Score
from seasons.models import Board
from seasons.points import Number

_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)? ?(?:[AaPp][Mm])?")
_SAYS_UTC = re.compile(r"\b(?:UTC|GMT)\b(?![+-])", re.IGNORECASE)
_TIME_UNIT = re.compile(r"[\W_](?:(ms|millis\w*)|(min\w*)|h|hrs?|hours?)\W?$", re.IGNORECASE)

# None takes the cell as it is.
Cleaner = Callable[[Any], object] | None


class ScoreReader:
    """`column(field)` gives all the texts of a field, from another pass over the file."""

    def __init__(
        self, table: ParsedFile, options: FileOptions, column: Callable[[str], Iterable[str]]
    ) -> None:
        self._default_board = options.board
        self._units = options.units
        self._separator = table.separator
        self._is_json = table.is_json
        self._numbers = Numbers(options, table.separator, partial(column, "points"))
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
        self._cleaning = lru_cache(256)(self._cleaning_for)

    def _cleaning_for(self, column_map: ColumnMap) -> tuple[list[tuple[str, int, Cleaner]], bool]:
        """Each field with its place and its cleaner, and whether the points are headed as times."""
        cleaners = self._cleaners | (
            {"user_id": self._name} if column_map.columns.typed_names else {}
        )
        fields = [(f, place, cleaners.get(f, self._text)) for f, place in column_map.places.items()]
        heading = column_map.columns.heading("points")
        return fields, plain(heading) in TIMES | LAPS or bool(_seconds_in_unit(heading))

    def score(self, column_map: ColumnMap, cells: Cells) -> Score:
        """Raises a Refusal that names the field."""
        values: dict[str, Any] = {"board": self._default_board}
        fields, is_time = self._cleaning(column_map)
        try:
            for field, place, clean in fields:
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
            if is_time:
                values[field] = self._time(
                    values[field], cells[column_map.points], column_map, board
                )
            field, time_of_day = "at", values.pop("time_of_day", "")
            if field in values:
                if not values[field].tzinfo:
                    values[field] = _local_time(values[field], time_of_day, column_map, board)
            elif column_map.field_headings.get(field, field) != field and board.period != "none":
                # In a sheet, a blank date more often means "as above" than "now".
                raise ValueError("is empty, so the season is not known")
        except (ValueError, ArithmeticError) as error:
            raise _refusal(field, str(error)) from None
        except Refusal as refusal:
            if refusal.field == "board" and "board" in column_map.places:
                raise _refusal("board", refusal.reason, refusal.code) from None
            raise
        try:
            return Score(**values)
        except ValueError as error:
            field, _, reason = str(error).partition(" ")
            raise _refusal(field, f"{reason}, not {str(values.get(field))[:70]!r}") from None

    def _time(self, number: Number, cell: object, column_map: ColumnMap, board: Board) -> Number:
        """The points of a cell under a heading such as Time or Time (min)."""
        heading = column_map.field_headings["points"]
        if board.format != "time":
            if board.order == "high" and plain(heading) in TIMES | LAPS:
                raise slowest_would_win(cell, board)
        elif (unit := _seconds_in_unit(heading)) and ":" not in str(cell):
            if self._units is None:
                meanings = {"convert": (number * unit).normalize(), "ignore": Decimal(number)}
                options = {Option("units", each): f"{n:f} seconds" for each, n in meanings.items()}
                raise ambiguous_value(str(cell), options, "points")
            return number * unit if self._units == "convert" else number
        return number

    def points(self, column_map: ColumnMap, cells: Cells) -> Number | None:
        """Of a row that may be no score at all."""
        try:
            return self._numbers.read(
                cells[column_map.points] or None, self.board(self._default_board)
            )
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


@lru_cache(64)
def _seconds_in_unit(heading: str) -> Decimal | None:
    found = _TIME_UNIT.search(heading)
    return Decimal("0.001" if found[1] else 60 if found[2] else 3600) if found else None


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


def _local_time(at: datetime, time_of_day: str, column_map: ColumnMap, board: Board) -> datetime:
    if time_of_day and at.time() == datetime.min.time():
        at = parser.parse(time_of_day, default=at)
    return at.replace(tzinfo=_zone(column_map.field_headings["at"], board.timezone))


@lru_cache(64)
def _zone(heading: str, board_zone: str) -> tzinfo:
    return UTC if _SAYS_UTC.search(heading) else ZoneInfo(board_zone)


def _json(cell: object) -> object:
    try:
        return decode_json(str(cell))
    except (ValueError, ArithmeticError, RecursionError):
        raise ValueError('must be JSON, such as {"map": "dust"}') from None
