"""Publishes copies of messages, and carries on when the broker will not take them."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from rankings.intake.messages import Message, dead_queue_name

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5.0


class Publisher(ABC):
    """In an outage it returns the messages, and raises nothing."""

    outages: tuple[type[Exception], ...]

    def __init__(self) -> None:
        self._retry_at = 0.0
        self._is_failing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def set_aside(self, messages: Sequence[Message]) -> list[Message]:
        """Publishes to the dead-letter queue, and returns those that the broker did not store."""
        return self.publish(dead_queue_name(), messages)

    def publish(self, queue: str, messages: Sequence[Message]) -> list[Message]:
        """Publishes to a queue, and returns the messages that the broker did not store."""
        if not messages or not self.is_worth_trying():
            return list(messages)
        try:
            faults = self._store(queue, messages)
        except self.outages as error:
            self._note_failure(queue, str(error))
            return list(messages)
        if any(faults):
            self._note_failure(queue, max(faults))
        elif self._is_failing:
            self._is_failing = False
            logger.info("The broker takes messages for %s again", queue)
        return [message for message, fault in zip(messages, faults, strict=True) if fault]

    def is_worth_trying(self) -> bool:
        """False for a while after a failure."""
        return time.monotonic() >= self._retry_at

    @abstractmethod
    def close(self) -> None:
        """Drops the connection. The next message makes another."""

    @abstractmethod
    def _store(self, queue: str, messages: Sequence[Message]) -> list[str]:
        """For each message, why the broker did not store it, or "" if it did."""

    def _note_failure(self, queue: str, cause: str) -> None:
        self._retry_at = time.monotonic() + RETRY_SECONDS
        if not self._is_failing:
            self._is_failing = True
            logger.warning("Cannot publish to %s, and carrying on: %s", queue, cause)
