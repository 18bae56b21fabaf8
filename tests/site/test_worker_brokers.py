"""The worker on brokers with TLS and on quorum queues, and the other clients of a TLS Redis."""

import pytest

from rankings.webhooks.announce import ping
from rankings.webhooks.models import Delivery, Webhook
from tests import servers
from tests.concurrency import wait_until
from tests.servers.rabbitmq import background
from tests.site.certificates import self_signed
from tests.webhooks.receiver import receiving

pytestmark = pytest.mark.stack("mysql")


@pytest.fixture
def worker(site, stack):
    def start(url, **env):
        env |= {"CELERY_BROKER_URL": url, "ROSTRUM_WEBHOOK_NETWORKS": servers.HOST}
        return background(stack.env | env, "worker", until_it_says="takes jobs")

    return start


@pytest.fixture(params=["rediss", "amqps"])
def tls_broker(request, tmp_path):
    """Its URL and its certificate."""
    if request.param == "amqps":
        broker = request.getfixturevalue("broker")
        yield f"amqps://guest:guest@127.0.0.1:{broker.tls_port}/", broker.certificate
        return
    port, (certificate, key) = servers.free_port(), self_signed(tmp_path)
    options = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", str(certificate), "--tls-key-file", str(key)]
    with servers.redis(tmp_path, *options):
        yield f"rediss://127.0.0.1:{port}/1", certificate


def wait_for_a_job():
    with receiving() as receiver:
        ping(Webhook.objects.create(url=receiver.url))
        wait_until(lambda: Delivery.objects.get().delivered_at, "the worker has run a job")


def test_the_worker_checks_its_brokers_certificate_and_name(worker, tls_broker):
    url, certificate = tls_broker
    trusting = {"SSL_CERT_FILE": str(certificate)}
    # 127.1 is the same address, under a name that the certificate does not carry.
    with worker(url) as unknown, worker(url.replace("127.0.0.1", "127.1"), **trusting) as misnamed:
        wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in unknown.output(), "it is refused")
        wait_until(lambda: "mismatch" in misnamed.output(), "the name is refused")
        unknown.kill()
        misnamed.kill()
    with worker(url, **trusting):
        wait_for_a_job()


def test_the_worker_takes_jobs_where_queues_are_quorum_queues_by_default(worker, broker):
    name, metadata = '<<"quorum">>', '#{default_queue_type => <<"quorum">>}'
    broker.evaluate(f'ok = rabbit_vhost:add({name}, {metadata}, <<"tests">>)')
    rights = ", ".join(['<<".*">>'] * 3)
    broker.evaluate(
        f'ok = rabbit_auth_backend_internal:set_permissions(<<"guest">>, {name}, {rights}, <<"t">>)'
    )
    with worker(f"{broker.url}quorum"):
        wait_for_a_job()
    broker.evaluate(
        f"[Q] = rabbit_amqqueue:list({name}), rabbit_quorum_queue = amqqueue:get_type(Q)"
    )


@pytest.mark.parametrize("tls_broker", ["rediss"], indirect=True)
def test_the_other_redis_clients_check_the_name_too(rostrum, django_api, tls_broker):
    url, certificate = tls_broker
    misnamed = url.replace("127.0.0.1", "127.1")
    django_api.board("main").send("ann", 1)
    cache = "from django_redis import get_redis_connection; get_redis_connection().ping()"
    for args in (["check_index"], ["import_sorted_set", misnamed, "top"], ["shell", "-c", cache]):
        result = rostrum(*args, REDIS_URL=misnamed, SSL_CERT_FILE=str(certificate))
        assert "mismatch" in result.stderr
