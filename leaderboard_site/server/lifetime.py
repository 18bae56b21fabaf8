"""What a worker process does twice a second, and as it ends."""

import logging
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from leaderboard_site.monitoring import request_metrics

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 15
_TICK_SECONDS = 0.5

Step = Callable[[], None]


def watch(*, regularly: Sequence[Step], at_the_end: Step) -> None:
    """Runs the steps while the worker serves, and stops a worker whose parent has died."""
    # Not a daemon, so the process waits for it. A child of multiprocessing runs no atexit hook.
    threading.Thread(target=_watch, args=(regularly, at_the_end)).start()


def _watch(regularly: Sequence[Step], at_the_end: Step) -> None:
    serving, parent = threading.main_thread(), multiprocessing.parent_process()
    orphaned = False
    while serving.is_alive():
        serving.join(_TICK_SECONDS)
        for step in regularly:
            # A full disk or a strict sandbox may cost figures or speed, but must not end the watch.
            with suppress(OSError):
                step()
        if parent and os.getppid() != parent.pid and not orphaned:
            orphaned = True
            _stop_as_orphan()
    at_the_end()


def _stop_as_orphan() -> None:
    """It would otherwise hold the port, and keep the server's replacement from starting."""
    logger.warning("The server's main process is gone, so this worker stops too")
    if folder := os.environ.get(request_metrics.FOLDER_VARIABLE):
        shutil.rmtree(folder, ignore_errors=True)
    deadline = threading.Timer(DRAIN_SECONDS, os._exit, [1])
    deadline.daemon = True
    deadline.start()
    os.kill(os.getpid(), signal.SIGTERM)
