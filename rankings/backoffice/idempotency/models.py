"""The table of forms that have been sent."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from players.fields import BytesField

DIGEST_BYTES = 32
REMEMBERED_FOR = timedelta(days=1)


class FormSubmissionQuerySet(models.QuerySet["FormSubmission"]):
    def expired(self) -> "FormSubmissionQuerySet":
        return self.filter(sent_at__lt=timezone.now() - REMEMBERED_FOR)


class FormSubmission(models.Model):
    """An admin form that has been sent. Nothing here can be read without that very request."""

    digest = BytesField(max_length=DIGEST_BYTES, primary_key=True)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Null while the first request is at work.
    answered_at = models.DateTimeField(null=True)
    encrypted_outcome = models.BinaryField(null=True)

    objects = FormSubmissionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"form sent at {self.sent_at}"
