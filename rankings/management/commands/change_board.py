from argparse import ArgumentParser
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.boards.board_actions import change_board
from rankings.management import board_flags
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Change a board's options. An empty value clears one, as in --reward ''."

    def add_arguments(self, parser: ArgumentParser) -> None:
        board_flags.add_flags(parser)

    def handle(self, slug: str, **flags: Any) -> None:
        board = change_board(slug, board_flags.options_from(flags), COMMAND_LINE)
        self.stdout.write(f"Changed board {slug}: {board_flags.summary(board)}.")
        if board.earlier_splits:
            self.stdout.write("A running server builds the new split, and then changes over to it.")
