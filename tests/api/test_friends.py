import pytest

from rankings.boards.board_actions import change_board
from rankings.history.manual_seasons import close_season
from seasons.options import BoardOptions
from tests.client import bearer, columns, ok, refusal
from tests.factories import SeasonFactory, create_key

POINTS = {"ann": 9, "bo": 7, "cy": 7, "di": 7, "ed": 5, "42": 1}


def ask(board, user_ids, headers=(), **fields):
    body = {"board": board.slug, "user_ids": user_ids, **fields}
    return board.api.post("/v1/friends", body, dict(headers))


def places(board, user_ids, **fields):
    return columns(ok(ask(board, user_ids, **fields)), "user_id", "rank", "rank_among")


def test_friends_have_their_ranks_on_the_board_and_among_themselves(board):
    board.fill(POINTS)

    found = places(board, [42, "di", "nobody", "bo", "ed", "bo"])

    assert found == [("bo", 2, 1), ("di", 2, 1), ("ed", 5, 3), ("42", 6, 4)]


def test_but_for_rank_among_it_answers_as_a_list_does(api):
    board = api.new_board(decimals=1, columns=[{"name": "gd"}])
    board.fill(POINTS, columns={"gd": 2}, country="SE")
    board.send("ann", 0.5, country="NO")

    answer = ok(ask(board, ["ann", "ed"], country="se"))

    assert answer["data"][0].pop("rank_among") == 1
    assert answer == board.page(user_id=["ann", "ed"], country="se")


def test_no_ids_get_no_entries(board):
    board.fill(POINTS)

    assert ok(ask(board, [])) == {"board": board.slug, "season": "all", "total": 6, "data": []}


def test_an_archived_season_ties_friends_by_the_rule_that_it_ended_under(django_api):
    season = SeasonFactory(board__ties="earliest", ends_at="2999-01-01T00:00Z")
    board = django_api.board(season.board.slug)
    board.fill(POINTS)
    close_season(board.slug, season.slug, "a test", skip_grace=True)
    change_board(board.slug, BoardOptions(ties="shared"), "a test")

    assert places(board, ["di", "bo"], season="previous") == [("bo", 2, 1), ("di", 4, 2)]
    assert ok(ask(board, [], season="previous"))["total"] == 6


@pytest.mark.parametrize("split", [{}, {"partitions": 3}])
def test_a_thousand_of_the_longest_ids_are_read_and_one_more_is_refused(served_api, split):
    board = served_api.new_board(**split)
    ids = [f"{number:04}" + "🏆" * 60 for number in range(1000)]
    board.fill({"leader": 2000} | {user_id: 1000 - n for n, user_id in enumerate(ids)})

    assert places(board, ids[::-1]) == [(each, n + 1, n) for n, each in enumerate(ids, 1)]
    assert refusal(ask(board, [*ids, "leader"])) == (400, "invalid")


def test_friends_on_a_board_with_groups_are_read_in_one_of_them(django_api):
    board = django_api.new_board(grouped=True)
    board.fill(POINTS, group="red")
    board.fill({"ed": 3, "ann": 1}, group="blue")

    assert places(board, list(POINTS), group="blue") == [("ed", 1, 1), ("ann", 2, 2)]
    assert ok(ask(board, [], group="blue")) == board.page(group="blue") | {"data": []}
    assert refusal(ask(board, ["ann"])) == (400, "invalid")


def test_a_private_board_answers_only_a_key_that_covers_it(api):
    board = api.new_board(visibility="private")
    board.fill(POINTS)

    for fields in ({}, {"season": "none"}):
        assert refusal(ask(board, ["ann"], **fields)) == (404, "unknown_board")
    assert places(board, ["ed"], headers=bearer(create_key("k", ["read"]))) == [("ed", 5, 1)]


def test_a_mistake_is_refused_by_name(board):
    for response, name in [
        (ask(board, ["a\n"]), "user_ids"),
        (ask(board, "ann"), "user_ids"),
        (ask(board, [], user_id=["ann"]), "user_id"),
        (ask(board, [], country="Sweden"), "country"),
        (board.api.post(f"/v1/friends?board={board.slug}", {"user_ids": []}, {}), "board"),
        (board.api.post("/v1/friends", b"{", {}), "JSON"),
    ]:
        assert refusal(response) == (400, "invalid")
        assert name in response.json()["detail"]
