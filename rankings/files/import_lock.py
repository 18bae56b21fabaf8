"""One import or undo at a time on a board, since each is judged against those before it.

Both kinds of lock end with their process. So an import that was killed blocks nothing, and an
unfinished import whose lock is free is known to be dead.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress

from django.conf import settings
from django.db import connection

from rankings.core import sql
from rankings.core.refusals import Refusal

WAIT_SECONDS = 30
# The chunks that one import may have under way on MySQL, each on a connection of its own.
MOST_WRITERS = 4


class Busy(Refusal):
    def __init__(self) -> None:
        reason = "Another import is running on this board. Try again when it has finished."
        super().__init__("unavailable", reason)


def our_turn(board_slugs: Iterable[str], *, wait: bool = True) -> AbstractContextManager[None]:
    seconds = WAIT_SECONDS if wait else 0
    # SQLite has one writer at a time anyway.
    return _named_locks(sorted(board_slugs), seconds) if sql.MYSQL else _file_lock(seconds)


def is_free(board_slugs: Iterable[str]) -> bool:
    with suppress(Busy), our_turn(board_slugs, wait=False):
        return True
    return False


def as_writer(import_id: int, *numbers: int) -> AbstractContextManager[None]:
    """Is held while a chunk is written. MySQL may commit one after its process has died."""
    names = [f"writer {import_id} {number % MOST_WRITERS}" for number in numbers]
    return _named_locks(names if sql.MYSQL else [], WAIT_SECONDS)


def no_writers(import_id: int) -> AbstractContextManager[None]:
    return as_writer(import_id, *range(MOST_WRITERS))


@contextmanager
def _named_locks(names: Iterable[str], seconds: float) -> Iterator[None]:
    database = connection.settings_dict["NAME"]
    with ExitStack() as held:
        for each in names:
            # Names are shared by all of a server's databases, and have at most 64 characters.
            name = hashlib.sha256(f"import {database} {each}".encode()).hexdigest()
            if not sql.fetch("SELECT GET_LOCK(%s, %s)", [name, int(seconds)])[0][0]:
                raise Busy
            held.callback(_release, name)
        yield


def _release(name: str) -> None:
    with suppress(*sql.OUTAGES):
        sql.fetch("SELECT RELEASE_LOCK(%s)", [name])


@contextmanager
def _file_lock(seconds: float) -> Iterator[None]:
    with closing(sqlite3.connect(settings.DATA_DIR / "imports.lock", seconds)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Busy from None
        yield
