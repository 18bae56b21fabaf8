"""The job that clears away old runs, and the parts of work that was abandoned."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from rankings.core.progress import Progress
from rankings.jobs.models import Run
from rankings.jobs.registry import job
from rankings.parts import plans


def _old_runs() -> QuerySet[Run]:
    old = Run.objects.filter(finished_at__lt=timezone.now() - timedelta(days=14))
    return old.exclude(job="forget_old_runs")


def _is_any_old() -> bool:
    return _old_runs().exists() or bool(plans.abandoned())


@job("Forget old jobs", due=_is_any_old, every=3600, short=True)
def forget_old_runs(progress: Progress) -> None:
    _old_runs().delete()
    for name in plans.abandoned():
        plans.forget(name)
