"""Messages and dead letters that were sent about a player before their erasure."""

import json
import time
from contextlib import ExitStack

import pytest

from rankings.audit.models import AuditEntry
from rankings.core.refusals import Refusal
from rankings.intake import unpublished
from rankings.intake.messages import Message
from rankings.intake.models import LetterPart
from rankings.jobs.schedule import run_what_is_due
from rankings.models import Event
from rankings.moderation.erasure import erase_player
from seasons.columns import Column
from tests.concurrency import wait_until
from tests.intake.operating import command, consuming, dead_letters, drain

pytestmark = pytest.mark.stack("mysql")

MIA = {"user_id": "cheat7", "points": 1, "user_name": "Mia Voss", "metadata": {"ip": "secret"}}
BO = {"user_id": "bo", "points": 42}


def later(*scores):
    return {"scores": [each | {"board": "later"} for each in scores]}


def assert_no_trace(text):
    assert not [word for word in ("cheat7", "Voss", "secret") if word in text]


@pytest.fixture
def main(django_api):
    board = django_api.board("main")
    board.fill({"cheat7": 1, "42": 1})
    return board


def test_a_letter_loses_the_erased_player_and_keeps_the_others(queue, main, django_api):
    players = [{"user_id": user_id, "rating": 1500, "games": 1} for user_id in (42, "bo")]
    queue.publish([later(MIA, BO), later(MIA)], message_id="from-cheat7")
    queue.publish([{"game_id": "g1", "time_control": "blitz", "players": players}])
    drain(queue)
    for user_id in ("cheat7", "42"):
        erase_player(user_id, "test")

    listed = dead_letters()
    assert_no_trace(json.dumps(listed))
    assert json.loads(listed[0]["body"]) == later(BO)
    assert json.loads(listed[1]["body"])["players"] == players[1:]
    with queue.channel() as channel:
        assert_no_trace(str([channel.basic_get(f"{queue.name}.dead").body for _ in listed]))

    boards = django_api.new_board(slug="later"), django_api.new_board(slug="blitz", rule="latest")
    assert command("replay_dead_letters") == "Messages counted: 2.\n"
    assert [board.table() for board in boards] == [[(1, "bo", 42)], [(1, "bo", 1500)]]


def test_a_letter_over_the_limit_counts_with_its_columns_once_that_player_is_cut(queue, django_api):
    board = django_api.new_board(columns=(Column("gd"),), max_results=1)
    board.send("cheat7", 1)
    match = [board.event(each, 1, columns={"gd": gd}) for each, gd in (("cheat7", 2), ("bo", -2))]
    queue.publish([{"scores": match}])
    drain(queue)
    erase_player("cheat7", "test")
    (letter,) = dead_letters()
    assert (letter["code"], json.loads(letter["body"])) == (
        "too_many_results",
        {"scores": match[1:]},
    )
    command("replay_dead_letters")
    assert board.standing("bo")["columns"] == {"gd": -2}


def test_bodies_of_the_wrong_shape_lose_the_player_too(queue, main):
    misspelt = {"scores": [{"userId": "cheat7", "name": "Mia Voss"}, {"userId": "bo", "n": 42}]}
    cut_off = json.dumps(later(MIA)).encode()[:-9]
    queue.publish([MIA, [MIA], cut_off, b'{"playerId": 42}', misspelt, b'"bo'])
    drain(queue)
    for user_id in ("cheat7", "42"):
        erase_player(user_id, "test")
    bodies = [letter["body"] for letter in dead_letters()]
    assert bodies == ["", "", "", "", '{"scores":[{"userId": "bo", "n": 42}]}', '"bo']


def test_the_others_still_count_once_if_the_message_is_sent_again(queue, main, django_api):
    queue.publish([later(MIA, BO)], message_id="m1")
    drain(queue)
    board = django_api.new_board(slug="later")
    queue.publish([later(MIA, BO)], message_id="m1")
    drain(queue)
    erase_player("cheat7", "test")
    assert len(dead_letters()) == 1
    command("replay_dead_letters")
    assert board.table() == [(1, "bo", 42)]


def test_what_waited_in_the_queue_stays_out_and_what_came_after_counts(queue, main):
    queue.publish([{"scores": [MIA, BO]}], timestamp=int(time.time()))
    erase_player("cheat7", "test")
    drain(queue)
    assert not Event.objects.filter(player="cheat7").exists()
    assert Event.objects.filter(player="bo").exists()

    queue.publish([{"scores": [MIA]}, later(MIA)])
    drain(queue)
    assert Event.objects.filter(player="cheat7").count() == 1
    assert [json.loads(letter["body"]) for letter in dead_letters()] == [later(MIA)]


def test_a_backlog_without_timestamps_brings_nobody_back(queue, main):
    queue.publish([{"scores": [MIA, BO]}, later(MIA, BO)])
    erase_player("cheat7", "test")
    drain(queue)
    assert main.table() == [(1, "bo", 42), (2, "42", 1)]
    assert [json.loads(letter["body"]) for letter in dead_letters()] == [later(BO)]


def test_a_running_consumer_counts_a_player_who_comes_back(queue, main):
    def is_back():
        queue.publish([{"scores": [MIA]}])
        return Event.objects.filter(player="cheat7").exists()

    with consuming():
        erase_player("cheat7", "test")
        wait_until(is_back, "a later score counts, though the queue is never idle")


@pytest.mark.parametrize("returns", [1, 2], ids=["redelivered", "renewed"])
def test_a_message_that_another_consumer_held_brings_nobody_back(queue, main, returns):
    def is_back():
        queue.publish([{"scores": [{"user_id": "42", "points": 1}]}])
        return Event.objects.filter(player="42").exists()

    queue.declare({"x-queue-type": "quorum"})
    queue.publish([{"scores": [MIA, BO]}], message_id="m1")
    with ExitStack() as other_consumer:
        for _ in range(returns):
            other_consumer.close()
            wait_until(queue.waiting, "the message is in the queue")
            assert other_consumer.enter_context(queue.channel()).basic_get(queue.name)
        with consuming():
            for user_id in ("cheat7", "42"):
                erase_player(user_id, "test")
            wait_until(is_back, "the consumer has had all that was waiting at the erasure")
            other_consumer.close()
            wait_until(Event.objects.filter(player="bo").exists, "the held message is counted")
    assert not Event.objects.filter(player="cheat7").exists()


def test_a_job_takes_an_erased_player_out_of_the_broker(queue, main):
    queue.publish([later(MIA, BO)])
    drain(queue)
    erase_player("cheat7", "test")
    run_what_is_due()
    with queue.channel() as channel:
        assert json.loads(channel.basic_get(f"{queue.name}.dead").body) == later(BO)


def test_an_erasure_reaches_letters_that_wait_in_the_database(main):
    refusal = Refusal("invalid", "Mia Voss is not a country")
    bodies = [json.dumps(each).encode() for each in (later(MIA, BO), later(MIA))]
    unpublished.store(Message(0, body, "", 0, refusal=refusal) for body in bodies)
    erase_player("cheat7", "test")
    assert_no_trace(str(list(LetterPart.objects.values_list("content"))))
    assert [json.loads(unpublished.read(row).body) for row in unpublished.rows()] == [later(BO)]


def test_discarding_and_replaying_write_their_own_entries(queue, main, django_api):
    queue.publish([b"?", b"?", later(BO)])
    drain(queue)
    django_api.new_board(slug="later")
    for _ in range(2):
        command("discard_dead_letters", "--code=invalid")
        command("replay_dead_letters", "--late")
    entries = AuditEntry.objects.filter(action__endswith="dead letters").order_by("pk")
    assert list(entries.values_list("actor", "action", "subject")) == [
        ("command line", "discard dead letters", f"{queue.name}: 2 as invalid"),
        ("command line", "replay dead letters", f"{queue.name}: 1, late"),
    ]
