import re
from datetime import timedelta

import pytest

from rankings.audit.models import AuditEntry
from rankings.history import archive
from rankings.moderation import voids
from rankings.moderation.models import Void
from seasons.models import Season
from tests.client import bearer, columns, ok, refusal
from tests.factories import create_key
from tests.moderation.moderator import DAY, TABLE, WITHOUT_A, Moderator, killed_after, together


def test_the_ledger_is_listed_newest_first_by_cursor(daily, moderator):
    daily.send("a", 2, metadata={"map": "dust"})
    first = moderator.events(limit=2)
    rest = moderator.events(limit=3, cursor=first["next_cursor"])

    newest, *one_batch = columns(first, "user_id") + columns(rest, "user_id")
    assert (newest, sorted(one_batch)) == ("a", ["a", "b", "c", "d"])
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


def test_a_void_of_the_previous_season_records_which_that_was(daily, moderator, clock):
    clock.shift(timedelta(days=1))

    void = moderator.void(board=daily.slug, season="previous", user_id="a")

    assert Void.objects.get(pk=void["id"]).filters == {"board": daily.slug, "season": DAY}
    assert daily.table(season=DAY) == WITHOUT_A


def test_what_a_key_sent_between_two_times_is_counted_voided_and_restored(daily, moderator, clock):
    leaked = bearer(create_key("leaked"))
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
    limited = Moderator(daily.api, create_key("limited", ["moderate"], [own.slug]))
    writer = Moderator(daily.api, create_key("game server"))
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


def test_a_void_of_nothing_is_refused_and_leaves_no_record(daily, moderator):
    backwards = {"since": f"{DAY}T12:00:00Z", "until": f"{DAY}T08:00:00Z"}
    assert refusal(moderator.call("POST", "/v1/voids", backwards)) == (400, "invalid")
    assert refusal(daily.api.get("/v1/events", moderator.headers, **backwards)) == (400, "invalid")
    nobody = {"user_id": "nobody"}
    assert refusal(moderator.call("POST", "/v1/voids", nobody)) == (404, "unknown_event")
    assert moderator.void(**nobody, dry_run=True)["total"] == 0
    assert not Void.objects.exists()
    assert not AuditEntry.objects.filter(action="void").exists()


def test_a_void_and_a_restore_count_the_events_that_another_void_holds(daily, moderator):
    first, second = moderator.void(user_id="a"), moderator.void(event_id="m1")
    assert (first["already_void"], second["already_void"]) == (0, 1)
    assert voids.preview_restore(Void.objects.get(pk=second["id"])).already_void == 1

    assert moderator.restore(second)["still_void"] == 1

    said = voids.describe(Void.objects.get(pk=second["id"]))
    assert said.endswith("restored. Still held by another void: 1 of its 4 events.")
    assert moderator.restore(first)["still_void"] == 0


def test_a_void_names_the_archive_that_does_not_show_it_yet(archived, moderator, monkeypatch):
    monkeypatch.setattr(archive, "ROWS_IN_A_REQUEST", 0)
    season = Season.objects.get(slug=DAY)
    assert archive.table_status(season) == ("archived", 1, False, False)

    answer = moderator.call("DELETE", f"/v1/events/m1?board={archived.slug}&user_id=a")

    pending = [{"board": archived.slug, "season": DAY}]
    assert ok(answer) == {"voided": 1, "pending_seasons": pending}
    assert ok(moderator.call("GET", answer.headers["Location"]))["pending_seasons"] == pending
    assert f"{season} do not show it" in voids.describe(Void.objects.get())
    assert archive.table_status(season).is_out_of_date
    archive.archive_due()
    assert ok(moderator.call("GET", answer.headers["Location"]))["pending_seasons"] == []
    assert archive.table_status(season) == ("archived", 2, False, False)


def test_a_final_table_is_out_of_date_from_the_start_of_a_large_void(archived, moderator, large):
    assert moderator.void(user_id="a")["pending_seasons"]
    assert archive.table_status(Season.objects.get(slug=DAY)) == ("archived", 1, True, True)


def test_a_keys_events_are_its_own_when_another_has_its_name(daily, moderator):
    for user_id in "old", "new":
        ok(daily.api.post("/v1/scores", daily.event(user_id, 99), bearer(create_key("eu"))))

    refused = moderator.call("POST", "/v1/voids", {"key": "eu"})
    assert "new" in columns(daily.page(), "user_id")
    assert refusal(refused) == (400, "invalid")
    key_ids = dict(columns(moderator.events(key="eu"), "user_id", "key_id"))
    assert f"key_id: {key_ids['old']} (made {DAY}), {key_ids['new']} " in refused.json()["detail"]

    assert moderator.void(key_id=key_ids["old"])["total"] == 1
    assert daily.table()[0] == (1, "new", 99)
    assert columns(moderator.events(key_id=key_ids["new"]), "user_id") == ["new"]


def test_a_match_that_is_not_on_the_board_is_said_to_be_on_others(daily, moderator):
    other = daily.api.new_board()
    other.send("a", 1, event_id="m1")
    limited = Moderator(daily.api, create_key("limited", ["moderate"], ["main", other.slug]))

    told = moderator.call("DELETE", "/v1/events/m1").json()["detail"]
    assert all(repr(board.slug) in told for board in (daily, other))
    told = limited.call("DELETE", "/v1/events/m1").json()["detail"]
    assert (repr(other.slug) in told, repr(daily.slug) in told) == (True, False)


def test_a_match_is_voided_everywhere_and_sent_again_as_rejudged(archived, moderator):
    other = archived.api.new_board()
    other.send("a", 1, event_id="m1")

    assert moderator.void(event_id="m1")["total"] == 5
    archived.send("b", 40, event_id="m1-rejudged", at=f"{DAY}T09:00:00Z", correction="rejudged")

    assert (archived.table(season=DAY), other.table()) == ([(1, "b", 40)], [])


def test_a_limited_key_learns_nothing_of_other_boards(daily, moderator):
    own = daily.api.new_board()
    own.fill({"x": 1, "y": 2})
    limited = Moderator(daily.api, create_key("limited", ["moderate"], [own.slug]))
    create_key("secret project", boards=[daily.slug])
    everywhere = moderator.void(user_id="x", reason="also cheats on the secret board")
    here = moderator.void(user_id="y", board=own.slug, reason="a test")
    elsewhere = [moderator.void(user_id=user_id)["id"] for user_id in "abc"]

    def answers(*requests):
        return [re.sub(r"Void \d+", "", limited.call(*each).text) for each in requests]

    event_id = moderator.events(user_id="d")["data"][0]["id"]
    for real, made_up in [
        (("GET", f"/v1/voids/{elsewhere[0]}"), ("GET", "/v1/voids/999999")),
        (("POST", "/v1/voids", {"ids": [event_id]}), ("POST", "/v1/voids", {"ids": [999999]})),
        (("GET", "/v1/events?key=secret project"), ("GET", "/v1/events?key=none such")),
    ]:
        assert len(set(answers(real, made_up))) == 1, real

    first = ok(limited.call("GET", "/v1/voids?limit=1"))
    assert (columns(first, "reason"), first["next_cursor"]) == (["a test"], str(here["id"]))
    last = ok(limited.call("GET", f"/v1/voids?limit=1&cursor={here['id']}"))
    assert (columns(last, "id"), last["next_cursor"]) == ([everywhere["id"]], None)
    assert not {"reason", "actor", "filters"} & last["data"][0].keys()


def test_a_match_and_a_player_with_slashes_in_their_ids_are_moderated(daily, moderator):
    daily.send("Ann/Bo", 99, event_id="/r/1")
    assert columns(moderator.events(event_id="/r/1"), "event_id") == ["/r/1"]
    moderator.ban("Ann/Bo")
    assert daily.table() == TABLE
    assert ok(moderator.call("DELETE", f"/v1/events/%2Fr%2F1?board={daily.slug}")) == {"voided": 1}
