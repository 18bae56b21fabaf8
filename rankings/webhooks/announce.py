"""Queues messages for the webhooks. Sending them is a job of its own."""

import secrets
from collections.abc import Iterable
from typing import Any

import msgspec
from django.utils import timezone

from rankings.webhooks.models import TEST_EVENT, Delivery, Webhook
from seasons.models import Season


def announce(season: Season) -> None:
    """Queues the news of a final table. Call it in the transaction that publishes the table."""
    data = {
        "board": season.board.slug,
        "season": season.slug,
        "revision": season.revision,
        "starts_at": season.starts_at,
        "ends_at": season.ends_at,
    }
    event = "season.archived" if season.revision == 1 else "season.corrected"
    _queue(
        Webhook.objects.filter(active=True), event, f"{season}, revision {season.revision}", data
    )


def ping(webhook: Webhook) -> None:
    """Queues a test message."""
    _queue([webhook], TEST_EVENT, "a test", {})


def _queue(webhooks: Iterable[Webhook], event: str, subject: str, data: dict[str, Any]) -> None:
    body = msgspec.json.encode({"type": event, "timestamp": timezone.now(), "data": data}).decode()
    message_id = f"msg_{secrets.token_hex(16)}"
    Delivery.objects.bulk_create(
        Delivery(webhook=webhook, message_id=message_id, event=event, subject=subject, body=body)
        for webhook in webhooks
    )
