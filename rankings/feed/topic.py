"""The feed's topic on Kafka. Import it only where FEED_URL is set."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

import msgspec
from confluent_kafka import Consumer, KafkaError, TopicPartition
from django.conf import settings

from rankings.core import kafka_urls
from rankings.core.kafka import PARTITIONS, Cluster, KafkaFailed, failure, plain_errors
from rankings.core.refusals import Refusal
from rankings.feed import cursors
from rankings.feed.changes import Change
from rankings.index.journal import Position
from rankings.scoring.scores import encode_json
from seasons import clock

_READER = {
    "isolation.level": "read_committed",
    "enable.partition.eof": True,
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
    "fetch.wait.max.ms": 10,
}


class _Record(msgspec.Struct):
    id: str


class FeedTopic:
    """Publishes in transactions. After a failure, make another.

    Making one fences every earlier one. So a publisher that was frozen, and has lost its lease,
    cannot put old changes after its successor's.
    """

    def __init__(self) -> None:
        self._name = kafka_urls.parse(settings.FEED_URL).topic
        self._cluster = cluster = Cluster(settings.FEED_URL)
        self._client_id = f"rostrum.feed.{self._name}"
        self.check()
        config = {
            "transactional.id": self._client_id,
            "transaction.timeout.ms": int(3 * cluster.timeout * 1000),
            # As Java's clients do, so that other topics keyed by player line up with this one.
            "partitioner": "murmur2_random",
        }
        with plain_errors():
            self._producer = cluster.producer(config)
            self._producer.list_topics(self._name, cluster.timeout)
            self._producer.init_transactions(cluster.timeout)

    def check(self) -> None:
        """Raises unless Kafka answers, and creates the topic if it is missing."""
        topic = self._cluster.declare(self._name, PARTITIONS, {"cleanup.policy": "delete"})
        self._partitions = topic.partitions

    def publish(self, changes: Sequence[Change], still_stand: Callable[[], bool]) -> bool:
        """Sends the changes, and commits them if they `still_stand` once Kafka has them all."""
        producer, timeout = self._producer, self._cluster.timeout
        with plain_errors():
            producer.begin_transaction()
            for change in changes:
                producer.produce(
                    self._name, encode_json(change), change.user_id or change.board or ""
                )
            if producer.flush(timeout):
                raise KafkaFailed("Kafka does not answer")
            stand = still_stand()
            (producer.commit_transaction if stand else producer.abort_transaction)(timeout)
        return stand

    def reset(self, position: Position) -> None:
        """Tells the reader of every partition not to rely on what came before."""
        producer, at = self._producer, clock.to_datetime(clock.now())
        with plain_errors():
            producer.begin_transaction()
            for partition in self._partitions:
                record = {"id": str(cursors.Cursor(position, partition)), "type": "reset", "at": at}
                producer.produce(self._name, encode_json(record), partition=partition)
            producer.commit_transaction(self._cluster.timeout)

    def last_positions(self) -> Iterator[Position]:
        """The journal entry of each partition's last committed record."""
        config = {"group.id": self._client_id, **_READER}
        with plain_errors(), closing(self._cluster.consumer(config)) as consumer:
            for partition in self._partitions:
                if position := self._last_position(consumer, partition):
                    yield position

    def _last_position(self, consumer: Consumer, partition: int) -> Position | None:
        """Looks ever further back, since the last offsets may be those of aborted batches."""
        whole = TopicPartition(self._name, partition)
        first, end = consumer.get_watermark_offsets(whole, self._cluster.timeout)
        start, span = end, 4
        while start > first:
            start, span = max(first, end - span), 16 * span
            consumer.assign([TopicPartition(self._name, partition, start)])
            if positions := list(self._positions_to_the_end(consumer)):
                return positions[-1]
        return None

    def _positions_to_the_end(self, consumer: Consumer) -> Iterator[Position]:
        while (record := consumer.poll(self._cluster.timeout)) is not None:
            if error := record.error():
                if error.code() == KafkaError._PARTITION_EOF:
                    return
                raise failure(error)
            # Another program's record must not stop the feed.
            with suppress(ValueError, Refusal):
                change = msgspec.json.decode(record.value() or b"", type=_Record)
                yield cursors.parse(change.id).position
        raise KafkaFailed("Kafka does not answer")
