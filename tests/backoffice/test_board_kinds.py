"""The board's form with groups, teams, a league and rewards."""

from decimal import Decimal

import pytest

from seasons.leagues import League
from seasons.models import Board
from seasons.rewards import Reward
from tests.backoffice.forms import errors, preview, submit
from tests.backoffice.test_boards import fields_of

pytestmark = pytest.mark.stack("sqlite")


def row(prefix, **fields):
    return {f"{prefix}-{name}": value for name, value in fields.items()}


LEAGUE = {"kind": "league"} | row("league1", tiers="bronze, gold", size=30, promote=7, relegate=5)
REWARDS = row("reward1", name="champion", top=1) | row(
    "reward2", name="elite", top="2.5", unit="percent"
)


def add(admin, slug, **fields):
    submit(admin, "add-board/", **fields_of(Board(), slug=slug, **fields))
    return Board.objects.get(slug=slug)


def test_a_league_is_made_with_rewards_and_shown_as_it_was_typed(admin):
    board = add(admin, "weekly", visibility="unlisted", **LEAGUE, **REWARDS)
    assert (board.league, board.visibility) == (League(("bronze", "gold"), 30, 7, 5), "unlisted")
    assert board.rewards == (Reward("champion", 1), Reward("elite", top_percent=Decimal("2.5")))
    path = "boards/weekly/change/"
    form = admin.get(f"/admin/{path}").text
    for shown in ('value="league" selected', 'value="bronze, gold"', 'value="percent" selected'):
        assert shown in form
    same = fields_of(board, reason="r", **LEAGUE, **REWARDS)
    assert "already has these" in str(errors(admin, path, **same))
    submit(admin, path, **preview(admin, path, **same | {"kind": "grouped"})[1])
    board.refresh_from_db()
    assert (board.grouped, board.league) == (True, None)


def test_a_team_board_reads_none_of_the_options_that_it_takes_from_its_source(admin):
    add(admin, "raids", kind="grouped", period="weekly")
    hidden = {"rule": "best", "decimals": "x"} | row("league1", size=0)
    board = add(admin, "clans", kind="teams", teams_of="raids", ties="earliest", **hidden)
    assert (board.teams_of, board.rule, board.ties) == ("raids", "add", "earliest")


def test_an_error_is_under_the_field_at_fault(admin):
    for mistake, field in [
        ({"kind": "teams"}, "teams_of"),
        ({"kind": "teams", "teams_of": "main"}, "teams_of"),
        (LEAGUE | row("league1", tiers=""), "league1-tiers"),
        (LEAGUE | row("league1", tiers="No good"), "league1-tiers"),
        (LEAGUE | row("league1", tiers="a, a"), "league1-tiers"),
        (LEAGUE | row("league1", size=1), "league1-size"),
        (LEAGUE | row("league1", size=11), "league1-relegate"),
        (row("reward1", name="gold"), "reward1-top"),
        (row("reward1", top=1), "reward1-name"),
        (row("reward1", name="gold", top="1.5"), "reward1-top"),
        (row("reward1", name="gold", top=101, unit="percent"), "reward1-top"),
        (REWARDS | row("reward3", name="elite", top=9), "reward3-name"),
        ({"writers": "players"}, "writers"),
    ]:
        page = admin.post("/admin/add-board/", fields_of(Board(), slug="cup", **mistake)).text
        assert f'id="id_{field}_error"' in page, mistake
    assert not Board.objects.filter(slug="cup").exists()
