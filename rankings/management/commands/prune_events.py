from argparse import ArgumentParser
from typing import Any

from rankings.audit import audit_trail
from rankings.consistency.tasks import prune_journal
from rankings.core import catalog
from rankings.core.progress import no_progress
from rankings.core.refusals import Refusal
from rankings.files.undoing import roll_back_dead
from rankings.management.base import RostrumCommand
from rankings.pruning import sweep
from seasons.models import Board


class Command(RostrumCommand):
    help = "Prune now the events that are older than their board's keep_events."
    # So that it expires no journal entry which the store has yet to replay.
    reads_ranks = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", help="Default: every board that has keep_events")

    def handle(self, board: str | None, **_: Any) -> None:
        if board is not None and not catalog.current(board).board.keep_events:
            advice = f"Set a number of days with `rostrum change_board {board} --keep-events`"
            raise Refusal("invalid", f"Board {board!r} keeps its events for ever. {advice}")
        if not Board.objects.exclude(keep_events=None).exists():
            self.stdout.write("No board has keep_events, so all events are kept.")
            return
        audit_trail.record(audit_trail.COMMAND_LINE, "prune events", board or "every board")
        # Events wait for both of these, and with no server running, nothing else would do them.
        roll_back_dead()
        prune_journal.work(no_progress)
        with self.showing_progress("Pruning") as progress:
            pruned = sweep.prune(board, progress)
        self.stdout.write(f"Events pruned: {pruned:,}.")
        if reasons := sweep.why_held_back(board):
            self.stdout.write(f"Others are old enough, but wait: {', and '.join(reasons)}.")
