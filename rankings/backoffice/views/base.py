"""What the admin's pages share: a right to check, and a preview before a change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.views import View

from rankings.audit import audit_trail
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.idempotency.middleware import UnchangedResponse
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE as ROWS_ON_A_PAGE
from rankings.backoffice.site import site
from rankings.backoffice.wording import add_refusal
from rankings.core.refusals import Refusal
from seasons.points import HIGHEST_SCORE

M = TypeVar("M", bound=Model)


class AdminView(View):
    """A page that is no `ModelAdmin`'s. Only users with the permission `right` may open it."""

    right = ""
    title = ""
    template = ""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.right and not request.user.has_perm(self.right):
            raise PermissionDenied
        self.look_up(**kwargs)
        return super().dispatch(request)

    def look_up(self, **path: Any) -> None:
        """Finds what the path names."""

    def get(self, request: HttpRequest) -> HttpResponseBase:
        return self.render()

    def context(self) -> dict[str, Any]:
        return {}

    def breadcrumbs(self) -> list[tuple[str, str]]:
        """The titles and addresses of the pages above this one."""
        return []

    def render(self, **extra: Any) -> HttpResponse:
        own = {
            "view": self,
            "title": self.title,
            "breadcrumbs": self.breadcrumbs(),
            **self.context(),
            **extra,
        }
        template = f"admin/rostrum/{self.template}.html"
        return render(self.request, template, site.each_context(self.request) | own)

    @property
    def actor(self) -> str:
        return audit_trail.admin_actor(self.request.user.get_username())

    def number_in_query(self, name: str) -> int | None:
        field = forms.IntegerField(min_value=1, max_value=HIGHEST_SCORE, required=False)
        try:
            return field.clean(self.request.GET.get(name))  # type: ignore[no-any-return]
        except forms.ValidationError:
            why = f"In this address, “{name}” must be a whole number above 0."
            raise Refusal("invalid", why) from None

    def newest(self, rows: QuerySet[M]) -> "PagedRows[M]":
        """A page of rows, by cursor: no count, and as quick at any depth."""
        if before := self.number_in_query("before"):
            rows = rows.filter(pk__lt=before)
        found = list(rows.order_by("-pk")[: ROWS_ON_A_PAGE + 1])
        shown = found[:ROWS_ON_A_PAGE]
        return PagedRows(shown, shown[-1].pk if len(found) > len(shown) else None)


def nothing_to_do(why: str, field: str = "") -> Refusal:
    """For a form that would change nothing, as when another tab has done it first."""
    return Refusal("event_conflict", why, field)


@dataclass
class PagedRows(Generic[M]):
    """One page of rows, and the cursor of the next."""

    rows: Sequence[M]
    older: int | None


class Action(AdminView):
    """A form that calls one action, outside any transaction: actions own theirs."""

    template = "action"
    form_class: type[forms.Form] = ReasonForm
    button = "Save"
    dangerous = False
    explanation = ""
    # Names a template that shows what `preview` returns.
    preview_template = ""
    # Whether the preview depends on the form, which must then be sent once to see it.
    previews_the_form = False
    # The form's field for each that the action's refusals call by another name.
    fields_by_refusal: Mapping[str, str] = {}

    def act(self, data: dict[str, Any]) -> HttpResponseBase:
        raise NotImplementedError

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {}

    def warnings(self, data: dict[str, Any]) -> list[str]:
        """What is allowed but may be a mistake. If there is any, the form must be confirmed."""
        return []

    def confirmed_part(self, data: dict[str, Any]) -> object:
        """What must not change between a preview and its confirmation."""
        return data | {"reason": ""}

    def form(self, data: Any = None, files: Any = None) -> forms.Form:
        return self.form_class(data, files, initial=self.initial())

    def initial(self) -> dict[str, Any]:
        return {}

    def done(self, message: str, url: str = "") -> HttpResponse:
        messages.success(self.request, message)
        return redirect(url or self.back)

    @property
    def back(self) -> str:
        breadcrumbs = self.breadcrumbs()
        return breadcrumbs[-1][1] if breadcrumbs else reverse("admin:index")

    def get(self, request: HttpRequest) -> HttpResponseBase:
        return self._show(self.form())

    def post(self, request: HttpRequest) -> HttpResponseBase:
        form = self.form(request.POST, request.FILES)
        if not form.is_valid():
            return self._show(form)
        data = form.cleaned_data
        try:
            preview_digest = salted_hmac(
                "preview", repr(self.confirmed_part(data)), algorithm="sha256"
            )
            if request.POST.get("previewed") != preview_digest.hexdigest():
                warnings = self.warnings(data)
                if warnings or self.previews_the_form:
                    asked = {"preview_digest": preview_digest.hexdigest(), "warnings": warnings}
                    page = self.render(form=form, preview=self.preview(data), **asked)
                    return UnchangedResponse(page.content)
            return self.act(data)
        except Refusal as refusal:
            add_refusal(form, refusal, self.fields_by_refusal)
            return self._show(form)

    def _show(self, form: forms.Form) -> HttpResponse:
        preview = None if self.previews_the_form else self.preview({})
        return UnchangedResponse(self.render(form=form, preview=preview).content)
