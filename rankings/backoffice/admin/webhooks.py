"""The list of webhooks, and the form for one."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from rankings.audit import audit_trail
from rankings.backoffice.forms import EditForm
from rankings.backoffice.model_admin import ActionModelAdmin
from rankings.backoffice.roles import ADMINISTER
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import badge, grouped
from rankings.backoffice.wording import sentence
from rankings.core.refusals import Refusal
from rankings.webhooks import actions as webhook_actions
from rankings.webhooks.addresses import clean_url
from rankings.webhooks.deliveries import webhooks_with_undelivered
from rankings.webhooks.models import Webhook


class WebhookForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        help_texts = {
            "url": "It gets a signed message when a season is archived, or its archive corrected.",
            "active": "A paused webhook is not told of what happens meanwhile.",
        }

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            clean_url(url)
        except ValueError as error:
            raise forms.ValidationError(sentence(Refusal("invalid", str(error)))) from None
        return url

    def clean(self) -> dict[str, Any] | None:
        if self.instance.pk and not self.has_changed():
            raise forms.ValidationError("The webhook already has these settings.")
        return super().clean()


@admin.register(Webhook, site=site)
class WebhookAdmin(ActionModelAdmin):
    """Uses Django's own form, since a webhook changes no score and needs no preview."""

    permission_required = ADMINISTER
    form = WebhookForm
    list_display = ["__str__", "url", "state", "seasons_messages"]
    list_filter = ["active"]
    search_fields = ["description", "url"]
    empty_text = "A webhook tells your server when a season's final table is ready, or corrected."

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    has_add_permission = has_change_permission

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["url", "description", "active", *(["opened_with"] if obj else [])]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Webhook]:
        return webhooks_with_undelivered()

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        webhook_actions.save_webhook(obj, audit_trail.admin_actor(request.user.get_username()))

    def log_change(self, request: HttpRequest, obj: Webhook, message: Any) -> Any:
        """Nothing: the action has written the audit entry."""

    log_addition = log_change

    def response_change(self, request: HttpRequest, obj: Webhook, *_: Any) -> HttpResponse:
        self.message_user(request, "The webhook is saved.", "success")
        return redirect(self.url_of(obj))

    response_add = response_change  # type: ignore[assignment]

    def url_of(self, obj: Webhook) -> str:
        return reverse("admin:webhook", args=[obj.pk])

    def audit_filter(self, obj: Webhook) -> Q:
        """Finds entries by the webhook's present name, which is all that they hold of it."""
        named = Q(subject__in=[str(obj), f"{obj}, paused"]) | Q(subject__startswith=f"{obj}: ")
        return (named | Q(subject__endswith=f", to {obj}")) & Q(action__endswith=" webhook")

    def state(self, webhook: Webhook) -> str:
        return badge("active" if webhook.active else "paused")

    @admin.display(description="Seasons' messages")
    def seasons_messages(self, webhook: Any) -> str:
        if not webhook.undelivered:
            return "None undelivered"
        lost = f"{webhook.given_up:,} given up, to be resent by hand" if webhook.given_up else ""
        undelivered = grouped(webhook.undelivered)
        return format_html('<span class="badge bad">{} undelivered</span> {}', undelivered, lost)
