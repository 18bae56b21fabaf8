from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from rankings.files.moving import fill_index, move_to_mysql
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Copy everything from the embedded database to the empty one at DATABASE_URL."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--from",
            dest="source",
            type=Path,
            default=settings.DATA_DIR / "rostrum.sqlite3",
            metavar="FILE",
            help="Default: the one in the data folder",
        )

    def handle(self, source: Path, **_: Any) -> None:
        with self.showing_progress("Copying") as progress:
            rows = move_to_mysql(source, progress)
        self.stdout.write(f"Copied {rows:,} rows. Keep DATABASE_URL set from now on.")
        with self.showing_progress("Filling the rank store") as progress:
            fill_index(progress)
