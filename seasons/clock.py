"""Times as whole microseconds since 1970, the form in which they are stored and compared."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def from_datetime(at: datetime) -> int:
    return (at - _EPOCH) // _MICROSECOND


def to_datetime(at: int) -> datetime:
    return _EPOCH + timedelta(0, 0, at)
