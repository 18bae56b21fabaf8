"""What was sent before a player's erasure stays out, and what is sent afterwards counts."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from players.models import Player
from rankings.moderation.bans import ban_player
from rankings.moderation.erasure import erase_player
from rankings.scoring import submit
from rankings.scoring.scores import Score, Submission
from seasons import clock
from tests.client import columns, refusal

LONG_AGO = "2025-01-10T12:00:00Z"


@pytest.fixture
def board(django_api):
    return django_api.new_board()


@pytest.mark.parametrize("event_id", ["m1", "/m1"])
def test_an_undated_retry_stays_out_even_once_the_player_is_back(board, event_id):
    old = {"event_id": event_id, "user_name": "Mia Voss"}
    board.send("42", 5, **old)
    erase_player("42", "tests")

    assert board.send("42", 5, **old)["duplicate"]
    assert refusal(board.api.get("/v1/players/42")) == (404, "unknown_player")

    assert not board.send("42", 1, event_id="m2")["duplicate"]
    assert board.send("42", 5, **old)["duplicate"]
    assert columns(board.page(), "user_name", "score") == [("42", 1)]


def test_every_event_of_every_erasure_stays_out(django_api, board, monkeypatch):
    monkeypatch.setattr("rankings.scoring.erasures._EVENTS_IN_A_CHUNK", 2)
    boards, sent = [board, django_api.new_board()], []
    for life in range(2):
        sent += [(each, f"m{life}-{match}") for each in boards for match in range(3)]
        for each, event_id in sent[-6:]:
            assert not each.send("42", 1, event_id=event_id)["duplicate"]
        erase_player("42", "tests")

    assert all(each.send("42", 1, event_id=event_id)["duplicate"] for each, event_id in sent)
    assert not board.send("43", 1, event_id="m0-0")["duplicate"]


def test_a_score_that_waited_over_the_erasure_stays_out(board):
    board.send("42", 5)
    sent_at = clock.now()
    erase_player("42", "tests")

    submit.submit_scores([Submission([Score(n, 1, board.slug) for n in (42, 43)], sent_at=sent_at)])

    assert board.table() == [(1, "43", 1)]


def test_a_dropped_score_opens_no_season(django_api):
    board = django_api.new_board(period="monthly")
    board.send("42", 5)
    erase_player("42", "tests")
    old = Score("42", 5, board.slug, at=LONG_AGO)

    submit.submit_scores([Submission([old], import_id=1)])

    assert "2025-01" not in board.seasons()


def test_a_correction_from_before_the_erasure_is_refused_with_the_reason(django_api):
    board = django_api.new_board(period="monthly")
    board.send("42", 5)
    erase_player("42", "tests")
    board.send("42", 1)

    response = board.post("42", 3, at=LONG_AGO, correction="Lost result")

    assert refusal(response) == (409, "player_erased")
    assert board.send("42", 3, correction="Lost result")["score"] == 4


def test_the_upgrade_marks_players_who_had_come_back(board):
    board.fill({"42": 5, "43": 5})
    erase_player("42", "tests")
    board.send("42", 1)
    Player.objects.update(erased_at=None)

    migration = import_module("rankings.migrations.0003_mark_returned_players")
    migration.mark_returned_players(apps, None)

    dropped = [board.send(user_id, 1, at=LONG_AGO)["duplicate"] for user_id in ("42", "43")]
    assert dropped == [True, False]


@pytest.mark.stack("mysql")
def test_a_first_score_keeps_a_ban_and_an_erasure_that_overtake_it(board, monkeypatch):
    board.send("other", 1)
    commit = submit.commit

    def overtake():
        submit.submit_scores([Submission([Score("42", 1, board.slug)])])
        ban_player("42", "tests")
        erase_player("42", "tests")
        connection.close()

    def commit_late(book):
        monkeypatch.setattr(submit, "commit", commit)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(overtake).result()
        return commit(book)

    monkeypatch.setattr(submit, "commit", commit_late)
    board.send("42", 5)

    assert board.send("42", 1)["rank"] is None
    assert board.table() == [(1, "other", 1)]
