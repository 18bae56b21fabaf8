"""Queues periodic jobs when they are due. While none is, it only reads."""

import logging
import os
import secrets
import socket
import time
from collections.abc import Callable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from rankings.core import sql
from rankings.jobs.models import Run, ScheduleLease
from rankings.jobs.registry import Job, all_jobs
from rankings.jobs.running import LEASE_TIME, claimable_runs, run_here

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


class Lease:
    """Picks the one Celery worker that runs the scheduler. Another takes over if it lapses."""

    def __init__(self) -> None:
        self._name = f"{socket.gethostname()[:70]} {os.getpid()} {secrets.token_hex(4)}"

    def acquire(self) -> bool:
        """Takes or renews the lease, unless another worker has it."""
        now = timezone.now()
        ours = {"holder": self._name, "held_until": now + LEASE_TIME}
        lease, _ = ScheduleLease.objects.get_or_create(pk=1, defaults=ours)
        left = lease.held_until - now
        if lease.holder == self._name and left > LEASE_TIME / 2:
            return True
        if lease.holder != self._name and lease.held_until > now:
            return False
        ours_or_lapsed = Q(holder=self._name) | Q(held_until__lte=now)
        return bool(ScheduleLease.objects.filter(ours_or_lapsed).update(**ours))

    def release(self) -> None:
        ScheduleLease.objects.filter(holder=self._name).delete()


def has_worker() -> bool:
    """Whether some worker is running the scheduler."""
    return ScheduleLease.objects.filter(held_until__gt=timezone.now()).exists()


def run_what_is_due() -> None:
    """Runs, here and now, every job that is due or has been asked for."""
    for run in Scheduler().tick():
        run_here(run)
