import pytest

from tests.client import bearer, ok, refusal

MISTAKES = {
    "board": [
        "boad",
        "baord",
        "Board",
        "boards",
        "oard",
        "boerd",
        "board_id",
        "leaderboard",
        "leaderboardId",
    ],
    "season": ["sesaon", "seasons", "saeson", "season_id"],
    "country": ["contry", "county", "country_code"],
    "limit": ["limt", "LIMIT"],
    "page": ["pgae", "pages", "offset", "Offset"],
    "user_id": ["userId", "user-id", "user_ids", "user_id[]"],
    "metadata": ["meta_data"],
}
HARMLESS = ["t", "_", "v", "age", "plan", "lang", "game", "cb", "session", "utm_source", "x" * 999]


def assert_refused_naming(response, *words):
    assert refusal(response) == (400, "invalid"), response.url
    assert all(word in response.json()["detail"] for word in words), response.text


def test_a_near_miss_is_refused_with_the_right_name(board):
    for right, mistakes in MISTAKES.items():
        for mistake in mistakes:
            assert_refused_naming(board.get(**{mistake: "1"}), mistake, f" {right}")


def test_two_boards_or_seasons_in_one_query_are_refused(api, board):
    for name, query in [("board", "board=main"), ("season", "season=all&season=2020-01")]:
        assert_refused_naming(api.get(f"/v1/scores?board={board.slug}&{query}"), name, "once")
    assert ok(api.get(f"/v1/scores?board={board.slug}&board={board.slug}"))["board"] == board.slug


def test_every_read_route_refuses_offset_and_its_own_near_misses(api, board):
    board.send("ann", 1)

    for path, mistake, right in [
        ("/v1/scores/ann", "boad", "board"),
        ("/v1/scores/ann/around", "spn", "span"),
        ("/v1/players/ann", "curser", "cursor"),
        ("/v1/boards", "prefx", "prefix"),
        ("/v1/boards/main/seasons", "offset", "no pages"),
        ("/v1/events", "offset", "cursor"),
        ("/v1/voids", "limt", "limit"),
        (f"/v1/boards/{board.slug}/seasons/all/export", "top_precent", "top_percent"),
    ]:
        assert_refused_naming(api.get(path, bearer(api.key), offset=100), "offset")
        assert_refused_naming(api.get(path, bearer(api.key), **{mistake: 1}), mistake, right)
    assert api.get(f"/leaderboards/{board.slug}", seasn="all").status_code == 400


@pytest.mark.parametrize("suffix", ["", "/ann", "/ann/around"])
def test_other_parameters_are_ignored(board, suffix):
    board.send("ann", 1)

    assert ok(board.get(suffix, **dict.fromkeys(HARMLESS, "123"))) == ok(board.get(suffix))
