"""The ledger of events, and the pages that void and restore them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from rankings.backoffice import ledger_search
from rankings.backoffice.ledger_form import FilterForm
from rankings.backoffice.roles import MODERATE
from rankings.backoffice.views.base import ROWS_ON_A_PAGE, Action, AdminView, nothing_to_do
from rankings.core.refusals import Refusal
from rankings.moderation import ledger, voids
from rankings.moderation.ledger import EventFilter
from rankings.moderation.models import Void


class LedgerPage(AdminView):
    right = MODERATE
    title = "Ledger"
    template = "ledger"

    def context(self) -> dict[str, Any]:
        form = FilterForm(self.request.GET)
        if not form.is_valid():
            return {"form": form}
        found = ledger_search.search(form.wanted, form.cleaned_data["cursor"], ROWS_ON_A_PAGE)
        return {"form": form, "found": found, "filtered": form.wanted != EventFilter()}


class VoidEvents(Action):
    """Its query is the ledger's."""

    right = MODERATE
    title = "Void events"
    explanation = "They stop counting, in past seasons too. A void can be restored."
    preview_template = "reach"
    button = "Void events"
    dangerous = True

    def look_up(self, **path: Any) -> None:
        self.filters = FilterForm(self.request.GET)
        if unknown := self.request.GET.keys() - self.filters.fields.keys():
            raise Refusal("invalid", f"The ledger has no filter {min(unknown)!r}.")
        if self.filters.is_valid() and self.filters.wanted == EventFilter():
            raise Refusal("invalid", "Filter the ledger first: this would void every event.")

    def get(self, request: HttpRequest) -> HttpResponseBase:
        # The ledger says what is wrong with a filter, beside its field.
        return redirect(self.back) if self.filters.errors else super().get(request)

    def post(self, request: HttpRequest) -> HttpResponseBase:
        return redirect(self.back) if self.filters.errors else super().post(request)

    def breadcrumbs(self) -> list[tuple[str, str]]:
        query = self.request.GET.copy()
        query.pop("event", None)
        return [("Ledger", f"{reverse('admin:ledger')}?{query.urlencode()}")]

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {"reach": voids.preview_void(self.filters.wanted), "filters": self.filters.chosen()}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not ledger.matching(self.filters.wanted).filter(void_id=None).exists():
            raise nothing_to_do("No event that still counts matches these filters.")
        void = voids.void_events(self.filters.wanted, self.actor, data["reason"])
        return self.done(voids.describe(void), reverse("admin:voids"))


class VoidsPage(AdminView):
    right = MODERATE
    title = "Voids"
    template = "voids"

    def context(self) -> dict[str, Any]:
        busy = Void.objects.under_way().exists()
        return {"listing": self.newest(Void.objects.all()), "refresh": busy}


class RestoreVoid(Action):
    right = MODERATE
    title = "Restore voided events"
    explanation = "They count again, unless another void also covers them."
    preview_template = "reach"
    button = "Restore events"

    def look_up(self, **path: Any) -> None:
        self.void = voids.find_void(path["pk"])

    def breadcrumbs(self) -> list[tuple[str, str]]:
        return [("Voids", reverse("admin:voids"))]

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        filters = [("Voided by", self.void.actor), ("Because", self.void.reason)]
        return {"reach": voids.preview_restore(self.void), "filters": filters}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if self.void.state in (Void.State.RESTORING, Void.State.RESTORED) and not self.void.fault:
            raise nothing_to_do(f"Void {self.void.pk} is already {self.void.state}.")
        void = voids.restore_void(self.void.pk, self.actor, data["reason"])
        return self.done(voids.describe(void))
