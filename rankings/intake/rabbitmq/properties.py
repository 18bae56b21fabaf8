"""Turns py-amqp's deliveries into messages, and messages into the copies to publish."""

import secrets
from typing import Any

import amqp

from rankings.intake import headers
from rankings.intake.messages import Message
from seasons import clock

_PERSISTENT = 2
_RECEIVED_AT, _SENT_AFTER = "rostrum-received-at", "rostrum-sent-after"
_RETURNS = "x-delivery-count"


def received(delivered: Any) -> Message:
    properties, delivery, now = delivered.properties, delivered.delivery_info, clock.now()
    message = Message(
        delivery["delivery_tag"],
        delivered.body or b"",
        properties.get("message_id", ""),
        _sent_at(properties.get("timestamp", 0), now),
        delivery.get("redelivered", False),
        received_at=now,
    )
    if given := properties.get("application_headers"):
        headers.apply(given, message)
        message.returns = returns if isinstance(returns := given.get(_RETURNS), int) else 0
        if first_received_at := headers.past_time(given.get(_RECEIVED_AT), now):
            message.renewed, message.received_at = True, first_received_at
            message.sent_after = time if isinstance(time := given.get(_SENT_AFTER), int) else None
    return message


def received_dead(delivered: Any) -> Message:
    message = received(delivered)
    message.refusal = headers.refusal_in(delivered.headers or {})
    # With an id of its own, replaying it is safe to repeat.
    message.message_id = message.message_id or secrets.token_hex(16)
    return message


def copy_of(message: Message) -> amqp.Message:
    """The message as it is published again: a dead letter if refused, or else a renewal."""
    own, message_id = headers.of(message), message.message_id
    if message.refusal:
        message_id = message_id or secrets.token_hex(16)
    else:
        own |= {_RECEIVED_AT: message.received_at, _SENT_AFTER: message.sent_after}
    return amqp.Message(
        message.body,
        delivery_mode=_PERSISTENT,
        message_id=message_id,
        timestamp=message.sent_at // clock.SECOND,
        application_headers=own,
    )


def _sent_at(timestamp: int, now: int) -> int:
    """A timestamp in microseconds. AMQP counts in seconds, but some clients send milliseconds."""
    per_second = 1000 if timestamp > 1000 * headers.YEAR_2001 else 1
    return headers.past_time(timestamp * clock.SECOND // per_second, now) or now
