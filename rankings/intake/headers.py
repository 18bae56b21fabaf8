"""The headers that Rostrum puts on its copies of messages, on either broker."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from rankings.core.refusals import Refusal
from rankings.intake.messages import Message, Origin
from seasons import clock

YEAR_2001 = 1_000_000_000
# In microseconds, which neither broker's own timestamp has.
SENT_AT = "rostrum-sent-at"

_CODE, _REASON, _ORIGIN = "rostrum-code", "rostrum-reason", "rostrum-origin"
_LONGEST_REASON = 1000


def of(message: Message) -> dict[str, Any]:
    headers: dict[str, Any] = {SENT_AT: message.sent_at}
    if message.refusal:
        headers |= {_CODE: message.code, _REASON: str(message.refusal)[:_LONGEST_REASON]}
    if message.origin:
        headers[_ORIGIN] = msgspec.json.encode(message.origin).decode()
    return headers


def apply(headers: Mapping[str, Any], message: Message) -> None:
    """For any message, since an operator may have moved a dead letter back to the main queue."""
    message.sent_at = past_time(headers.get(SENT_AT), message.received_at) or message.sent_at
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        message.origin = msgspec.json.decode(headers[_ORIGIN], type=Origin)


def refusal_in(headers: Mapping[str, Any]) -> Refusal:
    return Refusal(str(headers.get(_CODE, "unknown")), str(headers.get(_REASON, "")))


def past_time(value: object, now: int) -> int | None:
    """A time in microseconds, brought back to `now` if another machine's clock is ahead."""
    return min(value, now) if isinstance(value, int) and value > YEAR_2001 * clock.SECOND else None
