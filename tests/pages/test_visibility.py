import re

import pytest
from django.urls import get_resolver

from rankings.pages import distribution, samples
from seasons import clock
from tests.client import bearer, ok
from tests.factories import KeyFactory
from tests.pages.reading import rows, visit, words
from tests.pages.worlds import new_board, new_clans, new_league

AS_JSON = {"Accept": "application/json"}
# Some would be refused for another reason, which must not show that the board exists.
QUERIES = ("", "q=ann", "group=wolves", "season=never", "part=rows", "part=pin&group=wolves")


def addresses(slug):
    """Of every route that names a board, so that a new one is tested too."""
    _, pages = get_resolver().namespace_dict["pages"]
    routes = [str(each.pattern) for each in pages.url_patterns]
    paths = [each for each in routes if "<str:slug>" in each and not each.endswith("/")]
    paths = [re.sub("<id:.*?>", "ann", path).replace("<str:slug>", slug) for path in paths]
    return [f"/{path}?{query}" for path in paths for query in QUERIES]


def answers(api, slug):
    found = [api.get(each) for each in addresses(slug)]
    found += [api.get(f"/leaderboards/{slug}{end}", AS_JSON) for end in ("", "/players/ann")]
    return [
        (each.status_code, each.headers.get("Cache-Control"), each.text.replace(slug, "SLUG"))
        for each in found
    ]


def set_visibility(board, visibility):
    ok(board.api.put(f"/v1/boards/{board.slug}", {"visibility": visibility}))


def test_a_board_made_private_is_at_once_an_unknown_one_on_every_route(served_api):
    plain, league = new_board(served_api), new_league(served_api)
    plain.send("ann", 1)
    members, teams = new_clans(served_api)
    unknown = answers(served_api, "no-such-board")
    assert {status for status, _, _ in unknown} == {404}
    boards = plain, league, members, teams
    for board in boards:
        visit(board)
        assert f'"board:{board.slug}"' in served_api.get("/").text
    for board in boards[:3]:
        set_visibility(board, "private")
    for board in boards:
        assert answers(served_api, board.slug) == unknown
        assert f'"board:{board.slug}"' not in served_api.get("/").text


def test_a_key_that_covers_a_private_board_opens_its_pages_and_nothing_is_cached(api):
    members, teams = new_clans(api, visibility="private")
    reader = bearer(KeyFactory(scopes=["read"], boards=[members.slug]))
    for query in ("group=wolves", "part=rows&group=wolves"):
        response = api.get(f"/leaderboards/{members.slug}?{query}", reader)
        assert rows(response.text) == [("1", "ann", "30"), ("2", "bob", "20")]
        assert response.headers["Cache-Control"] == "no-store"
        assert teams.slug not in response.text
    assert api.get(f"/leaderboards/{teams.slug}?part=rows", reader).status_code == 404
    of_teams = bearer(KeyFactory(scopes=["read"], boards=[teams.slug]))
    page = api.get(f"/leaderboards/{teams.slug}/teams/wolves", of_teams)
    assert (page.status_code, rows(page.text)) == (200, [])


@pytest.mark.parametrize("visibility", ["unlisted", "private"])
def test_a_hidden_board_is_in_no_list_or_career_and_its_players_are_unknown(django_api, visibility):
    public = new_board(django_api, name="Open")
    hidden = new_board(django_api, name="Secret", visibility=visibility)
    hidden.fill({"ann": 1, "bob": 2})
    public.send("ann", 3)
    assert "Secret" not in django_api.get("/").text
    assert "No board has that name" in django_api.get("/", q="secret").text
    assert "Secret" not in visit(public, "/players/ann")
    assert visit(public, "/players/bob", 404) == visit(public, "/players/nobody", 404)
    assert "Nobody on this board" in visit(public, "/search", q="bob")
    if visibility == "unlisted":
        career = words(visit(hidden, "/players/ann"))
        assert "Secret All time 2 of 2" in career
        assert "Open All time 1 of 1" in career


def test_a_private_boards_charts_and_search_work_for_its_key(django_api, monkeypatch):
    monkeypatch.setattr(distribution, "MOST_READ_WHOLE", 1)
    board = new_board(django_api, visibility="private")
    board.fill({"ann": 1, "bob": 2})
    assert samples.sample_ranks(clock.now()) == 2
    pages = {"/distribution": "Top 1% 2", "/search?part=rows&q=ann": "#2", "/players/ann": "2 of 2"}
    for suffix, text in pages.items():
        response = django_api.get(f"/leaderboards/{board.slug}{suffix}", bearer(django_api.key))
        assert text in words(response.text)


def test_a_group_does_not_link_a_hidden_board_of_teams(django_api):
    members, teams = new_clans(django_api)
    set_visibility(teams, "unlisted")
    assert teams.slug not in visit(members, group="wolves")
