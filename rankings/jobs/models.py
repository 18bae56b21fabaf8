"""The runs of jobs, and the lease on the scheduler."""

from datetime import datetime
from typing import Literal

from django.db import models
from django.utils import timezone

State = Literal["waiting", "running", "done", "failed"]


class Run(models.Model):
    """One run of a job. This row is the truth; a message in the broker only points to it."""

    job = models.CharField(max_length=50)
    arguments = models.JSONField(default=dict)
    asked_by = models.CharField(max_length=200, blank=True)
    asked_at = models.DateTimeField(default=timezone.now)
    # A digest of the job and its arguments, in one column until the run starts and in the other
    # until it ends. Both are unique, so of each kind one run waits and one runs at most.
    waiting_as = models.CharField(max_length=32, null=True, blank=True, unique=True)
    running_as = models.CharField(max_length=32, null=True, blank=True, unique=True)
    # Each claim raises this, which tells a runner that was given up for dead to stop.
    attempts = models.PositiveIntegerField(default=0)
    # The last that finished a part before it had to stop. Only those after it count as failures.
    last_useful_attempt = models.PositiveIntegerField(default=0, db_default=0)
    held_until = models.DateTimeField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    finished_at = models.DateTimeField(null=True, db_index=True)
    failed = models.BooleanField(default=False)
    outcome = models.TextField(blank=True)

    class Meta:
        verbose_name = "job"
        indexes = [models.Index(fields=["job", "id"], name="run_by_job")]

    def __str__(self) -> str:
        return f"{self.job} {self.pk}"

    @property
    def state(self) -> State:
        if self.finished_at:
            return "failed" if self.failed else "done"
        return "running" if self.is_held(timezone.now()) else "waiting"

    def is_held(self, now: datetime) -> bool:
        return self.held_until is not None and self.held_until > now


class ScheduleLease(models.Model):
    """One row, which names the worker that keeps the schedule."""

    holder = models.CharField(max_length=100)
    held_until = models.DateTimeField()

    def __str__(self) -> str:
        return self.holder
