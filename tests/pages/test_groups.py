import re
from html import unescape
from urllib.parse import quote

import pytest

from rankings.history import archive
from rankings.models import Group
from rankings.pages import distribution, samples
from rankings.pages.models import RankSample
from rankings.queries import search
from seasons import clock as product_clock
from seasons.models import Board
from tests.history.fixtures import clock, moderator  # noqa: F401
from tests.moderation.moderator import DAY, NEXT_DAY
from tests.pages.reading import ladder, matched, rows, suggested, visit, words
from tests.pages.worlds import OWLS, new_board, new_clans, new_league

# ruff: noqa: F811
QUOTED_OWLS = quote(OWLS, safe="")


def titles(html):
    return [words(each) for each in re.findall(r"<header><h2><a.*?</h2>", html)]


def redirect(board, suffix="", **params):
    response = board.api.get(f"/leaderboards/{board.slug}{suffix}", **params)
    assert response.status_code == 302, response.text
    return response.headers["Location"].removeprefix(f"/leaderboards/{board.slug}")


def stakes(html):
    """Each row's player, zone and reward."""
    found = re.findall(r'<tr id="row:(\w+)"[^>]* data-zone="(\w*)"(.*?)</tr>', html)
    return [
        (who, zone, words("".join(re.findall('class="reward".*?(<bdi>.*?</bdi>)', cells))))
        for who, zone, cells in found
    ]


def dividers(html):
    return [words(each) for each in re.findall(r'<tr id="zone:.*?</tr>', html)]


def test_a_group_is_a_table_of_its_own_on_every_page(api):
    members, teams = new_clans(api)
    for part in ({}, {"part": "rows"}, {"part": "top"}):
        assert rows(visit(members, **part, group=OWLS)) == [("1", "cat", "40"), ("2", "ann", "5")]
    page = visit(members, group="wolves")
    assert "<h1><bdi>Iron &lt;Wolves&gt;</bdi></h1>" in page
    assert f'href="/leaderboards/{members.slug}/players/bob?group=wolves"' in page
    assert f'href="/leaderboards/{teams.slug}/teams/wolves"' in page
    assert rows(visit(members, "/embed", group="wolves", limit=1)) == [("1", "ann", "30")]
    assert rows(visit(members, group=OWLS, country="SE")) == [("1", "ann", "5")]
    assert "Top 50% 30 at position 1" in words(visit(members, "/distribution", group="wolves"))
    as_json = members.api.get(
        f"/leaderboards/{members.slug}", {"Accept": "application/json"}, group=OWLS
    )
    assert as_json.json() == members.page(group=OWLS)


def test_a_page_that_needs_a_group_leads_to_one_or_says_so(django_api):
    members, _ = new_clans(django_api, period="yearly")
    assert titles(visit(members)) == ["Iron <Wolves>", OWLS]
    assert redirect(members, "/distribution") == redirect(members, "/history") == ""
    assert "a table for each group" in visit(members, "/embed", 400)
    assert "There is no such group" in visit(members, "", 404, group="nobody")
    assert "No scores yet" in visit(members, "/embed", 404, group="nobody")
    assert "no such group" in visit(django_api.new_board(), "", 400, group="wolves")
    assert "no such group" in visit(members, "", 400, group="a\nb")


def test_a_group_and_the_teams_have_halls_of_fame(django_api, clock):
    members, teams = new_clans(django_api, period="daily")
    clock.move_to(NEXT_DAY)
    archive.archive_due()
    assert rows(visit(members, "/history", group=OWLS)) == [("1", "cat", "40"), ("2", "ann", "5")]
    assert f"Iron <Wolves> 50 2 ö {OWLS} 45" in words(visit(teams, "/history"))
    assert rows(visit(teams, "/teams/wolves", season=DAY))[0] == ("1", "ann", "30")


def test_the_picker_pages_and_finds_groups(django_api):
    members, _ = new_clans(django_api)
    board = Board.objects.get(slug=members.slug)
    Group.objects.bulk_create(Group(board=board, group=f"g{n:02}", name="100%") for n in range(25))
    seen, html = [], visit(members)
    while following := re.search(r'rel="next" href="(.*?)"', html):
        seen.append(len(titles(html)))
        html = visit(members, unescape(following[1]))
    assert (seen, titles(html)) == ([12, 12], ["100%", "Iron <Wolves>", OWLS])
    for text, found in {"WOLVES iron": ["Iron <Wolves>"], "ö/": [OWLS], "_": []}.items():
        assert titles(visit(members, q=text)) == found
    assert redirect(members, "/search", q="iron") == "?group=wolves"
    assert f'href="/leaderboards/{members.slug}?q=g"' in visit(members, "/search", q="g")


def test_a_player_of_several_groups_has_a_page_in_each(django_api):
    members, _ = new_clans(django_api)
    members.send("ann", 1, group=OWLS)
    assert redirect(members, "/players/ann") == "/players/ann?group=wolves"
    assert redirect(members, "/players/ann/row", group=OWLS) == f"?group={QUOTED_OWLS}#row:ann"
    page = visit(members, "/players/ann", group=OWLS)
    assert "Score over the season: from 5 to 6" in page
    assert "Overall rank" not in page
    assert re.search(f"Iron <Wolves> 1 of 2 30 .* {OWLS} 2 of 2 6", words(page))
    assert "Not ranked here" in visit(members, "/players/bob", 404, group=OWLS)
    django_api.new_board().send("dan", 1)
    assert "Not ranked in any group" in visit(members, "/players/dan", 404)
    assert "no such player" in visit(members, "/players/nobody", 404)


@pytest.mark.parametrize("scanned", [3, 2000])
def test_a_search_keeps_to_the_group_or_meets_each_player_once(django_api, monkeypatch, scanned):
    monkeypatch.setattr(search, "MOST_SCANNED", scanned)
    board = new_board(django_api, grouped=True)
    for group, count in ("a", 4), ("b", 9), ("c", 2):
        board.fill(ladder(count), group=group, user_name="Sam Lee")

    def all_matches(text, **params):
        found, html = [], visit(board, "/search", q=text, **params)
        while following := re.search(r'class="more" href="[^"]*?(/search.*?)"', html):
            found += matched(html)
            html = visit(board, unescape(following[1]))
        return sorted(found + matched(html))

    for text in ("sam", "lee sam"):
        assert all_matches(text) == list(ladder(9))
        assert all_matches(text, group="a") == list(ladder(4))
    assert suggested(board, "lee", group="c") == ["p1", "p2"]
    assert redirect(board, "/search", q="p9") == "/players/p9/row?group=b"


def test_large_groups_do_not_share_a_cached_distribution(django_api, monkeypatch):
    monkeypatch.setattr(distribution, "MOST_READ_WHOLE", 1)
    monkeypatch.setattr(distribution, "LOOK_UPS", 2)
    members, _ = new_clans(django_api)
    for group, best in ("wolves", 30), (OWLS, 40):
        assert f"Top 1% {best}" in words(visit(members, "/distribution", group=group))


def test_a_team_has_a_page_with_its_members_and_is_no_player(django_api, moderator):
    members, teams = new_clans(django_api)
    table = visit(teams)
    assert f'href="/leaderboards/{teams.slug}/teams/{QUOTED_OWLS}"' in table
    assert "Rank Team Score 1 I Iron <Wolves> 50" in words(table)
    for absent in ("data-player", 'name="country"', "data-pin"):
        assert absent not in table
    page = visit(teams, f"/teams/{QUOTED_OWLS}")
    assert rows(page) == [("1", "cat", "40"), ("2", "ann", "5")]
    assert "Rank 2 of 2 Score 45" in words(page)
    assert "All time 2 of 2 45" in words(page)
    assert "This is me" not in page
    assert redirect(teams, "/players/wolves") == "/teams/wolves"
    assert redirect(teams, "/search", q="iron") == "/teams/wolves/row"
    assert redirect(teams, "/teams/wolves/row") == "#row:wolves"
    assert "no such group" in visit(teams, "/teams/ann", 404)
    assert "no such page" in visit(members, "/teams/wolves", 404, group="wolves")
    moderator.ban("ann")
    assert rows(visit(teams, "/teams/wolves")) == [("1", "bob", "20")]
    assert "Score 20" in words(visit(teams, "/players/wolves", part="rows"))


def test_the_front_page_has_a_card_for_each_kind_and_the_daily_job_passes_them_by(django_api):
    new_clans(django_api)
    new_league(django_api)
    front = words(django_api.get("/").text)
    for card in (f"Iron <Wolves> {OWLS} See all groups", "Wolves> 50", "Bronze 8 players"):
        assert card in front
    assert samples.sample_ranks(product_clock.now()) == RankSample.objects.count() == 0


def test_a_league_draws_its_zones_and_rewards_and_follows_a_player_up(django_api, clock):
    league = new_league(django_api, 18, period="daily")
    assert "hours" in re.search("data-status>(.*?)<", visit(league, group="bronze-1"))[1]
    assert dividers(visit(league, group="bronze-1")) == ["Promotion to Silver", "Staying in Bronze"]
    clock.move_to(NEXT_DAY)
    league.fill({"p1": 9, "p2": 9, "p7": 7, "p8": 6, "p13": 5, "p14": 4, "p3": 1})
    archive.archive_due()
    page = visit(league, group="silver-1")
    assert stakes(page) == [
        ("p1", "promotion", "Champion"),
        ("p2", "promotion", "Champion"),
        ("p7", "", "<elite>"),
        ("p8", "", ""),
        ("p13", "relegation", ""),
        ("p14", "relegation", ""),
    ]
    assert dividers(page) == ["Promotion to Gold", "Staying in Silver", "Relegation to Bronze"]
    assert page.count('aria-label="Relegation"') == 2
    assert "Champion rank 1 <elite> top 50%" in words(page)
    # A place within a country decides nothing.
    assert "data-zone" not in visit(league, group="silver-1", country="SE")
    # A player's addresses name no group, so that they hold in the next season.
    assert f'href="/leaderboards/{league.slug}/players/p7"' in page
    assert redirect(league, "/players/p7/row") == "?group=silver-1#row:p7"
    assert "Silver, group 1" in visit(league, "/players/p7", part="pin")
    own = words(visit(league, "/players/p1"))
    assert "As it stands Promotion to Gold Would win Champion" in own
    assert "March 11, 2031 Silver In play March 10, 2031 Bronze Promoted" in own
    past = words(visit(league, "/players/p3", season=DAY))
    assert "Outcome Staying in Bronze Reward won <elite>" in past
    assert "Bronze Stayed" in words(visit(league, "/players/p4", 404))
    assert "March 10, 2031 Final Bronze 18 players" in words(visit(league, "/history"))


def test_a_leagues_groups_are_picked_by_tier_and_number(django_api):
    league = new_league(django_api, 6 * 13)
    assert len(titles(visit(league))) == 12
    assert titles(visit(league, tier="bronze", page=2)) == ["Bronze, group 13"]
    assert "Nobody is in Gold" in visit(league, tier="gold")
    assert "no such tier" in visit(league, "", 400, tier="tin")
    assert "no such group" in visit(league, "", 404, group="tin-1")
    assert redirect(league, tier="bronze", number=13) == "?group=bronze-13"
    for text in ("bronze 13", "Bronze, group 13", "bronze-13"):
        assert redirect(league, "/search", q=text) == "?group=bronze-13"
    assert "Nobody on this board" in visit(league, "/search", q="bronze 14")
    assert redirect(league, "/search", q="p78", group="bronze-1") == "/players/p78/row"


def test_a_plain_board_shows_its_rewards_and_an_archive_keeps_its_own(django_api, clock):
    board = new_board(django_api, period="daily", rewards=[{"name": "gold_cup", "top": 1}])
    board.fill(ladder(2))
    clock.move_to(NEXT_DAY)
    archive.archive_due()
    django_api.put(f"/v1/boards/{board.slug}", {"rewards": [{"name": "pin", "top": 2}]})
    board.fill(ladder(2))
    assert stakes(visit(board, season=DAY)) == [("p1", "", "Gold cup"), ("p2", "", "")]
    assert stakes(visit(board)) == [("p1", "", "Pin"), ("p2", "", "Pin")]
