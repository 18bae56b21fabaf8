"""Webhooks, their messages, and each attempt to send one."""

import base64
import secrets
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

LONGEST_URL = 500
TEST_EVENT = "ping"


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Webhook(models.Model):
    url = models.CharField("URL", max_length=LONGEST_URL)
    description = models.CharField(max_length=100, blank=True)
    secret = models.CharField(max_length=64, default=new_secret, editable=False)
    active = models.BooleanField(default=True)
    # Nothing is sent before this, because the receiver said that it is overloaded.
    throttled_until = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        # Not the whole URL, whose path is often a secret.
        return self.description or urlsplit(self.url).netloc


class Delivery(models.Model):
    """One message to one webhook, and how sending it has gone."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    # The same in every attempt, so that a receiver can tell a repeat.
    message_id = models.CharField("message id", max_length=40)
    event = models.CharField(max_length=30)
    subject = models.CharField(max_length=150)
    body = models.TextField()
    created_at = models.DateTimeField("created", default=timezone.now)
    # Null once it is delivered, or given up.
    due_at = models.DateTimeField("next attempt", null=True, default=timezone.now, db_index=True)
    failures = models.PositiveIntegerField(default=0)
    delivered_at = models.DateTimeField("delivered", null=True)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.event}: {self.subject}"

    @property
    def state(self) -> str:
        if self.due_at is None:
            return "delivered" if self.delivered_at else "given up"
        return "retrying" if self.failures else "waiting"


class Attempt(models.Model):
    """One request to a receiver, for the admin's log."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="attempts")
    at = models.DateTimeField(default=timezone.now)
    status = models.PositiveSmallIntegerField(null=True)
    # The start of the answer, or why there was none.
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"attempt {self.pk}"
