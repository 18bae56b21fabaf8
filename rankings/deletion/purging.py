"""Removing a deleted board's data, in short transactions so that other boards' writes go on.

Tables are found by their foreign keys, so a new one needs only a key to `Board` or `Season`, or to
a table that has one, and an index that starts with it. Any step may be killed and repeated.
"""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import models
from django.db.models import QuerySet

from players.models import HiddenPlayer, Player
from rankings.core import sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress, no_progress
from rankings.files.models import Import
from rankings.index import retention
from rankings.models import Event, PrunedIds, PrunedRows, PrunedTally, Standing
from rankings.moderation.models import Void, VoidedEvent
from seasons.models import Board, Season

ROWS_IN_A_CHUNK = 500


def deleted_boards() -> QuerySet[Board]:
    return Board._base_manager.filter(deleted=True)


def purge(board: Board, progress: Progress = no_progress) -> None:
    """Removes a deleted board for good, with all that refers to it."""
    standings = Standing.objects.filter(season__in=_season_ids(board))
    done, total = 0, standings.count()

    def pause() -> None:
        progress(done, total)
        let_writers_in()

    take_out_of_voids(board)
    _remove(Import.objects.filter(boards=[]), pause)
    blanked: set[int] = set()
    for season_id in _season_ids(board):
        left = Standing.objects.filter(season=season_id).order_by("player_id")
        while user_ids := list(left.values_list("player", flat=True)[:ROWS_IN_A_CHUNK]):
            if board.visibility == "private":
                _keep_hidden(user_ids)
            _remove_events(board, season_id, user_ids, blanked, pause)
            _remove_pruned(board, season_id, user_ids)
            done += left.filter(player__in=user_ids).delete()[0]
            pause()
    _remove(deleted_boards().filter(pk=board.pk), pause)


def take_out_of_voids(board: Board) -> None:
    """Deletes the voids that touch only this deleted board. The others forget its seasons."""
    gone = set(_season_ids(board))
    voids = Void.objects.values_list("pk", "season_ids").iterator()
    for pk, season_ids in [void for void in voids if not gone.isdisjoint(void[1])]:
        if kept := sorted(set(season_ids) - gone):
            Void.objects.filter(pk=pk).update(season_ids=kept)
        else:
            Void.objects.filter(pk=pk).delete()


def _season_ids(board: Board) -> list[int]:
    return list(Season._base_manager.filter(board=board).values_list("pk", flat=True))


@sql.atomic()
def _keep_hidden(user_ids: Sequence[str]) -> None:
    """Marks those whom only their standings on this private board keep from the public."""
    locked = Player.objects.filter(pk__in=user_ids).order_by("pk").select_for_update()
    players = set(locked.values_list("pk", flat=True))
    elsewhere = Standing.objects.filter(player__in=user_ids, season__deleted=False)
    players -= set(elsewhere.values_list("player", flat=True).distinct())
    HiddenPlayer.objects.bulk_create(map(HiddenPlayer, players), ignore_conflicts=True)


def _remove_events(
    board: Board,
    season_id: int,
    user_ids: Sequence[str],
    blanked: set[int],
    pause: Callable[[], None],
) -> None:
    """By way of the players, since the ledger has no index on the board or the season.

    An erasure finds a player's journal entries by their events, so those are blanked first.
    `blanked` has the times of receipt for which that is done.
    """
    events = Event.objects.filter(player__in=user_ids, season=season_id)
    while chunk := list(events.values_list("pk", "received_at")[:ROWS_IN_A_CHUNK]):
        ids, times = zip(*chunk, strict=True)
        blanked.update(retention.blank_board(board.pk, set(times) - blanked))
        voided = VoidedEvent.objects.filter(player__in=user_ids, season_id=season_id)
        voided.filter(ledger_id__range=(min(ids), max(ids))).delete()
        Event.objects.filter(pk__in=ids).delete()
        if len(chunk) == ROWS_IN_A_CHUNK:
            pause()


def _remove_pruned(board: Board, season_id: int, user_ids: Sequence[str]) -> None:
    """By way of the players too."""
    PrunedTally.objects.filter(player__in=user_ids, season_id=season_id).delete()
    PrunedRows.objects.filter(player__in=user_ids, season_id=season_id).delete()
    PrunedIds.objects.filter(player__in=user_ids, board_id=board.pk).delete()


def links_to(model: type[models.Model]) -> list["models.ForeignKey[Any]"]:
    """The foreign keys, in whichever app, whose rows go when the row that they point at does."""
    relations = model._meta.get_fields(include_hidden=True)
    keys: list[Any] = [
        each.field for each in relations if isinstance(each, models.ForeignObjectRel)
    ]
    return [
        key
        for key in keys
        if key.model not in (model, Event) and key.remote_field.on_delete is not models.SET_NULL
    ]


def _remove(rows: QuerySet[Any], pause: Callable[[], None]) -> None:
    """Deletes the rows, after those that point at them."""
    while ids := list(rows.values_list("pk", flat=True)[:ROWS_IN_A_CHUNK]):
        _remove_dependants(rows.model, ids, pause)
        rows.filter(pk__in=ids).delete()
        # A job that had begun before the deletion may have added some meanwhile.
        _remove_dependants(rows.model, ids, pause)
        pause()


def _remove_dependants(
    model: type[models.Model], ids: list[int], pause: Callable[[], None]
) -> None:
    for key in links_to(model):
        if links_to(key.model):
            _remove(key.model._base_manager.filter(**{f"{key.name}__in": ids}), pause)
        else:
            while sql.delete_some(key.model._meta.db_table, key.column, ids, ROWS_IN_A_CHUNK):
                pause()
