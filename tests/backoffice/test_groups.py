"""The admin on grouped boards, leagues and team boards."""

import pytest

from rankings.models import Event, Group
from seasons.models import Board
from tests.backoffice.forms import errors, last_audited, opened, preview, said, submit
from tests.backoffice.test_boards import fields_of, row_of
from tests.backoffice.test_uploads import after_the_job, confirmation, upload
from tests.pages.reading import words

on_one_stack = pytest.mark.stack("sqlite")
ODD = "a/b &<c>"


@pytest.fixture
def raids(django_api):
    board = django_api.new_board(slug="raids", grouped=True, visibility="private")
    django_api.put("/v1/boards/guilds", {"teams_of": "raids"})
    board.fill({"ann": 5, "bo": 3}, group="red", event_id="m1")
    board.fill({"ann": 1, "cy": 9}, group=ODD, event_id="m1")
    return board


def text_of(admin, path, **query):
    response = admin.get(f"/admin/{path}", query)
    assert response.status_code == 200, words(response.text)
    return words(response.text)


def test_groups_lead_to_their_tables_and_teams_to_their_members(admin, raids):
    at = "boards/raids/seasons/all/"
    assert f"{ODD} {ODD} 2 cy 9 Rename red red 2 ann 5" in text_of(admin, at)
    assert "1 cy cy 9 2 ann ann 1" in text_of(admin, at, group=ODD)
    assert "Nobody is ranked" in text_of(admin, at, group="none")
    assert admin.get(f"/admin/{at}", {"group": "\0"}).status_code == 400
    teams = admin.get("/admin/boards/guilds/seasons/all/").text
    assert f"1 {ODD} {ODD} 10 2 red red 8" in words(teams)
    assert f'href="/admin/{at}?group=a%2Fb%20%26%3Cc%3E"' in teams
    assert [row_of(admin, Board(slug=slug)).players for slug in ("raids", "guilds")] == ["4", "2"]
    assert "ranked on guilds" in text_of(admin, "boards/raids/")
    assert "Import scores" not in text_of(admin, "boards/guilds/")
    player = text_of(admin, "players/ann/")
    assert f"in {ODD} open 1 2 of 2 Correct raids all in red open 5 1 of 2" in player


@on_one_stack
def test_groups_are_paged_and_searched_at_a_steady_cost(
    admin, raids, django_assert_max_num_queries
):
    board, at = Board.objects.get(slug="raids"), "/admin/boards/raids/seasons/all/"
    Group.objects.bulk_create(Group(board=board, group=f"g{n:03}", name=f"N{n}") for n in range(99))

    def listed(**query):
        with django_assert_max_num_queries(20):
            page = admin.get(at, query).context
        return [each.group for each in page["groups"]], page["next_cursor"]

    assert listed()[1] == "g048"
    assert listed(cursor="g097") == (["g098", "red"], None)
    assert listed(q="n98") == listed(q="g098") == (["g098"], None)


@on_one_stack
def test_a_group_is_renamed_unless_another_tab_has_done_so(admin, raids):
    path = "boards/raids/seasons/all/rename-group/?group=red"
    one, other = (opened(admin, path, name=name, reason="r") for name in ("<b>Reds", "Rubies"))
    assert "1 ann ann 5" in words(submit(admin, path, **one).text)
    assert last_audited() == ("admin ada", "name group", "r")
    assert "changed after you opened" in str(errors(admin, path, **other))
    assert "already has" in str(
        errors(admin, path, **opened(admin, path, name="<b>Reds", reason="r"))
    )
    assert "2 <b>Reds red 8" in text_of(admin, "boards/guilds/seasons/all/")
    assert "raids red: <b>Reds" in text_of(
        admin, "audit/", about=f"board-{Board.objects.get(slug='raids').pk}"
    )


@on_one_stack
def test_a_correction_and_a_void_touch_one_group(admin, raids):
    path, fields = "players/ann/correct/", {"board": "raids", "points": 2, "reason": "r"}
    fields["nonce"] = "n"
    assert list(errors(admin, path, **fields)) == ["group"]
    assert list(errors(admin, path, **fields, group="x" * 65)) == ["group"]
    assert list(errors(admin, path, **fields | {"board": "guilds"})) == ["board"]
    assert "not in group rde" in words(preview(admin, path, **fields, group="rde")[0].text)
    page, fields = preview(admin, path, **fields, group="red")
    assert "group red Score now 5 After the correction 7" in words(page.text)
    assert said(submit(admin, path, **fields)) == ["The score in raids all, group red, is 7."]

    match = "board=raids&amp;group=red&amp;event_id=m1"
    assert f'href="?{match}"' in admin.get("/admin/ledger/").text
    void = f"ledger/void/?{match.replace('&amp;', '&')}"
    assert "and its teams on guilds" in words(admin.get(f"/admin/{void}").text)
    submit(admin, void, reason="r")
    assert list(Event.objects.exclude(void_id=None).values_list("group", flat=True)) == ["red"] * 2
    assert "2 red red 2" in text_of(admin, "boards/guilds/seasons/all/")


@on_one_stack
def test_a_board_with_teams_keeps_its_kind_through_a_change(admin, raids):
    for slug in ("raids", "guilds"):
        path, board = f"boards/{slug}/change/", Board.objects.get(slug=slug)
        page, fields = preview(
            admin, path, **fields_of(board, name="New", kind="plain", reason="r")
        )
        assert page.context["preview"]["changes"] == [("name", "none", "New")]
        submit(admin, path, **fields)


@on_one_stack
def test_an_upload_asks_for_its_group_and_previews_each(admin, raids):
    address = upload(admin, raids, "Player,Team,Points\nbo,red,4\ndi,green,1\n")
    asked = "the column “Team” under “Group”, or give all the rows one group with “One group for"
    assert asked in words(after_the_job(admin, address).text)
    admin.post(address, {"board": "raids", "column_group": "=Team"})
    tables = words(after_the_job(admin, address).text)
    assert "group red would have 2 players Rank Player Score 1 bo 7 2 ann 5" in tables
    address = upload(admin, raids, "Player,Points\nbo,9\n", group="red")
    admin.post(address, confirmation(after_the_job(admin, address)))
    assert "1 red red 17" in text_of(admin, "boards/guilds/seasons/all/")


@on_one_stack
def test_a_league_shows_its_tiers_and_zones_and_is_corrected_by_seat(admin, django_api):
    league = {"tiers": ["low", "high"], "size": 2, "promote": 1, "relegate": 1}
    board = django_api.new_board(period="manual", league=league, grace=0)
    at = f"boards/{board.slug}/"

    def play(season, scores):
        start = admin.get(f"/admin/{at}schedule/").context["form"].initial["starts_at"]
        dates = {"starts_at": start.isoformat(), "ends_at": "2090-01-01T00:00"}
        submit(admin, f"{at}schedule/", season=season, **dates, reason="r")
        board.fill(scores)

    play("one", {"ann": 5, "bo": 3, "cy": 1})
    assert "Players 3" in text_of(admin, f"{at}seasons/one/close/")
    submit(admin, f"{at}seasons/one/close/", reason="r")
    play("two", {"ann": 1, "bo": 2, "cy": 3, "di": 4})
    page = text_of(admin, f"{at}seasons/two/")
    assert "high 2 1 low 2 1" in page
    assert "Cancel season" not in page
    assert "2 ann relegation" in text_of(admin, f"{at}seasons/two/", group="high-1")
    assert "1 ann promotion" in text_of(admin, f"{at}seasons/one/", group="low-1")
    assert "one in low-1 archived 5 1 of 2" in text_of(admin, "players/ann/")
    fields = {"board": board.slug, "season": "one", "points": 9, "nonce": "n", "reason": "r"}
    assert "This player has no seat" in str(errors(admin, "players/di/correct/", **fields))
    page, fields = preview(admin, "players/bo/correct/", **fields)
    assert "group low-1 Score now 3" in words(page.text)
    assert "one in low-1 archived 12 1 of 2" in words(
        submit(admin, "players/bo/correct/", **fields).text
    )
