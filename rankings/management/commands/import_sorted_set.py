from argparse import ArgumentParser
from typing import Any

from rankings.files.sorted_sets import SortedSet
from rankings.files.versions import default_board
from rankings.management.import_base import ImportCommand


class Command(ImportCommand):
    help = "Import a Redis sorted set whose members are user ids."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", help="Such as redis://localhost:6379/0")
        parser.add_argument("key")
        parser.add_argument("--names", metavar="KEY", help="A hash from members to their names")
        super().add_arguments(parser)

    def handle(self, url: str, key: str, names: str | None, **options: Any) -> None:
        board = options["board"] or default_board(options["replace"])
        source = SortedSet(url, key, board, options["season"], names, options["group"])
        self.run_import(source, **options)
