"""The jobs as `rostrum serve` runs them, where there is no Celery broker."""

import subprocess
import threading
from contextlib import suppress

from django.conf import settings
from django.db import connection
from django.utils import timezone

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.jobs import child
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs
from rankings.jobs.running import LEASE_TIME, JobRunner, Slots, update_if_still_ours
from rankings.jobs.schedule import TICK_SECONDS, Scheduler
from rankings.parts import taking


def start_if_there_is_no_broker(stopping: threading.Event) -> None:
    """Starts the schedule. It needs no lease, since only one process can claim each run."""
    if settings.CELERY_BROKER_URL:
        return
    scheduler, slots, taking_parts = Scheduler(), Slots(), threading.Lock()

    def perform(run: Run) -> None:
        try:
            if all_jobs()[run.job].short:
                JobRunner(run, stopping).run_to_end()
            else:
                _in_a_process_of_its_own(run)
        finally:
            slots.release(run)
            connection.close()

    def take_parts() -> None:
        with taking_parts, child.start("parts") as process:
            process.wait()

    def tick() -> None:
        for run in scheduler.tick():
            if slots.take(run):
                threading.Thread(target=perform, args=(run,), daemon=True).start()
        if not taking_parts.locked() and taking.is_any_free():
            threading.Thread(target=take_parts, daemon=True).start()

    repeat(tick, TICK_SECONDS, stopping, "schedule jobs")


def _in_a_process_of_its_own(run: Run) -> None:
    """Runs a long job in a child. In a thread it would compete with requests for the GIL."""
    with child.start("run", run.pk, run.attempts) as process:
        # On a busy machine it may need longer than one lease to start, and to renew it by itself.
        while not _ends_within(process, LEASE_TIME.total_seconds() / 2):
            with suppress(*sql.OUTAGES):
                update_if_still_ours(run, held_until=timezone.now() + LEASE_TIME)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None
