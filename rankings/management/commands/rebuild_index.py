from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.consistency.actions import rebuild_now
from rankings.management.split_base import SplitCommand


class Command(SplitCommand):
    help = "Rebuild Redis or Cassandra from the database, while it goes on serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--board", help="Only this board")

    def handle(self, board: str | None, processes: int, **_: Any) -> None:
        with self.working("Rebuilding", processes) as progress:
            outcome = rebuild_now(COMMAND_LINE, board=board or "", progress=progress)
        self.stdout.write(outcome)
