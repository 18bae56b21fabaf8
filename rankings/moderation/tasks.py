"""The jobs that finish what a moderator's request began."""

import time

from rankings.core import sql
from rankings.core.progress import Progress
from rankings.jobs.registry import job
from rankings.moderation import sqlite_files, voids
from rankings.moderation.models import Void


@job("Void or restore events", due=lambda: Void.objects.under_way().exists(), every=1)
def finish_voids(progress: Progress) -> None:
    voids.finish_all(progress)


@job("Clear SQLite's files after an erasure", short=True)
def clear_sqlite_files(progress: Progress) -> None:
    """Clears erased rows out of the files. It waits for as long as a reader keeps the log busy."""
    # The run may have come along with a move to MySQL.
    if sql.MYSQL:
        return
    sqlite_files.vacuum_if_small()
    while not sqlite_files.truncate_wal():
        progress(0, 0)
        time.sleep(2)
