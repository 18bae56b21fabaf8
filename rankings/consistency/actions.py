"""Checks and rebuilds that a person asks for, each with its entry in the audit trail."""

from django.db import transaction

from rankings.audit import audit_trail
from rankings.consistency import tasks
from rankings.consistency.check import Report, check_ranks
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.index.stores import rank_store


@transaction.atomic
def start_check(actor: str, reason: str = "", *, repair: bool = False) -> None:
    """Queues a check of the ranks."""
    _record_check(actor, reason, repair)
    tasks.check_index.ask(asked_by=actor, repair=repair)


def check_now(
    actor: str, reason: str = "", *, repair: bool = False, progress: Progress = no_progress
) -> Report:
    """Runs a check of the ranks in this thread."""
    _record_check(actor, reason, repair)
    return check_ranks(progress, repair=repair)


def _record_check(actor: str, reason: str, repair: bool) -> None:
    audit_trail.record(actor, "check", "repair" if repair else "", reason)


@transaction.atomic
def start_rebuild(actor: str, reason: str = "", *, board: str = "") -> None:
    """Queues a rebuild of one board in the rank store, or of all."""
    if why_not := _nothing_to_rebuild(board):
        raise Refusal("invalid", why_not)
    _record_rebuild(actor, reason, board)
    tasks.rebuild_index.ask(asked_by=actor, board=board)


def rebuild_now(
    actor: str, reason: str = "", *, board: str = "", progress: Progress = no_progress
) -> str:
    """Rebuilds in this thread, and returns a line for each season."""
    if why_not := _nothing_to_rebuild(board):
        return why_not
    _record_rebuild(actor, reason, board)
    return tasks.rebuild_index.work(progress, board) or ""


def _nothing_to_rebuild(board: str) -> str:
    seasons = tasks.live_seasons(board)
    if not rank_store().is_shared:
        return "Each server loads its own ranks into memory: nothing to rebuild."
    return "" if seasons else tasks.NO_LIVE_SEASON


def _record_rebuild(actor: str, reason: str, board: str) -> None:
    action = f"rebuild {rank_store().name.lower()}"
    audit_trail.record(actor, action, f"board {board}" if board else "", reason)
