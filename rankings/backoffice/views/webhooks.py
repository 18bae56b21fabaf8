"""A webhook's deliveries, and the page that deletes it."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from rankings.backoffice.model_admin import history_link, link
from rankings.backoffice.roles import ADMINISTER
from rankings.backoffice.views.base import ActionView, AdminView
from rankings.webhooks import actions
from rankings.webhooks.models import Webhook


class AboutWebhook(AdminView):
    permission_required = ADMINISTER

    def look_up(self, **path: Any) -> None:
        self.webhook = get_object_or_404(Webhook, pk=path["pk"])
        self.breadcrumbs.append(link(str(self.webhook), "webhook", self.webhook.pk))


class WebhookPage(AboutWebhook):
    template_name = "admin/rostrum/webhook.html"

    def context(self) -> dict[str, Any]:
        webhook = self.webhook
        soon = timezone.now() + timedelta(seconds=1)
        is_throttled = webhook.throttled_until is not None and webhook.throttled_until > soon
        is_sending = webhook.active and not is_throttled
        return {
            "is_throttled": is_throttled,
            "title": str(webhook),
            "webhook": webhook,
            "history": history_link(webhook)[1],
            "page": self.paginate(webhook.deliveries.prefetch_related("attempts")),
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


class DeleteWebhook(AboutWebhook, ActionView):
    title = "Delete the webhook"
    explanation = "Its delivery log goes with it, and so do any messages not yet delivered."
    button = "Delete webhook"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        actions.delete_webhook(self.webhook, self.actor, data["reason"])
        return self.done("The webhook is deleted.", reverse("admin:webhooks_webhook_changelist"))
