"""Values in the forms that game engines send them."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from rankings.models import Event
from tests.client import bearer, columns, ok, refusal


def ledger(board, **filters):
    api = board.api
    return ok(api.get("/v1/events", bearer(api.key), board=board.slug, **filters))


def test_ids_may_hold_slashes(board):
    board.send("Ann/Bo", 1, event_id="/9j/4A==")

    assert board.send("Ann/Bo", 1, event_id="/9j/4A==")["duplicate"]
    assert board.table() == [(1, "Ann/Bo", 1)]
    assert columns(ledger(board, event_id="/9j/4A=="), "event_id") == ["/9j/4A=="]


def test_a_senders_event_id_is_never_taken_for_one_that_the_server_made(board):
    board.send("ann", 1)
    made = Event.objects.get().event_id

    assert not board.send("ann", 1, event_id=made)["duplicate"]
    assert columns(ledger(board), "event_id") == [made, None]


def test_the_longest_event_id_with_a_slash_first_is_known_again_in_a_batch(api, board):
    event_id = "/" + "😀" * 63
    scores = [board.event("ann", 1, event_id=event_id), board.event("bo", 1, event_id="other")]

    answers = [ok(api.post("/v1/batches", {"scores": scores})) for _ in range(2)]

    assert [columns(answer, "duplicate") for answer in answers] == [[False] * 2, [True] * 2]


def test_float_noise_is_dropped_and_its_retry_is_a_duplicate(api):
    board = api.new_board(decimals=3, max_points=Decimal("83.456"))

    assert board.send("ann", 83.45600128173828, event_id="lap")["score"] == Decimal("83.456")
    assert board.send("ann", 83.456, event_id="lap")["duplicate"]
    assert refusal(board.post("ann", 83.455999)) == (400, "invalid")


def test_bounds_are_judged_after_rounding(api):
    board = api.new_board(rounding="nearest", min_points=1, max_points=3)

    assert [board.send("ann", points)["score"] for points in (0.5, 3.4)] == [1, 4]
    for points in (0.4, 3.5):
        assert refusal(board.post("ann", points)) == (400, "out_of_range")


def test_rounding_is_an_option_that_events_fix(django_api):
    assert ok(django_api.put("/v1/boards/laps", {}))["rounding"] == "none"
    ok(django_api.put("/v1/boards/laps", {"rounding": "down"}))

    assert django_api.board("laps").send("ann", 1.9)["score"] == 1
    changing = django_api.put("/v1/boards/laps", {"rounding": "nearest"})
    assert refusal(changing) == (409, "board_conflict")


def test_numbers_may_be_strings_and_versions_floats(api):
    board = api.new_board(rule="latest", decimals=1)

    assert board.send("ann", "12", version=3.0)["score"] == 12
    assert board.send("ann", "-1.5", version="4")["score"] == Decimal("-1.5")
    assert not board.send("ann", "1e2", version=2)["changed"]


@pytest.mark.parametrize("at", [1735725600.25, 1735725600250, "1735725600.25", 1.73572560025e12])
def test_a_time_may_be_unix_seconds_or_milliseconds(django_api, at):
    board = django_api.new_board()
    board.send("ann", 1, at=at)

    reached_at = datetime.fromisoformat(board.standing("ann")["reached_at"])
    assert reached_at == datetime(2025, 1, 1, 10, 0, 0, 250000, UTC)


NAMES = [
    ("\tAnn\nLee\x00", "Ann Lee"),
    ("Ann\x08\u2028Lee", "Ann  Lee"),
    ("👩\u200d🚀", "👩\u200d🚀"),
    (" ", "id"),
    ("\u3164\u200b\u2800\u0301", "id"),
]


def test_a_name_is_cleaned_and_never_costs_the_score(api, board):
    for sent, shown in NAMES:
        board.send("id", 1, user_name="Before")
        assert board.send("id", 1, user_name=sent)["changed"]
        assert board.standing("id")["user_name"] == shown

        board.send("id", 1, user_name="Before")
        assert ok(api.put("/v1/players/id", {"user_name": sent}))["user_name"] == shown


def test_a_long_name_is_cut(board):
    board.send("ann", 1, user_name="é" * 150)

    assert board.standing("ann")["user_name"] == "é" * 100


def test_a_name_may_be_a_number_and_an_empty_one_is_no_name(board):
    board.send("ann", 1, user_name=1337)
    board.send("ann", 1, user_name="")

    assert board.standing("ann")["user_name"] == "1337"


def test_a_game_takes_the_names_and_forms_that_a_score_does(api):
    board = api.new_board(rule="latest")
    player = {"user_id": "a/b", "user_name": "Ann\n", "rating": "1612", "games": 41.0}
    game = {"game_id": "/g", "board": board.slug, "at": 1735725600, "players": [player]}

    ok(api.post("/v1/games", game))

    assert columns(board.page(), "user_id", "user_name", "score") == [("a/b", "Ann", 1612)]
    for unclear in ({"time_control": "main"}, {"board": ""}):
        assert refusal(api.post("/v1/games", game | unclear)) == (400, "invalid")
