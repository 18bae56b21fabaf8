from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.management.base import RostrumCommand
from rankings.tokens.signing import REPLACING_ENDS, replace_secret


class Command(RostrumCommand):
    help = "Replace the secret that signs players' tokens, which ends all of them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="Go ahead; it cannot be undone")
        parser.add_argument("--reason", default="", help="Kept in the audit trail")

    def handle(self, yes: bool, reason: str, **_: Any) -> None:
        if not yes:
            raise CommandError(f"{REPLACING_ENDS} Add --yes to go ahead.")
        replace_secret(COMMAND_LINE, reason)
        self.stdout.write("The secret is replaced, and every earlier token has ended.")
