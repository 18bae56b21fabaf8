from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.intake import dead_letters
from rankings.management.queue_base import QueueCommand


class Command(QueueCommand):
    help = "Count the messages that were set aside. Those that are refused again stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--code", help="Only those with this code; maybe_counted must be named")
        parser.add_argument("--late", action="store_true", help="Enter seasons that have closed")

    def handle(self, code: str | None, late: bool, **_: Any) -> None:
        outcomes = dead_letters.replay(code, COMMAND_LINE, late=late)
        self.stdout.write(f"Messages counted: {outcomes.pop('', 0):,}.")
        if outcomes:
            kinds = ", ".join(f"{count:,} as {kind}" for kind, count in outcomes.most_common())
            raise CommandError(f"Refused again: {kinds}. `rostrum list_dead_letters` says why.")
