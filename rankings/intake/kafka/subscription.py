"""Receives from Kafka, as one member of a consumer group.

Every message has a lasting id, so one that comes again after a crash or a rebalance counts once.
All that matters, then, is that no offset is committed before its scores are.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress

import confluent_kafka
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

from rankings.core.kafka import Cluster, KafkaFailed, failure
from rankings.intake.kafka import records, topics
from rankings.intake.messages import Message
from rankings.intake.transport import (
    BYTES_IN_A_BATCH,
    MESSAGES_IN_A_BATCH,
    WAIT_SECONDS,
    Subscription,
)
from seasons import clock

_CONFIG = {
    # This commits the offsets that `acknowledge` has stored, as a rebalance and `close` do.
    "auto.commit.interval.ms": 250,
    # How long a dead consumer's partitions wait for another. The default is 45 seconds.
    "session.timeout.ms": 10_000,
    "heartbeat.interval.ms": 1000,
}
# Starts an offset's metadata, and is followed by the topic's UUID.
_OF_TOPIC = "rostrum topic "


class KafkaSubscription(Subscription):
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._topic = topics.of_scores(cluster)
        topics.of_dead_letters(cluster)
        self._metadata = _OF_TOPIC + self._topic.uuid
        self._consumer = topics.consumer(cluster, _CONFIG)
        self._unacknowledged: list[confluent_kafka.Message] = []

    def start(self) -> None:
        self._consumer.subscribe([self._topic.name], on_assign=self._on_assign)

    def batches(self, stopping: threading.Event) -> Iterator[list[Message]]:
        while not stopping.is_set():
            self._unacknowledged = self._receive()
            # After the fetch, since a record does not say which topic of this name it is from.
            if self._cluster.describe(self._topic.name).uuid != self._topic.uuid:
                raise KafkaFailed(f"the topic {self._topic.name} has been made again")
            now = clock.now()
            messages = [records.received(r, self._topic.uuid, now) for r in self._unacknowledged]
            for message in messages:
                message.decode()
            yield messages

    def acknowledge(self, messages: list[Message]) -> None:
        done = self._unacknowledged[: len(messages)]
        del self._unacknowledged[: len(messages)]
        for partition, last in {record.partition() or 0: record for record in done}.items():
            following = (last.offset() or 0) + 1
            offset = TopicPartition(self._topic.name, partition, following, self._metadata)
            # It fails for a partition that has gone to another consumer, who will find repeats.
            with suppress(KafkaException):
                self._consumer.store_offsets(offsets=[offset])

    def keep_alive(self) -> None:
        """The client's own thread sends the heartbeats."""

    def close(self) -> None:
        self._consumer.close()

    def _receive(self) -> list[confluent_kafka.Message]:
        """Waits for a first record, and takes along those that are right behind it."""
        taken: list[confluent_kafka.Message] = []
        size, poll = 0, self._consumer.poll
        while len(taken) < MESSAGES_IN_A_BATCH and size < BYTES_IN_A_BATCH:
            if (record := poll(0 if taken else WAIT_SECONDS)) is None:
                break
            if error := record.error():
                raise failure(error)
            taken.append(record)
            size += len(record)
        return taken

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Ignores an offset that a late consumer committed for an earlier topic of this name."""
        committed = consumer.committed(partitions, self._cluster.timeout) if partitions else []
        for partition, found in zip(partitions, committed, strict=True):
            if (found.metadata or "").startswith(_OF_TOPIC) and found.metadata != self._metadata:
                partition.offset = OFFSET_BEGINNING
        consumer.assign(partitions)
