"""Reviews the topic of dead letters.

Kafka deletes only from the front of a partition. So from the first chunk that a review changes,
all that stays is copied to the back, and then the front is deleted. A listing changes nothing.
"""

from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import KafkaError, TopicPartition

from rankings.core.kafka import Cluster, KafkaFailed, failure
from rankings.intake import unpublished
from rankings.intake.kafka import records, topics
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher
from rankings.intake.transport import BYTES_IN_A_BATCH, MESSAGES_IN_A_BATCH, Review

_CONFIG = {"enable.partition.eof": True, "fetch.wait.max.ms": 10}


class DeadLetters:
    def __init__(self, cluster: Cluster, publisher: Publisher) -> None:
        self._cluster, self._publisher = cluster, publisher
        self._topic = topics.of_dead_letters(cluster)
        self._seen: set[bytes] = set()

    def review(self, review: Review) -> None:
        # First the ends of all, since a copy may go to any of them.
        with closing(topics.consumer(self._cluster, {})) as consumer:
            spans = topics.spans(self._cluster, consumer, self._topic)
        for partition, offsets in spans.items():
            self._review_partition(partition, offsets, review)

    def _review_partition(self, partition: int, offsets: range, review: Review) -> None:
        is_copying = False
        for chunk in self._chunks(partition, offsets):
            kept = review([letter for letter in chunk if self._is_first(letter)])
            if not is_copying and kept != chunk:
                is_copying = True
                for unchanged in self._chunks(partition, range(offsets.start, chunk[0].tag)):
                    self._copy(unchanged)
            if is_copying:
                self._copy(kept)
                front = TopicPartition(self._topic.name, partition, chunk[-1].tag + 1)
                (deleted,) = self._cluster.admin.delete_records([front]).values()
                self._cluster.result(deleted)

    def _is_first(self, letter: Message) -> bool:
        """A crash or a rebalance can set one message aside twice."""
        digest = letter.digest(letter.message_id)
        is_first = digest not in self._seen
        self._seen.add(digest)
        return is_first

    def _copy(self, letters: list[Message]) -> None:
        if left := self._publisher.set_aside(letters):
            unpublished.store(left)

    def _chunks(self, partition: int, offsets: range) -> Iterator[list[Message]]:
        chunk: list[Message] = []
        size = 0
        for letter in self._read(partition, offsets) if offsets else ():
            chunk.append(letter)
            size += len(letter.body)
            if len(chunk) == MESSAGES_IN_A_BATCH or size >= BYTES_IN_A_BATCH:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _read(self, partition: int, offsets: range) -> Iterator[Message]:
        with closing(topics.consumer(self._cluster, _CONFIG)) as consumer:
            consumer.assign([TopicPartition(self._topic.name, partition, offsets.start)])
            while (record := consumer.poll(self._cluster.timeout)) is not None:
                error = record.error()
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise failure(error)
                if error or record.offset() not in offsets:
                    return
                yield records.received_dead(record, self._topic.uuid)
        raise KafkaFailed("Kafka does not answer")
