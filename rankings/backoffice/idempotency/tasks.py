"""The job that deletes the records of forms sent over a day ago."""

from rankings.backoffice.idempotency.models import FormSubmission
from rankings.core.progress import Progress
from rankings.jobs.registry import job

_submissions = FormSubmission.objects


@job("Forget sent forms", due=lambda: _submissions.expired().exists(), every=3600, short=True)
def forget_sent_forms(progress: Progress) -> None:
    _submissions.expired().delete()
