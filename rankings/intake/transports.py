"""Picks the broker from the settings."""

from django.conf import settings

from rankings.core import kafka_urls
from rankings.intake.rabbitmq.transport import RabbitMQ
from rankings.intake.transport import Transport


def queue_transport() -> Transport:
    if kafka_urls.is_kafka(settings.QUEUE_URL):
        # Its client is an extra.
        from rankings.intake.kafka.transport import Kafka

        return Kafka()
    return RabbitMQ()
