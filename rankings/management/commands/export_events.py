from argparse import ArgumentParser
from datetime import UTC, datetime
from typing import Any, get_args

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.management.base import RostrumCommand
from rankings.management.printing import print_export
from rankings.moderation.ledger import EventFilter
from rankings.moderation.pruned_events import last_pruned, shown_time
from rankings.pruning.exporting import Format, export_events


def time(text: str) -> datetime:
    given = datetime.fromisoformat(text)
    return given if given.tzinfo else given.replace(tzinfo=UTC)


class Command(RostrumCommand):
    help = "Print the ledger's events, oldest first, as they are at one moment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", help="Default: all")
        parser.add_argument("--season", help="A name, or previous. Needs --board. Default: all")
        parser.add_argument("--since", type=time, help="Received from this date or time on, in UTC")
        parser.add_argument("--until", type=time, help="Received before this")
        parser.add_argument("--format", choices=get_args(Format), default="csv")

    def handle(self, **flags: Any) -> None:
        try:
            wanted = EventFilter(**{n: flags[n] for n in ("board", "season", "since", "until")})
        except ValueError as error:
            raise Refusal("invalid", str(error)) from None
        # Or pruning could take events before the export reaches them.
        with sql.snapshot():
            pieces = export_events(wanted, flags["format"])
            if last := last_pruned(wanted):
                note = f"Pruned events, received up to {shown_time(last)}, are left out."
                self.stderr.write(note, style_func=str)
            print_export(pieces, self.stdout)
