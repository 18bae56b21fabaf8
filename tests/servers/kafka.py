"""A private Kafka, and its topics as games and readers see them, for tests and the benchmark."""

import json
import secrets
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from tests import servers
from tests.servers import HOST, Server, ServerError, maven

ARTIFACTS = "org.apache.kafka:kafka_2.13:4.1.0", "org.slf4j:slf4j-simple:1.7.36"
# A run is over before the optimising compiler would have paid for itself.
_JAVA_OPTIONS = "-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"

_ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 2**21,
    # A killed broker cannot register again until its last session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}


@contextmanager
def kafka(
    folder: Path,
    *settings: str,
    secure_port: int | None = None,
    scram_user: tuple[str, str] | None = None,
) -> Iterator[Server]:
    """One node. `settings` are lines for its properties; `secure_port` asks for TLS and SASL."""
    folder.mkdir(parents=True, exist_ok=True)
    port, controller_port = servers.free_port(), servers.free_port()
    ports = {"PLAINTEXT": port, "CONTROLLER": controller_port, "SASL_SSL": secure_port}
    config = _ONE_NODE | {
        "log.dirs": folder / "data",
        "listeners": ",".join(f"{name}://{HOST}:{each}" for name, each in ports.items() if each),
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"
        ),
    }
    properties = folder / "server.properties"
    properties.write_text("\n".join([*(f"{k}={v}" for k, v in config.items()), *settings]))
    java = [servers.program("java"), *_JAVA_OPTIONS, "-cp", f"{maven.jars(*ARTIFACTS)}/*"]
    formatting = [*java, "kafka.tools.StorageTool", "format", "--config", str(properties)]
    formatting.append(f"--cluster-id=A{secrets.token_urlsafe(16)[1:]}")
    if scram_user:
        formatting.append("--add-scram=SCRAM-SHA-512=[name={},password={}]".format(*scram_user))
    formatted = subprocess.run(formatting, capture_output=True, text=True, check=False)
    if formatted.returncode:
        raise ServerError(f"Kafka's storage was not formatted:\n{formatted.stderr}")
    broker: Server = Server(
        [*java, "kafka.Kafka", str(properties)],
        url=f"kafka://{HOST}:{port}",
        port=port,
        log=folder / "kafka.log",
        answers=lambda _: broker.has_said("Kafka Server started"),
    )
    with servers.running(broker, slow_to_stop=True):
        yield broker


class Topic:
    """One topic, through plain clients."""

    def __init__(self, broker: Server, name: str) -> None:
        self.name = name
        self.env = {"QUEUE_URL": broker.url, "QUEUE_NAME": name}
        self._config: dict[str, Any] = {
            "bootstrap.servers": f"{HOST}:{broker.port}",
            "reconnect.backoff.max.ms": 200,
            "log_level": 0,
        }
        self._admin = AdminClient(self._config)
        # It never joins the group, and only looks at its offsets.
        self._group = Consumer(self._config | {"group.id": f"rostrum.{name}"})

    def create(self, partitions: int = 1, suffix: str = "", **config: str) -> None:
        name = self.name + suffix
        self._admin.create_topics([NewTopic(name, partitions, config=config)])[name].result()
        # Answered once each partition has its leader.
        servers.wait_until(lambda: self._ends(name), "it has leaders", despite=(KafkaException,))

    def delete(self) -> None:
        self._admin.delete_topics([self.name])[self.name].result()

    def exists(self) -> bool:
        return bool(self._parts(self.name))

    def publish(self, bodies: Iterable[object], **properties: Any) -> None:
        """Returns once the broker has them. Bytes and None go as they are; the rest as JSON."""
        config = {"enable.idempotence": True, "message.max.bytes": 2**24}
        producer = Producer(self._config | config | {"sticky.partitioning.linger.ms": 0})
        producer.list_topics(self.name, timeout=60)
        errors = []
        for body in bodies:
            value = body if isinstance(body, bytes | None) else json.dumps(body).encode()
            producer.produce(
                self.name, value, on_delivery=lambda e, _: errors.append(e), **properties
            )
        if producer.flush(120) or any(errors):
            raise ServerError(f"Kafka did not take the messages: {set(map(str, errors))}")

    def waiting(self) -> int:
        """How many messages lie past the offsets that Rostrum's consumers have committed."""
        ends = self._ends(self.name)
        committed = self._group.committed([TopicPartition(self.name, n) for n in ends], 60)
        return sum(ends.values()) - sum(max(each.offset, 0) for each in committed)

    @contextmanager
    def reader(self, suffix: str = "", isolation: str = "read_committed") -> Iterator[Consumer]:
        """A consumer at the start of every partition."""
        name = self.name + suffix
        config = {"group.id": "reader", "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        config |= {"enable.partition.eof": True, "isolation.level": isolation}
        with Consumer(self._config | config) as consumer:
            consumer.assign([TopicPartition(name, n, OFFSET_BEGINNING) for n in self._parts(name)])
            yield consumer

    def records(self, suffix: str = "", isolation: str = "read_committed") -> list[Message]:
        """All that can be read now. A missing topic has none."""
        records, unfinished = [], set(self._parts(self.name + suffix))
        with self.reader(suffix, isolation) as consumer:
            while unfinished:
                if (record := consumer.poll(60)) is None:
                    raise ServerError(f"Kafka does not answer for {self.name}{suffix}.")
                if (error := record.error()) is None:
                    records.append(record)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(record.partition())
        return records

    def _parts(self, name: str) -> list[int]:
        return list(self._admin.list_topics(name, timeout=60).topics[name].partitions)

    def _ends(self, name: str) -> dict[int, int]:
        parts = [TopicPartition(name, n) for n in self._parts(name)]
        return {part.partition: self._group.get_watermark_offsets(part, 60)[1] for part in parts}
