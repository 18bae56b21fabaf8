"""Which seasons pay, in what order they are listed, and which rewards a board may have."""

from datetime import timedelta

import pytest
from django.core.management import call_command

from rankings.history import archive
from rankings.rewards.claims import release_grant
from tests.client import ok, refusal
from tests.moderation.moderator import DAY
from tests.rewards.game import CHAMPION, freeze

GOLD = [{"name": "gold", "top": 1}]


def states(game, **params):
    return [(grant["season"], grant["state"]) for grant in game.grants(**params)]


def test_imported_history_is_held_and_the_open_season_pays(game, clock, tmp_path):
    board = game.api.new_board(period="daily", grouped=True, rewards=CHAMPION)
    ok(game.api.put("/v1/boards/teams", {"teams_of": board.slug, "rewards": GOLD}))
    # Their rows are made in this order, which is not that of the list.
    for day in (DAY, "2025-01-08", "2025-01-15"):
        (path := tmp_path / "old.csv").write_text(f"user_id,points,at,group\nann,5,{day},red\n")
        call_command("import_scores", str(path), "--board", board.slug)
    clock.shift(timedelta(days=1))
    archive.archive_due()
    expected = [(DAY, "open"), ("2025-01-15", "held"), ("2025-01-08", "held")]
    assert states(game, board=board.slug, limit=1) == states(game, board="teams") == expected
    assert states(game, limit=1) == [each for each in expected for _ in range(2)]
    held = game.grants(state="held")[0]["id"]
    release_grant(held, "a test")
    ok(game.claim(held))


def test_a_season_whose_first_result_is_late_pays(game, clock):
    board = game.api.new_board(period="daily", grace=86400, rewards=CHAMPION)
    clock.shift(timedelta(days=1))
    board.send("ann", 5, at=f"{DAY}T10:00:00Z")
    clock.shift(timedelta(days=1))
    archive.archive_due()
    assert states(game) == [(DAY, "open")]


def test_a_correction_with_a_mistyped_year_is_held(game):
    board = game.api.new_board(period="daily", rewards=CHAMPION)
    board.send("ann", 5, at="2025-01-08T10:00:00Z", correction="a test")
    archive.archive_due()
    assert states(game) == [("2025-01-08", "held")]


@pytest.mark.parametrize(("end", "state"), [("2025-02-01", "held"), ("2099-01-01", "open")])
def test_a_season_scheduled_in_the_past_is_held_unless_it_is_extended(game, end, state):
    board = game.api.new_board(period="manual", rewards=CHAMPION)
    for day in ("2025-02-01", end):
        dates = {"starts_at": "2025-01-01T00:00:00Z", "ends_at": f"{day}T00:00:00Z"}
        ok(game.api.put(f"/v1/boards/{board.slug}/seasons/s1", dates))
    board.send("ann", 5, at="2025-01-08T10:00:00Z", correction="a test")
    freeze(board)
    archive.archive_due()
    assert states(game) == [("s1", state)]


@pytest.mark.parametrize(("days", "expected"), [(1, [(DAY, "open")]), (2, [])])
def test_a_team_board_pays_for_no_season_that_closed_before_it(game, clock, days, expected):
    members = game.api.new_board(grouped=True, period="daily", grace=86400)
    members.send("a", 1, group="red")
    clock.shift(timedelta(days=days))
    archive.archive_due()
    ok(game.api.put("/v1/boards/teams", {"teams_of": members.slug, "rewards": GOLD}))
    clock.shift(timedelta(days=1))
    archive.archive_due()
    assert game.api.board("teams").seasons()[DAY]["state"] == "archived"
    assert states(game) == expected


@pytest.mark.parametrize("is_claimed", [True, False])
@pytest.mark.parametrize("winner", ["player", "team"])
def test_a_season_is_not_deleted_with_a_claimed_grant(game, moderator, winner, is_claimed):
    board = game.with_teams()[0] if winner == "team" else game.board(grouped=True)
    board.send("a", 1, group="red")
    freeze(board)
    archive.archive_due()
    (grant,) = game.grants()
    if is_claimed:
        ok(game.claim(grant["id"]))
    moderator.erase("a")
    cancelled = game.api.write("DELETE", f"/v1/boards/{board.slug}/seasons/s1")
    changed = game.api.put(f"/v1/boards/{board.slug}", {"period": "daily"})
    if is_claimed:
        assert refusal(cancelled) == refusal(changed) == (409, "board_conflict")
        assert ok(game.claim(grant["id"]))["duplicate"] is True
    else:
        assert (cancelled.status_code, changed.status_code) == (204, 200)


@pytest.mark.parametrize(
    ("reaches", "can_be_won"),
    [
        ("10 1", False),
        ("3 3", False),
        ("10% 5%", False),
        ("10% 10%", False),
        ("1% 1", False),
        ("100% 500", False),
        ("51% 2", False),
        ("50% 2", True),
        ("500 1%", True),
        ("1 2 5% 6%", True),
    ],
)
def test_a_reward_that_an_earlier_one_covers_is_refused(django_api, reaches, can_be_won):
    rewards = [
        {"name": f"r{n}", "top_percent" if "%" in reach else "top": int(reach.rstrip("%"))}
        for n, reach in enumerate(reaches.split())
    ]
    response = django_api.put("/v1/boards/cup", {"rewards": rewards})
    if can_be_won:
        ok(response)
    else:
        assert refusal(response) == (400, "invalid")
        assert "'r1' after 'r0'" in response.json()["detail"]


def test_rewards_need_seasons_that_end(django_api):
    def put(slug, **options):
        return django_api.put(f"/v1/boards/{slug}", options)

    assert refusal(put("cup", period="none", rewards=GOLD)) == (400, "invalid")
    ok(put("cup", rewards=GOLD))
    assert refusal(put("cup", period="none")) == (400, "invalid")
    ok(put("members", grouped=True))
    ok(put("teams", teams_of="members", rewards=GOLD))
    assert refusal(put("members", period="none")) == (409, "board_conflict")
    ok(put("teams", rewards=[]))
    ok(put("members", period="none"))
    assert refusal(put("teams", rewards=GOLD)) == (400, "invalid")
