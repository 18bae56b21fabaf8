"""Sends the messages that are due. All its state is in the database, so a restart loses none."""

import time
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from django.db import connection, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from rankings.audit import audit_trail
from rankings.webhooks import retries
from rankings.webhooks.models import TEST_EVENT, Delivery, Webhook
from rankings.webhooks.sending import MOST_SECONDS, Reply, send

_RECEIVERS_AT_ONCE = 8


def due() -> QuerySet[Delivery]:
    now = timezone.now()
    waiting = Delivery.objects.filter(due_at__lte=now, webhook__active=True)
    return waiting.exclude(webhook__throttled_until__gt=now)


def webhooks_with_undelivered() -> QuerySet[Webhook]:
    """Every webhook, with counts of the seasons' messages that its receiver lacks.

    `undelivered` counts them all, and `given_up` those of them that wait for a resend.
    """
    lacking = Q(deliveries__delivered_at=None) & ~Q(deliveries__event=TEST_EVENT)
    return Webhook.objects.order_by("pk").annotate(
        undelivered=Count("deliveries", filter=lacking),
        given_up=Count("deliveries", filter=lacking & Q(deliveries__due_at=None)),
    )


def send_due() -> list[Reply]:
    """Sends what is due, to several receivers at once so that a slow one holds up no other."""
    webhook_ids = set(due().values_list("webhook_id", flat=True))
    with ThreadPoolExecutor(_RECEIVERS_AT_ONCE, "webhooks") as pool:
        return [reply for each in pool.map(_serve_for_a_while, webhook_ids) for reply in each]


def _serve_for_a_while(webhook_id: int) -> list[Reply]:
    replies = []
    until = time.monotonic() + MOST_SECONDS
    waiting = due().filter(webhook_id=webhook_id).select_related("webhook").order_by("due_at", "pk")
    try:
        while time.monotonic() < until and (delivery := waiting.first()):
            replies.append(send(delivery))
            _record(delivery, replies[-1])
    finally:
        connection.close()
    return replies


@transaction.atomic
def _record(delivery: Delivery, reply: Reply) -> None:
    """Stores an attempt, and what follows from it: delivered, a later retry, or a pause."""
    # The webhook first, as in the actions, so that neither waits for the other in a circle.
    webhook = Webhook.objects.select_for_update().filter(pk=delivery.webhook_id).first()
    # A message goes with its board.
    if webhook is None or not Delivery.objects.select_for_update().filter(pk=delivery.pk).exists():
        return
    delivery.attempts.create(status=reply.status, detail=reply.detail)
    now, row = timezone.now(), Delivery.objects.filter(pk=delivery.pk)
    if reply.accepted:
        row.update(due_at=None, delivered_at=now)
    elif webhook.url != delivery.webhook.url:
        # An admin changed the URL meanwhile, so the reply says nothing about the new receiver.
        return
    elif reply.status == HTTPStatus.GONE:
        # The message stays due, for whoever resumes the webhook.
        row.update(failures=delivery.failures + 1)
        webhook.active = False
        webhook.save(update_fields=["active"])
        audit_trail.record(
            "its receiver", "change webhook", f"{webhook}: paused", "It answered 410 Gone"
        )
    else:
        row.update(
            due_at=retries.next_attempt(reply, delivery.failures, now),
            failures=delivery.failures + 1,
        )
        webhook.throttled_until = retries.throttled_until(reply, now)
        webhook.save(update_fields=["throttled_until"])
