"""The bases of the admin's own pages: one that shows something, and one that calls an action."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views.generic import FormView, TemplateView

from rankings.audit import audit_trail
from rankings.backoffice.forms import ReasonForm
from rankings.backoffice.idempotency.middleware import UnchangedResponse
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE, Link
from rankings.backoffice.site import site
from rankings.backoffice.wording import add_refusal
from rankings.core.refusals import Refusal
from seasons.points import HIGHEST_SCORE


class AdminView(TemplateView):
    """A page of the admin that no `ModelAdmin` serves."""

    http_method_names = ["get", "head", "post"]
    # Without one, every user may open the page.
    permission_required = ""
    title = ""
    # In which the page's times are shown and typed.
    time_zone = "UTC"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.permission_required and not request.user.has_perm(self.permission_required):
            raise PermissionDenied
        # The links to the pages above this one.
        self.breadcrumbs: list[Link] = [site.section_of(request)]
        self.look_up(**kwargs)
        with timezone.override(self.time_zone):
            return super().dispatch(request)

    def look_up(self, **path: Any) -> None:
        """Finds the object that the address names, and adds it to the breadcrumbs."""

    def context(self) -> dict[str, Any]:
        """What the page's own template needs."""
        return {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        above = self.breadcrumbs
        if urlsplit(above[-1][1]).path == self.request.path:
            above = above[:-1]
        common = site.each_context(self.request) | {"title": self.title, "breadcrumbs": above}
        return super().get_context_data(**common | self.context() | kwargs)

    def render_to_response(self, context: dict[str, Any], **kwargs: Any) -> HttpResponse:
        """Renders at once, in the page's time zone. Showing a page has changed nothing."""
        return UnchangedResponse(render_to_string(self.get_template_names(), context, self.request))

    def render(self, **context: Any) -> HttpResponse:
        return self.render_to_response(self.get_context_data(**context))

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

    def paginate(self, rows: QuerySet[Any], order: str = "-pk", *then: str) -> Any:
        """The page of rows that the address asks for."""
        paginator = Paginator(rows.order_by(order, *then), ROWS_ON_A_PAGE)
        return paginator.get_page(self.number_in_query("page") or 1)


def nothing_to_do(why: str, field: str = "") -> Refusal:
    """The refusal of a form that would change nothing, as when another tab has done it first."""
    return Refusal("event_conflict", why, field)


class ActionView(AdminView, FormView):  # type: ignore[type-arg]
    """A form that calls one action. It opens no transaction, since the action has its own."""

    template_name = "admin/rostrum/action.html"
    form_class: type[forms.Form] = ReasonForm
    button = "Save"
    dangerous = False
    explanation = ""
    caution = ""
    # Names the template under previews/ that shows what `preview` returns.
    preview_template = ""
    # Whether the preview depends on the form, which must then be sent once to see it.
    previews_the_form = False
    # Maps a refusal's field name to the form's, where they differ.
    fields_by_refusal: Mapping[str, str] = {}

    def act(self, data: dict[str, Any]) -> HttpResponseBase:
        """Calls the action with the form's cleaned data."""
        raise NotImplementedError

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        """What the action would touch."""
        return {}

    def warnings(self, data: dict[str, Any]) -> list[str]:
        """What is allowed but may be a mistake. If there is any, the form must be confirmed."""
        return []

    def confirmed_part(self, data: dict[str, Any]) -> object:
        """What must not change between a preview and its confirmation."""
        return data | {"reason": ""}

    def context(self) -> dict[str, Any]:
        return {} if self.previews_the_form else {"preview": self.preview({})}

    def form_valid(self, form: forms.Form) -> Any:
        data = form.cleaned_data
        digest = salted_hmac("preview", repr(self.confirmed_part(data)), algorithm="sha256")
        try:
            if self.request.POST.get("previewed") != digest.hexdigest():
                warnings = self.warnings(data)
                if warnings or self.previews_the_form:
                    asked = {"preview_digest": digest.hexdigest(), "warnings": warnings}
                    return self.render(form=form, preview=self.preview(data), **asked)
            return self.act(data)
        except Refusal as refusal:
            add_refusal(form, refusal, self.fields_by_refusal)
            return self.form_invalid(form)

    def done(self, message: str, url: str = "") -> HttpResponse:
        messages.success(self.request, message)
        return redirect(url or self.back)

    @property
    def back(self) -> str:
        return self.breadcrumbs[-1][1]
