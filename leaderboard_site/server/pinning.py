"""Pins a worker's threads to one core on a small Linux machine.

They share one interpreter lock anyway. Left to spread, they interrupt each other for every
request, and take the core that the database or Redis was about to use.
"""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

# With more, the network's thread has a core to itself.
_MOST_CORES = 3
# Counted from the end of the program's name in `stat`; see proc(5).
_CORE_FIELD = 36


def pin_threads() -> None:
    """Moves all other threads to the caller's core.

    The caller stays free, and the kernel wakes it on an idle core if there is one. Called
    regularly, it therefore leads the rest away from a core that other programs keep busy.
    """
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) > _MOST_CORES:
        return
    core = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[_CORE_FIELD])
    threads = {int(each.name) for each in Path("/proc/self/task").iterdir()}
    for thread in threads - {threading.get_native_id()}:
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, {core})
            # Such a thread preempts no other when it wakes, so requests are handled in batches.
            if os.sched_getscheduler(thread) == os.SCHED_OTHER:
                os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
