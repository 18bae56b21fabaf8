"""A file's way from the browser to the importer: stored, previewed, and applied once confirmed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from rankings.backoffice.erasure import DISCARDED
from rankings.backoffice.models import Upload
from rankings.backoffice.upload_wording import in_form_words
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.files import importing, previewing
from rankings.files.exporting import ExportedRow
from rankings.files.faults import options_of
from rankings.files.importing import IMPORT_OPTIONS, ImportPlan
from rankings.files.models import LONGEST_NAME, Import
from rankings.files.parsers.numbers import Scale
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import OfferedColumn, ScoreFile
from rankings.pages.wording import score_text
from seasons import clock
from seasons.models import Season
from seasons.points import to_scaled

KEPT_FOR = timedelta(days=1)
# Long enough for the page that says how its import went.
_SHOWN_FOR = timedelta(minutes=5)
_PART_BYTES = 1024 * 1024
_ROWS_SHOWN = 20
_TABLES_SHOWN = 10

# The fields of FileOptions, and IMPORT_OPTIONS. Any may be left out.
Choices = dict[str, Any]
_Checking = Callable[..., AbstractContextManager[ImportPlan]]


@transaction.atomic
def store(file: UploadedFile) -> Upload:
    upload = Upload.objects.create(
        name=(file.name or "upload")[-LONGEST_NAME:], size=file.size or 0
    )
    while data := file.read(_PART_BYTES):
        upload.parts.create(data=data)
    return upload


def preview(upload_id: int, choices: Choices, progress: Progress) -> None:
    """Stores what the import would do. A file that is refused still has its columns shown."""
    with _opened(upload_id, choices) as (upload, source, checking):
        columns = source.columns()
        try:
            with checking(progress=progress) as plan:
                content = _outcome(plan)
        except Refusal as refusal:
            options = options_of(refusal)
            offered = [each.value for each in options if each.field]
            _keep(upload, choices, {"columns": _with_joined(columns, offered)})
            raise Refusal(refusal.code, in_form_words(str(refusal), options)) from None
        _keep(upload, choices, content | {"columns": columns})


def _with_joined(columns: list[OfferedColumn], headings: Iterable[str]) -> list[OfferedColumn]:
    """Adds those of the headings that join several columns, such as Name+Club."""
    known = {each.heading for each in columns}
    joined = (each for each in dict.fromkeys(headings) if "+" in each and each not in known)
    return [*columns, *(OfferedColumn(heading, [], "") for heading in joined)]


def _keep(upload: Upload, choices: Choices, content: dict[str, Any]) -> None:
    # An erasure may have taken the file while it was being read.
    if upload.parts.exists():
        upload.previews.create(choices=choices, content=content)


def _outcome(plan: ImportPlan) -> dict[str, Any]:
    (tables, touched), warnings = previewing.preview(plan, _ROWS_SHOWN), plan.report.warnings
    if not plan.changes_anything:
        warnings += [
            f"Nothing to add: {plan.why_nothing_changes()}. To count it again, tick --add."
        ]
    return {
        "rows": plan.record.rows,
        "new_rows": plan.new_rows.rows,
        "left_out": plan.report.left_out.count,
        "notes": [in_form_words(note) for note in plan.report.reading()],
        "replaced": ", ".join(map(str, plan.versions.replaced)),
        "warnings": [in_form_words(each, plan.report.options) for each in warnings],
        "tables_touched": touched,
        "tables": [
            {
                "title": table.title,
                "headings": [column.heading for column in table.season.board.columns],
                "top": [_shown(table.season, row) for row in table.top],
            }
            for table in tables[:_TABLES_SHOWN]
        ],
    }


def _shown(season: Season, row: ExportedRow) -> dict[str, Any]:
    scales: list[Scale] = [season.board, *season.board.columns]
    numbers = zip(scales, (row.score, *(row.columns or ())), strict=True)
    score, *columns = (score_text(each, to_scaled(value, each.decimals)) for each, value in numbers)
    player = {"rank": row.rank, "user_id": row.user_id, "user_name": row.user_name}
    return player | {"score": score, "columns": columns}


def apply(upload_id: int, choices: Choices, actor: str, reason: str, progress: Progress) -> int:
    """Imports the file, unless an earlier attempt at the same job did so before it died."""
    with (
        _opened(upload_id, choices) as (upload, _, checking),
        checking(progress=progress) as plan,
    ):
        confirmed_at = clock.from_datetime(
            upload.run.asked_at if upload.run else upload.uploaded_at
        )
        done = Import.objects.filter(digest=plan.record.digest, ended_at__gte=confirmed_at)
        is_retry = upload.run and upload.run.attempts > 1 and done.exists()
        added = 0 if is_retry else importing.apply(plan, actor, reason, progress)
    upload.discard_file()
    return added


@contextmanager
def _opened(upload_id: int, choices: Choices) -> Iterator[tuple[Upload, ScoreFile, _Checking]]:
    """The upload, its file, and `importing.checked` with the choices filled in."""
    upload = Upload.objects.filter(pk=upload_id).first()
    if upload is None:
        raise Refusal("not_found", DISCARDED)
    reading = FileOptions(**{name: choices[name] for name in choices.keys() - IMPORT_OPTIONS})
    with TemporaryDirectory() as folder:
        path = Path(folder, "scores")
        with path.open("wb") as file:
            file.writelines(upload.parts.order_by("pk").values_list("data", flat=True))
        if path.stat().st_size != upload.size:
            raise Refusal("not_found", DISCARDED)
        source = ScoreFile(path, reading, upload.name, choices.get("replace", ()))
        chosen = {name: choices[name] for name in choices.keys() & IMPORT_OPTIONS}
        yield upload, source, partial(importing.checked, source, **chosen)


def expired() -> QuerySet[Upload]:
    """Files name players, so none is kept for longer than someone needs to confirm it."""
    now = timezone.now()
    imported = Q(run__job="import_upload", run__failed=False, run__finished_at__lt=now - _SHOWN_FOR)
    old = Upload.objects.filter(imported | Q(uploaded_at__lt=now - KEPT_FOR))
    return old.exclude(run__isnull=False, run__finished_at=None)
