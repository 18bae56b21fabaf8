"""Kafka as a transport."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from confluent_kafka import TopicPartition
from django.conf import settings

from rankings.core.kafka import Cluster, KafkaDenied, KafkaFailed, plain_errors
from rankings.intake.kafka import topics
from rankings.intake.kafka.dead_letters import DeadLetters
from rankings.intake.kafka.publisher import KafkaPublisher
from rankings.intake.kafka.subscription import KafkaSubscription
from rankings.intake.publisher import Publisher
from rankings.intake.transport import Backlog, Retry, Review, Subscription, Transport

_MEASURE_SECONDS = 3


class Kafka(Transport):
    outages = (KafkaFailed,)
    denials = (KafkaDenied,)

    @contextmanager
    def subscription(self, publisher: Publisher, retry: Retry) -> Iterator[Subscription]:
        with plain_errors(), closing(KafkaSubscription(Cluster(settings.QUEUE_URL))) as opened:
            yield opened

    def publisher(self) -> Publisher:
        return KafkaPublisher()

    def review_dead_letters(self, review: Review, publisher: Publisher) -> list[int]:
        with plain_errors():
            DeadLetters(Cluster(settings.QUEUE_URL), publisher).review(review)
        return []

    def measure(self) -> Backlog:
        cluster = Cluster(settings.QUEUE_URL, _MEASURE_SECONDS)
        topic, dead = topics.of_scores(cluster), topics.of_dead_letters(cluster)
        with plain_errors(), closing(topics.consumer(cluster, {})) as consumer:
            # Not through the admin client, which crashes if the group's coordinator is moving.
            partitions = [TopicPartition(topic.name, number) for number in topic.partitions]
            done = {p.partition: p.offset for p in consumer.committed(partitions, cluster.timeout)}
            spans = topics.spans(cluster, consumer, topic)
            lag = sum(len(range(max(done[n], each.start), each.stop)) for n, each in spans.items())
            (group,) = cluster.admin.describe_consumer_groups([topics.group_id(cluster)]).values()
            letters = sum(map(len, topics.spans(cluster, consumer, dead).values()))
            return Backlog(lag, len(cluster.result(group).members), letters)
