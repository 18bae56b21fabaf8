"""The process in which `rostrum serve` has a long job run: `child RUN_ID ATTEMPT`."""

import os
import signal
import sys
import threading

import django


def main(run_id: int, attempt: int) -> None:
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
    from rankings.index import reconciler
    from rankings.jobs.models import Run
    from rankings.jobs.running import JobRunner

    if run := Run.objects.filter(pk=run_id, attempts=attempt).first():
        reconciler.start(stopping)
        JobRunner(run, stopping).run_to_end()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
