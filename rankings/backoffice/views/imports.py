"""The admin's pages for listing, uploading and undoing imports."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect

from rankings.backoffice import tasks, upload_actions, uploads
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.models import Upload
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.upload_forms import (
    TOO_LARGE,
    ReadingForm,
    UploadForm,
    as_query,
)
from rankings.backoffice.upload_wording import in_form_words
from rankings.backoffice.views.base import ActionView, AdminView, nothing_to_do
from rankings.core.refusals import Refusal
from rankings.files.models import Import
from rankings.files.parsers.columns import FIELD_LABELS
from rankings.files.pruned_rows import count_pruned, is_replaceable, require_undoable
from rankings.files.scorefiles import OfferedColumn
from rankings.files.undoing import why_not_in_force
from rankings.files.versions import find_import
from rankings.jobs.models import Run


class ImportsPage(AdminView):
    permission_required = MANAGE_SEASONS
    title = "Imports"
    template_name = "admin/rostrum/imports.html"

    def context(self) -> dict[str, Any]:
        changing = tasks.import_upload.name, tasks.undo_import.name
        under_way = list(Run.objects.filter(job__in=changing, finished_at=None))
        page = self.paginate(Import.objects.select_related("void"))
        for each in page:
            each.is_pruned, each.is_replaceable = count_pruned(each) > 0, is_replaceable(each)
        return {"page": page, "under_way": under_way, "refresh": bool(under_way)}


class AboutImports(AdminView):
    permission_required = MANAGE_SEASONS


class AddUpload(AboutImports, ActionView):
    title = "Upload scores"
    explanation = (
        "The file needs a column of players and one of scores; a name, a country and a date are"
        " optional. You see the resulting table before anything is changed."
    )
    button = "Upload and preview"

    def get_form(self, form_class: Any = None) -> UploadForm:
        sent = self.get_form_kwargs()
        self._form = UploadForm(sent.get("data"), sent.get("files"), chosen=self.request.GET)
        return self._form

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        # The server sends a browser here in place of reading a body that is too large.
        if "too_large" in request.GET:
            form.errors["file"] = form.error_class([TOO_LARGE])
        return self.render(form=form)

    def act(self, data: dict[str, Any]) -> HttpResponse:
        choices = self._form.choices()
        upload = uploads.store(data["file"])
        upload_actions.preview_upload(upload, choices, self.actor)
        return redirect("admin:upload", upload.pk)


class ConfirmForm(ReasonForm):
    preview = forms.IntegerField(widget=forms.HiddenInput)


class UploadPage(AboutImports):
    """Follows the upload's job, and then offers to confirm it or to read it another way."""

    template_name = "admin/rostrum/upload.html"

    def look_up(self, **path: Any) -> None:
        self.upload = get_object_or_404(Upload, pk=path["pk"], run__isnull=False)
        assert self.upload.run is not None
        self.run, choices = self.upload.run, self.upload.run.arguments["choices"]
        self.query = as_query(choices)
        self.stored = next((p for p in self.upload.previews.all() if p.choices == choices), None)
        self.content = self.stored.content if self.stored else {}
        self.columns = [OfferedColumn(*each) for each in self.content.get("columns", ())]
        sent = None if "preview" in self.request.POST else self.request.POST or None
        self.reading = ReadingForm(sent, chosen=QueryDict(self.query), columns=self.columns)

    def context(self) -> dict[str, Any]:
        warnings, outcome = self.content.get("warnings", ()), in_form_words(self.run.outcome)
        return {
            "title": self.upload.name,
            "run": self.run,
            "importing": self.run.job == tasks.import_upload.name,
            "refresh": not self.run.finished_at,
            "outcome": outcome,
            "preview": self.content if "tables" in self.content else None,
            "warnings": warnings,
            "columns": [
                (*each[:2], FIELD_LABELS.get(each.field, each.field)) for each in self.columns
            ],
            "same_choices": self.query,
            "reading": self.reading,
            "groups": self.reading.groups(" ".join([outcome, *warnings])),
            "confirming": ConfirmForm(initial={"preview": self.stored and self.stored.pk}),
        }

    def post(self, request: HttpRequest) -> HttpResponse:
        if "preview" in request.POST:
            return self._confirm(ConfirmForm(request.POST))
        if not self.reading.is_valid():
            return self.render()
        upload_actions.preview_upload(self.upload, self.reading.choices(), self.actor)
        return redirect(request.path)

    def _confirm(self, form: ConfirmForm) -> HttpResponse:
        if not form.is_valid():
            return self.render(confirming=form)
        preview = self.upload.previews.filter(pk=form.cleaned_data["preview"]).first()
        if preview is None or "tables" not in preview.content:
            raise Refusal("invalid", "That preview is already confirmed, or has been replaced.")
        upload_actions.confirm_upload(preview, self.actor, form.cleaned_data["reason"])
        return redirect(self.request.path)


class UndoImport(AboutImports, ActionView):
    explanation = (
        "Every score that it added is voided, in past seasons too. The names and the imports that"
        " it replaced come back."
    )
    preview_template = "import"
    button = "Undo import"
    dangerous = True

    def look_up(self, **path: Any) -> None:
        self.record = find_import(path["pk"])
        self.title = f"Undo {self.record}"
        if not self.record.in_force:
            raise nothing_to_do(f"Nothing to undo: {why_not_in_force(self.record)}.")
        require_undoable(self.record)

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {"record": self.record}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        upload_actions.undo_import(self.record, self.actor, data["reason"])
        return self.done(
            "The import is undone." if find_import(self.record.pk).undone else "Undoing it."
        )
