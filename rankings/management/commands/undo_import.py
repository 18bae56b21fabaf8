from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.files.undoing import undo, why_not_in_force
from rankings.files.versions import find_import
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Void every score that an import added, and bring back what it replaced."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("import_id", type=int, metavar="ID", help="See list_imports")
        parser.add_argument("--reason", default="", help="Kept in the audit trail")

    def handle(self, import_id: int, reason: str, **_: Any) -> None:
        record = find_import(import_id)
        with self.showing_progress("Voiding") as progress:
            brought_back = undo(record, COMMAND_LINE, reason, progress)
        if brought_back is None:
            self.stdout.write(f"Nothing changed: {why_not_in_force(record)}.")
            return
        self.stdout.write(f"Voided {record}.")
        for earlier in brought_back:
            self.stdout.write(f"Brought back {earlier}.")
