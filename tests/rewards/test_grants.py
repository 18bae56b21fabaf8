"""Which grants a final table gives, and how they are listed and claimed."""

import json
from decimal import Decimal

import pytest

from rankings.deletion import purging
from rankings.deletion.actions import delete_board
from rankings.history import archive
from rankings.rewards.models import Awarding, Grant
from rankings.webhooks.models import Delivery, Webhook
from seasons.leagues import League
from seasons.rewards import Reward
from tests.client import ok, refusal
from tests.factories import create_key
from tests.moderation.moderator import killed_after
from tests.rewards.game import Game, correct, freeze


def won(game, **params):
    return [(g["user_id"], g["reward"], g["rank"]) for g in game.grants(**params)]


def test_a_grant_is_claimed_once(game, cup):
    (grant,) = game.grants(user_id="a")
    assert grant == {
        "id": grant["id"],
        "board": cup.slug,
        "season": "s1",
        "group": None,
        "user_id": "a",
        "reward": "champion",
        "rank": 1,
        "state": "open",
        "deserved": True,
    }
    claimed = grant | {"state": "claimed"}
    assert ok(game.claim(grant["id"], "7")) == claimed | {"duplicate": False}
    assert ok(game.claim(grant["id"], 7)) == claimed | {"duplicate": True}
    assert refusal(game.claim(grant["id"], "8")) == (409, "already_claimed")
    assert game.grants(state="claimed") == [claimed]
    assert ok(game.claim(game.id_of("b", "elite"), "7"))["duplicate"] is False


@pytest.mark.parametrize(
    ("ties", "ranks"), [("shared", [1, 1, 3, 4, 5, 6, 7, 7]), ("earliest", [1, 2, 3, 4, 5, 6, 7])]
)
def test_each_gets_the_first_reward_that_their_rank_reaches(game, ties, ranks):
    # In floating point, 7% of 100 is above 7.
    rewards = Reward("gold", top=1), Reward("elite", top_percent=7), Reward("never", top=2)
    points = {f"p{n:02}": -n for n in range(100)} | {"p01": 0, "p07": -6}
    game.ended(points, rewards=rewards, ties=ties)
    assert game.grants() == []
    archive.archive_due()
    assert won(game) == [
        (f"p{n:02}", "gold" if rank == 1 else "elite", rank) for n, rank in enumerate(ranks)
    ]


def test_a_season_keeps_the_rewards_and_ties_that_it_was_archived_with(game, cup, django_api):
    options = {"rewards": [{"name": "new", "top": 5}], "ties": "earliest"}
    ok(django_api.put(f"/v1/boards/{cup.slug}", options))
    correct(cup, "d", 10)
    assert won(game)[2:] == [("c", "elite", 3), ("d", "elite", 3)]


def test_a_board_without_rewards_and_a_season_without_players_give_none(game):
    game.ended({"a": 1}, rewards=())
    game.ended({})
    assert len(archive.archive_due()) == 2
    assert (game.grants(), Awarding.objects.count()) == ([], 1)


def test_each_group_has_its_own_winners(game, large):
    rewards = Reward("gold", top=1), Reward("half", top_percent=Decimal(50))
    board = game.board(rewards, grouped=True)
    board.fill({f"p{n}": -n for n in range(7)}, group="big")
    board.fill({"p6": 1, "p0": 1, "p1": 0}, group="tied")
    board.fill({"p6": 1}, group="solo")
    freeze(board)
    archive.archive_due()
    assert {group: won(game, group=group) for group in ("big", "tied", "solo")} == {
        "big": [("p0", "gold", 1), ("p1", "half", 2), ("p2", "half", 3), ("p3", "half", 4)],
        "tied": [("p0", "gold", 1), ("p6", "gold", 1)],
        "solo": [("p6", "gold", 1)],
    }
    assert {grant["group"] for grant in game.grants(user_id="p6")} == {"tied", "solo"}


def test_a_league_rewards_each_of_its_groups(game):
    game.ended({f"p{n}": n for n in range(5)}, league=League(("low", "high"), 4, 1))
    archive.archive_due()
    assert [reward for _, reward, _ in won(game, group="low-1")] == ["champion", "elite", "elite"]
    assert won(game, group="low-2") == [("p4", "champion", 1)]


def test_lists_are_filtered_and_paged_with_the_newest_season_first(game, cup):
    later = game.ended({"b": 2, "x": 1})
    archive.archive_due()
    assert [user_id for user_id, *_ in won(game, limit=2)] == ["b", "x", "a", "b", "c"]
    assert ok(game.get(limit=5))["next_cursor"] is None
    assert won(game, user_id="b", limit=1) == [("b", "champion", 1), ("b", "elite", 2)]
    assert won(game, board=later.slug, season="s1", state="open") == won(game)[:2]
    assert won(game, state="held") == won(game, user_id="nobody") == won(game, group="g") == []


def test_bad_requests_name_their_fault(game, cup):
    for params, expected in [
        ({"cursor": f"{10**18 - 1}_1_1"}, (400, "invalid")),
        ({"board": "nowhere"}, (404, "unknown_board")),
        ({"board": cup.slug, "season": "s2"}, (404, "unknown_season")),
        *(({name: "x"}, (400, "invalid")) for name in ("season", "state", "cursor", "player")),
        *(({name: ""}, (400, "invalid")) for name in ("user_id", "group", "limit")),
    ]:
        assert refusal(game.get(**params)) == expected, params
    grant_id = game.id_of("a", "champion")
    for claim_id in ("", " a", "x" * 65, None, 1.5):
        response = game.claim(grant_id, claim_id)
        assert refusal(response) == (400, "invalid")
        assert "claim_id" in response.json()["detail"]
    for missing in (0, 10**30):
        assert refusal(game.claim(missing)) == (404, "not_found")
    assert game.grants(state="claimed") == []


def test_a_key_reaches_only_its_own_boards_private_or_not(game, cup, django_api):
    secret = game.ended({"a": 1}, visibility="private")
    archive.archive_due()
    for own, other in [(cup, secret), (secret, cup)]:
        limited = Game(django_api, create_key("limited", ["reward"], [own.slug]))
        assert limited.grants(user_id="a") == game.grants(user_id="a", board=own.slug) != []
        assert limited.grants(limit=1) == game.grants(board=own.slug)
        for slug in (other.slug, "nowhere"):
            assert refusal(limited.get(board=slug)) == (403, "forbidden")
        for grant_id in (game.id_of("a", "champion", board=other.slug), 0):
            assert refusal(limited.claim(grant_id)) == (403, "forbidden")
        assert limited.pay("a", "champion")["board"] == own.slug
    assert refusal(Game(django_api, django_api.key).get()) == (403, "forbidden")


def test_an_archiver_that_is_killed_goes_on_and_announces_only_complete_grants(game, large):
    Webhook.objects.create(url="https://hooks.example/")
    game.ended({f"p{n}": -n for n in range(9)}, rewards=(Reward("all", top=9),))
    counts = set()
    while Grant.objects.count() < 9:
        killed_after(1, archive.archive_due)
        counts.add(Grant.objects.count())
        assert (game.grants(), Delivery.objects.count()) == ([], 0)
    assert counts >= {2, 4, 6, 8}
    assert refusal(game.claim(Grant.objects.first().pk)) == (404, "not_found")
    archive.archive_due()
    assert won(game) == [(f"p{n}", "all", n + 1) for n in range(9)]
    assert json.loads(Delivery.objects.get().body)["type"] == "season.archived"


def test_a_table_that_was_never_published_leaves_no_grant(game, large, moderator):
    game.ended({"cheat": 9, "a": 3, "b": 2, "c": 1})
    while not Grant.objects.exists():
        killed_after(1, archive.archive_due)
    moderator.ban("cheat")
    archive.archive_due()
    assert game.states() == dict.fromkeys(
        [("a", "champion"), ("b", "elite"), ("c", "elite")], "open"
    )


def test_a_deleted_boards_grants_are_gone_at_once_and_then_purged(game, cup):
    paid, unpaid = game.pay("a", "champion")["id"], game.id_of("b", "elite")
    delete_board(cup.slug, "a test")
    assert game.grants() == game.grants(user_id="a") == []
    assert {refusal(game.claim(grant_id)) for grant_id in (paid, unpaid)} == {(404, "not_found")}
    purging.purge(purging.deleted_boards().get())
    assert (Grant.objects.count(), Awarding.objects.count()) == (0, 0)
