"""Undoing an import: because someone asks, or because its process died.

Every step looks at what the database says is left to do, so any of them may be killed.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver

from players.models import HiddenPlayer
from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import sql
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.files import import_lock, lookups, profile_changes, pruned_rows, replacing
from rankings.files.models import Import
from rankings.files.scratch import ROWS_IN_A_CHUNK
from rankings.files.versions import latest_version
from rankings.history import archive, signals
from rankings.index.journal import Change
from rankings.index.stores import rank_store
from rankings.models import Event, PrunedTally, Standing
from rankings.moderation import ledger, pruned_events, voids
from rankings.moderation.models import Void, VoidedEvent
from seasons import clock
from seasons.models import Season


def undo(
    record: Import, actor: str, reason: str = "", progress: Progress = no_progress
) -> list[Import] | None:
    """Voids all that the import added, and brings back the profiles and imports that it replaced.

    Returns those imports, or None if this one was undone or replaced already.
    """
    with exclusively(record.boards_touched(), progress) as is_held:
        with sql.atomic():
            record.refresh_from_db(from_queryset=Import.objects.select_for_update())
            if not record.in_force:
                return None
            _begin(record, actor, reason)
            import_lock.require(is_held)
        return _finish(record, progress)


def why_not_in_force(record: Import) -> str:
    """A clause for a message about an import that is undone or replaced."""
    if record.replaced_by:
        return f"{record} has been replaced by {latest_version(record)}"
    return f"{record} is undone already"


@contextmanager
def exclusively(boards: Collection[str], progress: Progress) -> Iterator[import_lock.IsHeld]:
    """Holds the import lock of these boards, once no import on them is left half done.

    The lock can be lost, so a transaction that relies on it must end by asking whether it is held.
    """
    while True:
        with import_lock.boards_locked(boards) as is_held:
            dead = [e for e in Import.objects.unfinished() if e.boards_touched() & set(boards)]
            if not dead:
                yield is_held
                return
        for record in dead:
            with import_lock.boards_locked(record.boards_touched()):
                roll_back(record, progress)


def is_any_dead() -> bool:
    """Whether an import is unfinished, and no process holds its lock."""
    return any(import_lock.is_free(each.boards_touched()) for each in Import.objects.unfinished())


def roll_back_dead(progress: Progress = no_progress) -> list[Import]:
    """Undoes each unfinished import whose process has ended, as its free lock shows."""
    undone = []
    for record in Import.objects.unfinished():
        with (
            suppress(import_lock.Busy),
            import_lock.boards_locked(record.boards_touched(), wait=False),
        ):
            if roll_back(record, progress):
                undone.append(record)
    return undone


def roll_back(record: Import, progress: Progress = no_progress) -> bool:
    """With the import lock held, undoes an import if it is unfinished. Says whether it was."""
    with sql.atomic():
        # Waits for the chunks in flight: MySQL may commit one after its process has died.
        record.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if record.pending == Import.Pending.WRITING:
            _begin(record, lookups.AUTOMATIC, "It was cut short.")
    if not record.pending:
        return False
    _finish(record, progress)
    return True


def _begin(record: Import, actor: str, reason: str) -> None:
    pruned_events.hold_off_pruning()
    pruned_rows.require_undoable(record)
    shown = {"import_id": record.pk}
    record.void = voids.begin_void(record.events(), actor, reason or f"Undid {record}", shown)
    record.pending = Import.Pending.UNDOING
    record.save(update_fields=["void", "pending"])
    audit_trail.record(actor, "undo import", f"{record}: {record.void}", reason)


def _finish(record: Import, progress: Progress) -> list[Import]:
    assert record.void is not None
    season_ids = voids.finish(record.void, progress).season_ids
    replacing.return_event_ids(record)
    profile_changes.put_back(record)
    if record.replacing_void_id:
        with transaction.atomic():
            restoring = voids.begin_restore(record.replacing_void_id)
        season_ids += voids.finish(restoring, progress).season_ids
    for season in () if record.ended_at else ledger.seasons_by_id(record.void.season_ids):
        _remove_if_only_its_own(season, record)
    brought_back = list(record.replaced.order_by("pk"))
    with transaction.atomic():
        record.replaced.update(replaced_by=None)
        # Unless its process has turned out to be alive, and asked for another void.
        Import.objects.filter(pk=record.pk, void=record.void).update(pending="")
    archive.rerank_small(ledger.seasons_by_id(season_ids))
    return brought_back


def _remove_if_only_its_own(season: Season, record: Import) -> None:
    """Deletes an ended period that holds nothing but a failed import's void events.

    Otherwise it would be listed, and its empty table announced as final. A league's seats stay.
    """
    board = season.board
    is_past_period = board.period != "manual" and season.end <= clock.now() and not board.league
    if not is_past_period or season.archived or season.standings.exclude(sort_key=None).exists():
        return
    of_teams = list(Season.objects.filter(board__teams_of=board.slug, slug=season.slug))
    changes: list[Change] = []
    while True:
        with board_actions.changing(season.board.slug, changes):
            user_ids = list(season.standings.values_list("player", flat=True)[:ROWS_IN_A_CHUNK])
            events = Event.objects.filter(player__in=user_ids, season=season)
            pruned = PrunedTally.objects.filter(player__in=user_ids, season_id=season.pk)
            if events.exclude(import_id=record.pk).exists() or pruned.exists():
                return
            if not user_ids:
                # The team boards' seasons go with it.
                Standing.objects.filter(season__in=of_teams).delete()
                Season.objects.filter(pk=season.pk).delete()
                slugs = [each.board.slug for each in (season, *of_teams)]
                changes += [Change("season.deleted", gone=(slug, season.slug)) for slug in slugs]
                break
            VoidedEvent.objects.filter(player__in=user_ids, season_id=season.pk).delete()
            events.delete()
            season.standings.filter(player__in=user_ids).delete()
            if board.visibility == "private":
                HiddenPlayer.objects.bulk_create(map(HiddenPlayer, user_ids), ignore_conflicts=True)
    for each in (season, *of_teams):
        rank_store().drop(each)


@receiver(signals.checking_for_unfinished_changes)
def _has_unfinished_import(season: Season, **_: Any) -> bool:
    return any(season.board.slug in each.boards_touched() for each in Import.objects.unfinished())


@receiver(signals.restoring_void)
def _refuse_to_double_an_import(void: Void, **_: Any) -> None:
    """An import saw none of the events that were void by then, and may have brought them in."""
    record = Import.objects.filter(Q(void=void) | Q(replacing_void=void)).first()
    if record is None or void.state not in (Void.State.VOIDING, Void.State.VOIDED):
        return
    if record.replacing_void == void:
        reason = f"These results were replaced by import {record.pk}"
        raise Refusal("event_conflict", f"{reason}. Undo that import to bring them back.")
    since = Q(ended_at=None) | Q(ended_at__gte=clock.from_datetime(void.created_at))
    others = Import.objects.filter(since).exclude(pk=record.pk)
    if later := next((each for each in others if set(each.boards) & set(record.boards)), None):
        why = f"whose results import {later.pk} may repeat"
    elif record.replacing_void:
        why = "beside the results that it replaced"
    elif record.ended_at is None:
        why = "which is incomplete"
    elif record.pending or not import_lock.is_free(record.boards):
        why = "while an import is running or being undone on its board"
    else:
        return
    raise Refusal(
        "event_conflict",
        f"This would bring back import {record.pk}, {why}. Import its file again instead.",
    )
