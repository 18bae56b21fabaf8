"""Runs a function again and again, on a thread of its own."""

import logging
import threading
from collections.abc import Callable

from django.db import connection

from rankings.core import sql
from rankings.core.refusals import CannotAnswer

logger = logging.getLogger(__name__)


def repeat(
    step: Callable[[], None], seconds: float, stopping: threading.Event, what: str
) -> threading.Thread:
    """Calls `step` with pauses of `seconds`, until `stopping` is set.

    A failure is logged as "Cannot `what`", once for as long as it stays the same.
    """

    def run() -> None:
        last_fault = ""
        while not stopping.is_set():
            try:
                step()
                last_fault = ""
            except Exception as error:
                connection.close()
                if str(error) != last_fault:
                    last_fault = str(error)
                    is_outage = isinstance(error, (CannotAnswer, *sql.OUTAGES))
                    logger.warning("Cannot %s: %s", what, error, exc_info=not is_outage)
            stopping.wait(seconds)
        connection.close()

    thread = threading.Thread(target=run, name=what, daemon=True)
    thread.start()
    return thread
