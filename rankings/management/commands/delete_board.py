import sys
from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.deletion.actions import delete_board
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Delete a board with all its seasons and scores. This cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--yes", action="store_true", help="Do not ask first, on a terminal")
        parser.add_argument("--reason", default="", help="Kept in the audit trail")

    def handle(self, slug: str, yes: bool, reason: str, **flags: Any) -> None:
        catalog.current(slug)
        question = f"Every score on {slug} will be lost. Type its slug to go on: "
        if not yes and sys.stdin.isatty() and input(question).strip() != slug:
            raise Refusal("invalid", "Nothing was deleted.")
        delete_board(slug, COMMAND_LINE, reason)
        self.stdout.write(f"Deleted board {slug}. A running server or worker removes its data.")
