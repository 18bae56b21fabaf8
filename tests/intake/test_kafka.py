"""Scores from a real Kafka. What both brokers share is tested on RabbitMQ."""

import json
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
import time_machine
from confluent_kafka import Consumer, TopicPartition
from django.core.management import CommandError
from django.db import OperationalError

from rankings.intake import counting, unpublished
from rankings.intake.kafka import dead_letters as kafka_dead_letters
from rankings.intake.kafka.subscription import KafkaSubscription
from rankings.intake.tasks import clean_dead_letters
from rankings.intake.transport import Backlog
from rankings.intake.transports import queue_transport
from rankings.models import Event
from rankings.moderation.erasure import erase_player
from tests import servers
from tests.concurrency import wait_until
from tests.intake.kafka_fixtures import PASSWORD, USER
from tests.intake.operating import command, consuming, dead_letters, drain

pytestmark = [pytest.mark.stack("sqlite"), pytest.mark.usefixtures("site")]


def points(user_id="ann", board="main"):
    return {"scores": [{"user_id": user_id, "points": 1, "board": board}]}


def milliseconds(*moment):
    return int(datetime(*moment, tzinfo=UTC).timestamp() * 1000)


@pytest.fixture
def main(django_api):
    return django_api.board("main")


def wait_until_measured(**expected):
    """A scrape gives Kafka only three seconds."""
    measure, backlog = queue_transport().measure, Backlog(**expected)
    wait_until(lambda: measure() == backlog, f"there is a {backlog}", despite=(ConnectionError,))


def drain_without_committing(monkeypatch, messages):
    """As a consumer does that dies between the database's commit and Kafka's."""
    done = []
    with monkeypatch.context() as patch:
        patch.setattr(KafkaSubscription, "acknowledge", lambda _, part: done.extend(part))
        with consuming():
            wait_until(lambda: len(done) >= messages, "all are counted")


def test_equal_messages_each_count_once_however_often_they_come(topic, main, monkeypatch):
    for partition in (0, 1):
        topic.publish([points(), points(), b"?"], partition=partition)
    topic.publish([points("bo")] * 2, headers={"message_id": b"\xff", "empty": None})
    drain_without_committing(monkeypatch, 8)
    assert topic.waiting() == 8
    drain(topic)
    assert main.table() == [(1, "ann", 4), (2, "bo", 1)]
    assert len(dead_letters()) == len(topic.records(".dead")) == 2


def test_odd_headers_and_hosts_that_are_away_keep_nothing_from_counting(
    topic, kafka, main, settings
):
    settings.QUEUE_URL = f"kafka://{servers.HOST}:{servers.free_port()},localhost:{kafka.port}"
    topic.publish([points()], headers={"rostrum-origin": b"\xff"})
    topic.publish([points()], headers={"rostrum-sent-at": "9" * 5000, "rostrum-origin": "["})
    topic.publish([points()], timestamp=1)
    drain(topic)
    assert main.table() == [(1, "ann", 3)]


def test_no_offset_is_committed_while_the_database_takes_no_scores(topic, main, monkeypatch):
    attempts = []

    def submit(*_, **__):
        attempts.append(True)
        raise OperationalError("database is locked")

    topic.publish([points()] * 3)
    with monkeypatch.context() as patch:
        patch.setattr(counting, "submit_scores", submit)
        with consuming():
            wait_until(lambda: len(attempts) > 1, "it has tried again")
    assert topic.waiting() == 3
    drain(topic)
    assert main.table() == [(1, "ann", 3)]


def test_a_topic_that_is_made_again_reuses_offsets_and_loses_nothing(topic, main):
    topic.publish([points()] * 2, partition=0)
    with consuming():
        wait_until(lambda: not topic.waiting(), "the first topic is consumed")
        topic.delete()
        wait_until(topic.exists, "the consumer has made it again")
        topic.publish([points()] * 3, partition=0)
        wait_until(lambda: Event.objects.count() == 5, "all are counted")
    assert main.table() == [(1, "ann", 5)]


def test_an_offset_of_an_earlier_topic_skips_nothing(topic, kafka, main):
    topic.publish([points()] * 3, partition=0)
    config = {"bootstrap.servers": kafka.url.removeprefix("kafka://")}
    with Consumer(config | {"group.id": f"rostrum.{topic.name}"}) as late:
        offset = TopicPartition(topic.name, 0, 2, "rostrum topic deleted")
        late.commit(offsets=[offset], asynchronous=False)
    drain(topic)
    assert main.table() == [(1, "ann", 3)]


def test_bad_messages_go_to_a_topic_on_which_the_commands_work(topic, django_api, monkeypatch):
    monkeypatch.setattr(kafka_dead_letters, "MESSAGES_IN_A_BATCH", 2)
    bodies = [b"1", None, points(board="later"), b"\xff", points(board="later"), b"6"]
    topic.publish([*bodies, points()], partition=0)
    drain(topic)
    wait_until_measured(messages=0, consumers=0, dead_letters=6)
    listed = dead_letters()
    assert [each["code"] == "unknown_board" for each in listed] == [0, 0, 1, 0, 1, 0]
    assert [record.offset() for record in topic.records(".dead")] == list(range(6))

    later = django_api.new_board(slug="later")
    assert command("replay_dead_letters", "--code=unknown_board") == "Messages counted: 2.\n"
    assert later.table() == [(1, "ann", 2)]
    assert dead_letters() == [each for each in listed if each["code"] == "invalid"]
    assert command("discard_dead_letters", "--code=invalid") == "Messages discarded: 4.\n"
    assert topic.records(".dead") == []


@pytest.mark.parametrize("flags", [[], ["--late"]], ids=["in time", "late"])
def test_a_dead_letter_that_also_came_again_counts_once(topic, django_api, monkeypatch, flags):
    topic.publish([points(board="later")])
    drain_without_committing(monkeypatch, 1)
    later = django_api.new_board(slug="later")
    drain(topic)
    assert command("replay_dead_letters", *flags) == "Messages counted: 1.\n"
    assert later.table() == [(1, "ann", 1)]


def test_a_letter_that_the_topic_refuses_waits_in_the_database(topic, main):
    topic.create(suffix=".dead", **{"max.message.bytes": "20"})
    topic.publish([b"?", points()], partition=0)
    drain(topic)
    assert (main.table(), unpublished.rows().count()) == ([(1, "ann", 1)], 1)
    assert [letter["body"] for letter in dead_letters()] == ["?"]


def test_the_timestamp_picks_the_season_of_a_message_that_waited(topic, main):
    topic.publish([points()], timestamp=milliseconds(2026, 3, 31, 23, 59, 59))
    topic.publish([points("bo")], timestamp=milliseconds(2026, 2, 1))
    with time_machine.travel("2026-04-01T00:02:00Z"):
        drain(topic)
        assert (main.table(season="2026-03"), main.table()) == ([(1, "ann", 1)], [])
        assert [letter["code"] for letter in dead_letters()] == ["season_closed"]
        command("replay_dead_letters", "--late")
        assert main.table(season="2026-02") == [(1, "bo", 1)]


def test_an_erased_player_stays_out_of_the_board_and_the_dead_letters(topic, main, settings):
    main.send("cheat7", 5)
    both = {"scores": points("cheat7", "later")["scores"] + points("bo", "later")["scores"]}
    topic.publish([both])
    drain(topic)
    topic.publish([points("cheat7")] * 2)
    erase_player("cheat7", "test")
    url, settings.QUEUE_URL = settings.QUEUE_URL, f"kafka://{servers.HOST}:{servers.free_port()}"
    # The broker is back when the job reports that it is waiting.
    clean_dead_letters.work(lambda *_: setattr(settings, "QUEUE_URL", url))
    assert [json.loads(each.value()) for each in topic.records(".dead")] == [points("bo", "later")]
    topic.publish([points("cheat7")])
    drain(topic)
    assert main.table() == [(1, "cheat7", 1)]


def test_the_lag_and_the_consumers_are_measured(topic):
    topic.publish([points()] * 5)
    wait_until_measured(messages=5, consumers=0, dead_letters=0)
    with consuming():
        wait_until_measured(messages=0, consumers=1, dead_letters=0)


def test_tls_and_sasl_check_both_sides(topic, kafka, main, settings, monkeypatch):
    def use(password, host=servers.HOST):
        settings.QUEUE_URL = f"kafkas://{USER}:{quote(password, '')}@{host}:{kafka.secure_port}"

    use(PASSWORD)
    with pytest.raises(CommandError, match="certificate verify failed"):
        dead_letters()
    monkeypatch.setenv("SSL_CERT_FILE", str(kafka.certificate))
    topic.publish([points(), b"?"])
    drain(topic)
    assert (main.table(), len(dead_letters())) == ([(1, "ann", 1)], 1)
    # The same address under a name that the certificate does not carry.
    use(PASSWORD, "localhost")
    with pytest.raises(CommandError, match="certificate verify failed"):
        dead_letters()


def test_a_wrong_password_is_one_sentence(kafka, rostrum):
    url = f"kafkas://{USER}:hunter3@{servers.HOST}:{kafka.secure_port}"
    result = rostrum("consume", QUEUE_URL=f"{url}?ssl.ca.location={kafka.certificate}")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Authentication failed" in result.stderr
    assert "hunter3" not in result.stderr
