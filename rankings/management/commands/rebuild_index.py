from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.consistency.actions import rebuild_now
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Rebuild Redis or Cassandra from the database, while it goes on serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", help="Only this board")

    def handle(self, board: str | None, **_: Any) -> None:
        with self.showing_progress("Rebuilding") as progress:
            outcome = rebuild_now(COMMAND_LINE, board=board or "", progress=progress)
        self.stdout.write(outcome)
