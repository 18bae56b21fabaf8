from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.management import CommandError
from django.db import connection

from rankings.intake import counting
from rankings.intake.messages import Message
from rankings.intake.models import SeenBody
from rankings.intake.rabbitmq import broker as brokers
from rankings.intake.rabbitmq import deduplication
from rankings.models import Event
from seasons.columns import Column
from tests import servers
from tests.concurrency import wait_until
from tests.intake.operating import command, consuming, dead_letters, drain
from tests.servers import rabbitmq

pytestmark = [pytest.mark.stack("mysql"), pytest.mark.usefixtures("site")]

ONE_POINT = {"scores": [{"user_id": "ann", "points": 1}]}


def game(number, rating, board):
    players = [
        {"user_id": "ann", "username": "Ann", "rating": rating, "games": number},
        {"user_id": "bo", "rating": 3000 - rating, "games": number},
    ]
    return {"game_id": f"g{number}", "time_control": board.slug, "players": players}


@contextmanager
def losing_the_first_acknowledgement(monkeypatch):
    """As if the connection broke between the commit and the acknowledgement."""
    real, acknowledged = brokers.Queues.acknowledge, []

    def acknowledge(*args, **options):
        acknowledged.append(True)
        if len(acknowledged) == 1:
            raise ConnectionResetError
        real(*args, **options)

    monkeypatch.setattr(brokers.Queues, "acknowledge", acknowledge)
    yield
    wait_until(lambda: len(acknowledged) > 1, "the messages have come again")


@pytest.fixture
def main(django_api):
    return django_api.board("main")


def test_games_that_come_late_twice_and_out_of_order_leave_the_newest_rating(queue, django_api):
    blitz = django_api.new_board(rule="latest")
    queue.publish(game(n, 1600 + n, blitz) for n in (2, 3, 1, 3, 2))
    drain(queue)
    assert blitz.table() == [(1, "ann", 1603), (2, "bo", 1397)]
    assert Event.objects.count() == 6
    assert dead_letters() == []


def test_an_invalid_message_is_set_aside_with_its_reason_and_holds_up_no_other(queue, main):
    faulty = [
        (b"", "invalid", "not JSON"),
        (b"\xff{", "invalid", "not JSON"),
        (b"[]", "invalid", "Expected `object`"),
        (b" " * (2**20 + 1), "too_large", "1,048,576"),
        ({"scores": [{"user_id": "ann"}]}, "invalid", "points"),
        ({"scores": [main.event("ann", 1, board="gone")]}, "unknown_board", "scores[0].board"),
        ({"scores": [main.event("ann", 9, correction="Why")]}, "forbidden", "scores[0].correction"),
        (game(1, 1500, main), "invalid", "time_control"),
    ]
    queue.publish(body for bad, _, _ in faulty for body in (bad, ONE_POINT))
    drain(queue)
    assert main.table() == [(1, "ann", len(faulty))]
    listed = dead_letters()
    for letter, (_, code, detail) in zip(listed, faulty, strict=True):
        assert letter["code"] == code
        assert detail in letter["detail"]
    assert dead_letters() == listed
    assert command("discard_dead_letters", "--code=invalid") == "Messages discarded: 5.\n"
    assert [each["code"] for each in dead_letters()] == ["too_large", "unknown_board", "forbidden"]


def test_columns_count_once_and_what_a_board_refuses_is_set_aside(queue, django_api):
    board = django_api.new_board(columns=(Column("gd"),), max_results=2)
    first, second, third, misnamed, fraction = (
        {"scores": [board.event("ann", 3, columns=columns)]}
        for columns in ({"gd": 2}, {"gd": -5}, {"gd": 1}, {"goals": 1}, {"gd": 0.5})
    )
    queue.publish([first, misnamed, fraction, second, first, third], message_id="m1")
    drain(queue)
    entry = board.standing("ann")
    assert (entry["score"], entry["columns"]) == (6, {"gd": -3})
    assert [(each["code"], each["detail"].split()[0]) for each in dead_letters()] == [
        ("invalid", "scores[0].columns.goals"),
        ("invalid", "scores[0].columns.gd"),
        ("too_many_results", "scores[0].user_id"),
    ]


def test_odd_properties_do_not_keep_a_message_from_counting(queue, main):
    queue.publish([ONE_POINT], correlation_id=b"\xff\xfe")
    queue.publish([ONE_POINT], content_encoding="utf-8", content_type="text/plain")
    queue.publish([ONE_POINT], timestamp=2**63)
    drain(queue)
    assert main.table() == [(1, "ann", 3)]


def test_a_message_that_breaks_the_consumer_is_the_only_one_set_aside(queue, main, monkeypatch):
    def submit(submissions, real=counting.submit_scores, **options):
        if any(each.scores[0].user_id == "bo" for each in submissions):
            raise ZeroDivisionError
        return real(submissions, **options)

    monkeypatch.setattr(counting, "submit_scores", submit)
    queue.publish([ONE_POINT, ONE_POINT, {"scores": [main.event("bo", 1)]}, ONE_POINT])
    drain(queue)
    assert main.table() == [(1, "ann", 3)]
    assert [letter["code"] for letter in dead_letters()] == ["internal"]


def test_replay_counts_what_can_now_be_taken_and_keeps_the_rest(queue, django_api):
    queue.publish([{"scores": [{"user_id": "ann", "points": 5, "board": "later"}]}, b"?"])
    drain(queue)
    later = django_api.new_board(slug="later")
    for _ in range(2):
        with pytest.raises(CommandError, match="Refused again: 1 as invalid"):
            command("replay_dead_letters")
        assert later.table() == [(1, "ann", 5)]
    assert [letter["body"] for letter in dead_letters()] == ["?"]


def test_a_message_stays_until_its_dead_letter_is_safe(queue, site):
    with consuming():
        wait_until(lambda: queue.publish([ONE_POINT]) or Event.objects.exists(), "it consumes")
        with queue.channel() as channel:
            channel.queue_delete(f"{queue.name}.dead")
        queue.publish([b"?"])
        wait_until(lambda: _exists(queue, f"{queue.name}.dead"), "it has reconnected")
        wait_until(lambda: queue.waiting(".dead"), "the message is set aside")
    assert "?" in [letter["body"] for letter in dead_letters()]


def _exists(queue, name):
    try:
        with queue.channel() as channel:
            return channel.queue_declare(name, passive=True)
    except brokers.NotFound:
        return False


def test_a_message_id_makes_a_redelivery_safe(queue, main, monkeypatch):
    for message_id in ("m1", "m2", "m1"):
        queue.publish([ONE_POINT], message_id=message_id)
    with consuming(), losing_the_first_acknowledgement(monkeypatch):
        pass
    drain(queue)
    assert main.table() == [(1, "ann", 2)]
    assert dead_letters() == []


def test_a_redelivery_without_ids_is_neither_doubled_nor_dropped(queue, main, monkeypatch):
    queue.publish([ONE_POINT])
    with consuming(), losing_the_first_acknowledgement(monkeypatch):
        pass
    assert [letter["code"] for letter in dead_letters()] == ["maybe_counted"]
    assert command("replay_dead_letters") == "Messages counted: 0.\n"
    assert main.table() == [(1, "ann", 1)]
    command("replay_dead_letters", "--code=maybe_counted")
    assert main.table() == [(1, "ann", 2)]


def test_a_redelivery_that_no_consumer_had_begun_is_counted(queue, main):
    queue.publish([ONE_POINT] * 3)
    with queue.channel() as channel:
        assert all(channel.basic_get(queue.name) for _ in range(3))
    drain(queue)
    assert main.table() == [(1, "ann", 3)]


def test_recorded_bodies_are_forgotten_after_an_hour(site):
    old, new = Message(1, b"old", "", 0), Message(2, b"new", "", 0)
    with time_machine.travel("2026-03-01T10:00:00Z"):
        deduplication.record([old])
    with time_machine.travel("2026-03-01T10:59:00Z"):
        deduplication.record([new])
    with time_machine.travel("2026-03-01T11:01:00Z"):
        deduplication.forget_old()
    assert [each.digest for each in SeenBody.objects.all()] == [new.digest()]


@pytest.mark.parametrize("per_second", [1, 1000])
def test_a_message_that_waited_over_a_seasons_end_counts_where_it_was_sent(queue, main, per_second):
    sent = datetime(2026, 3, 31, 23, 59, 59, tzinfo=UTC)
    queue.publish([ONE_POINT], timestamp=int(sent.timestamp()) * per_second)
    with time_machine.travel("2026-04-01T00:02:00Z"):
        drain(queue)
        assert main.table(season="2026-03") == [(1, "ann", 1)]
        assert main.table() == []


def test_a_message_that_waited_past_the_grace_can_be_replayed_into_its_season(queue, main):
    queue.publish([ONE_POINT], timestamp=int(datetime(2026, 3, 31, tzinfo=UTC).timestamp()))
    with time_machine.travel("2026-04-01T01:00:00Z"):
        drain(queue)
        assert [letter["code"] for letter in dead_letters()] == ["season_closed"]
        assert command("replay_dead_letters", "--late") == "Messages counted: 1.\n"
        assert main.table(season="2026-03") == [(1, "ann", 1)]


def test_missing_tables_mean_waiting_and_no_dead_letter(queue, main, caplog):
    queue.publish([ONE_POINT])
    with connection.cursor() as cursor:
        cursor.execute("RENAME TABLE rankings_event TO away")
        with consuming():
            try:
                wait_until(lambda: "Waiting for the database" in caplog.text, "it waits")
            finally:
                cursor.execute("RENAME TABLE away TO rankings_event")
            wait_until(main.table, "the score shows")
    assert main.table() == [(1, "ann", 1)]
    assert dead_letters() == []


def test_competing_consumers_count_equal_messages_once_each_through_a_sigterm(queue, main, stack):
    env = stack.env | queue.env
    with rabbitmq.consume(env) as first, rabbitmq.consume(env):
        queue.publish([ONE_POINT] * 4000)
        wait_until(Event.objects.exists, "they have begun")
        first.stop()
        wait_until(lambda: not queue.waiting(), "the queue is empty")
    assert main.table() == [(1, "ann", 4000)]
    assert (queue.waiting(), dead_letters()) == (0, [])


def test_tls_checks_the_brokers_certificate_and_name(queue, broker, settings, monkeypatch):
    settings.QUEUE_URL = f"amqps://guest:guest@127.0.0.1:{broker.tls_port}/"
    with pytest.raises(CommandError, match="CERTIFICATE_VERIFY_FAILED"):
        dead_letters()
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.certificate))
    assert dead_letters() == []
    # The same address under a name that the certificate does not carry.
    settings.QUEUE_URL = f"amqps://guest:guest@127.1:{broker.tls_port}/"
    with pytest.raises(CommandError, match="mismatch"):
        dead_letters()


def test_each_of_several_hosts_is_tried_and_checked(queue, broker, settings, monkeypatch):
    away = f"amqp://guest:guest@127.0.0.1:{servers.free_port()}/"
    settings.QUEUE_URL = f"{away};amqps://guest:guest@127.0.0.1:{broker.tls_port}/"
    with pytest.raises(CommandError, match="CERTIFICATE_VERIFY_FAILED"):
        dead_letters()
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.certificate))
    assert dead_letters() == []


def test_a_missing_or_wrong_setting_is_one_sentence(queue, broker, rostrum):
    wrong = broker.url.replace(":guest@", ":hunter2@")
    for env, cause in [({}, "QUEUE_URL is not set"), ({"QUEUE_URL": wrong}, "ACCESS_REFUSED")]:
        result = rostrum("consume", **env)
        assert result.returncode == 1
        assert cause in result.stderr
        assert result.stderr.count("\n") == 1
        assert "hunter2" not in result.stderr
