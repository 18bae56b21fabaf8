"""The job that clears away old runs."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from rankings.core.progress import Progress
from rankings.jobs.models import Run
from rankings.jobs.registry import job


def _old_runs() -> QuerySet[Run]:
    old = Run.objects.filter(finished_at__lt=timezone.now() - timedelta(days=14))
    return old.exclude(job="forget_old_runs")


@job("Forget old jobs", due=lambda: _old_runs().exists(), every=3600, short=True)
def forget_old_runs(progress: Progress) -> None:
    _old_runs().delete()
