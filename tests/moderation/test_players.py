import json
from datetime import timedelta

import pytest

from rankings.api.views.exports import MOST_DOWNLOADS, download_player
from rankings.audit.models import AuditEntry
from rankings.core.refusals import Refusal
from rankings.moderation import bans, erasure, exports
from tests.client import bearer, columns, ok, refusal
from tests.moderation.moderator import DAY, TABLE, WITHOUT_A
from tests.moderation.storage import everything_stored  # noqa: F401


def test_a_banned_player_is_not_counted_and_comes_back_as_before(django_api, moderator):
    board = django_api.new_board()
    board.fill({"a": 30, "b": 20, "c": 10})

    moderator.ban("a")
    assert (board.table(), board.page()["total"]) == ([(1, "b", 20), (2, "c", 10)], 2)
    assert refusal(board.get("/a")) == (404, "not_ranked")
    assert refusal(django_api.get("/v1/players/a")) == (404, "unknown_player")

    moderator.unban("a")
    assert board.table() == [(1, "a", 30), (2, "b", 20), (3, "c", 10)]


def test_a_banned_players_events_are_still_recorded(daily, moderator):
    moderator.ban("a")
    assert daily.send("a", 5)["rank"] is None
    assert daily.table() == WITHOUT_A
    moderator.unban("a")
    assert daily.table()[0] == (1, "a", 35)


def test_a_ban_re_ranks_an_archive_once_however_often_it_is_sent(archived, moderator):
    moderator.call("PUT", "/v1/players/a/ban", {"reason": "aimbot"})
    moderator.ban("a")
    assert (archived.table(season=DAY), archived.seasons()[DAY]["revision"]) == (WITHOUT_A, 2)
    assert list(AuditEntry.objects.values_list("action", "player", "reason").order_by("pk"))[
        1:
    ] == [("ban", "a", "aimbot")]


def test_a_large_archive_closes_up_before_it_is_re_ranked(archived, moderator, large):
    moderator.ban("a")
    assert archived.table(season=DAY) == WITHOUT_A
    moderator.erase("b")
    assert archived.table(season=DAY) == [(1, "c", 20), (2, "d", 10)]
    assert archived.table(season=DAY, country="NO") == [(1, "d", 10)]
    assert refusal(archived.get("/a", season=DAY)) == (404, "not_ranked")
    moderator.unban("a")
    assert archived.table(season=DAY) == [(1, "a", 30), (2, "c", 20), (3, "d", 10)]
    assert archived.seasons()[DAY]["revision"] == 1


def test_nobody_can_be_banned_exported_or_erased_who_never_played(moderator):
    for method, suffix in ("PUT", "/ban"), ("DELETE", "/ban"), ("GET", "/export"), ("DELETE", ""):
        response = moderator.call(method, f"/v1/players/nobody{suffix}")
        assert refusal(response) == (404, "unknown_player")


def test_an_export_holds_the_profile_standings_events_and_other_records(archived, moderator):
    archived.send("a", 4, user_name="Ann", metadata={"map": "dust"})
    moderator.void(user_id="a", board=archived.slug, season="2031-03-11", reason="a test match")

    export = ok(moderator.call("GET", "/v1/players/a/export"))

    assert (export["user_name"], export["country"], export["banned"]) == ("Ann", "SE", False)
    assert [(each["score"], each["rank"]) for each in export["standings"]] == [
        (30, 1),
        (None, None),
    ]
    events = [(each["points"], each["metadata"], each["voided"]) for each in export["events"]]
    assert events == [(30, None, False), (4, {"map": "dust"}, True)]
    assert export["records"]["history.AuditEntry"][0]["reason"] == "a test match"
    moderator.ban("a")
    assert ok(moderator.call("GET", "/v1/players/a/export"))["standings"][0]["score"] == 30


def test_an_export_is_sent_in_chunks_with_every_row_once(archived, moderator, monkeypatch):
    monkeypatch.setattr(exports, "ROWS_IN_A_CHUNK", 3)
    for points in range(1, 9):
        archived.send("a", points)
    for _ in range(2):
        moderator.void(user_id="a")

    pieces = list(exports.export_player("a", "test"))

    export = json.loads(b"".join(pieces))
    assert [event["points"] for event in export["events"]] == [30, *range(1, 9)]
    voided = export["records"]["history.VoidedEvent"]
    assert len({(row["void_id"], row["ledger_id"]) for row in voided}) == len(voided) == 18
    assert max(piece.count(b'"received_at"') + piece.count(b'"ledger_id"') for piece in pieces) == 3


def test_the_api_streams_an_export(daily, moderator, client):
    response = client.get("/v1/players/a/export", headers=moderator.headers, HTTP_HOST="localhost")
    assert response.streaming
    assert json.loads(response.getvalue())["user_id"] == "a"


def test_an_export_that_an_erasure_overtakes_does_not_end_as_if_whole(daily, moderator):
    pieces = exports.export_player("a", "test")
    next(pieces)
    moderator.erase("a")
    with pytest.raises(Refusal, match="not a known player"):
        list(pieces)


def test_a_repeated_ban_lift_or_erasure_says_that_it_changed_nothing(daily):
    for action in bans.ban_player, bans.unban_player, erasure.erase_player:
        assert [action("a", "test") for _ in range(2)] == [True, False]
    trail = AuditEntry.objects.filter(actor="test").order_by("pk")
    assert [entry.action for entry in trail] == ["ban", "lift ban", "erase"]


def test_an_erased_players_ban_is_found_and_lifted(daily, moderator):
    moderator.ban("a")
    moderator.erase("a")
    assert (bans.erasure_of("a").banned, bans.erasure_of("b")) == (True, None)
    assert bans.preview_player("a").events == 0

    assert bans.unban_player("a", "test", "A has appealed")

    assert not bans.erasure_of("a").banned
    assert AuditEntry.objects.last().reason == "… has appealed"
    assert daily.send("a", 99)["rank"] == 1


def test_after_an_erasure_old_events_stay_out_and_a_ban_holds(daily, moderator, clock):
    moderator.ban("a")
    for user_id in "abb":
        moderator.erase(user_id)
    assert daily.send("b", 20, event_id="m1", at=f"{DAY}T09:00:00Z")["score"] is None
    assert columns(moderator.events(), "user_id") == ["d", "c"]

    clock.shift(timedelta(minutes=1))
    assert (daily.send("a", 50)["rank"], daily.send("b", 1)["rank"]) == (None, 3)
    moderator.erase("a")
    moderator.unban("a")
    clock.shift(timedelta(minutes=1))
    assert daily.send("a", 30)["rank"] == TABLE[0][0]


def test_exports_of_players_leave_threads_for_other_requests(django_api):
    django_api.board("main").send("a", 1)
    path, key = "/v1/players/a/export", bearer(django_api.key)
    for _ in range(MOST_DOWNLOADS):
        assert refusal(django_api.get("/v1/players/nobody/export", key)) == (404, "unknown_player")
    unread = [download_player("a", "test", "") for _ in range(MOST_DOWNLOADS)]
    one_more = django_api.get(path, key)
    for response in unread:
        response.close()
    assert refusal(one_more) == (503, "unavailable")
    assert ok(django_api.get(path, key))["user_id"] == "a"
