"""RabbitMQ as a transport."""

from collections.abc import Iterator
from contextlib import contextmanager

from amqp.exceptions import AccessRefused, NotAllowed

from rankings.intake import unpublished
from rankings.intake.publisher import Publisher
from rankings.intake.rabbitmq import broker
from rankings.intake.rabbitmq.publisher import RabbitPublisher
from rankings.intake.rabbitmq.subscription import RabbitSubscription
from rankings.intake.rabbitmq.watermark import Watermark
from rankings.intake.redaction import without_erased_players
from rankings.intake.transport import (
    BYTES_IN_A_BATCH,
    MESSAGES_IN_A_BATCH,
    Backlog,
    Retry,
    Review,
    Subscription,
    Transport,
)


class RabbitMQ(Transport):
    outages = broker.OUTAGES
    denials = AccessRefused, NotAllowed

    def __init__(self) -> None:
        self._watermark = Watermark()

    @contextmanager
    def subscription(self, publisher: Publisher, retry: Retry) -> Iterator[Subscription]:
        with broker.connected() as queues:
            yield RabbitSubscription(queues, self._watermark, publisher, retry)

    def publisher(self) -> Publisher:
        return RabbitPublisher()

    def review_dead_letters(self, review: Review, publisher: Publisher) -> list[int]:
        """Goes once through the queue, and puts a copy of every message that stays at its back.

        To hand one back would count towards a quorum queue's delivery limit.
        """
        moved: list[int] = []
        with broker.connected() as queues:
            left, other_consumers = queues.measure(queues.dead_name)
            while messages := queues.dead_letters(min(left, MESSAGES_IN_A_BATCH), BYTES_IN_A_BATCH):
                left -= len(messages)
                kept = messages
                try:
                    if any(message.is_near_delivery_limit for message in messages):
                        # Earlier commands were killed over these, so they are made safe first.
                        moved += unpublished.store(without_erased_players(messages))
                        kept = []
                    else:
                        kept = review(messages)
                finally:
                    if not_published := publisher.set_aside(kept):
                        unpublished.store(not_published)
                    queues.acknowledge(messages[-1], and_earlier=True)
                    queues.wait_for_acknowledgements(queues.dead_name, other_consumers)
        return moved

    def measure(self) -> Backlog:
        with broker.connected(timeout=broker.CONNECT_SECONDS) as queues:
            return Backlog(*queues.measure(queues.name), queues.measure(queues.dead_name).messages)
