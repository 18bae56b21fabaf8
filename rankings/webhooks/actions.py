"""Changes to webhooks. Each writes its audit entry in its own transaction."""

from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from rankings.audit import audit_trail
from rankings.core.refusals import Refusal
from rankings.webhooks import announce
from rankings.webhooks.addresses import clean_url
from rankings.webhooks.models import Delivery, Webhook


@transaction.atomic
def save_webhook(webhook: Webhook, actor: str) -> None:
    """Adds the webhook, or stores its URL, description and whether it is active."""
    try:
        clean_url(webhook.url)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None
    if webhook.pk is None:
        webhook.save()
        audit_trail.record(actor, "add webhook", f"{webhook}{'' if webhook.active else ', paused'}")
    elif changes := _changes(_locked(webhook), webhook):
        webhook.throttled_until = None
        webhook.save(update_fields=["url", "description", "active", "throttled_until"])
        audit_trail.record(actor, "change webhook", f"{webhook}: {', '.join(changes)}")


@transaction.atomic
def delete_webhook(webhook: Webhook, actor: str, reason: str = "") -> None:
    stored = _locked(webhook)
    audit_trail.record(actor, "delete webhook", str(stored), reason)
    stored.delete()


@transaction.atomic
def resend(delivery: Delivery, actor: str) -> None:
    """Starts a message afresh, at once, whatever pause its receiver has asked for."""
    webhook = _unthrottled(delivery.webhook)
    afresh = {"due_at": timezone.now(), "failures": 0, "delivered_at": None}
    Delivery.objects.filter(pk=delivery.pk).update(**afresh)
    audit_trail.record(actor, "resend webhook", f"{delivery}, to {webhook}")


@transaction.atomic
def send_test(webhook: Webhook, actor: str) -> None:
    """Queues a `ping`, to go at once."""
    announce.ping(_unthrottled(webhook))
    audit_trail.record(actor, "test webhook", str(webhook))


def _locked(webhook: Webhook) -> Webhook:
    stored = Webhook.objects.select_for_update().filter(pk=webhook.pk).first()
    if stored is None:
        raise Refusal("not_found", "This webhook has been deleted.")
    return stored


def _unthrottled(webhook: Webhook) -> Webhook:
    stored = _locked(webhook)
    stored.throttled_until = None
    stored.save(update_fields=["throttled_until"])
    return stored


def _changes(old: Webhook, new: Webhook) -> list[str]:
    changes = []
    if old.url != new.url:
        # Not the whole URL, whose path is often a secret.
        changes.append(f"a new URL at {urlsplit(new.url).netloc}")
    if old.description != new.description:
        changes.append(f"was called {old}")
    if old.active != new.active:
        changes.append("resumed" if new.active else "paused")
    return changes
