"""Who may use each route, and what they can change or learn by it. The admin has its own table."""

import json
from typing import NamedTuple

import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver

from rankings.api.keys import SCOPES, revoke_key
from rankings.audit.models import AuditEntry
from rankings.models import ApiKey
from tests.client import bearer, ok
from tests.factories import create_key
from tests.rewards.game import open_grant

PUBLIC, NO_KEY_WILL_DO, ANY_KEY = None, (), SCOPES
WRITE, MODERATE, MANAGE = ("write",), ("moderate",), ("manage",)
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


SCORE = {"board": "{board}", "user_id": "{player}", "points": 7}
GAME = {
    "game_id": "g1",
    "time_control": "{board}",
    "players": [{"user_id": "{player}", "rating": 7, "games": 9}],
}
CLAIM = {"claim_id": "c1"}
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
    Row("POST", "v1/scores", WRITE, body=SCORE, leaves=CHANGE),
    Row("POST", "v1/scores", MODERATE, body=SCORE | {"correction": "typo"}, leaves=ENTRY),
    Row("POST", "v1/batches", WRITE, body={"scores": [SCORE]}, leaves=CHANGE),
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
    ),
    Row("DELETE", "v1/players/<id:user_id>", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("PUT", "v1/players/<id:user_id>/ban", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("DELETE", "v1/players/<id:user_id>/ban", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("GET", "v1/players/<id:user_id>/export", MODERATE, limited=EVERY_BOARD, leaves=ENTRY),
    Row("GET", "v1/boards", PUBLIC),
    Row("GET", "v1/boards/<str:slug>", PUBLIC),
    Row("PUT", "v1/boards/<str:slug>", MANAGE, body={"name": "Renamed"}, leaves=ENTRY),
    Row("GET", "v1/boards/<str:slug>/seasons", PUBLIC),
    Row("GET", "v1/boards/<str:slug>/seasons/<str:season>/export", ANY_KEY),
    Row("GET", "v1/grants", ("reward",), ON_BOARD),
    # The grant is on a third board.
    Row("POST", "v1/grants/<int:grant_id>/claim", ("reward",), "", CLAIM, EVERY_BOARD, CHANGE),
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

    def __init__(self, api):
        self.api = api
        self.board, self.other = api.new_board(rule="latest"), api.new_board()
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
        self.grant_id = open_grant(api)

    def send(self, row, headers):
        lifts_ban = row.method == "DELETE" and row.route.endswith("/ban")
        text = json.dumps([f"/{row.route}?{row.query}", row.body or None])
        for mark, value in {
            "{board}": self.board.slug,
            "{player}": self.player,
            "<str:slug>": self.board.slug,
            "<str:season>": "all",
            "<id:user_id>": self.cheat if lifts_ban else self.player,
            "<id:event_id>": "secret-match",
            "<int:grant_id>": str(self.grant_id),
            "<int:void_id>": str(self.void_id),
        }.items():
            text = text.replace(mark, value)
        url, body = json.loads(text)
        return self.api.write(row.method, url, body or b"", headers)


def stored():
    """All that requests can change. Servers and jobs keep notes of their own in the rest."""
    kept = ["Board", "Season", "Player", "Event", "Standing", "Void", "ApiKey", "AuditEntry"]
    kept += ["Grant"]
    models = [model for model in apps.get_models() if model.__name__ in kept]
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
    return bearer(create_key("limited", set(SCOPES) - {"profile"}, [board.slug]))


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
    scene = Scene(django_api)

    for row in (row for row in TABLE if row.scopes and (is_limited or scope in row.scopes)):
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
            scene = Scene(django_api)
