"""The periods of boards whose seasons follow the calendar."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

ALL_TIME = "all"
FIRST_YEAR = 1800
LAST_YEAR = 9000


class Span(NamedTuple):
    """A period, which includes its start and excludes its end. All time has neither."""

    slug: str
    starts_at: datetime | None = None
    ends_at: datetime | None = None


class _Period(NamedTuple):
    first_day: Callable[[date], date]
    longest: timedelta
    slug_format: str
    slug_to_first_day: str


_PERIODS = {
    "monthly": _Period(lambda day: day.replace(day=1), timedelta(31), "%Y-%m", "-01"),
    "weekly": _Period(lambda day: day - timedelta(day.weekday()), timedelta(7), "%G-W%V", "-1"),
    "daily": _Period(lambda day: day, timedelta(1), "%Y-%m-%d", ""),
}


def span_at(period: str, timezone: str, at: datetime) -> Span:
    if period == "none":
        return Span(ALL_TIME)
    zone = ZoneInfo(timezone)
    span = _span_of_day(_PERIODS[period], zone, at.astimezone(zone).date())
    # Where clocks go back over midnight, yesterday's date returns after today has begun.
    if span.ends_at and at >= span.ends_at:
        return span_at(period, timezone, span.ends_at)
    return span


def span_named(period: str, timezone: str, slug: str) -> Span | None:
    if period == "none":
        return Span(ALL_TIME) if slug == ALL_TIME else None
    try:
        day = date.fromisoformat(slug + _PERIODS[period].slug_to_first_day)
    except ValueError:
        return None
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        return None
    span = _span_of_day(_PERIODS[period], ZoneInfo(timezone), day)
    return span if span.slug == slug else None


def _span_of_day(period: _Period, zone: ZoneInfo, day: date) -> Span:
    first = period.first_day(day)
    following = period.first_day(first + period.longest)
    start, end = (datetime.combine(each, time(), zone) for each in (first, following))
    return Span(first.strftime(period.slug_format), start.astimezone(UTC), end.astimezone(UTC))
