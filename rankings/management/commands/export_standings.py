from argparse import ArgumentParser
from decimal import Decimal, InvalidOperation
from typing import Any, get_args

from rankings.core import visibility
from rankings.files.exporting import ExportQuery, Format, export_standings
from rankings.files.undoing import roll_back_dead
from rankings.management.base import RostrumCommand
from rankings.management.printing import print_export
from seasons.models import DEFAULT_BOARD


def percentage(text: str) -> Decimal:
    try:
        return Decimal(text.removesuffix("%"))
    except InvalidOperation:
        raise ValueError(text) from None


class Command(RostrumCommand):
    help = "Print a season's standings, as they are at one moment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", default=DEFAULT_BOARD, help="Default: %(default)s")
        parser.add_argument("--season", help="A name, or previous. Default: the current one")
        parser.add_argument("--group", help="Only this group. Default: all, each ranked by itself")
        parser.add_argument(
            "--top", type=int, metavar="N", help="Only the ranks up to N, with all who share them"
        )
        parser.add_argument(
            "--top-percent",
            type=percentage,
            metavar="P",
            help="Only the ranks up to ceil(total * P / 100), with all who share them",
        )
        parser.add_argument("--format", choices=get_args(Format), default="csv")
        parser.add_argument(
            "--wait",
            type=float,
            default=30,
            metavar="SECONDS",
            help="How long to wait for a table that is out of date. Default: %(default)s",
        )

    def handle(self, board: str, season: str | None, wait: float, **flags: Any) -> None:
        query = ExportQuery(**{name: flags[name] for name in ExportQuery.__struct_fields__})
        # With no server running, nothing else would.
        roll_back_dead()
        with export_standings(
            board, season, query, viewer=visibility.STAFF, wait_seconds=wait
        ) as export:
            about = f"{export.season}: {export.state}, revision {export.revision}."
            self.stderr.write(about, style_func=str)
            print_export(export.pieces, self.stdout)
