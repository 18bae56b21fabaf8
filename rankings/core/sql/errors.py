"""What a database's error means, and so whether to try again."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import Error, IntegrityError, InterfaceError, OperationalError, connection

from rankings.core.sql.dialect import SHARDED

P = ParamSpec("P")
T = TypeVar("T")

OUTAGES = (OperationalError, InterfaceError)
_DUPLICATE_KEY = 1062
# A deadlock. On TiDB, also a commit that met a conflict, or that a migration overtook.
_ROLLED_BACK = (1213, 8022, 8028, 9007)
_CONNECTION_LOST = (1053, 1927, 2006, 2013, 4031, 1158, 1159, 1160, 1161, 12701)
# No server sees a deadlock that spans shards, so they all wait only briefly for a lock.
_LOCK_WAIT_OVER = (1205,) if SHARDED else ()
_TIME_CAP_REACHED = (1969, 3024, *_LOCK_WAIT_OVER)


def timed_out(error: Error) -> bool:
    """Whether a `time_capped` statement was stopped."""
    return any(code in _TIME_CAP_REACHED for code in error.args[:1])


def disconnect() -> None:
    """Closes the connection after a failure, so that the next statement opens a new one."""
    if not connection.in_atomic_block:
        connection.close()


def lost_a_race(error: Error) -> bool:
    """Whether another transaction got in the way, so that trying again can succeed."""
    if isinstance(error.__cause__, sqlite3.Error):
        return False
    if any(code in _LOCK_WAIT_OVER for code in error.args[:1]):
        return True
    codes = (_DUPLICATE_KEY,) if isinstance(error, IntegrityError) else _ROLLED_BACK
    return any(code in codes for code in error.args[:1])


def lost_connection(error: Error) -> bool:
    return isinstance(error, InterfaceError) or any(c in _CONNECTION_LOST for c in error.args[:1])


def reconnecting(repeatable: Callable[P, T]) -> Callable[P, T]:
    """Calls again if the connection was lost: a thread learns of a restart only by asking."""

    @wraps(repeatable)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return repeatable(*args, **kwargs)
        except OUTAGES as error:
            if connection.in_atomic_block or not lost_connection(error):
                raise
            disconnect()
            return repeatable(*args, **kwargs)

    return call
