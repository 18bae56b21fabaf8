from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command

from seasons.leagues import League
from seasons.models import Board
from seasons.rewards import Reward

pytestmark = [pytest.mark.stack("sqlite"), pytest.mark.usefixtures("site")]


def run(command):
    call_command(*command.split())
    return Board.objects.get(slug=command.split()[1])


def test_a_league_with_rewards():
    flags = "--league bronze,silver,gold:30:7:5 --reward champion:1 --reward pack:elite:2.5%"
    board = run(f"create_board weekly {flags} --visibility unlisted")
    assert board.league == League(("bronze", "silver", "gold"), 30, 7, 5)
    assert board.rewards == (Reward("champion", 1), Reward("pack:elite", None, Decimal("2.5")))
    assert run("change_board weekly --name Cup").rewards == board.rewards
    board = run("change_board weekly --reward= --league=")
    assert (board.rewards, board.league, board.visibility) == ((), None, "unlisted")


def test_groups_and_their_teams():
    assert run("create_board raids --grouped").grouped
    assert run("create_board clans --teams-of raids").teams_of == "raids"


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--league bronze,silver", "is not TIERS:SIZE:PROMOTE:RELEGATE"),
        ("--league a,b:many", "size: Expected `int`"),
        ("--league a,b:10:7:5", "no more than size"),
        ("--league a,B:10", "tier 'B' must be"),
        ("--reward champion", "is not NAME:TOP"),
        ("--reward champion:0", "top: Expected `int` >= 1"),
        ("--reward elite:200%", "up to 100"),
        ("--reward elite:x%", "'x' is not a number"),
        ("--reward a:1 --reward a:2", "'a' twice"),
    ],
)
def test_a_bad_flag_is_explained(flags, reason):
    with pytest.raises(CommandError, match=reason):
        run(f"create_board cup {flags}")
