"""The times that scores are given. A `latest` board orders results by them."""

import threading
from datetime import UTC, datetime, timedelta

_STEP = timedelta(microseconds=1)
_SET_BACK = timedelta(seconds=1)

_lock = threading.Lock()
_last = datetime.min.replace(tzinfo=UTC)


def next_time() -> datetime:
    """Now, but later than the last one, unless the clock has been set back."""
    global _last
    with _lock:
        now = datetime.now(UTC)
        _last = _last + _STEP if now <= _last < now + _SET_BACK else now
        return _last
