import pytest

from rankings.audit.models import AuditEntry
from tests.client import ok, refusal

SPRING = {"starts_at": "2020-03-01T00:00:00Z", "ends_at": "2990-04-01T00:00:00Z"}


@pytest.fixture
def cup(django_api):
    return django_api.new_board(period="manual", timezone="Europe/Berlin")


def send(board, method, path, **body):
    return board.api.write(method, f"/v1/boards/{board.slug}/seasons/{path}", body or b"")


def trail():
    entries = AuditEntry.objects.filter(action__endswith="season").order_by("pk")
    return list(entries.values_list("action", "reason"))


def test_a_season_is_scheduled_moved_and_closed(cup):
    scheduled = ok(send(cup, "PUT", "spring", **SPRING, reason="launch"))
    assert scheduled == {"season": "spring", **SPRING, "state": "open", "revision": 0}
    cup.send("ann", 5)

    moved = ok(send(cup, "PUT", "spring", ends_at="2991-01-01T00:00:00"))
    assert moved == scheduled | {"ends_at": "2990-12-31T23:00:00Z"} == cup.seasons()["spring"]

    assert ok(send(cup, "POST", "spring/close"))["state"] == "closing"
    assert ok(send(cup, "POST", "spring/close", skip_grace=True))["state"] == "archived"
    assert cup.table(season="previous") == [(1, "ann", 5)]
    assert (
        trail() == [("schedule season", "launch"), ("move season", "")] + [("close season", "")] * 2
    )


def test_a_put_that_is_repeated_changes_nothing(cup):
    assert ok(send(cup, "PUT", "spring", **SPRING)) == ok(send(cup, "PUT", "spring", **SPRING))
    assert trail() == [("schedule season", "")]


def test_only_a_season_without_scores_is_cancelled(cup):
    ok(send(cup, "PUT", "spring", **SPRING))
    ok(send(cup, "PUT", "later", starts_at=SPRING["ends_at"], ends_at="2991-01-01T00:00:00Z"))
    cup.send("ann", 5)

    assert refusal(send(cup, "DELETE", "spring")) == (409, "board_conflict")
    assert send(cup, "DELETE", "later?reason=slip").status_code == 204
    assert refusal(send(cup, "DELETE", "later")) == (404, "unknown_season")
    assert (list(cup.seasons()), trail()[-1]) == (["spring"], ("cancel season", "slip"))


def test_what_the_command_refuses_is_refused(cup):
    before = ok(send(cup, "PUT", "spring", **SPRING))
    cup.send("ann", 5)

    for board, path, body, code, words in [
        (cup, "other", SPRING, "board_conflict", "overlap"),
        (cup, "other", {"ends_at": SPRING["ends_at"]}, "invalid", "starts_at"),
        (cup, "Other", SPRING, "invalid", "a-z"),
        (cup, "previous", SPRING, "unknown_season", "none has ended"),
        (cup, "spring", {"ends": SPRING["ends_at"]}, "invalid", "ends"),
        (cup, "spring", {"ends_at": "0001-01-01T00:00:00+01:00"}, "invalid", "between"),
        (cup, "spring", {"ends_at": "2021-01-01T00:00:00Z"}, "board_conflict", "leave out"),
        (cup.api.new_board(), "all", SPRING, "board_conflict", "calendar"),
        (cup.api.board("none"), "spring", SPRING, "unknown_board", "none"),
    ]:
        response = send(board, "PUT", path, **body)
        assert (refusal(response)[1], words in response.json()["detail"]) == (code, True), path
    assert cup.seasons() == {"spring": before}
