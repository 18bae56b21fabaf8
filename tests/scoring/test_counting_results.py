"""`counted`, `min_results` and `max_results`."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from rankings.consistency.check import Check
from rankings.models import Standing
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests.client import ok, refusal
from tests.history.fixtures import *  # noqa: F403


def test_the_best_eleven_results_make_senna_champion_in_1988(api):
    board = api.new_board(counted=11)
    races = {"senna": [9] * 8 + [6] * 3 + [3, 1], "prost": [9] * 7 + [6] * 7}
    events = [board.event(driver, points) for driver, each in races.items() for points in each]
    random.Random(1988).shuffle(events)

    ok(api.post("/v1/batches", {"scores": events}))

    assert board.table() == [(1, "senna", 90), (2, "prost", 87)]


def test_a_standing_holds_no_more_than_the_results_that_count(django_api):
    board = django_api.new_board(counted=10)

    def stored_bytes_after(results):
        scores = [board.event("ann", n % 100) for n in range(results)]
        ok(django_api.post("/v1/batches", {"scores": scores}))
        return len(Standing.objects.get().details)

    assert stored_bytes_after(10) == stored_bytes_after(1000)
    assert board.table() == [(1, "ann", 990)]


def test_a_player_is_told_how_many_more_results_they_need(django_api, moderator):
    board = django_api.new_board(min_results=3)

    receipt = board.send("ann", 5)

    assert (receipt["score"], receipt["rank"], receipt["results_needed"]) == (5, None, 2)
    assert refusal(board.get("/ann")) == (404, "not_ranked")
    assert board.get("/ann").json()["detail"].endswith("needs 2 more results")
    moderator.ban("ann")
    assert board.get("/ann").text == board.get("/bob").text.replace("bob", "ann")


def test_a_full_season_still_takes_duplicates_and_corrections(django_api, moderator):
    board = django_api.new_board(max_results=2)
    board.send("ann", 1, event_id="m1")
    three = {"scores": [board.event("bo", 1)] * 3}
    assert refusal(django_api.post("/v1/batches", three)) == (409, "too_many_results")
    board.send("ann", 1, event_id="m2")

    assert refusal(board.post("ann", 1, event_id="m3")) == (409, "too_many_results")
    assert board.send("ann", 1, event_id="m2")["duplicate"]
    moderator.void(board=board.slug, event_id="m1")
    board.send("ann", 4, event_id="m3")
    board.send("ann", 10, correction="appeal")
    assert board.table() == [(1, "ann", 15)]


def test_concurrent_writers_on_two_servers_never_pass_the_limit(served_api, start_server, connect):
    board = served_api.new_board(max_results=5, min_results=5, counted=3)
    boards = [board, connect(start_server()).board(board.slug)]

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda n: boards[n % 2].post(f"p{n // 16}", 1), range(160)))

    assert Counter(each.status_code for each in answers) == {200: 50, 409: 110}
    assert [score for *_, score in board.table()] == [3] * 10
    assert Check().run().examples == []


def test_a_moderator_can_add_a_missing_result_of_no_points(django_api):
    board = django_api.new_board(min_results=2)
    board.send("ann", 5)
    draw = Submission([Score("ann", 0, board.slug, correction="lost sheet")], must_change=True)

    assert submit_scores([draw])[0][0].rank == 1
    assert "would leave the score at 5" in str(submit_scores([draw])[0])
