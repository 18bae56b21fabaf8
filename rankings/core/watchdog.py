"""Frees the threads that wait on a database that has stopped answering.

A time-out on every statement cannot tell a frozen server from a long query. So one connection
asks for a sign of life, and only when that times out are the process's other connections cut.
"""

import logging
import os
import socket
import threading
import time
import weakref
from contextlib import suppress
from typing import Any, cast

from django.db import Error, connection
from django.db.backends.signals import connection_created

from rankings.core import sql
from rankings.core.periodic import repeat

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 3
_TICK_SECONDS = 0.5


class Watchdog:
    """Pings MySQL twice a second, and cuts this process's connections while it is silent."""

    def __init__(self) -> None:
        self.database_hangs = False
        self._sockets: set[socket.socket] = set()
        self._lock = threading.RLock()

    def start(self, stopping: threading.Event) -> None:
        """Watches the connections that are made from now on."""
        if sql.MYSQL:
            connection_created.connect(self._follow)
            repeat(self._check, _TICK_SECONDS, stopping, "watch the database")

    def _follow(self, connection: Any, **_: Any) -> None:
        # A duplicate, since the driver's own number may go to another socket once it is closed.
        duplicate = socket.socket(fileno=os.dup(connection.connection.fileno()))
        with self._lock:
            self._sockets.add(duplicate)
        weakref.finalize(connection.connection, self._forget, duplicate)

    def _forget(self, duplicate: socket.socket) -> None:
        with self._lock:
            self._sockets.discard(duplicate)
            duplicate.close()

    def _check(self) -> None:
        limits = {"connect_timeout": PATIENCE_SECONDS, "read_timeout": PATIENCE_SECONDS}
        shared = connection.settings_dict
        # `connection` is this thread's own.
        connection.settings_dict = shared | {"OPTIONS": shared["OPTIONS"] | limits}
        hung_before, self.database_hangs = self.database_hangs, _times_out()
        if self.database_hangs:
            self._cut_connections()
            if not hung_before:
                logger.warning("The database has been silent for %d s", PATIENCE_SECONDS)

    def _cut_connections(self) -> None:
        with self._lock:
            for each in list(self._sockets):
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)


def _times_out() -> bool:
    started = time.monotonic()
    try:
        sql.fetch("SELECT 1")
        if sql.SHARDED:
            cast(Any, connection).ping_shards(PATIENCE_SECONDS)
    except Error:
        sql.disconnect()
        # A quick refusal, as for too many connections, says nothing against those that are open.
        return time.monotonic() - started > 0.9 * PATIENCE_SECONDS
    return False
