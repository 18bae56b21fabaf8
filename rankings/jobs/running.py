"""Claims a run and carries it out. A runner whose lease lapses loses the run to another."""

import logging
import threading
from contextlib import suppress
from typing import Any, Protocol

from django.db import IntegrityError
from django.db.models import Q
from django.utils import timezone

from rankings.core import sql
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs
from rankings.parts import plans, taking
from rankings.parts.taking import LEASE_TIME as LEASE_TIME

logger = logging.getLogger(__name__)

# A job that keeps killing its runner must not go on doing so.
MOST_ATTEMPTS = 10
RUNS_KEPT = 100
LONG_SLOTS, SHORT_SLOTS = 3, 4


class Interrupted(BaseException):
    """Stops a job. It is no Exception, so a job that carries on after errors lets it through."""


class Stopping(Protocol):
    """Says when a runner must hand its run back. A `threading.Event` is one."""

    def is_set(self) -> bool: ...


def claimable_runs() -> list[Run]:
    """The runs that nobody holds, and that no other run of their kind is ahead of."""
    unfinished = list(Run.objects.filter(finished_at=None).order_by("pk"))
    now, running = timezone.now(), {run.running_as for run in unfinished if run.running_as}
    return [
        run
        for run in unfinished
        if run.job in all_jobs() and not run.is_held(now) and run.waiting_as not in running
    ]


def claim(run: Run) -> bool:
    """Takes the lease on a run. Of all who try at once, one succeeds."""
    now = timezone.now()
    as_we_saw_it = Run.objects.filter(pk=run.pk, attempts=run.attempts, finished_at=None)
    try:
        won = as_we_saw_it.filter(Q(held_until=None) | Q(held_until__lte=now)).update(
            attempts=run.attempts + 1,
            held_until=now + LEASE_TIME,
            running_as=run.running_as or run.waiting_as,
            waiting_as=None,
        )
    except IntegrityError:
        return False
    run.attempts += won
    return bool(won)


def update_if_still_ours(run: Run, **fields: Any) -> bool:
    """Saves the fields, unless another runner has claimed the run since."""
    return bool(Run.objects.filter(pk=run.pk, attempts=run.attempts).update(**fields))


def run_here(run: Run, stopping: Stopping | None = None) -> None:
    """Carries out a run in this thread, unless another runner has claimed it."""
    if claim(run):
        JobRunner(run, stopping or threading.Event()).run_to_end()


def take_parts(stopping: Stopping) -> None:
    """Helps with any long work that has been split, until no part is free."""

    def stop_if_asked(done: int, total: int) -> None:
        if stopping.is_set():
            raise Interrupted

    with suppress(Interrupted):
        stop_if_asked(0, 0)
        taking.take_free_parts(stop_if_asked)


class Slots:
    """Limits the runs of one process. Short jobs have slots that long ones cannot fill."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._short: set[int] = set()
        self._long: set[int] = set()

    def take(self, run: Run) -> bool:
        """Claims the run if there is room for it."""
        short = all_jobs()[run.job].short
        taken, most = (self._short, SHORT_SLOTS) if short else (self._long, LONG_SLOTS)
        with self._lock:
            if run.pk in taken or len(taken) >= most or not claim(run):
                return False
            taken.add(run.pk)
            return True

    def release(self, run: Run) -> None:
        with self._lock:
            self._short.discard(run.pk)
            self._long.discard(run.pk)


class JobRunner:
    """One attempt at a claimed run."""

    def __init__(self, run: Run, stopping: Stopping) -> None:
        self._run = run
        self._stopping = stopping
        self._lost = False
        self._plan = f"run {run.pk}"

    def run_to_end(self) -> None:
        try:
            self._attempt()
        except sql.OUTAGES as error:
            # The lease runs out, and the run starts again once the database is back.
            sql.disconnect()
            logger.warning("The job %s lost the database: %s", self._run.job, error)

    def _attempt(self) -> None:
        headway = threading.Event()
        try:
            with (
                taking.sending_heartbeats(self._renew_lease),
                plans.resumable_as(self._plan),
                plans.noting_headway(headway.set),
            ):
                outcome, failed = self._work()
            self._finish(outcome, failed)
        except Interrupted:
            if headway.is_set():
                self._save(last_useful_attempt=self._run.attempts)
            self._save(held_until=None)

    def _work(self) -> tuple[str, bool]:
        run = self._run
        if run.attempts - run.last_useful_attempt > MOST_ATTEMPTS:
            return f"Given up after being cut short {MOST_ATTEMPTS} times.", True
        try:
            return all_jobs()[run.job].work(self._note_progress, **run.arguments) or "", False
        except sql.OUTAGES:
            raise
        except plans.Withdrawn:
            # The next attempt lists the parts again.
            raise Interrupted from None
        except (Refusal, CannotAnswer) as reason:
            logger.warning("The job %s failed: %s", run.job, reason)
            return str(reason), True
        except Exception as error:
            logger.exception("The job %s failed", run.job)
            return f"{type(error).__name__}: {error}", True

    def _note_progress(self, done: int, total: int) -> None:
        """Keeps progress for the heartbeat to save, since the job may be in a transaction."""
        self._run.done, self._run.total = done, total
        if self._lost or self._stopping.is_set():
            raise Interrupted

    def _renew_lease(self) -> None:
        self._lost = not self._save(held_until=timezone.now() + LEASE_TIME)

    def _finish(self, outcome: str, failed: bool) -> None:
        if self._save(finished_at=timezone.now(), running_as=None, outcome=outcome, failed=failed):
            plans.forget(self._plan)
        past = Run.objects.filter(job=self._run.job).exclude(finished_at=None)
        with suppress(IndexError):
            past.filter(pk__lte=past.order_by("-pk")[RUNS_KEPT].pk).delete()

    def _save(self, **fields: Any) -> bool:
        run = self._run
        return update_if_still_ours(run, done=run.done, total=run.total, **fields)
