"""Ends a change of a board's `partitions` or `score_ranges`."""

from collections.abc import Callable

from django.db.models import F

from rankings.core import sql
from rankings.index import journal
from rankings.index.journal import Change, JournalEntry
from seasons.models import Board


def forget_earlier_splits(
    board: Board, before_commit: Callable[[], None] = lambda: None
) -> JournalEntry | None:
    """For a board whose live seasons all have the new split. None if it has changed since."""
    with sql.atomic():
        unchanged = Board.objects.filter(pk=board.pk, revision=board.revision)
        if not unchanged.update(earlier_splits=[], revision=F("revision") + 1):
            return None
        before_commit()
        return journal.append([Change("board", board.pk, revision=board.revision + 1)])
