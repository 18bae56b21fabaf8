"""The admin's list of grants, and releasing a held one."""

import pytest

from rankings.audit.models import AuditEntry
from rankings.history import archive
from tests.backoffice.forms import errors, last_audited, submit
from tests.client import ok
from tests.rewards.game import correct, freeze

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def held(game, cup, moderator):
    ok(game.claim(game.id_of("a", "champion"), "<b>order-1"))
    moderator.ban("a")
    return game.id_of("b", "champion")


def listed(client, **filters):
    page = client.get("/admin/grants/", filters)
    return [(grant.user_id, grant.state) for grant in page.context["grants"]]


def test_the_list_is_filtered_and_paged(admin, cup, held, monkeypatch):
    assert listed(admin, state="held") == [("b", "held")]
    own = listed(admin, board=cup.slug, season="s1", user_id="b")
    assert own == [("b", "withdrawn"), ("b", "held")]
    everything = listed(admin)
    monkeypatch.setattr("rankings.backoffice.views.grants.ROWS_ON_A_PAGE", 3)
    cursor = admin.get("/admin/grants/").context["next_cursor"]
    assert listed(admin) + listed(admin, cursor=cursor) == everything
    for faulty in ({"season": "s1"}, {"board": cup.slug, "season": "x"}, {"user_id": ".."}):
        assert admin.get("/admin/grants/", faulty).context["form"].errors
    assert admin.get("/admin/grants/?cursor=x").status_code == 400


def test_it_says_who_claimed_and_only_moderators_learn_the_keys_name(log_in, held):
    for client, is_named in [(log_in(), False), (log_in("Moderators", name="m"), True)]:
        page = client.get("/admin/grants/").text
        assert "&lt;b&gt;order-1" in page
        assert "not deserved" in page
        assert ("by key prizes" in page, "/release/" in page) == (is_named, False)


def test_a_season_manager_releases_a_held_grant_once(log_in, game, cup, held):
    manager, path = log_in("Season managers"), f"grants/{held}/release/"
    assert f"/admin/{path}" in manager.get("/admin/grants/").text
    (paid,) = manager.get(f"/admin/{path}").context["preview"]["paid"]
    assert paid.user_id == "a"

    submit(manager, path, reason="a has paid it back")

    assert last_audited() == ("admin mo", "release grant", "a has paid it back")
    assert AuditEntry.objects.last().subject == f"{cup.slug} s1: champion (#{held})"
    assert ok(game.claim(held))["state"] == "claimed"
    assert "is claimed, not held" in str(errors(manager, path, reason="again"))


def test_nothing_is_released_while_a_correction_is_pending(admin, game, cup, held, large):
    correct(cup, "c", 100)
    assert "is being corrected" in str(errors(admin, f"grants/{held}/release/", reason="r"))
    archive.archive_due()
    assert "is withdrawn" in str(errors(admin, f"grants/{held}/release/", reason="r"))


def test_the_download_takes_a_group_and_a_top(admin, game):
    board = game.board(grouped=True, visibility="private")
    board.fill({"a": 2, "b": 1}, group="x")
    board.fill({"c": 1}, group="y")
    path = f"/admin/boards/{board.slug}/seasons/s1/download/"
    response = admin.post(path, {"group": "x", "top": 1, "format": "csv"})
    assert response.getvalue().decode().splitlines()[1:] == ["1,a,a,,2,x"]


def test_grants_are_found_from_the_front_page_a_board_and_a_player(admin, cup, held):
    assert "/admin/grants/?state=held" in admin.get("/admin/").text
    assert f"/admin/grants/?board={cup.slug}" in admin.get(f"/admin/boards/{cup.slug}/").text
    assert "/admin/grants/?user_id=b" in admin.get("/admin/players/b/").text
    assert "/admin/grants/?user_id" not in admin.get("/admin/players/e/").text
    submit(admin, f"grants/{held}/release/", reason="r")
    assert "?state=held" not in admin.get("/admin/").text


def test_players_and_teams_are_shown_by_name(admin, game, cup, held):
    members, _ = game.with_teams()
    members.send("b", 1, group="a", user_name="Bea")
    ok(game.api.put(f"/v1/boards/{members.slug}/groups/a", {"name": "Ants"}))
    freeze(members)
    archive.archive_due()
    page = admin.get("/admin/grants/").text
    assert "team <bdi>Ants</bdi> <code>a</code>" in page
    for text in (page, admin.get(f"/admin/grants/{held}/release/").text):
        assert "<bdi>Bea</bdi>" in text


def test_the_page_that_deletes_a_board_says_what_would_be_lost(admin, cup, held):
    page = admin.get(f"/admin/boards/{cup.slug}/delete/")
    shown = page.context["preview"]
    assert (shown["seasons"], shown["players"], shown["unclaimed"]) == (1, "4", 3)
    assert f"Type {cup.slug} to confirm" in page.text


def test_it_leads_to_a_team_board_that_must_go_first(admin, game):
    members, teams = game.with_teams()
    assert f"/{teams.slug}/delete/" in admin.get(f"/admin/boards/{members.slug}/delete/").text
