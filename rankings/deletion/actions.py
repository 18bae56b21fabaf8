"""Deleting a board.

Its row and its seasons' stay, marked `deleted`, until the job has removed all that refers to them.
`Board.objects`, `Season.objects` and the catalog leave them out, and the slug is free at once.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog
from rankings.core.progress import no_progress
from rankings.core.refusals import Refusal
from rankings.deletion import purging
from rankings.files import import_lock, undoing
from rankings.files.models import DIGEST_BYTES, Import
from rankings.index.journal import Change
from rankings.index.stores import rank_store
from rankings.webhooks.models import Delivery
from seasons.models import Board


def delete_board(slug: str, actor: str, reason: str = "") -> None:
    """Waits for the writes in flight, and for an import that is running on the board."""
    known = catalog.current(slug).board
    changes: list[Change] = []
    with undoing.exclusively([slug], no_progress) as is_held, _changing(known, changes) as board:
        _require_no_teams(board)
        live = list(board.seasons.filter(revision=0))
        changes += [Change("board.deleted", board.pk, s.pk, revision=board.revision) for s in live]
        changes.append(Change("board.deleted", gone=(slug,)))
        # One more edit stops the making of a final table.
        board.seasons.update(deleted=True, edits=F("edits") + 1)
        _take_out_of_imports(slug)
        messages = Delivery.objects.filter(event__startswith="season.")
        messages.filter(subject__startswith=f"{slug} ").delete()
        audit_trail.record(actor, "delete board", f"{slug}: with all its data", reason)
        # No request can name this slug, and no other board has it.
        board.slug, board.deleted = f"~{board.pk}", True
        import_lock.require(is_held)
    catalog.refresh([slug])
    for season in live:
        rank_store().drop(season)
    purging.take_out_of_voids(board)


@contextmanager
def _changing(known: Board, changes: list[Change]) -> Iterator[Board]:
    """A team board changes with its source, whose writers must stop moving its teams."""
    with board_actions.changing(known.teams_of or known.slug, changes) as changed:
        board = Board.objects.select_for_update().filter(pk=known.pk).first()
        if board is None:
            raise catalog.unknown_board(known.slug)
        if board == changed:
            yield changed
            return
        board.revision += 1
        yield board
        board.save()
        changes.append(Change("board", board.pk, revision=board.revision))


def _require_no_teams(board: Board) -> None:
    """It does not name the team board, which may be private."""
    if board.team_boards().exists():
        why = f"{board.slug!r} is the teams_of of another board. Delete that one first"
        raise Refusal("board_conflict", why, "board")


def _take_out_of_imports(slug: str) -> None:
    """So that the same file is new to a board that is made again under this slug."""
    for record in Import.objects.on_boards([slug]):
        record.boards.remove(slug)
        record.digest = secrets.token_bytes(DIGEST_BYTES)
        record.save(update_fields=["boards", "digest"])
