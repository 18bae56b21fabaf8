"""The ledger of events, and the pages that void and restore them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from rankings.backoffice import ledger_search
from rankings.backoffice.ledger_form import FilterForm
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE, link
from rankings.backoffice.roles import MODERATE
from rankings.backoffice.views.base import ActionView, AdminView, nothing_to_do
from rankings.core.refusals import Refusal
from rankings.moderation import ledger, pruned_events, voids
from rankings.moderation.ledger import EventFilter
from rankings.moderation.models import Void
from seasons.points import HIGHEST_SCORE


class LedgerPage(AdminView):
    permission_required = MODERATE
    title = "Ledger"
    template_name = "admin/rostrum/ledger.html"

    def context(self) -> dict[str, Any]:
        form = FilterForm(self.request.GET)
        if not form.is_valid():
            return {"form": form}
        found = ledger_search.search(form.wanted, form.cleaned_data["cursor"], ROWS_ON_A_PAGE)
        return {
            "form": form,
            "found": found,
            "filtered": form.wanted != EventFilter(),
            "last_pruned": pruned_events.last_pruned(form.wanted),
        }


class VoidEvents(ActionView):
    """Voids the events that match the ledger's filters, which it takes from its address."""

    permission_required = MODERATE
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
        query = self.request.GET.copy()
        query.pop("event", None)
        self.breadcrumbs = [link("Ledger", "ledger", query=f"?{query.urlencode()}")]

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # The ledger says what is wrong with a filter, beside its field.
        return redirect(self.back) if self.filters.errors else super().get(request)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.back) if self.filters.errors else super().post(request)

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return {"reach": voids.preview_void(self.filters.wanted), "filters": self.filters.chosen()}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not ledger.matching(self.filters.wanted).filter(void_id=None).exists():
            raise nothing_to_do("No event that still counts matches these filters.")
        void = voids.void_events(self.filters.wanted, self.actor, data["reason"])
        return self.done(voids.describe(void), reverse("admin:voids"))


class VoidsPage(AdminView):
    permission_required = MODERATE
    title = "Voids"
    template_name = "admin/rostrum/voids.html"

    def context(self) -> dict[str, Any]:
        # An event in the ledger links to the list that starts with its void.
        listed = Void.objects.filter(pk__lte=self.number_in_query("up_to") or HIGHEST_SCORE)
        return {"page": self.paginate(listed), "refresh": Void.objects.under_way().exists()}


class RestoreVoid(ActionView):
    permission_required = MODERATE
    title = "Restore voided events"
    explanation = "They count again, unless another void also covers them."
    preview_template = "reach"
    button = "Restore events"

    def look_up(self, **path: Any) -> None:
        self.void = voids.find_void(path["pk"])

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        filters = [("Voided by", self.void.actor), ("Because", self.void.reason)]
        return {"reach": voids.preview_restore(self.void), "filters": filters}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if self.void.state in (Void.State.RESTORING, Void.State.RESTORED) and not self.void.fault:
            raise nothing_to_do(f"Void {self.void.pk} is already {self.void.state}.")
        void = voids.restore_void(self.void.pk, self.actor, data["reason"])
        return self.done(voids.describe(void))
