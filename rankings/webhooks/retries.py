"""When to try again after a failure, as Standard Webhooks recommends."""

import random
from datetime import datetime, timedelta
from http import HTTPStatus

from django.utils.http import parse_http_date_safe

from rankings.webhooks.sending import Reply

# After each failure in turn: about four days in all.
WAITS = [
    *(timedelta(seconds=seconds) for seconds in (5, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 3, 6, 12, 24, 24, 24)),
]
THROTTLE = timedelta(seconds=30)
_JITTER = 0.2
_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)


def next_attempt(reply: Reply, earlier_failures: int, now: datetime) -> datetime | None:
    """When the failed message is next due, or None to give it up."""
    if earlier_failures >= len(WAITS):
        return None
    wait = WAITS[earlier_failures] * random.uniform(1, 1 + _JITTER)
    return max(now + wait, throttled_until(reply, now) or now)


def throttled_until(reply: Reply, now: datetime) -> datetime | None:
    """Until when this receiver should get no message at all, if its reply asks for a pause."""
    if reply.retry_after.isdecimal():
        seconds = float(reply.retry_after)
    elif (date := parse_http_date_safe(reply.retry_after)) is not None:
        seconds = date - now.timestamp()
    else:
        return now + THROTTLE if reply.status in _OVERLOADED else None
    return now + timedelta(seconds=min(max(seconds, 0), WAITS[-1].total_seconds()))
