"""Scores, seasons, rules and countries as players read them, in the site's one language."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from django.utils.formats import date_format, get_format
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django_countries import countries

from players.profiles import COUNTRY_CODES
from players.words import fold
from seasons import clock
from seasons.columns import Column
from seasons.leagues import League, Zone, tier_of
from seasons.models import Board, Season
from seasons.points import Number, to_scaled
from seasons.rewards import Reward

_MINUTE = 60 * clock.SECOND
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


@cache
def _separators() -> tuple[str, str]:
    return get_format("THOUSAND_SEPARATOR"), get_format("DECIMAL_SEPARATOR")


def count_text(count: int) -> str:
    return f"{count:_}".replace("_", _separators()[0])


def percent_text(percent: float) -> str:
    return f"{percent:g}".replace(".", _separators()[1])


def score_text(of: Board | Column, scaled: int, *, trimmed: bool = False) -> str:
    """A board's points or a column's value. Unless `trimmed`, it has every decimal, to line up."""
    whole, fraction = divmod(abs(scaled), 10**of.decimals)
    if of.format == "time":
        minutes, seconds = divmod(whole, 60)
        text = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
        text += f":{seconds:02}"
    else:
        # Nobody writes a rating of 2100 with a comma.
        text = count_text(whole) if whole >= 10_000 else str(whole)
    if of.decimals:
        digits = f"{fraction:0{of.decimals}}"
        if digits := digits.rstrip("0") if trimmed else digits:
            text += _separators()[1] + digits
    return f"−{text}" if scaled < 0 else text


def rescaled(board: Board, shown: Iterable[Number] | None) -> list[int]:
    """The columns of an entry or a receipt, as the board stores them."""
    return [to_scaled(n, c.decimals) for c, n in zip(board.columns, shown or (), strict=False)]


def column_texts(board: Board, scaled: Iterable[int]) -> list[str]:
    return list(map(score_text, board.columns, scaled))


def columns_line(board: Board, scaled: Iterable[int]) -> str:
    """Each column after its heading, for a list that has no row of headings."""
    pairs = zip(board.columns, column_texts(board, scaled), strict=False)
    return " · ".join(
        f"{plain_name(column.heading)}\N{NO-BREAK SPACE}{text}" for column, text in pairs
    )


def shortfall_text(season: Season, needed: int) -> str:
    """For a player who needs so many more results to be ranked."""
    if has_ended(season, clock.now()):
        text = ngettext(
            "%(count)s result short of a rank", "%(count)s results short of a rank", needed
        )
    else:
        text = ngettext("%(count)s more result needed", "%(count)s more results needed", needed)
    return text % {"count": count_text(needed)}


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
    """From its name, since a reset that clocks skip can put its start on the day after."""
    year, _dash, part = season.slug.partition("-")
    match season.board.period:
        case "none":
            return _("All time")
        case "daily":
            return date_format(date.fromisoformat(season.slug), "DATE_FORMAT")
        case "weekly":
            return _("Week %(week)d, %(year)d") % {"week": int(part[1:]), "year": int(year)}
        case "monthly":
            return date_format(date(int(year), int(part), 1), "YEAR_MONTH_FORMAT")
        case "quarterly":
            return _("Q%(quarter)s %(year)s") % {"quarter": part[1:], "year": year}
    return season.slug


def season_dates(season: Season) -> str:
    """Its start and end, where a reset makes them other than its title suggests."""
    if not season.board.reset:
        return ""
    zone = ZoneInfo(season.board.timezone)
    start, end = (clock.to_datetime(each).astimezone(zone) for each in (season.start, season.end))
    pattern = "j M Y, H:i" if season.board.period == "yearly" else "j M, H:i"
    return f"{date_format(start, pattern)} – {date_format(end, pattern)} ({zone})"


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
    if board.teams_of:
        counted = _("A team has the sum of its members’ scores")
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
    parts = {"counted": counted, "winner": winner, "ties": ties, "columns": _tiebreaks(board)}
    if parts["columns"]:
        text = _(
            "%(counted)s, and %(winner)s. Equal scores go by %(columns)s; after that, %(ties)s."
        )
    else:
        text = _("%(counted)s, %(winner)s, and %(ties)s.")
    return " ".join([text % parts, *board.scoring.describe_limits()])


def label_text(name: str) -> str:
    """The name of a tier or a reward: `grand_master` is shown as `Grand master`."""
    words = plain_name(name).replace("_", " ")
    return words[:1].upper() + words[1:]


def league_group_title(group: str) -> str:
    tier, _dash, number = group.rpartition("-")
    return _("%(tier)s, group %(number)s") % {"tier": label_text(tier), "number": number}


def zone_text(league: League, tier: str, zone: Zone | None) -> str:
    step, text = {
        "promotion": (1, _("Promotion to %(tier)s")),
        "relegation": (-1, _("Relegation to %(tier)s")),
        None: (0, _("Staying in %(tier)s")),
    }[zone]
    return text % {"tier": label_text(league.tiers[league.tiers.index(tier) + step])}


def league_sentence(league: League, group: str, ties: str) -> str:
    """Who moves up or down from a group, or with no group, from any."""
    tier = tier_of(group)
    sentences = [_("Groups have up to %(size)s players.") % {"size": count_text(league.size)}]
    if league.promote and tier != league.tiers[-1]:
        text = ngettext("The top %(count)s goes up.", "The top %(count)s go up.", league.promote)
        sentences.append(text % {"count": league.promote})
    if league.relegate and tier != league.tiers[0]:
        text = ngettext(
            "The bottom %(count)s goes down, in a group of %(least)s or more.",
            "The bottom %(count)s go down, in a group of %(least)s or more.",
            league.relegate,
        )
        least = league.promote + league.relegate
        sentences.append(text % {"count": league.relegate, "least": least})
    if ties == "shared" and len(sentences) > 1:
        sentences.append(_("In a tie, the earlier score is placed higher."))
    return " ".join(sentences)


def reach_text(reward: Reward) -> str:
    """The ranks that reach a reward."""
    if reward.top is None:
        return _("top %(percent)s%%") % {"percent": percent_text(float(reward.top_percent))}
    return _("rank 1") if reward.top == 1 else _("top %(top)s") % {"top": count_text(reward.top)}


def _tiebreaks(board: Board) -> str:
    ends = {"high": _("%(column)s (higher wins)"), "low": _("%(column)s (lower wins)")}
    ranking = [column for column in board.columns if column.ranks]
    return _(", then ").join(ends[c.order] % {"column": plain_name(c.heading)} for c in ranking)
