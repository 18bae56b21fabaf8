"""Players' tokens and guests. `test_access.py` tries them on every route."""

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from players.models import Player
from rankings.api.keys import revoke_key
from rankings.audit.models import AuditEntry
from rankings.models import ApiKey, Event
from seasons import clock
from tests.api.holders import FOR_PLAYERS, guest, player
from tests.client import bearer, columns, ok, refusal
from tests.concurrency import wait_until
from tests.factories import KeyFactory

FORBIDDEN, UNAUTHORIZED = (403, "forbidden"), (401, "unauthorized")


@pytest.fixture
def arcade(api):
    return api.new_board(**FOR_PLAYERS)


def test_a_guest_costs_no_row_until_their_first_score(api, arcade):
    def rows():
        models = [each for each in apps.get_models() if each._meta.app_label == "players"]
        return sum(each.objects.count() for each in models if each.__name__ != "ErasureKey")

    ann, unnamed = guest(api, user_name=" Ann\nLee "), guest(api)
    assert refusal(ann.put(user_name="Other")) == (404, "unknown_player")
    assert refusal(ann.post(arcade, 101)) == (400, "out_of_range")
    assert rows() == 0

    assert ok(ann.post(arcade, 7))["user_id"] == ann.user_id != unnamed.user_id
    assert ok(unnamed.post(arcade, 5, user_id=unnamed.user_id))["rank"] == 2
    assert columns(arcade.page(), "user_name") == ["Ann Lee", unnamed.user_id]

    # The name in the token does not come back.
    ok(ann.put(user_name="Annie", country="se"))
    ok(ann.post(arcade))
    ok(unnamed.post(arcade, user_name="\u200b"))
    shown = columns(arcade.page(), "user_name", "country")
    assert shown == [("Annie", "SE"), (unnamed.user_id, None)]


def test_there_are_no_guests_until_a_board_that_they_can_see_takes_them(api):
    api.new_board(**FOR_PLAYERS, visibility="private")
    assert refusal(api.post("/v1/guests", {}, {})) == FORBIDDEN
    unlisted = api.new_board(**FOR_PLAYERS, visibility="unlisted")
    assert ok(guest(api).post(unlisted))["rank"] == 1


def test_a_token_writes_only_where_players_may_and_its_key_may(api, arcade):
    servers, other = api.new_board(), api.new_board(**FOR_PLAYERS)
    private = api.new_board(**FOR_PLAYERS, visibility="private")
    ann = player(api, key=KeyFactory(boards=[arcade.slug, servers.slug, private.slug]))
    assert [ann.post(each).status_code for each in (arcade, private)] == [200, 200]
    assert [refusal(ann.post(each)) for each in (servers, other)] == [FORBIDDEN, FORBIDDEN]

    # A change of the option holds at once, both ways.
    ok(api.put(f"/v1/boards/{servers.slug}", FOR_PLAYERS))
    assert ok(ann.post(servers))["score"] == 1
    ok(api.put(f"/v1/boards/{servers.slug}", {"writers": "servers"}))
    assert refusal(ann.post(servers)) == FORBIDDEN


def test_a_token_writes_only_to_the_groups_that_it_names_or_to_its_seat(api):
    guilds = api.new_board(**FOR_PLAYERS, grouped=True)
    tiers = {"tiers": ["low", "high"], "size": 30, "promote": 7, "relegate": 5}
    ok(api.put(f"/v1/boards/{guilds.slug}-league", FOR_PLAYERS | {"league": tiers}))
    ann, visitor = player(api, groups=["red", 7]), guest(api)

    assert [ok(ann.post(guilds, group=each))["group"] for each in ("red", "7")] == ["red", "7"]
    for each in (ann, visitor, player(api)):
        assert refusal(each.post(guilds, group="blue")) == FORBIDDEN
        assert refusal(each.post(guilds)) == (400, "invalid")
        assert ok(each.post(api.board(f"{guilds.slug}-league")))["group"] == "low-1"


def test_a_token_sets_nothing_that_is_a_servers_to_set(api, arcade):
    ann, fine = player(api), {"board": arcade.slug, "points": 1}
    for field, value in {
        "user_id": "bo",
        "at": clock.to_datetime(clock.now()).isoformat(),
        "version": 0,
        "correction": "a reason",
        "avatar_url": "https://example.com/a.png",
    }.items():
        assert refusal(ann.post(arcade, **{field: value})) == FORBIDDEN
        refused = ann.batch(fine, fine | {field: value})
        assert refused.json()["detail"].startswith(f"scores[1].{field} ")
    assert refusal(ann.put(avatar_url="https://example.com/a.png")) == FORBIDDEN
    assert not Player.objects.exists()
    assert columns(ok(ann.batch(fine, fine)), "score") == [1, 2]


def test_a_token_renames_within_its_keys_limits(api, arcade):
    limited = player(api, key=KeyFactory(boards=[arcade.slug]))
    lifted = player(api, key=KeyFactory(boards=[arcade.slug], scopes=["write", "profile"]))
    ok(limited.put(user_name="Ann"))
    api.new_board().send("ann", 1)
    assert refusal(limited.put(user_name="X")) == FORBIDDEN
    assert ok(limited.post(arcade, user_name="X"))["profile_ignored"]
    assert arcade.standing("ann")["user_name"] == "Ann"
    assert ok(lifted.put(user_name="Annie"))["user_name"] == "Annie"


@pytest.mark.parametrize(
    "event_id", ["match", "/match", "\N{GRINNING FACE}" * 63 + "\u20ac"], ids=len
)
def test_a_tokens_event_ids_are_apart_from_a_servers(api, arcade, event_id):
    assert not ok(player(api).post(arcade, 1, event_id=event_id))["duplicate"]
    assert arcade.send("ann", 10, event_id=event_id)["score"] == 11
    # A new token goes on where the old one left off.
    assert ok(player(api).post(arcade, 1, event_id=event_id))["duplicate"]
    assert refusal(player(api).post(arcade, 2, event_id=event_id)) == (409, "event_conflict")
    events = ok(api.get("/v1/events", bearer(api.key), event_id=event_id))
    assert columns(events, "event_id", "by_token") == [(event_id, False), (event_id, True)]


def test_the_ledger_shows_what_came_by_token_and_a_void_takes_it_back(api, arcade):
    visitor = guest(api)
    arcade.send("ann", 50)
    ok(player(api).post(arcade, 3, event_id="run"))
    ok(visitor.post(arcade, 4, metadata={"lap": 2}))
    page = ok(api.get("/v1/scores", bearer(api.key), board=arcade.slug, metadata=True))
    assert columns(page, "metadata") == [None, {"lap": 2}]

    def listed(by_token):
        events = ok(api.get("/v1/events", bearer(api.key), by_token=by_token))
        return columns(events, "points", "event_id", "key")

    assert listed("true") == [(4, None, None), (3, "run", "tests")]
    assert listed("false") == [(50, None, "tests")]
    assert ok(api.post("/v1/voids", {"by_token": True}))["total"] == 2
    assert arcade.table() == [(1, "ann", 50)]


def test_a_token_expires(django_api, monkeypatch):
    arcade, now = django_api.new_board(**FOR_PLAYERS), clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    brief, usual, visitor = player(django_api, expires_in=60), player(django_api), guest(django_api)

    def statuses(seconds):
        monkeypatch.setattr(clock, "now", lambda: now + seconds * clock.SECOND)
        return [each.post(arcade).status_code for each in (brief, usual, visitor)]

    assert statuses(59) == [200, 200, 200]
    assert statuses(60) == [401, 200, 200]
    assert statuses(24 * 3600) == [401, 401, 200]


def test_a_token_dies_with_its_key(api, arcade):
    ann, bo = player(api, key=KeyFactory(name="leaked")), player(api, "bo")
    ok(ann.post(arcade))
    revoke_key(ApiKey.objects.get(name="leaked"), "a test")
    wait_until(lambda: ann.post(arcade).status_code == 401, "the token has died")
    ok(bo.post(arcade))


def test_a_token_is_not_revived_by_another_key_that_gets_its_keys_id(django_api):
    """As happens once a backup from before its key was made is restored."""
    arcade = django_api.new_board(**FOR_PLAYERS)
    ann = player(django_api, key=KeyFactory(name="lost"))
    lost = ApiKey.objects.get(name="lost").pk
    ApiKey.objects.filter(pk=lost).delete()
    successor = KeyFactory(name="successor")
    ApiKey.objects.filter(name="successor").update(id=lost)
    assert refusal(ann.post(arcade)) == UNAUTHORIZED
    assert ok(player(django_api, key=successor).post(arcade))["score"] == 1


@pytest.mark.parametrize("holder", [player, guest])
def test_a_player_who_has_only_a_token_can_be_erased(django_api, holder):
    arcade, ann = django_api.new_board(**FOR_PLAYERS), holder(django_api)
    mistyped = django_api.write("DELETE", f"/v1/players/{ann.user_id[:-1]}")
    assert refusal(mistyped) == (404, "unknown_player")

    assert django_api.write("DELETE", f"/v1/players/{ann.user_id}").status_code == 204

    assert refusal(ann.post(arcade)) == UNAUTHORIZED
    assert not Player.objects.exists()


@pytest.mark.parametrize("holder", [player, guest])
def test_a_player_who_has_only_a_token_can_be_banned(django_api, holder):
    arcade, ann = django_api.new_board(**FOR_PLAYERS), holder(django_api)
    path = f"/v1/players/{ann.user_id}"
    assert refusal(django_api.write("DELETE", f"{path}/ban")) == (404, "unknown_player")
    assert refusal(django_api.get(path)) == (404, "unknown_player")

    assert django_api.write("PUT", f"{path}/ban").status_code == 204

    assert ok(ann.post(arcade, 5))["rank"] is None
    assert arcade.table() == []
    assert django_api.write("DELETE", f"{path}/ban").status_code == 204
    assert arcade.table() == [(1, ann.user_id, 5)]


def test_a_second_erasure_ends_a_token_that_has_not_scored_yet(django_api):
    arcade = django_api.new_board(**FOR_PLAYERS)
    arcade.send("ann", 1)
    assert django_api.write("DELETE", "/v1/players/ann").status_code == 204
    returned = player(django_api)
    assert django_api.write("DELETE", "/v1/players/ann").status_code == 204
    assert refusal(returned.post(arcade)) == UNAUTHORIZED
    assert ok(player(django_api).post(arcade, 5))["score"] == 5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_token_cannot_fill_its_teams_column_and_so_keep_others_from_scoring(django_api, sign):
    guilds = django_api.new_board(**FOR_PLAYERS, grouped=True, columns=[{"name": "kills"}])
    ok(django_api.put(f"/v1/boards/{guilds.slug}-teams", {"teams_of": guilds.slug}))
    ann = player(django_api, groups=["red"])

    def post(kills):
        return ann.post(guilds, group="red", columns={"kills": sign * kills})

    greedy = post(2**63 - 1)
    assert guilds.send("bo", 1, group="red", columns={"kills": sign * 2})["score"] == 1
    assert refusal(greedy) == (400, "out_of_range")
    assert ok(post(10**15))["columns"] == {"kills": sign * 10**15}
    assert refusal(post(1)) == (400, "out_of_range")


def test_a_token_dies_with_its_players_erasure_and_stays_dead_when_they_return(api, arcade):
    old, visitor = player(api), guest(api, user_name="Guest")
    for each in (old, visitor):
        ok(each.post(arcade, event_id="first"))
        assert api.write("DELETE", f"/v1/players/{each.user_id}").status_code == 204
        assert refusal(each.post(arcade)) == refusal(each.put(user_name="X")) == UNAUTHORIZED
        assert refusal(each.post(arcade, event_id="first")) == UNAUTHORIZED
    assert not Player.objects.exists()

    assert ok(player(api).post(arcade, 5))["score"] == 5
    refused = old.batch({"board": arcade.slug, "points": 1})
    assert refused.json()["detail"] == "This token ended when its player was erased."


def test_a_new_secret_ends_every_token_and_keeps_their_scores(api, arcade):
    earlier = [player(api), guest(api)]
    for each in earlier:
        ok(each.post(arcade))
    with pytest.raises(CommandError, match="Add --yes"):
        call_command("replace_token_secret")
    call_command("replace_token_secret", "--yes", "--reason=leaked")

    assert ok(player(api).post(arcade))["score"] == 2
    wait_until(lambda: {each.post(arcade).status_code for each in earlier} == {401}, "both end")
    assert AuditEntry.objects.get(action="replace token secret").reason == "leaked"


def test_no_character_of_a_token_can_be_changed(django_api):
    arcade, ann = django_api.new_board(**FOR_PLAYERS), player(django_api)
    genuine = ann.token
    for place, character in enumerate(genuine):
        ann.token = genuine[:place] + ("B" if character == "A" else "A") + genuine[place + 1 :]
        assert refusal(ann.post(arcade)) == UNAUTHORIZED
    assert not Event.objects.exists()


def test_bad_requests_for_a_token_name_their_fault(api, arcade):
    for body, status, named in [
        ({"expires_in": 0}, 400, "expires_in"),
        ({"expires_in": 10**30}, 400, "expires_in"),
        ({"groups": [""]}, 400, "groups"),
        ({"groups": list(range(101))}, 400, "groups"),
        ({"groups": [f"{number:064}" for number in range(100)]}, 413, "groups"),
        ({"scopes": ["manage"]}, 400, "scopes"),
    ]:
        response = api.post("/v1/players/ann/tokens", body)
        assert (response.status_code, named in response.text) == (status, True)
    for body in ({"user_id": "ann"}, {"user_name": ["Ann"]}, b"{"):
        assert refusal(api.post("/v1/guests", body, {})) == (400, "invalid")
    ann = player(api)
    assert refusal(ann.post(arcade, event_id="\N{GRINNING FACE}" * 64)) == (400, "invalid")
    assert refusal(ann.batch(*[{"points": 1}] * 121)) == (413, "too_large")
    assert refusal(ann.post(arcade, user_name="x" * 70_000)) == (413, "too_large")


def test_a_page_of_any_origin_may_write_by_token(api, arcade):
    for method, path in [("POST", "guests"), ("POST", "scores"), ("PUT", "players/ann")]:
        asked = {"Origin": "https://game.example", "Access-Control-Request-Method": method}
        allowed = api.write("OPTIONS", f"/v1/{path}", headers=asked).headers
        assert allowed["Access-Control-Allow-Origin"] == "*"
        assert method in allowed["Access-Control-Allow-Methods"]
        assert "Authorization" in allowed["Access-Control-Allow-Headers"]
    for response in (api.post("/v1/guests", {}, {}), player(api).post(arcade, 101)):
        assert response.headers["Access-Control-Allow-Origin"] == "*"
