"""What the commands share whose work is split into parts."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.core.management import CommandError

from rankings.core.progress import Progress
from rankings.jobs import child
from rankings.management.base import RostrumCommand

MOST_PROCESSES = 64


class SplitCommand(RostrumCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--processes",
            type=int,
            default=1,
            metavar="N",
            help="Work in N processes, beside any servers and workers that are running (default 1)",
        )

    @contextmanager
    def working(self, title: str, processes: int) -> Iterator[Progress]:
        """Shows progress, and has the other processes take parts until the block ends."""
        if not 1 <= processes <= MOST_PROCESSES:
            raise CommandError(f"--processes must be from 1 to {MOST_PROCESSES}.")
        with ExitStack() as children, self.showing_progress(title) as progress:
            for _ in range(processes - 1):
                children.enter_context(child.start("parts-until-stopped"))
            yield progress
