"""Takes messages from the queue, and acknowledges each only once it is committed or set aside."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar

from amqp.exceptions import AccessRefused, NotAllowed
from django.db import Error

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.intake import broker, counting, deduplication, unpublished
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher
from rankings.intake.redaction import without_erased_players
from rankings.intake.watermark import Watermark
from rankings.scoring.write_probe import try_a_write

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

MESSAGES_IN_A_BATCH = 500
_WAIT_SECONDS = 0.5
_PRUNE_EVERY_SECONDS = 600


class _GaveUp(Exception):
    """The consumer was told to stop while the database was away."""


class Consumer:
    """The loop of `rostrum consume`. It outlasts outages of the broker and the database."""

    _queues: broker.Queues

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._waiting_for = ""
        self._has_connected = False
        self._prune_at = 0.0
        self._publisher = Publisher()
        self._watermark = Watermark()

    def run(self, prepare: Callable[[], None]) -> None:
        """Consumes until `stopping` is set. `prepare` runs once the database answers."""
        while not self._stopping.is_set():
            try:
                with broker.connected() as self._queues, self._publisher:
                    self._retry(prepare)
                    # Messages that are taken and handed back count towards a delivery limit.
                    self._retry(try_a_write)
                    self._retry(self._watermark.load)
                    self._consume()
            except _GaveUp:
                return
            except broker.OUTAGES as error:
                if isinstance(error, AccessRefused | NotAllowed) and not self._has_connected:
                    raise
                self._wait("broker", error)

    def _consume(self) -> None:
        queues = self._queues
        # Twice a batch, so that the next one travels while this one is committed.
        queues.subscribe(2 * MESSAGES_IN_A_BATCH)
        self._has_connected, self._waiting_for = True, ""
        self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
        logger.info("Taking messages from the queue %s", queues.name)
        while not self._stopping.is_set():
            if messages := queues.receive(MESSAGES_IN_A_BATCH, _WAIT_SECONDS):
                self._process(messages)
            else:
                self._do_housekeeping()
            self._watermark.advance(queues, len(messages))
        # Handed back, these would be marked as redelivered, and some refused as maybe counted.
        queues.unsubscribe()
        while messages := queues.receive(MESSAGES_IN_A_BATCH, 0.01):
            self._process(messages)
        self._watermark.finish(queues)

    def _process(self, messages: list[Message]) -> None:
        """Counts each message or makes it a dead letter, and only then acknowledges it."""
        if any(message.redelivered for message in messages):
            # All that were sent to this consumer come back if it dies, so all may need renewing.
            while more := self._queues.receive(MESSAGES_IN_A_BATCH, 0.05):
                messages += more
        self._watermark.stamp(messages)
        messages = self._renew(messages)
        for message in messages:
            message.decode()
        if anonymous := [message for message in messages if message.anonymous]:
            self._refuse_possible_repeats(anonymous)
        for part in counting.in_transactions(messages):
            self._retry(counting.count, part)
            if refused := [message for message in part if message.refusal]:
                self._set_aside(refused)
            self._queues.acknowledge(part[-1], and_earlier=True)

    def _renew(self, messages: list[Message]) -> list[Message]:
        """Swaps those near the delivery limit for copies at the queue's back. Returns the rest."""
        returned = [message for message in messages if message.is_near_delivery_limit]
        not_copied = {each.tag for each in self._publisher.publish(self._queues.name, returned)}
        copied = {message.tag: message for message in returned if message.tag not in not_copied}
        for message in copied.values():
            self._queues.acknowledge(message)
        return [message for message in messages if message.tag not in copied]

    def _refuse_possible_repeats(self, messages: Sequence[Message]) -> None:
        repeats = self._retry(deduplication.possible_repeats, messages)
        self._retry(deduplication.record, messages)
        # So whoever gets these messages next will find that record.
        self._queues.confirm_still_held()
        for message in repeats:
            message.refuse(Refusal(deduplication.MAYBE_COUNTED, deduplication.REASON))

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
                self._queues.keep_alive()
            else:
                if self._waiting_for:
                    self._waiting_for = ""
                    logger.info("The database and the broker answer again")
                return result

    def _wait(self, for_what: str, error: Exception) -> None:
        if self._waiting_for != for_what:
            self._waiting_for = for_what
            logger.warning("Waiting for the %s: %s", for_what, error)
        self._stopping.wait(_WAIT_SECONDS)

    def _do_housekeeping(self) -> None:
        try:
            unpublished.publish_some(self._publisher)
            self._publisher.close_if_idle()
            if time.monotonic() > self._prune_at:
                self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
                deduplication.forget_old()
        except Error:
            sql.disconnect()
