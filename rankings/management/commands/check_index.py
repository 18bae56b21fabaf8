from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.consistency.actions import check_now
from rankings.management.split_base import SplitCommand


class Command(SplitCommand):
    help = "Compare the ledger, the standings and the rank store."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--repair", action="store_true", help="Remake what differs")

    def handle(self, repair: bool, processes: int, **_: Any) -> None:
        with self.working("Checking", processes) as progress:
            report = check_now(COMMAND_LINE, repair=repair, progress=progress)
        for example in report.examples:
            self.stdout.write(example)
        if report.left:
            advice = "" if repair else " Run `rostrum check_index --repair`."
            raise CommandError(report.summary + advice)
        self.stdout.write(report.summary)
