"""Scores, seasons, rules and countries as players read them, in the site's one language."""

import re
from datetime import timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from django.utils.formats import date_format, get_format
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django_countries import countries

from players.profiles import COUNTRY_CODES
from players.words import fold
from seasons import clock
from seasons.models import Board, Season

_MINUTE = 60 * clock.SECOND
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


@cache
def _separators() -> tuple[str, str]:
    return get_format("THOUSAND_SEPARATOR"), get_format("DECIMAL_SEPARATOR")


def count_text(count: int) -> str:
    return f"{count:_}".replace("_", _separators()[0])


def percent_text(percent: float) -> str:
    return f"{percent:g}".replace(".", _separators()[1])


def score_text(board: Board, scaled: int, *, trimmed: bool = False) -> str:
    """A score in the board's format. Unless `trimmed`, it has every decimal, to line up."""
    whole, fraction = divmod(abs(scaled), 10**board.decimals)
    if board.format == "time":
        minutes, seconds = divmod(whole, 60)
        text = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
        text += f":{seconds:02}"
    else:
        # Nobody writes a rating of 2100 with a comma.
        text = count_text(whole) if whole >= 10_000 else str(whole)
    if board.decimals:
        digits = f"{fraction:0{board.decimals}}"
        if digits := digits.rstrip("0") if trimmed else digits:
            text += _separators()[1] + digits
    return f"−{text}" if scaled < 0 else text


def shown_name(user_name: str, user_id: str) -> str:
    return user_name.strip() or user_id


def initial_of(name: str) -> str:
    """Skips what leads up to the first letter, such as a clan's bracket or an invisible mark."""
    return next(filter(str.isalnum, name), name[0])


def plain_name(name: str) -> str:
    """A name with no direction marks, which would reverse the words after it in a title."""
    return _DIRECTION_MARKS.sub("", name)


@cache
def country_names() -> dict[str, str]:
    """By code, in the order of the names."""
    known = {**dict(countries), "XK": _("Kosovo")}
    names = {code: str(known[code]) for code in COUNTRY_CODES}
    return dict(sorted(names.items(), key=lambda pair: fold(pair[1])))


def season_title(season: Season) -> str:
    period = season.board.period
    if period == "none":
        return _("All time")
    if period in ("manual", "yearly") or season.starts_at is None:
        return season.slug
    day = season.starts_at.astimezone(ZoneInfo(season.board.timezone)).date()
    if period == "weekly":
        year, week, _weekday = day.isocalendar()
        return _("Week %(week)d, %(year)d") % {"week": week, "year": year}
    if period == "quarterly":
        return _("Q%(quarter)s %(year)d") % {"quarter": season.slug[-1], "year": day.year}
    return date_format(day, "YEAR_MONTH_FORMAT" if period == "monthly" else "DATE_FORMAT")


def has_ended(season: Season, now: int) -> bool:
    return season.state(now) in ("closing", "archived")


def season_status(season: Season, now: int) -> str:
    state = season.state(now)
    if state in ("archived", "closing"):
        return _("Final") if state == "archived" else _("Ended")
    if state == "upcoming":
        return _countdown(season.start, (season.start - now) // _MINUTE, to_start=True)
    return _countdown(season.end, (season.end - now) // _MINUTE) if season.ends_at else ""


@lru_cache(1024)
def _countdown(moment: int, minutes: int, *, to_start: bool = False) -> str:
    """The time until a season starts or ends. It is cached, since every poll carries it."""
    if not minutes:
        return _("About to start") if to_start else _("About to end")
    then = clock.to_datetime(moment)
    time = timeuntil(then, then - timedelta(minutes=minutes))
    return (_("Starts in %(time)s") if to_start else _("%(time)s left")) % {"time": time}


def scoring_sentence(board: Board) -> str:
    counted = board.scoring.describe()
    winner = {
        ("high", "number"): _("the highest score wins"),
        ("low", "number"): _("the lowest score wins"),
        ("high", "time"): _("the longest time wins"),
        ("low", "time"): _("the fastest time wins"),
    }[board.order, board.format]
    ties = {
        "shared": _("ties share a rank"),
        "earliest": _("a tie goes to whoever got there first"),
    }[board.ties]
    parts = {"counted": counted, "winner": winner, "ties": ties}
    return _("%(counted)s, %(winner)s, and %(ties)s.") % parts
