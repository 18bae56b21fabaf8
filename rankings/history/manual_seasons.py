"""The seasons of a board whose period is `manual`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from django.db.models import Max

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.history import archive
from rankings.history.models import Tombstone
from rankings.index.stores import rank_store
from rankings.models import Event, PrunedTally
from seasons import clock
from seasons.calendar import FIRST_YEAR, LAST_YEAR
from seasons.models import Board, Season
from seasons.options import SLUG
from seasons.schedule import PREVIOUS


class _Unchanged(Refusal):
    """A move to the times that the season has already."""


def save_season(
    board_slug: str,
    slug: str,
    starts_at: datetime | None,
    ends_at: datetime | None,
    actor: str,
    reason: str = "",
) -> Season:
    """Schedules a season, or moves the one of that name. A repeat changes nothing."""
    schedule = catalog.current(board_slug)
    _require_manual(schedule.board)
    starts_at, ends_at = (
        each and in_zone_of(schedule.board, each) for each in (starts_at, ends_at)
    )
    if slug == PREVIOUS or schedule.named(slug):
        with suppress(_Unchanged):
            return move_season(board_slug, slug, starts_at, ends_at, actor, reason)
        return catalog.find_season(catalog.current(board_slug), slug, clock.now())
    if starts_at is None or ends_at is None:
        missing = "ends_at" if starts_at else "starts_at"
        raise Refusal("invalid", "is needed to schedule a new season", missing)
    return schedule_season(board_slug, slug, starts_at, ends_at, actor, reason)


def in_zone_of(board: Board, time: datetime) -> datetime:
    """A time that has no offset is on the board's clock."""
    return time.replace(tzinfo=time.tzinfo or ZoneInfo(board.timezone))


def schedule_season(
    board_slug: str, slug: str, starts_at: datetime, ends_at: datetime, actor: str, reason: str = ""
) -> Season:
    if not SLUG.fullmatch(slug):
        raise Refusal("invalid", "must be 1 to 50 of a-z, 0-9, _ and -", "season")
    if slug == PREVIOUS:
        raise Refusal("invalid", f"cannot be {slug!r}, which names the last that ended", "season")
    board = catalog.current(board_slug).board
    season = Season(board=board, slug=slug, starts_at=starts_at, ends_at=ends_at)
    rank_store().create([season])
    try:
        with board_actions.changing(board_slug) as board:
            _require_manual(board)
            if board.seasons.filter(slug=slug).exists():
                raise Refusal("board_conflict", f"{slug!r} already exists", "season")
            _set_dates(season, starts_at, ends_at)
            season.save()
            audit_trail.record(actor, "schedule season", f"{season}, {dates_of(season)}", reason)
    except Refusal:
        rank_store().drop(season)
        raise
    return season


def past_warning(ends_at: datetime) -> str:
    """What to tell whoever schedules a season that is over already. Empty for any other."""
    if clock.from_datetime(ends_at) > clock.now():
        return ""
    return (
        "This season is in the past, so it will be archived and take only imports and corrections."
        " If that is a mistake, cancel it while it has no scores."
    )


def extend_season(
    board_slug: str, slug: str, ends_at: datetime, actor: str, reason: str = ""
) -> Season:
    with _changing(board_slug, slug) as season:
        _require_not_frozen(season)
        if ends_at <= (so_far := clock.to_datetime(season.end)):
            raise Refusal("invalid", f"must be after {_shown(so_far, _zone(season))}", "ends_at")
        _set_dates(season, clock.to_datetime(season.start), ends_at)
        season.save(update_fields=["ends_at"])
        audit_trail.record(actor, "extend season", f"{season}, to {_shown(ends_at, UTC)}", reason)
    return Season.objects.get(pk=season.pk)


def move_season(
    board_slug: str,
    slug: str,
    starts_at: datetime | None,
    ends_at: datetime | None,
    actor: str,
    reason: str = "",
) -> Season:
    """Moves a season's start, its end or both, so long as all its scores stay inside."""
    with _changing(board_slug, slug) as season:
        old_start, old_end = clock.to_datetime(season.start), clock.to_datetime(season.end)
        _set_dates(season, starts_at or old_start, ends_at or old_end)
        new_start, new_end = season.starts_at or old_start, season.ends_at or old_end
        if (new_start, new_end) == (old_start, old_end):
            raise _Unchanged("invalid", f"{slug!r} has those times already", "season")
        if season.frozen and clock.from_datetime(new_end) > clock.now():
            raise Refusal("season_closed", f"{slug!r} has closed, and cannot reopen", "season")
        if new_start > old_start:
            _require_no_scores(season, "starts_at", "lt", clock.from_datetime(new_start))
        if new_end < old_end:
            _require_no_scores(season, "ends_at", "gte", clock.from_datetime(new_end))
        season.save(update_fields=["starts_at", "ends_at"])
        audit_trail.record(actor, "move season", f"{season}, {dates_of(season)}", reason)
    return Season.objects.get(pk=season.pk)


def close_season(
    board_slug: str, slug: str, actor: str, reason: str = "", *, skip_grace: bool = False
) -> Season:
    """Ends it now. Late results still count during the board's grace, unless that is skipped."""
    with _changing(board_slug, slug) as season:
        _require_not_frozen(season)
        now = clock.now()
        if now < season.start:
            raise Refusal("invalid", f"{slug!r} has not begun; cancel it instead", "season")
        if now >= season.end and season.board.grace and not skip_grace:
            ended = f"{slug!r} has ended already; skip its grace to stop late results"
            raise Refusal("season_closed", ended, "season")
        season.ends_at = clock.to_datetime(min(season.end, now))
        season.save(update_fields=["ends_at"])
        if skip_grace or not season.board.grace:
            season.freeze(season.board)
        audit_trail.record(actor, "close season", str(season), reason)
    archive.rerank_small([season])
    return Season.objects.get(pk=season.pk)


def cancel_season(board_slug: str, slug: str, actor: str, reason: str = "") -> None:
    """Deletes a season in which nobody has scored, even if it has been archived."""
    with _changing(board_slug, slug) as season:
        if season.standings.exists():
            advice = "" if season.frozen else "; close it instead"
            raise Refusal("board_conflict", f"{slug!r} has scores{advice}", "season")
        Tombstone.objects.filter(table__season=season).delete()
        Season.objects.filter(pk=season.pk).delete()
        audit_trail.record(actor, "cancel season", str(season), reason)
    rank_store().drop(season)


@contextmanager
def _changing(board_slug: str, slug: str) -> Iterator[Season]:
    schedule = catalog.current(board_slug)
    _require_manual(schedule.board)
    found = catalog.find_season(schedule, slug, clock.now())
    with board_actions.changing(board_slug) as board:
        season = board.seasons.filter(pk=found.pk).first()
        if season is None:
            raise Refusal("unknown_season", f"{slug!r} has just been cancelled", "season")
        yield season


def _require_not_frozen(season: Season) -> None:
    if season.frozen:
        raise Refusal("season_closed", f"{season.slug!r} has closed", "season")


def _require_manual(board: Board) -> None:
    if board.teams_of:
        reason = f"{board.slug!r} has the seasons of {board.teams_of!r}, so change them there"
        raise Refusal("board_conflict", reason, "board")
    if board.period != "manual":
        reason = f"{board.slug!r} has the period {board.period}, so the calendar sets its seasons"
        raise Refusal("board_conflict", reason, "board")


def _require_no_scores(season: Season, field: str, side: str, bound: int) -> None:
    """Refuses if any event is on that side. Void ones count too, since they can be restored."""
    # By way of the players, since the ledger has no index on the season.
    theirs = {"player__in": season.standings.values("player"), "season_id": season.pk}
    events = Event.objects.filter(**theirs)
    pruned = PrunedTally.objects.filter(**theirs)
    for rows, time in (events, "at"), (pruned, "first_at"), (pruned, "last_at"):
        outside = rows.filter(**{f"{time}__{side}": bound})
        for at in outside.values_list(time, flat=True)[:1]:
            when = _shown(clock.to_datetime(at), _zone(season))
            raise Refusal("board_conflict", f"would leave out a score from {when}", field)


def _set_dates(season: Season, starts_at: datetime, ends_at: datetime) -> None:
    """Checks the times, and sets them in memory."""
    for field, time in ("starts_at", starts_at), ("ends_at", ends_at):
        if not FIRST_YEAR < time.year < LAST_YEAR:
            raise Refusal("invalid", f"must be between {FIRST_YEAR} and {LAST_YEAR}", field)
    others = season.board.seasons.exclude(slug=season.slug)
    # "Close now" ends a season within a minute, and people give a start to the minute.
    just_after = {"ends_at__gt": starts_at, "ends_at__lt": starts_at + timedelta(minutes=1)}
    starts_at = others.filter(**just_after).aggregate(end=Max("ends_at"))["end"] or starts_at
    if ends_at <= starts_at:
        raise Refusal("invalid", "must be after the start", "ends_at")
    if other := others.filter(starts_at__lt=ends_at, ends_at__gt=starts_at).first():
        overlap = f"would overlap {other.slug!r}, {dates_of(other, _zone(season))}"
        raise Refusal("board_conflict", overlap, "season")
    season.starts_at, season.ends_at = starts_at, ends_at


def dates_of(season: Season, zone: tzinfo = UTC) -> str:
    times = season.starts_at, season.ends_at
    return " to ".join(_shown(time, zone) for time in times if time)


def _zone(season: Season) -> tzinfo:
    return ZoneInfo(season.board.timezone)


def _shown(time: datetime, zone: tzinfo) -> str:
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S} {zone}"
