"""Who may use each route, and what they can change or learn by it. The admin has its own table."""

import json
from typing import NamedTuple

import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver
from msgspec.structs import replace

from rankings.api.keys import SCOPES, revoke_key
from rankings.audit.models import AuditEntry
from rankings.history import archive
from rankings.models import ApiKey
from rankings.rewards.models import Grant
from rankings.tokens import signing
from seasons import clock
from seasons.models import Season
from tests.api.holders import FOR_PLAYERS, guest, player
from tests.client import bearer, ok
from tests.factories import create_key
from tests.rewards.game import Game

PUBLIC, NO_KEY_WILL_DO, ANY_KEY = None, (), SCOPES
WRITE, MODERATE, MANAGE, REWARD = ("write",), ("moderate",), ("manage",), ("reward",)
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Row(NamedTuple):
    """A request about the board {board}, and about {player}, who plays only there."""

    method: str
    route: str
    # One of these is enough.
    scopes: tuple[str, ...] | None
    query: str = ""
    body: object = b""
    # What a key with every scope gets: if it is limited to this board, and if to another.
    limited: tuple[str, str] = ("allowed", "forbidden")
    leaves: str = "nothing"
    # Whether {player}'s own token will do in place of a key.
    by_token: bool = False
    # For a route that {board} will not do for: the `Scene` method that makes another.
    on: str = ""


SCORE = {"board": "{board}", "user_id": "{player}", "points": 7}
GAME = {
    "game_id": "g1",
    "time_control": "{board}",
    "players": [{"user_id": "{player}", "rating": 7, "games": 9}],
}
SEASON = "v1/boards/<str:slug>/seasons/<str:season>"
ON_BOARD = "board={board}"
EVERY_BOARD = ("forbidden", "forbidden")
ONLY_ITS_OWN = ("allowed", "allowed")
CHANGE, ENTRY = "a change", "an audit entry"

TABLE = [
    Row("GET", "v1/scores", PUBLIC, ON_BOARD),
    Row("GET", "v1/scores", ANY_KEY, f"{ON_BOARD}&metadata=true"),
    Row("GET", "v1/scores/<id:user_id>", PUBLIC, f"{ON_BOARD}&metadata=true"),
    Row("GET", "v1/scores/<id:user_id>/around", PUBLIC, ON_BOARD),
    Row("GET", "v1/scores/<id:user_id>/around", ANY_KEY, f"{ON_BOARD}&metadata=true"),
    Row("POST", "v1/friends", PUBLIC, body={"board": "{board}", "user_ids": ["{player}"]}),
    Row("POST", "v1/scores", WRITE, body=SCORE, leaves=CHANGE, by_token=True),
    Row("POST", "v1/scores", MODERATE, body=SCORE | {"correction": "typo"}, leaves=ENTRY),
    Row("POST", "v1/batches", WRITE, body={"scores": [SCORE]}, leaves=CHANGE, by_token=True),
    Row(
        "POST",
        "v1/batches",
        MODERATE,
        body={"scores": [SCORE | {"correction": "typo"}]},
        leaves=ENTRY,
    ),
    Row("POST", "v1/games", WRITE, body=GAME, leaves=CHANGE),
    Row("GET", "v1/players/<id:user_id>", PUBLIC),
    # The key that is limited has no scope `profile`, which would lift the limit here.
    Row(
        "PUT",
        "v1/players/<id:user_id>",
        ("write", "profile"),
        body={"user_name": "X"},
        leaves=CHANGE,
        by_token=True,
    ),
    Row("POST", "v1/players/<id:user_id>/tokens", WRITE, limited=ONLY_ITS_OWN),
    Row("POST", "v1/guests", PUBLIC),
    Row("DELETE", "v1/players/<id:user_id>", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("PUT", "v1/players/<id:user_id>/ban", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("DELETE", "v1/players/<id:user_id>/ban", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("GET", "v1/players/<id:user_id>/export", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("GET", "v1/boards", PUBLIC),
    Row("GET", "v1/boards/<str:slug>", PUBLIC),
    Row("PUT", "v1/boards/<str:slug>", MANAGE, body={"name": "Renamed"}, leaves=ENTRY),
    Row("DELETE", "v1/boards/<str:slug>", MANAGE, "confirm={board}", leaves=ENTRY),
    Row("GET", "v1/boards/<str:slug>/seasons", PUBLIC),
    Row("PUT", SEASON, MANAGE, body={"ends_at": "2900-01-01T00:00:00Z"}, leaves=ENTRY),
    Row("DELETE", SEASON, MANAGE, leaves=ENTRY),
    Row("POST", f"{SEASON}/close", MANAGE, leaves=ENTRY),
    Row("GET", "v1/boards/<str:slug>/seasons/<str:season>/export", ANY_KEY),
    Row("GET", "v1/boards/<str:slug>/groups", PUBLIC, on="guilds"),
    Row(
        "PUT",
        "v1/boards/<str:slug>/groups/<id:group>",
        ("write", "manage"),
        body={"name": "Renamed"},
        leaves=ENTRY,
        on="guilds",
    ),
    Row("GET", "v1/grants", REWARD, ON_BOARD, on="prizes"),
    Row("GET", "v1/grants", REWARD, limited=ONLY_ITS_OWN, on="prizes"),
    Row("GET", "v1/grants", REWARD, "user_id={player}", limited=ONLY_ITS_OWN, on="prizes"),
    Row(
        "POST",
        "v1/grants/<int:grant_id>/claim",
        REWARD,
        body={"claim_id": "c1"},
        leaves=CHANGE,
        on="prizes",
    ),
    Row("GET", "v1/events", MODERATE, ON_BOARD),
    Row("GET", "v1/events", MODERATE, limited=ONLY_ITS_OWN),
    Row("GET", "v1/events", MODERATE, "user_id={player}", limited=ONLY_ITS_OWN),
    Row("DELETE", "v1/events/<id:event_id>", MODERATE, ON_BOARD, leaves=ENTRY),
    Row("GET", "v1/voids", MODERATE, limited=ONLY_ITS_OWN),
    Row(
        "POST", "v1/voids", MODERATE, body={"board": "{board}", "user_id": "{player}"}, leaves=ENTRY
    ),
    Row(
        "POST",
        "v1/voids",
        MODERATE,
        body={"user_id": "{player}", "dry_run": True},
        limited=ONLY_ITS_OWN,
    ),
    Row("GET", "v1/voids/<int:void_id>", MODERATE),
    Row("DELETE", "v1/voids/<int:void_id>", MODERATE, leaves=ENTRY),
    Row("GET", "v1/changes", ("feed",), limited=ONLY_ITS_OWN),
    Row("GET", "v1/openapi.json", PUBLIC),
    Row("GET", "v1/docs", PUBLIC),
    Row("GET", "", PUBLIC),
    Row("GET", "leaderboards", PUBLIC),
    Row("GET", "leaderboards/<str:slug>", PUBLIC, "metadata=true"),
    Row("GET", "leaderboards/<str:slug>", PUBLIC, "part=rows"),
    Row("GET", "leaderboards/<str:slug>/embed", PUBLIC),
    Row("GET", "leaderboards/<str:slug>/history", PUBLIC),
    Row("GET", "leaderboards/<str:slug>/distribution", PUBLIC),
    Row("GET", "leaderboards/<str:slug>/search", PUBLIC, "q=secret&part=rows"),
    Row("GET", "leaderboards/<str:slug>/players/<id:user_id>", PUBLIC),
    Row("GET", "leaderboards/<str:slug>/players/<id:user_id>/row", PUBLIC),
    Row("GET", "leaderboards/<str:slug>/teams/<id:user_id>", PUBLIC, on="teams"),
    Row("GET", "leaderboards/<str:slug>/teams/<id:user_id>/row", PUBLIC, on="teams"),
    Row("GET", "healthz", PUBLIC),
    Row("GET", "readyz", PUBLIC),
    Row("GET", "metrics", NO_KEY_WILL_DO),
]
# Its view answers 404 to all that the others do not match.
NO_SUCH_ROUTE = "v1/"
# What the public must never see, nor a key that is limited to another board.
SECRETS = ("secret-metadata", "secret-reason", "secret-key-name", "secret-match", "Secret Cheat")


class Scene:
    """A board with a player, a banned player and a void, beside another board."""

    def __init__(self, api, rows=TABLE):
        self.api = api
        self.board = api.new_board(rule="latest", period="manual", **FOR_PLAYERS)
        self.other = api.new_board()
        for season, start, end in [("all", 2000, 2990), ("next", 2990, 2991)]:
            times = {"starts_at": f"{start}-01-01T00:00:00Z", "ends_at": f"{end}-01-01T00:00:00Z"}
            ok(api.put(f"/v1/boards/{self.board.slug}/seasons/{season}", times))
        self.player, self.cheat = f"ann-{self.board.slug}", f"cheat-{self.board.slug}"
        own = bearer(create_key("secret-key-name", ["write", "moderate"]))
        for user_id, fields in [
            (self.player, {"event_id": "secret-match", "metadata": "secret-metadata"}),
            (self.player, {"event_id": "voided"}),
            (self.cheat, {"user_name": "Secret Cheat"}),
        ]:
            ok(api.post("/v1/scores", self.board.event(user_id, 5, **fields), own))
        why = {"reason": "secret-reason"}
        self.void_id = ok(
            api.post("/v1/voids", why | {"event_id": "voided", "user_id": self.player}, own)
        )["id"]
        assert api.put(f"/v1/players/{self.cheat}/ban", why, own).is_success
        self.grant_id = 0
        for kind in sorted({row.on for row in rows if row.on}):
            getattr(self, kind)(f"{self.board.slug}-{kind}")

    def guilds(self, slug):
        self.api.new_board(slug=slug, grouped=True).send(self.player, 5, group="guild")

    def teams(self, slug):
        self.api.new_board(slug=f"{slug}-of", grouped=True).send(self.player, 5, group="guild")
        ok(self.api.put(f"/v1/boards/{slug}", {"teams_of": f"{slug}-of"}))

    def prizes(self, slug):
        board = Game(self.api).ended({self.player: 5}, slug=slug)
        archive.rank_season(Season.objects.get(board__slug=board.slug), None)
        self.grant_id = Grant.objects.get(season__board__slug=slug).pk

    def send(self, row, headers):
        slug = f"{self.board.slug}-{row.on}" if row.on else self.board.slug
        lifts_ban = row.method == "DELETE" and row.route.endswith("/ban")
        text = json.dumps([f"/{row.route}?{row.query}", row.body or None])
        for mark, value in {
            "teams/<id:user_id>": "teams/guild",
            "{board}": slug,
            "{player}": self.player,
            "<str:slug>": slug,
            "<str:season>": "next" if row.method == "DELETE" else "all",
            "<id:group>": "guild",
            "<int:grant_id>": str(self.grant_id),
            "<id:user_id>": self.cheat if lifts_ban else self.player,
            "<id:event_id>": "secret-match",
            "<int:void_id>": str(self.void_id),
        }.items():
            text = text.replace(mark, value)
        url, body = json.loads(text)
        return self.api.write(row.method, url, body or b"", headers)


def stored():
    """All that requests can change. Servers and jobs keep notes of their own in the rest."""
    kept = ["Board", "Season", "Player", "Event", "Standing", "Void", "ApiKey", "AuditEntry"]
    kept += ["Grant", "Group"]
    models = [model for model in apps.get_models() if model.__name__ in kept]
    models.remove(apps.get_model("auth.Group"))
    assert len(models) == len(kept)
    return {model: list(model.objects.values()) for model in models}


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if not isinstance(each, URLResolver):
            yield route
        elif route != "admin/":
            yield from routes(each.url_patterns, route)


def assert_tells_no_secret(response):
    assert [secret for secret in SECRETS if secret in response.text] == [], response.url


def limited_to(board):
    return bearer(create_key("limited", set(SCOPES) - {"profile"}, [board.slug, f"{board.slug}-*"]))


def test_every_route_has_a_row():
    # These only redirect, to the same address without its slash.
    redirects = {f"{row.route}/" for row in TABLE if row.route.startswith("leaderboards")}
    assert set(routes()) - redirects - {NO_SUCH_ROUTE} == {row.route for row in TABLE}


def test_a_method_without_a_row_is_not_allowed(django_api):
    scene, listed = Scene(django_api), {(row.method, row.route) for row in TABLE}
    before = stored()

    for route in {row.route for row in TABLE}:
        for method in METHODS:
            if (method, route) not in listed:
                response = scene.send(Row(method, route, PUBLIC), bearer(django_api.key))
                # Outside the API, Django's check for forged forms may come first.
                refusals = (405,) if route.startswith("v1/") else (403, 405)
                assert response.status_code in refusals, (method, route)
    assert stored() == before


def test_the_public_may_use_its_routes_alone_and_changes_nothing_and_learns_no_secret(api):
    scene, revoked = Scene(api), create_key("revoked", SCOPES)
    revoke_key(ApiKey.objects.get(name="revoked"), "a test")
    before = stored()

    for row in TABLE:
        for headers in ({}, bearer(revoked)):
            response = scene.send(row, headers)
            assert response.status_code in ((200, 302) if row.scopes is PUBLIC else (401,)), row
            assert_tells_no_secret(response)
    assert stored() == before


def test_a_key_without_the_scope_is_refused_and_changes_nothing(api):
    scene = Scene(api)
    rows = [row for row in TABLE if row.scopes not in (PUBLIC, ANY_KEY)]
    keys = {
        scopes: bearer(create_key("others", set(SCOPES) - set(scopes)))
        for scopes in {row.scopes for row in rows}
    }
    before = stored()

    for row in rows:
        response = scene.send(row, keys[row.scopes])
        assert response.status_code == (403 if row.scopes else 401), row
        assert_tells_no_secret(response)
    assert stored() == before


def test_a_key_for_another_board_changes_nothing_and_learns_no_secret(api):
    scene = Scene(api)
    key = limited_to(scene.other)
    before = stored()

    for row in (row for row in TABLE if row.scopes):
        response = scene.send(row, key)
        assert response.status_code == (200 if row.limited[1] == "allowed" else 403), row
        assert_tells_no_secret(response)
        if response.is_success:
            assert scene.board.slug not in response.text.replace(scene.player, "")
    assert stored() == before


@pytest.mark.parametrize("scope", [*SCOPES, "every scope, but limited to the board"])
def test_a_key_does_what_its_rows_say(django_api, scope):
    is_limited = scope not in SCOPES
    scene = None

    for row in (row for row in TABLE if row.scopes and (is_limited or scope in row.scopes)):
        scene = scene if scene and not row.on else Scene(django_api, [row])
        key = limited_to(scene.board) if is_limited else bearer(create_key("one", [scope]))
        before = stored()

        response = scene.send(row, key)

        after = stored()
        left = CHANGE if after != before else "nothing"
        left = ENTRY if after[AuditEntry] != before[AuditEntry] else left
        if is_limited and row.limited[0] == "forbidden":
            assert (response.status_code, left) == (403, "nothing"), row
        else:
            assert (response.is_success, left) == (True, row.leaves), (row, response.text)
        if left != "nothing":
            scene = None


def assert_may_do_no_more_than_the_public(scene, token, status):
    before = stored()
    for row in TABLE:
        response = scene.send(row, bearer(token))
        expected = (200, 302) if row.scopes is PUBLIC else (status,) if row.scopes else (401,)
        assert response.status_code in expected, (row, response.text)
        assert_tells_no_secret(response)
    assert stored() == before


def test_a_players_token_does_what_its_rows_say_whatever_its_key_may_do(api):
    scene = Scene(api)
    token = bearer(player(api, scene.player, create_key("issuer", SCOPES)).token)

    for row in (row for row in TABLE if row.scopes):
        before = stored()
        response = scene.send(row, token)
        expected = (200, True) if row.by_token else (403, False)
        assert (response.status_code, stored() != before) == expected, (row, response.text)
        assert_tells_no_secret(response)


@pytest.mark.stack("sqlite")
def test_a_token_of_another_player_or_board_changes_nothing_and_learns_no_secret(api):
    scene = Scene(api)
    elsewhere = create_key("elsewhere", boards=[scene.other.slug])
    for holder in (guest(api), player(api, "bo"), player(api, scene.player, elsewhere)):
        assert_may_do_no_more_than_the_public(scene, holder.token, 403)


@pytest.mark.stack("mysql")
def test_a_token_that_has_ended_is_as_none(api):
    scene = Scene(api)
    genuine, other = player(api, scene.player).token, player(api, "bo").token
    revoked = player(api, scene.player, create_key("revoked")).token
    revoke_key(ApiKey.objects.get(name="revoked"), "a test")
    expired = signing.sign(replace(signing.verify(genuine), expires_at=clock.now()))
    altered = f"{genuine.partition('.')[0]}.{other.partition('.')[2]}"
    for token in (revoked, expired, altered):
        assert_may_do_no_more_than_the_public(scene, token, 401)


def test_an_erased_players_token_changes_nothing(api):
    scene = Scene(api)
    token = bearer(player(api, scene.player).token)
    assert api.write("DELETE", f"/v1/players/{scene.player}").is_success
    before = stored()

    for row in (row for row in TABLE if row.scopes):
        response = scene.send(row, token)
        assert response.status_code in ((401,) if row.by_token else (401, 403)), row
    assert stored() == before


def test_a_banned_players_token_writes_unseen_and_cannot_lift_the_ban(api):
    scene = Scene(api)
    token = bearer(player(api, scene.player).token)
    assert api.put(f"/v1/players/{scene.player}/ban", {}).is_success

    for row in (row for row in TABLE if row.scopes):
        assert scene.send(row, token).status_code == (200 if row.by_token else 403), row
    assert scene.board.table() == []
