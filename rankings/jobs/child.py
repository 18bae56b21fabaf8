"""A process that works for its parent, and stops when its standard input closes.

child run RUN_ID ATTEMPT   carries out a long job for `rostrum serve`
child parts                takes parts until none is free
child parts-until-stopped  takes parts, and waits for more
"""

import os
import signal
import subprocess
import sys
import threading

import django

_POLL_SECONDS = 0.2


def start(*arguments: object) -> subprocess.Popen[bytes]:
    """The pipe closes when the caller ends, however it does, and that stops the child."""
    command = [sys.executable, "-P", "-m", __name__, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE)


def main(task: str, *arguments: str) -> None:
    stopping = threading.Event()

    def stop_with_the_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        stopping.set()

    threading.Thread(target=stop_with_the_parent, daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    # Django must be set up before anything that has models can be imported.
    django.setup()
    if stopping.is_set():
        return
    from rankings.core.periodic import repeat
    from rankings.index import reconciler
    from rankings.jobs.models import Run
    from rankings.jobs.running import JobRunner, take_parts

    reconciler.start(stopping)
    if task == "parts":
        take_parts(stopping)
    elif task == "parts-until-stopped":
        repeat(lambda: take_parts(stopping), _POLL_SECONDS, stopping, "take parts").join()
    elif run := Run.objects.filter(pk=arguments[0], attempts=arguments[1]).first():
        JobRunner(run, stopping).run_to_end()


if __name__ == "__main__":
    main(*sys.argv[1:])
