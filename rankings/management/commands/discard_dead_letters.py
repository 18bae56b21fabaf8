from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.intake import dead_letters
from rankings.management.queue_base import QueueCommand


class Command(QueueCommand):
    help = "Delete for good the messages that were set aside with one code."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--code", required=True, help="As list_dead_letters shows it")

    def handle(self, code: str, **_: Any) -> None:
        self.stdout.write(f"Messages discarded: {dead_letters.discard(code, COMMAND_LINE):,}.")
