"""Turns AMQP messages into letters, and letters into the copies that Rostrum publishes."""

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
_RETURNS = "x-delivery-count"
_LONGEST_REASON = 1000
_YEAR_2001 = 1_000_000_000


def received(message: Any) -> Message:
    properties, delivery, now = message.properties, message.delivery_info, clock.now()
    letter = Message(
        delivery["delivery_tag"],
        message.body or b"",
        properties.get("message_id", ""),
        _sent_at(properties.get("timestamp", 0), now),
        delivery.get("redelivered", False),
        received_at=now,
    )
    if headers := properties.get("application_headers"):
        letter.returns = returns if isinstance(returns := headers.get(_RETURNS), int) else 0
        letter.sent_at = _past_moment(headers.get(_SENT_AT), now) or letter.sent_at
        if first_received_at := _past_moment(headers.get(_RECEIVED_AT), now):
            letter.renewed, letter.received_at = True, first_received_at
        # An operator may have moved a dead letter back to the main queue.
        with suppress(KeyError, TypeError, msgspec.DecodeError):
            letter.origin = msgspec.json.decode(headers[_ORIGIN], type=Origin)
    return letter


def received_dead(message: Any) -> Message:
    letter, headers = received(message), message.headers or {}
    letter.refusal = Refusal(str(headers.get(_CODE, "unknown")), str(headers.get(_REASON, "")))
    # With an id of its own, replaying it is safe to repeat.
    letter.message_id = letter.message_id or secrets.token_hex(16)
    return letter


def copy_of(letter: Message) -> amqp.Message:
    """For the dead-letter queue if it has a `refusal`, and otherwise for the main one."""
    headers: dict[str, Any] = {_SENT_AT: letter.sent_at}
    message_id = letter.message_id
    if letter.refusal:
        headers |= {_CODE: letter.refusal.code, _REASON: str(letter.refusal)[:_LONGEST_REASON]}
        message_id = message_id or secrets.token_hex(16)
    else:
        headers[_RECEIVED_AT] = letter.received_at
    if letter.origin:
        headers[_ORIGIN] = msgspec.json.encode(letter.origin).decode()
    return amqp.Message(
        letter.body,
        delivery_mode=_PERSISTENT,
        message_id=message_id,
        timestamp=letter.sent_at // clock.SECOND,
        application_headers=headers,
    )


def _sent_at(timestamp: int, now: int) -> int:
    """AMQP counts in seconds, but some clients send milliseconds."""
    per_second = 1000 if timestamp > 1000 * _YEAR_2001 else 1
    return _past_moment(timestamp * clock.SECOND // per_second, now) or now


def _past_moment(value: object, now: int) -> int | None:
    """A time in microseconds, brought back to `now` if another machine's clock is ahead."""
    return min(value, now) if isinstance(value, int) and value > _YEAR_2001 * clock.SECOND else None
