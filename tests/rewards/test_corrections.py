"""What voids, bans, corrections and erasures do to grants."""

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
from tests.rewards.game import correct, freeze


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


def test_one_claim_holds_one_replacement_and_all_who_tie_with_it(game, large, moderator):
    points = {"a": 9, "b": 8, "c": 7, "d": 6, "e": 5, "f": 5, "g": 5, "h": 4, "i": 3}
    game.ended(points, rewards=(Reward("top", top=4),))
    archive.archive_due()
    game.pay("a", "top")
    for banned, held, opened in [("a", "efg", "bcd"), ("bcd", "efg", "h"), ("efg", "i", "h")]:
        for user_id in banned:
            moderator.ban(user_id)
        archive.archive_due()
        for state, user_ids in [("held", held), ("open", opened)]:
            assert [grant["user_id"] for grant in game.grants(state=state)] == list(user_ids)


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
