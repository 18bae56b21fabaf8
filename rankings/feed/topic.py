"""The feed's topic on Kafka. Import it only where FEED_URL is set."""

from collections.abc import Callable, Sequence

from django.conf import settings

from rankings.core import kafka_urls
from rankings.core.kafka import PARTITIONS, Cluster, KafkaFailed, plain_errors
from rankings.feed.changes import Change
from rankings.scoring.scores import encode_json


class FeedTopic:
    """Publishes in transactions. After a failure, make another.

    Making one fences every earlier one. So a publisher that was frozen, and has lost its lease,
    cannot put old changes after its successor's.
    """

    def __init__(self) -> None:
        self._name = kafka_urls.parse(settings.FEED_URL).topic
        self._cluster = cluster = Cluster(settings.FEED_URL)
        self.check()
        config = {
            "transactional.id": f"rostrum.feed.{self._name}",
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
        self._cluster.declare(self._name, PARTITIONS, {"cleanup.policy": "delete"})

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
