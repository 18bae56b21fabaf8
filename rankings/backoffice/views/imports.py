from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from rankings.backoffice import tasks, upload_actions, uploads
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.models import Upload
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.upload_forms import ReadingForm, UploadForm, in_the_form_s_words
from rankings.backoffice.views.base import Action, Page
from rankings.files.importing import find_import
from rankings.files.models import Import
from rankings.jobs.models import Run
from rankings.refusals import Refusal


class ImportsPage(Page):
    right = MANAGE_SEASONS
    title = "Imports"
    template = "imports"

    def context(self) -> dict[str, Any]:
        changing = tasks.import_upload.name, tasks.undo_import.name
        under_way = list(Run.objects.filter(job__in=changing, finished_at=None))
        listing = self.newest(Import.objects.select_related("void"))
        return {"listing": listing, "under_way": under_way, "refresh": bool(under_way)}


class AboutImports(Page):
    right = MANAGE_SEASONS

    def trail(self) -> list[tuple[str, str]]:
        return [("Imports", reverse("admin:imports"))]


class AddUpload(AboutImports, Action):
    title = "Upload scores"
    explanation = (
        "The file needs a column of players and one of scores; a name, a country and a date are"
        " optional. You see the resulting table before anything is changed."
    )
    form_class = UploadForm
    button = "Upload and preview"

    def initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def act(self, data: dict[str, Any]) -> HttpResponse:
        upload = uploads.store(data.pop("file"))
        upload_actions.preview_upload(upload, _given(data), self.actor)
        return redirect("admin:upload", upload.pk)


def _given(data: dict[str, Any]) -> uploads.Choices:
    return {name: value for name, value in data.items() if value}


class ConfirmForm(ReasonForm):
    preview = forms.IntegerField(widget=forms.HiddenInput)


class UploadPage(AboutImports):
    """Follows the upload's job, and then offers to confirm it or to read it another way."""

    template = "upload"

    def look_up(self, **path: Any) -> None:
        self.upload = get_object_or_404(Upload, pk=path["pk"], run__isnull=False)

    def context(self) -> dict[str, Any]:
        run = self.upload.run
        assert run is not None
        choices = run.arguments["choices"]
        preview = next((p for p in self.upload.previews.all() if p.choices == choices), None)
        return {
            "title": self.upload.name,
            "run": run,
            "importing": run.job == tasks.import_upload.name,
            "refresh": not run.finished_at,
            "outcome": in_the_form_s_words(run.outcome),
            "preview": preview and preview.content,
            "reading": ReadingForm(initial=choices),
            "confirming": ConfirmForm(initial={"preview": preview and preview.pk}),
        }

    def post(self, request: HttpRequest) -> HttpResponse:
        if "preview" in request.POST:
            return self._confirm(ConfirmForm(request.POST))
        form = ReadingForm(request.POST)
        if not form.is_valid():
            return self.render(reading=form)
        upload_actions.preview_upload(self.upload, _given(form.cleaned_data), self.actor)
        return redirect(request.path)

    def _confirm(self, form: ConfirmForm) -> HttpResponse:
        if not form.is_valid():
            return self.render(confirming=form)
        preview = self.upload.previews.filter(pk=form.cleaned_data["preview"]).first()
        if preview is None:
            raise Refusal("invalid", "That preview is already confirmed, or has been replaced.")
        upload_actions.confirm_upload(preview, self.actor, form.cleaned_data["reason"])
        return redirect(self.request.path)


class UndoImport(AboutImports, Action):
    explanation = "Every score that it added is voided, in past seasons too."
    preview_template = "import"
    button = "Undo import"
    dangerous = True

    def look_up(self, **path: Any) -> None:
        self.record = find_import(path["pk"])
        self.title = f"Undo {self.record}"

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {"record": self.record}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        upload_actions.undo_import(self.record, self.actor, data["reason"])
        return self.done(
            "The import is undone." if find_import(self.record.pk).undone else "Undoing it."
        )
