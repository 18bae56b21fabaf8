"""Points as people write them: 1250, 1,250.5, 1.250,5, 1 250, -3, 1:23.456, 1½ and 8 / 10."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property

from rankings.files.faults import Ambiguity, Option, ambiguous_value
from rankings.files.parsers.options import DecimalMark, FileOptions
from seasons.columns import Column
from seasons.models import Board
from seasons.points import Number

# What gives a number its order, decimals and format.
Scale = Board | Column

_LONGEST = 60
_TIDY = str.maketrans("−–\u00a0\u202f\u2009’０１２３４５６７８９．，", "--   '0123456789.,")
_LAP = re.compile(
    r"([+-]?)(?:(\d{1,9}):(?=[0-5]\d:))?(\d{1,9})[:']([0-5]\d)(?:[.,](\d+))?", re.ASCII
)
# As in 1h 02m 03s 456ms, and 1:23:456.
_IN_WORDS = re.compile(
    r"(?:(\d+)h ?)?(?:(\d+)m ?)?(\d+)(?:([.,]\d+)s|s(?: ?(\d{1,3})ms)?)", re.ASCII
)
_COLON_BEFORE_MILLISECONDS = re.compile(r"(?<=:\d\d):(?=\d{3}$)")
_DOTTED_TIME = re.compile(r"\d\d?\.\d\d\.\d\d")
_FRACTION = re.compile(r"([+-]?)(\d{0,9}) ?([¼½¾])|([+-]?)(\d{1,9}) 1/2", re.ASCII)
_OUT_OF = re.compile(r"([\d.,]+) ?(?:/|out of|of) ?([\d.,]+)", re.ASCII)
# The word "points", a footnote's star, or the mark of a record or a qualifier.
_POINTS_UNIT = re.compile(
    r"(.*[\d¼½¾]) ?(?:points?|pts?\.?|\*+|\(?(?:[ps]b|[pwncom]r|q)\)?)", re.IGNORECASE
)
_LEADING_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,9})?")
# A spreadsheet takes a typed 25:10 for hours and minutes, and saves it as 25:10:00.
_HOURS_OR_MINUTES = re.compile(r"([1-5]\d):([0-5]\d):(\d\d)")
_OTHER_UNIT = re.compile(r"([$€£]?) ?([-+\d][\d.,:' ]*?) ?(%|€|[ck]?m|ms|s|secs?|kg|lbs?|ft)?")
# How a spreadsheet saves a long number, having dropped all but its first digits.
ROUNDED_OFF = re.compile(r"-?\d(?:[.,]\d{1,5})?E\+(?:1[1-9]|[2-9]\d)")


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    # In threes, or in the Indian way.
    grouped = (
        rf"[1-9]\d{{0,2}}(?P<gap>[{grouping} '])(?:(?:\d{{3}}(?P=gap))*|(?:\d\d(?P=gap))+)\d{{3}}"
    )
    return re.compile(
        rf"(?P<sign>[+-]?)(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {
    "point": _pattern(".", ","),
    "comma": _pattern(",", "."),
}


def _seconds(text: str) -> Decimal | None:
    """The length of a time that is written with hours or minutes, or None for any other text."""
    if (
        text[-1:] == "s"
        and (found := _IN_WORDS.fullmatch(text))
        and (found[1] or found[2] or found[5])
    ):
        sign, (hours, minutes, seconds, fraction, milliseconds) = "", found.groups("0")
        fraction = fraction[1:] or milliseconds.zfill(3)
    elif lap := _LAP.fullmatch(
        _COLON_BEFORE_MILLISECONDS.sub(".", text) if text[-4:-3] == ":" else text
    ):
        sign, hours, minutes, seconds, fraction = lap.groups("0")
    else:
        return None
    return Decimal(f"{sign}{(int(hours) * 60 + int(minutes)) * 60 + int(seconds)}.{fraction}")


def _readings(text: str) -> dict[DecimalMark, Decimal]:
    """The value under each decimal mark with which the text is a number."""
    if len(text) > _LONGEST:
        return {}
    text = text.translate(_TIDY)
    if (seconds := _seconds(text)) is not None:
        return dict.fromkeys(_PATTERNS, seconds)
    readings = {}
    for mark, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            digits = found["whole"].replace(found["gap"] or " ", "")
            ending = f".{found['fraction'] or ''}{found['exponent'] or ''}"
            readings[mark] = Decimal(f"{found['sign']}0{digits}{ending}")
    return readings


def _split_off_unit(text: str) -> tuple[str, str]:
    """The number, and its unit unless that is plain points."""
    if len(text) <= _LONGEST:
        if found := _OUT_OF.fullmatch(text):
            return found[1], f"/{found[2]}"
        if found := _POINTS_UNIT.fullmatch(text):
            return found[1], ""
        if found := _OTHER_UNIT.fullmatch(text):
            return found[2], found[1] + (found[3] or "")
    return text, ""


def is_number(cell: object) -> bool:
    """Whether a cell could be points, under some reading."""
    if not isinstance(cell, str):
        return type(cell) is int or type(cell) is Decimal
    return bool(_readings(cell) or _FRACTION.fullmatch(cell) or _readings(_split_off_unit(cell)[0]))


def leading_number(cell: object) -> float:
    """Of 9 or 10K. It is 0 if there is none."""
    found = _LEADING_NUMBER.match(str(cell))
    return float(found[0]) if found else 0


def slowest_would_win(cell: object, board: Board) -> Ambiguity:
    """For a time on a board that is neither for times nor won by the lowest."""
    change = f"rostrum change_board {board.slug}"
    return Ambiguity(
        f"{str(cell)!r} reads as a time, and on this board the highest wins. If the fastest is to"
        f" win, run `{change} --order low --format time`."
        f" If the longest is, run `{change} --format time`",
        field="points",
    )


class Numbers:
    """Reads one column. `column` gives all its texts, and is called only if one is ambiguous."""

    def __init__(
        self, options: FileOptions, separator: str, field: str, column: Callable[[], Iterable[str]]
    ) -> None:
        self._field = field
        self._mark = options.decimal
        self._units_option = options.units
        self._separator = separator
        self._column = column

    def read(self, cell: object, scale: Scale) -> Number:
        if type(cell) is not str:
            if type(cell) is int or type(cell) is Decimal:
                return cell
            if type(cell) is tuple:
                return sum(self.read(part, scale) for part in cell)
            raise ValueError("must be a number")
        if cell.removeprefix("-").isdigit() and cell.isascii() and len(cell) < _LONGEST:
            return int(cell)
        if ROUNDED_OFF.fullmatch(cell):
            raise ValueError(f"{cell!r} was rounded by a spreadsheet. Save it with all its digits")
        if cell[0] == "+" and self._has_whole_times:
            raise ValueError(f"{cell!r} is a gap to the winner. Give the whole time")
        readings = _readings(cell)
        if not readings:
            return self._read_with_more_than_digits(cell, scale)
        if scale.order != "low" and scale.format != "time" and _seconds(cell) is not None:
            if isinstance(scale, Column):
                raise ValueError(f"{cell!r} reads as a time, and this column's format is number")
            raise slowest_would_win(cell, scale)
        if (time := _HOURS_OR_MINUTES.fullmatch(cell)) and self._has_minutes_as_hours:
            return self._hours_or_minutes(cell, int(time[1]) * 60 + int(time[2]))
        if self._mark and self._mark not in readings:
            raise ValueError(f"{cell!r} is not a number with --decimal {self._mark}")
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        mark = self._mark or self._mark_that_is_meant(cell, scale)
        if mark is None:
            meanings = {Option("decimal", m): f"{n.normalize():f}" for m, n in readings.items()}
            raise ambiguous_value(cell, meanings, self._field)
        return readings[mark]

    def _read_with_more_than_digits(self, cell: str, scale: Scale) -> Number:
        text = cell[: _LONGEST + 1].translate(_TIDY)
        if found := _FRACTION.fullmatch(text):
            part = Decimal(unicodedata.numeric(found[3] or "½"))
            value = int(found[2] or found[5] or 0) + part
            return -value if "-" in (found[1], found[4]) else value
        if text == "1/2" and not self._has_marks_out_of_a_total:
            return Decimal("0.5")
        if text == "E" and self._has_scores_to_par:
            return 0
        if _DOTTED_TIME.fullmatch(text):
            spellings = f"{text.replace('.', ':')} or {text.replace('.', ':', 1)}"
            raise Ambiguity(f"{text!r} may be {spellings}. Write it with colons", field=self._field)
        number, unit = _split_off_unit(text)
        if number == text:
            raise ValueError(f"must be a number or a time such as 1:23.456, not {cell[:60]!r}")
        if unit and len(self._units) > 1 and self._units_option != "ignore":
            other, ignore = min(self._units - {unit}) or "no unit", Option("units", "ignore")
            advice = f"Use one unit, or take the numbers as they are with {ignore}"
            raise Ambiguity(
                f"{cell!r} is in {unit}, and others have {other}. {advice}", [ignore], self._field
            )
        return self.read(number, scale)

    def _hours_or_minutes(self, cell: str, sixtieths: int) -> int:
        if self._units_option is None:
            as_minutes = f"{sixtieths // 60} minutes {sixtieths % 60} seconds"
            as_hours = f"{sixtieths // 60} hours {sixtieths % 60} minutes"
            options = {Option("units", "convert"): as_minutes, Option("units", "ignore"): as_hours}
            raise ambiguous_value(cell, options, self._field)
        return sixtieths if self._units_option == "convert" else sixtieths * 60

    @cached_property
    def _has_minutes_as_hours(self) -> bool:
        """Whether some time is over a day, and none of ten hours or more has any seconds."""
        times = filter(None, map(_HOURS_OR_MINUTES.fullmatch, self._column()))
        found = {(int(time[1]) >= 24, time[3]) for time in times}
        return (True, "00") in found and all(seconds == "00" for _, seconds in found)

    @cached_property
    def _has_whole_times(self) -> bool:
        return any(text[:1].isdigit() and _LAP.fullmatch(text) for text in self._column())

    @cached_property
    def _has_marks_out_of_a_total(self) -> bool:
        return any(text != "1/2" and _OUT_OF.fullmatch(text) for text in self._column())

    @cached_property
    def _has_scores_to_par(self) -> bool:
        """In golf, where E is even."""
        return any(text.startswith(("+", "-", "−")) and _readings(text) for text in self._column())

    @cached_property
    def _units(self) -> set[str]:
        parts = (_split_off_unit(text) for text in self._column())
        return {"s" if _seconds(number) else unit for number, unit in parts if _readings(number)}

    def _mark_that_is_meant(self, cell: str, scale: Scale) -> DecimalMark | None:
        if self._marks_shown:
            return next(iter(self._marks_shown)) if len(self._marks_shown) == 1 else None
        if scale.decimals < 3:
            return None
        if "," in cell:
            return "comma" if scale.format == "time" else None
        # Semicolons come from the countries where 1.250 is over a thousand.
        return "point" if scale.format == "time" or self._separator != ";" else None

    @cached_property
    def _marks_shown(self) -> set[DecimalMark]:
        """By the column's values that can be read in one way only."""
        texts = (text for text in self._column() if not text.isdigit())
        marked = (_readings(text) or _readings(_split_off_unit(text)[0]) for text in texts)
        return {mark for readings in marked if len(readings) == 1 for mark in readings}
