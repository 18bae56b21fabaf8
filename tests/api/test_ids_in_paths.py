"""Ids with a slash, or with what looks like an encoded one."""

import pytest

from rankings.core.url_ids import quote_id
from tests.client import bearer, columns, ok, refusal

IDS = ["Ann/Bo", "x/around", "x/ban", "/", "a//b/", "../..", "a%2Fb", "q+/Zw==", "Zoë/?#%", "-"]


def test_each_id_is_one_player_on_every_route(api, board):
    board.fill({user_id: 100 - place for place, user_id in enumerate([*IDS, "x", "a/b"])})

    for rank, user_id in enumerate(IDS, 1):
        segment = quote_id(user_id)
        standing = board.standing(user_id)
        assert (standing["user_id"], standing["rank"]) == (user_id, rank)
        assert columns(board.around(user_id, span=0), "user_id") == [user_id]
        assert ok(api.get(f"/v1/players/{segment}"))["user_id"] == user_id
        assert (
            ok(api.put(f"/v1/players/{segment}", {"user_name": f"N{rank}."}))["user_id"] == user_id
        )
        for query in ({}, {"part": "pin"}):
            page = api.get(f"/leaderboards/{board.slug}/players/{segment}", **query)
            assert (page.status_code, f"N{rank}." in page.text) == (200, True), user_id


@pytest.mark.parametrize("slash", ["%2F", "%2f"])
def test_an_id_that_ends_like_an_action_is_never_one(api, board, slash):
    board.fill({"x": 2, "x/ban": 1})

    assert ok(api.put(f"/v1/players/x{slash}ban", {}))["user_id"] == "x/ban"
    assert board.table() == [(1, "x", 2), (2, "x/ban", 1)]

    assert api.write("DELETE", f"/v1/players/x{slash}ban").status_code == 204
    assert board.table() == [(1, "x", 2)]


def test_an_encoded_slash_separates_nothing(api, board):
    assert refusal(api.get("/v1/boards%2Fmain")) == (404, "not_found")
    assert refusal(api.get(f"/v1/boards/{board.slug}%2Fseasons")) == (404, "unknown_board")


def test_the_id_may_go_in_the_query(api, board):
    board.fill({"Ann/Bo": 2, "-": 1}, event_id="m/1")
    board.send("cy", 1, event_id="m/2")
    query = "user_id=Ann/Bo"

    assert ok(board.get("/-", user_id="Ann/Bo"))["user_id"] == "Ann/Bo"
    assert columns(ok(board.get("/-/around", user_id="Ann/Bo", span=0)), "user_id") == ["Ann/Bo"]
    assert ok(api.get(f"/v1/players/-/export?{query}", bearer(api.key)))
    assert api.put(f"/v1/players/-/ban?{query}&reason=bot", b"").status_code == 204
    voided = api.write("DELETE", f"/v1/events/-?board={board.slug}&event_id=m/2&user_id=cy")
    assert ok(voided)["voided"] == 1
    assert board.table() == [(1, "-", 1)]
