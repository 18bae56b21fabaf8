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
_TIDY_EVERY_SECONDS = 600


class _GaveUp(Exception):
    """Told to stop while the database was away."""


class Consumer:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._fault = ""
        self._has_connected = False
        self._tidy_at = 0.0
        self._publisher = Publisher()
        self._watermark = Watermark()

    def run(self, prepare: Callable[[], None]) -> None:
        """Until `stopping` is set. `prepare` runs once the database answers."""
        while not self._stopping.is_set():
            try:
                with broker.connected() as queues, self._publisher:
                    self._patiently(queues, prepare)
                    # Messages that are taken and handed back count towards a delivery limit.
                    self._patiently(queues, try_a_write)
                    self._consume(queues)
            except _GaveUp:
                return
            except broker.OUTAGES as error:
                if isinstance(error, AccessRefused | NotAllowed) and not self._has_connected:
                    raise
                self._wait("broker", error)

    def _consume(self, queues: broker.Queues) -> None:
        self._patiently(queues, self._watermark.load)
        # Twice a batch, so that the next one travels while this one is committed.
        queues.subscribe(2 * MESSAGES_IN_A_BATCH)
        self._has_connected, self._fault = True, ""
        self._tidy_at = time.monotonic() + _TIDY_EVERY_SECONDS
        logger.info("Taking messages from the queue %s", queues.name)
        while not self._stopping.is_set():
            if letters := queues.receive(MESSAGES_IN_A_BATCH, _WAIT_SECONDS):
                self._settle(queues, letters)
            else:
                self._tidy()
            self._watermark.advance(queues, len(letters))
        # Handed back, these would be marked as redelivered, and so some of them put in doubt.
        queues.unsubscribe()
        while letters := queues.receive(MESSAGES_IN_A_BATCH, 0.01):
            self._settle(queues, letters)
        self._watermark.finish(queues)

    def _settle(self, queues: broker.Queues, letters: list[Message]) -> None:
        if any(letter.redelivered for letter in letters):
            # All that were sent to this consumer come back if it dies, so it looks at them all.
            while more := queues.receive(MESSAGES_IN_A_BATCH, 0.05):
                letters += more
            letters = renewal.renew(queues, self._publisher, letters)
        for letter in letters:
            if letter.sent_at == letter.received_at:
                letter.sent_after = self._watermark.time
            letter.open()
        if anonymous := [letter for letter in letters if letter.anonymous]:
            self._refuse_the_doubtful(queues, anonymous)
        for part in counting.in_transactions(letters):
            self._patiently(queues, partial(counting.count, part))
            if refused := [letter for letter in part if letter.refusal]:
                refused = self._patiently(queues, partial(without_erased_players, refused))
                if left := self._publisher.set_aside(refused):
                    self._patiently(queues, partial(unpublished.store, left))
                _log_dead_letters(refused)
            queues.acknowledge(part[-1], and_earlier=True)

    def _refuse_the_doubtful(self, queues: broker.Queues, letters: Sequence[Message]) -> None:
        repeats = {letter.digest() for letter in letters if letter.redelivered}
        noted = (
            self._patiently(queues, partial(deduplication.noted_among, repeats))
            if repeats
            else set()
        )
        self._patiently(
            queues, partial(deduplication.note, {letter.digest() for letter in letters})
        )
        # Whoever gets these messages after this moment will find the notes.
        queues.confirm_still_held()
        for letter in letters:
            # A renewal that is cut short leaves both the message and its copy.
            if letter.renewed or (letter.redelivered and letter.digest() in noted):
                reason = "It came again with no event_id or message_id, and may have been counted."
                letter.refuse(Refusal(MAYBE_COUNTED, reason))

    def _patiently(self, queues: broker.Queues, step: Callable[[], T]) -> T:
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

    def _tidy(self) -> None:
        try:
            unpublished.publish_some(self._publisher)
            self._publisher.close_if_idle()
            if time.monotonic() > self._tidy_at:
                self._tidy_at = time.monotonic() + _TIDY_EVERY_SECONDS
                deduplication.forget_old()
        except Error:
            sql.disconnect()


def _log_dead_letters(letters: Sequence[Message]) -> None:
    for code, count in Counter(each.refusal.code for each in letters if each.refusal).items():
        logger.warning("Dead letters: %d more, as %s", count, code, extra={"code": code})
