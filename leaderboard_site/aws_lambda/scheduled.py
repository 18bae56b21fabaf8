"""The handler for a schedule: it mends Redis and runs the jobs, for as long as its call allows.

Calls may overlap. Each piece of work has a lease, which is given back when a call stops early.
"""

import logging
from contextlib import suppress

from django.db import close_old_connections

from leaderboard_site.aws_lambda import calls
from rankings.core.refusals import CannotAnswer
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs
from rankings.jobs.running import Interrupted, run_here, take_parts
from rankings.jobs.schedule import Scheduler

logger = logging.getLogger(__name__)

# For the step under way when time is up. Webhooks to a slow receiver take 40 seconds.
SECONDS_TO_STOP = 60


def handler(event: object, context: calls.Context) -> dict[str, bool]:
    """Returns as soon as nothing is due, and says whether it ran out of time before that."""
    close_old_connections()
    calls.check_schema()
    seconds = calls.seconds_left(context)
    deadline = calls.Deadline(seconds - min(SECONDS_TO_STOP, seconds / 2))
    with suppress(Interrupted):
        _work(deadline)
    return {"out_of_time": deadline.is_set()}


def _work(deadline: calls.Deadline) -> None:
    """Looks at the schedule again after each job, since an archive makes its webhook due.

    A job has one turn in a call, or one that stays due would keep the call going to its limit.
    """
    had_a_turn: set[tuple[str, str]] = set()
    while True:
        _mend_redis(deadline)
        waiting = [run for run in Scheduler().tick() if _kind(run) not in had_a_turn]
        if not waiting:
            take_parts(deadline)
            return
        # Short jobs first, and last those that have already used up a call.
        run = min(waiting, key=lambda run: (not all_jobs()[run.job].short, run.attempts))
        had_a_turn.add(_kind(run))
        run_here(run, deadline)
        if deadline.is_set():
            return


def _kind(run: Run) -> tuple[str, str]:
    return run.job, repr(run.arguments)


def _mend_redis(deadline: calls.Deadline) -> None:
    """The jobs go on without it."""
    try:
        calls.catch_up(deadline)
        calls.store.repair(deadline.progress)
    except CannotAnswer as reason:
        logger.warning("Cannot repair the rank store: %s", reason)
