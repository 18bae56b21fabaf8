"""Kafka's clients, as the queue and the feed both use them. Import it only where Kafka is set."""

import logging
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from rankings.core import kafka_urls

T = TypeVar("T")

TIMEOUT_SECONDS = 10
PARTITIONS = 8
LARGEST_RECORD = 16 * 1024 * 1024

# A host counts as down once one of its addresses has failed, and the next may yet answer.
_ALL_DOWN_SECONDS = 2
_GROUP_OPTIONS = "group.id", "session.timeout.ms", "heartbeat.interval.ms"
_DENIALS = (
    KafkaError._AUTHENTICATION,
    KafkaError._SSL,
    KafkaError._INVALID_ARG,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
)

# librdkafka would write to standard error, once for each attempt to connect.
_quiet = logging.getLogger("librdkafka")
_quiet.setLevel(logging.CRITICAL)


class KafkaFailed(ConnectionError):
    """Kafka is out of reach, or did not do what was asked."""


class KafkaDenied(KafkaFailed):
    """The credentials, a certificate or an option is wrong, so waiting may not help."""


class Topic(NamedTuple):
    name: str
    # A topic that is made again under the same name has another.
    uuid: str
    partitions: list[int]


def failure(error: KafkaError) -> KafkaFailed:
    return (KafkaDenied if error.code() in _DENIALS else KafkaFailed)(error.str())


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raises KafkaFailed in place of the client's exception, whose text is not a sentence."""
    try:
        yield
    except KafkaException as error:
        raise failure(error.args[0]) from error


class Cluster:
    """Makes clients of the cluster at a URL, and answers questions about its topics."""

    def __init__(self, url: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self.timeout = timeout
        options = kafka_urls.parse(url).config
        self.group_options = {name: options.pop(name) for name in _GROUP_OPTIONS if name in options}
        self._config: dict[str, Any] = {
            "logger": _quiet,
            "reconnect.backoff.max.ms": 1000,
            **options,
        }
        self._errors: list[KafkaError] = []
        config: dict[str, Any] = {**self._config, "error_cb": self._errors.append}
        with plain_errors():
            self.admin = AdminClient(config)

    def consumer(self, config: Mapping[str, Any]) -> Consumer:
        return Consumer({**self._config, **config, **self.group_options})

    def producer(self, config: Mapping[str, Any]) -> Producer:
        """It keeps records in order, and reports one as stored once every replica has it."""
        safe = {"enable.idempotence": True, "message.max.bytes": LARGEST_RECORD}
        patience = {"message.timeout.ms": int(self.timeout * 1000)}
        return Producer({**self._config, **safe, **patience, "compression.type": "lz4", **config})

    def describe(self, name: str) -> Topic:
        with plain_errors():
            return self._describe(name)

    def declare(self, name: str, partitions: int, config: Mapping[str, str]) -> Topic:
        """Describes a topic, and first creates it if it is missing. One that exists is left be."""
        deadline = time.monotonic() + self.timeout
        with plain_errors():
            while True:
                try:
                    return self._describe(name)
                except KafkaException as error:
                    is_missing = error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART
                    if not is_missing or time.monotonic() > deadline:
                        raise
                self._create(NewTopic(name, partitions, config=dict(config)))
                # The brokers hear of it from the controller.
                time.sleep(0.05)

    def result(self, answer: Future[T]) -> T:
        """Waits for the admin client. The cause of a failure to connect comes to its callback."""
        started = time.monotonic()
        self.admin.poll(0)
        self._errors.clear()
        while not wait([answer], 0.05).done:
            self.admin.poll(0)
            causes = [each for each in self._errors if each.code() != KafkaError._ALL_BROKERS_DOWN]
            are_all_down = len(causes) < len(self._errors)
            if time.monotonic() > started + (_ALL_DOWN_SECONDS if are_all_down else self.timeout):
                causes.sort(key=lambda each: each.code() in _DENIALS)
                raise failure(causes[-1]) if causes else KafkaFailed("Kafka does not answer")
        return answer.result()

    def _describe(self, name: str) -> Topic:
        asked = self.admin.describe_topics(TopicCollection([name]), request_timeout=self.timeout)
        found = self.result(asked[name])
        return Topic(name, str(found.topic_id), [each.id for each in found.partitions])

    def _create(self, topic: NewTopic) -> None:
        try:
            self.result(self.admin.create_topics([topic])[topic.topic])
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
