"""One import or undo at a time on a board, since each is judged against those before it.

The locks end with their process, and on MySQL also when it is frozen or cut off. So an
unfinished import whose lock is free is known to be dead.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from threading import Event
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.core.refusals import Refusal

WAIT_SECONDS = 30
# MySQL frees the lock of a process that has sent no heartbeat for this long.
SILENT_SECONDS = 15
# The chunks that one import may have under way on MySQL, each on a connection of its own.
MOST_WRITERS = 4

# Says whether the lock is still held.
IsHeld = Callable[[], bool]


class Busy(Refusal):
    def __init__(self) -> None:
        reason = "Another import is running on this board. Try again when it has finished."
        super().__init__("unavailable", reason)


def boards_locked(slugs: Iterable[str], *, wait: bool = True) -> AbstractContextManager[IsHeld]:
    """Holds the import lock of these boards, or raises Busy. SQLite has one for all boards."""
    seconds = WAIT_SECONDS if wait else 0
    return _with_heartbeat(sorted(map(_name, slugs)), seconds) if sql.MYSQL else _file_lock(seconds)


def is_free(slugs: Iterable[str]) -> bool:
    with suppress(Busy), boards_locked(slugs, wait=False):
        return True
    return False


def as_writer(import_id: int, number: int) -> AbstractContextManager[None]:
    """Is held while a chunk is written. MySQL may commit one after its process has died."""
    return _named_locks(connection, _writer_locks(import_id, [number]), WAIT_SECONDS)


def no_writers(import_id: int) -> AbstractContextManager[None]:
    """Ends the connections that are writing a dead import's chunks, and waits for them to go."""
    names = _writer_locks(import_id, range(MOST_WRITERS))
    for name in names:
        if holder := _ask(connection, "SELECT IS_USED_LOCK(%s)", name):
            # It may have just ended by itself.
            with suppress(*sql.OUTAGES):
                _ask(connection, "KILL %s", holder)
    return _named_locks(connection, names, WAIT_SECONDS)


def _writer_locks(import_id: int, numbers: Iterable[int]) -> list[str]:
    return [_name(f"writer {import_id} {n % MOST_WRITERS}") for n in numbers if sql.MYSQL]


def _name(subject: str) -> str:
    """Names are shared by all of a server's databases, and have at most 64 characters."""
    text = f"import {connection.settings_dict['NAME']} {subject}"
    return hashlib.sha256(text.encode()).hexdigest()


def _ask(database: Any, statement: str, *values: object) -> Any:
    with database.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.description and cursor.fetchone()[0]


@contextmanager
def _named_locks(database: Any, names: Iterable[str], seconds: float) -> Iterator[None]:
    def release(name: str) -> None:
        with suppress(*sql.OUTAGES):
            _ask(database, "SELECT RELEASE_LOCK(%s)", name)

    with ExitStack() as held:
        for name in names:
            if not _ask(database, "SELECT GET_LOCK(%s, %s)", name, int(seconds)):
                raise Busy
            held.callback(release, name)
        yield


@contextmanager
def _with_heartbeat(names: list[str], seconds: float) -> Iterator[IsHeld]:
    """Holds the locks on a connection of their own, which the server ends if it falls silent."""
    own, done = connections.create_connection(DEFAULT_DB_ALIAS), Event()
    own.inc_thread_sharing()
    beat = partial(_ask, own, "SELECT 1")
    with closing(own):
        _ask(own, "SET wait_timeout = %s", SILENT_SECONDS)
        own_id = _ask(own, "SELECT CONNECTION_ID()")
        with _named_locks(own, names, seconds):
            heartbeat = repeat(beat, SILENT_SECONDS / 5, done, "keep the import lock")
            try:
                yield lambda: _ask(connection, "SELECT IS_USED_LOCK(%s)", names[0]) == own_id
            finally:
                done.set()
                heartbeat.join()


@contextmanager
def _file_lock(seconds: float) -> Iterator[IsHeld]:
    with closing(sqlite3.connect(settings.DATA_DIR / "imports.lock", seconds)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Busy from None
        yield lambda: True
