"""A key that is limited to some boards never changes what another board shows."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from rankings.api.wire import Call
from rankings.api.writes import answer_writes
from rankings.jobs.schedule import run_what_is_due
from tests.client import Api, columns, ok, refusal
from tests.concurrency import at_once
from tests.statements import statements_run


def limited_to(board, scopes=("write",)):
    """The board, as seen with a key for it alone."""
    printed, options = StringIO(), [f"--scope={scope}" for scope in scopes]
    call_command("create_key", board.slug, *options, f"--board={board.slug}", stdout=printed)
    return Api(board.api.http, printed.getvalue().strip()).board(board.slug)


def test_a_score_counts_but_leaves_the_profile_of_a_player_on_another_board(api, board):
    board.send("p1", 5, user_name="Ann", country="SE")
    cup = limited_to(api.new_board())

    receipt = cup.send("p1", 0, user_name="Loser", country="NO")

    assert columns(board.page(), "user_name", "country") == [("Ann", "SE")]
    assert (receipt["score"], receipt["profile_ignored"]) == (0, True)
    assert refusal(cup.api.put("/v1/players/p1", {"user_name": "Loser"})) == (403, "forbidden")
    assert columns(board.page(country="SE"), "user_name") == ["Ann"]
    assert "profile_ignored" not in cup.send("p1", 1, user_name="Ann")


def test_it_sets_the_profile_of_a_player_who_is_on_its_boards_alone(board):
    cup = limited_to(board)

    ok(cup.api.put("/v1/players/p1", {"country": "SE"}))
    receipts = [cup.send("p1", 1, user_name=name) for name in ("Ann", "Anna")]
    ok(cup.api.put("/v1/players/p1", {"country": "NO"}))

    assert not any("profile_ignored" in receipt for receipt in receipts)
    assert columns(cup.page(), "user_name", "country") == [("Anna", "NO")]


def test_it_cannot_change_a_player_who_has_signed_up_but_not_scored(api, board):
    signed_up = {"user_name": "Real", "country": "DE"}
    ok(api.put("/v1/players/new", signed_up))
    cup = limited_to(api.new_board())

    changed = cup.api.put("/v1/players/new", {"user_name": "Rude", "country": "FR"})
    unchanged = cup.api.put("/v1/players/new", signed_up)
    board.send("new", 1)

    assert columns(board.page(), "user_name", "country") == [("Real", "DE")]
    assert refusal(changed) == (403, "forbidden")
    assert unchanged.status_code == 200


def test_a_refusal_does_not_say_where_else_the_player_is(django_api):
    api, cup = django_api, limited_to(django_api.new_board())
    ok(api.put("/v1/players/signed-up", {"user_name": "Real"}))
    api.new_board().send("public", 1)
    api.new_board(visibility="private").send("private", 1)

    ids = "signed-up", "public", "private"
    answers = [cup.api.put(f"/v1/players/{each}", {"user_name": "X"}) for each in ids]

    assert {(each.status_code, each.text) for each in answers} == {(403, answers[0].text)}


def test_it_cannot_read_the_profile_of_a_deleted_private_boards_player(django_api):
    cup, secret = limited_to(django_api.new_board()), django_api.new_board(visibility="private")
    secret.send("tester", 1, user_name="Secret")
    django_api.write("DELETE", f"/v1/boards/{secret.slug}?confirm={secret.slug}")
    run_what_is_due()

    assert refusal(cup.api.put("/v1/players/tester", {})) == (403, "forbidden")


def test_the_scope_profile_lifts_the_limit(api, board):
    board.send("p1", 5)
    cup = limited_to(api.new_board(), ["write", "profile"])

    cup.send("p1", 0, user_name="Ann")
    ok(cup.api.put("/v1/players/p1", {"country": "SE"}))

    assert columns(board.page(), "user_name", "country") == [("Ann", "SE")]


def test_a_void_score_on_another_board_still_guards_the_profile(django_api):
    board, cup = django_api.new_board(), limited_to(django_api.new_board())
    board.send("p1", 5, event_id="m1")
    assert django_api.write("DELETE", f"/v1/events/m1?board={board.slug}").is_success

    receipt = cup.send("p1", 1, user_name="Loser")

    assert ok(django_api.get("/v1/players/p1"))["user_name"] == "p1"
    assert receipt["profile_ignored"]


@pytest.mark.parametrize("known", [False, True])
def test_a_score_earlier_in_the_same_transaction_guards_the_profile(django_api, known):
    board, cup = django_api.new_board(), limited_to(django_api.new_board())
    if known:
        cup.send("p1", 1, user_name="Loser")
    calls = [
        Call("score", "", "", f"Bearer {each.api.key}", json.dumps(score).encode())
        for each, name in ((board, "Ann"), (cup, "Loser"))
        for score in [each.event("p1", 1, user_name=name)]
    ]

    answers = answer_writes(calls)

    assert columns(board.page(), "user_name") == ["Ann"]
    assert json.loads(answers[1].body)["profile_ignored"]


def test_a_race_with_a_first_score_on_another_board_never_renames_there(served_api):
    board, cup = served_api.new_board(), limited_to(served_api.new_board())
    sends = [
        lambda user_id: cup.send(user_id, 1, user_name="Loser"),
        lambda user_id: board.send(user_id, 1, user_name="Ann"),
        lambda user_id: cup.api.put(f"/v1/players/{user_id}", {"user_name": "Loser"}),
    ]

    at_once(lambda n: sends[n % 3](f"p{n // 3}"), range(180), threads=6)

    assert columns(board.page(limit=100), "user_name") == ["Ann"] * 60


def test_sending_the_same_name_again_costs_no_statement(django_api):
    cup = limited_to(django_api.new_board())
    cup.send("p1", 1, user_name="Ann")

    with statements_run() as statements:
        cup.send("p1", 1, user_name="Ann")

    assert not any("DISTINCT s.user_id" in text for text in statements)
    with statements_run() as statements:
        cup.send("p1", 1, user_name="Anna")
    assert any("DISTINCT s.user_id" in text for text in statements)
