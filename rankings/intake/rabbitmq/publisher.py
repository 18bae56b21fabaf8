"""Publishes on a connection of its own, so that a broker's alarm cannot stop the consuming one."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher
from rankings.intake.rabbitmq import broker, properties

# Nothing sends this connection's heartbeats, so it is not kept for as long as one may be missed.
_IDLE_SECONDS = broker.HEARTBEAT_SECONDS / 2
_TIMEOUT_SECONDS = 10


class RabbitPublisher(Publisher):
    outages = broker.OUTAGES

    def __init__(self) -> None:
        super().__init__()
        self._connection = ExitStack()
        self._queues: broker.Queues | None = None
        self._used_at = 0.0

    def close(self) -> None:
        self._queues = None
        with suppress(*broker.OUTAGES):
            self._connection.close()

    def _store(self, queue: str, messages: Sequence[Message]) -> list[str]:
        if time.monotonic() - self._used_at > _IDLE_SECONDS:
            self.close()
        copies = [properties.copy_of(message) for message in messages]
        # A failure leaves this block with the connection, and so drops it without a goodbye.
        with self._connection as connection:
            queues, self._queues = self._queues, None
            queues = queues or connection.enter_context(broker.connected(_TIMEOUT_SECONDS))
            stored = queues.publish(queue, copies)
            self._connection, self._queues = connection.pop_all(), queues
        self._used_at = time.monotonic()
        return ["" if each else "the queue refuses messages, as a full one can" for each in stored]
