"""Closing seasons for good, and ranking them again after a correction.

Every step looks at what the database says is due, so any of them may be killed, repeated, or run
from two machines at once.
"""

import logging
from collections.abc import Collection
from contextlib import nullcontext, suppress
from functools import partial
from typing import NamedTuple

from django.db import Error
from django.db.models import F, Q, QuerySet

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog, snapshots, sql
from rankings.core.progress import Progress, no_progress
from rankings.core.snapshots import Reader
from rankings.history import final_tables, ranking
from rankings.history.models import FinalTable
from rankings.history.signals import checking_for_unfinished_changes, preparing_to_publish
from rankings.index.journal import Change, ChangeType
from rankings.index.stores import rank_store
from rankings.parts import plans
from rankings.webhooks.announce import announce
from seasons import clock
from seasons.models import Season, State

logger = logging.getLogger(__name__)

# What one request re-ranks by itself, over all the seasons that it touched.
ROWS_IN_A_REQUEST = 10_000
# A season's own commits cost as much as this many rows.
_ROWS_FOR_A_SEASON = 200
_RESTARTS = 2


class _NotDue(Exception):
    """Rolls back a change to a board that turns out to have nothing to do."""


class TableStatus(NamedTuple):
    """How far a season's table can be relied on."""

    state: State
    revision: int
    # A void or an import is part of the way through the season, live or archived.
    is_half_changed: bool
    # The season is archived, and a change has been made or begun that its final table lacks.
    is_out_of_date: bool


def table_status(season: Season) -> TableStatus:
    """The season's status in the database now, or in the snapshot that the caller has open."""
    stored = Season.objects.select_related("board").filter(pk=season.pk).first() or season
    is_half_changed = _is_half_changed(stored)
    is_out_of_date = stored.archived and (is_half_changed or is_edited(stored))
    return TableStatus(stored.state(clock.now()), stored.revision, is_half_changed, is_out_of_date)


def is_edited(season: Season) -> bool:
    """Whether its standings are newer than its final table. The catalog's copies cannot tell."""
    return season.ranked_edits != season.edits


def archive_due(progress: Progress = no_progress, actor: str | None = None) -> list[Season]:
    """Archives each season past its grace and re-ranks each edited one. Returns those published.

    With an `actor`, each table gets an audit entry. The job has none, since nobody asked for it.
    """
    for season in _past_their_grace():
        with catalog.unless_deleted(season):
            _freeze_if_due(season)
    waiting = [
        *unranked().filter(revision=0).order_by("ends_at"),
        # Claims wait for these, and most claims are for the newest season.
        *unranked().filter(revision__gt=0).order_by("-ends_at"),
    ]
    published = [season for season in waiting if rank_season(season, actor, progress)]
    for table in final_tables.superseded():
        final_tables.delete(table)
    return published


def is_any_due() -> bool:
    """Whether `archive_due` has anything to do."""
    to_rank = (season for season in unranked() if not _is_half_changed(season))
    return bool(_past_their_grace() or any(to_rank) or final_tables.superseded())


def _past_their_grace() -> list[Season]:
    """A team board's seasons are frozen with those of its source."""
    return [season for season in overdue() if not (season.frozen or season.board.teams_of)]


def overdue() -> list[Season]:
    """Seasons that are past their grace and have no final table yet."""
    now = clock.now()
    ended = Season.objects.filter(revision=0, ends_at__lte=clock.to_datetime(now))
    return [s for s in ended.select_related("board") if now >= s.end + s.board.grace * clock.SECOND]


def unranked() -> QuerySet[Season]:
    """Frozen seasons whose final table is missing, or older than their standings."""
    behind = Q(ranked_edits=None) | Q(ranked_edits__lt=F("edits"))
    return Season.objects.filter(behind, frozen=True).select_related("board")


def rerank_small(seasons: Collection[Season]) -> None:
    """Re-ranks the small archives among these now, after an edit. The job does the rest."""
    frozen = [season for season in seasons if season.frozen]
    if not frozen:
        return
    touched = Q(pk__in=[season.pk for season in frozen])
    if sources := {season.board.slug for season in frozen if season.board.grouped}:
        touched |= Q(board__teams_of__in=sources, slug__in={season.slug for season in frozen})
    rows_left = ROWS_IN_A_REQUEST
    try:
        for season in unranked().filter(touched).order_by("-ends_at"):
            rows = season.standings.all()[: max(rows_left, 0)].count() + _ROWS_FOR_A_SEASON
            if rows <= rows_left:
                rows_left -= rows
                rank_season(season, None)
                for table in final_tables.superseded().filter(season=season):
                    final_tables.delete(table)
    except Error as error:
        logger.warning("Left the re-ranking of an archive to its job: %s", error)


def _freeze_if_due(season: Season) -> None:
    with suppress(_NotDue), board_actions.changing(season.board.slug) as board:
        # It may have been extended, or its grace, since we looked.
        locked = board.seasons.filter(pk=season.pk, frozen=False).first()
        if locked is None or locked.takes_results(clock.now()):
            raise _NotDue
        locked.freeze(board)


def freeze_before(season: Season) -> None:
    """Shuts a league's earlier seasons, whatever the clock says, once their writes have ended."""
    with suppress(_NotDue), board_actions.changing(season.board.slug) as board:
        earlier = board.seasons.filter(frozen=False, starts_at__lt=season.starts_at)
        if not earlier:
            raise _NotDue
        for each in earlier:
            each.freeze(board)


def rank_season(season: Season, actor: str | None, progress: Progress = no_progress) -> bool:
    """Publishes a newer table for a frozen season, if one is due. Says if this call did.

    An edit makes it start again, so that the table has that too. Since edits may never stop, the
    last attempt reads from a snapshot, alone, and leaves later ones to the next table.
    """
    with catalog.unless_deleted(season), suppress(plans.Withdrawn):
        return _rank_season(season, actor, progress)
    return False


def _rank_season(season: Season, actor: str | None, progress: Progress) -> bool:
    for attempt in range(_RESTARTS + 1):
        with snapshots.opened() if attempt == _RESTARTS else nullcontext(snapshots.now) as read:
            edits = read(partial(_edits_to_rank, season))
            if edits is None:
                return False
            table, _created = FinalTable.objects.get_or_create(season=season, edits=edits)
            is_sound = _fill_and_check(table, progress, read)
        if is_sound:
            is_published = _prepare(table, progress) and _publish(season, table, actor)
            plans.forget(final_tables.plan_name(table))
            return is_published
    return False


def _edits_to_rank(season: Season) -> int | None:
    edits = unranked().filter(pk=season.pk).values_list("edits", flat=True).first()
    sql.wait_for_commits()
    return None if edits is None or _is_half_changed(season) else edits


def _fill_and_check(table: FinalTable, progress: Progress, read: Reader) -> bool:
    """Fills a table, and says whether it matches the standings. If not, it is discarded."""
    if ranking.fill_and_check(table, progress, read):
        return True
    # If it is gone, another archiver has published a newer one.
    is_stored = FinalTable.objects.filter(pk=table.pk).exists()
    if is_stored and read(partial(final_tables.is_current, table)):
        logger.error("The final table of %s failed its check; starting again", table.season)
        final_tables.discard(table)
    plans.forget(final_tables.plan_name(table))
    return False


def _is_half_changed(season: Season) -> bool:
    """Whether a void or an import is under way. No table may show a part of one."""
    if source := season.board.teams_of:
        season = Season.objects.filter(board__slug=source, slug=season.slug).first() or season
    return any(answer for _, answer in checking_for_unfinished_changes.send(None, season=season))


def _prepare(table: FinalTable, progress: Progress) -> bool:
    """Lets grants be made first, so that they are there when the table is announced."""
    answers = preparing_to_publish.send(None, table=table, progress=progress)
    return all(answer for _, answer in answers)


def _publish(season: Season, table: FinalTable, actor: str | None) -> bool:
    """Makes the table the one that readers see, and announces it. False if a newer one is."""
    changes: list[Change] = []
    try:
        with board_actions.changing(season.board.slug, changes) as board:
            older = Q(ranked_edits=None) | Q(ranked_edits__lt=table.edits)
            due = Season.objects.filter(older, pk=season.pk)
            if not due.update(revision=F("revision") + 1, ranked_edits=table.edits):
                raise _NotDue
            season.refresh_from_db()
            announce(season)
            kind: ChangeType = "season.archived" if season.revision == 1 else "season.corrected"
            changes.append(Change(kind, board.pk, season.pk, revision=board.revision))
            if actor:
                audit_trail.record(actor, "archive season", f"{season}, revision {season.revision}")
    except _NotDue:
        return False
    if season.revision == 1:
        rank_store().drop(season)
    return True
