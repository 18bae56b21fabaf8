from argparse import ArgumentParser
from typing import Any

from rankings.api.keys import SCOPES, create_key, warnings_for
from rankings.audit.audit_trail import COMMAND_LINE
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Create an API key and print it. Only its hash is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="Who uses it; the ledger shows this")
        parser.add_argument(
            "--scope", action="append", choices=SCOPES, help="May be repeated (default: write)"
        )
        parser.add_argument(
            "--board",
            action="append",
            help="A slug or a pattern such as 'track-*'; may be repeated",
        )

    def handle(self, name: str, scope: list[str] | None, board: list[str] | None, **_: Any) -> None:
        warnings = warnings_for(name, board or [])
        self.stdout.write(create_key(name, scope or ["write"], board or [], COMMAND_LINE))
        for warning in warnings:
            self.stderr.write(f"Warning: {warning}")
