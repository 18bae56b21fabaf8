"""Shared with the feed's tests, which must not start a second Kafka."""

import secrets
from contextlib import ExitStack

import pytest

from tests import servers
from tests.requirements import missing, require_program
from tests.servers import maven
from tests.servers.kafka import ARTIFACTS, Topic
from tests.servers.kafka import kafka as start_kafka
from tests.site.certificates import self_signed

USER, PASSWORD = "rostrum", "hunter2/@"
# So that a dead consumer's partitions move on in three seconds.
QUICK_SESSIONS = "?session.timeout.ms=3000&heartbeat.interval.ms=200"

_KAFKA = pytest.StashKey()


@pytest.fixture
def kafka(pytestconfig, tmp_path_factory):
    if _KAFKA not in pytestconfig.stash:
        cleanup = ExitStack()
        pytestconfig.add_cleanup(cleanup.close)
        pytestconfig.stash[_KAFKA] = _start(tmp_path_factory.mktemp("kafka"), cleanup)
    return pytestconfig.stash[_KAFKA]


def _start(folder, cleanup):
    require_program("java")
    require_program("mvn")
    try:
        maven.jars(*ARTIFACTS)
    except servers.ServerError as error:
        missing(f"{error}\nKafka")
    certificate, private_key = self_signed(folder)
    keystore = folder / "keystore.pem"
    keystore.write_text(private_key.read_text() + certificate.read_text())
    secure_port = servers.free_port()
    server = cleanup.enter_context(
        start_kafka(
            folder,
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={keystore}",
            "sasl.enabled.mechanisms=SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
            "org.apache.kafka.common.security.scram.ScramLoginModule required;",
            secure_port=secure_port,
            scram_user=(USER, PASSWORD),
        )
    )
    server.secure_port, server.certificate = secure_port, certificate
    server.new_topic = lambda: Topic(server, f"topic-{secrets.token_hex(4)}")
    return server


@pytest.fixture
def topic(kafka, settings):
    """A topic of scores for this test alone, which this process's settings name too."""
    topic = kafka.new_topic()
    topic.create(2)
    topic.env["QUEUE_URL"] += QUICK_SESSIONS
    settings.QUEUE_URL, settings.QUEUE_NAME = topic.env["QUEUE_URL"], topic.name
    return topic
