"""Publishes on a connection of its own, so that a broker's alarm cannot stop the consuming one."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from rankings.intake import broker, properties
from rankings.intake.messages import Message

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
# Nothing sends this connection's heartbeats, so it is not kept for as long as one may be missed.
_IDLE_SECONDS = broker.HEARTBEAT_SECONDS / 2
_TIMEOUT_SECONDS = 10


class Publisher:
    """Publishes copies of messages. In an outage it returns them, and raises nothing."""

    def __init__(self) -> None:
        self._connection = ExitStack()
        self._queues: broker.Queues | None = None
        self._used_at = self._retry_at = 0.0
        self._is_failing = False

    def __enter__(self) -> "Publisher":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def set_aside(self, messages: Sequence[Message]) -> list[Message]:
        """Publishes to the dead-letter queue, and returns those that the broker did not store."""
        return self.publish(broker.dead_queue_name(), messages)

    def publish(self, queue: str, messages: Sequence[Message]) -> list[Message]:
        """Publishes to a queue, and returns the messages that the broker did not store."""
        if not messages or not self.is_worth_trying():
            return list(messages)
        self.close_if_idle()
        copies = [properties.copy_of(message) for message in messages]
        try:
            # A failure leaves this block with the connection, and so drops it without a goodbye.
            with self._connection as connection:
                queues, self._queues = self._queues, None
                queues = queues or connection.enter_context(broker.connected(_TIMEOUT_SECONDS))
                stored = queues.publish(queue, copies)
                self._connection, self._queues = connection.pop_all(), queues
        except broker.OUTAGES as error:
            self._note_failure(queue, str(error))
            return list(messages)
        self._used_at = time.monotonic()
        if not all(stored):
            self._note_failure(queue, "the queue refuses messages, as a full one can")
        elif self._is_failing:
            self._is_failing = False
            logger.info("The broker takes messages for %s again", queue)
        return [
            message for message, is_stored in zip(messages, stored, strict=True) if not is_stored
        ]

    def is_worth_trying(self) -> bool:
        """False for a while after a failure."""
        return time.monotonic() >= self._retry_at

    def close_if_idle(self) -> None:
        if time.monotonic() - self._used_at > _IDLE_SECONDS:
            self._close()

    def _close(self) -> None:
        self._queues = None
        with suppress(*broker.OUTAGES):
            self._connection.close()

    def _note_failure(self, queue: str, cause: str) -> None:
        self._retry_at = time.monotonic() + RETRY_SECONDS
        if not self._is_failing:
            self._is_failing = True
            logger.warning("Cannot publish to %s, and carrying on: %s", queue, cause)
