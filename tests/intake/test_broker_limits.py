"""Quorum queues with a delivery limit, alarms and full queues lose nothing and stop nothing."""

import json
from contextlib import contextmanager
from subprocess import PIPE, Popen

import pytest
from django.db import OperationalError

from rankings.intake import counting, publisher, unpublished
from rankings.intake.rabbitmq import broker as brokers
from rankings.models import Event
from rankings.scoring.write_probe import try_a_write
from tests import servers
from tests.concurrency import wait_until
from tests.intake.operating import command, consuming, dead_letters, drain

pytestmark = [pytest.mark.stack("mysql"), pytest.mark.usefixtures("site")]

LIMIT = 3
QUORUM = {"x-queue-type": "quorum", "x-delivery-limit": LIMIT}


def score(number, **more):
    return {"scores": [{"user_id": "ann", "points": 1, "event_id": number, **more}]}


def codes():
    return [letter["code"] for letter in dead_letters()]


@pytest.fixture
def quorum(queue):
    queue.declare(QUORUM)
    queue.declare(QUORUM, ".dead")
    return queue


@pytest.fixture(autouse=True)
def prompt_retries(monkeypatch):
    monkeypatch.setattr(publisher, "RETRY_SECONDS", 0.3)


@contextmanager
def failing_to_count(monkeypatch):
    """Gives a list that grows with each attempt."""
    attempts = []

    def submit(*_, **__):
        attempts.append(True)
        raise OperationalError(1205, "Lock wait timeout exceeded")

    with monkeypatch.context() as patch:
        patch.setattr(counting, "submit_scores", submit)
        yield attempts


@pytest.mark.parametrize(
    "args",
    [
        ["list_dead_letters"],
        ["list_dead_letters", "--code=invalid"],
        ["discard_dead_letters", "--code=too_large"],
        ["replay_dead_letters", "--code=too_large"],
    ],
    ids=" ".join,
)
def test_no_number_of_commands_loses_a_letter(quorum, args):
    quorum.publish([b"1", score(1, board="gone"), b"3"])
    drain(quorum)
    before = dead_letters()
    for _ in range(LIMIT + 2):
        command(*args)
    assert len(before) == 3
    assert dead_letters() == before


def test_listing_hundreds_of_letters_changes_nothing(quorum):
    quorum.publish(score(n, board="gone") for n in range(600))
    with consuming():
        wait_until(lambda: quorum.waiting(".dead") == 600, "all are set aside")
    assert [len(dead_letters()) for _ in range(4)] == [600] * 4
    assert quorum.waiting(".dead") == 600


def test_a_listing_ends_quietly_when_its_reader_has_had_enough(queue, stack):
    queue.publish([b"?"])
    drain(queue)
    listing = servers.rostrum_command("list_dead_letters")
    env = servers.environment(stack.env | queue.env)
    with Popen(listing, env=env, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_replays_that_fail_or_are_killed_lose_no_letter(quorum, django_api, monkeypatch):
    quorum.publish(score(n, board="later") for n in range(3))
    drain(quorum)
    later = django_api.new_board(slug="later")
    with failing_to_count(monkeypatch):
        for kills in [0] * (LIMIT + 2) + [2] * 2:
            for _ in range(kills):
                with brokers.connected() as queues:
                    assert len(queues.dead_letters(9, 9999)) == 3
            with pytest.raises(OperationalError):
                command("replay_dead_letters")
            assert len(codes()) == 3
    assert command("replay_dead_letters") == "Messages counted: 3.\n"
    assert (later.table(), codes()) == ([(1, "ann", 3)], [])


def test_a_consumer_that_restarts_again_and_again_loses_nothing(quorum, django_api, monkeypatch):
    board = django_api.new_board(rule="latest")
    # More than a consumer holds, so that the renewed ones go behind the last.
    quorum.publish(score(n, board=board.slug, points=n) for n in range(1100))
    with failing_to_count(monkeypatch) as attempts:
        for _ in range(LIMIT + 2):
            attempts.clear()
            with consuming():
                wait_until(lambda: attempts, "it holds messages")
    with consuming():
        wait_until(lambda: Event.objects.count() == 1100, "all are counted")
    assert (quorum.waiting(), codes()) == (0, [])


def test_renewed_messages_keep_their_place_in_time(quorum, django_api):
    board = django_api.new_board(rule="latest")
    quorum.publish([score(1, board=board.slug, points=1), score(None, board=board.slug, points=5)])
    for _ in range(2):
        with quorum.channel() as channel:
            wait_until(lambda: quorum.waiting() == 2, "they are back")
            assert all(channel.basic_get(quorum.name) for _ in range(2))
    quorum.publish([score(2, board=board.slug, points=2)])
    with consuming():
        wait_until(lambda: Event.objects.count() == 2 and quorum.waiting(".dead"), "all are done")
    assert board.table() == [(1, "ann", 2)]
    assert codes() == ["maybe_counted"]


def test_no_message_is_taken_while_the_database_takes_no_write(queue, monkeypatch, caplog):
    def refuse():
        raise OperationalError(1290, "read-only")

    queue.publish([score(1)])
    monkeypatch.setattr("rankings.intake.consumer.try_a_write", refuse)
    with consuming():
        wait_until(lambda: "Waiting for the database" in caplog.text, "it waits")
        assert queue.waiting() == 1
    try_a_write()
    assert not Event.objects.exists()


def test_good_messages_drain_through_a_memory_alarm(queue, broker, django_api, caplog):
    # More bad ones than a consumer may hold, and one that takes several rows.
    huge = json.dumps("x" * 3 * 2**20).encode()
    queue.publish([huge, *(body for n in range(1100) for body in (b"?", score(n)))])
    with broker.memory_alarm(), consuming():
        wait_until(lambda: Event.objects.count() == 1100, "the good ones are counted")
        wait_until(lambda: unpublished.rows().count() == 1101, "the bad ones are stored")
    assert "memory or disk alarm" in caplog.text
    assert queue.waiting() == 0
    with consuming():
        wait_until(lambda: not unpublished.rows().exists(), "the broker has the letters")
    first, *rest = dead_letters()
    assert (first["body"].encode(), len(rest)) == (huge, 1100)


def test_commands_work_through_a_memory_alarm(quorum, broker):
    quorum.publish([b"1", score(1, board="gone"), b"3"])
    drain(quorum)
    before = dead_letters()
    with broker.memory_alarm():
        for _ in range(LIMIT + 2):
            assert dead_letters() == before
        assert command("discard_dead_letters", "--code=unknown_board").endswith(" 1.\n")
    assert codes() == ["invalid", "invalid"]
    assert quorum.waiting(".dead") == 2


def test_a_full_dead_letter_queue_holds_up_nothing_and_repeats_nothing(queue):
    queue.declare({"x-max-length": 2, "x-overflow": "reject-publish"}, ".dead")
    queue.publish([b"1", b"2", b"3", b"4", score(1)])
    drain(queue)
    assert Event.objects.count() == 1
    assert [letter["body"] for letter in dead_letters()] == ["1", "2", "3", "4"]
