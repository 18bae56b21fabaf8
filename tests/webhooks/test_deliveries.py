import itertools
import socket
import ssl
import time
from datetime import timedelta
from ipaddress import ip_network

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone
from django.utils.http import http_date

from rankings.audit.models import AuditEntry
from rankings.core.refusals import Refusal
from rankings.jobs.schedule import run_what_is_due
from rankings.webhooks import actions, deliveries, retries, sending
from rankings.webhooks.announce import announce, ping
from rankings.webhooks.models import Attempt, Delivery, Webhook
from seasons.models import Board, Season
from tests.site.certificates import self_signed
from tests.webhooks.receiver import receiving

on_one_stack = pytest.mark.stack("sqlite")


@pytest.fixture
def receiver(site, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def webhook(receiver):
    return Webhook.objects.create(url=receiver.url)


def season(revision):
    return Season(board=Board.objects.get(), slug="2027-01", revision=revision)


def attempt(webhook):
    ping(webhook)
    deliveries.send_due()
    return Attempt.objects.get()


def test_an_archive_and_its_correction_arrive_signed(webhook, receiver):
    announce(season(1))
    announce(season(2))
    run_what_is_due()
    first, second = receiver.messages(webhook.secret)
    assert (first["type"], second["type"]) == ("season.archived", "season.corrected")
    assert second["data"].items() >= {"board": "main", "season": "2027-01", "revision": 2}.items()
    assert not deliveries.due().exists()


@on_one_stack
def test_nothing_is_announced_if_the_publication_fails(webhook):
    with transaction.atomic():
        announce(season(1))
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()


def test_failures_back_off_until_given_up_and_can_be_resent(webhook, receiver):
    accepting, receiver.answer = receiver.answer, lambda: [b"HTTP/1.0 500 No\r\n\r\n\xff"]
    assert attempt(webhook).status == 500
    for number, wait in enumerate(retries.WAITS, 1):
        delivery = Delivery.objects.get()
        assert wait <= delivery.due_at - Attempt.objects.last().at < wait * 1.2 + timedelta(0, 4)
        with time_machine.travel(delivery.due_at - timedelta(seconds=1), tick=False):
            assert deliveries.send_due() == []
        with time_machine.travel(delivery.due_at, tick=False):
            deliveries.send_due()
        assert len(receiver.requests) == number + 1
    assert Delivery.objects.get().due_at is None
    receiver.answer = accepting
    actions.resend(delivery, "test")
    deliveries.send_due()
    assert Delivery.objects.get().delivered_at
    assert {headers["webhook-id"] for headers, _ in receiver.requests} == {delivery.message_id}


@on_one_stack
def test_a_paused_webhook_is_sent_nothing(webhook, receiver):
    ping(webhook)
    Webhook.objects.update(active=False)
    announce(season(1))
    assert (deliveries.send_due(), Delivery.objects.count()) == ([], 1)


@on_one_stack
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_a_private_address_is_not_contacted_by_default(receiver, settings, host):
    settings.WEBHOOK_NETWORKS = []
    webhook = Webhook.objects.create(url=receiver.url.replace("127.0.0.1", host))
    assert "ROSTRUM_WEBHOOK_NETWORKS" in attempt(webhook).detail
    assert receiver.requests == []


@on_one_stack
def test_a_name_is_looked_up_once_and_still_names_the_host(receiver, monkeypatch):
    asked, look_up = [], socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest: asked.append(host) or look_up(host, *rest)
    )
    webhook = Webhook.objects.create(url=receiver.url.replace("127.0.0.1", "localhost"))
    assert attempt(webhook).status == 200
    assert asked == ["localhost"]
    assert receiver.requests[0][0]["Host"] == f"localhost:{receiver.server_port}"


@on_one_stack
@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 200), ("localhost", None)])
def test_a_certificate_must_fit_the_name_and_not_the_address(
    receiver, tmp_path, monkeypatch, host, status
):
    certificate, key = self_signed(tmp_path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    receiver.tls = context
    monkeypatch.setattr(
        sending, "_certificates", lambda: ssl.create_default_context(cafile=certificate)
    )
    result = attempt(Webhook.objects.create(url=f"https://{host}:{receiver.server_port}/"))
    assert (result.status, "mismatch" in result.detail) == (status, status is None)


@on_one_stack
def test_a_redirect_is_a_failure_and_is_not_followed(webhook, receiver):
    receiver.answer = lambda: [f"HTTP/1.0 307 Go\r\nLocation: {receiver.url}2\r\n\r\n".encode()]
    assert attempt(webhook).status == 307
    assert (len(receiver.requests), Delivery.objects.get().failures) == (1, 1)


@on_one_stack
def test_only_the_start_of_an_endless_answer_is_read(webhook, receiver):
    endless = itertools.repeat(b"x" * 4096)
    receiver.answer = lambda: itertools.chain([b"HTTP/1.0 200 OK\r\n\r\n"], endless)
    assert attempt(webhook).detail == "x" * sending.REPLY_BYTES_KEPT


@on_one_stack
def test_an_answer_that_drips_is_cut_off(webhook, receiver, monkeypatch):
    def drip():
        yield b"HTTP/1.0 200 OK\r\nSlow: "
        while True:
            time.sleep(0.02)
            yield b"x"

    monkeypatch.setattr(sending, "MOST_SECONDS", 0.3)
    receiver.answer = drip
    assert attempt(webhook).detail == "No answer in time."


def answering(status, *headers):
    return lambda: ["\r\n".join([f"HTTP/1.0 {status} X", *headers, "", ""]).encode()]


def trail():
    return list(AuditEntry.objects.order_by("pk").values_list("action", "subject"))


def test_410_pauses_the_webhook_and_resuming_it_sends_what_waited(webhook, receiver):
    receiver.answer = answering(410)
    announce(season(1))
    announce(season(2))
    deliveries.send_due()
    with time_machine.travel(timezone.now() + timedelta(days=9)):
        deliveries.send_due()
    webhook.refresh_from_db()
    assert (len(receiver.requests), webhook.active) == (1, False)
    assert trail() == [("change webhook", f"{webhook}: paused")]

    receiver.answer, webhook.active = answering(204), True
    actions.save_webhook(webhook, "test")
    assert [answer.status for answer in deliveries.send_due()] == [204, 204]


@on_one_stack
@pytest.mark.parametrize(("status", "tried"), [(429, 1), (502, 1), (504, 1), (500, 3)])
def test_an_overloaded_receiver_is_spared_the_other_messages_too(webhook, receiver, status, tried):
    receiver.answer = answering(status)
    for revision in (1, 2, 3):
        announce(season(revision))
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert len(deliveries.send_due()) == tried
        receiver.answer = answering(200)
        clock.shift(retries.THROTTLE)
        assert len(deliveries.send_due()) == 3


@on_one_stack
@pytest.mark.parametrize(
    ("header", "seconds"),
    [("600", 600), ("a date", 600), ("9" * 5000, 86_400), ("0", 5), ("-3", 5), ("soon", 5)],
    ids=lambda value: str(value)[:8],
)
def test_retry_after_is_kept_to_for_up_to_a_day(webhook, receiver, header, seconds):
    now = timezone.now().replace(microsecond=0)
    header = header.replace("a date", http_date(now.timestamp() + seconds))
    receiver.answer = answering(503, f"Retry-After: {header}")
    with time_machine.travel(now, tick=False):
        attempt(webhook)
    assert seconds <= (Delivery.objects.get().due_at - now).total_seconds() <= seconds * 1.2


def test_retries_are_spread_out_and_a_receiver_has_the_recommended_time():
    now, failure = timezone.now(), sending.Reply(500, "")
    assert len({retries.next_attempt(failure, 3, now) for _ in range(10)}) > 1
    assert 15 <= sending.MOST_SECONDS <= 30


@on_one_stack
def test_a_2xx_is_a_delivery_even_if_its_body_breaks_off(webhook, receiver):
    receiver.answer = answering(200, "Content-Length: 100")
    assert attempt(webhook).status == 200
    assert Delivery.objects.get().delivered_at


def test_a_delivered_test_hides_no_undelivered_season(webhook, receiver):
    idle = Webhook.objects.create(url=receiver.url, active=False)
    announce(season(1))
    deliveries.send_due()
    announce(season(2))
    Delivery.objects.filter(delivered_at=None).update(due_at=None)
    receiver.answer = answering(500)
    announce(season(3))
    ping(webhook)
    deliveries.send_due()
    receiver.answer = answering(200)
    actions.send_test(webhook, "test")
    deliveries.send_due()
    counts = deliveries.webhooks_with_undelivered().values_list("pk", "undelivered", "given_up")
    assert list(counts) == [(webhook.pk, 2, 1), (idle.pk, 0, 0)]


def test_each_change_writes_an_entry_that_says_what_happened(site):
    webhook = Webhook(url="https://a.example/secret")
    actions.save_webhook(webhook, "test")
    actions.save_webhook(webhook, "test")
    actions.send_test(webhook, "test")
    actions.resend(Delivery.objects.get(), "test")
    webhook.url, webhook.active = "https://b.example/secret", False
    actions.save_webhook(webhook, "test")
    with pytest.raises(Refusal, match="reason"):
        actions.delete_webhook(webhook, "test", "x" * 5000)
    actions.delete_webhook(webhook, "test")
    for action in (actions.save_webhook, actions.delete_webhook, actions.send_test):
        with pytest.raises(Refusal, match="deleted"):
            action(webhook, "test")
    assert trail() == [
        ("add webhook", "a.example"),
        ("test webhook", "a.example"),
        ("resend webhook", "ping: a test, to a.example"),
        ("change webhook", "b.example: a new URL at b.example, paused"),
        ("delete webhook", "b.example"),
    ]
