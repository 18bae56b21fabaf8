from datetime import timedelta

from django.apps import apps

from rankings.checking import Check
from rankings.history import archive, voids
from rankings.history.models import AuditEntry
from rankings.jobs.models import Run
from tests.client import columns, ok, refusal
from tests.history.moderator import DAY, TABLE, WITHOUT_A, killed_after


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


def everything_stored(redis_client):
    tables = [model for model in apps.get_models() if model._meta.managed]
    rows = [list(model._base_manager.values_list()) for model in tables]
    for name in redis_client.scan_iter() if redis_client else ():
        is_set = redis_client.type(name) == b"zset"
        rows.append(redis_client.zrange(name, 0, -1) if is_set else redis_client.hgetall(name))
    return repr(rows)


def test_an_erasure_leaves_nothing_of_the_id_or_name(ended, moderator, redis_client, large):
    profile = {"user_name": "Secret Name", "country": "SE"}
    ended.send("zelda", 99, at=f"{DAY}T12:00:00Z", correction="late", **profile)
    archive.archive_due()
    ended.send("zelda", 1, event_id="zelda-7")
    ended.send("zelda", 2)
    moderator.restore(moderator.void(user_id="zelda", reason="Secret Name cheats"))
    moderator.void(event_id="zelda-7", reason="zelda asked")
    moderator.call("PUT", "/v1/players/a/ban", {"reason": "boosted by zelda, twice"})
    moderator.void(user_id="d", reason="Secret Name told us")
    Run.objects.create(outcome="player 'zelda': differs", arguments={"reason": "for Secret Name"})
    killed_after(2, voids.finish_all)
    assert "zelda" in everything_stored(redis_client)

    moderator.call("DELETE", "/v1/players/zelda", {"reason": "zelda wrote to us"})

    stored = everything_stored(redis_client)
    assert "zelda" not in stored
    assert "Secret" not in stored
    assert "boosted by …, twice" in stored
    voids.finish_all()
    archive.archive_due()
    assert (ended.table(), ended.table(season=DAY)) == ([], WITHOUT_A[:2])
    assert Check().run().differences == 0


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
