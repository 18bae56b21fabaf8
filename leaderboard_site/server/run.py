"""Starts Granian for `rostrum serve`, after checking that it can."""

import copy
import os
import socket

from django.conf import settings
from django.core.management import CommandError
from django.db import connections
from django.http.request import validate_host
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from leaderboard_site.monitoring import request_metrics
from leaderboard_site.server.deadlines import HEAD_SECONDS
from leaderboard_site.server.lifetime import DRAIN_SECONDS
from leaderboard_site.server.sockets import set_open_file_limit
from rankings.core import sql
from rankings.core.refusals import CannotAnswer
from rankings.index.stores import rank_store

# More would only split the batches of requests, and use up MySQL's 151 connections.
MOST_DEFAULT_WORKERS = 4
# For a request's line and headers.
LARGEST_HEAD = 96 * 1024


def default_workers() -> int:
    """Half of the cores, since the database and Redis often share the machine."""
    if not sql.MYSQL:
        return 1
    return max(1, min((os.cpu_count() or 1) // 2, MOST_DEFAULT_WORKERS))


def check_before_serving(host: str, port: int) -> None:
    # Granian shares its port, and would silently split the requests with another server.
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on --host {host} --port {port}: {error}.") from None
    try:
        fault = rank_store().unfit_reason()
    except CannotAnswer:
        # Redis is only a copy: start without it, and the log says what is wrong.
        return
    if fault:
        raise CommandError(f"{fault}.")


def url_of(host: str, port: int) -> str:
    """An address of the server under a name that ALLOWED_HOSTS lets through."""
    own = {"0.0.0.0": ["localhost", "127.0.0.1"], "::": ["localhost", "[::1]"]}.get(
        host, [f"[{host}]" if ":" in host else host]
    )
    listed = [name.removeprefix(".") for name in settings.ALLOWED_HOSTS]
    allowed = (name for name in own + listed if validate_host(name, settings.ALLOWED_HOSTS))
    return f"http://{next(allowed, own[0])}:{port}"


def run_server(host: str, port: int, workers: int) -> None:
    connections.close_all()
    set_open_file_limit()
    server = Granian(
        "leaderboard_site.server.worker:load",
        factory=True,
        address=socket.getaddrinfo(host, port)[0][4][0],  # type: ignore[arg-type]
        port=port,
        workers=workers,
        interface=Interfaces.ASGINL,
        # Telling HTTP/2 from HTTP/1 would wait for a client's first bytes with no deadline.
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(
            header_read_timeout=HEAD_SECONDS * 1000, max_buffer_size=LARGEST_HEAD
        ),
        websockets=False,
        backlog=4096,
        # Above the request batchers' own limits, so that they word the refusal.
        backpressure=16_384,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
    )
    with request_metrics.shared_by_workers():
        server.serve()
