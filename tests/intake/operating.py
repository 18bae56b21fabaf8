"""What an operator runs, in the test's own process."""

import json
import threading
from contextlib import contextmanager
from io import StringIO

from django.core.management import call_command
from django.db import connection

from rankings.intake.consumer import Consumer
from tests.concurrency import wait_until


@contextmanager
def consuming():
    """In this process, so that a moved clock applies."""
    stopping = threading.Event()

    def run():
        try:
            Consumer(stopping).run(prepare=lambda: None)
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def drain(queue):
    with consuming():
        wait_until(lambda: not queue.waiting(), "the queue is empty")
    assert queue.waiting() == 0


def command(*args):
    output = StringIO()
    call_command(*args, stdout=output)
    return output.getvalue()


def dead_letters():
    return [json.loads(line) for line in command("list_dead_letters").splitlines()]
