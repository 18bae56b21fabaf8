"""Bounds on connections, for which Granian has no option."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from leaderboard_site.server.deadlines import STALLED_CLIENT_SECONDS

MOST_OPEN_FILES = 65_536


def set_open_file_limit() -> None:
    """Each connection is a file. At the usual 1,024, a few idle clients would shut out the rest."""
    if sys.platform == "linux":
        import resource

        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(MOST_OPEN_FILES, hard_limit), hard_limit))


@cache
def drop_stalled_clients() -> None:
    """Has Linux end each connection whose client stops taking its answer, which frees that.

    Connections inherit this from the listening socket. Granian makes that out of sight, after the
    application is loaded, so this raises OSError until it is there.
    """
    if sys.platform != "linux":
        return
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(OSError), _borrowed(int(entry.name)) as each:
            if each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                milliseconds = STALLED_CLIENT_SECONDS * 1000
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
                return
    raise OSError("The server is not listening yet.")


@contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    """Not a duplicate: closing one of SQLite's file would drop all this process's locks on it."""
    borrowed = socket.socket(fileno=descriptor)
    try:
        yield borrowed
    finally:
        borrowed.detach()
