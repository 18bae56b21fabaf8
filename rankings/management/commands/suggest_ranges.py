from argparse import ArgumentParser
from typing import Any

from rankings.management.base import RostrumCommand
from rankings.queries.positions import even_boundaries
from seasons.models import DEFAULT_BOARD


class Command(RostrumCommand):
    help = "Print boundaries for --score-ranges that divide a board's players evenly."
    reads_ranks = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", default=DEFAULT_BOARD)
        parser.add_argument("--season", help="The current one if left out")
        parser.add_argument("--ranges", type=int, default=4, help="How many, at most")

    def handle(self, board: str, season: str | None, ranges: int, **_: Any) -> None:
        self.stdout.write(",".join(map(str, even_boundaries(board, season, ranges))))
