from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.consistency.actions import check_now
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Compare the ledger, the standings and the rank store."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--repair", action="store_true", help="Remake what differs")

    def handle(self, repair: bool, **_: Any) -> None:
        with self.showing_progress("Checking") as progress:
            report = check_now(COMMAND_LINE, repair=repair, progress=progress)
        for example in report.examples:
            self.stdout.write(example)
        if report.left:
            advice = "" if repair else " Run `rostrum check_index --repair`."
            raise CommandError(report.summary + advice)
        self.stdout.write(report.summary)
