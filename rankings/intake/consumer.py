"""Takes messages from the queue, and acknowledges each only once it is committed or set aside."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from amqp.exceptions import AccessRefused, NotAllowed
from django.db import Error

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.intake import broker, counting, deduplication, renewal, unpublished
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher
from rankings.intake.redaction import without_erased_players
from rankings.intake.watermark import Watermark
from rankings.scoring.write_probe import try_a_write

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAYBE_COUNTED = "maybe_counted"
MESSAGES_IN_A_BATCH = 500
_WAIT_SECONDS = 0.5
_PRUNE_EVERY_SECONDS = 600


class _GaveUp(Exception):
    """Told to stop while the database was away."""


class Consumer:
    """The loop of `rostrum consume`. It outlasts outages of the broker and the database."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._fault = ""
        self._has_connected = False
        self._prune_at = 0.0
        self._publisher = Publisher()
        self._watermark = Watermark()

    def run(self, prepare: Callable[[], None]) -> None:
        """Until `stopping` is set. `prepare` runs once the database answers."""
        while not self._stopping.is_set():
            try:
                with broker.connected() as queues, self._publisher:
                    self._with_retries(queues, prepare)
                    # Messages that are taken and handed back count towards a delivery limit.
                    self._with_retries(queues, try_a_write)
                    self._consume(queues)
            except _GaveUp:
                return
            except broker.OUTAGES as error:
                if isinstance(error, AccessRefused | NotAllowed) and not self._has_connected:
                    raise
                self._wait("broker", error)

    def _consume(self, queues: broker.Queues) -> None:
        self._with_retries(queues, self._watermark.load)
        # Twice a batch, so that the next one travels while this one is committed.
        queues.subscribe(2 * MESSAGES_IN_A_BATCH)
        self._has_connected, self._fault = True, ""
        self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
        logger.info("Taking messages from the queue %s", queues.name)
        while not self._stopping.is_set():
            if messages := queues.receive(MESSAGES_IN_A_BATCH, _WAIT_SECONDS):
                self._process(queues, messages)
            else:
                self._do_housekeeping()
            self._watermark.advance(queues, len(messages))
        # Handed back, these would be marked as redelivered, and some refused as maybe counted.
        queues.unsubscribe()
        while messages := queues.receive(MESSAGES_IN_A_BATCH, 0.01):
            self._process(queues, messages)
        self._watermark.finish(queues)

    def _process(self, queues: broker.Queues, messages: list[Message]) -> None:
        if any(message.redelivered for message in messages):
            # All that were sent to this consumer come back if it dies, so it looks at them all.
            while more := queues.receive(MESSAGES_IN_A_BATCH, 0.05):
                messages += more
            messages = renewal.renew(queues, self._publisher, messages)
        for message in messages:
            if message.sent_at == message.received_at:
                message.sent_after = self._watermark.time
            message.decode()
        if anonymous := [message for message in messages if message.anonymous]:
            self._refuse_possible_repeats(queues, anonymous)
        for part in counting.in_transactions(messages):
            self._with_retries(queues, partial(counting.count, part))
            if refused := [message for message in part if message.refusal]:
                refused = self._with_retries(queues, partial(without_erased_players, refused))
                if left := self._publisher.set_aside(refused):
                    self._with_retries(queues, partial(unpublished.store, left))
                _log_dead_letters(refused)
            queues.acknowledge(part[-1], and_earlier=True)

    def _refuse_possible_repeats(self, queues: broker.Queues, messages: Sequence[Message]) -> None:
        repeats = {message.digest() for message in messages if message.redelivered}
        noted = (
            self._with_retries(queues, partial(deduplication.noted_among, repeats))
            if repeats
            else set()
        )
        self._with_retries(
            queues, partial(deduplication.note, {message.digest() for message in messages})
        )
        # Whoever gets these messages after this point will find the notes.
        queues.confirm_still_held()
        for message in messages:
            # A renewal that is cut short leaves both the message and its copy.
            if message.renewed or (message.redelivered and message.digest() in noted):
                reason = "It came again with no event_id or message_id, and may have been counted."
                message.refuse(Refusal(MAYBE_COUNTED, reason))

    def _with_retries(self, queues: broker.Queues, step: Callable[[], T]) -> T:
        """Holds on to the messages for as long as the database is away."""
        while True:
            try:
                result = step()
            except Exception as error:
                if not counting.is_outage(error):
                    raise
                sql.disconnect()
                if self._stopping.is_set():
                    raise _GaveUp from error
                self._wait("database", error)
                queues.keep_alive()
            else:
                if self._fault:
                    self._fault = ""
                    logger.info("The database and the broker answer again")
                return result

    def _wait(self, for_what: str, error: Exception) -> None:
        if self._fault != for_what:
            self._fault = for_what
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


def _log_dead_letters(messages: Sequence[Message]) -> None:
    for code, count in Counter(each.refusal.code for each in messages if each.refusal).items():
        logger.warning("Dead letters: %d more, as %s", count, code, extra={"code": code})
