from rankings.backoffice import uploads
from rankings.backoffice.uploads import Choices
from rankings.core.progress import Progress
from rankings.files import undoing
from rankings.files.versions import find_import
from rankings.jobs.registry import job


@job("Preview an upload")
def preview_upload(progress: Progress, upload: int, choices: Choices) -> None:
    uploads.preview(upload, choices, progress)


@job("Import an upload")
def import_upload(
    progress: Progress, upload: int, choices: Choices, actor: str, reason: str
) -> str:
    return f"Scores added: {uploads.apply(upload, choices, actor, reason, progress):,}."


@job("Undo an import")
def undo_import(progress: Progress, import_id: int, actor: str, reason: str) -> str:
    record = find_import(import_id)
    if undoing.undo(record, actor, reason, progress) is None:
        return f"Nothing changed: {undoing.why_not_in_force(record)}."
    return f"Voided {record}."


@job("Discard old uploads", due=lambda: uploads.expired().exists(), every=600, short=True)
def discard_uploads(progress: Progress) -> None:
    uploads.expired().delete()
