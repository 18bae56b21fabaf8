from copy import copy
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from rankings.backoffice.roles import ADMINISTER
from rankings.backoffice.views.base import Action, Page, nothing_to_do
from rankings.webhooks import actions
from rankings.webhooks.deliveries import webhooks_with_undelivered
from rankings.webhooks.models import LONGEST_URL, Webhook


class WebhooksPage(Page):
    right = ADMINISTER
    title = "Webhooks"
    template = "webhooks"

    def context(self) -> dict[str, Any]:
        return {"webhooks": webhooks_with_undelivered()}


class AboutWebhook(Page):
    right = ADMINISTER

    def look_up(self, **path: Any) -> None:
        self.webhook = get_object_or_404(Webhook, pk=path["pk"]) if path else Webhook()

    def trail(self) -> list[tuple[str, str]]:
        trail = [("Webhooks", reverse("admin:webhooks"))]
        if self.webhook.pk:
            trail.append((str(self.webhook), reverse("admin:webhook", args=[self.webhook.pk])))
        return trail


class WebhookPage(AboutWebhook):
    template = "webhook"

    def trail(self) -> list[tuple[str, str]]:
        return super().trail()[:-1]

    def context(self) -> dict[str, Any]:
        webhook = self.webhook
        soon = timezone.now() + timedelta(seconds=1)
        is_throttled = webhook.throttled_until is not None and webhook.throttled_until > soon
        is_sending = webhook.active and not is_throttled
        return {
            "is_throttled": is_throttled,
            "title": str(webhook),
            "webhook": webhook,
            "listing": self.newest(webhook.deliveries.prefetch_related("attempts")),
            "refresh": is_sending and webhook.deliveries.filter(due_at__lte=soon).exists(),
        }

    def post(self, request: HttpRequest) -> HttpResponse:
        if delivery_id := self.number_in_query("resend"):
            actions.resend(get_object_or_404(self.webhook.deliveries, pk=delivery_id), self.actor)
        else:
            actions.send_test(self.webhook, self.actor)
        if self.webhook.active:
            messages.success(request, "The message is queued.")
        else:
            messages.warning(request, "The message waits until the webhook is active again.")
        return redirect(request.path)


class WebhookForm(forms.Form):
    url = forms.CharField(label="URL", max_length=LONGEST_URL)
    description = forms.CharField(max_length=100, required=False)
    active = forms.BooleanField(
        required=False, help_text="A paused webhook is not told of what happens meanwhile."
    )


class EditWebhook(AboutWebhook, Action):
    explanation = "It gets a signed message when a season is archived, or its archive corrected."
    form_class = WebhookForm
    fields_by_refusal = {"": "url"}

    def context(self) -> dict[str, Any]:
        return {"title": "Change the webhook" if self.webhook.pk else "Add a webhook"}

    def initial(self) -> dict[str, Any]:
        return {name: getattr(self.webhook, name) for name in WebhookForm.base_fields}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if self.webhook.pk and data == self.initial():
            raise nothing_to_do("The webhook already has these settings.")
        # A copy, so that a refusal's page still shows the webhook as it is.
        webhook = copy(self.webhook)
        for name, value in data.items():
            setattr(webhook, name, value)
        actions.save_webhook(webhook, self.actor)
        return self.done("The webhook is saved.", reverse("admin:webhook", args=[webhook.pk]))


class DeleteWebhook(AboutWebhook, Action):
    title = "Delete the webhook"
    explanation = "Its delivery log goes with it, and so do any messages not yet delivered."
    button = "Delete webhook"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        actions.delete_webhook(self.webhook, self.actor, data["reason"])
        return self.done("The webhook is deleted.", reverse("admin:webhooks"))
