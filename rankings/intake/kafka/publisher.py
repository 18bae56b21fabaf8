"""Publishes dead letters to Kafka."""

from collections.abc import Sequence
from functools import partial

from confluent_kafka import KafkaError, KafkaException, Producer
from django.conf import settings

from rankings.core.kafka import Cluster, KafkaFailed, plain_errors
from rankings.intake.kafka import records, topics
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher


class KafkaPublisher(Publisher):
    outages = (KafkaFailed,)

    def __init__(self) -> None:
        super().__init__()
        self._producer: Producer | None = None

    def close(self) -> None:
        self._producer = None

    def _store(self, queue: str, messages: Sequence[Message]) -> list[str]:
        producer, self._producer = self._producer, None
        if producer is None:
            cluster = Cluster(settings.QUEUE_URL)
            topics.of_dead_letters(cluster)
            producer = cluster.producer({})
        faults = ["Kafka does not answer"] * len(messages)

        def note(number: int, error: KafkaError | None, _: object) -> None:
            faults[number] = error.str() if error else ""

        for number, message in enumerate(messages):
            headers, on_delivery = records.headers_of(message), partial(note, number)
            try:
                producer.produce(queue, message.body, headers=headers, on_delivery=on_delivery)
            except KafkaException as error:
                note(number, error.args[0], None)
        with plain_errors():
            producer.flush()
        # An idempotent producer may be of no more use after a failure.
        self._producer = None if any(faults) else producer
        return faults
