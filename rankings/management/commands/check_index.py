from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.management import CommandError

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.consistency.actions import check_now
from rankings.consistency.check import Check
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Compare the ledger, the standings and Redis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--repair", action="store_true", help="Remake what differs")

    def handle(self, repair: bool, **_: Any) -> None:
        check = self._check(partial(check_now, COMMAND_LINE, repair=repair))
        if check.differences and repair:
            self.stdout.write("Repaired. Checking again.")
            check = self._check(lambda progress: Check(progress=progress).run())
        if check.differences:
            advice = "" if repair else " Run `rostrum check_index --repair`."
            raise CommandError(f"Differences found: {check.differences:,}.{advice}")
        self.stdout.write(f"Checked {check.standings_checked:,} standings: no differences.")

    def _check(self, run: Callable[..., Check]) -> Check:
        with self.showing_progress("Checking") as progress:
            check = run(progress=progress)
        for difference in check.examples:
            self.stdout.write(str(difference))
        return check
