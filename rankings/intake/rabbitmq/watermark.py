"""Tells how early a message without a timestamp may have been sent.

A consumer notes the time and counts the backlog. Once it has taken that many messages, all that
follow were sent after that time. So a backlog cannot bring back a player who was erased meanwhile.
"""

import time
from collections.abc import Iterable

from django.conf import settings
from django.db import Error

from rankings.core import sql
from rankings.intake.messages import Message
from rankings.intake.models import QueueWatermark
from rankings.intake.rabbitmq.broker import LONGEST_HOLD, Queues
from seasons import clock

_COUNT_EVERY_SECONDS = 0.25
_SAVE_EVERY_SECONDS = 10


class Watermark:
    """Every message that was sent before `time` has been delivered to some consumer."""

    def __init__(self) -> None:
        self.time = self._counted_at = self._backlog = 0
        self._next_count = self._next_save = 0.0

    def load(self) -> None:
        """Starts counting afresh, since what the last connection held is back in the queue."""
        stored = QueueWatermark.objects.filter(queue=settings.QUEUE_NAME).first()
        self.time = self._counted_at = max(self.time, stored.time if stored else 0)
        self._next_save = time.monotonic() + _SAVE_EVERY_SECONDS

    def stamp(self, messages: Iterable[Message]) -> None:
        """Sets `sent_after` on those that have no timestamp."""
        for message in messages:
            if message.sent_after is None and message.sent_at == message.received_at:
                # Another consumer may have been holding it while the watermark passed it by.
                held = LONGEST_HOLD if message.redelivered else 0
                message.sent_after = max(self.time - held, 0)

    def advance(self, queues: Queues, consumed: int) -> None:
        """Moves on after a wait for messages. If none came, other consumers have had the rest."""
        self._backlog = self._backlog - consumed if consumed else 0
        if self._backlog <= 0 and time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + _COUNT_EVERY_SECONDS
            self.time, self._counted_at = self._counted_at, clock.now()
            self._backlog = queues.backlog()
        if self._backlog <= 0:
            self.time = self._counted_at
        if time.monotonic() >= self._next_save:
            self._save()

    def finish(self, queues: Queues) -> None:
        """Stores the time for the next consumer, when this one stops."""
        now = clock.now()
        if not queues.backlog():
            self.time = now
        self._save()

    def _save(self) -> None:
        self._next_save = time.monotonic() + _SAVE_EVERY_SECONDS
        try:
            QueueWatermark(settings.QUEUE_NAME, self.time).save()
        except Error:
            # The earlier time is still true.
            sql.disconnect()
