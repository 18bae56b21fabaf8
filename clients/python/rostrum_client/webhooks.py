"""Checks a webhook's signature, as Standard Webhooks defines it."""

import hmac
import json
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping

from rostrum_client.errors import RostrumError
from rostrum_client.models import WebhookMessage

TOLERANCE_SECONDS = 300


def verify_webhook(secret: str, headers: Mapping[str, str], body: bytes) -> WebhookMessage:
    """The message in a request's raw body. Raises `invalid_signature` if it is forged or stale."""
    key = b64decode(secret.removeprefix("whsec_"))
    given = {name.lower(): value for name, value in headers.items()}
    message_id, sent, signatures = (
        given.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature")
    )
    digest = hmac.digest(key, f"{message_id}.{sent}.".encode() + body, "sha256")
    right = b"v1," + b64encode(digest)
    signed = any(hmac.compare_digest(right, each) for each in signatures.encode().split())
    fresh = re.fullmatch("[0-9]{1,12}", sent) and abs(time.time() - int(sent)) <= TOLERANCE_SECONDS
    if not (key and signed and fresh):
        raise RostrumError("invalid_signature", "The message is forged or stale.")
    message = json.loads(body)
    return WebhookMessage.parse({**message["data"], "type": message["type"]})
