"""Turns a row's cells into a Score. `ScoreReader.score` is the one place where that happens."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

from players.profiles import clean_user_name
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files.faults import (
    Ambiguity,
    FileRefusal,
    ImportReport,
    Option,
    ambiguous_value,
    column_option,
)
from rankings.files.formulas import as_typed
from rankings.files.parsers.board_columns import check_none_is_lacking, which_group
from rankings.files.parsers.columns import FIELD_LABELS, NEEDED
from rankings.files.parsers.countries import Countries
from rankings.files.parsers.dates import Dates
from rankings.files.parsers.headings import LAPS, TIMES, ends_in_id, plain
from rankings.files.parsers.json_files import decode_json
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import ROUNDED_OFF, Numbers, slowest_would_win
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import Unusable
from rankings.files.parsers.tables import ColumnMap, FileRow, Table
from rankings.files.parsers.workbooks import SIGNIFICANT_DIGITS
from rankings.files.scratch import ScoreInSeason
from rankings.scoring.scores import Score
from seasons import clock
from seasons.columns import Column
from seasons.models import Board
from seasons.points import Number

_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)? ?(?:[AaPp][Mm])?")
_SAYS_UTC = re.compile(r"\b(?:UTC|GMT)\b(?![+-])", re.IGNORECASE)
_TIME_UNIT = re.compile(r"[\W_](?:(ms|millis\w*)|(min\w*)|h|hrs?|hours?)\W?$", re.IGNORECASE)
_LEAST_ROUNDED = 10**SIGNIFICANT_DIGITS
_BLANKS = "", "-", "–", "—"

# None takes the cell as it is.
Cleaner = Callable[[Any], object] | None
# A board's column, with its place in a row, its reader and its heading.
_BoardColumnCell = tuple[Column, int, Numbers, str]


class ScoreReader:
    def __init__(self, table: Table, options: FileOptions, report: ImportReport) -> None:
        self.schedule = cache(catalog.current)
        self._options, self._file = options, table.file
        self._table, self._report = table, report
        self._number_reader = cache(self._number_reader_for)
        self._numbers = self._number_reader("points")
        self._board_columns = lru_cache(256)(self._board_columns_for)
        countries = Countries(options.country_codes, partial(table.texts, "country"))
        self._cleaners: dict[str, Cleaner] = {
            "event_id": self._id,
            "country": lambda cell: countries.read(self._text(cell)),
            "version": None,
            "metadata": None if table.file.is_json else _json,
            "at": Dates(options.date_order, partial(table.texts, "at")).read,
            "points": None,
            "time_of_day": _time_of_day,
        }
        self._cleaning = lru_cache(256)(self._cleaning_for)

    def _cleaning_for(self, column_map: ColumnMap) -> tuple[list[tuple[str, int, Cleaner]], bool]:
        """Each field with its place and its cleaner, and whether the points are headed as times."""
        group = column_map.headings.get("group", "group")
        cleaners = self._cleaners | {
            "user_id": self._name if column_map.columns.typed_names else self._id,
            "group": self._id if plain(group) == "group" or ends_in_id(group) else self._name,
        }
        places = column_map.places.items()
        fields = [
            (f, place, cleaners.get(f, self._text)) for f, place in places if f in FIELD_LABELS
        ]
        heading = column_map.headings["points"]
        return fields, plain(heading) in TIMES | LAPS or bool(_seconds_in_unit(heading))

    def score(self, row: FileRow) -> Score:
        """Raises a Refusal that names the field."""
        values: dict[str, Any] = {"board": self._options.board}
        column_map, cells = row.map, row.cells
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
            board = self.schedule(values["board"]).board
            if board.grouped:
                values["group"] = self._group(values.get("group"), column_map, board)
            elif "group" in values:
                del values["group"]
            field = "points"
            if type(values[field]) is not int:
                values[field] = self._numbers.read(values[field], board)
            if is_time:
                values[field] = self._time(values[field], row, board)
            if board.columns:
                values["columns"] = self._columns(row, board.slug)
            field, time_of_day = "at", values.pop("time_of_day", "")
            if field in values:
                if not values[field].tzinfo:
                    values[field] = _local_time(values[field], time_of_day, column_map, board)
            elif (
                column_map.headings.get(field, field) != field
                and board.period != "none"
                and "season" not in values
            ):
                # In a sheet, a blank date more often means "as above" than "now".
                raise ValueError("is empty, so the season is not known")
        except (ValueError, ArithmeticError) as error:
            raise _refusal(field, str(error)) from None
        except Refusal as refusal:
            if refusal.field == "board" and "board" in column_map.places:
                raise _refusal("board", refusal.reason, refusal.code) from None
            raise
        try:
            return ScoreInSeason(**values) if "season" in values else Score(**values)
        except ValueError as error:
            field, _, reason = str(error).partition(" ")
            raise _refusal(field, f"{reason}, not {str(values.get(field))[:70]!r}") from None

    def _group(self, named: str | None, column_map: ColumnMap, board: Board) -> str:
        for_all, columns = self._options.group, column_map.columns
        if named and for_all and named != for_all:
            ignore = column_option("group", "")
            reason = f"is {named[:70]!r}, unlike --group. To put every row there, use {ignore}"
            raise Ambiguity(reason, [ignore], "group")
        if group := named or for_all:
            return group
        if "group" in columns.taken:
            raise Refusal("invalid", "is empty", "group")
        raise which_group(board, columns.texts + columns.rounds)

    def _number_reader_for(self, field: str) -> Numbers:
        return Numbers(
            self._options, self._file.separator, field, partial(self._table.texts, field)
        )

    def _board_columns_for(self, column_map: ColumnMap, slug: str) -> list[_BoardColumnCell]:
        board, columns, places = self.schedule(slug).board, column_map.columns, column_map.places
        check_none_is_lacking(
            board, columns.taken, self._options.columns, columns.rounds, self._report
        )
        return [
            (
                each,
                places[each.name],
                self._number_reader(each.name),
                column_map.headings[each.name],
            )
            for each in board.columns
            if each.name in places
        ]

    def _in_seconds(self, number: Number, cell: object, heading: str, field: str) -> Number:
        """A time, which may be under a heading such as Time (min)."""
        unit = _seconds_in_unit(heading)
        if not unit or ":" in str(cell):
            return number
        if self._options.units is None:
            meanings = {"convert": (number * unit).normalize(), "ignore": Decimal(number)}
            options = {Option("units", each): f"{n:f} seconds" for each, n in meanings.items()}
            raise ambiguous_value(str(cell), options, field)
        return number * unit if self._options.units == "convert" else number

    def _time(self, number: Number, row: FileRow, board: Board) -> Number:
        """The points of a cell under a heading such as Time or Time (min)."""
        heading = row.map.headings["points"]
        if board.format == "time":
            return self._in_seconds(number, row.points, heading, "points")
        if board.order == "high" and plain(heading) in TIMES | LAPS:
            raise slowest_would_win(row.points, board)
        return number

    def _columns(self, row: FileRow, slug: str) -> dict[str, Number]:
        """The board's own columns, without those whose cells are empty."""
        found = {}
        for column, place, numbers, heading in self._board_columns(row.map, slug):
            cell, name = row.cells[place], column.name
            if cell in _BLANKS:
                continue
            try:
                if type(cell) is Unusable:
                    raise ValueError(cell)
                found[name] = numbers.read(cell, column)
                if column.format == "time":
                    found[name] = self._in_seconds(found[name], cell, heading, name)
            except (ValueError, ArithmeticError) as error:
                raise Refusal("invalid", str(error), name) from None
        return found

    def points(self, row: FileRow) -> Number | None:
        """Of a row that may be no score at all."""
        try:
            return self._numbers.read(row.points or None, self.schedule(self._options.board).board)
        except (ValueError, ArithmeticError, Refusal):
            return None

    def check_guessed_date(self, row: FileRow, score: Score) -> None:
        """A date such as a last login must not move a row out of the current season unasked."""
        now = clock.now()
        season = self.schedule(score.board).season_at(now)
        if score.at and not (season and season.start <= clock.from_datetime(score.at) <= now):
            use, ignore = column_option("at", row.map.headings["at"]), column_option("at", "")
            reason = (
                f"{score.at:%Y-%m-%d} is not in the current season so far. If it is when the result"
                f" was achieved use {use}, and otherwise {ignore}"
            )
            raise Ambiguity(reason, [use, ignore], "at")

    def _name(self, cell: object) -> str:
        name = self._id(cell)
        if name.isascii() and name.isprintable() and "  " not in name:
            return name.strip()
        if cleaned := canonical_name(clean_user_name(name)):
            return cleaned
        raise ValueError(f"has only invisible characters: {name!r}")

    def _text(self, cell: object) -> str:
        if type(cell) is str:
            return as_typed(cell) if self._file.separator and cell[0] == "'" else cell
        if type(cell) is int or type(cell) is Decimal:
            return str(cell)
        kind = "a date" if isinstance(cell, datetime) else repr(cell)[:60]
        raise ValueError(f"must be text, not {kind}")

    def _id(self, cell: Any) -> str:
        if type(cell) is str and cell[0] != "'" and "E+" not in cell:
            return cell
        text = self._text(cell)
        if self._file.is_json and type(cell) is Decimal:
            raise ValueError("must be text or a whole number")
        is_long = ROUNDED_OFF.fullmatch(text) if type(cell) is str else abs(cell) >= _LEAST_ROUNDED
        if is_long and not self._file.is_json:
            advice = "Give the column the format Text"
            raise ValueError(f"{text} was rounded by a spreadsheet. {advice}")
        return text


@lru_cache(64)
def _seconds_in_unit(heading: str) -> Decimal | None:
    found = _TIME_UNIT.search(heading)
    return Decimal("0.001" if found[1] else 60 if found[2] else 3600) if found else None


def _refusal(field: str, reason: str, code: str = "invalid") -> Refusal:
    if field in (*NEEDED, "group"):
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
    # Several times as fast as `replace`.
    return datetime.combine(at, at.time(), _zone(column_map.headings["at"], board.timezone))


@lru_cache(64)
def _zone(heading: str, board_zone: str) -> tzinfo:
    return UTC if _SAYS_UTC.search(heading) else ZoneInfo(board_zone)


def _json(cell: object) -> object:
    try:
        return decode_json(str(cell))
    except (ValueError, ArithmeticError, RecursionError):
        raise ValueError('must be JSON, such as {"map": "dust"}') from None
