from django.apps import apps

from tests.client import bearer, ok, refusal
from tests.factories import create_key


def writes(board):
    player = {"user_id": "ann", "username": "Ann", "rating": 1612, "games": 41}
    players = [player, player | {"user_id": "bo"}]
    return [
        ("POST", "/v1/scores", board.event("ann", 1)),
        ("POST", "/v1/batches", {"scores": [board.event("ann", 1)]}),
        ("POST", "/v1/games", {"game_id": "g1", "time_control": board.slug, "players": players}),
        ("PUT", "/v1/players/ann", {"user_name": "Ann"}),
    ]


def test_a_write_without_a_valid_key_is_unauthorized(api):
    board = api.new_board(rule="latest")
    attempts = [{}, bearer("wrong"), bearer(api.key[:-1]), {"Authorization": f"Basic {api.key}"}]
    attempts += [{"Authorization": "Bearer"}, bearer("x" * 4000)]

    for method, path, body in [*writes(board), ("PUT", "/v1/boards/other", {})]:
        for headers in attempts:
            response = api.write(method, path, body, headers)
            assert refusal(response) == (401, "unauthorized"), (path, headers)
            assert response.headers["WWW-Authenticate"].startswith("Bearer")
    assert refusal(api.get("/v1/players/ann")) == (404, "unknown_player")


def test_scores_and_profiles_need_the_scope_write(api):
    board = api.new_board(rule="latest")
    other = bearer(create_key("other", scopes=["moderate", "manage"]))
    writer = bearer(create_key("writer"))

    for method, path, body in writes(board):
        assert refusal(api.write(method, path, body, other)) == (403, "forbidden")
    assert board.table() == []
    for method, path, body in writes(board):
        assert api.write(method, path, body, writer).is_success


def test_changing_a_board_needs_the_scope_manage(api, board):
    path = f"/v1/boards/{board.slug}"
    other = bearer(create_key("other", scopes=["write", "moderate"]))

    assert refusal(api.put(path, {}, other)) == (403, "forbidden")
    assert api.put(path, {}, bearer(create_key("manager", scopes=["manage"]))).is_success


def test_a_key_limited_to_some_boards_is_forbidden_the_others(api):
    other = api.new_board(rule="latest")
    own = api.new_board(slug=f"track-{other.slug}")
    limited = bearer(create_key("tracks", scopes=["write", "manage"], boards=["track-*"]))
    mixed_batch = {"scores": [own.event("ann", 1), other.event("ann", 1)]}

    for method, path, body in [
        *writes(other)[:3],
        ("POST", "/v1/batches", mixed_batch),
        ("PUT", f"/v1/boards/{other.slug}", {}),
    ]:
        assert refusal(api.write(method, path, body, limited)) == (403, "forbidden"), path
    assert refusal(other.get(metadata="true", headers=limited)) == (403, "forbidden")

    assert own.table() == other.table() == []
    assert ok(api.post("/v1/scores", own.event("ann", 1), limited))["score"] == 1


def test_a_key_itself_is_never_stored(django_api):
    django_api.new_board().send("ann", 1)

    tables = [model for model in apps.get_models() if model._meta.managed]
    stored = repr([list(model._base_manager.values()) for model in tables])

    assert "ann" in stored
    assert django_api.key[-20:] not in stored


def test_the_scope_profile_lets_a_limited_key_set_any_player_s_profile(api, board):
    board.send("ann", 1)
    limited = bearer(create_key("cup", ["write"], ["cup"]))
    lifted = bearer(create_key("accounts", ["write", "profile"], ["cup"]))

    assert refusal(api.put("/v1/players/ann", {"user_name": "X"}, limited)) == (403, "forbidden")
    assert board.standing("ann")["user_name"] == "ann"
    ok(api.put("/v1/players/ann", {"user_name": "Ann"}, lifted))
    assert board.standing("ann")["user_name"] == "Ann"
