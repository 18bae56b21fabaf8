"""The Celery app: a task for each job, and a schedule that starts and stops with a worker.

The scheduler replaces Celery's beat, of which only one may run, and which fires by the
clock's tick rather than by what is due.
"""

# ruff: noqa: E402
import os
import threading
import time
from contextlib import suppress
from typing import Any

import django
from celery import Celery, signals
from django.conf import settings
from django.db import connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard_site.settings")
django.setup()

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.index import reconciler
from rankings.intake.connections import BrokerConnection
from rankings.jobs import running
from rankings.jobs.models import Run
from rankings.jobs.registry import Job, all_jobs
from rankings.jobs.schedule import TICK_SECONDS, Lease, Scheduler

# A message can be lost, or reach a worker that has no room, so it is sent until a run is taken.
RESEND_SECONDS = 3

app = Celery("rostrum", broker=settings.CELERY_BROKER_URL, fixups=[])
app.amqp.Connection = BrokerConnection
app.conf.update(
    task_default_queue="rostrum.jobs",
    task_ignore_result=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_pool="threads",
    # One more than can be busy, to turn away what there is no room for.
    worker_concurrency=running.LONG_SLOTS + running.SHORT_SLOTS + 1,
)

_stopping = threading.Event()
_slots = running.Slots()
_lease = Lease()


def _add_task(job: Job) -> None:
    """Registers the job's task, which takes a run's id, or the arguments for a new run."""

    @app.task(name=f"rostrum.{job.name}")
    def task(run_id: int | None = None, **arguments: Any) -> None:
        try:
            run = Run.objects.filter(pk=run_id).first() if run_id else job.ask(**arguments)
            if run and _slots.take(run):
                try:
                    running.JobRunner(run, _stopping).run_to_end()
                finally:
                    _slots.release(run)
        finally:
            connection.close()


for _job in all_jobs().values():
    _add_task(_job)


class _Dispatcher:
    def __init__(self) -> None:
        self._scheduler = Scheduler()
        self._sent_at: dict[int, float] = {}

    def tick(self) -> None:
        if not _lease.acquire():
            return
        now = time.monotonic()
        self._sent_at = {pk: at for pk, at in self._sent_at.items() if now - at < RESEND_SECONDS}
        for run in self._scheduler.tick():
            if run.pk not in self._sent_at:
                app.send_task(f"rostrum.{run.job}", [run.pk])
                self._sent_at[run.pk] = now


@signals.worker_ready.connect
def _start_the_schedule(**_: Any) -> None:
    reconciler.start(_stopping)
    repeat(_Dispatcher().tick, TICK_SECONDS, _stopping, "schedule jobs")
    repeat(lambda: running.take_parts(_stopping), TICK_SECONDS, _stopping, "take parts")


@signals.worker_shutting_down.connect
def _interrupt_jobs(**_: Any) -> None:
    _stopping.set()


@signals.worker_shutdown.connect
def _hand_over_the_schedule(**_: Any) -> None:
    with suppress(*sql.OUTAGES):
        _lease.release()


@signals.setup_logging.connect
def _keep_the_site_s_logging(**_: Any) -> None:
    """Stops Celery from replacing the site's logging, merely by receiving the signal."""
