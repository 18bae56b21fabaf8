"""Turns py-amqp's deliveries into messages, and messages into the copies to publish."""

import secrets
from contextlib import suppress
from typing import Any

import amqp
import msgspec

from rankings.core.refusals import Refusal
from rankings.intake.messages import Message, Origin
from seasons import clock

_PERSISTENT = 2
_CODE, _REASON, _ORIGIN = "rostrum-code", "rostrum-reason", "rostrum-origin"
# In microseconds: AMQP's own timestamp has whole seconds.
_SENT_AT, _RECEIVED_AT = "rostrum-sent-at", "rostrum-received-at"
_SENT_AFTER = "rostrum-sent-after"
_RETURNS = "x-delivery-count"
_LONGEST_REASON = 1000
_YEAR_2001 = 1_000_000_000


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
    if headers := properties.get("application_headers"):
        message.returns = returns if isinstance(returns := headers.get(_RETURNS), int) else 0
        message.sent_at = _past_time(headers.get(_SENT_AT), now) or message.sent_at
        if first_received_at := _past_time(headers.get(_RECEIVED_AT), now):
            message.renewed, message.received_at = True, first_received_at
            message.sent_after = time if isinstance(time := headers.get(_SENT_AFTER), int) else None
        # An operator may have moved a dead letter back to the main queue.
        with suppress(KeyError, TypeError, msgspec.DecodeError):
            message.origin = msgspec.json.decode(headers[_ORIGIN], type=Origin)
    return message


def received_dead(delivered: Any) -> Message:
    message, headers = received(delivered), delivered.headers or {}
    message.refusal = Refusal(str(headers.get(_CODE, "unknown")), str(headers.get(_REASON, "")))
    # With an id of its own, replaying it is safe to repeat.
    message.message_id = message.message_id or secrets.token_hex(16)
    return message


def copy_of(message: Message) -> amqp.Message:
    """The message as it is published again: a dead letter if refused, or else a renewal."""
    headers: dict[str, Any] = {_SENT_AT: message.sent_at}
    message_id = message.message_id
    if message.refusal:
        headers |= {_CODE: message.code, _REASON: str(message.refusal)[:_LONGEST_REASON]}
        message_id = message_id or secrets.token_hex(16)
    else:
        headers |= {_RECEIVED_AT: message.received_at, _SENT_AFTER: message.sent_after}
    if message.origin:
        headers[_ORIGIN] = msgspec.json.encode(message.origin).decode()
    return amqp.Message(
        message.body,
        delivery_mode=_PERSISTENT,
        message_id=message_id,
        timestamp=message.sent_at // clock.SECOND,
        application_headers=headers,
    )


def _sent_at(timestamp: int, now: int) -> int:
    """A timestamp in microseconds. AMQP counts in seconds, but some clients send milliseconds."""
    per_second = 1000 if timestamp > 1000 * _YEAR_2001 else 1
    return _past_time(timestamp * clock.SECOND // per_second, now) or now


def _past_time(value: object, now: int) -> int | None:
    """A time in microseconds, brought back to `now` if another machine's clock is ahead."""
    return min(value, now) if isinstance(value, int) and value > _YEAR_2001 * clock.SECOND else None
