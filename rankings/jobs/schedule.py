"""Queues periodic jobs when they are due. While none is, it only reads."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from rankings.core import sql
from rankings.jobs.models import Run
from rankings.jobs.registry import Job, all_jobs
from rankings.jobs.running import claimable_runs, run_here

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
BACKOFF_AFTER_FAILURE = timedelta(seconds=30)


class Scheduler:
    """Queues each periodic job when it is due."""

    def __init__(self) -> None:
        self._next_check: dict[str, float] = {}

    def tick(self) -> list[Run]:
        """Queues what is due, and returns the runs that need a runner."""
        now = time.monotonic()
        for job in all_jobs().values():
            if job.due and now >= self._next_check.get(job.name, 0):
                self._next_check[job.name] = now + job.every
                _ask_if_due(job, job.due)
        return claimable_runs()


def _ask_if_due(job: Job, due: Callable[[], bool]) -> None:
    try:
        if due() and not _is_running_or_backing_off(job):
            job.ask()
    except sql.OUTAGES:
        raise
    except Exception:
        logger.exception("Cannot tell whether the job %s is due", job.name)


def _is_running_or_backing_off(job: Job) -> bool:
    last = Run.objects.filter(job=job.name).last()
    if last is None or last.finished_at is None:
        return last is not None
    return last.failed and timezone.now() < last.finished_at + BACKOFF_AFTER_FAILURE


def run_what_is_due() -> None:
    """Runs, here and now, every job that is due or has been asked for."""
    for run in Scheduler().tick():
        run_here(run)
