"""What voids, bans, corrections and erasures do to grants."""

from datetime import timedelta

import pytest

from rankings.core.progress import no_progress
from rankings.history import archive, final_tables
from rankings.history.models import FinalTable
from rankings.moderation import voids
from rankings.rewards import awarding
from rankings.rewards.claims import release_grant
from rankings.rewards.models import Grant
from seasons.rewards import Reward
from tests.client import ok, refusal
from tests.moderation.moderator import killed_after
from tests.rewards.game import CHAMPION, LEAGUE, correct, freeze


def test_after_a_ban_first_prize_is_not_paid_twice(game, cup, moderator):
    game.pay("a", "champion")
    moderator.ban("a")
    assert game.states() == {
        ("a", "champion"): "overpaid",
        ("b", "elite"): "withdrawn",
        ("b", "champion"): "held",
        ("c", "elite"): "open",
        ("d", "elite"): "open",
    }
    assert game.grants(user_id="c")[0]["rank"] == 2
    held = game.id_of("b", "champion")
    for grant_id in (held, game.id_of("b", "elite")):
        assert refusal(game.claim(grant_id)) == (409, "not_open")
    release_grant(held, "a test")
    assert ok(game.claim(held))["duplicate"] is False


def test_a_player_who_has_claimed_another_is_held_and_so_is_the_one_who_gets_that(game, cup):
    game.pay("c", "elite")
    correct(cup, "c", 100)
    assert game.states() == {
        ("a", "champion"): "withdrawn",
        ("a", "elite"): "held",
        ("b", "elite"): "open",
        ("c", "elite"): "overpaid",
        ("c", "champion"): "held",
    }


def test_undoing_a_correction_brings_the_same_grants_back(game, cup, moderator):
    game.pay("a", "champion")
    before = game.grants()
    moderator.restore(moderator.void(user_id="a"))
    after = game.grants()
    assert after[:3] == before
    assert [grant["state"] for grant in after[3:]] == ["withdrawn"] * 2


def test_an_undeserved_claim_holds_each_new_grant_of_its_reward(game, large, moderator):
    points = {"a": 9, "b": 8, "c": 7, "d": 6, "e": 5, "f": 5, "g": 5, "h": 4, "i": 3}
    game.ended(points, rewards=(Reward("top", top=4),))
    archive.archive_due()
    game.pay("a", "top")
    for banned, held, opened in [("a", "efg", "bcd"), ("bc", "efg", "d"), ("efg", "hi", "d")]:
        for user_id in banned:
            moderator.ban(user_id)
        archive.archive_due()
        for state, user_ids in [("held", held), ("open", opened)]:
            assert [grant["user_id"] for grant in game.grants(state=state)] == list(user_ids)


def test_one_who_comes_to_tie_with_a_held_winner_is_held(game, moderator):
    board = game.ended({"a": 50, "b": 40, "c": 30}, rewards=CHAMPION)
    archive.archive_due()
    game.pay("a", "champion")
    moderator.ban("a")
    correct(board, "b", -10)
    assert [grant["user_id"] for grant in game.grants(state="held")] == ["b", "c"]


def test_a_player_who_is_moved_to_another_group_is_not_paid_again(game, moderator):
    board = game.board(CHAMPION, grouped=True)
    board.send("ann", 5, group="wolfs")
    freeze(board)
    archive.archive_due()
    game.pay("ann", "champion")
    moderator.void(user_id="ann")
    correct(board, "ann", 5, group="wolves")
    correct(board, "bo", 5, group="owls")
    states = [(grant["group"], grant["state"]) for grant in game.grants()]
    assert states == [("wolfs", "claimed"), ("wolves", "held"), ("owls", "open")]


@pytest.mark.parametrize("change", ["ban", "erase"])
def test_an_edit_stops_claims_in_its_group_alone_and_the_newest_season_is_ranked_first(
    game, moderator, clock, large, change
):
    board = game.api.new_board(league=LEAGUE, period="daily", rewards=CHAMPION)
    for _ in range(3):
        board.fill({user_id: -n for n, user_id in enumerate("abcdef")})
        clock.shift(timedelta(days=1))
    archive.archive_due()
    grants = [grant for grant in game.grants() if grant["user_id"] != "f"]
    edited = {(g["season"], board.standing("f", season=g["season"])["group"]) for g in grants}
    getattr(moderator, change)("f")
    answers = [game.claim(grant["id"]).status_code for grant in grants]
    assert answers == [503 if (g["season"], g["group"]) in edited else 200 for g in grants]
    assert set(answers) == {200, 503}
    ranked = [season.slug for season in archive.archive_due()]
    assert ranked == sorted({season for season, _ in edited}, reverse=True)


@pytest.fixture
def two_groups(game, large):
    board = game.board(CHAMPION, grouped=True)
    board.fill({"a": 3, "b": 2}, group="x")
    board.fill({"c": 3, "d": 2}, group="y")
    freeze(board)
    archive.archive_due()
    return board


def test_a_newcomer_or_an_unfinished_void_stops_claims_in_a_group(game, two_groups, moderator):
    correct(two_groups, "e", 1, group="x")
    assert refusal(game.claim(game.id_of("a", "champion"))) == (503, "unavailable")
    moderator.void(user_id="b")
    assert refusal(game.claim(game.id_of("c", "champion"))) == (503, "unavailable")
    voids.finish_all(no_progress)
    game.pay("c", "champion")


def test_a_grant_for_an_edit_that_was_undone_cannot_be_claimed(game, two_groups, moderator):
    moderator.ban("a")
    while ("b", "champion") not in game.states():
        killed_after(1, archive.archive_due)
    moderator.unban("a")
    for user_id in "ab":
        assert refusal(game.claim(game.id_of(user_id, "champion"))) == (503, "unavailable")


@pytest.mark.parametrize("change", ["ban", "void", "correction", "erasure"])
def test_while_a_correction_is_pending_only_repeats_are_answered(
    game, cup, large, moderator, change
):
    paid, unpaid = game.pay("b", "elite")["id"], game.id_of("c", "elite")
    {
        "ban": lambda: moderator.ban("a"),
        "void": lambda: moderator.void(user_id="a"),
        "correction": lambda: correct(cup, "e", 1),
        "erasure": lambda: moderator.erase("a"),
    }[change]()
    assert refusal(game.claim(unpaid)) == (503, "unavailable")
    assert ok(game.claim(paid))["duplicate"] is True
    assert refusal(game.claim(paid, "another")) == (409, "already_claimed")
    voids.finish_all(no_progress)
    archive.archive_due()
    assert ok(game.claim(unpaid))["duplicate"] is False


def test_an_archiver_with_an_older_table_gives_way(game, cup, large, moderator):
    moderator.ban("a")
    while game.states()["a", "champion"] == "open":
        killed_after(1, archive.archive_due)
    older = FinalTable.objects.latest("edits")
    moderator.unban("a")
    archive.rank_season(older.season, None)
    settled = game.grants()
    assert awarding.award(older, no_progress) is False
    final_tables.delete(older)
    assert awarding.award(older, no_progress) is False
    assert game.grants() == settled
    assert [grant["state"] for grant in settled] == ["open"] * 3


def test_erasure_keeps_a_claimed_grant_without_its_player(game, moderator):
    game.ended({"ann-1": 3, "bo-2": 2, "c": 1})
    archive.archive_due()
    paid, unpaid = game.id_of("ann-1", "champion"), game.id_of("bo-2", "elite")
    ok(game.claim(paid, "prize-for-ann-1"))
    exported = ok(moderator.call("GET", "/v1/players/ann-1/export"))["records"]["rewards.Grant"]
    assert [(row["reward"], row["claim_id"]) for row in exported] == [
        ("champion", "prize-for-ann-1")
    ]

    moderator.erase("ann-1")
    moderator.erase("bo-2")

    assert game.states() == {
        (None, "champion"): "overpaid",
        ("c", "elite"): "withdrawn",
        ("c", "champion"): "held",
    }
    assert not any(name in str(list(Grant.objects.values())) for name in ("ann-1", "bo-2"))
    assert ok(game.claim(paid, "prize-for-ann-1"))["duplicate"] is True
    assert refusal(game.claim(paid, Grant.objects.get(pk=paid).claim_id))[0] == 409
    assert refusal(game.claim(unpaid)) == (404, "not_found")


def test_a_team_wins_by_its_members_and_is_not_the_player_with_its_id(game, moderator):
    members, clans = game.with_teams()
    long_id = "x" * 64
    members.fill({"ann": 5, "cheat": 9}, group="red")
    members.fill({"red": 1, "bo": 7}, group=long_id)
    freeze(members)
    archive.archive_due()
    assert game.grants(user_id="red") == []
    assert game.pay("red", "champion", board=clans.slug)["group"] is None

    moderator.erase("red")
    assert game.states() == {("red", "champion"): "claimed", (long_id, "elite"): "open"}

    moderator.ban("cheat")
    assert game.states() == {
        ("red", "champion"): "overpaid",
        ("red", "elite"): "held",
        (long_id, "elite"): "withdrawn",
        (long_id, "champion"): "held",
    }
