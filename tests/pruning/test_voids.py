"""A void takes back all that it names, or is refused with advice that reaches the rest."""

import re

import pytest

from rankings.moderation import pruned_matches
from tests.client import ok, refusal

PRUNED = 409, "events_pruned"


@pytest.fixture(params=["few players", "many players"])
def any_size(request, monkeypatch):
    if request.param == "many players":
        monkeypatch.setattr(pruned_matches, "MOST_STANDINGS_TRIED", 0)


def test_a_match_that_one_board_has_pruned(board, django_api, moderator, prune, any_size):
    career = django_api.new_board()
    career.fill({"ann": 5, "bo": 3}, event_id="m1")
    assert prune() == 2
    for filters in {}, {"user_id": "ann"}:
        response = moderator.call("POST", "/v1/voids", {"event_id": "m1"} | filters)
        assert refusal(response) == PRUNED
        assert f"pruned on '{board.slug}'," in response.text
    assert moderator.void(event_id="m1", board=career.slug)["total"] == 2


def test_a_match_whose_earlier_result_is_pruned(board, moderator, wait, prune, any_size):
    wait(days=0.4)
    board.send("cy", 1, event_id="m1")
    assert prune(days=0.8) == 2
    assert refusal(moderator.call("POST", "/v1/voids", {"event_id": "m1"})) == PRUNED
    assert refusal(moderator.call("DELETE", f"/v1/events/m1?board={board.slug}")) == PRUNED
    assert moderator.void(event_id="m1", user_id="cy")["total"] == 1
    board.fill({"ann": 1, "bo": 1}, event_id="m2")
    assert moderator.void(event_id="m2")["total"] == 2


def test_an_id_that_is_used_again_much_later(board, moderator, prune):
    prune(days=30)
    board.send("cy", 1, event_id="m1")
    response = moderator.call("POST", "/v1/voids", {"event_id": "m1", "board": board.slug})
    assert refusal(response) == PRUNED
    since = re.search(r"since as (\S+Z)", response.text)[1]
    assert moderator.void(event_id="m1", board=board.slug, since=since)["total"] == 1


def test_an_id_that_another_group_had(django_api, moderator, prune, any_size):
    board = django_api.new_board(grouped=True, keep_events=1)
    board.send("ann", 5, group="a", event_id="final")
    prune()
    board.send("ann", 3, group="b", event_id="final")
    path = f"/v1/events/final?board={board.slug}"
    assert "is needed, since another group" in moderator.call("DELETE", path).text
    assert refusal(moderator.call("DELETE", f"{path}&user_id=ann")) == PRUNED
    assert refusal(moderator.call("DELETE", f"{path}&group=a")) == (404, "unknown_event")
    assert not moderator.events()["data"][0]["voided"]
    ok(moderator.call("DELETE", f"{path}&group=b"))
    assert moderator.events()["data"][0]["voided"]


def test_the_advice_reaches_all_that_is_left_of_a_player(board, django_api, moderator, prune):
    career = django_api.new_board()
    career.send("ann", 7)
    prune()
    board.send("ann", 1)
    advice = moderator.call("POST", "/v1/voids", {"user_id": "ann"}).text
    ((slug, since),) = re.findall(r"board '(\S+)' with since as (\S+Z)", advice)
    assert "any other board without since" in advice
    assert moderator.void(user_id="ann", board=slug, since=since)["total"] == 1
    moderator.void(user_id="ann", board=career.slug)
    assert (board.table(), career.table()) == ([(1, "ann", 5), (2, "bo", 3)], [])
