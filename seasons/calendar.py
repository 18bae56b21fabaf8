"""The periods of boards whose seasons follow the calendar."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

ALL_TIME = "all"
FIRST_YEAR = 1800
LAST_YEAR = 9000

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_RESET = re.compile(r"([a-z]{3,9})? *(?:([01]?[0-9]|2[0-3]):([0-5][0-9]))?")


class Span(NamedTuple):
    """A period, which includes its start and excludes its end. All time has neither."""

    slug: str
    starts_at: datetime | None = None
    ends_at: datetime | None = None


class Reset(NamedTuple):
    """When seasons start: a time of day and, for weekly ones, a weekday (Monday is 0)."""

    time_of_day: time
    weekday: int | None

    @classmethod
    def parse(cls, text: str) -> "Reset":
        """From `18:00`, `thu 18:00` or `Thursday`. Nothing at all is midnight."""
        if found := _RESET.fullmatch(text.strip().lower()):
            day, hour, minute = found.groups("")
            weekdays = [n for n, name in enumerate(_WEEKDAYS) if day and name.startswith(day)]
            if weekdays or not day:
                return cls(time(int(hour or 0), int(minute or 0)), next(iter(weekdays), None))
        raise ValueError("reset must be a time such as 18:00 or, if weekly, thu 18:00")

    def __str__(self) -> str:
        day = "" if self.weekday is None else f"{_WEEKDAYS[self.weekday][:3]} "
        return f"{day}{self.time_of_day:%H:%M}"


class _Period(NamedTuple):
    length: relativedelta
    # The first day of the period that holds a day.
    first_day: Callable[[date], date]
    slug_of: Callable[[date], str]
    # The first day of the period with a slug, in ISO 8601.
    day_of: Callable[[str], str]


_PERIODS = {
    "daily": _Period(relativedelta(days=1), lambda day: day, date.isoformat, str),
    "weekly": _Period(
        relativedelta(weeks=1),
        lambda day: day - relativedelta(days=day.weekday()),
        "{:%G-W%V}".format,
        "{}-1".format,
    ),
    "monthly": _Period(
        relativedelta(months=1), lambda day: day.replace(day=1), "{:%Y-%m}".format, "{}-01".format
    ),
    "quarterly": _Period(
        relativedelta(months=3),
        lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
        lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
        lambda slug: f"{slug[:4]}-{int(slug[6:]) * 3 - 2:02}-01",
    ),
    "yearly": _Period(
        relativedelta(years=1), lambda day: date(day.year, 1, 1), "{:%Y}".format, "{}-01-01".format
    ),
}


class Calendar(NamedTuple):
    """The options that divide a board's time. A season is named for the day on which it starts."""

    period: str
    timezone: str
    reset: str

    def check(self) -> None:
        """Raises ValueError if the reset does not suit the period."""
        if self.reset and self.period not in _PERIODS:
            raise ValueError(f"reset must be empty, since the period is {self.period}")
        if Reset.parse(self.reset).weekday is not None and self.period != "weekly":
            raise ValueError(f"reset must have no weekday, since the period is {self.period}")

    def span_at(self, at: datetime) -> Span:
        if self.period == "none":
            return Span(ALL_TIME)
        period = _PERIODS[self.period]
        # From the period after: where clocks go back over midnight, yesterday's date returns.
        first = period.first_day(at.astimezone(ZoneInfo(self.timezone)).date()) + period.length
        while _start(self, first) > at:
            first -= period.length
        return self._span(first)

    def span_named(self, slug: str) -> Span | None:
        if self.period == "none":
            return Span(ALL_TIME) if slug == ALL_TIME else None
        period = _PERIODS[self.period]
        try:
            first = date.fromisoformat(period.day_of(slug))
        except ValueError:
            return None
        is_in_range = FIRST_YEAR <= first.year <= LAST_YEAR
        return self._span(first) if is_in_range and period.slug_of(first) == slug else None

    def _span(self, first: date) -> Span:
        period = _PERIODS[self.period]
        return Span(period.slug_of(first), _start(self, first), _start(self, first + period.length))


@lru_cache(4096)
def _start(calendar: Calendar, first: date) -> datetime:
    """When the period with this first day starts. An import asks that again for many of its rows.

    A time that clocks repeat is its first occurrence. One that they skip comes as late.
    """
    time_of_day, weekday = Reset.parse(calendar.reset)
    day = first + relativedelta(days=weekday or 0)
    return datetime.combine(day, time_of_day, ZoneInfo(calendar.timezone)).astimezone(UTC)
