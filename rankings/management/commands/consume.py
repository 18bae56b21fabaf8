import gc
import signal
import threading
from typing import Any

from rankings.core.watchdog import Watchdog
from rankings.index import reconciler
from rankings.intake.consumer import Consumer
from rankings.management.base import require_current_schema
from rankings.management.queue_base import QueueCommand


class Command(QueueCommand):
    help = "Take games and batches of scores from the queue at QUEUE_URL, until stopped."
    # It waits for the database itself.
    needs_database = False

    def handle(self, **_: Any) -> None:
        stopping, stopped = threading.Event(), threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            # From a thread, since the interrupted code may be holding the event's lock.
            signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
        Watchdog().start(stopped)
        reconciler.start(stopped)
        gc.freeze()
        gc.set_threshold(20_000)
        try:
            Consumer(stopping).run(prepare=require_current_schema)
        finally:
            stopped.set()
