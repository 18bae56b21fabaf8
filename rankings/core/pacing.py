"""Pauses in long jobs, so that they do not starve the writers of scores."""

import time

from rankings.core import sql

# SQLite has one lock for all writers and no queue for it: they poll, up to a tenth of a second
# apart. On MySQL they wait only for a processor and the log, so short, frequent pauses serve best.
PAUSE_SECONDS = 0.004 if sql.MYSQL else 0.03


def let_writers_in() -> None:
    """Pauses. Call it between a job's chunks."""
    time.sleep(PAUSE_SECONDS)
