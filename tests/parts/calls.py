"""Runs a job in short calls, as Lambda does."""

from itertools import count

from rankings.jobs.running import run_here
from rankings.parts.models import Part


class ShortCall:
    """Stops a runner at its fifth report of progress, as the end of a Lambda call does."""

    def __init__(self):
        self._reports = count(1)

    def is_set(self):
        return next(self._reports) >= 5


def run_in_short_calls(run, between=lambda: None):
    while not run.finished_at:
        run_here(run, ShortCall())
        run.refresh_from_db()
        between()
    assert not Part.objects.exists()
