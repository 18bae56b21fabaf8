"""How an app declares background jobs, in its `tasks.py`.

    @job("Archive seasons", due=any_season_is_due, every=2)
    def archive_seasons(progress: Progress) -> str: ...

    @job("Rebuild the rank store")
    def rebuild_index(progress: Progress, board: str) -> str: ...

    run = rebuild_index.ask(board="main")

A job must be safe to run twice: one that is cut short starts again with the same arguments.
What it returns, or the error that it raises, is shown in the admin.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db import transaction
from django.utils.module_loading import autodiscover_modules

from rankings.jobs.models import Run

Work = Callable[..., str | None]


@dataclass(frozen=True)
class Job:
    """A function that `job` has declared, with when and where it runs."""

    name: str
    title: str
    work: Work
    due: Callable[[], bool] | None
    every: float
    short: bool

    @transaction.atomic
    def ask(self, *, asked_by: str = "", **arguments: Any) -> Run:
        """Queues a run, or joins an equal one that waits. Neither starts before this commits."""
        kind = json.dumps([self.name, arguments], sort_keys=True).encode()
        run, _ = Run.objects.select_for_update().get_or_create(
            waiting_as=hashlib.blake2s(kind, digest_size=16).hexdigest(),
            defaults={"job": self.name, "arguments": arguments, "asked_by": asked_by},
        )
        return run


_jobs: dict[str, Job] = {}


def job(
    title: str, *, due: Callable[[], bool] | None = None, every: float = 2, short: bool = False
) -> Callable[[Work], Job]:
    """Declares a job. With `due`, a quick query made `every` so many seconds, it is periodic.

    A `short` job ends within seconds, and has slots that long jobs cannot take up.
    """

    def declare(work: Work) -> Job:
        _jobs[work.__name__] = Job(work.__name__, title, work, due, every, short)
        return _jobs[work.__name__]

    return declare


@cache
def all_jobs() -> dict[str, Job]:
    autodiscover_modules("tasks")
    return _jobs
