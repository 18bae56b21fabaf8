"""Dates and times as people and programs write them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import get_args

from dateutil import parser, tz

from rankings.files.faults import Option, ambiguous_value
from rankings.files.parsers.options import DateOrder
from rankings.scoring.values import clean_moment
from seasons import clock

_LONGEST = 100
_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})(?![\d:])\.?")
_DOTTED_TIME = re.compile(r"(?<= )\d{1,2}\.\d\d(\.\d\d)?(?![\d.])")
# dateutil reads GMT+2 as POSIX does, two hours behind. People and JavaScript mean ahead.
_BEFORE_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)|(?<=\d) \([\w ]+\)$")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_DATE_IN_WORDS = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[ -](?:{_MONTH_NAME.pattern})[a-z]*\.?,?[ -]"
    rf"|(?:{_MONTH_NAME.pattern})[a-z]*\.? +\d\d?(?:st|nd|rd|th)?,? )\d\d",
    re.IGNORECASE,
)
_LONG_YEAR = re.compile(r"(?:19|20)\d\d")
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d|\d{8}(?:T|$)")
# Seconds or milliseconds since 1970, in the lengths that a date without its dashes cannot have.
UNIX_TIME = re.compile(r"(?:\d{9,11}|\d{13})(?:\.\d{1,9})?", re.ASCII)
_DAY_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?")
# What the text leaves out is taken from a default, so two defaults show whether it is whole.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001
_EXAMPLE = "such as 2027-01-31 or 2027-01-31T18:30:00Z"


def _readings(numeric: re.Match[str]) -> dict[DateOrder, date]:
    """The day under each order in which the three numbers are one."""
    readings: dict[DateOrder, date] = {}
    for order in get_args(DateOrder):
        parts = dict(zip(order, numeric.group(1, 3, 4), strict=True))
        if len(parts["y"]) in (2, 4) and len(parts["d"]) <= 2:
            year = parser.parserinfo().convertyear(int(parts["y"]), len(parts["y"]) == 4)
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    # No result is from the future, so 28/03/21 does not start with its year.
    tomorrow = clock.to_datetime(clock.now()).date() + timedelta(1)
    if len(readings) > 1 and readings.get("ymd", tomorrow) > tomorrow:
        del readings["ymd"]
    return readings


def is_date(cell: object) -> bool:
    """Whether a cell shows by itself that it is a date, as a bare number does not."""
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return isinstance(cell, datetime)
    if _DATE_IN_WORDS.match(cell):
        return True
    found = _NUMERIC.match(cell)
    # With a short year, 3-1-10 is more often wins, draws and losses, and 1.02.33 a time.
    return bool(found and _readings(found) and (found[2] == "/" or _LONG_YEAR.search(found[0])))


def _zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
    if offset is None and name:
        raise ValueError(f"the zone {name} must be given as an offset, such as +01:00")
    return None if offset is None else tz.tzoffset(None, offset)


class Dates:
    """Reads one column. `column` gives all its texts, and is called only if one is ambiguous."""

    def __init__(self, order: DateOrder | None, column: Callable[[], Iterable[str]]) -> None:
        self._order = order
        self._column = column
        self._parse = lru_cache(4096)(self._parse_afresh)

    def read(self, cell: object) -> datetime:
        """With no zone, if the cell gives none."""
        if isinstance(cell, datetime):
            return cell
        text = str(cell)
        if _ISO_START.match(text):
            # Not `suppress`, which costs more than the parsing does.
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if UNIX_TIME.fullmatch(text):
            return clean_moment(text)
        return self._parse(text)

    def _parse_afresh(self, cell: str) -> datetime:
        text = " ".join(cell.split())
        if _DAY_NUMBER.fullmatch(text):
            # Counted from 1900 or from 1904, and the number does not say which.
            raise ValueError(f"{text} is a spreadsheet's day number. Give the column a date format")
        if len(text) > _LONGEST or not (
            (found := _NUMERIC.search(text)) or _MONTH_NAME.search(text)
        ):
            raise ValueError(f"must be a date {_EXAMPLE}, not {cell[:60]!r}")
        if found:
            text = f"{text[: found.start()]}{self._day(found)}{text[found.end() :]}"
        text = _DOTTED_TIME.sub(
            lambda time: time[0].replace(".", ":"), _BEFORE_OFFSET.sub("", text)
        )
        try:
            one, other = (parser.parse(text, default=each, tzinfos=_zone) for each in _DEFAULTS)
            if one != other:
                raise ValueError("it needs a year, a month and a day")
            return one.astimezone(UTC) if one.tzinfo else one
        except (ValueError, ArithmeticError) as error:
            why = "" if isinstance(error, parser.ParserError) else f": {error}"
            raise ValueError(f"must be a date {_EXAMPLE}, not {cell!r}{why}") from None

    def _day(self, numeric: re.Match[str]) -> date:
        readings = _readings(numeric)
        if self._order and len(numeric[1]) < 4:
            readings = {order: day for order, day in readings.items() if order == self._order}
        if not readings:
            given = f" with --date-order {self._order}" if self._order else ""
            raise ValueError(f"{numeric[0]!r} is not a day of the calendar{given}")
        if len(set(readings.values())) > 1 and self._orders_that_fit & readings.keys():
            readings = {o: day for o, day in readings.items() if o in self._orders_that_fit}
            # Nobody who writes dots puts the month first.
            if numeric[2] == "." and "dmy" in readings:
                readings.pop("mdy", None)
        if len(set(readings.values())) > 1:
            meanings = {Option("date_order", o): f"{d.day} {d:%B %Y}" for o, d in readings.items()}
            raise ambiguous_value(numeric[0], meanings, "at")
        return readings.popitem()[1]

    @cached_property
    def _orders_that_fit(self) -> set[DateOrder]:
        """Those in which all the column's dates can be read."""
        orders = set(get_args(DateOrder))
        seen = set()
        for text in self._column():
            found = _NUMERIC.search(text)
            if found and len(found[1]) < 4 and found[0] not in seen:
                seen.add(found[0])
                orders &= _readings(found).keys() or orders
        return orders
