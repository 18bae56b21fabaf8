"""Hands the admin's uploads and undos to jobs. Small ones are done within the request."""

from functools import partial
from typing import Any

from django.db import transaction

from rankings.backoffice import tasks
from rankings.backoffice.models import Upload, UploadPreview
from rankings.backoffice.uploads import Choices
from rankings.files.models import Import
from rankings.jobs.registry import Job
from rankings.jobs.running import run_here
from rankings.moderation.voids import EVENTS_IN_A_REQUEST

# A file this small is read sooner than a runner would have come for it.
BYTES_IN_A_REQUEST = 64 * 1024


@transaction.atomic
def preview_upload(upload: Upload, choices: Choices, actor: str) -> None:
    _hand_to(tasks.preview_upload, upload, asked_by=actor, choices=choices)


@transaction.atomic
def confirm_upload(preview: UploadPreview, actor: str, reason: str) -> None:
    told = {"choices": preview.choices, "actor": actor, "reason": reason}
    _hand_to(tasks.import_upload, preview.upload, asked_by=actor, **told)


def _hand_to(job: Job, upload: Upload, **arguments: Any) -> None:
    upload.previews.all().delete()
    upload.run = job.ask(upload=upload.pk, **arguments)
    upload.save()
    if upload.size <= BYTES_IN_A_REQUEST:
        transaction.on_commit(partial(run_here, upload.run))


@transaction.atomic
def undo_import(record: Import, actor: str, reason: str) -> None:
    run = tasks.undo_import.ask(asked_by=actor, import_id=record.pk, actor=actor, reason=reason)
    if record.rows <= EVENTS_IN_A_REQUEST:
        transaction.on_commit(partial(run_here, run))
