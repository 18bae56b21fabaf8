from datetime import timedelta

import pytest

from rankings.api import keys
from rankings.history import archive, voids
from rankings.history.models import AuditEntry, Void
from tests.client import bearer, columns, ok, refusal
from tests.history.moderator import DAY, TABLE, WITHOUT_A, Moderator, killed_after, together


def test_the_ledger_is_listed_newest_first_by_cursor(daily, moderator):
    daily.send("a", 2, metadata={"map": "dust"})
    first = moderator.events(limit=2)
    rest = moderator.events(limit=3, cursor=first["next_cursor"])

    assert columns(first, "user_id") + columns(rest, "user_id") == ["a", "d", "b", "c", "a"]
    assert rest["next_cursor"] is None
    shown = columns(first, "board", "season", "event_id", "points", "metadata", "key", "voided")
    assert shown[0] == (daily.slug, DAY, None, 2, {"map": "dust"}, "tests", False)
    assert columns(moderator.events(user_id="a", board=daily.slug), "points") == [2, 30]
    assert moderator.events(board="main")["data"] == []


def test_a_match_is_voided_for_one_player_or_all_and_stays_a_duplicate(daily, moderator):
    path = f"/v1/events/m1?board={daily.slug}"
    assert ok(moderator.call("DELETE", f"{path}&user_id=a")) == {"voided": 1}
    assert daily.table() == WITHOUT_A
    voided, again = moderator.call("DELETE", path), moderator.call("DELETE", path)
    assert (ok(voided), ok(again)) == ({"voided": 3}, {"voided": 0})
    assert daily.send("b", 20, event_id="m1")["duplicate"]
    assert daily.page()["total"] == 0

    ok(moderator.call("DELETE", again.headers["Location"]))

    assert daily.table() == WITHOUT_A
    assert refusal(moderator.call("DELETE", "/v1/events/m1")) == (404, "unknown_event")


def test_what_a_key_sent_between_two_times_is_counted_voided_and_restored(daily, moderator, clock):
    leaked = bearer(keys.create_key("leaked"))
    for points in (100, 200, 400):
        clock.shift(timedelta(hours=1))
        ok(daily.api.post("/v1/scores", daily.event("d", points), leaked))
        daily.send("a", 1)
    wanted = {"key": "leaked", "since": f"{DAY}T11:30:00Z", "until": f"{DAY}T14:00:00Z"}

    counted = moderator.void(**wanted, dry_run=True)
    assert (counted["total"], counted["players"], Void.objects.count()) == (2, 1, 0)
    void = moderator.void(**wanted, reason="leaked key")
    assert (void["state"], void["total"], void["done"]) == ("voided", 2, 2)
    assert void["filters"] == wanted
    assert daily.table()[:2] == [(1, "d", 110), (2, "a", 33)]

    assert moderator.restore(void)["state"] == moderator.restore(void)["state"] == "restored"
    assert daily.table()[0] == (1, "d", 710)
    trail = AuditEntry.objects.exclude(action="create key").order_by("pk")
    assert [(e.action, e.reason) for e in trail] == [("void", "leaked key"), ("restore void", "")]
    assert trail[0].actor.startswith("key tests")


@pytest.mark.parametrize("first", [0, 1])
def test_an_event_stays_void_until_every_void_over_it_is_restored(archived, moderator, first):
    ids = dict(columns(moderator.events(), "user_id", "id"))
    both = [moderator.void(ids=[ids["a"], ids[other]]) for other in "bd"]

    moderator.restore(both[first])
    assert [row[1] for row in archived.table(season=DAY)] == [["b", "c"], ["c", "d"]][first]
    moderator.restore(both[1 - first])
    assert archived.table(season=DAY) == TABLE


def test_a_large_void_resumes_and_its_archive_is_ranked_once_at_the_end(archived, moderator, large):
    void = moderator.void(board=archived.slug)
    assert (void["state"], void["done"]) == ("voiding", 0)
    killed_after(2, voids.finish_all)
    assert moderator.progress(void)["done"] == 2
    assert archive.archive_due() == []
    assert archived.table(season=DAY) == TABLE

    together(voids.finish_all, voids.finish_all)
    archive.archive_due()

    assert moderator.progress(void)["state"] == "voided"
    assert (archived.table(season=DAY), archived.seasons()[DAY]["revision"]) == ([], 2)


def test_a_void_is_restored_half_way(daily, moderator, large):
    void = moderator.void(board=daily.slug)
    killed_after(2, voids.finish_all)
    assert moderator.restore(void)["state"] == "restoring"
    together(voids.finish_all, voids.finish_all)
    assert daily.table() == TABLE
    assert not any(columns(moderator.events(), "voided"))


def test_a_void_that_would_overflow_a_sum_is_refused(django_api, moderator):
    board = django_api.new_board()
    for event_id, points in ("up", 2**62), ("down", -(2**62)), ("up again", 2**62):
        board.send("a", points, event_id=event_id)
    refused = moderator.call("DELETE", f"/v1/events/down?board={board.slug}")
    assert refusal(refused) == (400, "out_of_range")
    assert board.table() == [(1, "a", 2**62)]
    assert not Void.objects.under_way().exists()
    assert not any(columns(moderator.events(), "voided"))


def test_a_careless_request_voids_nothing(daily, moderator):
    board = {"board": daily.slug}
    for body, expected in [
        ({}, (400, "invalid")),
        ({"reason": "all of it"}, (400, "invalid")),
        (board | {"user": "a"}, (400, "invalid")),
        (board | {"user_id": ""}, (400, "invalid")),
        (board | {"ids": []}, (400, "invalid")),
        (board | {"key": "nobody"}, (400, "invalid")),
        (board | {"since": "2031-03-10T10:00:00"}, (400, "invalid")),
        (board | {"reason": "x" * 501}, (400, "invalid")),
        ({"season": DAY}, (400, "invalid")),
        ({"board": "nowhere"}, (404, "unknown_board")),
        ({"ids": [2**62]}, (404, "unknown_event")),
    ]:
        assert refusal(moderator.call("POST", "/v1/voids", body)) == expected, body
    for query in ("user=a", "user_id="):
        refused = moderator.call("DELETE", f"/v1/events/m1?board={daily.slug}&{query}")
        assert refusal(refused) == (400, "invalid")
    assert refusal(moderator.call("GET", "/v1/events?cursor=x")) == (400, "invalid")
    assert refusal(moderator.call("GET", f"/v1/voids/{2**70}")) == (404, "not_found")
    assert (daily.table(), Void.objects.count()) == (TABLE, 0)


def test_a_key_stays_within_its_scope_and_boards(daily, moderator):
    own = daily.api.new_board()
    own.send("a", 1)
    limited = Moderator(daily.api, keys.create_key("limited", ["moderate"], [own.slug]))
    writer = Moderator(daily.api, keys.create_key("game server"))
    others = moderator.void(user_id="d")
    for method, path, body in [
        ("GET", f"/v1/events?board={daily.slug}", b""),
        ("DELETE", f"/v1/events/m1?board={daily.slug}", b""),
        ("POST", "/v1/voids", {"board": daily.slug}),
        ("POST", "/v1/voids", {"ids": columns(moderator.events(), "id")}),
        ("GET", f"/v1/voids/{others['id']}", b""),
        ("DELETE", f"/v1/voids/{others['id']}", b""),
        ("PUT", "/v1/players/a/ban", b""),
        ("DELETE", "/v1/players/a/ban", b""),
        ("GET", "/v1/players/a/export", b""),
        ("DELETE", "/v1/players/a", b""),
    ]:
        assert refusal(limited.call(method, path, body)) == (403, "forbidden"), path
        assert refusal(writer.call(method, path, body)) == (403, "forbidden"), path
        assert refusal(daily.api.write(method, path, body, {})) == (401, "unauthorized"), path

    assert columns(limited.events(), "board") == [own.slug]
    void = limited.void(user_id="a")
    assert (own.table(), daily.table()) == ([], TABLE[:3])
    assert columns(ok(limited.call("GET", "/v1/voids")), "id") == [void["id"]]
