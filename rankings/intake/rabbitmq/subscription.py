"""Receives from RabbitMQ, which gives a message no lasting identity and may limit its returns."""

import threading
import time
from collections.abc import Iterator, Sequence

from django.db import Error

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.intake.messages import MAYBE_COUNTED, Message
from rankings.intake.publisher import Publisher
from rankings.intake.rabbitmq import deduplication
from rankings.intake.rabbitmq.broker import Queues
from rankings.intake.rabbitmq.watermark import Watermark
from rankings.intake.transport import MESSAGES_IN_A_BATCH, WAIT_SECONDS, Retry, Subscription

_PRUNE_EVERY_SECONDS = 600


class RabbitSubscription(Subscription):
    def __init__(
        self, queues: Queues, watermark: Watermark, publisher: Publisher, retry: Retry
    ) -> None:
        self._queues, self._watermark = queues, watermark
        self._publisher, self._retry = publisher, retry
        self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS

    def start(self) -> None:
        self._retry(self._watermark.load)
        # Twice a batch, so that the next one travels while this one is committed.
        self._queues.subscribe(2 * MESSAGES_IN_A_BATCH)

    def batches(self, stopping: threading.Event) -> Iterator[list[Message]]:
        queues = self._queues
        while not stopping.is_set():
            messages = queues.receive(MESSAGES_IN_A_BATCH, WAIT_SECONDS)
            yield self._prepare(messages)
            if not messages:
                self._prune()
            self._watermark.advance(queues, len(messages))
        # Handed back, these would be marked as redelivered, and some refused as maybe counted.
        queues.unsubscribe()
        while messages := queues.receive(MESSAGES_IN_A_BATCH, 0.01):
            yield self._prepare(messages)
        self._watermark.finish(queues)

    def acknowledge(self, messages: list[Message]) -> None:
        self._queues.acknowledge(messages[-1], and_earlier=True)

    def keep_alive(self) -> None:
        self._queues.keep_alive()

    def _prepare(self, messages: list[Message]) -> list[Message]:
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
        return messages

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
            message.refuse(Refusal(MAYBE_COUNTED, deduplication.REASON))

    def _prune(self) -> None:
        if time.monotonic() > self._prune_at:
            self._prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
            try:
                deduplication.forget_old()
            except Error:
                sql.disconnect()
