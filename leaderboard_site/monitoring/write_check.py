"""Whether the database takes writes, at a cost that does not grow with the number who ask."""

import logging
import math
import threading
import time

from django.db import Error, connection

from rankings.scoring.write_probe import try_a_write

logger = logging.getLogger(__name__)

FRESH_SECONDS = 2.0
# A trial write that takes longer has failed, as one does that waits for room on a full disk.
STUCK_SECONDS = 10.0
_WAIT_SECONDS = 1.0


class WriteCheck:
    """One trial write at a time, on a thread of its own, so that no caller waits long for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._finished.set()
        self._started_at = -math.inf
        self._fault = ""

    def fault(self) -> str:
        """Why writes fail, in words that anyone may read; empty if they work."""
        with self._lock:
            if self._finished.is_set() and self._age() > FRESH_SECONDS:
                self._finished.clear()
                self._started_at = time.monotonic()
                threading.Thread(target=self._try, name="write-check", daemon=True).start()
        if not self._finished.wait(_WAIT_SECONDS - self._age()) and self._age() > STUCK_SECONDS:
            return "the database does not finish them"
        return self._fault

    def _age(self) -> float:
        return time.monotonic() - self._started_at

    def _try(self) -> None:
        try:
            try_a_write()
            self._fault = ""
        except Error as error:
            if not self._fault:
                logger.warning("The database takes no writes: %s", error)
            self._fault = "the database may be read-only or full. The server's log has the cause"
        finally:
            self._finished.set()
            connection.close()


write_check = WriteCheck()
