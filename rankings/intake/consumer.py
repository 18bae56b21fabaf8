"""Takes messages from the queue, and acknowledges each only once it is committed or set aside."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from django.conf import settings
from django.db import Error

from rankings.core import sql
from rankings.intake import counting, unpublished
from rankings.intake.messages import Message
from rankings.intake.redaction import without_erased_players
from rankings.intake.transport import WAIT_SECONDS, Subscription
from rankings.intake.transports import queue_transport
from rankings.scoring.write_probe import try_a_write

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class _GaveUp(Exception):
    """The consumer was told to stop while the database was away."""


class Consumer:
    """The loop of `rostrum consume`. It outlasts outages of the broker and the database."""

    _subscription: Subscription

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._waiting_for = ""
        self._has_connected = False
        self._transport = queue_transport()
        self._publisher = self._transport.publisher()

    def run(self, prepare: Callable[[], None]) -> None:
        """Consumes until `stopping` is set. `prepare` runs once the database answers."""
        transport, publisher = self._transport, self._publisher
        while not self._stopping.is_set():
            try:
                with (
                    transport.subscription(publisher, self._retry) as self._subscription,
                    publisher,
                ):
                    self._retry(prepare)
                    # Messages that are taken and handed back count towards a delivery limit.
                    self._retry(try_a_write)
                    self._consume()
            except _GaveUp:
                return
            except transport.outages as error:
                if isinstance(error, transport.denials) and not self._has_connected:
                    raise
                self._wait("broker", error)

    def _consume(self) -> None:
        self._subscription.start()
        self._has_connected, self._waiting_for = True, ""
        logger.info("Taking messages from the queue %s", settings.QUEUE_NAME)
        for messages in self._subscription.batches(self._stopping):
            if messages:
                self._process(messages)
            else:
                self._do_housekeeping()

    def _process(self, messages: list[Message]) -> None:
        """Counts each message or makes it a dead letter, and only then acknowledges it."""
        for part in counting.in_transactions(messages):
            self._retry(counting.count, part)
            if refused := [message for message in part if message.refusal]:
                self._set_aside(refused)
            self._subscription.acknowledge(part)

    def _set_aside(self, refused: list[Message]) -> None:
        letters = self._retry(without_erased_players, refused)
        if left := self._publisher.set_aside(letters):
            self._retry(unpublished.store, left)
        for code, count in Counter(letter.code for letter in letters).items():
            logger.warning("Dead letters: %d more, as %s", count, code, extra={"code": code})

    def _retry(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls `step` until the database answers, and holds on to the messages meanwhile."""
        while True:
            try:
                result = step(*args, **kwargs)
            except Exception as error:
                if not counting.is_outage(error):
                    raise
                sql.disconnect()
                if self._stopping.is_set():
                    raise _GaveUp from error
                self._wait("database", error)
                self._subscription.keep_alive()
            else:
                if self._waiting_for:
                    self._waiting_for = ""
                    logger.info("The database and the broker answer again")
                return result

    def _wait(self, for_what: str, error: Exception) -> None:
        if self._waiting_for != for_what:
            self._waiting_for = for_what
            logger.warning("Waiting for the %s: %s", for_what, error)
        self._stopping.wait(WAIT_SECONDS)

    def _do_housekeeping(self) -> None:
        try:
            unpublished.publish_some(self._publisher)
        except Error:
            sql.disconnect()
        self._publisher.close()
