"""Filters that show numbers, times and states in the admin."""

from collections.abc import Iterable
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from rankings.backoffice.audit_access import readable_actor
from rankings.jobs.registry import all_jobs
from rankings.models import Event, Standing
from rankings.models.ledger import given_event_id, unpack_columns
from rankings.models.tallies import tally_of
from rankings.pages.wording import column_texts, columns_line, rescaled, score_text
from seasons import clock
from seasons.models import Board, Season
from seasons.points import Number, to_scaled

register = template.Library()
register.filter(given_event_id)
register.filter(readable_actor)

_TONES = {
    "good": ("open", "ready", "done", "delivered", "active", "restored", "finished", "promotion"),
    "busy": (
        *("closing", "running", "waiting", "voiding", "restoring"),
        *("behind", "building", "not ready", "loading", "held"),
    ),
    "bad": ("unreachable", "failed", "banned", "given up", "retrying", "unfinished", "relegation"),
}


@register.filter
def grouped(number: Number | None) -> str:
    return "–" if number is None else f"{number:,}"


@register.filter
def unscaled(score: int | None, board: Board) -> str:
    return "–" if score is None else score_text(board, score)


@register.filter
def points(number: Number, board: Board) -> str:
    return score_text(board, to_scaled(number, board.decimals))


@register.filter
def cells(columns: Iterable[Number] | None, board: Board) -> list[str]:
    """The columns of an entry."""
    return column_texts(board, rescaled(board, columns))


@register.filter
def line(columns: Iterable[Number] | None, board: Board) -> str:
    """The columns of an entry or a receipt, each after its heading."""
    return columns_line(board, rescaled(board, columns))


@register.filter
def stored_columns(row: Event | Standing | None, board: Board) -> str:
    if isinstance(row, Event):
        return columns_line(board, unpack_columns(row.columns))
    tally = tally_of(row)
    return columns_line(board, tally.columns) if tally else ""


@register.filter
def local_time(when: datetime | int | None) -> str:
    """A datetime or microseconds, in the current time zone."""
    if when is None:
        return "–"
    when = timezone.localtime(clock.to_datetime(when) if isinstance(when, int) else when)
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), f"{when:%F %T %Z}")


@register.filter
def badge(word: str) -> str:
    tone = next((tone for tone, words in _TONES.items() if word in words), "plain")
    return format_html('<span class="badge {}">{}</span>', tone, word)


@register.filter
def state(season: Season) -> str:
    return season.state(clock.now())


@register.filter
def job_title(name: str) -> str:
    return all_jobs()[name].title if name in all_jobs() else name


@register.filter
def text(data: bytes) -> str:
    return bytes(data).decode()
