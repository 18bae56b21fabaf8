"""One import or undo at a time on a board, since each is judged against those before it.

On MySQL the lock is a lease in a row, which runs out once its process is dead, frozen or cut off.
On SQLite it is a file's lock, which ends with its process. So an unfinished import whose lock is
free is taken for dead, and `Import.require_writing` stops it should it wake.
"""

import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import timedelta
from threading import Event

from django.conf import settings
from django.db import Error

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.core.refusals import Refusal
from rankings.files.models import ImportLease

WAIT_SECONDS = 30
LEASE_SECONDS = 10
_SECONDS_BETWEEN_TRIES = 0.1

# Says whether the lock is still held, and keeps it so until the caller's transaction ends.
IsHeld = Callable[[], bool]


class Busy(Refusal):
    def __init__(self) -> None:
        reason = "Another import is running on this board. Try again when it has finished."
        super().__init__("unavailable", reason)


def require(is_held: IsHeld) -> None:
    """Ends a transaction that relies on the lock: whoever took it over may have made that wrong."""
    if not is_held():
        reason = "This stalled for so long that it lost its turn on the board, and changed nothing"
        raise Refusal("unavailable", f"{reason}. Try again.")


def boards_locked(slugs: Collection[str], *, wait: bool = True) -> AbstractContextManager[IsHeld]:
    """Holds the import lock of these boards, or raises Busy. SQLite has one for all boards."""
    seconds = WAIT_SECONDS if wait else 0
    return _leased(sorted(slugs), seconds) if sql.MYSQL else _file_lock(seconds)


def is_free(slugs: Collection[str]) -> bool:
    if sql.MYSQL:
        return not ImportLease.objects.filter(pk__in=slugs, held_until__gt=sql.UTC_NOW).exists()
    with suppress(Busy), _file_lock(0):
        return True
    return False


@contextmanager
def _leased(slugs: list[str], seconds: float) -> Iterator[IsHeld]:
    holder, done, give_up_at = secrets.token_hex(16), Event(), time.monotonic() + seconds
    while not (is_free(slugs) and _take(slugs, holder)):
        if time.monotonic() >= give_up_at:
            raise Busy
        time.sleep(_SECONDS_BETWEEN_TRIES)
    own = ImportLease.objects.filter(pk__in=slugs, holder=holder)

    def renew() -> None:
        own.update(held_until=sql.UTC_NOW + timedelta(seconds=LEASE_SECONDS))

    heartbeat = repeat(renew, LEASE_SECONDS / 5, done, "keep the import lock")
    try:
        yield lambda: len(own.select_for_update()) == len(slugs)
    finally:
        done.set()
        heartbeat.join()
        with suppress(*sql.OUTAGES):
            sql.reconnecting(own.delete)()


def _take(slugs: list[str], holder: str) -> bool:
    """Takes every board's lease, or none. Of two that try at once, the primary key admits one."""
    held_until = sql.UTC_NOW + timedelta(seconds=LEASE_SECONDS)
    try:
        with sql.atomic():
            ImportLease.objects.filter(pk__in=slugs, held_until__lte=sql.UTC_NOW).delete()
            ImportLease.objects.bulk_create(ImportLease(slug, holder, held_until) for slug in slugs)
    except Error as error:
        if not sql.lost_a_race(error):
            raise
        return False
    return True


@contextmanager
def _file_lock(seconds: float) -> Iterator[IsHeld]:
    with closing(sqlite3.connect(settings.DATA_DIR / "imports.lock", seconds)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Busy from None
        yield lambda: True
