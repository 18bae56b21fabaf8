"""Small inputs that other leaderboards got wrong."""

import random
from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from tests.client import columns
from tests.concurrency import at_once


def test_the_rank_after_a_tie_skips_a_place_in_every_read(board):
    for user_id, points in [("a", 30), ("b", 20), ("c", 20), ("d", 10)]:
        board.send(user_id, points)

    assert columns(board.page(), "rank", "position") == [(1, 1), (2, 2), (2, 3), (4, 4)]
    assert [board.standing(user_id)["rank"] for user_id in "abcd"] == [1, 2, 2, 4]
    assert columns(board.around("c"), "rank") == [1, 2, 2, 4]
    assert columns(board.around("d", span=1), "rank") == [2, 4]


def test_pages_of_tied_players_are_stable_and_complete(board):
    players = [f"p{number}" for number in range(120)]
    random.Random(1).shuffle(players)
    board.fill(dict.fromkeys(players, 7))

    first, second = (
        {page: board.page(limit=50, page=page) for page in order}
        for order in ([3, 1, 2], [2, 3, 1])
    )

    assert first == second
    rows = [row for page in (1, 2, 3) for row in first[page]["data"]]
    assert sorted(row["user_id"] for row in rows) == sorted(players)
    assert [(row["rank"], row["position"]) for row in rows] == [(1, n) for n in range(1, 121)]


def test_zero_points_keep_the_earlier_place(api):
    board = api.new_board(ties="earliest")
    board.send("a", 10)
    board.send("b", 10)

    answer = board.send("a", 0)

    assert (answer["rank"], answer["changed"]) == (1, False)
    assert board.table() == [(1, "a", 10), (2, "b", 10)]


def test_zero_and_negative_scores_rank_like_any_other(board):
    board.fill({"c": -2, "b": 0, "a": 3})

    assert board.table() == [(1, "a", 3), (2, "b", 0), (3, "c", -2)]
    assert board.page()["total"] == 3
    assert board.standing("b")["rank"] == 2


def test_a_worse_attempt_leaves_no_second_entry(api):
    board = api.new_board(rule="best")
    for user_id, points in [("a", 50), ("b", 40), ("a", 10)]:
        board.send(user_id, points)

    assert board.table() == [(1, "a", 50), (2, "b", 40)]
    assert board.page()["total"] == 2


def test_the_window_around_a_player_is_cut_off_at_the_ends(board):
    board.fill({f"p{place}": 100 - place for place in range(1, 21)})

    assert columns(board.around("p2"), "position") == [1, 2, 3, 4, 5, 6]
    assert columns(board.around("p20"), "position") == [16, 17, 18, 19, 20]


def test_a_rebuild_reaches_the_last_of_many_players(django_api, redis_client):
    board = django_api.new_board()
    board.fill({f"p{place}": -place for place in range(1, 25_001)})

    if redis_client is not None:
        redis_client.flushall()
        call_command("rebuild_index")

    last = board.standing("p25000")
    assert (last["total"], last["rank"]) == (25_000, 25_000)
    assert columns(board.page(limit=1000, page=25), "user_id")[-1] == "p25000"


@pytest.mark.parametrize(
    ("timezone", "march", "april"), [("UTC", [5], [2]), ("Europe/Berlin", [], [7])]
)
def test_a_month_ends_at_the_boards_own_midnight(django_api, time_machine, timezone, march, april):
    time_machine.move_to(datetime(2026, 4, 1, 0, 1, tzinfo=UTC))
    board = django_api.new_board(period="monthly", timezone=timezone)

    board.send("a", 1, at="2026-03-31T23:59:59Z")
    board.send("a", 2, at="2026-04-01T00:00:00Z")
    board.send("a", 4, at="2026-04-01T01:30:00+03:00")

    assert columns(board.page(season="2026-03"), "score") == march
    assert columns(board.page(season="2026-04"), "score") == april


def test_scores_that_a_double_cannot_tell_apart_stay_exact(board):
    board.send("a", 2**53)

    assert board.send("b", 2**53 + 1)["score"] == 2**53 + 1
    assert board.table() == [(1, "b", 2**53 + 1), (2, "a", 2**53)]


def test_a_match_sent_many_times_at_once_counts_once(board):
    answers = at_once(lambda _: board.send("a", 5, event_id="match"), range(20), threads=20)

    assert [answer["duplicate"] for answer in answers].count(False) == 1
    assert {answer["score"] for answer in answers} == {5}
    assert board.table() == [(1, "a", 5)]


def test_simultaneous_first_writes_are_all_counted(board):
    answers = at_once(lambda _: board.send("new", 1), range(200))

    assert not any(answer["duplicate"] for answer in answers)
    assert board.table() == [(1, "new", 200)]


def test_ids_that_differ_in_case_or_accent_are_different_players(board):
    for user_id, points in [("rene", 1), ("René", 2), ("RENE", 3)]:
        board.send(user_id, points)

    assert board.table() == [(1, "RENE", 3), (2, "René", 2), (3, "rene", 1)]
    assert board.standing("René")["score"] == 2
