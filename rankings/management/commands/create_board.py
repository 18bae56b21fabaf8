from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.boards.board_actions import create_board
from rankings.management import board_flags
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Create a board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        board_flags.add_flags(parser)

    def handle(self, slug: str, **flags: Any) -> None:
        board = create_board(slug, board_flags.options_from(flags), COMMAND_LINE)
        self.stdout.write(f"Created board {slug}: {board_flags.summary(board)}.")
