from datetime import timedelta

import pytest

from rankings.consistency.check import Check
from rankings.history import archive
from rankings.history.models import FinalGroup
from tests.client import bearer, columns, ok, refusal
from tests.factories import create_key


@pytest.fixture
def levels(api):
    return api.new_board(grouped=True, rule="best")


def test_each_group_is_a_table_and_a_player_may_be_in_many(levels):
    levels.fill({"ann": 5, "bo": 7}, group="one")
    assert levels.send("ann", 9, group=2) == {
        "board": levels.slug,
        "season": "all",
        "user_id": "ann",
        "score": 9,
        "rank": 1,
        "changed": True,
        "duplicate": False,
        "group": "2",
    }
    assert levels.table(group="one") == [(1, "bo", 7), (2, "ann", 5)]
    assert levels.table(group="2") == [(1, "ann", 9)]
    assert levels.page(group="unheard-of")["total"] == 0
    standing = levels.standing("ann", group="one")
    assert (standing["rank"], standing["total"], standing["group"]) == (2, 2, "one")
    assert refusal(levels.get("/bo", group="2")) == (404, "not_ranked")


def test_a_group_is_needed_where_there_are_groups_and_refused_elsewhere(api, levels):
    plain = api.new_board()
    answers = [levels.post("ann", 1), levels.get(), levels.get("/ann")]
    answers += [plain.post("ann", 1, group="one"), plain.get(group="one")]
    answers += [levels.post("ann", 1, group=""), levels.post("ann", 1, group="\U0001f3c6" * 64)]
    for answer in answers:
        assert refusal(answer) == (400, "invalid")
        assert "group" in answer.json()["detail"]


def test_a_server_learns_that_a_board_has_become_grouped(api):
    board = api.new_board()
    assert board.table() == []
    ok(api.put(f"/v1/boards/{board.slug}", {"grouped": True}))
    assert board.send("ann", 1, group="one")["rank"] == 1
    assert refusal(api.put(f"/v1/boards/{board.slug}", {"grouped": False}))[1] == "board_conflict"


def test_an_event_id_is_unique_within_its_group(levels):
    sent = [("one", 5), ("two", 6), ("one", 5)]
    receipts = [levels.send("ann", points, group=group, event_id="m1") for group, points in sent]
    assert [receipt["duplicate"] for receipt in receipts] == [False, False, True]
    assert refusal(levels.post("ann", 7, group="two", event_id="m1")) == (409, "event_conflict")


def test_a_match_is_voided_in_the_group_that_is_named(django_api, moderator):
    levels = django_api.new_board(grouped=True)
    for group in ("one", "two"):
        levels.send("ann", 5, group=group, event_id="m1", metadata={"in": group})
    path = f"/v1/events/m1?board={levels.slug}"
    assert refusal(moderator.call("DELETE", path)) == (400, "invalid")
    assert ok(moderator.call("DELETE", f"{path}&group=one")) == {"voided": 1}
    assert levels.table(group="one") == []
    listing = ok(
        django_api.get(
            "/v1/scores", moderator.headers, board=levels.slug, group="two", metadata="true"
        )
    )
    assert columns(listing, "score", "metadata") == [(5, {"in": "two"})]
    assert columns(moderator.events(group="two"), "group", "voided") == [("two", False)]


def test_a_retry_from_before_an_erasure_stays_out_of_its_group(django_api, moderator):
    levels = django_api.new_board(grouped=True)
    levels.send("ann", 5, group="one", event_id="m1")
    moderator.erase("ann")
    assert levels.send("ann", 5, group="one", event_id="m1")["duplicate"]
    assert not levels.send("ann", 5, group="two", event_id="m1")["duplicate"]
    assert (levels.table(group="one"), levels.table(group="two")) == ([], [(1, "ann", 5)])


def test_a_rated_game_names_one_group_for_its_players(api):
    board = api.new_board(grouped=True, rule="latest")
    players = [{"user_id": "ann", "rating": 1500, "games": 1}]
    game = {"game_id": "g1", "board": board.slug, "players": players}
    assert api.post("/v1/games", game).json()["detail"].startswith("group is needed")
    assert columns(ok(api.post("/v1/games", game | {"group": "club"})), "group") == ["club"]


def test_groups_are_named_found_and_paged(api, levels):
    for group, players in {"b": 2, "a/1": 1, "c": 3}.items():
        levels.fill({f"p{number}": 1 for number in range(players)}, group=group)
    path = f"/v1/boards/{levels.slug}/groups"
    assert ok(api.put(f"{path}/a%2F1", {"name": "Caves"})) == {"group": "a/1", "name": "Caves"}
    first = ok(api.get(path, limit=2))
    assert columns(first, "group", "name", "total") == [("a/1", "Caves", 1), ("b", "b", 2)]
    rest = ok(api.get(path, limit=2, cursor=first["next_cursor"]))
    assert (columns(rest, "group"), rest["next_cursor"]) == (["c"], None)
    assert columns(ok(api.get(path, prefix="c")), "group") == ["a/1", "c"]
    assert [ok(api.get(path, prefix=each))["data"] for each in ("%", "_", "!")] == [[], [], []]
    assert ok(api.put(f"{path}/a%2F1", {"name": None}))["name"] == "a/1"


def test_naming_a_group_is_refused_where_it_cannot_be_meant(api, levels):
    path, other = f"/v1/boards/{levels.slug}/groups/a", bearer(create_key("k", boards=["other"]))
    assert refusal(api.put(path, {"name": "A"}, other)) == (403, "forbidden")
    assert refusal(api.put(path, {"name": "A\nB"})) == (400, "invalid")
    plain = api.new_board().slug
    assert refusal(api.put(f"/v1/boards/{plain}/groups/a", {"name": "A"})) == (400, "invalid")
    assert refusal(api.get(f"/v1/boards/{plain}/groups")) == (400, "invalid")


def test_a_group_is_not_divided_by_score(api):
    answer = api.put("/v1/boards/divided", {"grouped": True, "score_ranges": [10]})
    assert refusal(answer) == (400, "invalid")


def test_a_check_finds_and_mends_a_wrong_group_in_a_final_table(django_api, clock):
    board = django_api.new_board(grouped=True, period="daily")
    board.fill({"ann": 2, "bo": 1}, group="one")
    clock.shift(timedelta(days=1))
    archive.archive_due()
    FinalGroup.objects.update(spans={"": [0, 1]})
    assert Check(repair=True).run().differences == 1
    assert board.table(season="previous", group="one") == [(1, "ann", 2), (2, "bo", 1)]
