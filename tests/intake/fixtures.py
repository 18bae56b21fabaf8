"""Shared with the operations tests, which must not start a second RabbitMQ."""

import secrets
from contextlib import ExitStack

import pytest

from tests import servers
from tests.servers import rabbitmq
from tests.site.certificates import self_signed

_BROKER = pytest.StashKey()


@pytest.fixture
def broker(pytestconfig, tmp_path_factory):
    if _BROKER not in pytestconfig.stash:
        folder = tmp_path_factory.mktemp("rabbitmq")
        certificate, private_key = self_signed(folder)
        tls_port = servers.free_port()
        cleanup = ExitStack()
        pytestconfig.add_cleanup(cleanup.close)
        server = cleanup.enter_context(
            rabbitmq.rabbitmq(
                folder,
                f"listeners.ssl.1 = {servers.HOST}:{tls_port}",
                f"ssl_options.certfile = {certificate}",
                f"ssl_options.keyfile = {private_key}",
            )
        )
        server.tls_port, server.certificate = tls_port, certificate
        pytestconfig.stash[_BROKER] = server
    return pytestconfig.stash[_BROKER]


@pytest.fixture
def queue(broker, settings):
    """A queue for this test alone, which this process's settings name too."""
    queue = rabbitmq.Queue(broker, f"games-{secrets.token_hex(4)}")
    settings.QUEUE_URL, settings.QUEUE_NAME = broker.url, queue.name
    return queue
